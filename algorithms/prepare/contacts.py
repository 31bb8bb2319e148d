from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsVectorLayer

from ...core.tasks.prepare.contacts import contacts
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class GeologicalContacts(Tool):
    ID = "contacts"
    TITLE = "Contacts between units"
    PAGE = "structure"
    TAGS = ("geology", "lithology", "boundary", "intrusion", "unconformity", "structure")
    HELP = """
        Traces the lines where different units of a geological map meet, all of them or those of chosen units.

        The map's outer edge is no contact, and nor is a sheet boundary between two polygons of one unit. Each line
        carries the names of the units on its two sides.

        Give the result to Distance to features, or to Density of lines, to make evidence of it.
    """

    def declare(self) -> Iterable[Any]:
        field = "For polygons. Empty makes each polygon a unit of its own."
        units = "Names or codes, such as: granite, diorite. Empty keeps every contact."
        gap = "Polygons that are closer than this are taken to touch."
        yield p.required(p.area("INPUT", "Geological map", "Polygons, or a raster of classes."))
        yield p.field("FIELD", "Unit field", field, optional=True)
        yield p.text("UNITS", "Units on one side", units)
        yield p.text("AGAINST", "Units on the other side", "Names or codes. Empty means any other unit.")
        yield p.advanced(p.number("GAP", "Widest sliver (m)", gap, 5, 0))
        yield p.features_output("OUTPUT", "Contacts", "Lines, with the fields unit_1 and unit_2.", p.LINES)

    def execute(self, run: Run) -> dict[str, Any]:
        is_vector = all(isinstance(layer, QgsVectorLayer) for layer in run.layers("INPUT"))
        lines = contacts(
            run.features("INPUT", run.field_names("FIELD")) if is_vector else run.band("INPUT"),
            field=run.text("FIELD"),
            units=run.text("UNITS"),
            against=run.text("AGAINST"),
            gap=run.number("GAP"),
            job=run.job,
        )
        run.write("OUTPUT", lines)
        return {}
