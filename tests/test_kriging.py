"""Ordinary kriging against gstat, and on fields with a known variogram."""

import numpy as np
import pytest
import support
from osgeo import gdal
from support import read_raster, read_text, reference, write_features, write_raster

from prospectivity.core.gridding.variogram import MODELS, Variogram, experimental_variogram, fit_variogram
from prospectivity.core.tasks.prepare.interpolate import interpolate

# The field, whether on logarithms, the cell size, and gstat's leave-one-out error
SURVEYS = {"meuse": ("zinc", True, 40, 0.39180), "walker": ("V", False, 5, 181.956)}


def columns(survey, name, wanted):
    return np.loadtxt(reference(f"kriging/{survey}/{name}.csv"), delimiter=",", skiprows=1, usecols=wanted, ndmin=2).T


@pytest.fixture(params=SURVEYS)
def survey(request, tmp_path):
    """The tool's parameters, gstat's error, and gstat's estimates and variances as rasters."""
    field, log, cell, error = SURVEYS[request.param]
    x, y, *results = columns(request.param, "ordinary_kriging", range(4))
    rows, across = ((y.max() - y) / cell).astype(int), ((x - x.min()) / cell).astype(int)
    expected = np.full((2, rows.max() + 1, across.max() + 1), np.nan)
    expected[:, rows, across] = results
    transform = (x.min() - cell / 2, cell, 0, y.max() + cell / 2, 0, -cell)
    grid = write_raster(tmp_path / "grid.tif", np.isfinite(expected[0]), 0, None, transform)
    samples = reference(f"kriging/{request.param}/samples.csv")
    return (
        request.param,
        {"INPUT": samples, "FIELD": field, "LOG": log, "GRID": grid, "METHOD": "kriging"},
        error,
        expected,
    )


def test_with_gstats_variogram_it_matches_gstat(run, survey):
    name, parameters, error, expected = survey
    (nugget, sill), (_, reach) = columns(name, "model", (1, 2))
    variogram = {"NUGGET": float(nugget), "SILL": float(sill), "RANGE": float(reach)}
    found = run("interpolate", **parameters, **variogram, NEIGHBOURS=500, MAX_DISTANCE=5000, STD=True)
    estimates = read_raster(found["OUTPUT"])
    np.testing.assert_allclose(np.log(estimates) if parameters["LOG"] else estimates, expected[0], rtol=1e-6, atol=1e-5)
    np.testing.assert_allclose(read_raster(found["STD"]) ** 2, expected[1], rtol=1e-6, atol=1e-6)
    assert found["RMSE"] == pytest.approx(error, rel=2e-5)


@pytest.mark.parametrize("neighbours", [12, 500])
def test_our_own_fit_predicts_as_well_as_gstats(run, survey, neighbours):
    _, parameters, error, _ = survey
    assert run("interpolate", **parameters, NEIGHBOURS=neighbours)["RMSE"] == pytest.approx(error, rel=0.02)


@pytest.fixture
def striped(tmp_path):
    """A field whose range towards 60° east of the grid's north is four times that across it, and its grid."""
    random = np.random.default_rng(0)
    xy = random.uniform(0, 6000, (700, 2))
    along, across = np.array([[np.sin(np.pi / 3), np.cos(np.pi / 3)], [np.cos(np.pi / 3), -np.sin(np.pi / 3)]]) @ xy.T
    covariance = np.exp(-3 * np.hypot(along - along[:, None], 4 * (across - across[:, None])) / 3000)
    values = 50 + np.linalg.cholesky(covariance) @ random.normal(size=len(xy))
    places = [f"POINT ({support.LEFT + x} {support.TOP - 6000 + y})" for x, y in xy]
    samples = write_features(tmp_path / "soil.gpkg", places, Cu=values.tolist())
    return samples, write_raster(tmp_path / "grid.tif", np.ones((60, 60), np.uint8))


@pytest.mark.parametrize("crs", [support.UTM, "EPSG:4326", "EPSG:3577"])
def test_anisotropy_is_found_from_true_north_on_any_grid(striped, tmp_path, crs):
    samples, grid = striped
    gdal.Warp(str(tmp_path / "other.tif"), grid, dstSRS=crs).FlushCache()
    plain, directed = (
        interpolate(samples, tmp_path / "other.tif", fields="Cu", method="kriging", anisotropy=switch)
        for switch in (False, True)
    )
    variogram = directed.elements[0].kriging.variogram
    assert variogram.azimuth == pytest.approx(60, abs=5) and 2.5 <= variogram.ratio <= 6
    assert directed.rmse < 0.93 * plain.rmse


def test_a_moving_neighbourhood_solves_the_textbook_system_in_any_tiling(run, striped, small_tiles):
    samples, grid = striped
    variogram = {"NUGGET": 0.1, "SILL": 1, "RANGE": 2000, "VARIOGRAM": "exponential", "AZIMUTH": 90, "RATIO": 2}
    found = run(
        "interpolate", INPUT=samples, FIELD="Cu", GRID=grid, METHOD="kriging", **variogram, STD=True, REPORT=True
    )
    assert "towards 90°, and 1,000 m across" in read_text(found["REPORT"])

    small_tiles()
    own = Variogram(0.1, 1, 2000, "exponential", 90, 2)
    tiled = interpolate(samples, grid, fields="Cu", method="kriging", variogram=own)
    np.testing.assert_array_equal(read_raster(tiled.written.path), read_raster(found["OUTPUT"]))

    places = tiled.elements[0].places
    offsets = (places.xy - [support.LEFT + 2050, support.TOP - 1050]) * [1, 2]
    nearest = np.argsort(np.hypot(*offsets.T))[:12]
    points = np.vstack([offsets[nearest], [0, 0]])
    covariances = np.exp(-3 * np.linalg.norm(points - points[:, None], axis=2) / 2000) + 0.1 * np.eye(13)
    system, target = np.ones((13, 13)), np.append(covariances[12, :12], 1)
    system[:12, :12], system[12, 12] = covariances[:12, :12], 0
    weights = np.linalg.solve(system, target)
    assert read_raster(found["OUTPUT"])[10, 20] == pytest.approx(weights[:12] @ places.values[nearest], abs=1e-3)
    assert read_raster(found["STD"])[10, 20] ** 2 == pytest.approx(1.1 - weights @ target, abs=1e-3)


@pytest.mark.parametrize("in_line", [False, True])
def test_constant_values_and_a_single_traverse(tmp_path, in_line):
    rows = np.full(30, 20) if in_line else np.random.default_rng(0).integers(40, size=30)
    samples = support.write_deposits(tmp_path / "s.gpkg", rows, np.arange(30), same=[7.0] * 30, rising=list(range(30)))
    grid = write_raster(tmp_path / "grid.tif", np.ones((40, 30), np.uint8))
    result = interpolate(samples, grid, fields=["same", "rising"], method="kriging", max_distance=9000, anisotropy=True)
    assert read_raster(result.written.path) == pytest.approx(7)
    assert read_raster(result.written.path, 2)[rows, np.arange(30)] == pytest.approx(np.arange(30), abs=1e-4)


def test_a_few_twin_samples_do_not_decide_the_variogram():
    rows = support.read_table(support.reference("assays/tellus_au_pge.csv"))
    by_place = {(float(row["Easting"]), float(row["Northing"])): float(row["Pd"]) for row in rows if row["Pd"]}
    lags = experimental_variogram(np.array(list(by_place)), np.log(list(by_place.values())), np.eye(2))
    for model in MODELS:
        fitted = fit_variogram(lags, model)
        assert fitted.range > 2 * lags.spacing and fitted.nugget > fitted.sill
