from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.errors import InputError
from ...core.raster.shapes import POINT, Points
from ...core.report import styles
from ...core.samples.assays import read_assays
from ...core.tasks.prepare.interpolate import Gridding, interpolate
from .. import parameters as p
from ..anomalies.samples import Samples, read_samples
from ..layers import require_geometry, wkt_of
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
        yield p.field("FIELD", "Elements", "The assay fields, as numbers or text. Each gives one band.", several=True)
        yield p.grid()
        yield p.number("MAX_DISTANCE", "Maximum distance (m)", reach, None, 0)
        yield p.switch("LOG", "Interpolate logarithms", log)
        yield p.advanced(p.number("POWER", "Power", power, 2, 0, 10))
        yield p.advanced(p.integer("NEIGHBOURS", "Nearest samples to use", neighbours, 12, 1, 500))
        yield p.evidence_name("Au")
        yield p.raster_output("OUTPUT", "Interpolated", "In the assays' unit.")

    def execute(self, run: Run) -> dict[str, Any]:
        source, reach = run.source("INPUT"), run.optional_number("MAX_DISTANCE")
        gridding = Gridding(reach, run.switch("LOG"), run.number("POWER"), run.integer("NEIGHBOURS"))
        fields, grid, name = run.fields(source, "FIELD"), run.band("GRID"), run.text("NAME")
        if not fields:
            raise InputError(f"Choose at least one field for {run.label('FIELD')}.")
        require_geometry(source)
        samples = read_samples(run, source, fields, with_centres=True)
        xy, rows = _locations(run, source, samples)
        elements = {}
        for field in fields:
            assays = read_assays(samples.columns[field], field)
            run.job.info(assays.summary())
            band = name if name and len(fields) == 1 else f"{name} {field}".strip()
            elements[band] = replace(assays, values=assays.values[rows], kinds=assays.kinds[rows])
        points = Points(xy, wkt_of(source.sourceCrs()), source.sourceName())
        written = interpolate(run.job, points, elements, grid, run.path("OUTPUT"), gridding)
        run.style("OUTPUT", written, styles.measurements(written))
        return {}


def _locations(run: Run, source: Any, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Each point, and the row that holds its results. The points of a multipoint share one."""
    if QgsWkbTypes.flatType(source.wkbType()) == QgsWkbTypes.Type.Point:
        return samples.centres, np.arange(len(samples.centres))
    shapes = run.shapes("INPUT")
    if np.any(shapes.dimensions != POINT):
        raise InputError(f"'{shapes.name}' holds lines or polygons, not points. Run 'Centroids' on it first.")
    return shapes.boxes[:, ::2], shapes.owners
