from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.errors import InputError
from ...core.raster.matching import NOT_SURVEYED
from ...core.tasks.methods.applymodel import apply_model
from ...core.tasks.methods.mapping import UNCERTAINTIES
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .study import evidence_inputs, style_maps, uncertainty_outputs, uncertainty_paths


class ApplyModel(Tool):
    ID = "applymodel"
    TITLE = "Apply saved model"
    PAGE = "saved-models"
    TAGS = ("predict", "transfer", "json", "greenfields")
    HELP = """
        Maps new ground with a model that any method fitted and saved elsewhere.

        Give the same kinds of evidence, in the same units. Layers are matched by name, in either list; where names
        differ, match them yourself. A class that the model has not seen counts as missing and is reported.

        Known deposits are optional. They only test the map, and never change it.
    """

    def declare(self) -> Iterable[Any]:
        model = p.model_file("The 'Model file' output of any method, or the file ending in .origin.zip beside its map.")
        model.setFileFilter("Models (*.json *.zip)")
        yield model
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
        yield from uncertainty_outputs(UNCERTAINTIES)
        yield p.report()
        yield p.number_output("EXPECTED_DEPOSITS", "Expected deposits")
        yield p.number_output("DEPOSIT_COUNT", "Known deposits on the map")
        yield p.number_output("AUC", "Area under the success-rate curve")

    def execute(self, run: Run) -> dict[str, Any]:
        if not run.given("MODEL"):
            raise InputError(f"Choose a file for {run.label('MODEL')}.")
        mapped = apply_model(
            run.text("MODEL"),
            run.bands("CATEGORICAL") + run.bands("CONTINUOUS"),
            run.path("OUTPUT"),
            mapping=run.text("MAPPING"),
            study_area=run.area("STUDY_AREA"),
            deposits=run.features("DEPOSITS") if run.given("DEPOSITS") else None,
            one_per_cell=run.switch("ONE_PER_CELL"),
            job=run.job,
            **uncertainty_paths(run),
        )
        style_maps(run, mapped)
        run.write_report(mapped.describe)
        return {"EXPECTED_DEPOSITS": mapped.expected_deposits, "DEPOSIT_COUNT": mapped.deposit_count, "AUC": mapped.auc}
