from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.raster.job import working
from ...core.tasks.validate.screenevidence import screen_evidence
from ...core.validation.screening import REDUNDANT
from .. import parameters as p
from ..methods.study import read_study, training_inputs
from ..run import Run
from ..tool import Tool
from .folding import folding_inputs, read_folding


class ScreenEvidence(Tool):
    ID = "screenevidence"
    TITLE = "Screen evidence"
    PAGE = "validation"
    TAGS = ("layer importance", "feature selection", "correlation", "collinearity", "redundant", "coverage")
    HELP = """
        Shows how well each layer alone finds hidden camps, and which layers repeat each other.

        For each layer it gives the search area and AUC, whether deposits favour its high or its low values or which of
        its classes, and how much of the area it covers.

        The report has the correlation matrix, and the groups of layers of which one would do.
    """

    def declare(self) -> Iterable[Any]:
        about = "Layers form a redundant group where every two of them correlate this strongly, either way."
        yield from training_inputs()
        yield p.advanced(p.number("REDUNDANT_ABOVE", "Rank correlation of redundant layers", about, REDUNDANT, 0, 1))
        yield from folding_inputs()
        yield p.features_output("TABLE", "Screening table", "Each layer's skill, direction, coverage and group.")
        yield p.features_output("CORRELATIONS", "Correlations", "One row for each two layers.", by_default=False)
        yield p.report()
        yield p.number_output("DEPOSIT_COUNT", "Deposits used")

    def execute(self, run: Run) -> dict[str, Any]:
        with working(run.job, steps=2):
            study = read_study(run)
            screening = screen_evidence(study, redundant_above=run.number("REDUNDANT_ABOVE"), **read_folding(run))
        run.write("TABLE", screening.table())
        run.write("CORRELATIONS", screening.correlation_table())
        run.write_report(screening.describe)
        return {"DEPOSIT_COUNT": study.training.deposit_count}
