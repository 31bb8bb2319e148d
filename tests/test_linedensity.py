import numpy as np
import pytest
import support
from osgeo import gdal, ogr, osr
from support import CELL, LEFT, TOP, box, read_raster, write_features, write_raster

CELL_KM2 = (CELL / 1000) ** 2


def line(*vertices, kind="LINESTRING", extra=""):
    """WKT from columns and rows of the default grid."""
    return f"{kind} ({', '.join(f'{LEFT + x * CELL} {TOP - y * CELL}{extra}' for x, y in vertices)})"


def random_lines(count, seed=0):
    return [line(*path) for path in np.random.default_rng(seed).uniform(-5, 65, (count, 3, 2)).tolist()]


@pytest.fixture
def density(run, tmp_path):
    grid = write_raster(tmp_path / "grid.tif", np.ones((50, 60), np.uint8))

    def density(geometries, crs=support.UTM, **options):
        lines = write_features(tmp_path / f"lines{len(list(tmp_path.iterdir()))}.gpkg", geometries, crs)
        return read_raster(run("linedensity", **{"INPUT": lines, "GRID": grid, **options})["OUTPUT"])

    density.grid = grid
    return density


def test_cells_sum_to_murchisons_faults(run, murchison):
    values = read_raster(run("linedensity", INPUT=murchison["faults"], GRID=murchison["grid"])["OUTPUT"])
    assert np.nansum(values) * 0.25 == pytest.approx(3403.26, rel=1e-3)
    assert np.array_equal(np.isnan(values), np.isnan(read_raster(murchison["grid"])))


@pytest.mark.parametrize("radius", [0, 60, 730])
def test_lengths_are_those_that_geos_clips(density, radius):
    lines = random_lines(25)
    values, geometries = density(lines, RADIUS=radius), [ogr.CreateGeometryFromWkt(wkt) for wkt in lines]
    for row, column in np.random.default_rng(1).integers((50, 60), size=(60, 2)).tolist():
        centre = ogr.CreateGeometryFromWkt(line((column + 0.5, row + 0.5), kind="POINT"))
        area = centre.Buffer(radius, 500) if radius else ogr.CreateGeometryFromWkt(box(row, column, 1, 1))
        metres = sum(geometry.Intersection(area).Length() for geometry in geometries)
        assert values[row, column] == pytest.approx(1000 * metres / area.GetArea(), rel=2e-4, abs=1e-5)


def test_a_line_along_cell_edges_counts_once(density):
    assert density([line((3, 4), (13, 4), (13, 9), (18, 14))]).sum() * CELL_KM2 == pytest.approx(1.5 + 0.5 * 2**0.5)


def test_a_strike_range_takes_segments_not_features(density):
    bent = [line((1.5, 30.5), (1.5, 10.5), (31.5, 10.5))]
    assert density(bent, STRIKE_FROM=160, STRIKE_TO=20).sum() * CELL_KM2 == pytest.approx(2)
    assert density(bent, STRIKE_FROM=70, STRIKE_TO=110).sum() * CELL_KM2 == pytest.approx(3)


