"""Evidence and deposits on one grid, ready for any learner."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..learning.chance import chance_auc, moved_deposits
from ..learning.learner import Fit, Learner, Review
from ..learning.model import Model
from ..learning.modelfile import save_model
from ..raster.features import Features
from ..raster.job import Job, working
from ..raster.stack import build_stack
from ..raster.survey import survey_stack
from .methods.mapping import ProspectivityMap, map_model
from .origin import Fitting
from .rasters import FilePath, Rasters, as_bands
from .result import Result
from .vectors import AreaSource, Deposits, as_area, as_deposits


class Study:
    """Aligns the evidence, and reads it at the deposits.

    categorical, continuous: rasters of classes and of measurements. Each band is one layer.
    deposits: points or polygons, in any CRS.
    study_area: polygons, or a raster, which also sets the grid. By default, the ground that the evidence covers.
    training_area: polygons or a raster, if models are to learn from only part of the study area.
    unit_area: the ground that one deposit stands for, in km². By default one cell.
    one_per_cell: whether deposits in one unit cell count once.
    weight_field: a field of the deposits, such as tonnage, for the learners that take weights.
    """

    def __init__(
        self,
        categorical: Rasters = (),
        continuous: Rasters = (),
        *,
        deposits: Deposits,
        study_area: AreaSource | None = None,
        training_area: AreaSource | None = None,
        unit_area: float | None = None,
        one_per_cell: bool = True,
        weight_field: str = "",
        job: Job | None = None,
    ) -> None:
        with working(job) as job:
            self.job = job
            self.deposits = as_deposits(job, deposits, weight_field)
            evidence = as_bands(job, categorical), as_bands(job, continuous)
            self.training_area, self.one_per_cell = as_area(job, training_area), one_per_cell
            areas = as_area(job, study_area), self.training_area
            self.stack = build_stack(job, *evidence, *areas, deposits=self.deposits)
            self.survey = survey_stack(job, self.stack, self.deposits, unit_area, one_per_cell)
            self.training = self.survey.training(job)

    def fit(self, learner: Learner) -> StudyFit:
        """Fit a method, such as `WeightsOfEvidence()`, to the training area."""
        with working(self.job, learner.passes) as job:
            if self.deposits.weights is not None and not learner.takes_deposit_weights:
                job.warn(f"{learner.title} takes no weights, so it counts every deposit alike.")
            learner.prepare(self.survey.ground)
            fit = learner.fit(self.training)
            for text in fit.warnings():
                job.warn(text)
        return StudyFit(job, self, learner, fit)

    def compare(self, learners: Sequence[Learner | str] = (), output: FilePath | None = None, **options: Any) -> Any:
        """Test learners on hidden camps, and map their consensus. `compare_methods` has the options."""
        from .validate.comparison import compare_methods  # which is built on this module

        return compare_methods(self, learners, output, **options)


@dataclass
class StudyFit(Result):
    """What a learner made of a study."""

    REPORT = "fitted"

    job: Job
    study: Study
    learner: Learner
    fit: Fit
    map: ProspectivityMap | None = None  # the latest
    review: Review = field(default_factory=Review)  # of that map

    @property
    def model(self) -> Model:
        return self.fit.model

    def table(self) -> Features:
        """The weights, coefficients or beliefs."""
        return Features.of_rows(self.learner.title, self.fit.columns, self.fit.table())

    def warnings(self) -> list[str]:
        return self.fit.warnings()

    def predict(self, output: FilePath | None = None, name: str = "", **others: FilePath | None) -> ProspectivityMap:
        """Map the study area. `others` are paths for more of `model.results`, such as std='std.tif'."""
        study = self.study
        with working(self.job) as job:
            trained_here = study.stack.training_area is None
            metadata = self.fit.map_metadata()
            fitting = Fitting(self.learner, study.deposits, study.training_area, study.one_per_cell)
            self.map = map_model(job, self.model, study.survey, output, name, others, metadata, trained_here, fitting)
            prediction = self.map.prediction
            self.review = self.fit.review(study.training, prediction.training.expected, prediction.conditions)
            for text in self.review.notes:
                job.info(text)
            for text in self.review.warnings:
                job.warn(text)
        return self.map

    def chance_aucs(self) -> np.ndarray:
        """What the learner fits when the deposits are moved at random: the AUC of each trial."""
        training = self.study.training
        trial = partial(chance_auc, self.learner, training, self.study.survey.ground)
        with working(self.job) as job:
            moves = moved_deposits(training.deposits.places, training.sample.places)
            aucs = np.array(list(job.map(trial, moves, local=True)))
        return aucs[np.isfinite(aucs)]

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, for `apply_model`."""
        with working(self.job) as job:
            save_model(self.model, job.files.stage(os.fspath(path)))
