from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.raster.reach import cell_size
from ...core.report import styles
from ...core.tasks.prepare.filter import PASSES, filter_band
from ...core.wording import number
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .aligning import optional_grid, read_grid

USUAL_RADIUS = 10  # cells


class Filter(Tool):
    ID = "filter"
    TITLE = "Low-pass or high-pass filter"
    PAGE = "survey-data"
    TAGS = ("smooth", "regional", "residual", "trend", "background", "gaussian", "moving average")
    HELP = """
        Separates a survey into its regional trend (low-pass) and the local anomalies left over (high-pass).

        The trend is a mean of the surrounding cells, in which nearer ones count for more. The two results add up to
        the input.

        Nodata stays nodata and takes no part in the mean, so gaps and edges don't drag it towards zero.
    """

    def declare(self) -> Iterable[Any]:
        kind = "lowpass gives the regional trend. highpass gives the residual: the input less that trend."
        radius = "Features much smaller than this are local, and much larger ones regional. Empty means ten cells."
        yield p.raster("INPUT", "Measurements", "A raster such as geochemistry, magnetics or component scores.")
        yield p.choice("FILTER", "Filter", kind, PASSES)
        yield p.number("RADIUS", "Radius (m)", radius, None, 0)
        yield optional_grid()
        yield p.advanced(p.integer("BAND", "Band", "Its number in the file, from 1.", 1, 1))
        yield p.evidence_name("Au, high-pass 5,000 m")
        yield p.raster_output("OUTPUT", "Filtered", "In the input's unit.")

    def execute(self, run: Run) -> dict[str, Any]:
        band, kind, grid = run.band("INPUT", run.integer("BAND")), run.choice("FILTER"), read_grid(run)
        radius = run.number("RADIUS") if run.given("RADIUS") else USUAL_RADIUS * cell_size((grid or band).grid)
        name = run.text("NAME") or f"{band.name}, {kind.replace('pass', '-pass')} {number(radius)} m"
        written = filter_band(run.job, band, radius, run.path("OUTPUT"), name, kind, grid)
        colours = styles.COLD_TO_HOT if kind == "highpass" else styles.LIGHT_TO_DARK
        run.style("OUTPUT", written, styles.measurements(written, colours))
        return {}
