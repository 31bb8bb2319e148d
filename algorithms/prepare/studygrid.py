from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsProcessingParameterCrs

from ...core.errors import InputError
from ...core.report import styles
from ...core.tasks.prepare.studygrid import study_grid
from .. import parameters as p
from ..layers import wkt_of
from ..run import Run
from ..tool import Tool


class StudyGrid(Tool):
    ID = "studygrid"
    TITLE = "Study grid"
    PAGE = "evidence"
    TAGS = ("mask", "extent", "cell size", "template")
    HELP = """
        Makes the grid on which all the evidence is then prepared.

        Cells whose centre lies inside the area are 1 and the rest are nodata. The grid's corner falls on a multiple of
        the cell size, so grids of neighbouring areas line up.
    """

    def declare(self) -> Iterable[Any]:
        size = "Small enough that deposits seldom share a cell. In degrees only if you choose a geographic CRS below."
        crs = "Empty means the area's own CRS or, if that is in degrees, its UTM zone."
        yield p.features(
            "AREA", "Study area", "Polygons or closed lines around the ground to be mapped.", [p.POLYGONS, p.LINES]
        )
        yield p.number("CELL_SIZE", "Cell size (m)", size, 100, 0)
        yield p.helped(QgsProcessingParameterCrs("CRS", "CRS of the grid", optional=True), crs)
        yield p.evidence_name("Study area")
        yield p.raster_output("OUTPUT", "Study grid", "1 inside the area, nodata outside.")

    def execute(self, run: Run) -> dict[str, Any]:
        crs = wkt_of(self.parameterAsCrs(run.parameters, "CRS", run.context))
        if not crs and isinstance(run.value("CRS"), str):
            raise InputError(f"'{run.value('CRS')}' is no CRS that QGIS knows. Give a code such as EPSG:28350.")
        written = study_grid(
            run.features("AREA", []),
            run.path("OUTPUT"),
            cell_size=run.number("CELL_SIZE"),
            crs=crs,
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.classes(written))
        return {}
