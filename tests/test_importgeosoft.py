import itertools

import numpy as np
import pytest
from geosoft_files import write_grd
from osgeo import gdal
from support import UTM, read_raster, reference, write_raster

from prospectivity.core.errors import InputError
from prospectivity.core.raster.band import open_bands
from prospectivity.core.tasks.prepare import importgeosoft

VALUES = np.random.default_rng(0).integers(100, size=(20, 30))
DUMMIES = {"u1": 255, "i1": -127, "u2": 65535, "i2": -32767, "u4": 2**32 - 1, "i4": 1 - 2**31, "f4": -1e32, "f8": -1e32}


def centre(path, row, column):
    return gdal.ApplyGeoTransform(gdal.Open(str(path)).GetGeoTransform(), column + 0.5, row + 0.5)


@pytest.mark.parametrize(("name", "rotation"), [("om_float", 0), ("om_compress", 0), ("om_rotate", -30)])
def test_oasis_montajs_own_files(run, name, rotation):
    result = run("importgeosoft", INPUT=reference(f"magnetics/geosoft/{name}.grd"))["OUTPUT"]
    expected = gdal.Open(reference("magnetics/geosoft/om_expected.nc")).ReadAsArray()
    np.testing.assert_allclose(read_raster(result), expected, atol=1e-5)
    assert centre(result, 48, 0) == pytest.approx([1, -24])
    angle = np.radians(rotation)
    assert centre(result, 48, 10) == pytest.approx([1 + 10 * np.cos(angle), -24 + 10 * np.sin(angle)])
    assert "Nothing says which CRS" in run.log


@pytest.mark.parametrize("dtype", DUMMIES)
def test_every_type_order_and_compression(tmp_path, monkeypatch, dtype):
    monkeypatch.setattr(importgeosoft, "TILE", 16)
    stored = np.where(VALUES == 7, DUMMIES[dtype], VALUES).astype(dtype)
    for order, compressed in itertools.product((1, -1), (False, True)):
        grd = write_grd(tmp_path / "tmi.grd", stored, order, compressed, base=50_000, multiplier=4)
        result = importgeosoft.import_geosoft(grd, tmp_path / "tmi.tif", crs=UTM).path
        np.testing.assert_array_equal(read_raster(result), np.where(VALUES == 7, np.nan, VALUES / 4 + 50_000))
        assert centre(result, 0, 29) == [500_000 + 29 * 50, 7_000_000 + 19 * 80]


@pytest.mark.parametrize("order", [1, -1])
def test_a_rotated_grid_feeds_the_other_tools(run, tmp_path, order):
    """Each node holds its own distance east of the origin, so its gradient is 1."""
    rows, columns = np.indices((60, 90))
    eastings = 50 * columns * np.cos(np.pi / 6) - 80 * (59 - rows) * np.sin(np.pi / 6)
    imported = run("importgeosoft", INPUT=write_grd(tmp_path / "a.grd", eastings, order, rotation=30), CRS=UTM)
    assert centre(imported["OUTPUT"], 5, 40)[0] == pytest.approx(500_000 + eastings[5, 40])
    gradient = run("potentialfield", INPUT=imported["OUTPUT"], TRANSFORM=["horizontal_gradient"])["OUTPUT"]
    assert np.nanmedian(read_raster(gradient)) == pytest.approx(1, abs=0.001)


def test_the_crs_comes_from_the_file_beside_it_unless_given(run, tmp_path):
    grd = write_grd(tmp_path / "tmi.grd", VALUES.astype("f4"))
    projection = '<projection type="PROJECTED" name="GDA94 / MGA zone 50" wellknown_epsg="28350"/>'
    (tmp_path / "tmi.grd.xml").write_text(f"<geosoft><georeference>\n{projection}</georeference></geosoft>")
    assert "MGA zone 50" in open_bands(run("importgeosoft", INPUT=grd)["OUTPUT"])[0].crs
    assert "UTM zone 50S" in open_bands(run("importgeosoft", INPUT=grd, CRS=UTM)["OUTPUT"])[0].crs


def test_bad_files(run, tmp_path):
    for compressed, kept in itertools.product((False, True), (-1, 700, 530, 100)):
        grd = write_grd(tmp_path / "cut.grd", VALUES.astype("f4"), compressed=compressed)
        grd.write_bytes(grd.read_bytes()[:kept])
        run.fails("truncated", "importgeosoft", INPUT=grd)
    run.fails("colour grid", "importgeosoft", INPUT=write_grd(tmp_path / "rgb.grd", VALUES.astype("u4"), kind=3))
    run.fails("reads it as it is", "importgeosoft", INPUT=write_raster(tmp_path / "other.grd", VALUES))


def test_other_tools_point_here(district):
    grd = write_grd(district.folder / "TMI.GRD", VALUES.astype("f4"))
    with pytest.raises(InputError, match="importgeosoft"):
        open_bands(grd)
    district.run.fails("importgeosoft", "potentialfield", INPUT=grd)
    district.run.fails("importgeosoft", "weightsofevidence", **district.inputs(CONTINUOUS=[grd]))
