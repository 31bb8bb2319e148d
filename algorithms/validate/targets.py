from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsWkbTypes

from ...core.errors import InputError
from ...core.learning.modelfile import load_model
from ...core.raster.band import Band
from ...core.raster.matching import parse_mapping
from ...core.raster.recoding import stack_for
from ...core.report.targets import drivers, targets_report
from ...core.targets.patches import RANKINGS, Listing
from ...core.tasks.targets.bestground import Scores
from ...core.tasks.targets.targets import Explanation, Target, find_targets
from .. import parameters as p
from ..methods.study import evidence_inputs
from ..run import Run
from ..tables import make_feature, make_fields
from ..tool import Tool

STYLE = str(Path(__file__).with_suffix(".qml"))
COLUMNS: dict[str, type] = {
    "rank": int,
    **dict.fromkeys(("area_km2", "peak_score", "mean_score", "peak_x", "peak_y"), float),
    "deposits": int,
    "nearest_m": float,
    "status": str,
    "drivers": str,
}
REASON_COLUMNS: dict[str, type] = {"rank": int, "layer": str, "contribution": float, "at_peak": str}


class Targets(Tool):
    ID = "targets"
    TITLE = "Rank targets"
    PAGE = "targets"
    TAGS = ("drill", "polygons", "prospects", "follow-up", "untested")
    HELP = """
        Outlines the best share of a map's area as ranked targets, with a page on each of the first for the field.

        Each has its area, its peak and mean score and the place of its peak. With the known deposits, those that hold
        none are marked as untested.

        Give a saved model and its evidence too, and each target says which layers make it one.
    """

    def declare(self) -> Iterable[Any]:
        share = "In per cent: 5 takes the best twentieth. Cells with equal scores go in or stay out together."
        mapping = "Where names differ, one match per line: layer of the model = name of the raster or its file."
        yield p.raster("INPUT", "Prospectivity map", "From any source, on any scale.")
        yield p.number("AREA_SHARE", "Best share of the area (%)", share, 5, 0, 100)
        yield p.number("MIN_AREA", "Least area of a target (km²)", "Smaller patches are left out.", 0, 0)
        yield p.choice("RANK_BY", "Rank by", "Peak or mean score, or area where many targets score alike.", RANKINGS)
        yield p.deposits(optional=True)
        yield p.model_file("Saved by any of the four methods. With its evidence below, it explains each target.", True)
        yield from evidence_inputs()
        yield p.advanced(p.text("MAPPING", "Matches (model's layer = raster)", mapping, lines=True))
        yield p.advanced(p.switch("LOW_IS_GOOD", "Low values are good", "As on a map of ranks with 1 for the best."))
        yield p.advanced(p.integer("BAND", "Band of the map", "Band 1 of a belief raster is Bel.", 1, 1))
        yield p.advanced(p.integer("MAX_TARGETS", "Most targets", "The rest are left out.", Listing().most, 1, 100_000))
        yield p.advanced(p.integer("PAGES", "Targets with a page in the report", "From rank 1 down.", 10, 0, 100))
        yield p.features_output("OUTPUT", "Targets", "Polygons, with rank 1 for the best.", p.POLYGONS)
        yield p.features_output("TABLE", "Evidence table", "What each layer adds to each target.", by_default=False)
        yield p.report()
        yield p.number_output("TARGET_COUNT", "Number of targets")
        yield p.number_output("UNTESTED_COUNT", "Targets without a known deposit")
        yield p.number_output("AREA", "Area of the targets (km²)")

    def execute(self, run: Run) -> dict[str, Any]:
        band, pages = run.band("INPUT", run.integer("BAND")), run.integer("PAGES")
        scores, share = Scores.of(run.job, band, run.switch("LOW_IS_GOOD")), run.number("AREA_SHARE") / 100
        listing = Listing(run.number("MIN_AREA"), run.choice("RANK_BY"), run.integer("MAX_TARGETS"))
        deposits = run.points("DEPOSITS") if run.given("DEPOSITS") else None
        found = find_targets(run.job, scores, share, listing, deposits, _explanation(run, band))

        targets, crs = found.targets, QgsCoordinateReferenceSystem.fromWkt(band.crs)
        features = (make_feature(COLUMNS, _row(target)) for target in targets)
        run.write_features("OUTPUT", make_fields(COLUMNS), features, QgsWkbTypes.Type.MultiPolygon, crs)
        run.on_load("OUTPUT", lambda layer: layer.loadNamedStyle(STYLE))
        reasons = ({"rank": target.rank, **reason._asdict()} for target in targets for reason in target.reasons)
        run.write_table("TABLE", REASON_COLUMNS, reasons)
        run.write_report(lambda: targets_report(run.job, found, listing.rank_by, pages))
        untested = None if deposits is None else sum(not target.deposits for target in targets)
        area = sum(target.area_km2 for target in targets)
        return {"TARGET_COUNT": len(targets), "UNTESTED_COUNT": untested, "AREA": area}


def _explanation(run: Run, band: Band) -> Explanation | None:
    evidence = run.bands("CATEGORICAL") + run.bands("CONTINUOUS")
    if run.given("MODEL") != bool(evidence):
        raise InputError("Explaining the targets takes both the model file and its evidence. Give both or neither.")
    if not evidence:
        return None
    model = load_model(run.text("MODEL"))
    stack = stack_for(run.job, model, evidence, parse_mapping(run.text("MAPPING"), model.names), band)
    return Explanation(model, stack.layers)


def _row(target: Target) -> dict[str, Any]:
    geometry = QgsGeometry()
    geometry.fromWkb(target.wkb)
    return {**vars(target), "status": target.status, "drivers": drivers(target), "geometry": geometry}
