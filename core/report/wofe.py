"""The report of a weights of evidence run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from ..learning.learner import Review
from ..raster.survey import Survey
from ..tasks.methods.mapping import ProspectivityMap
from ..wofe.fit import WofeFit
from ..wofe.independence import SUSPECT_RATIO, PairTest, dependent_pairs, pairwise_tests
from ..wording import listed, number
from .page import Block, Caution, Report, Table
from .weights import add_layers, favourable, strength

MOST_PAIRS = 15


def add_sections(report: Report, fit: WofeFit, mapped: ProspectivityMap, review: Review) -> None:
    deposits = cast(Survey, mapped.survey).deposits
    pairs = pairwise_tests(fit.model, deposits.batch.take(deposits.in_training))
    figures = cast(Mapping[str, float], review.figures)
    ratio, expected = figures["ci_ratio"], mapped.prediction.training.expected
    report.conclude(_strongest(fit), *_independence_verdict(len(fit.layers), ratio, pairs))
    report.figures = {**report.figures, "expected deposits per known one": number(ratio, 3)}
    add_layers(report, fit)

    blocks: list[Block] = [
        f"Adding weights assumes that each layer tells something new. If so, the map expects about as many deposits "
        f"as are known. It expects {number(expected)} against {number(fit.model.deposits)}, a ratio of "
        f"{number(ratio, 3)}; above {SUSPECT_RATIO} is suspect.",
        *review.notes,
    ]
    if "ci_z" in figures:
        blocks.append(
            f"The Agterberg–Cheng test gives z = {number(figures['ci_z'], 3)}, one-tailed p = "
            f"{number(figures['ci_p_value'], 2)}. It seldom rejects even clear dependence, so a pass proves nothing."
        )
    if pairs:
        blocks.append(
            "Among the deposits, a small p means that two layers' weights rise and fall together, or opposed."
        )
        blocks.append(Table(["Layer", "Layer", "Deposits", "Test", "p"], pairs[:MOST_PAIRS]))
    report.add("Conditional independence", *blocks)


def _strongest(fit: WofeFit) -> str:
    best = max(fit.layers, key=strength)
    ground, area, deposits = favourable(best)
    if not area:
        return "No layer marks out any favourable ground."
    return (
        f"The strongest evidence is '{best.weights.name}' ({ground}), with {deposits} of the deposits "
        f"in {area} of the area."
    )


def _independence_verdict(layers: int, ratio: float, pairs: list[PairTest]) -> list[Caution]:
    worst = [f"'{pair.first}' with '{pair.second}'" for pair in dependent_pairs(pairs)]
    if layers < 2 or (ratio <= SUSPECT_RATIO and not worst):
        return []
    text = "The layers are not independent"
    if ratio > SUSPECT_RATIO:
        text += f": the map expects {number(ratio, 3)} times the known deposits, so read it as a ranking, not as odds"
    if worst:
        text += f". The clearest overlap is {listed(worst, 3)}"
    return [Caution(f"{text}. Modified weights of evidence corrects for this.")]
