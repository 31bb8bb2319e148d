"""Layers land in their right place: across 180°, at the poles, without a CRS, and on the rim of an area."""

import shutil

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from pytest import approx
from support import (
    CELL,
    LEFT,
    ROOT,
    TOP,
    box,
    read_raster,
    spatial_reference,
    write_deposits,
    write_features,
    write_raster,
)

import prospectivity as pm
from prospectivity.core.raster.align import align
from prospectivity.core.raster.band import Band, open_bands
from prospectivity.core.raster.burning import Burner
from prospectivity.core.raster.crs import as_wkt
from prospectivity.core.raster.grid import Grid, Window
from prospectivity.core.raster.shapes import Points, Shapes

WGS84 = "EPSG:4326"
FIJI = (179, 0.05, 0, -16, 0, -0.05)  # 40 × 40 cells, half of them beyond 180°


@pytest.fixture
def case(tmp_path):
    """A copy, since QGIS leaves files beside what it opens."""
    return lambda name: shutil.copy(ROOT / "tests" / "cases" / "maps" / name, tmp_path)


def moved(points, source, target):
    convert = osr.CoordinateTransformation(spatial_reference(source), spatial_reference(target))
    return np.array(convert.TransformPoints(np.asarray(points, float).tolist()))[:, :2]


def centres(grid):
    return np.column_stack(grid.centres(*np.indices(grid.whole.shape).reshape(2, -1)))


def wkt(kind, points):
    text = ", ".join(f"{x} {y}" for x, y in points)
    return f"POLYGON (({text}))" if kind == "POLYGON" else f"{kind} ({text})"


def rectangle(west, south, east, north):
    return wkt("POLYGON", [(west, south), (east, south), (east, north), (west, north), (west, south)])


def test_a_world_grid_from_0_to_360(run, case):
    world = case("lon360.tif")
    (grid,) = open_bands(case("nevada_grid.tif"))
    values = align(open_bands(world)[0], grid.grid).read(grid.whole).floats()
    np.testing.assert_allclose(values.ravel(), moved(centres(grid.grid), grid.crs, WGS84)[:, 0] + 360, atol=0.01)
    assert run("weightsofevidence", CONTINUOUS=[world], DEPOSITS=case("east_and_west.gpkg"))["DEPOSIT_COUNT"] == 10


@pytest.mark.parametrize("west", [-180, 0, -0.5])
@pytest.mark.parametrize(
    "grid",
    [
        Grid(175, -10, 0.25, 0.25, 40, 30, WGS84),
        Grid(-185, -10, 1, 1, 10, 10, WGS84),
        Grid(-5, 50, 1, 1, 10, 10, WGS84),
        Grid(-5, 50, 0.3, 0.3, 40, 30, "EPSG:4258"),
        Grid(5e5, 8.3e6, 2e4, 2e4, 40, 30, "EPSG:32760"),
        Grid(19.6e6, -1e6, 2e4, 2e4, 40, 30, "EPSG:3857"),
        Grid(-1.1e6, 9.3e5, 4e3, 4e3, 1100, 500, "EPSG:3031"),
    ],
    ids=["Fiji", "Fiji from the east", "Greenwich", "another datum", "UTM", "Mercator", "polar"],
)
def test_a_world_grid_fills_any_grid_with_the_right_values(west, grid):
    def field(places):
        longitude, latitude = np.radians(places).T
        return np.cos(latitude) * np.sin(longitude + 1) + np.sin(latitude)

    world = Grid(west, 90, 1, 1, 361 if west % 1 else 360, 180, as_wkt(WGS84))
    band = Band.from_array("world", field(centres(world)).reshape(180, -1), world)
    grid = Grid(grid.left, grid.top, grid.cell_width, grid.cell_height, grid.width, grid.height, as_wkt(grid.crs))
    values = align(band, grid).read(grid.whole).floats().ravel()
    assert np.isfinite(values).all()
    np.testing.assert_allclose(values[::7], field(moved(centres(grid)[::7], grid.crs, WGS84)), atol=0.012)


@pytest.mark.parametrize(("crs", "transform"), [(WGS84, FIJI), ("EPSG:3857", (19.93e6, 5e3, 0, -1.8e6, 0, -5e3))])
def test_a_raster_across_180_is_whole_on_a_projected_grid(tmp_path, crs, transform):
    (band,) = open_bands(
        write_raster(tmp_path / "fiji.tif", np.indices((40, 40))[1] + 0.5, crs=crs, transform=transform)
    )
    grid = Grid(760e3, 8170e3, 5e3, 5e3, 24, 16, as_wkt("EPSG:32760"))
    x = moved(centres(grid), grid.crs, crs)[:, 0] % (360 if crs == WGS84 else 2 * np.pi * 6378137)
    np.testing.assert_allclose(
        align(band, grid).read(grid.whole).floats().ravel(), (x - transform[0]) / transform[1], atol=0.13
    )


