"""Contacts, and the intersections, bends and tips of faults."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from pytest import approx
from support import CELL, LEFT, TOP, box, read_raster, read_table, write_features, write_raster


def line(*vertices):
    """WKT from columns and rows of the default grid."""
    return f"LINESTRING ({', '.join(f'{LEFT + x * CELL} {TOP - y * CELL}' for x, y in vertices)})"


def read_shapes(path):
    source = ogr.Open(str(path))
    return [(feature.items(), feature.GetGeometryRef().Clone()) for feature in source.GetLayer()]


def lengths_in_cells(path):
    totals = {}
    for fields, shape in read_shapes(path):
        pair = fields["unit_1"], fields["unit_2"]
        totals[pair] = totals.get(pair, 0) + shape.Length() / CELL
    return totals


@pytest.fixture
def grid(tmp_path):
    return write_raster(tmp_path / "grid.tif", np.ones((40, 60), bool))


@pytest.fixture
def geology(tmp_path):
    """Granite on two sheets, basalt and shale that end along its edge, a plug drawn on top, and a blank corner."""
    shapes = [box(0, 0, 25, 30), box(25, 0, 15, 30), box(0, 30, 10, 30), box(10, 30, 30, 20), box(10, 50, 30, 10)]
    units = ["granite", "granite", "basalt", "shale", None, "plug"]
    return write_features(tmp_path / "geology.gpkg", [*shapes, box(20, 26, 6, 8)], unit=units)


ALL_CONTACTS = {
    ("basalt", "granite"): 10,
    ("basalt", "shale"): 20,
    ("granite", "plug"): 14,
    ("granite", "shale"): 24,
    ("plug", "shale"): 14,
}


@pytest.mark.parametrize("as_raster", [False, True])
def test_contacts_are_where_different_units_meet(run, geology, grid, small_tiles, as_raster):
    given = {"INPUT": geology, "FIELD": "unit"}
    if as_raster:
        given = {"INPUT": run("rasterize", GRID=grid, **given)["OUTPUT"]}
        small_tiles((16, 16))
    assert lengths_in_cells(run("contacts", **given)["OUTPUT"]) == approx(ALL_CONTACTS)
    of_shale = {("shale", "basalt"): 20, ("shale", "granite"): 24, ("shale", "plug"): 14}
    assert lengths_in_cells(run("contacts", UNITS="Shale", **given)["OUTPUT"]) == approx(of_shale)
    chosen = run("contacts", UNITS="shale, plug", AGAINST="granite", **given)["OUTPUT"]
    assert lengths_in_cells(chosen) == approx({("shale", "granite"): 24, ("plug", "granite"): 14})
    run.fails("no class 'gneiss'", "contacts", UNITS="gneiss", **given)
    run.fails("no contact between plug and basalt", "contacts", UNITS="plug", AGAINST="basalt", **given)


@pytest.mark.parametrize("sliver", [-0.02, 0.02])
def test_slivers_and_overlaps_make_one_contact(run, tmp_path, sliver):
    path = write_features(tmp_path / "sloppy.gpkg", [box(0, 0, 40, 30 - sliver), box(0, 30, 40, 30)], unit=["a", "b"])
    assert lengths_in_cells(run("contacts", INPUT=path, FIELD="unit")["OUTPUT"]) == approx({("a", "b"): 40})


def test_contacts_of_random_polygons_in_degrees_match_geos(run, tmp_path):
    from scipy.spatial import Delaunay

    random = np.random.default_rng(0)
    places = random.uniform([117, -28], [118, -27], (60, 2))
    rings = [places[[*corners, corners[0]]].tolist() for corners in Delaunay(places).simplices]
    shapes = [f"POLYGON (({', '.join(f'{x} {y}' for x, y in ring)}))" for ring in rings]
    units = random.integers(3, size=len(shapes)).tolist()
    path = write_features(tmp_path / "map.gpkg", shapes, "EPSG:4326", unit=units)
    polygons = [(ogr.CreateGeometryFromWkt(wkt), unit) for wkt, unit in zip(shapes, units)]
    shared = [a.Intersection(b) for a, one in polygons for b, other in polygons if one < other and a.Touches(b)]
    expected = sum(edge.Length() for edge in shared if edge.GetDimension() == 1)
    assert sum(lengths_in_cells(run("contacts", INPUT=path, FIELD="unit")["OUTPUT"]).values()) * CELL == approx(
        expected
    )


@pytest.mark.parametrize("strike", [10, 30, 45, 68])
def test_a_rasters_contacts_have_their_true_length_and_strike(run, tmp_path, strike):
    rows, columns = np.indices((200, 200)) - 99.7
    angle = np.radians(strike)
    path = write_raster(tmp_path / "halves.tif", columns * np.cos(angle) + rows * np.sin(angle) > 0)
    ((_, contact),) = read_shapes(run("contacts", INPUT=path)["OUTPUT"])
    assert contact.Length() == approx(200 * CELL / max(np.cos(angle), np.sin(angle)), rel=0.015)
    east, north = np.diff(contact.GetPoints(), axis=0).T
    on_strike = np.abs(np.degrees(np.arctan2(east, north)) % 180 - strike) < 10
    assert np.hypot(east, north)[on_strike].sum() > 0.9 * contact.Length()


def test_contacts_feed_distance_and_density(run, geology, grid):
    lines = run("contacts", INPUT=geology, FIELD="unit", UNITS="basalt", AGAINST="granite")["OUTPUT"]
    assert read_raster(run("distance", INPUT=lines, GRID=grid)["OUTPUT"])[0, [0, 29]].tolist() == [2950, 50]
    assert read_raster(run("linedensity", INPUT=lines, GRID=grid)["OUTPUT"]).sum() / 100 == approx(1)


def test_mistakes_with_contacts(run, tmp_path, geology):
    run.fails("choose the field", "contacts", INPUT=geology, UNITS="granite")
    run.fails("no contact", "contacts", INPUT=write_features(tmp_path / "one.gpkg", [box(0, 0, 5, 5)]))
    survey = write_raster(tmp_path / "survey.tif", np.random.default_rng(0).random((30, 30)))
    run.fails("holds measurements", "contacts", INPUT=survey)


@pytest.fixture
def points_of(run, tmp_path):
    def points_of(lines, crs=None, **options):
        """Columns and rows by kind."""
        path = write_features(tmp_path / f"faults{len(list(tmp_path.iterdir()))}.gpkg", lines)
        if crs:
            gdal.VectorTranslate(f"{path}.gpkg", path, dstSRS=crs).FlushCache()
        output = run("structurepoints", INPUT=f"{path}.gpkg" if crs else path, **options)["OUTPUT"]
        if crs:
            gdal.VectorTranslate(f"{output}.gpkg", output, dstSRS="EPSG:32750").FlushCache()
        places = {}
        for fields, shape in read_shapes(f"{output}.gpkg" if crs else output):
            place = round((shape.GetX() - LEFT) / CELL, 1), round((TOP - shape.GetY()) / CELL, 1)
            places.setdefault(fields["kind"], set()).add(place)
        points_of.table = read_table(output)
        return places

    return points_of


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3857"])
def test_planted_intersections_bends_and_tips(points_of, crs):
    bent_in_two_pieces = [line((0, 20), (30, 20)), line((45, 5), (30, 20))]
    crossing, gentle = line((10, 10), (10, 30)), line((0, 40), (20, 40), (40, 44))
    assert points_of([*bent_in_two_pieces, crossing, gentle], crs) == {
        "intersection": {(10, 20)},
        "bend": {(30, 20)},
        "tip": {(0, 20), (45, 5), (10, 10), (10, 30), (0, 40), (40, 44)},
    }
    rows = {row["kind"]: row for row in points_of.table}
    assert (rows["bend"]["angle"], rows["intersection"]["arms"], rows["tip"]["angle"]) == (approx(45, abs=0.1), 4, None)


def test_the_wobble_of_digitising_is_no_bend_and_a_curve_is_one(points_of):
    x = np.arange(0, 60, 0.25)
    y = np.hypot(x - 30, 1) * 0.6 + np.random.default_rng(1).normal(0, 0.1, len(x))
    ((column, _),) = points_of([line(*zip(x, y))], KIND="bends")["bend"]
    assert column == approx(30, abs=1)
    assert points_of([line((0, 0), (20, 0), (20, 20), (0, 20), (0, 0))]) == {
        "bend": {(0, 0), (20, 0), (20, 20), (0, 20)}
    }


def test_near_misses_meet_within_the_snapping_distance(points_of):
    short, long = line((10, 0), (10, 9.96)), line((20, 0), (20, 10.04))
    lines = [line((0, 10), (30, 10)), line((30.03, 10.01), (40, 10)), short, long]
    assert points_of(lines, SNAP=5) == {
        "intersection": {(10, 10), (20, 10)},
        "tip": {(0, 10), (40, 10), (10, 0), (20, 0)},
    }
    assert points_of(lines, SNAP=0, KIND="intersections") == {"intersection": {(20, 10)}}


def test_a_fault_cut_off_by_the_maps_edge_has_no_tip_there(points_of, tmp_path):
    sheet = write_features(tmp_path / "sheet.gpkg", [box(0, 0, 40, 60)])
    assert points_of([line((0, 10), (30, 10)), line((50, 30), (50, 45))], AREA=sheet) == {"tip": {(30, 10), (50, 30)}}


def test_structure_points_feed_distance_and_density(run, murchison):
    points = run("structurepoints", INPUT=murchison["faults"], KIND="intersections", SNAP=0)["OUTPUT"]
    on_grid = {"GRID": murchison["grid"], "RADIUS": 3000}
    of_points = read_raster(run("linedensity", INPUT=points, **on_grid)["OUTPUT"])
    of_lines = read_raster(run("linedensity", INPUT=murchison["faults"], MEASURE="intersections", **on_grid)["OUTPUT"])
    np.testing.assert_array_equal(of_points, of_lines)
    distances = read_raster(run("distance", INPUT=points, GRID=murchison["grid"])["OUTPUT"])
    np.testing.assert_array_equal(distances <= 3000, of_points > 0)
