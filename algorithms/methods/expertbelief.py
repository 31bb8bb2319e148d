from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsProcessingParameterMatrix

from ...core.report import styles
from ...core.tasks.methods.expertbelief import expert_belief
from .. import parameters as p
from ..layers import plain
from ..run import Run
from ..tool import Tool
from .belief_output import BELIEF_MAP


class ExpertBelief(Tool):
    ID = "expertbelief"
    TITLE = "Expert belief"
    PAGE = "evidential-belief"
    TAGS = ("ebf", "dempster", "shafer", "knowledge-driven", "greenfield")
    HELP = """
        Makes a belief map from your own judgement of each class or range, for ground with no deposits to learn from.

        Each row of the table holds a class name or code, or a range such as 0-500 or >2000, then Bel and Dis. Bel is
        how strongly that ground speaks for a deposit and Dis how strongly against. What they leave of 1 is uncertainty.

        Ground that the table leaves out is wholly uncertain. Join the result to other belief maps with Combine beliefs.
    """

    def declare(self) -> Iterable[Any]:
        about = (
            "Bel and Dis are from 0 to 1, and add up to 1 at most. On the command line, list the cells row by row: "
            "0-500,0.6,0.1,>500,0.1,0.5."
        )
        table = QgsProcessingParameterMatrix("BELIEFS", "Beliefs", 1, False, ["Class or range", "Bel", "Dis"])
        yield p.raster("INPUT", "Evidence", "A raster of classes or of measurements.")
        yield p.helped(table, about)
        yield p.advanced(p.study_area())
        yield p.band()
        yield p.evidence_name("Lithology")
        yield p.raster_output("OUTPUT", *BELIEF_MAP)

    def execute(self, run: Run) -> dict[str, Any]:
        written = expert_belief(
            run.band("INPUT", run.integer("BAND")),
            _cells(run.value("BELIEFS")),
            run.path("OUTPUT"),
            study_area=run.area("STUDY_AREA"),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.prospectivity(written))
        return {}


def _cells(table: Any) -> list[Any]:
    """QGIS's own reader would turn the class name 007 into 7.0."""
    if isinstance(table, str):
        return list(table.split(","))
    if isinstance(table, (list, tuple)):
        return [cell for row in table for cell in (_cells(row) if isinstance(row, (list, tuple)) else [plain(row)])]
    return [plain(table)]
