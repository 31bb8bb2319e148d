"""Study grid, rasterize and distance."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from pytest import approx
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransformContext, QgsDistanceArea, QgsPointXY
from support import CELL, LEFT, TOP, box, read_raster, spatial_reference, write_features, write_raster

import prospectivity as pm
from prospectivity.core.raster.band import open_bands


@pytest.fixture
def grid(tmp_path):
    return write_raster(tmp_path / "grid.tif", np.ones((40, 60), bool))


def line(*cells):
    return f"LINESTRING ({', '.join(f'{LEFT + column * CELL} {TOP - row * CELL}' for row, column in cells)})"


def distances_by_geos(geometries, shape=(40, 60)):
    shapes = [ogr.CreateGeometryFromWkt(wkt) for wkt in geometries]
    centres = (
        ogr.CreateGeometryFromWkt(f"POINT ({LEFT + (c + 0.5) * CELL} {TOP - (r + 0.5) * CELL})")
        for r, c in np.ndindex(shape)
    )
    return np.reshape([min(map(centre.Distance, shapes)) for centre in centres], shape)


def test_study_grid_snaps_to_the_cell_size(murchison):
    (band,) = open_bands(murchison["grid"])
    assert (band.grid.left % 500, band.grid.top % 500, band.grid.cell_width) == (0, 0, 500)
    assert np.nansum(read_raster(murchison["grid"])) * 0.25 == approx(132_497, rel=1e-3)
    assert np.nansum(read_raster(murchison["greenstone_map"])) * 0.25 == approx(12_222, rel=1e-3)


def test_study_grid_in_feet_and_degrees(run, tmp_path):
    area = write_features(tmp_path / "area.gpkg", ["POLYGON ((-118 34, -117.9 34, -117.9 34.1, -118 34))"], "EPSG:4326")

    def made(**options):
        return open_bands(run("studygrid", AREA=area, **options)["OUTPUT"])[0].grid

    assert spatial_reference(made(CELL_SIZE=200).crs).GetUTMZone() == 11
    assert made(CELL_SIZE=200, CRS="EPSG:2229").cell_km2 == approx(0.04)
    assert made(CELL_SIZE=0.01, CRS="EPSG:4326").width == 10
    run.fails("No cell of 200 degrees", "studygrid", AREA=area, CELL_SIZE=200, CRS="EPSG:4326")


def test_a_cell_size_in_kilometres_is_refused(run, murchison):
    run.fails("metres, not kilometres", "studygrid", AREA=murchison["study_area"], CELL_SIZE=0.5)
    run.fails("above 0", "studygrid", AREA=murchison["study_area"], CELL_SIZE=0)


def test_text_becomes_named_classes(run, tmp_path, grid):
    shapes = [box(0, 0, 40, 30), box(0, 20, 10, 20), box(30, 50, 5, 5), box(20, 50, 5, 5)]
    geology = write_features(tmp_path / "geology.gpkg", shapes, unit=["granite", "basalt", "granite ", None])
    output = run("rasterize", INPUT=geology, FIELD="unit", GRID=grid)["OUTPUT"]
    expected = np.full((40, 60), np.nan)
    expected[:, :30], expected[:10, 20:40], expected[30:35, 50:55] = 2, 1, 2
    np.testing.assert_array_equal(read_raster(output), expected)
    (band,) = open_bands(output)
    assert (band.name, band.class_names) == ("geology: unit", {1: "basalt", 2: "granite"})
    run.fails("no field 'rock'", "rasterize", INPUT=geology, FIELD="rock", GRID=grid)


@pytest.mark.parametrize("values", [[0, 255], [-3, 81641], [0.25, 1e-9]])
def test_numbers_are_kept(run, tmp_path, grid, values):
    geology = write_features(tmp_path / "geology.gpkg", [box(0, 0, 40, 30), box(0, 30, 40, 30)], code=values)
    assert (
        read_raster(run("rasterize", INPUT=geology, FIELD="code", GRID=grid)["OUTPUT"])[0, [0, -1]].tolist() == values
    )


def test_codes_of_a_domain_keep_their_names(grid):
    shapes = [bytes(ogr.CreateGeometryFromWkt(box(0, column, 40, 30)).ExportToWkb()) for column in (0, 30)]
    codes = {"unit": {10: "granite", 20: "basalt"}}
    geology = pm.Features("geology", {"unit": int}, {"unit": [20, 10]}, shapes, "Polygon", codes=codes)
    result = pm.rasterize(geology, grid, field="unit")
    assert (read_raster(result.path)[0, [0, -1]].tolist(), result.output.class_names) == ([20, 10], codes["unit"])


def test_presence_of_awkward_geometries_within_the_grids_mask(run, tmp_path):
    mask = np.indices((40, 60))[1] < 50
    grid = write_raster(tmp_path / "masked.tif", mask, nodata=0)
    x, y = LEFT + 1000, TOP - 1000
    circle = f"CURVEPOLYGON Z (CIRCULARSTRING Z ({x - 800} {y} 5, {x + 800} {y} 5, {x - 800} {y} 5))"
    bow_tie = (
        f"POLYGON (({x} {y - 1000}, {x + 2000} {y - 3000}, {x + 2000} {y - 1000}, {x} {y - 3000}, {x} {y - 1000}))"
    )
    for index, (wkt, cells) in enumerate(((circle, np.pi * 64), (bow_tie, 200))):
        present = read_raster(
            run("rasterize", INPUT=write_features(tmp_path / f"{index}.gpkg", [wkt]), GRID=grid)["OUTPUT"]
        )
        assert np.nansum(present) == approx(cells, rel=0.1)
        np.testing.assert_array_equal(np.isnan(present), ~mask)


def test_distance_matches_geos_with_features_beyond_the_grid(run, tmp_path, grid, small_tiles):
    random = np.random.default_rng(0)
    lines = [line(*(start + random.normal(0, 3, (6, 2)).cumsum(axis=0))) for start in random.uniform(-60, 110, (25, 2))]
    faults = write_features(tmp_path / "faults.gpkg", lines)
    whole = run("distance", INPUT=faults, GRID=grid)["OUTPUT"]
    np.testing.assert_allclose(read_raster(whole), distances_by_geos(lines), rtol=1e-6, atol=1e-3)
    assert open_bands(whole)[0].name == "Distance to faults"
    small_tiles()
    np.testing.assert_array_equal(read_raster(run("distance", INPUT=faults, GRID=grid)["OUTPUT"]), read_raster(whole))


def test_distance_to_polygons_their_boundary_and_points(run, tmp_path, grid):
    polygon, point = box(5, 5, 20, 30), f"POINT ({LEFT - 90_000} {TOP})"
    boundary = ogr.CreateGeometryFromWkt(polygon).Boundary().ExportToWkt()
    for index, (given, to_boundary, target) in enumerate(
        ((polygon, False, polygon), (polygon, True, boundary), (point, False, point))
    ):
        features = write_features(tmp_path / f"{index}.gpkg", [given])
        result = run("distance", INPUT=features, GRID=grid, TO_BOUNDARY=to_boundary)
        np.testing.assert_allclose(read_raster(result["OUTPUT"]), distances_by_geos([target]), rtol=1e-6)


@pytest.mark.parametrize(
    ("start", "end", "kept"),
    [(160, 20, [0, 3]), (340, 20, [0, 3]), (30, 60, [1]), (45, 90, [1, 2]), (0, 180, [0, 1, 2, 3])],
)
def test_strike_ranges_apply_segment_by_segment(run, tmp_path, grid, start, end, kept):
    corners = [(35, 5), (20, 5), (10, 15), (10, 45), (35, 50)]  # north, north-east, east, then 169°
    faults = write_features(tmp_path / "faults.gpkg", [line(*corners)])
    result = run("distance", INPUT=faults, GRID=grid, STRIKE_FROM=start, STRIKE_TO=end)
    expected = distances_by_geos([line(*corners[index : index + 2]) for index in kept])
    np.testing.assert_allclose(read_raster(result["OUTPUT"]), expected, rtol=1e-6, atol=1e-3)


def test_strike_mistakes(run, tmp_path, grid):
    faults = write_features(tmp_path / "faults.gpkg", [line((0, 0), (0, 9))])
    run.fails("both ends", "distance", INPUT=faults, GRID=grid, STRIKE_FROM=10)
    run.fails("No part of 'faults' strikes", "distance", INPUT=faults, GRID=grid, STRIKE_FROM=10, STRIKE_TO=20)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (20, 0.2, 0, 68, 0, -0.1)),
        ("EPSG:3857", (2.2e6, 2e4, 0, 1e7, 0, -2e4)),
        ("EPSG:2229", (6.5e6, 900, 0, 2e6, 0, -900)),
    ],
)
def test_distance_is_in_ground_metres(run, tmp_path, crs, transform):
    grid = write_raster(tmp_path / "grid.tif", np.ones((30, 30), bool), crs=crs, transform=transform)
    mines = [gdal.ApplyGeoTransform(transform, *place) for place in ((3, 4), (25, 20), (-5, 33))]
    points = write_features(tmp_path / "mines.gpkg", [f"POINT ({x} {y})" for x, y in mines], crs)
    geodesic = QgsDistanceArea()
    geodesic.setSourceCrs(QgsCoordinateReferenceSystem(crs), QgsCoordinateTransformContext())
    geodesic.setEllipsoid("WGS84")
    centres = [QgsPointXY(*gdal.ApplyGeoTransform(transform, c + 0.5, r + 0.5)) for r, c in np.ndindex(30, 30)]
    expected = [min(geodesic.measureLine(centre, QgsPointXY(*mine)) for mine in mines) for centre in centres]
    np.testing.assert_allclose(
        read_raster(run("distance", INPUT=points, GRID=grid)["OUTPUT"]).ravel(), expected, rtol=2e-4
    )


def test_features_in_another_crs(run, tmp_path, murchison):
    moved = str(tmp_path / "faults.gpkg")
    gdal.VectorTranslate(
        moved, murchison["faults"].partition("|")[0], layers=["faults"], dstSRS="EPSG:4203"
    ).FlushCache()
    result = read_raster(run("distance", INPUT=moved, GRID=murchison["grid"])["OUTPUT"])
    np.testing.assert_allclose(result, read_raster(murchison["fault_distance"]), atol=2)


def test_study_grid_on_a_rasters_lattice(run, tmp_path):
    transform, values = (LEFT + 13, 40, 0, TOP + 7, 0, -40), np.where(np.indices((50, 80))[1] < 60, 5.0, np.nan)
    survey = write_raster(tmp_path / "survey.tif", values, transform=transform)
    assert np.array_equal(read_raster(run("studygrid", LATTICE=survey)["OUTPUT"]), values / 5, equal_nan=True)
    lease = write_features(tmp_path / "lease.gpkg", [box(2, 2, 4, 8)])
    output = run("studygrid", AREA=lease, LATTICE=survey)["OUTPUT"]
    assert open_bands(output)[0].transform == (LEFT + 173, 40, 0, TOP - 193, 0, -40)
    assert np.nansum(read_raster(output)) == 200
    run.fails("Leave the CRS empty", "studygrid", LATTICE=survey, CRS="EPSG:3577")
    run.fails("Give a study area", "studygrid")


def test_study_grid_around_samples(run, tmp_path):
    """An L of lines 400 m apart, sampled every 50 m, and one sample without coordinates."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(0, 8001, 50), np.arange(0, 8001, 400)))
    places = np.column_stack([x, y])[(x <= 3000) | (y <= 3200)] + [LEFT, TOP]
    samples = write_features(tmp_path / "soils.gpkg", [f"POINT ({x} {y})" for x, y in [*places.tolist(), (0, 0)]])
    output = run("studygrid", AREA=samples, CELL_SIZE=100)["OUTPUT"]
    assert "Left out 1 point of 'soils' far from all the others, such as at x = 0, y = 0" in run.log
    grid, inside = open_bands(output)[0].grid, read_raster(output) == 1
    assert grid.bounds() == (LEFT - 200, TOP - 200, LEFT + 8200, TOP + 8200)
    assert inside[grid.cells_at(np.vstack([places, places[y[: len(places)] < 3000] + [0, 150]]))].all()
    assert not inside[:40, 42:].any()


