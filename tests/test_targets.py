"""Targets against planted bodies, and against scipy's labelling and OGR's geometry on random maps."""

import numpy as np
import pytest
from osgeo import ogr
from pytest import approx
from qgis.core import QgsVectorLayer
from scipy import ndimage
from support import CELL, LEFT, TOP, box, read_table, read_text, write_deposits, write_features, write_raster

from prospectivity.core.raster.band import Band
from prospectivity.core.raster.grid import Grid
from prospectivity.core.raster.job import Job
from prospectivity.core.tasks.targets import outlining
from prospectivity.core.tasks.targets.bestground import best_ground
from prospectivity.core.tasks.targets.scores import Scores
from prospectivity.core.tasks.targets.targets import rank_targets

WHOLE_PATCHES = {"SPLIT": False, "MIN_AREA": 0, "MAX_AREA": 1e6, "MAX_TARGETS": 10_000}


def outlines(path):
    source = ogr.Open(path)
    return [feature.GetGeometryRef().Clone() for feature in source.GetLayer()]


def hills(shape, *peaks):
    """Each is a row, a column, a height and a width."""
    rows, columns = np.indices(shape)
    return sum(high * np.exp(-((rows - r) ** 2 + (columns - c) ** 2) / (2 * wide**2)) for r, c, high, wide in peaks)


def ranked(values, **options):
    return rank_targets(Band.from_array("map", values, Grid(LEFT, TOP, CELL, CELL, *values.shape[::-1])), **options)


def peak_cell(target):
    return int((TOP - target.peak_y) / CELL), int((target.peak_x - LEFT) / CELL)


@pytest.fixture
def planted(tmp_path):
    """5 % of the cells: a square with a peak, a flat-topped square and a diagonal of single cells."""
    values = np.zeros((100, 100), np.float32)
    values[10:20, 10:28], values[12, 15] = 5, 9
    values[40:61, 40:55] = 7
    values[80 + np.arange(5), 80 + np.arange(5)] = 7
    deposits = write_deposits(tmp_path / "d.gpkg", [19, 11, 50], [27, 11, 64], name=["Edge", "Big Bell", "Far"])
    return values, write_raster(tmp_path / "map.tif", values), deposits


def test_planted_bodies(run, planted):
    result = run("targets", INPUT=planted[1], DEPOSITS=planted[2], MAX_AREA=10, REPORT=True)
    first, second, third = read_table(result["OUTPUT"])
    assert first == {
        "rank": 1,
        "area_km2": approx(1.8),
        "peak_score": 9,
        "mean_score": approx(5 + 4 / 180),
        "peak_x": LEFT + 15.5 * CELL,
        "peak_y": TOP - 12.5 * CELL,
        "deposits": 2,
        "nearest_m": 0,
        "status": "known",
        "drivers": None,
        "nearest": "Big Bell",
        "stability": None,
        "best_pct": approx(0.01),
    }
    assert (second["peak_x"], second["peak_y"]) == (LEFT + 47.5 * CELL, TOP - 50.5 * CELL)
    assert (second["status"], second["nearest"], second["nearest_m"]) == ("no known deposit", "Far", approx(950))
    assert third["area_km2"] == approx(0.05)
    assert (result["TARGET_COUNT"], result["UNTESTED_COUNT"], result["AREA"]) == (3, 2, approx(5))
    assert "<h2>Target 3</h2>" in read_text(result["REPORT"])
    assert "untested" not in read_text(result["REPORT"]).lower()

    reopened = QgsVectorLayer(result["OUTPUT"])
    assert reopened.renderer().type() == "RuleRenderer"
    assert reopened.labelsEnabled()
    assert "rank" in reopened.labeling().settings().fieldName


def test_a_deposit_just_outside_is_near(run, tmp_path, planted):
    beside = write_features(tmp_path / "mine.gpkg", [f"POINT ({LEFT + 55 * CELL + 12} {TOP - 50 * CELL})"])
    inputs = {"INPUT": planted[1], "DEPOSITS": beside, "MAX_AREA": 10}
    result = run("targets", **inputs)
    row = read_table(result["OUTPUT"])[1]
    assert (row["status"], row["nearest"], row["nearest_m"]) == ("near known", "mine #1", approx(12))
    assert (result["UNTESTED_COUNT"], run("targets", **inputs, NEAR=10)["UNTESTED_COUNT"]) == (2, 3)


