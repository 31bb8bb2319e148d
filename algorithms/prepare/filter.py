from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.report import styles
from ...core.tasks.prepare.filter import FILTERS, filter_band
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .aligning import optional_grid, read_grid

# A low singularity index is the anomaly, so it is the hot end.
COLOURS = {"lowpass": styles.LIGHT_TO_DARK, "highpass": styles.COLD_TO_HOT, "singularity": styles.COLD_TO_HOT[::-1]}


class Filter(Tool):
    ID = "filter"
    TITLE = "Low-pass, high-pass or singularity filter"
    PAGE = "survey-data"
    TAGS = ("smooth", "regional", "residual", "trend", "background", "gaussian", "moving average", "cheng", "fractal")
    HELP = """
        Separates a survey into its regional trend (low-pass) and the local anomalies left over (high-pass).

        The trend is a mean of the surrounding cells, in which nearer ones count for more. The two results add up to
        the input.

        The singularity index finds weak anomalies under cover, since it compares each cell with its own surroundings
        as a ratio. It is 2 on even ground, and lower where the ground is enriched. It needs values above 0.

        Nodata stays nodata and takes no part in the mean, so gaps and edges don't drag it towards zero.
    """

    def declare(self) -> Iterable[Any]:
        kind = (
            "lowpass gives the regional trend. highpass gives the residual: the input less that trend. singularity "
            "gives the local singularity index."
        )
        radius = "Features much smaller than this are local, and much larger ones regional. Empty means ten cells."
        yield p.raster("INPUT", "Measurements", "A raster such as geochemistry, magnetics or component scores.")
        yield p.choice("FILTER", "Filter", kind, list(FILTERS))
        yield p.number("RADIUS", "Radius (m)", radius, None, 0)
        yield optional_grid()
        yield p.advanced(p.integer("BAND", "Band", "Its number in the file, from 1.", 1, 1))
        yield p.evidence_name("Au, high-pass 5,000 m")
        yield p.raster_output("OUTPUT", "Filtered", "In the input's unit. The singularity index has none.")

    def execute(self, run: Run) -> dict[str, Any]:
        kind = run.choice("FILTER")
        written = filter_band(
            run.band("INPUT", run.integer("BAND")),
            run.path("OUTPUT"),
            kind=kind,
            radius=run.optional_number("RADIUS"),
            grid=read_grid(run),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.measurements(written, COLOURS[kind]))
        return {}