@pytest.mark.parametrize("written_as", ["split", "leaping", "past 180", "projected"])
def test_features_across_180(run, tmp_path, written_as):
    grid = write_raster(tmp_path / "grid.tif", np.ones((40, 40), bool), crs=WGS84, transform=FIJI)
    east, crs = (180.5 if written_as == "past 180" else -179.5), WGS84
    polygons, lines = [rectangle(179.5, -17.5, east, -16.5)], [wkt("LINESTRING", [(179.5, -17.025), (east, -17.025)])]
    if written_as == "split":
        polygons = [rectangle(179.5, -17.5, 180, -16.5), rectangle(-180, -17.5, east, -16.5)]
        lines = [wkt("LINESTRING", [(a, -17.025), (b, -17.025)]) for a, b in ((179.5, 180), (-180, east))]
    elif written_as == "projected":
        crs, corners = "EPSG:3460", [(179.5, -17.5), (east, -17.5), (east, -16.5), (179.5, -16.5), (179.5, -17.5)]
        polygons = [wkt("POLYGON", moved(corners, WGS84, crs))]
        lines = [wkt("LINESTRING", moved([(179.5, -17.025), (east, -17.025)], WGS84, crs))]
    area, fault = (
        write_features(tmp_path / f"{name}.gpkg", shapes, crs) for name, shapes in (("a", polygons), ("f", lines))
    )

    assert np.array_equal(read_raster(pm.rasterize(area, grid).path), np.pad(np.ones((20, 20)), 10))
    distances = read_raster(pm.distance(fault, grid).path)
    assert distances[0, [10, 20, 29]] == approx(110_680, rel=2e-3)
    km2 = np.multiply(*open_bands(grid)[0].grid.cell_metres)[:, None] / 1e6
    for radius in (0, 20_000):
        assert (read_raster(run("linedensity", INPUT=fault, GRID=grid, RADIUS=radius)["OUTPUT"]) * km2).sum() == approx(
            106.5, rel=5e-3
        )
    assert np.nansum(read_raster(pm.study_grid(area, cell_size=2000).path)) * 4 == approx(106.5 * 110.7, rel=0.01)
    gold = Points(np.array([[179.7, -17], [-179.7, -17], [-179.2, -17]]), as_wkt(WGS84))
    study = pm.Study(continuous=pm.distance(fault, grid), deposits=gold, study_area=area)
    assert (study.training.deposit_count, study.stack.grid.width) == (2, 20)


def test_polygons_at_the_edge_of_a_world_map_and_around_a_pole(tmp_path):
    world = write_raster(tmp_path / "world.tif", np.ones((180, 360), bool), crs=WGS84, transform=(0, 1, 0, 90, 0, -1))
    greenwich = write_features(tmp_path / "a.gpkg", [rectangle(-10, 0, 5, 10)], WGS84)
    assert read_raster(pm.rasterize(greenwich, world).path)[85].nonzero()[0].tolist() == [*range(5), *range(350, 360)]
    everything = write_features(tmp_path / "b.gpkg", [rectangle(-180, -90, 180, 90)], WGS84)
    assert read_raster(pm.rasterize(everything, world).path).all()
    circle = moved([(longitude % 360, -80) for longitude in range(0, 361, 5)], WGS84, "EPSG:3031")
    cap = write_features(tmp_path / "c.gpkg", [wkt("POLYGON", circle)], "EPSG:3031")
    assert read_raster(pm.rasterize(cap, world).path).sum(axis=1).tolist() == [0] * 170 + [360] * 10


def test_plate_carree_is_measured_over_the_ground(tmp_path):
    degree = 111_319.49
    transform = (0, degree / 10, 0, 60.05 * degree, 0, -degree / 10)
    grid = write_raster(tmp_path / "grid.tif", np.ones((1, 11), bool), crs="EPSG:4087", transform=transform)
    mine = write_features(tmp_path / "mine.gpkg", ["POINT (0.05 60)"], WGS84)
    assert read_raster(pm.distance(mine, grid).path)[0, -1] == approx(55_800, rel=1e-3)
    assert open_bands(grid)[0].grid.cell_km2 == approx(5.58 * 11.141, rel=1e-3)


