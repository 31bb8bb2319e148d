from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.report import styles
from ...core.tasks.prepare.bandratio import band_ratio
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .aligning import optional_grid, read_grid


class BandRatio(Tool):
    ID = "bandratio"
    TITLE = "Band ratio"
    PAGE = "survey-data"
    TAGS = ("aster", "landsat", "alteration", "remote sensing", "radiometrics", "divide")
    HELP = """
        Divides one band by another, such as ASTER 4 by 6 for clay alteration.

        Put the band where the mineral reflects over the band where it absorbs, so that it comes out bright. The two
        may be in separate rasters, as uranium and thorium often are, and on different grids.

        The ratio is nodata where either band is, or where the denominator is 0.
    """

    def declare(self) -> Iterable[Any]:
        other = "If the denominator is in a file of its own. Empty means the same image."
        below = "Its number in the file, from 1. Empty means band 2 of the image, or band 1 of a second raster."
        yield p.raster("INPUT", "Image", "A satellite image or another raster.")
        yield p.integer("NUMERATOR", "Numerator band", "Its number in the file, from 1.", 1, 1)
        yield p.integer("DENOMINATOR", "Denominator band", below, None, 1)
        yield p.raster("DENOMINATOR_INPUT", "Second raster, for the denominator", other, optional=True)
        yield optional_grid()
        yield p.evidence_name("B4 / B6")
        yield p.raster_output("OUTPUT", "Band ratio", "The numerator divided by the denominator.")

    def execute(self, run: Run) -> dict[str, Any]:
        written = band_ratio(
            run.bands("INPUT"),
            run.path("OUTPUT"),
            numerator=run.integer("NUMERATOR"),
            denominator=run.integer("DENOMINATOR") if run.given("DENOMINATOR") else None,
            denominator_image=run.bands("DENOMINATOR_INPUT") or None,
            grid=read_grid(run),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.measurements(written))
        return {}
