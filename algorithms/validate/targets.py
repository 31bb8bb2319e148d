from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...core.report.targets import PAGES, describe
from ...core.targets.patches import RANKINGS
from ...core.tasks.targets.targets import AREA_SHARE, MAX_TARGETS, rank_targets
from ...core.tasks.vectors import as_shapes
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .explaining import known_deposits, map_inputs, optional_features, read_map_inputs

STYLE = str(Path(__file__).with_suffix(".qml"))


def ground_inputs() -> list[p.Parameter]:
    available = "Polygons, such as open ground or your tenements. Targets are found and ranked only within them."
    excluded = "Polygons, such as parks or other companies' tenements. No target reaches into them."
    return [
        p.features("AVAILABLE", "Available ground", available, [p.POLYGONS], optional=True),
        p.features("EXCLUDED", "Excluded ground", excluded, [p.POLYGONS], optional=True),
    ]


class Targets(Tool):
    ID = "targets"
    TITLE = "Rank targets"
    PAGE = "targets"
    TAGS = ("drill", "polygons", "prospects", "follow-up", "tenements")
    HELP = """
        Outlines the peaks of a map as ranked, drill-sized targets, with a report that has a page on each.

        A map made by this plugin brings its own model, evidence and deposits. Each target then says which layers make
        it one, which known deposit is nearest, and how often it stays a target when camps are left out.

        Any other map gets its targets outlined and ranked. Give the known deposits to see which targets are new.
    """

    def declare(self) -> Iterable[Any]:
        share = "In per cent: 5 draws targets from the best twentieth. Cells with equal scores stay together."
        largest = "A larger patch keeps its best part. Empty means a thousandth of the map, but 25 cells are allowed."
        near = "A target so close to a known deposit is not new. Empty means 500 m, or one cell if that is more."
        split = "Two peaks of one patch are two targets if they are far apart, or the saddle between them is deep."
        lines = "Such as faults. They are only drawn, on the maps of the report."
        yield p.raster("INPUT", "Prospectivity map", "From any source, on any scale.")
        yield known_deposits()
        yield from ground_inputs()
        yield p.number("MAX_AREA", "Greatest area of a target (km²)", largest, low=0)
        yield p.integer("MAX_TARGETS", "Most targets", "The rest are left out.", MAX_TARGETS, 1, 100_000)
        yield p.features("LINES", "Lines to draw in the report", lines, [p.LINES, p.POLYGONS], optional=True)
        yield from map(
            p.advanced,
            [
                p.number("AREA_SHARE", "Best share of the area (%)", share, AREA_SHARE, 0, 100),
                p.number("MIN_AREA", "Least area of a target (km²)", "Empty means 4 cells.", low=0),
                p.number("NEAR", "Near a known deposit (m)", near, low=0),
                p.choice("RANK_BY", "Rank by", "Peak or mean score, or area where many score alike.", RANKINGS),
                p.switch("SPLIT", "Split patches at saddles", split, True),
                p.integer("PAGES", "Targets with a page in the report", "From rank 1 down.", PAGES, 0, 100),
            ],
        )
        yield from map_inputs()
        yield p.features_output("OUTPUT", "Targets", "Polygons, with rank 1 for the best.", p.POLYGONS)
        yield p.features_output("TABLE", "Evidence table", "What each layer adds to each target.", by_default=False)
        yield p.report()
        yield p.number_output("TARGET_COUNT", "Number of targets")
        yield p.number_output("UNTESTED_COUNT", "Targets with no known deposit inside or near")
        yield p.number_output("AREA", "Area of the targets (km²)")

    def execute(self, run: Run) -> dict[str, Any]:
        lines = [as_shapes(run.job, run.features("LINES"))] if run.given("LINES") else []
        result = rank_targets(
            **read_map_inputs(run),
            available=optional_features(run, "AVAILABLE"),
            excluded=optional_features(run, "EXCLUDED"),
            near=run.optional_number("NEAR"),
            area_share=run.number("AREA_SHARE"),
            max_area=run.optional_number("MAX_AREA"),
            min_area=run.optional_number("MIN_AREA"),
            max_targets=run.integer("MAX_TARGETS"),
            rank_by=run.choice("RANK_BY"),
            split=run.switch("SPLIT"),
        )
        run.write("OUTPUT", result.features, Path(STYLE).read_text(encoding="utf-8"))
        run.write("TABLE", result.table())
        run.write_report(lambda: describe(result, lines=lines, pages=run.integer("PAGES")))
        return {"TARGET_COUNT": len(result), "UNTESTED_COUNT": result.new_count, "AREA": result.area_km2}