def test_a_contact_between_polygons_counts_once_whatever_their_vertices(density):
    assert density([box(5, 5, 20, 10), box(5, 15, 10, 10), box(15, 15, 10, 10)]).sum() * CELL_KM2 == pytest.approx(11)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ([[(1, 1), (10, 10)], [(1, 10), (10, 1)]], 1),
        ([[(1, 1), (5.5, 5.5)], [(5.5, 5.5), (10, 10)], [(1, 10), (5.5, 5.5)], [(10, 1), (5.5, 5.5)]], 1),
        ([[(1, 1), (10, 10)], [(1, 10), (10, 1)], [(5.5, 0.7), (5.5, 12)]], 1),
        ([[(1, 1), (10, 10)], [(1, 10), (5.5, 5.5)]], 1),
        ([[(1, 1), (10, 10), (10, 1), (1, 10)]], 1),
        ([[(1, 1), (10, 10)], [(10, 10), (1, 1)], [(1, 10), (10, 1)]], 1),
        ([[(1, 1), (5, 5)], [(5, 5), (9, 3)], [(12, 8), (9, 3.00001)]], 0),
        ([[(1, 1), (7, 7)], [(4, 4), (10, 10)]], 0),
        ([[(1, 1), (10, 10)], [(1, 10), (5.49, 5.51)]], 0),
        ([[(1, 1), (10, 1), (10, 10), (1, 1)]], 0),
    ],
    ids=["cross", "noded", "three", "abutting", "loop", "repeated", "pieces", "overlap", "near miss", "ring"],
)
def test_what_an_intersection_is(density, paths, expected):
    counts = density([line(*path) for path in paths], MEASURE="intersections") * CELL_KM2
    assert counts.sum() == pytest.approx(expected)
    assert counts[5, 5] == pytest.approx(expected)


def test_planted_crossings_are_counted_exactly_however_the_lines_are_cut(density):
    random = np.random.default_rng(2)
    xs, ys = random.uniform(1, 59, 30), random.uniform(1, 49, 20)
    stops = [-1, *np.sort(random.uniform(0, 60, 7)), 61]
    lines = [line((x, -1), (x, 51)) for x in xs] + [line((a, y), (b, y)) for y in ys for a, b in zip(stops, stops[1:])]
    x, y = (axis.ravel() for axis in np.meshgrid(xs, ys))
    planted = np.histogram2d(y, x, (np.arange(51), np.arange(61)))[0]
    assert density(lines, MEASURE="intersections") * CELL_KM2 == pytest.approx(planted)
    rows, columns = np.indices((50, 60))[..., None] + 0.5
    within = (np.hypot(rows - y, columns - x) <= 4).sum(axis=2)
    assert density(lines, MEASURE="intersections", RADIUS=400) * np.pi * 0.16 == pytest.approx(within)


def test_random_lines_cross_as_often_as_geos_says(density):
    lines = [line(*path) for path in np.random.default_rng(3).uniform(0, 50, (80, 2, 2)).tolist()]
    geometries = [ogr.CreateGeometryFromWkt(wkt) for wkt in lines]
    expected = sum(a.Intersects(b) for index, a in enumerate(geometries) for b in geometries[:index])
    assert density(lines, MEASURE="intersections").sum() * CELL_KM2 == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["length", "intersections"])
@pytest.mark.parametrize("radius", [0, 900])
def test_many_tiles_equal_one(density, small_tiles, measure, radius):
    whole = density(random_lines(40), MEASURE=measure, RADIUS=radius)
    small_tiles()
    assert np.array_equal(density(random_lines(40), MEASURE=measure, RADIUS=radius), whole)


@pytest.mark.parametrize(
    ("wkt", "km"),
    [
        (line((1, 1.5), (11, 1.5), kind="LINESTRING ZM", extra=" 900 7"), 1),
        (f"MULTILINESTRING ({line((1, 1.5), (11, 1.5), kind='')}, {line((1, 5.5), (21, 5.5), kind='')})", 3),
        (line((10, 20), (20, 10), (30, 20), kind="CIRCULARSTRING"), np.pi),
        (f"POLYGON ({line((1, 1), (5, 4), (5, 1), (1, 4), (1, 1), kind='')})", 1.6),
    ],
    ids=["ZM", "multipart", "curve", "bow tie"],
)
def test_odd_geometries(density, wkt, km):
    assert density([wkt, None]).sum() * CELL_KM2 == pytest.approx(km, rel=1e-4)


def reprojected(lines, crs):
    convert = osr.CoordinateTransformation(support.spatial_reference(support.UTM), support.spatial_reference(crs))
    geometries = [ogr.CreateGeometryFromWkt(wkt) for wkt in lines]
    assert not any(geometry.Transform(convert) for geometry in geometries)
    return [geometry.ExportToWkt() for geometry in geometries]