def test_a_distorting_projection_is_a_warning(run, tmp_path):
    """Polar stereographic, true at 71°, has a scale of (1 + sin 71°) / (1 + sin 30°) at 30°."""
    area = write_features(tmp_path / "a.gpkg", [rectangle(117, -30.1, 117.2, -29.9)], WGS84)
    run("studygrid", AREA=area, CELL_SIZE=2000, CRS="EPSG:3031")
    assert "off by up to 30 %" in run.log
    run("studygrid", AREA=area, CELL_SIZE=2000, CRS="EPSG:3577")
    assert "off by" not in run.log


def test_axes_that_say_degrees_are_believed(run, case):
    output = run("distance", INPUT=case("meridian_fault.gpkg"), GRID=case("lonlat_no_crs.nc"))["OUTPUT"]
    assert read_raster(output).max() == approx(25_900, abs=50)


def test_degrees_without_a_crs_are_refused_by_name(district, tmp_path):
    run, lost = district.run, "has no CRS, and its coordinates look like degrees"
    faults = write_features(tmp_path / "faults.gpkg", ["LINESTRING (117 -27.1, 117.1 -27.2)"], "")
    for tool in ("distance", "rasterize", "linedensity"):
        run.fails(f"'faults' {lost}", tool, INPUT=faults, GRID=district.rocks)
    lease = write_features(tmp_path / "lease.gpkg", [rectangle(117, -28, 118, -27)], "")
    run.fails(f"'lease' {lost}", "studygrid", AREA=lease)
    gold = write_features(tmp_path / "gold.gpkg", [f"POINT (117.0{i} -27.1{i * i % 7})" for i in range(9)], "")
    run.fails(f"'gold' {lost}", "weightsofevidence", **district.inputs(DEPOSITS=gold))
    run.fails(f"'gold' {lost}", "depositpattern", DEPOSITS=gold)
    bare = district.raster("bare", district.values, crs="", transform=(117, 0.001, 0, -27.1, 0, -0.001))
    run.fails(f"'bare' {lost}", "weightsofevidence", **district.inputs(CONTINUOUS=[bare]))
    run.fails(f"'bare' {lost}", "distance", INPUT=faults, GRID=bare)


def test_a_layer_without_a_crs_beside_one_in_degrees(tmp_path):
    grid = write_raster(tmp_path / "grid.tif", np.ones((40, 40), bool), crs=WGS84, transform=FIJI)
    in_degrees = write_features(tmp_path / "a.gpkg", ["POINT (179.025 -17.025)"], "")
    assert read_raster(pm.distance(in_degrees, grid).path)[0, 0] == approx(110_660, rel=1e-3)
    with pytest.raises(pm.InputError, match="'b' has no CRS, and its coordinates are not the degrees"):
        pm.distance(write_features(tmp_path / "b.gpkg", [box(0, 0, 5, 5)], ""), grid)


def test_a_world_grid_does_not_set_the_study_area(run, case):
    layers = {"CATEGORICAL": [case("nevada_rocks.tif")], "CONTINUOUS": [case("world.tif")]}
    output = run("weightsofevidence", DEPOSITS=case("nevada_deposits.gpkg"), **layers)["OUTPUT"]
    assert np.isfinite(read_raster(output)).sum() * open_bands(output)[0].grid.cell_km2 == approx(15_000)
    assert "not all that of 'world'" in run.log


@pytest.mark.parametrize(("km", "deposits_km", "mapped_km"), [(400, 20, 400), (2000, 2000, 2000), (2000, 20, 20)])
def test_regional_layers_fill_in_around_a_partial_survey(km, deposits_km, mapped_km):
    random, side = np.random.default_rng(0), km // 10
    regional = Band.from_array("regional", random.random((side, side)), Grid(0, 0, 1e4, 1e4, side, side))
    survey = Band.from_array("survey", random.random((4, 4)), Grid(0, 0, 5e3, 5e3, 4, 4))
    deposits = Points(random.uniform(0, deposits_km * 1000, (9, 2)) * [1, -1])
    study = pm.Study(continuous=[regional, survey], deposits=deposits)
    assert study.survey.study_cells * 25 == mapped_km**2


