"""The Gaussian process on planted answers, as a user runs it."""

import json

import numpy as np
import pytest
from planted_ground import SIDE, Planted, drawn, smooth_fields, study_of
from pytest import approx
from scipy.ndimage import distance_transform_edt
from support import (
    CELL,
    LEFT,
    TOP,
    box,
    read_raster,
    read_table,
    read_text,
    write_deposits,
    write_features,
    write_raster,
)

import prospectivity as pm
from prospectivity.core.gaussian import surroundings
from prospectivity.core.supervised import calibration
from prospectivity.core.validation.trial import Trial


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return Planted.write(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def fitted(planted):
    return planted.study().fit(pm.GaussianProcess())


def ranks_only(study, learner):
    """Skips the folds."""
    learner.prepare(study.training.ground)
    return learner.fit(study.training.on_sample()).model


def test_the_map_is_the_planted_probability(run, planted):
    outputs = dict.fromkeys(["STD", "CONFIDENCE", "UNFAMILIAR", "TABLE", "REPORT", "MODEL"], True)
    results = run("gaussianprocess", **planted.inputs(), **outputs)
    probability, std = read_raster(results["OUTPUT"]), read_raster(results["STD"])
    assert probability.sum() == approx(150, rel=1e-4) and results["EXPECTED_DEPOSITS"] == approx(150, rel=1e-4)
    assert planted.captured(probability) > 0.88
    best = probability > np.quantile(probability, 0.9)
    assert probability[best].sum() == approx(planted.truth[best].sum(), rel=0.15)
    assert 0.5 < np.std(np.log(probability / planted.truth)[best] / (std / probability)[best]) < 1.5
    assert read_raster(results["CONFIDENCE"]) == approx(probability / std, rel=1e-5)
    assert read_raster(results["UNFAMILIAR"]).mean() < 0.002

    rows = {row["layer"]: row for row in read_table(results["TABLE"])}
    assert list(rows)[::3] == ["copper", "noise"]
    assert rows["copper"]["low"] > rows["copper"]["ground_median"] == approx(np.median(planted.values["copper"]))
    assert 400 < rows["depth"]["low"] < 500 < rows["depth"]["high"] < 600
    assert rows["rocks"]["favourable"].startswith("3 (") and "high mean nearby" in rows["copper"]["surroundings"]
    assert "Half the hidden deposits" in read_text(results["REPORT"])

    applied = run("applymodel", **planted.inputs(), MODEL=results["MODEL"], STD=True)
    assert np.array_equal(read_raster(applied["OUTPUT"]), probability)
    assert np.array_equal(read_raster(applied["STD"]), std)


def test_a_large_area_is_calibrated_on_some_of_its_cells(monkeypatch, fitted):
    monkeypatch.setattr(calibration, "MOST_CELLS", 4000)
    thinned = calibration.calibrate(fitted.fit.model_on_ground(), fitted.study.training, fitted.fit.held_out)
    assert thinned != fitted.model.calibration and thinned == approx(fitted.model.calibration, abs=0.02)


def test_contributions_add_up_to_the_logit(fitted):
    training = fitted.study.training
    model = fitted.model.on(training.ground)
    probability = model.predict(training.deposits)["probability"]
    assert np.ptp(np.log(probability / (1 - probability)) - model.contributions(training.deposits).sum(axis=0)) < 0.05


@pytest.mark.parametrize("kind", ["rough ground", "contacts"])
def test_surroundings_find_what_no_single_cell_shows(tmp_path, kind):
    zones, random = smooth_fields(1, width=5)[0], np.random.default_rng(1)
    if kind == "contacts":
        near = np.maximum(distance_transform_edt(zones > 0), distance_transform_edt(zones <= 0)) < 2
        study = study_of(tmp_path, {}, drawn(near, 40), {"rocks": zones > 0})
    else:  # stripes and a chequerboard have the same values
        rows, columns = np.indices(zones.shape)
        signs = np.where(zones > 1, rows + columns, rows // 20) % 2 * 2 - 1
        study = study_of(tmp_path, {"magnetics": signs * random.uniform(1, 1.1, zones.shape)}, drawn(zones > 1, 40))
    trial = Trial(study.training, shifts=1, most_cells=3000)
    assert trial.test(pm.GaussianProcess()).skill.auc > 0.8
    assert trial.test(pm.GaussianProcess(surroundings=False)).skill.auc < 0.62


def test_blocks_leave_no_steps_and_tiles_no_trace(tmp_path, monkeypatch):
    monkeypatch.setattr(surroundings, "MOST_BLOCKS", 1000)
    zones = smooth_fields(1, side=118, width=8)[0]
    zones[:21, :35] = np.nan
    rocks = np.where(np.isnan(zones), np.nan, zones > 0).astype(np.float32)
    paths = [write_raster(tmp_path / f"{name}.tif", values) for name, values in (("a", zones), ("b", zones**2))]
    rocks = write_raster(tmp_path / "rocks.tif", rocks)
    deposits = write_deposits(tmp_path / "ore.gpkg", *drawn(np.nan_to_num(np.exp(2.0 * zones.astype(float))), 30))
    maps = []
    for order, job in ((paths, pm.Job(threads=1)), (paths[::-1], pm.Job(tile_shape=(37, 50)))):
        study = pm.Study(rocks, order, deposits=deposits, job=job)
        maps.append(read_raster(study.fit(pm.GaussianProcess()).predict().raster.path))
    assert np.array_equal(*maps, equal_nan=True) and np.array_equal(np.isnan(maps[0]), np.isnan(zones))
    changes = np.nanmean(np.abs(np.diff(np.log(maps[0]), axis=1)), axis=0)
    by_place_in_block = [changes[start::4].mean() for start in range(4)]
    assert max(by_place_in_block) < 1.2 * min(by_place_in_block)


def test_a_saved_model_keeps_its_lengths_in_metres(tmp_path, planted, fitted):
    def applied(name, resample, cell):
        (tmp_path / name).mkdir()
        transform = (LEFT + 90_000, cell, 0, TOP, 0, -cell)
        paths = [
            write_raster(tmp_path / name / f"{layer}.tif", resample(values), transform=transform)
            for layer, values in planted.values.items()
        ]
        job = pm.Job()
        return read_raster(pm.apply_model(fitted.model, paths, job=job).raster.path), " ".join(job.warnings)

    original = np.log(read_raster(fitted.predict().raster.path))
    finer, warnings = applied("finer", lambda values: values.repeat(4, 0).repeat(4, 1), CELL / 4)
    assert np.log(finer).reshape(SIDE, 4, SIDE, 4).mean(axis=(1, 3)) == approx(original, abs=0.4) and not warnings
    coarser, warnings = applied("coarser", lambda values: values[2::5, 2::5], CELL * 5)
    assert np.corrcoef(np.log(coarser).ravel(), original[2::5, 2::5].ravel())[0, 1] > 0.9 and "too coarse" in warnings


def test_ground_unlike_the_training_area_is_flagged(run, tmp_path):
    first, second = smooth_fields(2, width=1)
    twin = first + 0.1 * second
    twin[:, 100:] *= -1  # within range, but a combination never seen
    first[:20, 80:100] = 50
    results = run(
        "gaussianprocess",
        CONTINUOUS=[write_raster(tmp_path / "a.tif", first), write_raster(tmp_path / "b.tif", twin)],
        DEPOSITS=write_deposits(tmp_path / "ore.gpkg", *drawn(np.exp(first[:, :70].astype(float)), 60)),
        TRAINING_AREA=write_features(tmp_path / "west.gpkg", [box(0, 0, SIDE, 70)]),
        SURROUNDINGS=False,
        **dict.fromkeys(["UNFAMILIAR", "STD", "REPORT"], True),
    )
    flagged, probability = read_raster(results["UNFAMILIAR"]), read_raster(results["OUTPUT"])
    contrary = (np.abs(first) > 1.2) & (np.arange(SIDE) >= 100)
    assert flagged[:20, 80:100].all() and flagged[contrary].mean() > 0.9 and flagged[20:, :100].mean() < 0.01
    relative = read_raster(results["STD"]) / probability
    assert np.median(relative[contrary]) > 1.5 * np.median(relative[:, :70])
    assert probability[:, :70].sum() == approx(60, rel=1e-4)
    assert "unlike any ground" in run.log and "Unfamiliar ground, at a sample" in read_text(results["REPORT"])


def test_noise_gives_a_nearly_flat_map_and_a_warning(tmp_path):
    random = np.random.default_rng(2)
    places = np.clip(random.integers(SIDE, size=(2, 10)).repeat(4, 1) + random.integers(-2, 3, (2, 40)), 0, SIDE - 1)
    fit = study_of(tmp_path, dict(zip("abcdef", smooth_fields(6, seed=5))), places).fit(pm.GaussianProcess())
    mapped = fit.predict()
    low, high = np.quantile(read_raster(mapped.raster.path), [0.05, 0.95])
    assert mapped.auc > 0.9 and fit.fit.tested_auc() < 0.6 and high < 3 * low
    assert "not shown to beat chance" in fit.warnings()[0]


@pytest.mark.parametrize("surroundings", [True, False])
def test_one_deposit_and_useless_layers_still_give_a_map(tmp_path, surroundings):
    layers = {"flat": np.ones((9, 7)), "empty": np.full((9, 7), np.nan)}
    study = study_of(tmp_path, layers, ([3], [4]), {"one rock": np.ones((9, 7), np.uint8)})
    fit = study.fit(pm.GaussianProcess(surroundings))
    assert read_raster(fit.predict(std=tmp_path / "std.tif").raster.path) == approx(np.full((9, 7), 1 / 63), rel=1e-4)
    assert "too few camps" in fit.warnings()[0] and fit.fit.tested_auc() is None
    fit.report(tmp_path / "report.html")
    fit.save(tmp_path / "model.json")
    assert pm.load_model(tmp_path / "model.json").names == ["empty", "flat", "one rock"]


def test_a_tiny_unit_that_hosts_the_deposits_is_found(tmp_path):
    rocks = np.digitize(smooth_fields(1)[0], [0]).astype(np.uint8)
    rocks[10::25, 10::25] = 7
    study = study_of(tmp_path, {}, drawn(rocks == 7, 10), {"rocks": rocks})
    scores = ranks_only(study, pm.GaussianProcess(surroundings=False)).scores(study.training.sample)
    assert scores[rocks.ravel() == 7].min() > scores[rocks.ravel() != 7].max() + 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored["effects"].pop(),
        lambda stored: stored["kernels"].pop(),
        lambda stored: stored["kernels"][0]["scales"].__setitem__(0, None),
        lambda stored: stored["trended"].__setitem__(0, 999),
        lambda stored: stored["layers"][0]["shares"].pop(),
        lambda stored: stored["calibration"].update(slope=-1),
        lambda stored: stored["surroundings"]["metres"].update(near=0),
        lambda stored: stored["surroundings"]["layers"][0]["features"].pop(),
        lambda stored: stored["surroundings"]["layers"].reverse(),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, fitted, damage):
    path = tmp_path / "model.json"
    stored = {"format": "prospectivity-model", "format_version": 1, "method": "gaussianprocess"}
    stored |= json.loads(json.dumps(fitted.model.to_json()))
    damage(stored)
    path.write_text(json.dumps(stored))
    with pytest.raises(pm.InputError, match="damaged"):
        pm.load_model(path)
