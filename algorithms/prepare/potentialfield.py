from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsProcessingParameterEnum

from ...core.geophysics.potential import TRANSFORMS
from ...core.report import styles
from ...core.tasks.prepare.potentialfield import potential_field
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .aligning import optional_grid, read_grid


class PotentialField(Tool):
    ID = "potentialfield"
    TITLE = "Magnetic and gravity transforms"
    PAGE = "geophysics"
    TAGS = ("potential field", "rtp", "pole", "1vd", "derivative", "tilt", "analytic signal", "continuation", "tmi")
    HELP = """
        Turns a magnetic or gravity grid into maps of its sources and their edges.

        Reduction to the pole moves magnetic anomalies over their sources. The vertical derivative sharpens shallow
        ones, and the tilt shows weak and strong ones alike. The horizontal gradient peaks over contacts and faults.
        The analytic signal peaks over magnetic bodies, whichever way they are magnetised. Upward continuation leaves
        the deep sources.

        Each transform that you tick becomes one band, and is made from the input as it is. For derivatives of the
        reduced field, run the tool again on that result.

        Ragged outlines, holes and a regional level need no preparation. Derivatives are per metre in any CRS.
    """

    def declare(self) -> Iterable[Any]:
        choices = QgsProcessingParameterEnum(
            "TRANSFORM", "Transforms", list(TRANSFORMS), True, [TRANSFORMS[1]], False, True
        )
        field = "For reduction to the pole: of the Earth's field when the survey was flown."
        inclination = f"{field} Negative in the southern hemisphere."
        declination = f"{field} Clockwise from true north, so negative to the west."
        yield p.raster("INPUT", "Magnetic or gravity grid", "Such as total magnetic intensity, or the Bouguer anomaly.")
        yield p.helped(choices, "One band for each.")
        yield p.number("INCLINATION", "Inclination (degrees)", inclination, None, -90, 90)
        yield p.number("DECLINATION", "Declination (degrees)", declination, None, -360, 360)
        yield p.number(
            "HEIGHT", "Height (m)", "For upward continuation: above the survey. Empty means ten cells.", low=0
        )
        yield p.advanced(optional_grid())
        yield p.band()
        yield p.evidence_name("TMI, tilt")
        yield p.raster_output(
            "OUTPUT", "Transformed", "Derivatives in the input's unit per metre, and tilt in radians."
        )

    def execute(self, run: Run) -> dict[str, Any]:
        written = potential_field(
            run.band("INPUT", run.integer("BAND")),
            run.path("OUTPUT"),
            transform=run.choices("TRANSFORM"),
            height=run.optional_number("HEIGHT"),
            inclination=run.optional_number("INCLINATION"),
            declination=run.optional_number("DECLINATION"),
            grid=read_grid(run),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.measurements(written, styles.COLD_TO_HOT))
        return {}
