from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.report import styles
from ...core.tasks.prepare.rasterize import rasterize
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class Rasterize(Tool):
    ID = "rasterize"
    TITLE = "Rasterize to classes"
    PAGE = "evidence"
    TAGS = ("geology", "lithology", "polygon", "burn")
    HELP = """
        Turns a geological map or other features into classes on the study grid.

        With a field, each of its values becomes a class that keeps its name in every later table and legend, and
        unmapped ground is nodata. Without one, cells are 1 where a feature is present and 0 where none is.

        Polygons take the cells whose centre they hold; lines and points take the cells they touch. Where features
        overlap, the later one wins.
    """

    def declare(self) -> Iterable[Any]:
        field = "Text becomes named classes; numbers are kept. Empty gives present and absent."
        yield p.features("INPUT", "Features", "Polygons, lines or points, in any CRS.")
        yield p.field("FIELD", "Class field", field, optional=True)
        yield p.grid()
        yield p.evidence_name("geology: unit")
        yield p.raster_output("OUTPUT", "Classes", "A raster of classes, with their names.")

    def execute(self, run: Run) -> dict[str, Any]:
        written = rasterize(
            run.features("INPUT", run.field_names("FIELD")),
            run.band("GRID"),
            run.path("OUTPUT"),
            field=run.text("FIELD"),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, (styles.classes if written.output.class_names else styles.measurements)(written))
        return {}