def test_the_polygons_decide_which_deposits_are_inside(run, murchison):
    grid = pm.study_grid(murchison["study_area"], cell_size=1000)
    inputs = {"CONTINUOUS": [pm.distance(murchison["faults"], grid).path], "DEPOSITS": murchison["gold"]}
    assert run("weightsofevidence", STUDY_AREA=murchison["greenstone"], **inputs)["DEPOSIT_COUNT"] == 219
    assert "Only 219 of the 255 deposits of 'gold' count" in run.log
    assert run("weightsofevidence", TRAINING_AREA=murchison["greenstone"], **inputs)["DEPOSIT_COUNT"] == 219
    assert "Only" not in run.log


def test_a_deposit_on_the_rim_takes_the_evidence_of_the_nearest_cell_inside(tmp_path):
    eastings = write_raster(tmp_path / "eastings.tif", np.indices((20, 20))[1].astype("float32"))
    area = write_features(tmp_path / "area.gpkg", [box(0, 0, 20, 10.3)])
    gold = write_deposits(tmp_path / "gold.gpkg", [2, 2, 8, 14, 19.5], [9.7, 9.6, 9.9, 3, -0.5])
    study = pm.Study(continuous=eastings, deposits=gold, study_area=area)
    assert study.training.deposits.layers[0].values.tolist() == [9, 3, 0]
    assert (study.survey.deposits_merged, study.survey.deposits_outside, study.survey.study_cells) == (1, 1, 200)


def test_merging_many_deposits_is_a_warning(district):
    district.wofe(UNIT_AREA=2)
    assert "Merged with another in the same unit cell" in district.run.log


def test_a_small_training_area_is_sampled_in_full(tmp_path, monkeypatch):
    monkeypatch.setattr("prospectivity.core.raster.survey.SAMPLE_CELLS", 4000)
    layer = write_raster(tmp_path / "layer.tif", np.random.default_rng(0).random((500, 500)))
    area = write_features(tmp_path / "area.gpkg", [box(100, 200, 40, 40)])
    gold = write_deposits(tmp_path / "gold.gpkg", [110, 120], [210, 220])
    study = pm.Study(continuous=layer, deposits=gold, training_area=area)
    assert np.array_equal(
        np.sort(study.training.sample.layers[0].values), np.sort(read_raster(layer)[100:140, 200:240], None)
    )
    assert (study.training.sample.total_area(), study.survey.sample.batch.total_area()) == approx((1600, 250_000))


@pytest.mark.parametrize("crs", ["EPSG:3031", "EPSG:3577", WGS84])
def test_strike_is_from_true_north(tmp_path, crs):
    """In Australian Albers this meridian runs 7° from grid north, and in the polar projection 115°."""
    ends = moved([(115, -28), (115, -27.9), (115.2, -27.9)], WGS84, crs)
    faults = write_features(tmp_path / "faults.gpkg", [wkt("LINESTRING", ends)], crs)
    meridian = write_features(tmp_path / "meridian.gpkg", [wkt("LINESTRING", ends[:2])], crs)
    grid = pm.study_grid(
        write_features(tmp_path / "a.gpkg", [rectangle(115, -28, 115.2, -27.8)], WGS84), cell_size=2000, crs="EPSG:3577"
    )
    np.testing.assert_array_equal(
        read_raster(pm.distance(faults, grid, strike=(179, 1)).path), read_raster(pm.distance(meridian, grid).path)
    )


def test_a_line_among_polygons_takes_the_cells_that_it_takes_alone(run, case):
    alone, mixed = (
        read_raster(pm.rasterize(case(name), case("grid.tif")).path) for name in ("dyke.gpkg", "dyke_and_outcrop.gpkg")
    )
    assert (alone.sum(), mixed.sum(), (alone * mixed).sum()) == (39, 39 + 25, 39)
    through_qgis = run("rasterize", INPUT=case("dyke_and_outcrop.gpkg"), GRID=case("grid.tif"))["OUTPUT"]
    assert np.array_equal(read_raster(through_qgis), mixed)


def test_closed_lines_are_an_area(run, case, tmp_path):
    assert np.array_equal(read_raster(run("studygrid", AREA=case("boundary.dxf"))["OUTPUT"]), np.ones((20, 20)))
    corners = [(LEFT + x * CELL, TOP - y * CELL) for x, y in ((0, 0), (8, 0), (8, 5), (0, 5), (0, 0))]
    sides = [wkt("LINESTRING", corners[index : index + 2]) for index in (2, 0, 3, 1)]
    assert np.array_equal(read_raster(pm.study_grid(write_features(tmp_path / "a.gpkg", sides)).path), np.ones((5, 8)))
    run.fails("no closed lines", "studygrid", AREA=write_features(tmp_path / "open.gpkg", sides[:3]))


