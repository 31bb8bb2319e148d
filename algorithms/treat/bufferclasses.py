from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.tasks.treat.buffer import buffer_classes
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .treatment import apply_switch, style_classes


class BufferClasses(Tool):
    ID = "bufferclasses"
    TITLE = "Buffer classes under cover"
    PAGE = "evidential-belief"
    TAGS = ("lithology", "cover", "regolith", "alluvium", "spurious", "treatment")
    HELP = """
        Extends mapped rock units beneath cover, so that deposits under sediment don't make the sediment look fertile.

        Cover near a unit becomes a class of its own, such as 'v07 buffer', and the nearest unit wins. The mapped units
        stay as they are. List classes by name or code, with commas between them.

        Give deposits to have the units, the distance or both proposed: the units that host a deposit or lie nearest to
        one in cover, and the distance that reaches every deposit in cover. The log says what was chosen. Give only
        training deposits, or later tests will flatter.
    """

    def declare(self) -> Iterable[Any]:
        cover = "Names or codes, such as alluvium, colluvium. Buffers lie only in these."
        units = "Names or codes. Empty proposes them from the deposits or, without deposits, takes every unit."
        distance = "Between cell centres. Empty proposes it from the deposits."
        yield p.raster("INPUT", "Lithology", "A raster of classes, some of which are cover.")
        yield p.required(p.text("COVER", "Cover classes", cover))
        yield p.text("CLASSES", "Units to buffer", units)
        yield p.number("DISTANCE", "Buffer distance (m)", distance, low=0)
        yield p.deposits(optional=True)
        yield apply_switch()
        yield p.evidence_name("Lithology (buffered)")
        yield p.raster_output("OUTPUT", "Buffered classes", "The classes, and one more for each buffered unit.")
        yield p.number_output("BUFFER_DISTANCE", "Buffer distance used (m)")

    def execute(self, run: Run) -> dict[str, Any]:
        buffered = buffer_classes(
            run.band("INPUT"),
            run.path("OUTPUT"),
            cover=run.text("COVER"),
            classes=run.text("CLASSES"),
            distance=run.optional_number("DISTANCE"),
            deposits=run.features("DEPOSITS") if run.given("DEPOSITS") else None,
            apply=run.switch("APPLY"),
            name=run.text("NAME"),
            job=run.job,
        )
        style_classes(run, buffered.written)
        return {"BUFFER_DISTANCE": buffered.distance}
