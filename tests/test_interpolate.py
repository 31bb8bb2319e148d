import numpy as np
import pytest
import support
from osgeo import gdal
from planted_tails import write_csv
from support import CELL, LEFT, TOP, read_raster, write_features, write_raster

from prospectivity.core.gridding.coverage import sampled_ground
from prospectivity.core.raster.band import open_bands

SHAPE = 70, 90


def points(xy):
    return [f"POINT ({LEFT + x * CELL!r} {TOP - y * CELL!r})" for x, y in np.asarray(xy, float).tolist()]


def survey(count, seed=0):
    """Scattered samples with a dense patch among them, in columns and rows."""
    random = np.random.default_rng(seed)
    xy = np.vstack([random.uniform(-5, 65, (count, 2)), random.normal(30, 1.5, (count, 2))])
    return xy, random.lognormal(2, 1, len(xy))


@pytest.fixture
def gridded(run, tmp_path):
    def gridded(geometries, values, crs=support.UTM, fails=None, **options):
        samples = write_features(tmp_path / f"s{len(list(tmp_path.iterdir()))}.gpkg", geometries, crs, Au=list(values))
        parameters = {"INPUT": samples, "FIELD": "Au", "GRID": gridded.grid, **options}
        gridded.samples = samples
        if fails:
            return run.fails(fails, "interpolate", **parameters)
        return read_raster(run("interpolate", **parameters)["OUTPUT"])

    gridded.grid = write_raster(tmp_path / "grid.tif", np.ones(SHAPE, np.uint8))
    return gridded


@pytest.mark.parametrize(("reach", "power", "neighbours"), [(400, 2, 12), (3000, 2, 12), (900, 1, 3), (700, 3, 100)])
def test_equals_gdals_gridding(gridded, reach, power, neighbours):
    xy, values = survey(300)
    ours = gridded(points(xy), values, MAX_DISTANCE=reach, POWER=power, NEIGHBOURS=neighbours)
    theirs = gdal.Grid(
        "",
        gridded.samples,
        format="MEM",
        zfield="Au",
        algorithm=f"invdistnn:power={power}:radius={reach}:max_points={neighbours}:min_points=1:nodata=-1",
        outputBounds=[LEFT, TOP, LEFT + SHAPE[1] * CELL, TOP - SHAPE[0] * CELL],
        width=SHAPE[1],
        height=SHAPE[0],
    )
    expected = theirs.ReadAsArray()[:: 1 if theirs.GetGeoTransform()[5] < 0 else -1]
    np.testing.assert_allclose(ours, np.where(expected == -1, np.nan, expected), rtol=1e-6)


def test_logs_give_the_geometric_mean_and_samples_keep_their_values(gridded):
    values = gridded(points([(1.5, 1.5), (5.5, 1.5), (50.5, 1.5)]), [1.0, 100.0, 0.0], MAX_DISTANCE=500, LOG=True)
    assert values[1, [1, 3, 5, 50]] == pytest.approx([1, 10, 100, 0.5])
    assert np.isfinite(values[1, 10]) and np.isnan(values[1, 11])


def test_assays_are_read_as_laboratories_write_them(gridded, run):
    xy = points([(10 * place + 0.5, 1.5) for place in range(8)])
    values = gridded(xy, ["2,5", "<0,2", ">10", "NA", "-9999", None, " 4 ", "-0,4"], MAX_DISTANCE=300)
    np.testing.assert_allclose(values[1, :80:10], [2.5, 0.1, 10, np.nan, np.nan, np.nan, 4, 0.2], rtol=1e-6)
    assert "1 above the upper limit" in run.log


def test_repeats_are_averaged_and_order_and_tiles_do_not_matter(gridded, small_tiles):
    lattice = np.indices((20, 20)).reshape(2, -1).T * 3 + 0.5  # many samples tie for the twelfth place
    xy, values = survey(200)
    xy, values = np.vstack([xy, lattice, [(80.5, 5.5)] * 2]), np.concatenate([values, values, [2, 6]])
    whole = gridded(points(xy), values)
    assert whole[5, 80] == pytest.approx(4)
    small_tiles((23, 41))
    assert np.array_equal(gridded(points(xy[::-1]), values[::-1]), whole, equal_nan=True)


