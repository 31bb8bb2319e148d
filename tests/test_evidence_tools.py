"""Study grid, rasterize and distance."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from pytest import approx
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransformContext, QgsDistanceArea, QgsPointXY
from support import CELL, LEFT, TOP, box, read_raster, spatial_reference, write_features, write_raster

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