def test_distance_to_a_rasters_classes_matches_scipy(run, tmp_path, monkeypatch):
    """The raster reaches beyond the grid on every side, and the grid takes many patches."""
    from scipy.ndimage import distance_transform_edt

    for module in ("raster.chosencells", "tasks.prepare.distance"):
        monkeypatch.setattr(f"prospectivity.core.{module}.PATCH", (16, 32))
    rocks = np.random.default_rng(0).choice([1, 2, 3], (90, 120), p=[0.996, 0.002, 0.002]).astype(np.uint8)
    rocks[20:55, 40:80] = 3
    source = write_raster(tmp_path / "rocks.tif", rocks)
    grid = write_raster(
        tmp_path / "grid.tif", np.ones((60, 90), bool), transform=(LEFT + 700, CELL, 0, TOP - 1100, 0, -CELL)
    )
    for options, chosen in (
        ({"CLASSES": "2"}, rocks == 2),
        ({"CLASSES": "2, 3"}, rocks > 1),
        ({"ABOVE": 2}, rocks > 2),
    ):
        values = read_raster(run("distance", RASTER=source, GRID=grid, **options)["OUTPUT"])
        np.testing.assert_allclose(values, distance_transform_edt(~chosen)[11:71, 7:97] * CELL, rtol=1e-6)
    run.fails("No cell of 'rocks'.* is above 3", "distance", RASTER=source, GRID=grid, ABOVE=3)
    run.fails("either their classes or a value", "distance", RASTER=source, GRID=grid)
    run.fails("covers the whole grid", "distance", RASTER=source, GRID=grid, ABOVE=0)
    run.fails("one thing to measure to", "distance", GRID=grid)


def test_a_thin_dyke_in_a_finer_raster_is_measured_to_by_name(tmp_path, grid):
    fine = write_raster(tmp_path / "fine.tif", np.ones((200, 300), bool), transform=(LEFT, 20, 0, TOP, 0, -20))
    dyke = write_features(
        tmp_path / "dyke.gpkg", [box(0, 0, 40, 60), box(0, 10, 40, 0.2)], unit=["granite", "dolerite"]
    )
    result = pm.distance(pm.rasterize(dyke, fine, field="unit"), grid, classes="Dolerite")
    np.testing.assert_allclose(read_raster(result.path), np.abs(np.indices((40, 60))[1] - 10) * CELL)
    (band,) = open_bands(result.path)
    assert (band.name, band.metadata["unit"]) == ("Distance to dolerite", "m")
