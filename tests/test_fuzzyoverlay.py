import re

import numpy as np
import pytest
from support import read_raster, write_raster

from prospectivity.core.belief.fuzzy import OPERATORS


@pytest.fixture
def layers(tmp_path):
    values = np.random.default_rng(0).uniform(-0.1, 1.1, (3, 40, 60)).clip(0, 1).astype(np.float32)
    values[1, :4] = np.nan
    return values.astype(float), [write_raster(tmp_path / f"{name}.tif", band) for name, band in zip("cba", values)]


@pytest.mark.parametrize("operator", OPERATORS)
def test_operators_follow_their_equations_in_any_tiling(run, layers, small_tiles, operator):
    values, paths = layers
    product, total = values.prod(axis=0), 1 - (1 - values).prod(axis=0)
    expected = {
        "AND": values.min(axis=0),
        "OR": values.max(axis=0),
        "product": product,
        "sum": total,
        "gamma": total**0.7 * product**0.3,
        "weighted": np.average(values, axis=0, weights=[3, 2, 0.5]),
    }
    options = {"OPERATOR": operator, "GAMMA": 0.7, "WEIGHTS": "3, 2, 0.5" * (operator == "weighted")}
    whole = read_raster(run("fuzzyoverlay", INPUTS=paths, **options)["OUTPUT"])
    np.testing.assert_allclose(whole, expected[operator], rtol=1e-6)
    small_tiles()
    assert np.array_equal(read_raster(run("fuzzyoverlay", INPUTS=paths, **options)["OUTPUT"]), whole, equal_nan=True)


def test_takes_memberships_from_qgis(run, murchison):
    distance, greenstone = murchison["fault_distance"], murchison["greenstone_map"]
    near = run("native:fuzzifyrasterlinearmembership", INPUT=distance, BAND=1, FUZZYLOWBOUND=10_000, FUZZYHIGHBOUND=0)
    result = read_raster(run("fuzzyoverlay", INPUTS=[near["OUTPUT"], greenstone])["OUTPUT"])
    expected = np.minimum((1 - read_raster(distance) / 10_000).clip(0, 1), read_raster(greenstone))
    np.testing.assert_allclose(result, expected, atol=1e-6)


@pytest.mark.parametrize(
    "text", ["3, 2.5, 1", "3,2.5,1", "3 2.5 1", "3; 2,5; 1;", "3, 2,5, 1", "[3, 2.5, 1]", "3% 2.5% 1%"]
)
def test_weights_as_people_type_them(run, layers, text):
    run("fuzzyoverlay", INPUTS=layers[1], OPERATOR="weighted", WEIGHTS=text)
    assert re.findall(r"has the weight (.*)\.", run.log) == ["3", "2.5", "1"]


def test_bad_input(run, layers, tmp_path):
    values, paths = layers
    metres = write_raster(tmp_path / "metres.tif", values[0] * 900)
    run.fails("'metres' holds 900.*Fuzzify", "fuzzyoverlay", INPUTS=[*paths, metres])
    run.fails("at least two", "fuzzyoverlay", INPUTS=paths[:1])
    run.fails("uses no weights", "fuzzyoverlay", INPUTS=paths, WEIGHTS="1 2 3")
    for weights, message in (
        ("1 2", "2 weights for 3"),
        ("1 -2 3", "from 0 up"),
        ("1 nan 3", "'nan' is no number"),
        ("a", "'a' is no number"),
    ):
        run.fails(message, "fuzzyoverlay", INPUTS=paths, OPERATOR="weighted", WEIGHTS=weights)