def test_least_area_and_most_targets(run, planted):
    assert run("targets", INPUT=planted[1], MIN_AREA=1.8)["TARGET_COUNT"] == 2
    assert run("targets", INPUT=planted[1], MAX_TARGETS=1, MAX_AREA=10)["AREA"] == approx(1.8)
    assert "best 1 of 3" in run.log
    assert read_table(run("targets", INPUT=planted[1], MIN_AREA=50, REPORT=True)["OUTPUT"]) == []
    assert "km²" in run.log


def test_a_plateau_keeps_its_middle_and_says_so(run, planted):
    rows = read_table(run("targets", INPUT=planted[1])["OUTPUT"])
    assert [row["area_km2"] for row in rows] == approx([0.25, 0.25, 0.05])
    assert (rows[1]["peak_x"], rows[1]["peak_y"]) == (LEFT + 47.5 * CELL, TOP - 50.5 * CELL)
    assert "flat on top of 1 target" in run.log


@pytest.mark.parametrize("max_area", [None, 100])
def test_a_patch_is_split_at_its_saddle(max_area):
    values = hills((300, 300), (150, 130, 1, 12), (150, 165, 0.9, 12))
    assert ndimage.label(values >= np.quantile(values, 0.95))[1] == 1
    west, east = ranked(values, max_area=max_area)
    assert (peak_cell(west), peak_cell(east)) == ((150, values[150].argmax()), (150, 150 + values[150, 150:].argmax()))
    edges = [ogr.CreateGeometryFromWkb(target.geometry).GetEnvelope() for target in (west, east)]
    saddle = LEFT + (140 + values[150, 140:160].argmin()) * CELL
    assert edges[0][1] <= saddle + CELL
    assert edges[1][0] >= saddle
    assert west.area_km2 + east.area_km2 == approx(45 if max_area else 1.8, abs=0.03)


def test_a_large_hill_keeps_its_best_cells_and_its_roughness_makes_no_targets():
    values = hills((300, 300), (150, 150, 1, 5), (60, 60, 0.5, 5))
    values *= np.random.default_rng(0).uniform(0.98, 1, values.shape)
    first, _ = ranked(values, area_share=0.5)
    assert first.area_km2 == approx(0.9)
    assert first.mean_score == approx(np.sort(values, None)[-90:].mean())


@pytest.mark.parametrize("most_blocks", [10**6, 2500])
def test_default_sizes_on_a_rough_map_in_any_tiling(monkeypatch, most_blocks):
    monkeypatch.setattr(outlining, "MOST_BLOCKS", most_blocks)  # the lesser works in blocks, as on a vast map
    random = np.random.default_rng(1)
    values = ndimage.gaussian_filter(random.normal(size=(400, 400)), 3) + random.normal(0, 0.005, (400, 400))
    options = {"max_area": 3} if most_blocks < 10**6 else {}
    targets, tiled = (ranked(values, **options, job=Job(tile_shape=shape)) for shape in (None, (50, 70)))
    assert len(targets) == 50
    assert targets[0].peak_score == values.max()
    assert [target.geometry for target in targets] == [target.geometry for target in tiled]
    together = ogr.Geometry(ogr.wkbMultiPolygon)
    for target in targets:
        shape = ogr.CreateGeometryFromWkb(target.geometry)
        assert shape.IsValid()
        assert 0.04 <= round(target.area_km2, 6) <= options.get("max_area", 1.6)
        assert shape.GetArea() / 1e6 == approx(target.area_km2)
        assert values[peak_cell(target)] == target.peak_score
        together = together.Union(shape)
    assert together.GetArea() / 1e6 == approx(targets.area_km2)


def test_targets_are_ranked_within_the_ground_that_is_left(run, tmp_path):
    path = write_raster(tmp_path / "m.tif", hills((100, 200), (50, 30, 9, 9), (30, 150, 3, 5), (70, 150, 2, 5)))
    available = write_features(tmp_path / "open.gpkg", [box(0, 100, 100, 100)])
    park = box(0, 100, 69.3, 100)
    inputs = {"INPUT": path, "AVAILABLE": available, "EXCLUDED": write_features(tmp_path / "park.gpkg", [park])}
    result = run("targets", **inputs, MAX_AREA=100)
    (row,), (shape,) = read_table(result["OUTPUT"]), outlines(result["OUTPUT"])
    assert (row["rank"], row["peak_score"], row["best_pct"]) == (1, approx(2), approx(100 / 3100))
    assert shape.Intersection(ogr.CreateGeometryFromWkt(park)).GetArea() == 0
    assert row["area_km2"] == approx(shape.GetArea() / 1e6) == approx(1.55, abs=0.1)
    run.fails("both available and not excluded", "targets", INPUT=path, AVAILABLE=available, EXCLUDED=available)