def test_distance_to_a_map_that_covers_everything_is_refused(district, tmp_path):
    geology = write_features(tmp_path / "geology.gpkg", [box(0, 0, 70, 50), box(0, 50, 70, 60)])
    district.run.fails("'geology' covers the whole grid.*Contacts", "distance", INPUT=geology, GRID=district.rocks)
    assert read_raster(pm.distance(geology, district.rocks, to_boundary=True).path).min() == 50


@pytest.mark.parametrize("kind", ["POLYGON", "LINESTRING", "POINT"])
def test_burning_equals_gdals(tmp_path, kind):
    random, grid = np.random.default_rng(0), Grid(LEFT, TOP, CELL, CELL, 90, 70)
    paths = (random.uniform(-10, 100, (40, 1, 2)) + random.normal(0, 12, (40, 7, 2))) * [CELL, -CELL] + [LEFT, TOP]
    shapes = [wkt(kind, path[:1] if kind == "POINT" else [*path, path[0]]) for path in paths]
    path = write_features(tmp_path / "shapes.gpkg", shapes, owner=list(range(40)))
    size = {"outputBounds": grid.bounds(), "width": 90, "height": 70, "initValues": -1, "allTouched": kind != "POLYGON"}
    expected = gdal.Rasterize("", path, format="MEM", attribute="owner", **size).ReadAsArray()
    burner, window = Burner(Shapes.from_file(path), grid), Window(13, 21, 30, 41)
    assert np.array_equal(burner.owners(grid.whole), expected)
    assert np.array_equal(burner.owners(window), expected[window.within(grid.whole)])


@pytest.mark.parametrize("order", [ogr.wkbNDR, ogr.wkbXDR])
@pytest.mark.parametrize("export", ["ExportToIsoWkb", "ExportToWkb"])
def test_any_well_known_binary_is_read(order, export):
    texts = [
        "GEOMETRYCOLLECTION Z (POINT Z (1 2 3), MULTILINESTRING Z ((0 0 1, 4 5 1)), POLYGON Z EMPTY)",
        "LINESTRING EMPTY",
        "TIN (((0 0, 0 1, 1 1, 0 0)))",
        "MULTIPOLYGON ZM (((0 0 1 2, 9 0 1 2, 9 9 1 2, 0 0 1 2), (5 1 0 0, 7 1 0 0, 7 3 0 0, 5 1 0 0)))",
    ]
    shapes = Shapes.from_wkb(
        "a", "", [bytes(getattr(ogr.CreateGeometryFromWkt(text), export)(order)) for text in texts]
    )
    assert shapes.owners.tolist() == [0, 0, 2, 3]
    assert [geometry.ExportToWkt() for geometry in shapes.geometries()] == [
        "POINT (1 2)",
        "LINESTRING (0 0,4 5)",
        "POLYGON ((0 0,0 1,1 1,0 0))",
        "POLYGON ((0 0,9 0,9 9,0 0),(5 1,7 1,7 3,5 1))",
    ]


@pytest.mark.parametrize("crs", ["EPSG:32750", "EPSG:32751", WGS84])
def test_bilinear_resampling_equals_gdals_around_gaps_too(tmp_path, crs):
    random, grid = np.random.default_rng(0), Grid(LEFT - 730, TOP + 420, 83, 83, 150, 110, as_wkt("EPSG:32750"))
    values = np.where(random.random((70, 90)) < 0.1, np.nan, random.random((70, 90))).astype("float32")
    (x, y), size = moved([(LEFT, TOP)], grid.crs, crs)[0], 0.001 if crs == WGS84 else CELL
    path = write_raster(tmp_path / "a.tif", values, np.nan, crs, (x, size, 0, y, 0, -size))
    place = {"dstSRS": grid.crs, "outputBounds": grid.bounds(), "width": 150, "height": 110, "errorThreshold": 0}
    expected = gdal.Warp("", path, format="MEM", resampleAlg="bilinear", **place).ReadAsArray()
    reader, window = align(open_bands(path)[0], grid), Window(37, 45, 1, 1)
    resampled = reader.read(grid.whole).floats()
    assert np.mean(np.isnan(resampled) != np.isnan(expected)) < 0.001
    assert np.nanmax(np.abs(resampled - expected)) < 0.01
    np.testing.assert_array_equal(reader.read(window).floats(), resampled[window.within(grid.whole)])
