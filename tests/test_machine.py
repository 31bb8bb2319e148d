"""Forests, boosting and networks: planted answers, and scikit-learn's own predictions as the oracle."""

import json
import sys

import numpy as np
import pytest
from planted_ground import Planted, study_of
from pytest import approx
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeRegressor
from support import read_raster, read_table, read_text

import prospectivity as pm

KINDS = ["forest", "boosting", "network"]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return Planted.write(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def training(planted):
    return planted.study().training.on_sample()


def remove_scikit_learn(monkeypatch):
    for module in [name for name in sys.modules if name.partition(".")[0] == "sklearn"]:
        monkeypatch.setitem(sys.modules, module, None)


@pytest.mark.parametrize("kind", KINDS)
def test_it_finds_the_planted_ground_and_applies_without_scikit_learn(run, planted, monkeypatch, kind):
    results = run(
        "machinelearning", **planted.inputs(), LEARNER=kind, MODEL=True, TABLE=True, REPORT=kind == "forest" or None
    )
    probability = read_raster(results["OUTPUT"])
    best = probability > np.quantile(probability, 0.9)
    assert probability.sum() == approx(150, rel=1e-3) and planted.captured(probability) > 0.8
    assert probability[best].sum() == approx(planted.truth[best].sum(), rel=0.2)
    contributions = {row["layer"]: row["contribution"] for row in read_table(results["TABLE"])}
    assert abs(contributions.pop("noise")) < 0.25 < min(contributions.values())
    assert kind != "forest" or "Random forest" in read_text(results["REPORT"])

    remove_scikit_learn(monkeypatch)
    applied = pm.apply_model(results["MODEL"], list(planted.paths.values()), job=pm.Job(tile_shape=(37, 50)))
    assert np.array_equal(read_raster(applied.raster.path), probability)


def test_fitting_says_how_to_get_scikit_learn(run, planted, monkeypatch):
    remove_scikit_learn(monkeypatch)
    run.fails("pip install.* scikit-learn", "machinelearning", **planted.inputs())


@pytest.mark.parametrize("kind", KINDS)
def test_numpy_predicts_what_scikit_learn_does(training, monkeypatch, kind):
    estimator = {"forest": DecisionTreeRegressor, "boosting": GradientBoostingClassifier, "network": MLPClassifier}[
        kind
    ]
    fit, fitted = estimator.fit, []

    def recording(self, features, *arguments, **options):
        fitted.append((self, features))
        return fit(self, features, *arguments, **options)

    monkeypatch.setattr(estimator, "fit", recording)
    model = pm.MachineLearning(kind).fit(training).model
    cells = training.deposits if kind == "network" else training.sample
    ours, features = model.function(model.encoder.codes(cells)), model.encoder.features(cells).T
    oracle, examples = fitted[0]
    if kind == "forest":
        theirs = np.mean([tree.predict(features) for tree, _ in fitted], axis=0)
    elif kind == "boosting":
        theirs = oracle.decision_function(features)
    else:  # each deposit comes twice, scaled
        barren, fertile = oracle.predict_log_proba(examples[: 2 * cells.size : 2]).T
        theirs = fertile - barren - oracle.intercepts_[1]
    assert ours == approx(theirs, abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_one_deposit_and_useless_layers_still_give_a_map(tmp_path, kind):
    study = study_of(tmp_path, {"flat": np.ones((9, 7)), "empty": np.full((9, 7), np.nan)}, ([3], [4]))
    mapped = study.fit(pm.MachineLearning(kind)).predict()
    assert read_raster(mapped.raster.path) == approx(np.full((9, 7), 1 / 63), rel=1e-3)


@pytest.mark.parametrize(
    "part, value", [("left", 0), ("right", 9999), ("feature", 99), ("feature", -1), ("threshold", None), ("value", "a")]
)
def test_a_damaged_tree_is_refused(tmp_path, part, value):
    tree = {
        "feature": [0, -2, -2],
        "threshold": [0, -2, -2],
        "left": [1, -1, -1],
        "right": [2, -1, -1],
        "value": [0, 0, 1],
    }
    calibration = {"intercept": 0, "slope": 1, "centre": 0, "intercept_variance": 0, "slope_variance": 0}
    stored = {"format": "prospectivity-model", "format_version": 1, "method": "machinelearning", "learner": "forest"}
    stored |= {"unit_km2": 1, "calibration": calibration, "trees": [tree]}
    stored["layers"] = [{"name": "a", "range": [0, 2], "edges": [1], "shares": [0.5, 0.5], "indicated": []}]
    path = tmp_path / "model.json"
    path.write_text(json.dumps(stored))
    assert pm.load_model(path).names == ["a"]
    tree[part][0] = value
    path.write_text(json.dumps(stored))
    with pytest.raises(pm.InputError, match="damaged"):
        pm.load_model(path)
