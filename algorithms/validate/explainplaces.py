from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.tasks.targets.places import explain_places
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .explaining import known_deposits, map_inputs, optional_features, read_map_inputs


class ExplainPlaces(Tool):
    ID = "explainplaces"
    TITLE = "Explain places"
    PAGE = "why-here"
    TAGS = ("why", "contributions", "reasons", "similar", "analogues", "mines", "rank")
    TILED = False
    HELP = """
        Says where each of your points ranks on a map, which layers make it so, and which known deposits it resembles.

        Without points it explains the known deposits, and so shows where each mine ranks. A map made by this plugin
        brings its own model, evidence and deposits.

        To ask the same with a click, choose 'Why here?' on the toolbar.
    """

    def declare(self) -> Iterable[Any]:
        points = "Such as prospects or planned holes, in any CRS. Empty means the known deposits."
        name = "Empty looks for a field such as 'name'."
        yield p.raster("INPUT", "Prospectivity map", "From any method, a consensus or a belief network.")
        yield p.features("POINTS", "Places to explain", points, [p.POINTS, p.POLYGONS], optional=True)
        yield known_deposits()
        yield p.advanced(p.field("PLACE_FIELD", "Name of each place", name, of="POINTS", optional=True))
        yield from map_inputs()
        yield p.features_output("OUTPUT", "Explained places", "Each point with its rank and reasons.", p.POINTS)
        yield p.features_output("TABLE", "Evidence table", "Each layer's value and contribution at each place.")

    def execute(self, run: Run) -> dict[str, Any]:
        explained = explain_places(
            **read_map_inputs(run), places=optional_features(run, "POINTS"), place_field=run.text("PLACE_FIELD")
        )
        run.write("OUTPUT", explained.features)
        run.write("TABLE", explained.table())
        return {}
