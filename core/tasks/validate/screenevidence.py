"""Each layer's own skill on hidden camps, its direction and coverage, and the layers that repeat it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...counting.cells import Cells
from ...raster.features import Features
from ...raster.job import Job, working
from ...validation.screening import REDUNDANT, direction, rank_correlations, redundant_groups
from ...validation.skill import Skill
from ...validation.trial import Trial
from ...wofe.graded import graded_weights
from ...wofe.learner import WeightsOfEvidence
from ..result import Result
from ..study import Study
from .trials import TOO_FEW_CAMPS, best_first, hidden_camps

CELLS_TO_SCREEN = 10_000
COLUMNS: dict[str, type] = {
    "layer": str,
    "rank": int,
    **dict.fromkeys(("search_area", "auc", "auc_low", "auc_high", "permissive_auc"), float),
    "direction": str,
    "coverage": float,
    "deposit_coverage": float,
    "group": int,
    "most_like": str,
    "correlation": float,
    "note": str,
}


class ScreenedLayer(NamedTuple):
    name: str
    skill: Skill | None  # None where there are too few camps
    direction: str
    coverage: float  # the share of the study area with data
    deposit_coverage: float


@dataclass
class Screening(Result):
    REPORT = "screening"

    job: Job
    study: Study
    trial: Trial
    layers: Sequence[ScreenedLayer]  # best first
    correlations: np.ndarray  # between them
    groups: Sequence[Sequence[int]]  # of redundant layers, and of each other layer alone

    def redundant(self) -> list[list[str]]:
        """The groups of two or more, each with its best layer first."""
        groups = sorted(sorted(group) for group in self.groups if len(group) > 1)
        return [[self.layers[index].name for index in group] for group in groups]

    def table(self) -> Features:
        """One row per layer, best first."""
        group_of = {name: number for number, group in enumerate(self.redundant(), 1) for name in group}
        strengths = np.nan_to_num(np.abs(self.correlations))
        np.fill_diagonal(strengths, 0)
        rows = []
        for index, layer in enumerate(self.layers):
            row: dict[str, Any] = {"layer": layer.name, "group": group_of.get(layer.name), **layer._asdict()}
            if layer.skill is None:
                row["note"] = TOO_FEW_CAMPS
            else:
                row |= {"rank": index + 1, "permissive_auc": layer.skill.permissive_auc, **layer.skill.row()}
            if strengths[index].any():
                other = strengths[index].argmax()
                row |= {"most_like": self.layers[other].name, "correlation": float(self.correlations[index, other])}
            rows.append(row)
        return Features.of_rows("Screening table", COLUMNS, rows)

    def correlation_table(self) -> Features:
        """The matrix, with one row for each two layers."""
        names = [layer.name for layer in self.layers]
        values = {
            "layer": [name for name in names for _ in names],
            "other": names * len(names),
            "correlation": self.correlations.ravel(),
        }
        return Features("Correlations", {"layer": str, "other": str, "correlation": float}, values)


def screen_evidence(study: Study, *, redundant_above: float = REDUNDANT, **folding: Any) -> Screening:
    """Test each layer alone on hidden camps, by graded weights of evidence, and find those that repeat each other.

    redundant_above: the rank correlation, of either sign, that every two layers of a redundant group reach.
    folding: `scheme`, `folds`, `shifts`, `seed` and `permissive_area`, as for `hidden_camps`.

    Classes have no order, so a map of them is correlated by its classes' weights.
    """
    with working(study.job, steps=2) as job:
        trial = hidden_camps(study, most_cells=CELLS_TO_SCREEN, **folding)
        training, learner = trial.training, WeightsOfEvidence("graded")

        def screened(index: int) -> ScreenedLayer:
            layer, deposits = training.layers[index], training.deposits.layers[index]
            favours = direction(layer, deposits, training.sample.layers[index], training.sample.areas())
            skill = trial.test(learner, layers=[index]).skill
            return ScreenedLayer(layer.name, skill, favours, 1 - layer.missing_share, float(deposits.present().mean()))

        layers = {layer.name: layer for layer in job.map(screened, range(len(training.layers)), local=True)}
        names = list(best_first({name: layer.skill for name, layer in layers.items()}) or layers)
        correlations = rank_correlations([_ordered(trial, training.names.index(name)) for name in names])
        groups = redundant_groups(correlations, redundant_above)
        return Screening(job, study, trial, [layers[name] for name in names], correlations, groups)


def _ordered(trial: Trial, index: int) -> Cells:
    """A layer's sampled cells, with each class replaced by its weight."""
    training = trial.training
    classes, cells = training.layers[index].classes, training.sample.layers[index]
    if classes is None or not cells.known().size:
        return cells
    area = classes.tally(cells, training.sample.weights) * training.units_per_cell
    weights, _ = graded_weights(area, classes.tally(training.deposits.layers[index]), None)
    return Cells(weights[classes.codes(cells)], cells.missing)
