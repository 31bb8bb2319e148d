"""What the tools of all fitted methods share: their inputs, the survey of the evidence, and writing the map."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...core.learning.model import PROBABILITY, Model
from ...core.learning.modelfile import save_model
from ...core.raster.prediction import Inspect, Prediction, Results, predict
from ...core.raster.stack import build_stack
from ...core.raster.survey import Survey, survey_stack
from ...core.raster.writing import RasterOutput
from ...core.report import styles
from ...core.report.method import unseen_classes
from .. import parameters as p
from ..run import Run

# Output parameter: the model's result, its label and its help
RASTERS = {
    "OUTPUT": (PROBABILITY, "Posterior probability", "The chance of a deposit in each unit cell."),
    "STD": ("std", "Standard deviation", "The uncertainty of the probability."),
    "MISSING_STD": ("missing_std", "Standard deviation from missing data", "Where a survey would tell the most."),
    "CONFIDENCE": ("confidence", "Confidence", "The probability divided by its standard deviation."),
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


def probability_outputs(*others: str) -> list[Any]:
    """OUTPUT with its NAME, the other named `RASTERS`, and the expected numbers of deposits."""
    return [
        p.map_name(RASTERS["OUTPUT"][1]),
        *(p.raster_output(name, *RASTERS[name][1:], by_default=name == "OUTPUT") for name in ("OUTPUT", *others)),
        p.number_output("EXPECTED_DEPOSITS", "Expected deposits in the training area"),
        p.number_output("EXPECTED_ELSEWHERE", "Expected deposits in the rest of the study area"),
    ]


def fit_outputs(table_label: str, table_help: str) -> list[Any]:
    return [
        p.features_output("TABLE", table_label, table_help),
        p.report(),
        p.file_output("MODEL", "Model file", "The fitted model, to apply elsewhere.", p.JSON_FILES, False),
        p.number_output("DEPOSIT_COUNT", "Deposits used"),
        p.number_output("AUC", "Area under the success-rate curve"),
    ]


def survey_evidence(run: Run, passes: int = 3) -> Survey:
    """Read `training_inputs` and make the first of about `passes` passes."""
    deposits, areas = run.points("DEPOSITS"), (run.area("STUDY_AREA"), run.area("TRAINING_AREA"))
    stack = build_stack(run.job, run.bands("CATEGORICAL"), run.bands("CONTINUOUS"), *areas)
    run.job.expect(passes)
    return survey_stack(run.job, stack, deposits, run.optional_number("UNIT_AREA"), run.switch("ONE_PER_CELL"))


def write_maps(
    run: Run,
    survey: Survey,
    model: Model,
    rasters: Mapping[str, tuple[Results, RasterOutput]] | None = None,
    inspect: Inspect | None = None,
) -> Prediction:
    """Predict and style. `rasters` are by output parameter, OUTPUT first; by default, the wanted `RASTERS`."""
    rasters = rasters or {
        name: ((result,), RasterOutput(run.path(name), [(name == "OUTPUT" and run.text("NAME")) or label]))
        for name, (result, label, _) in RASTERS.items()
        if run.wants(name)
    }
    for sentence in unseen_classes(survey, model):
        run.job.warn(sentence)
    prediction = predict(run.job, survey, model, dict(rasters.values()), inspect)
    for name, (results, _) in rasters.items():
        written = prediction.rasters[results]
        run.style(name, written, styles.prospectivity(written) if name == "OUTPUT" else styles.measurements(written))
    return prediction


def conclude(run: Run, model: Model, prediction: Prediction) -> dict[str, Any]:
    """Save the model if it is wanted, and give the numbers that every method has."""
    if run.wants("MODEL"):
        save_model(model, run.staged("MODEL"))
    training = prediction.training
    numbers = {"DEPOSIT_COUNT": training.deposits, "AUC": training.curve and training.curve.auc}
    if model.score == PROBABILITY:
        numbers |= {"EXPECTED_DEPOSITS": training.expected, "EXPECTED_ELSEWHERE": prediction.elsewhere.expected}
    return numbers
