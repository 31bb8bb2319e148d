from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from qgis.core import QgsProcessingParameterFile

from ...core.counting.binning import Classes
from ...core.errors import InputError
from ...core.learning.coverage import Coverage, coverage_task, total_coverage
from ...core.learning.model import PROBABILITY, Model
from ...core.learning.modelfile import load_model
from ...core.learning.training import Layer
from ...core.raster.matching import NOT_SURVEYED, parse_mapping
from ...core.raster.recoding import stack_for, unsurveyed
from ...core.raster.survey import Survey, survey_stack
from ...core.report.applied import applied_report
from ...core.report.coverage import extrapolations
from ...core.report.method import unseen_classes
from ...core.wofe.model import WofeModel
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .belief_output import belief_rasters
from .method import RASTERS, evidence_inputs, write_maps

UNCERTAINTIES = ("STD", "MISSING_STD", "CONFIDENCE")


class ApplyModel(Tool):
    ID = "applymodel"
    TITLE = "Apply saved model"
    PAGE = "saved-models"
    TAGS = ("predict", "transfer", "json", "greenfields")
    HELP = """
        Maps new ground with a model that one of the four methods fitted and saved elsewhere.

        Give the same kinds of evidence, in the same units. Layers are matched by name, in either list; where names
        differ, match them yourself. A class that the model has not seen counts as missing and is reported.

        Known deposits are optional. They only test the map, and never change it.
    """

    def declare(self) -> Iterable[Any]:
        model = QgsProcessingParameterFile("MODEL", "Model file", fileFilter="JSON files (*.json)")
        yield p.helped(model, "The 'Model file' output of any of the four methods.")
        yield from evidence_inputs()
        mapping = (
            "One match per line, or with semicolons between: layer of the model = name of the raster or its file. "
            f"Write '{NOT_SURVEYED}' on the right if this ground has no such survey."
        )
        yield p.text("MAPPING", "Matches, where names differ (model's layer = raster)", mapping, lines=True)
        yield p.study_area()
        yield p.deposits(optional=True)
        yield p.one_per_cell()
        yield p.raster_output("OUTPUT", "Prospectivity map", "The probability, or a belief model's four bands.")
        for name in UNCERTAINTIES:
            yield p.raster_output(name, *RASTERS[name][1:], by_default=False)
        yield p.report()
        yield p.number_output("EXPECTED_DEPOSITS", "Expected deposits")
        yield p.number_output("DEPOSIT_COUNT", "Known deposits on the map")
        yield p.number_output("AUC", "Area under the success-rate curve")

    def execute(self, run: Run) -> dict[str, Any]:
        if not run.given("MODEL"):
            raise InputError(f"Choose a file for {run.label('MODEL')}.")
        model = load_model(run.text("MODEL"))
        _check_outputs(run, model)
        survey = _survey(run, model)
        rasters = None if model.score == PROBABILITY else belief_rasters(run)
        prediction = write_maps(run, survey, model, rasters, coverage_task(model))

        zone, coverage = prediction.training, total_coverage(prediction.inspected)
        if not zone.area_km2 or all(layer.missing == layer.cells for layer in coverage):
            raise InputError("No cell has the evidence that the model needs. Check the layers' overlap, and their CRS.")
        cautions = _cautions(survey, model, coverage)
        for caution in cautions:
            run.job.warn(caution)
        run.write_report(lambda: applied_report(survey, model, prediction, coverage, cautions))
        expected = zone.expected if model.score == PROBABILITY else None
        return {"EXPECTED_DEPOSITS": expected, "DEPOSIT_COUNT": zone.deposits, "AUC": zone.curve and zone.curve.auc}


def _check_outputs(run: Run, model: Model) -> None:
    offered = UNCERTAINTIES if isinstance(model, WofeModel) else ("STD", "CONFIDENCE") * (model.score == PROBABILITY)
    for name in UNCERTAINTIES:
        if run.wants(name) and name not in offered:
            raise InputError(f"A model of {model.method} has no {run.label(name)}. Skip that output.")


def _survey(run: Run, model: Model) -> Survey:
    bands, mapping = run.bands("CATEGORICAL") + run.bands("CONTINUOUS"), parse_mapping(run.text("MAPPING"), model.names)
    stack = stack_for(run.job, model, bands, mapping, run.area("STUDY_AREA"))
    if not run.given("DEPOSITS"):
        return unsurveyed(stack, model)
    run.job.expect(2)
    return survey_stack(run.job, stack, run.points("DEPOSITS"), model.unit_km2, run.switch("ONE_PER_CELL"))


def _cautions(survey: Survey, model: Model, coverage: Sequence[Coverage]) -> list[str]:
    stack = survey.stack
    found = [Layer(own.name, Classes(own.unseen, layer.band.class_names)) for own, layer in zip(coverage, stack.layers)]
    return [
        *(f"'{layer.name}' is missing everywhere." for layer in coverage if layer.missing == layer.cells),
        *unseen_classes(replace(survey, layers=found), model),
        *extrapolations(coverage, stack.grid.cell_km2),
    ]
