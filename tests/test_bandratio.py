import numpy as np
from osgeo import gdal
from support import LEFT, TOP, read_raster, write_raster


def test_divides_and_leaves_nodata_for_gaps_and_zero_denominators(run, tmp_path, small_tiles):
    bands = np.random.default_rng(0).integers(0, 12, (6, 50, 70)).astype(np.uint8)
    image = write_raster(tmp_path / "aster.tif", bands, 11, names=[f"B{number}" for number in range(1, 7)])
    usable = (bands[3] != 11) & (bands[5] != 11) & (bands[5] != 0)
    expected = (bands[3] / np.where(usable, bands[5], np.nan)).astype(np.float32)
    for _ in ("one tile", "many"):
        path = run("bandratio", INPUT=image, NUMERATOR=4, DENOMINATOR=6)["OUTPUT"]
        assert np.array_equal(read_raster(path), expected, equal_nan=True)
        small_tiles()
    result = gdal.Open(path)
    assert result.GetRasterBand(1).GetDescription() == "B4 / B6"


def test_separate_rasters_meet_on_the_study_grid(run, tmp_path):
    def raster(name, values, cell, nodata=None):
        return write_raster(tmp_path / f"{name}.tif", values, nodata, transform=(LEFT, cell, 0, TOP, 0, -cell))

    uranium, thorium = raster("u", np.tile([4.0, 8.0], (60, 30)), 15), raster("th", np.full((30, 30), 3.0), 30)
    grid = raster("grid", np.tri(10, dtype=np.uint8), 90, 0)
    ratios = read_raster(run("bandratio", INPUT=uranium, DENOMINATOR_INPUT=thorium, GRID=grid)["OUTPUT"])
    np.testing.assert_allclose(ratios, np.where(np.tri(10), 2, np.nan))


def test_bad_input(run, tmp_path):
    image = write_raster(tmp_path / "aster.tif", np.ones((3, 9, 9)))
    run.fails("no band 6", "bandratio", INPUT=image, DENOMINATOR=6)
    run.fails("two different bands", "bandratio", INPUT=image, NUMERATOR=2)
