"""Anomaly thresholds for rasters, through Processing."""

import numpy as np
import pytest
import support
from planted_tails import START, planted, smooth_field
from support import read_raster, read_table, read_text, write_raster


def test_the_rain_series_as_a_raster_gives_the_published_fit(run, tmp_path):
    rain = np.loadtxt(support.reference("gpd/rain.csv"), skiprows=1)
    found = run("extremevalueraster", INPUT=write_raster(tmp_path / "rain.tif", rain[None]), THRESHOLD=30)
    assert (found["EXCEEDANCES"], found["SCALE"], found["SHAPE"]) == pytest.approx((152, 7.44026, 0.1845), abs=0.003)


def test_every_cell_is_flagged_whatever_the_tiling(run, tmp_path, small_tiles):
    values = planted(0, 600 * 700).reshape(600, 700).astype(np.float32)
    values[:40] = -9999
    source = write_raster(tmp_path / "Cu.tif", values, nodata=-9999)
    found = run("extremevalueraster", INPUT=source, PROBABILITY=True)
    expected = np.where(
        values < 0, np.nan, 1.0 * (values > found["TAIL_START"]) + (values > found["ANOMALY_THRESHOLD"])
    )
    np.testing.assert_array_equal(read_raster(found["OUTPUT"]), expected)
    assert found["TAIL_START"] == pytest.approx(START, rel=0.1)
    assert found["EXCEEDANCES"] == np.count_nonzero(expected == 2)
    chances = read_raster(found["PROBABILITY"])
    np.testing.assert_array_equal(np.isnan(chances), values < 0)
    assert np.nanmean(chances) == pytest.approx(0.5, abs=0.01)

    small_tiles((112, 144))
    tiled = run("extremevalueraster", INPUT=source, PROBABILITY=True)
    assert tiled["SHAPE"] == found["SHAPE"]
    np.testing.assert_array_equal(read_raster(tiled["PROBABILITY"]), chances)


def test_millions_of_resampled_cells_feign_no_precision(run, tmp_path):
    coarse = planted(1, 100 * 100).reshape(100, 100).astype(np.float32)
    rows = []
    for factor in (1, 15):
        source = write_raster(tmp_path / f"{factor}.tif", np.kron(coarse, np.ones((factor, factor), np.float32)))
        rows += read_table(run("extremevalueraster", INPUT=source, THRESHOLD=START, TABLE=True)["TABLE"])
    before, after = rows
    assert after["exceedances"] == 225 * before["exceedances"]
    for name in ("independent", "s_shape", "s_scale"):
        assert after[name] == pytest.approx(before[name], rel=0.25)
    assert after["ad_p_value"] > 0.05


def test_a_smooth_grid_is_not_rejected_and_serves_as_evidence(run, tmp_path):
    values = smooth_field(0, 1000, 10).astype(np.float32)
    found = run("extremevalueraster", INPUT=write_raster(tmp_path / "Cu.tif", values), TABLE=True, REPORT=True)
    (row,) = read_table(found["TABLE"])
    assert row["ad_p_value"] > 0.05
    assert row["independent"] < 10_000
    assert 0.001 < row["exceedances"] / values.size < 0.1
    assert "independent samples" in read_text(found["REPORT"])

    rows, columns = np.nonzero(values > np.quantile(values, 0.97))
    deposits = support.write_deposits(tmp_path / "deposits.gpkg", rows[::500], columns[::500])
    weights = read_table(
        run("weightsofevidence", CATEGORICAL=[found["OUTPUT"]], DEPOSITS=deposits, TABLE=True)["TABLE"]
    )
    by_label = {row["label"]: row for row in weights}
    assert by_label["anomalous"]["layer"] == "Cu anomalies"
    assert by_label["anomalous"]["weight"] > 0 > by_label["background"]["weight"]


def test_cells_equal_to_the_threshold_are_background(run, tmp_path):
    values = (planted(2, 10_000).reshape(100, 100) / 1000).round(1)
    source = write_raster(tmp_path / "Cu.tif", values.astype(np.float32))
    assert run("extremevalueraster", INPUT=source, THRESHOLD=0.8)["EXCEEDANCES"] == np.count_nonzero(values > 0.8)


def test_band_and_study_area(run, tmp_path):
    values = planted(3, 10_000).reshape(100, 100)
    values[:, 50:] *= 100
    values[0, 0] = np.nan
    source = write_raster(tmp_path / "two.tif", [np.ones_like(values), values])
    area = support.write_features(tmp_path / "west.gpkg", [support.box(0, 0, 100, 50)])
    found = run("extremevalueraster", INPUT=source, BAND=2, STUDY_AREA=area)
    assert found["TAIL_START"] == pytest.approx(START, rel=0.1)
    assert np.isnan(read_raster(found["OUTPUT"])).sum() == 1


def test_small_patches_in_a_large_empty_grid(run, tmp_path):
    values = np.full((2000, 2000), np.nan, np.float32)
    values[:30, :30], values[-30:, -30:] = planted(4, 1800).reshape(2, 30, 30)
    run("extremevalueraster", INPUT=write_raster(tmp_path / "patches.tif", values))
    assert "The fit uses 1,800 cells" in run.log


@pytest.mark.parametrize(
    ("values", "message"),
    [(np.ones((30, 30)), "constant"), (np.full((30, 30), np.nan), "no (cells|data)")],
)
def test_refusals(run, tmp_path, values, message):
    run.fails(message, "extremevalueraster", INPUT=write_raster(tmp_path / "flat.tif", values))


def test_an_ore_body_is_a_separate_population_of_cells(run, tmp_path):
    values = smooth_field(0, 200, 2) ** 0.4
    values[50:120, 60:160] *= 300
    found = run("extremevalueraster", INPUT=write_raster(tmp_path / "Zn.tif", values.astype(np.float32)))
    np.testing.assert_array_equal(read_raster(found["OUTPUT"]) == 2, values > 20)


def test_concentration_area_finds_where_two_power_laws_meet(run, tmp_path):
    shares = np.random.default_rng(0).random((300, 300))
    values = np.where(shares > 0.03, shares**-0.2, 0.03**-0.2 * (shares / 0.03) ** -0.6)
    source = write_raster(tmp_path / "Cu.tif", values)
    found = run("extremevalueraster", INPUT=source, METHOD="concentration_area", TABLE=True, REPORT=True)
    (row,) = read_table(found["TABLE"])
    assert row["threshold"] == pytest.approx(0.03**-0.2, rel=0.04)
    assert row["threshold_low"] < row["threshold_high"] and "two power laws" in read_text(found["REPORT"])
