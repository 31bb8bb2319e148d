import numpy as np
import pytest
import support
from scipy import ndimage
from support import CELL, LEFT, TOP, read_raster, write_raster


def survey(shape=(150, 170)):
    """Rough ground with a hole and a ragged margin."""
    random = np.random.default_rng(0)
    values = 50 + 300 * ndimage.gaussian_filter(random.normal(size=shape), 6) + random.normal(size=shape)
    values[40:70, 30:90] = values[np.tril_indices(shape[0], -100, shape[1])] = np.nan
    return values.astype(np.float32)


@pytest.fixture
def filtered(run, tmp_path):
    def filtered(values, radius, kind="lowpass", grid=None, **raster):
        path = tmp_path / f"survey{len(list(tmp_path.iterdir()))}.tif"
        write_raster(path, np.nan_to_num(values, nan=-9999), -9999, **raster)
        return read_raster(run("filter", INPUT=path, RADIUS=radius, FILTER=kind, GRID=grid)["OUTPUT"])

    return filtered


@pytest.mark.parametrize(("radius", "tolerance"), [(100, 1e-4), (1000, 1e-4), (2600, 0.1), (9000, 0.1)])
def test_equals_scipys_gaussian_over_the_cells_with_data(filtered, radius, tolerance):
    values = survey()
    sums, counts = (
        ndimage.gaussian_filter(part.astype(float), radius / 2 / CELL, mode="constant")
        for part in (np.nan_to_num(values), np.isfinite(values))
    )
    expected = sums / np.where(np.isfinite(values), counts, np.nan)
    np.testing.assert_allclose(filtered(values, radius), expected, atol=tolerance)
    np.testing.assert_allclose(filtered(values, radius, "highpass"), values - expected, atol=tolerance)


@pytest.mark.parametrize("radius", [None, 3000, 50_000, 1_000_000])
def test_nothing_bleeds_from_nodata_or_edges(filtered, radius):
    level = survey() * 0 + 7.3
    assert np.array_equal(filtered(level, radius), level, equal_nan=True)
    assert np.array_equal(filtered(level, radius, "highpass"), level * 0, equal_nan=True)


def test_the_high_pass_lifts_an_anomaly_off_a_regional_slope(filtered):
    rows, columns = np.indices((200, 200))
    values = 0.5 * columns + 0.2 * rows
    values[100, 100] += 10
    residual = filtered(values, 2000, "highpass")[40:-40, 40:-40]
    assert residual[60, 60] == pytest.approx(10, abs=0.05)
    assert np.sort(np.abs(residual), axis=None)[-2] < 0.05


@pytest.mark.parametrize("radius", [300, 2600, 7000])
@pytest.mark.parametrize("raster", [{}, {"crs": "EPSG:4326", "transform": (20, 0.002, 0, 60, 0, -0.001)}])
def test_many_tiles_equal_one(filtered, small_tiles, radius, raster):
    whole = filtered(survey(), radius, "highpass", **raster)
    small_tiles((23, 41))
    assert np.array_equal(filtered(survey(), radius, "highpass", **raster), whole, equal_nan=True)


def test_the_radius_is_in_metres_at_every_latitude(filtered):
    values = np.zeros((700, 101), np.float32)
    values[[50, 650], 50] = 1
    spread = filtered(values, 60_000, crs="EPSG:4326", transform=(0, 0.1, 0, 65.05, 0, -0.1))
    for row, km_per_column in ((50, 5.58), (650, 11.13)):
        sigma = np.sqrt(np.average((np.arange(101) - 50) ** 2, weights=spread[row])) * km_per_column
        assert sigma == pytest.approx(30, rel=0.01)


def test_the_result_lies_on_the_study_grid(filtered, tmp_path):
    inside = np.ones((30, 40), np.uint8)
    inside[:5] = 0
    grid = write_raster(tmp_path / "grid.tif", inside, 0, transform=(LEFT, 250, 0, TOP, 0, -250))
    np.testing.assert_allclose(filtered(np.full((150, 170), 3.0), 1000, grid=grid), np.where(inside, 3, np.nan))


def test_bad_input(run, tmp_path):
    path = write_raster(tmp_path / "survey.tif", survey())
    run.fails("not kilometres", "filter", INPUT=path, RADIUS=5)
    run.fails("limit", "filter", INPUT=path, RADIUS=5e9)
    run.fails("250 cells at most", "filter", INPUT=path, RADIUS=30_000, FILTER="singularity")
    signed = write_raster(tmp_path / "signed.tif", survey() - 50)
    run.fails("'signed' holds −.*above 0", "filter", INPUT=signed, FILTER="singularity")
    run.fails("no band 2", "filter", INPUT=path, BAND=2)
    elsewhere = write_raster(tmp_path / "grid.tif", np.ones((9, 9)), crs=support.UTM.replace("50", "52"))
    run.fails("wholly outside", "filter", INPUT=path, GRID=elsewhere)


@pytest.mark.parametrize("index", [1.2, 2, 2.6])
def test_the_singularity_index_of_a_planted_power_law(filtered, index):
    """Each square ring is given what makes the whole square hold side^α."""
    ring = np.abs(np.indices((41, 41)) - 20).max(axis=0)
    sides = 2.0 * np.arange(21) + 1
    values = (np.diff(sides**index, prepend=0) / np.diff(sides**2, prepend=0))[ring]
    assert filtered(values, 1000, "singularity")[20, 20] == pytest.approx(index, abs=1e-5)


def test_singularity_ranks_a_weak_anomaly_under_cover_with_a_strong_one(filtered, small_tiles):
    rows, columns = np.indices((60, 600))
    peaks = sum(np.exp(-((rows - 30) ** 2 + (columns - column) ** 2) / 4) for column in (100, 511))
    values = (1 + 3 * peaks) * np.where(columns < 300, 500, 0.5)
    values[:5, :200] = np.nan
    index = filtered(values, None, "singularity")
    assert index[30, 100] == pytest.approx(index[30, 511], abs=1e-5)
    assert index[30, 100] < 1.6
    np.testing.assert_allclose(index[:8, :60], values[:8, :60] * 0 + 2, atol=1e-5)
    small_tiles((23, 141))
    assert np.array_equal(filtered(values, None, "singularity"), index, equal_nan=True)
