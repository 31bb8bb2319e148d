from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...core.raster.writing import Written
from ...core.report import styles
from ...core.tasks.prepare.linedensity import MEASURES, line_density
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class LineDensity(Tool):
    ID = "linedensity"
    TITLE = "Density of lines or intersections"
    PAGE = "structure"
    TAGS = ("faults", "fractures", "lineaments", "contacts", "crossings", "strike", "structure")
    HELP = """
        Measures how much fault or contact, or how many intersections, there are per square kilometre.

        Lines are clipped to each cell, or to a circle around its centre, and one that is drawn twice counts once.
        Points, such as the bends or tips of faults, are counted.

        An intersection is a place where lines cross, branch or abut. Pieces of one line that meet end to end make
        none.

        A strike range keeps only the segments that run that way, such as 20 to 70 for north-east faults.
    """

    def declare(self) -> Iterable[Any]:
        radius = "Measures within this distance of each cell's centre. 0 measures within the cell itself."
        measure = "length gives kilometres of line per km². intersections gives their number per km²."
        yield p.features("INPUT", "Faults, contacts or points", "Lines or polygons, in any CRS. Points are counted.")
        yield p.grid()
        yield p.number("RADIUS", "Radius (m)", radius, 0, 0)
        yield p.choice("MEASURE", "Measure", measure, MEASURES)
        yield from p.strike_range()
        yield p.evidence_name("Density of faults")
        yield p.raster_output("OUTPUT", "Density", "In kilometres, intersections or points per km².")

    def execute(self, run: Run) -> dict[str, Any]:
        written = line_density(
            run.features("INPUT", []),
            run.band("GRID"),
            run.path("OUTPUT"),
            radius=run.number("RADIUS"),
            measure=run.choice("MEASURE"),
            strike=run.strike(),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, _style(written))
        return {}


def _style(written: Written) -> styles.Style:
    """Most ground has no line at all. It gets one colour, and the rest share the others."""
    positive = written.preview[written.preview > 0]
    zeros = np.zeros(len(positive) // (len(styles.LIGHT_TO_DARK) - 1) + 1, positive.dtype)
    return styles.measurements(written._replace(preview=np.append(zeros, positive)))
