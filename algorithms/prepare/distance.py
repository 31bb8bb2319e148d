from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.errors import InputError
from ...core.report import styles
from ...core.tasks.prepare.distance import distance
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class Distance(Tool):
    ID = "distance"
    TITLE = "Distance to features"
    PAGE = "evidence"
    TAGS = ("proximity", "faults", "contacts", "buffer", "strike")
    HELP = """
        Measures the distance in metres from each cell to the nearest fault, contact, intrusion or other feature.

        Distances run from cell centres to the features themselves, including those beyond the grid. Inside a polygon
        the distance is 0, unless you measure to its boundary.

        A strike range keeps only the segments of lines and boundaries that run that way, such as 20 to 70 for
        north-east faults.

        In place of features, give a raster and either some of its classes or a value that its cells must be above.
    """

    def declare(self) -> Iterable[Any]:
        boundary = "Measure to the edges of polygons, from inside as well as outside."
        raster = "In place of features: a map of classes, or a survey such as magnetics."
        yield p.features("INPUT", "Features", "Lines, polygons or points, in any CRS.", optional=True)
        yield p.grid()
        yield from p.strike_range()
        yield p.switch("TO_BOUNDARY", "Measure to polygon boundaries", boundary)
        yield p.raster("RASTER", "Or a raster", raster, optional=True)
        yield p.text("CLASSES", "Its classes", "Names or codes to measure to, such as: granite, diorite.")
        yield p.number("ABOVE", "Or its cells above", "Measures to the raster's cells whose value is greater.")
        yield p.band()
        yield p.evidence_name("Distance to faults")
        yield p.raster_output("OUTPUT", "Distance", "In metres.")

    def execute(self, run: Run) -> dict[str, Any]:
        if run.given("INPUT") == run.given("RASTER"):
            raise InputError(f"Choose one thing to measure to: {run.label('INPUT')} or a raster (RASTER).")
        if run.given("INPUT") and (run.given("CLASSES") or run.given("ABOVE")):
            raise InputError("CLASSES and ABOVE choose cells of a raster. To choose features, select or filter them.")
        written = distance(
            run.features("INPUT", []) if run.given("INPUT") else run.band("RASTER", run.integer("BAND")),
            run.band("GRID"),
            run.path("OUTPUT"),
            strike=run.strike(),
            to_boundary=run.switch("TO_BOUNDARY"),
            classes=run.text("CLASSES"),
            above=run.optional_number("ABOVE"),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.measurements(written, styles.LIGHT_TO_DARK[::-1]))
        return {}
