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

        Given sample points, the area is the ground that they cover. Given a raster, such as the magnetic survey, the
        grid takes its cells, so that it is never resampled.
    """

    def declare(self) -> Iterable[Any]:
        area = "Polygons or closed lines around the ground to be mapped, or sample points, whose outline is taken."
        size = "Small enough that deposits seldom share a cell. In degrees only if you choose a geographic CRS below."
        crs = "Empty means the area's own CRS or, if that is in degrees, its UTM zone."
        lattice = "Replaces the cell size and CRS. Without a study area, the grid covers the ground where it has data."
        yield p.features("AREA", "Study area", area, optional=True)
        yield p.number("CELL_SIZE", "Cell size (m)", size, 100, 0)
        yield p.helped(QgsProcessingParameterCrs("CRS", "CRS of the grid", optional=True), crs)
        yield p.raster("LATTICE", "Or take the cells of a raster", lattice, optional=True)
        yield p.evidence_name("Study area")
        yield p.raster_output("OUTPUT", "Study grid", "1 inside the area, nodata outside.")

    def execute(self, run: Run) -> dict[str, Any]:
        crs = wkt_of(self.parameterAsCrs(run.parameters, "CRS", run.context))
        if not crs and isinstance(run.value("CRS"), str):
            raise InputError(f"'{run.value('CRS')}' is no CRS that QGIS knows. Give a code such as EPSG:28350.")
        written = study_grid(
            run.features("AREA", []) if run.given("AREA") else None,
            run.path("OUTPUT"),
            cell_size=run.number("CELL_SIZE"),
            crs=crs,
            lattice=run.band("LATTICE") if run.given("LATTICE") else None,
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.classes(written))
        return {}
