"""Validation against the exact rank statistic, Cloncurry's published map and planted answers."""

import numpy as np
import pytest
from pytest import approx
from support import box, qgis_process, read_table, read_text, reference, write_deposits, write_features, write_raster

SHAPE = 90, 110
SCALES = {
    "heavy ties": lambda random: random.integers(4, size=SHAPE).astype(np.uint8),
    "negative integers": lambda random: random.integers(-50, 50, SHAPE).astype(np.int16),
    "thousands": lambda random: random.normal(0, 5000, SHAPE).round(-2).astype(np.float32),
    "1e-30": lambda random: (random.integers(1, 900, SHAPE) * 1e-30).astype(np.float32),
    "1e-300": lambda random: random.integers(900, size=SHAPE) * 1e-300,
    "next to 1": lambda random: 1 - random.integers(900, size=SHAPE) * 1e-15,
}


def rank_statistic(scores, others):
    stats = pytest.importorskip("scipy.stats")
    return stats.mannwhitneyu(scores.astype(float), others.astype(float)).statistic / len(scores) / len(others)


@pytest.fixture
def ramp(tmp_path):
    """Scores 0 to 9,999, and ten deposits: five in the best 5 %, two in the next, one in the next, two far down."""
    cells = np.array([9999, 9900, 9800, 9700, 9600, 9400, 9100, 8700, 3000, 500])
    values = np.arange(10_000, dtype=np.float32).reshape(100, 100)
    return values, write_raster(tmp_path / "ramp.tif", values), write_deposits(tmp_path / "d.gpkg", *divmod(cells, 100))


@pytest.mark.parametrize("scale", SCALES)
def test_auc_is_the_rank_statistic(run, tmp_path, small_tiles, scale):
    random = np.random.default_rng(list(SCALES).index(scale))
    values, cells = SCALES[scale](random), random.integers(SHAPE, size=(300, 2)).T
    barren = np.ones(SHAPE, bool)
    barren[tuple(cells)] = False
    inputs = {
        "MAPS": [write_raster(tmp_path / "m.tif", values)],
        "DEPOSITS": write_deposits(tmp_path / "d.gpkg", *cells),
    }
    result = run("validate", **inputs, TABLE=True)
    (row,) = read_table(result["TABLE"])
    assert result["AUC"] == approx(rank_statistic(values[tuple(cells)], values.ravel()), abs=1e-12)
    assert row["roc_auc"] == approx(rank_statistic(values[tuple(cells)], values[barren]), abs=1e-12)
    small_tiles()
    assert read_table(run("validate", **inputs, TABLE=True)["TABLE"]) == [row]
    assert run("validate", **inputs, LOW_MAPS=inputs["MAPS"])["AUC"] == approx(1 - result["AUC"], abs=1e-12)


def test_constant_map(run, tmp_path, ramp):
    flat = write_raster(tmp_path / "flat.tif", np.full((100, 100), 7.0))
    (row,) = read_table(run("validate", MAPS=[flat], DEPOSITS=ramp[2], TABLE=True, CURVES=True, REPORT=True)["TABLE"])
    assert [row[name] for name in ("auc", "auc_low", "auc_high", "roc_auc")] == [0.5] * 4
    assert row["capture_10"] == approx(0.1)


def test_cloncurry():
    maps, deposits = reference("cloncurry/published/PosteriorProbability.tif"), reference("cloncurry/IOCG_Deposits.shp")
    assert qgis_process("validate", MAPS=maps, DEPOSITS=deposits)["AUC"] == approx(0.71445, abs=1e-5)


def test_agrees_with_the_method(run, murchison):
    fit = run("weightsofevidence", CONTINUOUS=[murchison["fault_distance"]], DEPOSITS=murchison["gold"])
    result = run("validate", MAPS=[fit["OUTPUT"]], DEPOSITS=murchison["gold"], ONE_PER_CELL=True, TABLE=True)
    assert result["AUC"] == approx(fit["AUC"], abs=1e-12)
    assert read_table(result["TABLE"])[0]["map"] == "Posterior probability"


def test_a_belief_raster_is_one_map(run, ramp):
    fit = run("evidentialbelief", CONTINUOUS=[ramp[1]], DEPOSITS=ramp[2])
    (row,) = read_table(run("validate", MAPS=[fit["OUTPUT"]], DEPOSITS=ramp[2], TABLE=True)["TABLE"])
    assert row["auc"] == approx(fit["AUC"])