def test_a_section_without_a_crs_is_filled_between_holes_and_not_far_beyond(gridded, run, tmp_path):
    outline = write_features(tmp_path / "section.gpkg", ["POLYGON ((0 0, 600 0, 600 -200, 0 -200, 0 0))"], None)
    grid = run("studygrid", AREA=outline, CELL_SIZE=2)["OUTPUT"]
    holes = [(x, depth) for x in (51, 101, 151, 201) for depth in range(1, 150, 2)]
    grades = [9.0 if 60 < depth < 80 else 1.0 for _, depth in holes]
    values = gridded([f"POINT ({x} {-depth})" for x, depth in holes], grades, None, GRID=grid)
    assert np.isfinite(values[:75, 25:100]).all() and np.isnan(values[:, 140:]).all()
    assert values[35, 25:100].min() > 7 and values[10, 25:100].max() == pytest.approx(1)


def test_multipoints_heights_and_null_geometries(gridded):
    both = f"MULTIPOINT Z (({LEFT + 150} {TOP - 150} 9), ({LEFT + 2050} {TOP - 150} 900))"
    values = gridded([None, both, f"MULTIPOINT Z (({LEFT + 4050} {TOP - 150} 0))"], [1.0, 2.0, 3.0], MAX_DISTANCE=300)
    assert values[1, [1, 20, 40]] == pytest.approx([2, 2, 3])


@pytest.mark.parametrize("crs", [support.UTM, "EPSG:28350"])
def test_each_element_has_its_own_band_and_its_own_gaps(gridded, run, tmp_path, crs):
    places = [*points([(1.5, 1.5), (30.5, 1.5)]), None, "POINT EMPTY"]
    samples = write_features(tmp_path / "soil.gpkg", places, crs, Au=[1.0, None, 8.0, 8.0], Cu=["20", "30", "8", "8"])
    path = run("interpolate", INPUT=samples, FIELD=["Cu", "Au"], GRID=gridded.grid, MAX_DISTANCE=300)["OUTPUT"]
    np.testing.assert_allclose([read_raster(path, band)[1, [1, 30]] for band in (1, 2)], [[20, 30], [1, np.nan]])
    assert "Left out 2 samples" in run.log


def test_a_geographic_grid_measures_over_the_ground(gridded, tmp_path):
    transform = (10, 0.01, 0, 60.5, 0, -0.01)
    grid = write_raster(tmp_path / "degrees.tif", np.ones((100, 100), np.uint8), crs="EPSG:4326", transform=transform)
    values = gridded(["POINT (583942 6652915)"], [5.0], "EPSG:32632", GRID=grid, MAX_DISTANCE=10_000)
    rows, columns = np.nonzero(values == 5)
    assert len(rows) * 1.114 * 0.558 == pytest.approx(np.pi * 100, rel=0.02)
    assert np.ptp(columns) == pytest.approx(2 * np.ptp(rows), abs=2)


def test_bad_input(gridded):
    three = points([(1, 1), (9, 1), (5, 8)])
    gridded(three, ["1", "2", "lost"], fails='row 3: the value "lost"')
    gridded(three, ["NA", "", "NA"], fails="holds no result")
    gridded(three, [1.0, 2.0, 3.0], fails="no field 'Cu'", FIELD="Cu")
    gridded(three, [1.0, 2.0, 3.0], fails="not kilometres", MAX_DISTANCE=5)
    gridded(three, [1.0, 2.0, 3.0], "EPSG:4326", fails="Check its CRS")
    gridded(three, [1.0, 2.0, 3.0], "EPSG:32751", fails="CRS of both")
    gridded(three, [-1.37, 2.0, -0.21], fails="no logarithm", LOG=True)
    gridded(three[:2], [1.0, 2.0], fails="one line")
    gridded([support.box(1, 1, 2, 2)], [1.0], fails="not points")
    gridded(three, [1.0, 2.0, 3.0], fails="Only kriging", STD=True)
    gridded(three, [1.0, 2.0, 3.0], fails="a variogram takes 10", METHOD="kriging")
    gridded(three, [1.0, 2.0, 3.0], fails="needs SILL and RANGE", METHOD="kriging", RANGE=500)


