from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.report import styles
from ...core.tasks.prepare.interpolate import interpolate
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class Interpolate(Tool):
    ID = "interpolate"
    TITLE = "Interpolate samples"
    PAGE = "survey-data"
    TAGS = ("idw", "inverse distance", "gridding", "geochemistry", "assay", "soil", "stream sediment", "section")
    HELP = """
        Grids geochemical or other samples by inverse distance, and leaves unsampled ground as nodata.

        Assays can stay as the laboratory wrote them. '<0.01', 'bdl' and negative detection limits count as half the
        limit, and '>10' as 10; blanks, 'NA' and -9999 are no sample. The log counts each kind.

        For a drill section, give samples and a grid without a CRS, with distance along the section and elevation in
        metres.
    """

    def declare(self) -> Iterable[Any]:
        reach = "Cells with no sample this near are nodata. Empty means 1.5 times the local gap between samples."
        log = "Keeps one very high assay from swamping its neighbours. The result is still in the assays' unit."
        power = "Weights fall with distance to this power. Higher values keep closer to the nearest sample."
        neighbours = "Each cell is a weighted mean of at most this many samples."
        yield p.features("INPUT", "Samples", "Points, in any CRS.", [p.POINTS])
        yield p.field("FIELD", "Elements", "The assay fields, as numbers or text. Each gives one band.", several=True)
        yield p.grid()
        yield p.number("MAX_DISTANCE", "Maximum distance (m)", reach, None, 0)
        yield p.switch("LOG", "Interpolate logarithms", log)
        yield p.advanced(p.number("POWER", "Power", power, 2, 0, 10))
        yield p.advanced(p.integer("NEIGHBOURS", "Nearest samples to use", neighbours, 12, 1, 500))
        yield p.evidence_name("Au")
        yield p.raster_output("OUTPUT", "Interpolated", "In the assays' unit.")

    def execute(self, run: Run) -> dict[str, Any]:
        result = interpolate(
            run.features("INPUT"),
            run.band("GRID"),
            run.path("OUTPUT"),
            fields=run.fields(run.source("INPUT"), "FIELD"),
            max_distance=run.optional_number("MAX_DISTANCE"),
            log=run.switch("LOG"),
            power=run.number("POWER"),
            neighbours=run.integer("NEIGHBOURS"),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", result.written, styles.measurements(result.written))
        return {}