def test_captures_and_curves(run, ramp):
    result = run("validate", MAPS=[ramp[1]], DEPOSITS=ramp[2], TABLE=True, CURVES=True)
    (row,), curve = read_table(result["TABLE"]), read_table(result["CURVES"])
    assert (row["capture_5"], row["capture_10"], row["capture_15"]) == approx((0.5, 0.7, 0.8))
    assert (row["search_area"], row["crossing_area"]) == approx((0.04, 0.2))
    assert [(point["area_share"], point["deposit_share"]) for point in (curve[0], curve[-1])] == [(0, 0), (1, 1)]
    point = next(point for point in curve if point["score"] == 9100)
    counts = np.array([7, 900 - 7, 3, 9100 - 3])
    contrast = np.log(counts) @ [1, -1, -1, 1]
    assert (point["area_km2"], point["deposits"], point["barren_share"]) == approx((9, 7, 893 / 9990))
    assert (point["contrast"], point["studentized"]) == approx((contrast, contrast / np.sqrt(np.sum(1 / counts))))


def test_maps_are_compared_over_the_same_cells(run, tmp_path, ramp):
    values, path, deposits = ramp
    part = write_raster(tmp_path / "a part.tif", np.where(values < 5000, -1, values), nodata=-1)
    rows = read_table(run("validate", MAPS=[path, part], DEPOSITS=deposits, TABLE=True)["TABLE"])
    assert [(row["map"], row["deposits"]) for row in rows] == [("ramp", 8), ("a part", 8)]
    assert [row["auc"] for row in rows] == approx([(76_199 / 8 + 0.5 - 5000) / 5000] * 2)
    assert "2 points" in run.log
    assert "50 % of the study area" in run.log
    area = write_features(tmp_path / "area.gpkg", [box(50, 0, 50, 100)])
    assert run("validate", MAPS=[path], DEPOSITS=deposits, STUDY_AREA=area)["AUC"] == approx(rows[0]["auc"])


def test_a_coarser_map_keeps_its_ties(run, tmp_path, ramp):
    coarse = write_raster(tmp_path / "coarse.tif", [[1.0], [2.0]], transform=(500_000, 10_000, 0, 7_000_000, 0, -5000))
    assert run("validate", MAPS=[coarse, ramp[1]], DEPOSITS=ramp[2])["AUC"] == approx(0.8 * 0.75 + 0.2 * 0.25)


def test_geographic_cells_count_by_their_area(run, tmp_path):
    place = {"crs": "EPSG:4326", "transform": (0, 1, 0, 60, 0, -1)}
    north = write_raster(tmp_path / "north.tif", np.arange(60)[:, None].repeat(5, 1) < 30, **place)
    share = (np.sin(np.pi / 3) - 0.5) / np.sin(np.pi / 3)
    deposits = write_deposits(tmp_path / "d.gpkg", [3], [2], **place)
    assert run("validate", MAPS=[north], DEPOSITS=deposits, REPORT=True)["AUC"] == approx(1 - share / 2, abs=2e-3)


def test_test_deposits_that_were_trained_on(run, tmp_path, ramp):
    test = write_deposits(tmp_path / "test.gpkg", [99, 20], [99, 0])
    named = write_raster(tmp_path / "m.tif", [ramp[0], -ramp[0]], names=["<b>$x$", "=SUM(1)"])
    result = run("validate", MAPS=[named], DEPOSITS=ramp[2], TEST_DEPOSITS=test, REPORT=True)
    assert (result["SHARED_DEPOSITS"], result["TEST_AUC"]) == (1, approx(0.6))
    assert "flatter" in run.log
    page = read_text(result["REPORT"])
    assert "Without them that AUC is 0.200" in page
    assert "&lt;b&gt;$x$" in page


def test_refusals(run, tmp_path, ramp):
    run.fails("no map", "validate", DEPOSITS=ramp[2])
    far = write_deposits(tmp_path / "far.gpkg", [500], [500])
    run.fails("None of the 1 point of 'far'", "validate", MAPS=[ramp[1]], DEPOSITS=far)
    empty = write_raster(tmp_path / "empty.tif", np.full((100, 100), np.nan))
    run.fails("a score in 'empty'", "validate", MAPS=[ramp[1], empty], DEPOSITS=ramp[2])


def test_a_belt_on_a_smooth_map_is_worth_little(run, tmp_path, ramp):
    """Forty deposits in the south of a map that rises southwards could be luck. On a speckled map they can't."""
    rows, columns = 60 + np.arange(40) // 2, 30 + np.arange(40)
    speckled = np.random.default_rng(0).permutation(ramp[0].ravel()).reshape(100, 100)
    speckled[rows, columns] = ramp[0][rows, columns]
    maps = [ramp[1], write_raster(tmp_path / "speckled.tif", speckled)]
    result = run("validate", MAPS=maps, DEPOSITS=write_deposits(tmp_path / "belt.gpkg", rows, columns), TABLE=True)
    smooth, rough = read_table(result["TABLE"])
    assert (smooth["auc"], rough["auc"]) == approx((0.7, 0.7), abs=0.005)
    assert smooth["auc_low"] < 0.5 < rough["auc_low"]
