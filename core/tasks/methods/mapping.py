"""A model's map, whether the model was just fitted or comes from a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...learning.coverage import Coverage, coverage_task, total_coverage
from ...learning.model import PROBABILITY, Model
from ...raster.job import Job
from ...raster.prediction import Prediction, map_output, predict
from ...raster.stack import Stack
from ...raster.survey import Survey
from ...raster.writing import RasterOutput, Written
from ..origin import Fitting, Origin, mark, record_origin
from ..rasters import FilePath, destination
from ..result import Result

UNCERTAINTIES = {
    "std": "Standard deviation",
    "missing_std": "Standard deviation from missing data",
    "confidence": "Confidence",
    "unfamiliar": "Unfamiliar ground",
}


@dataclass
class ProspectivityMap(Result):
    """It serves wherever a raster's path does."""

    REPORT = "applied"

    job: Job
    model: Model
    stack: Stack
    survey: Survey | None  # None without deposits
    prediction: Prediction
    coverage: Sequence[Coverage]  # of each of the model's layers
    warnings: Sequence[str]  # where the evidence is unlike that of training
    fitting: Fitting | None

    @property
    def raster(self) -> Written:
        return self.prediction.rasters[tuple(self.model.map_bands)]

    def __fspath__(self) -> str:
        return self.raster.path

    @property
    def auc(self) -> float | None:
        """The area under the success-rate curve of the deposits that it was given."""
        curve = self.prediction.training.curve
        return None if curve is None else curve.auc

    @property
    def deposit_count(self) -> int:
        return self.prediction.training.deposits

    @property
    def expected_deposits(self) -> float | None:
        """In the training area. None if the map is a rank and no probability."""
        return self.prediction.training.expected if self.model.score == PROBABILITY else None

    def targets(self, **options: Any) -> Any:
        """Outline, rank and explain the best ground. `rank_targets` has the options."""
        from ..targets.targets import rank_targets  # which is built on this module

        return rank_targets(self, **{"job": self.job, **options})


def map_model(
    job: Job,
    model: Model,
    evidence: Survey | Stack,
    output: FilePath | None,
    name: str,
    others: Mapping[str, FilePath | None],
    metadata: Mapping[str, Any],
    trained_here: bool = False,
    fitting: Fitting | None = None,
) -> ProspectivityMap:
    """`others` are paths for more of the model's results, such as 'std'. `trained_here` is for all of this ground."""
    survey, stack = (evidence, evidence.stack) if isinstance(evidence, Survey) else (None, evidence)
    bands = {layer.name: layer.band for layer in stack.layers}
    path, name = destination(output, "map"), name or model.map_name()
    outputs = {tuple(model.map_bands): map_output(path, type(model), name, bands.values(), **metadata, **mark(path))}
    for result, other in others.items():
        if other is not None:
            label = UNCERTAINTIES.get(result, result.capitalize())
            if result not in model.results:
                raise InputError(f"A model of {model.method} has no {label} ({result.upper()}). Skip that output.")
            outputs[result,] = RasterOutput(destination(other, result), [label])

    if survey is not None and trained_here:
        prediction, coverage = predict(job, survey, model, outputs), _gaps(survey, model)
    else:
        prediction = predict(job, evidence, model, outputs, coverage_task(model))
        coverage = total_coverage(prediction.inspected)
    if not prediction.training.area_km2 or all(layer.missing == layer.cells for layer in coverage):
        raise InputError("No cell has the evidence that the model needs. Check the layers' overlap, and their CRS.")
    cell_km2 = stack.grid.cell_km2
    warnings = [text for layer in coverage for text in layer.warnings(bands[layer.name].class_names, cell_km2)]
    for text in warnings:
        job.warn(text)
    surveyed = {layer.name: bands[layer.name] if layer.missing < layer.cells else None for layer in coverage}
    record_origin(job, path, Origin(model, surveyed, fitting))
    return ProspectivityMap(job, model, stack, survey, prediction, coverage, warnings, fitting)


def _gaps(survey: Survey, model: Model) -> list[Coverage]:
    """Ground that a model was trained on holds nothing unfamiliar, so the survey already knows its coverage."""
    return [
        Coverage(layer.name, survey.study_cells, layer.missing_share * survey.study_cells, 0, np.empty(0))
        for layer in survey.layers
        if layer.name in model.names
    ]
