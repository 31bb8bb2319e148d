from __future__ import annotations

from collections.abc import Iterable
from typing import Any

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
    """

    def declare(self) -> Iterable[Any]:
        boundary = "For contacts: measure to the edges of polygons, from inside as well as outside."
        yield p.features("INPUT", "Features", "Lines, polygons or points, in any CRS.")
        yield p.grid()
        yield from p.strike_range()
        yield p.switch("TO_BOUNDARY", "Measure to polygon boundaries", boundary)
        yield p.evidence_name("Distance to faults")
        yield p.raster_output("OUTPUT", "Distance", "In metres.")

    def execute(self, run: Run) -> dict[str, Any]:
        written = distance(
            run.shapes("INPUT"),
            run.band("GRID"),
            run.path("OUTPUT"),
            strike=run.strike(),
            to_boundary=run.switch("TO_BOUNDARY"),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.measurements(written, styles.LIGHT_TO_DARK[::-1]))
        return {}