def test_lines_in_another_crs(density):
    lines = random_lines(10)
    moved = density(reprojected(lines, "EPSG:4326"), "EPSG:4326", RADIUS=800)
    assert moved == pytest.approx(density(lines, RADIUS=800), abs=0.03)
    abutting = ["LINESTRING (117.001 -27.14, 117.051 -27.14)", "LINESTRING (117.02 -27.14, 117.02 -27.15)"]
    assert density(abutting, "EPSG:4326", MEASURE="intersections").sum() * CELL_KM2 == pytest.approx(1)


@pytest.mark.parametrize("radius", [0, 1500])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "+proj=utm +zone=50 +south +datum=WGS84 +units=ft"])
def test_grids_that_are_not_in_metres(density, tmp_path, crs, radius):
    from prospectivity.core.raster.band import open_bands

    grid = tmp_path / "other.tif"
    gdal.Warp(str(grid), density.grid, dstSRS=crs)
    cell_km2 = np.multiply(*open_bands(grid)[0].grid.cell_metres)[:, None] / 1e6
    values = density([line((20, 18), (32, 34), (42, 34))], GRID=grid, RADIUS=radius)
    assert (values * cell_km2).sum() == pytest.approx(3, rel=2e-3)


def test_bad_input(run, density, tmp_path):
    def fails(pattern, geometries, crs=support.UTM, **options):
        lines = write_features(tmp_path / f"bad{len(list(tmp_path.iterdir()))}.gpkg", geometries, crs)
        run.fails(pattern, "linedensity", INPUT=lines, GRID=density.grid, **options)

    north = [line((1, 1), (1, 9))]
    fails("no features", [])
    fails("no strike", [line((1, 1), kind="POINT")], STRIKE_FROM=80, STRIKE_TO=100)
    fails("not kilometres", north, RADIUS=2)
    fails("strikes from 80° to 100°", north, STRIKE_FROM=80, STRIKE_TO=100)
    fails("CRS of both", [line((-900, 1), (-900, 9))])
    fails("CRS of both", north, "EPSG:4326")
    fails("CRS of both", [line((1, 1), (1, 1))])


@pytest.mark.parametrize(
    ("crs", "transform", "radius", "measure"),
    [
        (support.UTM, (LEFT, 20, 0, TOP, 0, -25), 1000, "length"),
        (support.UTM, (LEFT, 20, 0, TOP, 0, -20), 3000, "length"),
        (support.UTM, (LEFT, 20, 0, TOP, 0, -20), 1500, "intersections"),
        ("EPSG:4326", (117, 0.0003, 0, -27.12, 0, -0.0003), 1200, "length"),
    ],
)
def test_a_wide_radius_agrees_with_exact_clipping(density, tmp_path, monkeypatch, crs, transform, radius, measure):
    module = "prospectivity.core.tasks.prepare"
    grid = write_raster(tmp_path / "fine.tif", np.ones((150, 280), np.uint8), crs=crs, transform=transform)
    options = {"GRID": grid, "RADIUS": radius, "MEASURE": measure}
    monkeypatch.setattr(f"{module}.linedensity.FEW_PAIRS", np.inf)
    exact = density(random_lines(30), **options)
    for name in ("linedensity.FEW_PAIRS", "linedensity.FEW_PAIRS_PER_CELL"):
        monkeypatch.setattr(f"{module}.{name}", 0)
    monkeypatch.setattr(f"{module}.widedensity.BLOCK", 64)
    wide = density(random_lines(30), **options)
    assert wide.mean() == pytest.approx(exact.mean(), rel=1e-3)
    assert 0 < np.abs(wide - exact).mean() < 0.005 * exact.mean()
    assert np.abs(wide - exact).max() < 0.03 * exact.max()
    assert not density([line((0, 0), (1, 1))], **options)[-1, -1]