def test_the_reach_follows_the_local_spacing(run, tmp_path):
    grid = write_raster(tmp_path / "grid.tif", np.ones((300, 500), np.uint8))
    regional = np.indices((15, 15)).reshape(2, -1).T * 20 + 10 + np.random.default_rng(0).uniform(-5, 5, (225, 2))
    infill = np.indices((40, 40)).reshape(2, -1).T + 0.5
    stray = [(-LEFT / CELL, TOP / CELL)]  # at (0, 0)
    xy = np.vstack([regional, infill + 100, infill + np.array([430, 130]), stray, [(480, 20)]])
    samples = write_features(tmp_path / "soil.gpkg", points(xy), Au=[1.0] * len(xy))
    mapped = np.isfinite(read_raster(run("interpolate", INPUT=samples, FIELD="Au", GRID=grid)["OUTPUT"]))
    assert mapped[:, :300].all() and mapped[130:170, 430:470].all()
    assert not mapped[80:, 355:424].any() and not mapped[176:, 355:].any()


def test_a_survey_too_large_to_triangulate_keeps_its_lake():
    xy = np.random.default_rng(0).uniform(0, 10_000, (60_000, 2))
    xy = xy[np.hypot(*(xy - 5000).T) > 600]
    coverage = sampled_ground(xy, lambda xy: xy.T, 10)
    assert coverage.holds(xy).all() and not coverage.holds(np.array([[5000, 5000], [5200, 5000], [-600, 5000]])).any()


def test_each_band_has_its_unit_and_a_plain_table_serves(run, tmp_path):
    source = write_csv(
        tmp_path / "soil.csv", x=[LEFT, LEFT + 900, LEFT], y=[TOP, TOP, TOP - 900], Au_ppb=[1, 2, 3], Cu_pct=[4, 5, 6]
    )
    grid = write_raster(tmp_path / "grid.tif", np.ones((9, 9), np.uint8))
    found = run("interpolate", INPUT=source, FIELD="Au;Cu", GRID=grid, REPORT=True)
    assert [(band.name, band.unit) for band in open_bands(found["OUTPUT"])] == [("Au_ppb", "ppb"), ("Cu_pct", "%")]


def test_samples_above_one_another_are_not_averaged_without_a_word(gridded, run, tmp_path):
    grid = write_raster(tmp_path / "mine.tif", np.ones((9, 30), np.uint8), crs=None, transform=(995, 2, 0, 2009, 0, -2))
    holes = support.ROOT / "tests" / "cases" / "assays" / "stacked_holes.csv"
    run("interpolate", INPUT=holes, FIELD="Zn", GRID=grid, MAX_DISTANCE=10)
    assert "averages their different elevations" in run.log

    xy = np.random.default_rng(0).uniform(0, 60, (40, 2))
    for repeats, warned in ((1, False), (5, True)):
        depths = {"FROM": np.tile(np.arange(repeats) * 2.0, 40).tolist(), "Au": [1.0] * 40 * repeats}
        samples = write_features(tmp_path / f"{repeats}.gpkg", points(np.repeat(xy, repeats, axis=0)), **depths)
        run("interpolate", INPUT=samples, FIELD="Au", GRID=gridded.grid)
        assert ("different elevations" in run.log) == warned
    hillside = [f"POINT Z ({LEFT + 100 * x} {TOP - 100 * y} {50 * x})" for x, y in xy]
    gridded(hillside, [1.0] * 40)
    assert "different elevations" not in run.log


def test_elements_gridded_together_equal_each_alone(gridded, run, tmp_path):
    xy, copper = survey(100)
    assays = {"Cu": copper.tolist(), "Au": [None, *copper[:0:-1].tolist()], "Zn": np.sqrt(copper).tolist()}
    given = {"INPUT": write_features(tmp_path / "soils.gpkg", points(xy), **assays), "GRID": gridded.grid}
    together = run("interpolate", **given, FIELD=list(assays))["OUTPUT"]
    for band, element in enumerate(assays, 1):
        alone = run("interpolate", **given, FIELD=element)["OUTPUT"]
        np.testing.assert_allclose(read_raster(together, band), read_raster(alone), rtol=1e-6)
