"""Any way of making a map from deposits, tested in the same folds as the learners."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Callable

import numpy as np

from ...consensus.candidates import by_name
from ...errors import InputError
from ...learning.learner import Learner
from ...raster.band import Band
from ...raster.features import Features
from ...raster.job import Job, working
from ...raster.siting import deposit_cells
from ...raster.stack import reader_on
from ...validation.camps import Fold
from ...validation.skill import Skill
from ...validation.trial import NO_SCORE, Trial
from ..rasters import Raster, Rasters, as_band, as_bands
from ..result import Result
from ..study import Study
from ..vectors import AreaSource, Table, as_deposits, deposit_features
from .splitdeposits import one_deposit_a_row
from .trials import HELD_OUT_COLUMNS, affordable, held_out_rows, held_out_tests, hidden_camps, read_at

WORKFLOW = "workflow"


@dataclass
class WorkflowTest(Result):
    REPORT = "workflow"

    job: Job
    trial: Trial
    learners: Mapping[str, Learner]
    held_out: Mapping[str, Skill | None]  # of the workflow and each learner; None where there are too few camps

    @property
    def skill(self) -> Skill | None:
        """The workflow's, with its `search_area`, `auc`, `interval()` and `permissive_auc`."""
        return self.held_out[WORKFLOW]

    def table(self) -> Features:
        """The workflow and the learners on hidden camps, best first."""
        return Features.of_rows("Cross-validation table", HELD_OUT_COLUMNS, held_out_rows(self.held_out))


def cross_validate_workflow(
    workflow: Callable[[Features], Raster],
    deposits: Table,
    *,
    categorical: Rasters = (),
    continuous: Rasters = (),
    learners: Sequence[Learner | str] = (),
    study_area: AreaSource | None = None,
    low_is_good: bool = False,
    job: Job | None = None,
    **folding: Any,
) -> WorkflowTest:
    """Run a workflow once in every fold, with only that fold's known deposits, and score it on the hidden camps.

    workflow: a function from deposits to a map. Of several bands, the first is scored.
    categorical, continuous: evidence for `learners`, which are then tested beside it. It also sets the ground.
        Without evidence the workflow runs once more, with all the deposits, and its map sets the ground.
    low_is_good: whether the map's low values are its best.
    folding: `scheme`, `folds`, `shifts`, `seed` and `permissive_area`, as for `hidden_camps`.
    """
    with working(job, steps=3) as job:
        features = one_deposit_a_row(deposit_features(job, deposits))
        points, evidence = as_deposits(job, features), (as_bands(job, categorical), as_bands(job, continuous))
        candidates = by_name(learners) if any(evidence) else {}
        if not any(evidence):
            # Without its metadata, since treatments that it proposes from the deposits are repeated in every fold.
            evidence = [], [replace(as_band(job, workflow(features)), metadata={}, class_names={})]
        study = Study(*evidence, deposits=points, study_area=study_area, job=job)
        trial = hidden_camps(study, **folding)
        deposit_of = _deposit_in_cell(study, trial)

        def map_without(fold: Fold) -> Band:
            known = np.asarray(points.owners)[np.isin(deposit_of, fold.known)]
            return as_band(job, workflow(features.take(np.unique(known))))

        maps = []
        with working(job, steps=len(trial.folds.each)):
            for index, fold in enumerate(trial.folds.each):
                job.check()
                scores = _scores(study, map_without(fold), trial.places, low_is_good)
                maps.append(trial.rank(index, scores[len(trial.deposits) :], scores[fold.hidden]))
        tests = {WORKFLOW: trial.pool(maps)}
        if maps:
            tests |= held_out_tests(job, trial, affordable(job, study, candidates))
        return WorkflowTest(job, trial, candidates, {name: test.skill for name, test in tests.items()})


def _deposit_in_cell(study: Study, trial: Trial) -> np.ndarray:
    """For each point that was given, the counted deposit in its cell, or −1 beyond the study area."""
    counted = {(row, column): index for index, (row, column) in enumerate(trial.places[: len(trial.deposits)].tolist())}
    rows, columns = deposit_cells(study.stack, study.deposits)
    return np.array([counted.get(cell, -1) for cell in zip(rows.tolist(), columns.tolist())])


def _scores(study: Study, band: Band, places: np.ndarray, low_is_good: bool) -> np.ndarray:
    """Higher is better, and a cell without a score comes last."""
    grid = study.stack.grid
    reader = reader_on(study.job, band, grid, categorical=True)  # so that no score is blended with another
    scores = read_at(study.job, grid, lambda window: reader.read(window).floats(), places).astype(float)
    band.file.close()  # so that the workflow can remove it
    if np.isnan(scores).all():
        raise InputError(f"The workflow's map '{band.name}' has no value in the study area. Check its extent and CRS.")
    return np.fmax(-scores if low_is_good else scores, NO_SCORE)
