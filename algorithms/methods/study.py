"""The inputs that make a study, and the maps that come of it."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ...core.report import styles
from ...core.tasks.methods.mapping import UNCERTAINTIES, ProspectivityMap
from ...core.tasks.study import Study
from .. import parameters as p
from ..run import Run

UNCERTAINTY_HELP = {
    "std": "The uncertainty of the probability.",
    "missing_std": "Where a survey would tell the most.",
    "confidence": "The probability divided by its standard deviation.",
    "unfamiliar": "1 where the ground is unlike any that the model was trained on.",
}


def evidence_inputs() -> list[p.Parameter]:
    classes = "Rasters of classes, such as lithology or present and absent. Each band is one layer."
    measurements = "Rasters of measurements, such as distance, magnetics or assays. Each band is one layer."
    return [
        p.rasters("CATEGORICAL", "Categorical evidence (classes)", classes, optional=True),
        p.rasters("CONTINUOUS", "Continuous evidence (measurements)", measurements, optional=True),
    ]


def training_inputs() -> list[p.Parameter]:
    training = "Polygons or a raster. The model is fitted here and applied to the whole study area."
    unit = "The ground that one deposit stands for. It scales the probabilities. Empty means one raster cell."
    return [
        *evidence_inputs(),
        p.deposits(),
        p.study_area(),
        p.advanced(p.area("TRAINING_AREA", "Training area", training)),
        p.advanced(p.number("UNIT_AREA", "Unit cell area (km²)", unit, low=0)),
        p.one_per_cell(),
    ]


def weight_input() -> p.Parameter:
    about = "A field such as tonnage, so that a mine counts for more than a showing. Empty counts all alike."
    return p.advanced(p.field("WEIGHT_FIELD", "Weight of each deposit", about, of="DEPOSITS", optional=True))


def read_study(run: Run) -> Study:
    """From `training_inputs`, and `weight_input` if the tool has it."""
    return Study(
        run.bands("CATEGORICAL"),
        run.bands("CONTINUOUS"),
        deposits=run.features("DEPOSITS"),
        study_area=run.area("STUDY_AREA"),
        training_area=run.area("TRAINING_AREA"),
        unit_area=run.optional_number("UNIT_AREA"),
        one_per_cell=run.switch("ONE_PER_CELL"),
        weight_field=run.text("WEIGHT_FIELD") if run.tool.parameterDefinition("WEIGHT_FIELD") else "",
        job=run.job,
    )


def uncertainty_outputs(results: Collection[str]) -> list[p.Parameter]:
    return [
        p.raster_output(result.upper(), label, UNCERTAINTY_HELP[result], by_default=False)
        for result, label in UNCERTAINTIES.items()
        if result in results
    ]


def uncertainty_paths(run: Run) -> dict[str, Any]:
    return {result: run.optional_path(result.upper()) for result in UNCERTAINTIES}


def style_maps(run: Run, mapped: ProspectivityMap) -> None:
    for results, written in mapped.prediction.rasters.items():
        if written is mapped.raster:
            run.style("OUTPUT", written, styles.prospectivity(written))
        else:
            run.style(results[0].upper(), written, styles.measurements(written))
