"""The numerics that the Gaussian process and machine learning rest on, against independent oracles."""

import numpy as np
import pytest
from planted_ground import drawn, smooth_fields
from pytest import approx
from scipy import stats
from scipy.spatial.distance import cdist
from support import read_raster, write_deposits, write_raster

import prospectivity as pm
from prospectivity.core.counting.cells import Cells
from prospectivity.core.gaussian.blocks import BlockGrid
from prospectivity.core.gaussian.kernel import Kernel
from prospectivity.core.gaussian.neighbourhood import Lengths, Neighbourhood
from prospectivity.core.learning.registry import variants
from prospectivity.core.supervised.algebra import fit_logit
from prospectivity.core.supervised.encoding import Encoding
from prospectivity.core.supervised.examples import tempered


def test_normal_scores_are_those_of_the_ranks():
    values = np.maximum(np.random.default_rng(0).lognormal(size=5000), 0.5)  # with ties at a detection limit
    scores = Encoding.of_measurement(Cells(values)).features(Cells.of(np.append(values, np.nan)))[0]
    expected = stats.norm.ppf((stats.rankdata(values) - 0.5) / 5000).clip(max=3.5)
    assert scores[:-1] == approx(expected, abs=0.1) and scores[-1] == 0


def test_the_logistic_fit_is_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(0)
    features, weights = random.normal(size=(5, 300)), random.uniform(0.1, 2, 300)
    labels = features[0] + random.normal(size=300) > 1
    oracle = LogisticRegression(tol=1e-10).fit(features.T, labels, weights)
    expected = np.append(oracle.intercept_, oracle.coef_)
    assert fit_logit(features, weights * labels, weights).point == approx(expected, abs=1e-4)


def test_the_kernel_follows_its_equation():
    random = np.random.default_rng(0)
    deposits, ground = (
        random.normal(1, 0.5, (6, 20)).astype(np.float32),
        random.normal(size=(6, 333)).astype(np.float32),
    )
    spread = ground.std(axis=1)
    weights = np.abs(deposits.mean(axis=1) - ground.mean(axis=1)) / spread + 0.1
    weights += np.abs(np.log((deposits.std(axis=1) + 0.3 * spread) / (1.3 * spread))) / 2
    distances = cdist(deposits.T * weights, ground.T * weights) / np.sqrt(2 * (ground.T * weights).var(axis=0).sum())
    assert Kernel.of(deposits, np.ones(20), ground, np.arange(20))(ground) == approx(4 * np.exp(-distances), rel=1e-4)


def test_windows_are_in_metres_and_skip_gaps():
    values = smooth_fields(1, side=41, width=1)[0]
    present = np.random.default_rng(0).random(values.shape) > 0.3
    around = Neighbourhood(Lengths(200, 400, 70), np.array([100.0, 50.0]))
    mean, deviation, height = (feature[20, 20] for feature in around.of_measurement(values, present))
    rows, columns = np.indices(values.shape) - 20
    near, far = (present * np.exp(-((100 * rows) ** 2 + (50 * columns) ** 2) / (2 * sigma**2)) for sigma in (200, 400))
    assert mean == approx(np.average(values, weights=near), abs=0.01)
    assert deviation == approx(np.sqrt(np.average((values - mean) ** 2, weights=near)), abs=0.01)
    assert height == approx(values[20, 20] - np.average(values, weights=far), abs=0.01)

    classes = np.where(rows < -15, np.nan, columns > 9)
    contact, _, unit = (feature[20, 20] for feature in around.of_classes(classes, rows >= -15, [1]))
    assert (contact, unit) == (450, 500)


def test_a_plane_is_interpolated_exactly_between_blocks():
    places = np.indices((16, 24)).reshape(2, -1).T + 4
    blocks, to_cells = BlockGrid(8, np.ones((3, 4), bool)).around(places)
    rows, columns = 8 * np.array(np.divmod(blocks, 4)) + 3.5
    assert to_cells @ (3 * rows - columns) == approx(places @ [3, -1], abs=1e-4)


def test_one_giant_is_not_the_whole_model():
    weights = tempered(np.append(np.geomspace(1e3, 1e5, 19), 1e12))
    assert np.all(np.diff(weights) >= 0) and 0.1 < weights[-1] / weights.sum() < 0.25
    assert tempered(np.array([2.0, 8.0])) == approx(tempered(np.array([2e6, 8e6]))) == [2 / 3, 4 / 3]


@pytest.mark.parametrize("name", ["gaussianprocess", "forest", "boosting", "network"])
def test_mines_count_for_more_than_showings(tmp_path, name):
    mined, shown = smooth_fields(2)
    places = np.hstack([drawn(mined > 1.5, 20), drawn(shown > 1.5, 20)])
    deposits = write_deposits(tmp_path / "ore.gpkg", *places, tonnes=[1e7] * 20 + [1e3] * 18 + [0.0, None])
    layers = write_raster(tmp_path / "layers.tif", [mined, shown], names=["mined", "shown"])
    preferences = []
    for field in ("", "tonnes"):
        training = pm.Study(continuous=layers, deposits=deposits, weight_field=field).training
        scores = variants()[name].fit(training.on_sample()).model.on(training.ground).scores(training.sample)
        preferences.append(scores[mined.ravel() > 1.5].mean() - scores[shown.ravel() > 1.5].mean())
    assert preferences[1] > max(preferences[0], 0) + 0.7


def test_the_tool_takes_a_weight_field(run, tmp_path):
    mined, shown = smooth_fields(2)
    places = np.hstack([drawn(mined > 1.5, 20), drawn(shown > 1.5, 20, seed=1)])
    results = run(
        "gaussianprocess",
        CONTINUOUS=[write_raster(tmp_path / "layers.tif", [mined, shown])],
        DEPOSITS=write_deposits(tmp_path / "ore.gpkg", *places, tonnes=[1e7] * 20 + [1e3] * 20),
        WEIGHT_FIELD="tonnes",
    )
    probability = read_raster(results["OUTPUT"])
    assert probability.sum() == approx(results["DEPOSIT_COUNT"], rel=1e-4)
    assert probability[mined > 1.5].mean() > 2 * probability[shown > 1.5].mean()
