"""Learners side by side on hidden camps, and the map of their consensus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...consensus.candidates import by_name
from ...consensus.choice import choose_members, held_out_consensus, held_out_mean
from ...consensus.learner import Consensus
from ...consensus.model import CONSENSUS
from ...errors import InputError
from ...learning.learner import Learner
from ...raster.features import Features
from ...raster.job import Job, working
from ...validation.skill import Skill, margin
from ...validation.trial import HeldOut, Trial
from ...wording import listed
from ..methods.mapping import ProspectivityMap
from ..rasters import FilePath
from ..result import Result
from ..study import Study, StudyFit
from .trials import HELD_OUT_COLUMNS, TRAINING, affordable, best_first, held_out_rows, held_out_tests, hidden_camps

MOST_LAYERS_TO_LEAVE_OUT = 50
CELLS_TO_LEAVE_LAYERS_OUT = 10_000
GAIN_COLUMNS: dict[str, type] = {
    "layer": str,
    "method": str,
    **dict.fromkeys(("auc_gain", "gain_low", "gain_high", "capture_10_gain"), float),
}


@dataclass
class MethodComparison(Result):
    """It serves wherever the path of the consensus's map does."""

    REPORT = "comparison"

    job: Job
    trial: Trial
    learners: Mapping[str, Learner]
    held_out: Mapping[str, Skill | None]  # of each learner and the consensus; None where there are too few camps
    fits: Mapping[str, Skill]  # on the deposits that each was trained on
    consensus: StudyFit
    map: ProspectivityMap
    members: Sequence[str]
    gains: list[dict[str, Any]] = field(default_factory=list)  # once `layer_table` has found them

    def __fspath__(self) -> str:
        return self.map.raster.path

    @property
    def skill(self) -> Skill | None:
        """The consensus's on hidden camps, with its `search_area`, `auc`, `interval()` and `permissive_auc`."""
        return self.held_out[CONSENSUS]

    def table(self) -> Features:
        """Each method on hidden (test) and on training deposits, best first."""
        rows = held_out_rows(self.held_out)
        rows += [
            {"method": row["method"], "rank": row.get("rank"), "set": TRAINING, **self.fits[row["method"]].row()}
            for row in rows
        ]
        rows = [row | {"member": int(row["method"] in self.members)} for row in rows]
        return Features.of_rows("Comparison table", HELD_OUT_COLUMNS | {"member": int}, rows)

    def layer_table(self, seed: int = 1) -> Features:
        """The held-out skill that is lost when everything is refitted without each layer. This is slow."""
        training = self.consensus.study.training
        with working(self.job, steps=len(training.layers) + 1) as job:
            if len(training.layers) > MOST_LAYERS_TO_LEAVE_OUT:
                job.warn(f"What each layer adds is found only for up to {MOST_LAYERS_TO_LEAVE_OUT} layers.")
            else:
                trial = Trial(training, shifts=1, seed=seed, most_cells=CELLS_TO_LEAVE_LAYERS_OUT)
                self.gains = _gains(job, trial, self.learners, self.members)
        return Features.of_rows("Layer table", GAIN_COLUMNS, self.gains)

    def save(self, path: FilePath) -> None:
        """Write the consensus's model as JSON, for `apply_model`."""
        self.consensus.save(path)


def compare_methods(
    study: Study,
    learners: Sequence[Learner | str] = (),
    output: FilePath | None = None,
    *,
    disagreement: FilePath | None = None,
    **folding: Any,
) -> MethodComparison:
    """Test learners on camps that are hidden from them, and map the consensus of the best.

    learners: as `Learner`s, or by names such as 'wofe_graded'. By default, all that need only numpy and scipy.
    disagreement: a path for the standard deviation of the members' ranks.
    folding: `scheme`, `folds`, `shifts`, `seed` and `permissive_area`, as for `hidden_camps`.

    The consensus is the mean area rank of the learner that needs the least ground and of those within one standard
    error of it. For its own test, each fold chooses the members anew without its hidden deposits.
    """
    with working(study.job, steps=7) as job:
        candidates, trial = affordable(job, study, by_name(learners)), hidden_camps(study, **folding)
        fits = _fits(job, trial, study, candidates)
        tests = held_out_tests(job, trial, {name: candidates[name] for name in fits})
        if not tests:
            raise InputError(f"No method can be fitted once camps are hidden. {job.warnings[-1]}")
        candidates = {name: candidates[name] for name in tests}
        maps = {name: test.maps for name, test in tests.items()}
        members = choose_members(trial, candidates, maps)
        tests[CONSENSUS] = held_out_consensus(trial, candidates, maps, partial(job.map, local=True))
        job.info(f"The consensus is made of {listed(members)}.")

        consensus = study.fit(Consensus(tuple(candidates[name] for name in members), choose=False))
        mapped = consensus.predict(output, disagreement=disagreement)
        fits[CONSENSUS] = trial.fit_of(consensus.model)
    held_out = {name: test.skill for name, test in tests.items()}
    return MethodComparison(job, trial, candidates, held_out, fits, consensus, mapped, members)


def _fits(job: Job, trial: Trial, study: Study, learners: Mapping[str, Learner]) -> dict[str, Skill]:
    """Of those that accept the evidence. They are fitted to the study's sample, which spares each its passes."""

    def fit(learner: Learner) -> Skill | InputError:
        try:
            return trial.fit_of(learner.fit(study.training.on_sample()).model)
        except InputError as error:
            return error

    for learner in learners.values():
        learner.prepare(trial.ground)
    outcomes = dict(zip(learners, job.map(fit, learners.values(), local=True)))
    refusals = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, InputError)}
    if len(refusals) == len(learners):
        raise next(iter(refusals.values()))
    for name, error in refusals.items():
        job.warn(f"{name} is left out. {error}")
    return {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Skill)}


def _gains(job: Job, trial: Trial, learners: Mapping[str, Learner], members: Sequence[str]) -> list[dict[str, Any]]:
    def held_out(learner: Learner, layers: list[int]) -> HeldOut:
        if not layers:
            return trial.pool([trial.rank_by_chance(fold) for fold in range(len(trial.folds.each))])
        return trial.test(learner, partial(job.map, local=True), layers)

    def skills_without(left_out: str | None) -> dict[str, Skill]:
        layers = [index for index, name in enumerate(trial.training.names) if name != left_out]
        with working(job, steps=len(learners)):
            tests = {name: held_out(learner, layers) for name, learner in learners.items()}
        maps = {name: test.maps for name, test in tests.items()}
        tests[CONSENSUS] = held_out_mean(trial, maps, [members] * len(trial.folds.each))
        return best_first({name: test.skill for name, test in tests.items()})

    whole = skills_without(None)
    return [
        {"layer": layer, "method": method, **_gain(whole[method], lacking)}
        for layer in trial.training.names
        for method, lacking in skills_without(layer).items()
    ]


def _gain(whole: Skill, lacking: Skill) -> dict[str, float]:
    gain, half = whole.auc - lacking.auc, margin(whole.ranks - lacking.ranks, whole.blocks)
    capture = whole.curve.capture(0.1) - lacking.curve.capture(0.1)
    return {"auc_gain": gain, "gain_low": gain - half, "gain_high": gain + half, "capture_10_gain": capture}
