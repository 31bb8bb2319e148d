"""Undeclared fill values are found from the whole layer, and measurements are left alone."""

import pickle

import numpy as np
import pytest
from support import write_raster

from prospectivity.core.raster import band as band_module
from prospectivity.core.raster.band import open_bands
from prospectivity.core.raster.files import RasterFile

SHAPE = (200, 300)
ROWS, COLUMNS = np.indices(SHAPE)
HOLE = (abs(ROWS - 127) < 22) & (abs(COLUMNS - 40) < 25)
NOISE = np.random.default_rng(0).normal(size=SHAPE)
SKEWED = 20 * np.exp(NOISE)


def bump(row, column):
    return np.exp(-((ROWS - row) ** 2 + (COLUMNS - column) ** 2) / 50)


@pytest.fixture
def gaps(tmp_path, monkeypatch):
    """Where a raster of those values is missing, which must be the same in small tiles as in one."""
    monkeypatch.setattr(band_module, "SEARCH_CELLS", 5000)

    def gaps(values, dtype="float32", kind="", **options):
        path = write_raster(tmp_path / "layer.tif", values.astype(dtype), **options)
        whole, tiled = (open_bands(path)[0].taken_as(kind) for _ in range(2))
        missing = ~whole.read(whole.whole).present()
        for tile in tiled.grid.tiles(20, 30)[::-1]:
            assert np.array_equal(~tiled.read(tile).present(), missing[tile.within(tiled.whole)])
        return missing

    return gaps


@pytest.mark.parametrize(
    ("fill", "dtype"),
    [
        *((-9999, "int16"), (-99, "float32"), (9999, "float32"), (-9999.9, "float32"), (1e20, "float32")),
        *((-3.4e38, "float32"), (1.70141e38, "float32"), (65535, "uint16"), (-12345, "int32")),
    ],
)
def test_an_undeclared_fill_is_missing_and_logged(district, fill, dtype):
    district.assert_unchanged_by(CONTINUOUS=[district.raster("other", district.filled(fill, dtype))])
    assert "It was read as nodata" in district.run.log


@pytest.mark.parametrize(
    ("values", "fill", "dtype"),
    [
        (52_000 + 300 * NOISE, 0, "float32"),
        (100 * NOISE + 30_000 * bump(20, 200), -9999, "float32"),
        (100 * NOISE + 30_000 * bump(20, 200), -999.25, "float64"),
        (100.0 * COLUMNS, -99, "int32"),
        (SKEWED, 9999, "float32"),
        (SKEWED, 123_456, "float32"),
        (COLUMNS // 3, 255, "uint8"),
        (COLUMNS // 100, -32768, "int16"),
        (np.ones(SHAPE), -9999, "float32"),
    ],
)
def test_fills(gaps, values, fill, dtype):
    assert np.array_equal(gaps(np.where(HOLE, fill, values), dtype), HOLE)


def test_several_fills_beside_a_declared_one(gaps):
    fills = np.array([-9999, -9999.9, -99999, 1e20, -1])[COLUMNS % 5]
    assert np.array_equal(gaps(np.where(HOLE, fills, SKEWED), nodata=-1), HOLE)


@pytest.mark.parametrize("place", [(0, 0), (70, 110), (100, 150), (199, 30)])
def test_real_cells_of_minus_99_stay_wherever_the_anomaly_lies(gaps, place):
    field = np.round(20 + 3 * NOISE - 400 * bump(*place))
    field[HOLE] = -99
    assert not gaps(field, "int16").any()


@pytest.mark.parametrize(
    "values",
    [
        np.maximum(np.round(60 * NOISE), -99),
        np.minimum(100.0 * COLUMNS, 9999),
        np.where(HOLE, 0, SKEWED),
        np.where(HOLE, 0, 0.9 + NOISE / 100),
        np.where(HOLE, 255, 0),
        np.where(HOLE, 5000, 0),
        np.where((ROWS == 9) & (COLUMNS == 9), 54_321, SKEWED),
        np.where((ROWS // 10 == 3) & (COLUMNS // 10 == 3), 8500, SKEWED[ROWS // 10, COLUMNS // 10]),
    ],
    ids=["clipped", "capped", "zeros", "memberships", "mask", "two values", "nugget", "catchments"],
)
def test_measurements_stay(gaps, values):
    assert not gaps(values).any()


def test_a_high_class_code_stays_and_so_does_any_value_once_nodata_is_declared(gaps):
    for code in (900, 9999):
        assert not gaps(np.where(ROWS < 120, code, COLUMNS // 10), "int16", "categorical").any()
    assert not gaps(np.where(HOLE, 12_345, NOISE), nodata=np.nan).any()


@pytest.fixture
def cells_read(monkeypatch):
    sizes, read = [], RasterFile.read
    monkeypatch.setattr(band_module, "SEARCH_CELLS", 3000)
    monkeypatch.setattr(
        RasterFile, "read", lambda *given: sizes.append(given[2].height * given[2].width) or read(*given)
    )
    return sizes


@pytest.mark.parametrize("values", [SKEWED, COLUMNS // 100, 1000 + 500 * (COLUMNS // 100), SKEWED * (COLUMNS > 150)])
def test_an_ordinary_layer_is_not_read_twice(tmp_path, cells_read, values):
    (band,) = open_bands(write_raster(tmp_path / "layer.tif", values.astype("float32")))
    for tile in band.grid.tiles(50, 50):
        band.read(tile)
    assert sum(cells_read) <= 1.1 * values.size


def test_a_worker_searches_a_layer_once(tmp_path, cells_read):
    sent = pickle.dumps(open_bands(write_raster(tmp_path / "layer.tif", np.where(COLUMNS % 9, SKEWED, -9999)))[0])
    for tile in pickle.loads(sent).grid.tiles(50, 50):
        assert pickle.loads(sent).read(tile).missing.any()
    assert sum(cells_read) == 2 * SKEWED.size
