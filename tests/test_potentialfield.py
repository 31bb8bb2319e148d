import numpy as np
import pytest
from exact_fields import dipole, point_mass, transforms
from osgeo import gdal, osr
from scipy import ndimage
from support import CELL, TOP, read_raster, reference, spatial_reference, write_raster

from prospectivity.core.geophysics.potential import TRANSFORMS
from prospectivity.core.raster import wavelengths
from prospectivity.core.raster.band import open_bands

SIDE, DEPTH, HEIGHT, LEVEL = 128, 800, 500, 50_000
ROWS, COLUMNS = np.indices((SIDE, SIDE))
EAST, NORTH = (COLUMNS - 63.7) * CELL, (64 - ROWS) * CELL
MERIDIAN = (500_000 - 64 * CELL, CELL, 0, TOP, 0, -CELL)  # where the grid's north is true north
INNER = np.s_[16:-16, 16:-16]


@pytest.fixture
def transformed(run, tmp_path):
    def transformed(values, field=(90, 0), **raster):
        if not isinstance(values, str):
            path = tmp_path / f"survey{len(list(tmp_path.iterdir()))}.tif"
            values = write_raster(path, values, **{"transform": MERIDIAN, **raster})
        options = dict(zip(("INCLINATION", "DECLINATION", "HEIGHT"), (*field, HEIGHT)))
        result = run("potentialfield", INPUT=values, TRANSFORM=list(TRANSFORMS), **options)["OUTPUT"]
        return {name: read_raster(result, band) for band, name in enumerate(TRANSFORMS, 1)}

    return transformed


def assert_exact(results, field, east, north, depth=DEPTH, level=0):
    """Within 1 % of the range. The tilt is an angle between gradients, so it is tested where there are some."""
    for name, expected in transforms(field, east, north, depth, HEIGHT).items():
        if name == "reduction_to_pole" and field is point_mass:
            continue
        errors = np.abs(results[name] - expected - (level if name in ("reduction_to_pole", "upward") else 0))
        errors = errors[np.hypot(east, north) < 2.5 * depth] if name == "tilt" else errors[INNER]
        assert np.nanmax(errors) < 0.01 * np.ptp(expected), name


@pytest.mark.parametrize("direction", [None, (60, 15), (-55, -20), (-25, 170)])
@pytest.mark.parametrize("ragged", [False, True])
def test_exact_fields(transformed, direction, ragged):
    field = dipole(*direction) if direction else point_mass
    gaps = ragged & ((ROWS + COLUMNS < 70) | (np.hypot(ROWS - 90, COLUMNS - 90) < 5))
    results = transformed(np.where(gaps, np.nan, LEVEL + field(EAST, NORTH, DEPTH)), direction or (90, 0))
    assert_exact(results, field, EAST, NORTH, level=LEVEL)
    assert all(np.array_equal(np.isnan(values), gaps) for values in results.values())


def test_a_regional_slope_has_a_gradient_and_no_sources(transformed):
    slope = np.where(ROWS + COLUMNS < 70, np.nan, LEVEL + 0.03 * EAST - 0.04 * NORTH)
    results = transformed(slope, (-50, 5))
    np.testing.assert_allclose(results["horizontal_gradient"], slope * 0 + 0.05, rtol=1e-5)
    np.testing.assert_allclose(results["vertical_derivative"], slope * 0, atol=1e-6)
    np.testing.assert_allclose(results["upward"], slope, rtol=1e-6)


@pytest.mark.parametrize(
    ("crs", "place", "cells"),
    [
        ("EPSG:4326", (20, 60), (0.0015, 0.001)),
        ("EPSG:3857", (20, -50), (150, 150)),
        ("EPSG:2229", (-118, 34), (300, 300)),
        ("EPSG:3413", (-5, 70), (100, 100)),
    ],
    ids=["degrees", "mercator", "feet", "north at 40°"],
)
def test_metres_and_true_north_on_any_crs(transformed, crs, place, cells):
    local = spatial_reference(f"+proj=aeqd +lon_0={place[0]} +lat_0={place[1]} +datum=WGS84")
    x, y, _ = osr.CoordinateTransformation(local, spatial_reference(crs)).TransformPoint(0, 0)
    placement = (x - 64 * cells[0], cells[0], 0, y + 64 * cells[1], 0, -cells[1])
    centres = np.column_stack([x + (COLUMNS.ravel() - 63.5) * cells[0], y - (ROWS.ravel() - 63.5) * cells[1]])
    offsets = osr.CoordinateTransformation(spatial_reference(crs), local).TransformPoints(centres.tolist())
    east, north, _ = np.array(offsets).T.reshape(3, SIDE, SIDE)
    field = dipole(50, 10)
    assert_exact(transformed(field(east, north, DEPTH), (50, 10), crs=crs, transform=placement), field, east, north)


def test_cells_narrow_across_a_country_in_degrees(transformed):
    """From 30° to 50°, with a source near the southern end, where cells are 11 % wider than in the middle."""
    rows, columns = np.indices((400, 100))
    latitudes = 50 - (rows + 0.5) * 0.05
    east, north = (columns - 50) * 0.05 * 111_420 * np.cos(np.radians(latitudes)), (latitudes - 32.5) * 110_900
    results = transformed(point_mass(east, north, 40_000), crs="EPSG:4326", transform=(0, 0.05, 0, 50, 0, -0.05))
    assert_exact(results, point_mass, east, north, 40_000)


