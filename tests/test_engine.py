"""Seeded properties of the engine's building blocks, and the engine without QGIS."""

import pickle
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from support import read_raster

from prospectivity.core.counting.binning import Classes, just_below
from prospectivity.core.counting.cells import Cells, tally
from prospectivity.core.counting.conditions import merge_conditions, unique_conditions
from prospectivity.core.counting.search import Search
from prospectivity.core.geometry.nearest import Lines, nearest_distances
from prospectivity.core.raster import scratch
from prospectivity.core.raster.align import align
from prospectivity.core.raster.band import Band
from prospectivity.core.raster.grid import Grid, Window
from prospectivity.core.raster.job import Job
from prospectivity.core.raster.prediction import predict
from prospectivity.core.raster.shapes import Points
from prospectivity.core.raster.stack import build_stack
from prospectivity.core.raster.survey import lattice, survey_stack
from prospectivity.core.raster.writing import RasterOutput
from prospectivity.core.wofe.fit import Settings, fit_wofe

TYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "int64", "float32", "float64")


def awkward_values(random, dtype):
    if np.dtype(dtype).kind != "f":
        limits = np.iinfo(dtype)
        reach = int(min(limits.max, 10 ** random.uniform(1, 10)))
        return np.r_[random.integers(max(limits.min, -reach), reach, 6001), limits.min, limits.max].astype(dtype)
    values = random.choice([0, 5e4, -3]) + random.standard_normal(6001) * 10 ** random.uniform(-30, 30)
    values = [values, np.abs(values), np.round(random.normal(0, 9, 6001)), random.lognormal(0, 9, 6001)][
        random.integers(4)
    ]
    return np.r_[values, 0.0, -0.0, 1e-45, np.inf, -np.inf].astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_search_equals_searchsorted(dtype):
    random = np.random.default_rng(0)
    for _ in range(60):
        values = awkward_values(random, dtype)
        picked = random.choice(values[np.isfinite(values)], random.choice([1, 2, 30, 300])).astype(float)
        edges = np.unique([picked, just_below(picked), picked * 1.0000001 + 0.5][random.integers(3) :])
        search = pickle.loads(pickle.dumps(Search(edges)))
        np.testing.assert_array_equal(search(values), np.searchsorted(edges, values.astype(float)))


@pytest.mark.parametrize("dtype", TYPES)
def test_classes_match_exactly_and_the_rest_is_missing(dtype):
    random = np.random.default_rng(1)
    for _ in range(30):
        values = awkward_values(random, dtype)
        known = np.unique(random.choice(values[np.isfinite(values)], random.choice([1, 2, 30, 300])).astype(float))
        missing, codes = random.random(values.size) < 0.1, {value: code for code, value in enumerate(known.tolist())}
        expected = np.where(missing, len(known), [codes.get(float(value), len(known)) for value in values])
        np.testing.assert_array_equal(Classes(known).codes(Cells(values, missing)), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_whole_number_classes_stored_as_floats(dtype):
    values = np.tile(np.array([-2, -0.0, 1, 7, 7.5, 99, 8, 3e9, -3e9, np.inf], dtype), 500)
    codes = Classes([-2, 0, 1, 7, 99]).codes(Cells(values))
    np.testing.assert_array_equal(codes, np.tile([0, 1, 2, 3, 5, 4, 5, 5, 5, 5], 500))


def test_tally_of_many_bytes():
    codes = np.random.default_rng(2).integers(37, size=300_001).astype(np.uint8)
    np.testing.assert_array_equal(tally(codes, 40), np.bincount(codes, minlength=40))


@pytest.mark.parametrize("sizes", [[3, 4], [200, 200, 200], [250] * 12])
def test_conditions_of_parts_merge_to_those_of_the_whole(sizes):
    codes = np.random.default_rng(3).integers(0, sizes, (50, len(sizes))).astype(np.uint8).repeat(7, axis=0)
    parts = [unique_conditions(part.T, sizes, None) for part in np.array_split(codes, 9)]
    merged = merge_conditions(parts, sizes, 50)
    assert dict(zip(zip(*merged.codes), merged.area)) == Counter(map(tuple, codes))
    assert merge_conditions(parts, sizes, 5) is None


def test_the_sample_lattice_is_even_and_ignores_tiling():
    whole = set(zip(*lattice(Window(0, 0, 128, 192), 64)))
    tiles = Grid(0, 0, 1, 1, 192, 128).tiles(20, 50)
    assert whole == {(r + tile.row, c + tile.column) for tile in tiles for r, c in zip(*lattice(tile, 64))}
    assert set(Counter(column for _, column in whole).values()) == {2}


def test_pruning_never_drops_the_nearest_segment():
    random = np.random.default_rng(4)
    rows, columns = np.indices((45, 70))
    for _ in range(25):
        start = random.normal(30, 10 ** random.uniform(0, 3), (2, random.integers(1, 200)))
        lines = Lines.between(start, start + random.normal(0, random.choice([0, 1, 30]), start.shape))
        offsets = lines.offsets(np.arange(start.shape[1])[:, None, None], [2.0 * rows, 0.7 * columns])
        found = nearest_distances(lines, lambda r, c: [2.0 * r, 0.7 * c], (45, 70), (2, 0.7))
        np.testing.assert_allclose(found, np.hypot(*offsets).min(axis=0), atol=1e-9)


def test_arrays_give_one_result_on_any_executor_and_tiling(tmp_path):
    random, grid = np.random.default_rng(5), Grid(120, -25, 0.001, 0.001, 640, 500, "EPSG:4326")
    bands = [Band.from_array(name, np.ma.masked_less(random.normal(size=(500, 640)), -2), grid) for name in "abc"]
    deposits = Points(random.uniform([120, -25.5], [120.6, -25], (90, 2)))

    def posterior(name, **how):
        with Job(**how) as job:
            survey = survey_stack(job, build_stack(job, continuous=bands), deposits)
            model = fit_wofe(survey.training(job), Settings("graded")).model
            predict(job, survey, model, {("probability",): RasterOutput(tmp_path / name, ["Posterior"])})
        return read_raster(tmp_path / name)

    expected = posterior("one.tif", threads=1)
    np.testing.assert_array_equal(posterior("many.tif", threads=5, tile_shape=(48, 100)), expected)
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        np.testing.assert_array_equal(posterior("apart.tif", executor=processes), expected)


@pytest.mark.parametrize("allowance", [0, 20_000, 1 << 30])
def test_remembered_tiles_equal_decoded_ones(monkeypatch, allowance):
    monkeypatch.setattr(scratch, "MOST_BYTES", allowance)
    random, grid = np.random.default_rng(6), Grid(0, 0, 1, 1, 90, 50)
    values = np.ma.array(random.integers(-5, 300, (50, 90), np.int32), mask=random.random((50, 90)) < 0.01)
    plain = align(Band.from_array("codes", values, grid), grid)
    with Job() as job:
        remembered, tiles = scratch.Remembered(plain, job.scratch), grid.tiles(7, 11)
        for _ in range(2):
            for window, cells in zip(tiles, job.map(remembered.read, tiles)):
                assert cells.values.dtype == np.int32
                np.testing.assert_array_equal(cells.floats(), plain.read(window).floats())
