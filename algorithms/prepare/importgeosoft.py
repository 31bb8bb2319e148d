from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsProcessingParameterCrs, QgsProcessingParameterFile

from ...core.report import styles
from ...core.tasks.prepare.importgeosoft import import_geosoft
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class ImportGeosoft(Tool):
    ID = "importgeosoft"
    TITLE = "Import Geosoft grid"
    PAGE = "geophysics"
    TAGS = ("grd", "oasis montaj", "airborne", "magnetics", "radiometrics", "convert")
    TILED = False
    HELP = """
        Converts a Geosoft .grd file, in which airborne surveys are delivered, to a raster that QGIS can read.

        The values are copied as they are, and dummies become nodata. The grid may be compressed or rotated.

        A .grd file holds no CRS. It is taken from the .grd.xml file beside it if there is one. Otherwise look it up in
        the survey's report.
    """

    def declare(self) -> Iterable[Any]:
        files = "Geosoft grids (*.grd *.GRD);;All files (*.*)"
        crs = "The one that the grid's coordinates are in. Empty reads it from the .grd.xml file."
        yield p.helped(QgsProcessingParameterFile("INPUT", "Geosoft grid", fileFilter=files), "The .grd file.")
        yield p.helped(QgsProcessingParameterCrs("CRS", "CRS", optional=True), crs)
        yield p.evidence_name("TMI")
        yield p.raster_output("OUTPUT", "Imported grid", "With a cell centred on each node.")

    def execute(self, run: Run) -> dict[str, Any]:
        crs = run.stated_crs("CRS")
        written = import_geosoft(run.text("INPUT"), run.path("OUTPUT"), crs=crs, name=run.text("NAME"), job=run.job)
        run.style("OUTPUT", written, styles.measurements(written, styles.COLD_TO_HOT))
        return {}
