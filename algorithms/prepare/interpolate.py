from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...core.assays import read_assays
from ...core.errors import InputError
from ...core.raster.interpolate import Gridding, interpolate
from ...core.raster.shapes import Points
from .. import parameters as p
from .. import styles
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
        reach = "Cells with no sample this near are nodata. Empty means 1.5 times the usual gap between samples."
        log = "Keeps one very high assay from swamping its neighbours. The result is still in the assays' unit."
        power = "Weights fall with distance to this power. Higher values keep closer to the nearest sample."
        neighbours = "Each cell is a weighted mean of at most this many samples."
        yield p.features("INPUT", "Samples", "Points, in any CRS.", [p.POINTS])
        yield p.field("FIELD", "Element or other value", "The assay field, as numbers or text.")
        yield p.grid()
        yield p.number("MAX_DISTANCE", "Maximum distance (m)", reach, None, 0)
        yield p.switch("LOG", "Interpolate logarithms", log)
        yield p.advanced(p.number("POWER", "Power", power, 2, 0, 10))
        yield p.advanced(p.integer("NEIGHBOURS", "Nearest samples to use", neighbours, 12, 1, 500))
        yield p.evidence_name("Au")
        yield p.raster_output("OUTPUT", "Interpolated", "In the assays' unit.")

    def execute(self, run: Run) -> dict[str, Any]:
        field, reach = run.text("FIELD"), run.optional_number("MAX_DISTANCE")
        gridding = Gridding(reach, run.switch("LOG"), run.number("POWER"), run.integer("NEIGHBOURS"))
        if not field:
            raise InputError(f"Choose a field for {run.label('FIELD')}.")
        shapes, cells = run.shapes_with("INPUT", field)
        if shapes.dimensions.any():
            raise InputError(f"'{shapes.name}' holds lines or polygons, not points. Run 'Centroids' on it first.")
        assays = read_assays(cells, field)
        run.job.info(assays.summary())
        # Each point of a multipoint has its feature's result.
        assays = replace(assays, values=assays.values[shapes.owners], kinds=assays.kinds[shapes.owners])
        points, name = Points(shapes.boxes[:, ::2], shapes.crs, shapes.name), run.text("NAME") or field
        written = interpolate(run.job, points, assays, run.band("GRID"), run.path("OUTPUT"), name, gridding)
        run.style("OUTPUT", written, styles.measurements(written))
        return {}