@pytest.mark.parametrize("inclination", [0, -5, 10])
def test_reduction_to_the_pole_near_the_equator(transformed, run, inclination):
    noise = np.random.default_rng(0).normal(0, 1, EAST.shape)
    reduced = transformed(dipole(inclination, 0)(EAST, NORTH, DEPTH) + noise, (inclination, 0))["reduction_to_pole"]
    at_pole = dipole(90, 0)(EAST, NORTH, DEPTH)
    assert np.hypot(EAST, NORTH).ravel()[reduced.argmax()] < 2 * CELL
    assert np.corrcoef(reduced.ravel(), at_pole.ravel())[0, 1] > 0.85
    assert np.abs(reduced).max() < at_pole.max()
    assert "analytic signal" in run.log


def test_harmonica_on_mull(transformed):
    """Its derivative, and so its tilt, is positive upward. Its horizontal slopes are cruder, and its mean is 0."""
    results = transformed(reference("magnetics/mull/tmi.tif"), (70, -11, 1000))
    for name, file, sign, tolerance in [
        ("reduction_to_pole", "rtp", 1, 0.05),
        ("vertical_derivative", "derivative_upward", -1, 0.005),
        ("upward", "upward_1000m", 1, 0.01),
        ("analytic_signal", "total_gradient", 1, 0.13),
        ("tilt", "tilt", -1, 0.12),
    ]:
        expected = sign * read_raster(reference(f"magnetics/mull/harmonica_{file}.tif"))[INNER]
        assert np.std(results[name][INNER] - expected) < tolerance * expected.std(), name


def test_oasis_montajs_reduction_to_the_pole(transformed):
    table = np.genfromtxt(reference("magnetics/montaj/grids.csv"), delimiter=",", names=True)
    survey, expected = (table[column].reshape(56, 56).T[::-1] for column in ("filter_data", "filter_rtp"))
    errors = (transformed(survey, (60, 45))["reduction_to_pole"] - expected)[8:-8, 8:-8]
    assert np.sqrt(np.mean(errors**2)) < 0.02 * np.ptp(expected)


def test_a_large_grid_in_tiles_equals_the_whole(transformed, monkeypatch):
    """Sources of every size. They die out towards the outline, beyond which any two guesses would differ."""
    random, (rows, columns) = np.random.default_rng(0), np.indices((700, 800))
    values = sum(size**1.5 * ndimage.gaussian_filter(random.normal(size=rows.shape), size) for size in (2, 8, 32))
    values *= np.clip((310 - np.hypot(rows - 380, columns - 450)) / 50, 0, 1)
    gaps = rows + columns < 300
    values = np.where(gaps, np.nan, LEVEL + 100 * values + columns).astype(np.float32)
    whole = transformed(values, (-50, 10))
    monkeypatch.setattr(wavelengths, "MOST_AT_ONCE", 70_000)
    tiled = transformed(values, (-50, 10), options=["COMPRESS=LZW"])
    for name in set(TRANSFORMS) - {"tilt"}:
        tolerance = 0.0025 * np.ptp(whole[name][~gaps])
        np.testing.assert_allclose(tiled[name][INNER], whole[name][INNER], rtol=0, atol=tolerance)


def test_names_units_and_the_study_grid(run, tmp_path):
    path = write_raster(tmp_path / "TMI.tif", point_mass(EAST, NORTH, DEPTH), transform=MERIDIAN)
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetUnitType("nT")
    del dataset
    grid = write_raster(tmp_path / "grid.tif", np.ones((20, 32)), transform=(MERIDIAN[0], 400, 0, TOP, 0, -400))
    fine = run("potentialfield", INPUT=path)["OUTPUT"]
    coarse = run("potentialfield", INPUT=path, TRANSFORM="vertical_derivative,4,upward", GRID=grid)["OUTPUT"]
    assert [(band.name, band.unit) for band in open_bands(coarse)] == [
        ("TMI, vertical derivative", "nT/m"),
        ("TMI, tilt", "rad"),
        ("TMI, continued up 1,000 m", "nT"),
    ]
    means = read_raster(fine)[:80].reshape(20, 4, 32, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(read_raster(coarse), means, atol=1e-6)


def test_bad_input(run, tmp_path):
    path = write_raster(tmp_path / "survey.tif", point_mass(EAST, NORTH, DEPTH))
    run.fails("needs the inclination", "potentialfield", INPUT=path, TRANSFORM=["reduction_to_pole"], INCLINATION=60)
    run.fails("only upward", "potentialfield", INPUT=path, TRANSFORM=["upward"], HEIGHT=0)
    run.fails("must be one of", "potentialfield", INPUT=path, TRANSFORM=["rtp"])
    run.fails("has no data", "potentialfield", INPUT=write_raster(tmp_path / "empty.tif", EAST * np.nan))
    run.fails("8 a side", "potentialfield", INPUT=write_raster(tmp_path / "line.tif", EAST[:2]))
    world = write_raster(tmp_path / "world.tif", EAST, crs="EPSG:4326", transform=(0, 1, 0, 85, 0, -1))
    run.fails("so many latitudes", "potentialfield", INPUT=world)
