"""Targets against planted bodies, and against scipy's labelling and OGR's geometry on random maps."""

import numpy as np
import pytest
from osgeo import ogr
from pytest import approx
from support import CELL, LEFT, TOP, read_table, read_text, write_deposits, write_raster

from prospectivity.core.raster.band import Band
from prospectivity.core.raster.grid import Grid
from prospectivity.core.raster.job import Job
from prospectivity.core.tasks.targets.bestground import Scores, best_ground


def outlines(path):
    source = ogr.Open(path)
    return [feature.GetGeometryRef().Clone() for feature in source.GetLayer()]


@pytest.fixture
def planted(tmp_path):
    """5 % of the cells: a square with a peak, a flat-topped square and a diagonal of single cells."""
    values = np.zeros((100, 100), np.float32)
    values[10:20, 10:28], values[12, 15] = 5, 9
    values[40:61, 40:55] = 7
    values[80 + np.arange(5), 80 + np.arange(5)] = 7
    return (
        values,
        write_raster(tmp_path / "map.tif", values),
        write_deposits(tmp_path / "d.gpkg", [11, 19, 50], [11, 27, 64]),
    )


def test_planted_bodies(run, planted):
    result = run("targets", INPUT=planted[1], DEPOSITS=planted[2], REPORT=True)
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
    }
    assert (second["peak_x"], second["peak_y"]) == (LEFT + 47.5 * CELL, TOP - 50.5 * CELL)
    assert (second["status"], second["nearest_m"], third["area_km2"]) == ("untested", approx(950), approx(0.05))
    assert (result["TARGET_COUNT"], result["UNTESTED_COUNT"], result["AREA"]) == (3, 2, approx(5))
    assert "<h2>Target 3</h2>" in read_text(result["REPORT"])


def test_least_area_and_most_targets(run, planted):
    assert run("targets", INPUT=planted[1], MIN_AREA=1.8)["TARGET_COUNT"] == 2
    assert run("targets", INPUT=planted[1], MAX_TARGETS=1)["AREA"] == approx(1.8)
    assert "best 1 of 3" in run.log
    assert read_table(run("targets", INPUT=planted[1], MIN_AREA=50, REPORT=True)["OUTPUT"]) == []
    assert "km²" in run.log


@pytest.mark.parametrize(("rank_by", "areas"), [("mean", [3.15, 0.05, 1.8]), ("area", [3.15, 1.8, 0.05])])
def test_other_rankings(run, planted, rank_by, areas):
    rows = read_table(run("targets", INPUT=planted[1], RANK_BY=rank_by)["OUTPUT"])
    assert [row["area_km2"] for row in rows] == approx(areas)


def test_low_is_good_and_ties(run, tmp_path, planted):
    low = write_raster(tmp_path / "low.tif", -1e-30 * planted[0])
    rows = read_table(run("targets", INPUT=low, LOW_IS_GOOD=True, AREA_SHARE=70, REPORT=True)["OUTPUT"])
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
    ndimage = pytest.importorskip("scipy.ndimage")
    random = np.random.default_rng(share)
    values = ndimage.uniform_filter(random.normal(size=(70, 100)), 2)
    values[:10] = np.nan
    cells = random.integers(70, size=(2, 12))
    inputs = {
        "INPUT": write_raster(tmp_path / "m.tif", values),
        "DEPOSITS": write_deposits(tmp_path / "d.gpkg", *cells),
    }
    whole = run("targets", **inputs, AREA_SHARE=share)["OUTPUT"]
    small_tiles()
    tiled = run("targets", **inputs, AREA_SHARE=share, REPORT=True, PAGES=1)["OUTPUT"]

    labels, count = ndimage.label(values >= np.sort(values[10:].ravel())[-60 * share], np.ones((3, 3)))
    patches = sorted((labels == label for label in range(1, count + 1)), key=lambda patch: -values[patch].max())
    rows, deposits = read_table(tiled), outlines(inputs["DEPOSITS"])
    assert len(rows) == count
    for patch, row, same, shape, other in zip(patches, rows, read_table(whole), outlines(tiled), outlines(whole)):
        assert row == approx(same)
        assert (row["peak_score"], row["mean_score"]) == approx((values[patch].max(), values[patch].mean()))
        assert (row["area_km2"], shape.GetArea() / 1e6) == approx((patch.sum() / 100,) * 2)
        assert row["deposits"] == patch[tuple(cells)].sum()
        assert row["nearest_m"] == approx(min(shape.Distance(point) for point in deposits), abs=0.25 * CELL)
        assert shape.IsValid()
        assert shape.SymDifference(other).IsEmpty()


def test_geographic_areas_and_distances(run, tmp_path):
    place = {"crs": "EPSG:4326", "transform": (120, 0.01, 0, -59.995, 0, -0.01)}
    path = write_raster(tmp_path / "m.tif", np.arange(20)[None] == 0, **place)
    (row,) = read_table(
        run("targets", INPUT=path, DEPOSITS=write_deposits(tmp_path / "d.gpkg", [0], [10], **place))["OUTPUT"]
    )
    assert (row["area_km2"], row["nearest_m"]) == approx((0.558 * 1.1141, 9.5 * 558), rel=1e-3)


@pytest.mark.parametrize("method", ["weightsofevidence", "modifiedwofe", "logisticregression", "evidentialbelief"])
def test_each_target_names_its_evidence(run, tmp_path, small_tiles, method):
    west, east = np.zeros((2, 60, 100), bool)
    west[10:25, 10:20], east[30:45, 70:80] = True, True
    cells = np.r_[10:24, 30:40, 0, 5, 50, 55], np.r_[[12] * 14, [72] * 10, 40, 45, 50, 55]
    layers = [write_raster(tmp_path / "e.tif", [west, east], names=["=granite", "<b>shear"])]
    fit = run(method, CATEGORICAL=layers, DEPOSITS=write_deposits(tmp_path / "d.gpkg", *cells), MODEL=True, TABLE=True)
    small_tiles()
    result = run(
        "targets", INPUT=fit["OUTPUT"], MODEL=fit["MODEL"], CATEGORICAL=layers, TABLE=True, REPORT=True, PAGES=1
    )
    assert [row["drivers"].split()[0] for row in read_table(result["OUTPUT"])] == ["=granite", "<b>shear"]
    strongest = read_table(result["TABLE"])[0]
    assert (strongest["layer"], strongest["at_peak"]) == ("=granite", "1")
    assert "<b>shear" not in read_text(result["REPORT"])
    if method == "weightsofevidence":
        assert strongest["contribution"] == approx(max(row["weight"] for row in read_table(fit["TABLE"])))


def test_refusals(run, tmp_path, planted):
    run.fails("3 everywhere", "targets", INPUT=write_raster(tmp_path / "flat.tif", np.full((9, 9), 3)))
    run.fails("no cells with a value", "targets", INPUT=write_raster(tmp_path / "no.tif", np.full((9, 9), np.nan)))
    run.fails("both the model file and its evidence", "targets", INPUT=planted[1], CONTINUOUS=[planted[1]])
    run.fails("above 0", "targets", INPUT=planted[1], AREA_SHARE=0)