@pytest.mark.parametrize(("rank_by", "areas"), [("mean", [3.15, 0.05, 1.8]), ("area", [3.15, 1.8, 0.05])])
def test_other_rankings(planted, rank_by, areas):
    assert [target.area_km2 for target in ranked(planted[0], rank_by=rank_by, max_area=10)] == approx(areas)


def test_low_is_good_and_ties(run, tmp_path, planted):
    low = write_raster(tmp_path / "low.tif", -1e-30 * planted[0])
    rows = read_table(run("targets", INPUT=low, LOW_IS_GOOD=True, AREA_SHARE=70, REPORT=True, PAGES=1)["OUTPUT"])
    assert [row["peak_score"] * 1e30 for row in rows] == approx([-9, -7, -7])
    assert "takes 5 %, not 70 %" in run.log


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.float32, np.float64])
def test_the_cut_is_exact(dtype):
    values = (np.random.default_rng(0).permutation(30_000) - 20_000).reshape(150, 200).astype(dtype)
    if values.dtype.kind == "f":
        values = 1 + values * np.finfo(dtype).eps if dtype is np.float64 else values * dtype(1e-30)
    with Job(tile_shape=(64, 64)) as job:
        scores = Scores.of(job, Band.from_array("map", values, Grid(0, 0, 1, 1, 200, 150)))
        cuts = [best_ground(job, scores, share) for share in (0.001, 0.05, 0.9, 1)]
    assert [np.sum(values >= cut.score) for cut in cuts] == [30, 1500, 27_000, 30_000]


@pytest.mark.parametrize("share", [5, 45, 70])
def test_random_maps_in_any_tiling(run, tmp_path, small_tiles, share):
    random = np.random.default_rng(share)
    values = ndimage.uniform_filter(random.normal(size=(70, 100)), 2)
    values[:10] = np.nan
    cells = random.integers(70, size=(2, 12))
    inputs = {
        "INPUT": write_raster(tmp_path / "m.tif", values),
        "DEPOSITS": write_deposits(tmp_path / "d.gpkg", *cells),
    }
    whole = run("targets", **inputs, **WHOLE_PATCHES, AREA_SHARE=share)["OUTPUT"]
    small_tiles()
    tiled = run("targets", **inputs, **WHOLE_PATCHES, AREA_SHARE=share)["OUTPUT"]

    labels, count = ndimage.label(values >= np.sort(values[10:].ravel())[-60 * share], np.ones((3, 3)))
    patches = sorted((labels == label for label in range(1, count + 1)), key=lambda patch: -values[patch].max())
    rows, deposits = read_table(tiled), outlines(inputs["DEPOSITS"])
    assert len(rows) == count
    for patch, row, same, shape, other in zip(patches, rows, read_table(whole), outlines(tiled), outlines(whole)):
        assert row == approx(same)
        assert (row["peak_score"], row["mean_score"]) == approx((values[patch].max(), values[patch].mean()))
        assert (row["area_km2"], shape.GetArea() / 1e6) == approx((patch.sum() / 100,) * 2)
        assert row["deposits"] == patch[tuple(cells)].sum()
        assert row["nearest_m"] == approx(min(shape.Distance(point) for point in deposits), abs=1e-6)
        assert shape.IsValid()
        assert shape.SymDifference(other).IsEmpty()


def test_geographic_areas_and_distances(run, tmp_path):
    place = {"crs": "EPSG:4326", "transform": (120, 0.01, 0, -59.995, 0, -0.01)}
    path = write_raster(tmp_path / "m.tif", np.arange(20)[None] == 0, **place)
    (row,) = read_table(
        run("targets", INPUT=path, MIN_AREA=0, DEPOSITS=write_deposits(tmp_path / "d.gpkg", [0], [10], **place))[
            "OUTPUT"
        ]
    )
    assert (row["area_km2"], row["nearest_m"]) == approx((0.558 * 1.1141, 9.5 * 558), rel=1e-3)


def test_refusals(run, tmp_path, planted):
    run.fails("3 everywhere", "targets", INPUT=write_raster(tmp_path / "flat.tif", np.full((9, 9), 3)))
    run.fails("no cells with a value", "targets", INPUT=write_raster(tmp_path / "no.tif", np.full((9, 9), np.nan)))
    run.fails("both the model file and its evidence", "targets", INPUT=planted[1], CONTINUOUS=[planted[1]])
    run.fails("above 0", "targets", INPUT=planted[1], AREA_SHARE=0)
    run.fails("less than one cell", "targets", INPUT=planted[1], MAX_AREA=0.001)
    run.fails("less than the least area", "targets", INPUT=planted[1], MAX_AREA=1, MIN_AREA=2)
