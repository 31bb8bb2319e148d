from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.report import styles
from ...core.report.anomaly_places import tier_symbols
from ...core.tasks.anomalies.drillsection import drill_section
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .intercepts import element_and_cutoff


class DrillSection(Tool):
    ID = "drillsection"
    TITLE = "Drill section"
    PAGE = "drill-holes"
    TAGS = ("drillhole", "cross section", "profile", "fence", "project", "anomaly", "assay")
    TILED = False
    HELP = """
        Projects the drill holes near a line onto a vertical section, and draws the anomalies between them.

        The report has the drawing. The samples and the gridded grades come as layers without a CRS, in which x is the
        distance along the line and y the elevation: open them in a project of their own.

        Without a line, the section passes through the best hole, the way the holes were drilled.
    """

    def declare(self) -> Iterable[Any]:
        line = "One line in plan, which may bend. Empty passes through the best hole."
        width = "In the unit of the holes' coordinates. Empty is half the usual distance between holes."
        samples = "Points at the distance along the line and the elevation, with their offset and tier."
        yield p.features("INPUT", "Drill intervals", "The result of 'Drill holes'.", [p.LINES])
        yield from element_and_cutoff()
        yield p.features("LINE", "Section line", line, [p.LINES], optional=True)
        yield p.number("WIDTH", "Distance to either side", width, low=0)
        yield p.features_output("OUTPUT", "Samples on the section", samples, p.POINTS)
        yield p.raster_output("GRADES", "Gridded grades", "By inverse distance, in the assays' unit.", by_default=False)
        yield p.report()
        yield p.number_output("HOLE_COUNT", "Holes on the section")
        yield p.number_output("CUTOFF_USED", "Cut-off used")

    def execute(self, run: Run) -> dict[str, Any]:
        section = drill_section(
            run.features("INPUT"),
            run.text("FIELD"),
            run.features("LINE", []) if run.given("LINE") else None,
            run.optional_path("GRADES"),
            width=run.optional_number("WIDTH"),
            cutoff=run.optional_number("CUTOFF"),
            job=run.job,
        )
        run.write("OUTPUT", section.features, tier_symbols(section.features, list(section.features.columns)[-1]))
        if section.written:
            run.style("GRADES", section.written, styles.measurements(section.written))
        run.write_report(section.describe)
        return {"HOLE_COUNT": len(section.traces), "CUTOFF_USED": section.cutoff}
