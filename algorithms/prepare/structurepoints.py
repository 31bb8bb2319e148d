from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.report.symbols import graded_symbols
from ...core.tasks.prepare.structurepoints import KINDS, structure_points
from .. import parameters as p
from ..run import Run
from ..tool import Tool

COLOURS = {"tip": "#3f6fa8", "bend": "#f58b45", "intersection": "#d7372a"}


class StructurePoints(Tool):
    ID = "structurepoints"
    TITLE = "Fault intersections, bends and tips"
    PAGE = "structure"
    TAGS = ("faults", "jogs", "junctions", "terminations", "lineaments", "structure")
    TILED = False
    HELP = """
        Marks the places where faults meet, bend or end, which is where rock is most broken.

        Pieces of one fault that meet end to end count as one line, however it was digitised. A bend is measured over
        a length of fault either side, so that small wobbles make none.

        Give the result to Distance to features, or to Density of lines, to make evidence of it.
    """

    def declare(self) -> Iterable[Any]:
        angle = "The least change of strike that is a bend."
        length = "Strike is measured over this much of the fault, on each side of a bend."
        snap = "Faults that miss or overshoot each other by less are taken to meet."
        area = "A fault that ends at the edge of these polygons was cut off, and has no tip there."
        yield p.features("INPUT", "Faults", "Lines, in any CRS.", [p.LINES])
        yield p.choice("KIND", "Points", "Which of them to mark.", KINDS)
        yield p.features("AREA", "Mapped area", area, [p.POLYGONS], optional=True)
        yield p.advanced(p.number("BEND_ANGLE", "Bend angle (degrees)", angle, 30, 1, 179))
        yield p.advanced(p.number("BEND_LENGTH", "Bend length (m)", length, 500, 1))
        yield p.advanced(p.number("SNAP", "Snapping distance (m)", snap, 1, 0))
        yield p.features_output("OUTPUT", "Structure points", "With the fields kind, arms and angle.", p.POINTS)

    def execute(self, run: Run) -> dict[str, Any]:
        points = structure_points(
            run.features("INPUT", []),
            kind=run.choice("KIND"),
            bend_angle=run.number("BEND_ANGLE"),
            bend_length=run.number("BEND_LENGTH"),
            snap=run.number("SNAP"),
            mapped_area=run.features("AREA", []) if run.given("AREA") else None,
            job=run.job,
        )
        run.write("OUTPUT", points, graded_symbols(points, "kind", list(COLOURS), list(COLOURS.values())))
        return {}
