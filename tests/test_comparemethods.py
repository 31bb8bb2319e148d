"""Cross-validation against noise, planted evidence, and the methods' own tools run fold by fold."""

import os

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from scipy.stats import percentileofscore, spearmanr
from support import box, read_raster, read_table, read_text, write_deposits, write_features, write_raster

import prospectivity as pm
from prospectivity.core.consensus.candidates import default_names
from prospectivity.core.consensus.learner import Consensus
from prospectivity.core.tasks.validate.trials import hidden_camps

TOOLS = {
    "wofe_classic": ("weightsofevidence", {}),
    "wofe_graded": ("weightsofevidence", {"WEIGHTING": "graded"}),
    "modifiedwofe": ("modifiedwofe", {}),
    "logisticregression": ("logisticregression", {}),
    "evidentialbelief": ("evidentialbelief", {}),
}
SIDE = 60


def by_method(result, kind):
    return {row["method"]: row for row in read_table(result["TABLE"]) if row["set"] == kind}


def area_ranks(values):
    ordered = np.sort(values.ravel())
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2 / values.size


@pytest.fixture
def district(tmp_path):
    """Deposits follow 'signal' and the third class of 'rock', and ignore 'noise', which has a gap."""
    random = np.random.default_rng(0)
    signal, noise, rock = *random.normal(size=(2, SIDE, SIDE)), random.integers(3, size=(SIDE, SIDE))
    noise[:8] = np.nan
    odds = np.exp(1.5 * signal + (rock == 2)).ravel()
    cells = np.divmod(np.sort(random.choice(odds.size, 60, replace=False, p=odds / odds.sum())), SIDE)
    return cells, {
        "CONTINUOUS": [write_raster(tmp_path / "survey.tif", [signal, noise], names=["signal", "$noise$"])],
        "CATEGORICAL": [write_raster(tmp_path / "rock.tif", rock)],
        "DEPOSITS": write_deposits(tmp_path / "deposits.gpkg", *cells),
    }


def study_of(inputs):
    return pm.Study(inputs["CATEGORICAL"], inputs["CONTINUOUS"], deposits=inputs["DEPOSITS"])


def test_the_maps_are_those_of_the_members(run, district):
    result = run("comparemethods", **district[1], LEARNERS=list(TOOLS), TABLE=True, DISAGREEMENT=True)
    alone = {method: run(tool, **district[1], **options) for method, (tool, options) in TOOLS.items()}
    fits = by_method(result, "training")
    assert {name: fits[name]["auc"] for name in TOOLS} == approx({name: alone[name]["AUC"] for name in TOOLS})
    ranks = [area_ranks(read_raster(alone[name]["OUTPUT"])) for name in TOOLS if fits[name]["member"]]
    assert read_raster(result["OUTPUT"]) == approx(np.mean(ranks, axis=0), abs=2e-3)
    assert read_raster(result["DISAGREEMENT"]) == approx(np.std(ranks, axis=0), abs=2e-3)
    assert run("validate", MAPS=[result["OUTPUT"]], DEPOSITS=district[1]["DEPOSITS"])["AUC"] == approx(result["AUC"])

    tests = by_method(result, "test")
    assert [row["rank"] for row in tests.values()] == [1, 2, 3, 4, 5, 6]
    search_areas = [row["search_area"] for row in tests.values()]
    assert search_areas == approx(sorted(search_areas))
    assert all(0.5 < row["auc_low"] < row["auc"] < row["auc_high"] < 1 for row in tests.values())
    assert tests["logisticregression"]["member"]  # the deposits were planted by its own equation
    assert not tests["wofe_classic"]["member"]
    assert (result["SEARCH_AREA"], result["TEST_AUC"]) == (tests["consensus"]["search_area"], tests["consensus"]["auc"])


def test_folds_equal_the_tools_run_by_hand(run, tmp_path, district):
    cells, inputs = district
    places, ground = np.column_stack(cells), np.indices((SIDE, SIDE)).reshape(2, -1).T
    ranks = np.empty((len(TOOLS), len(places)))
    for index, (hidden, known) in enumerate(hidden_camps(study_of(inputs), folds=2, shifts=1, seed=7).folds.each):
        deposits = write_deposits(tmp_path / f"known{index}.gpkg", *places[known].T)
        unexplored = cdist(ground, places[known]).min(axis=1) > (SIDE - 1) / 8 / 3
        for row, (tool, options) in zip(ranks, TOOLS.values()):
            scores = read_raster(run(tool, **{**inputs, "DEPOSITS": deposits}, **options)["OUTPUT"]).ravel()
            row[hidden] = [
                percentileofscore(scores[unexplored], scores[cell], "mean") for cell in places[hidden] @ [SIDE, 1]
            ]
    rows = by_method(
        run("comparemethods", **inputs, LEARNERS=list(TOOLS), FOLDS=2, SHIFTS=1, SEED=7, TABLE=True), "test"
    )
    assert [rows[method]["auc"] for method in TOOLS] == approx(ranks.mean(axis=1) / 100, abs=1e-5)


def test_the_default_set_and_its_saved_consensus(run, district):
    inputs = district[1]
    result = run("comparemethods", **inputs, SHIFTS=1, TABLE=True, MODEL=True)
    assert set(by_method(result, "test")) == {*default_names(), "consensus"} >= {*TOOLS}
    applied = run("applymodel", MODEL=result["MODEL"], **inputs)
    assert read_raster(applied["OUTPUT"]) == approx(read_raster(result["OUTPUT"]), abs=1e-6)


def test_a_consensus_is_explained_by_its_members(district):
    study = study_of(district[1])
    model = study.fit(Consensus(("wofe_graded", "logisticregression"), choose=False)).model
    sample = model.select(study.training.sample, study.training.names)
    contributions = dict(zip(model.names, model.contributions(sample)))
    assert contributions["signal"].std() > contributions["rock"].std() > contributions["$noise$"].std()
    assert spearmanr(sum(contributions.values()), model.predict(sample)["consensus"])[0] > 0.99


def test_options_reach_the_methods_that_have_them(run, district):
    options = {"CUTOFF_RULE": "contrast", "WEIGHTING": "graded"}
    result = run("comparemethods", **district[1], **options, LEARNERS="wofe_classic,modifiedwofe", TABLE=True)
    fits = by_method(result, "training")
    assert fits["modifiedwofe"]["auc"] == approx(run("modifiedwofe", **district[1], **options)["AUC"])
    assert fits["wofe_classic"]["auc"] == approx(run("weightsofevidence", **district[1], CUTOFF_RULE="contrast")["AUC"])


def test_learners_from_python(district):
    learners = [pm.WeightsOfEvidence(), pm.WeightsOfEvidence(cutoff_rule="contrast"), "logisticregression"]
    comparison = study_of(district[1]).compare(learners, shifts=1)
    assert list(comparison.held_out) == ["wofe_classic", "wofe_classic_2", "logisticregression", "consensus"]
    assert read_raster(os.fspath(comparison)).shape == (SIDE, SIDE)
    assert "wofe_classic_2" in read_text(comparison.report())
    with pytest.raises(pm.InputError, match="wofe_graded"):
        study_of(district[1]).compare(["graded"])


def test_too_few_camps_give_a_map_and_no_figure(run, tmp_path, district):
    camp = write_deposits(tmp_path / "camp.gpkg", *(20 + axis for axis in np.divmod(np.arange(25), 5)))
    inputs = {**district[1], "DEPOSITS": camp, "LEARNERS": list(TOOLS)}
    result = run("comparemethods", **inputs, TABLE=True, LAYER_TABLE=True, REPORT=True)
    assert (result["TEST_AUC"], result["SEARCH_AREA"], result["DEPOSIT_COUNT"]) == (None, None, 25)
    assert {(row["auc"], row["note"]) for row in by_method(result, "test").values()} == {(None, "too few camps")}
    assert "too few camps" in run.log
    assert "too few camps" in read_text(result["REPORT"]).partition("<h2>")[0]
    assert np.isfinite(read_raster(result["OUTPUT"])).all()


def test_skill_within_a_given_permissive_area(run, tmp_path):
    belt = np.zeros((SIDE, SIDE), np.uint8)
    belt[:, 20:26] = 1
    inputs = {
        "CATEGORICAL": [write_raster(tmp_path / "belt.tif", belt)],
        "DEPOSITS": write_deposits(tmp_path / "d.gpkg", np.arange(0, SIDE, 2), 20 + np.arange(30) % 6),
        "LEARNERS": ["wofe_classic"],
    }
    area = write_features(tmp_path / "belt.gpkg", [box(0, 20, SIDE, 6)])
    result = run("comparemethods", **inputs, PERMISSIVE_AREA=area, REPORT=True)
    assert (result["TEST_AUC"] > 0.95, result["PERMISSIVE_AUC"]) == (True, approx(0.5))
    assert "finds the right belts" in read_text(result["REPORT"])
    far = write_features(tmp_path / "far.gpkg", [box(500, 500, 5, 5)])
    run.fails("'far' misses the training area", "comparemethods", **inputs, PERMISSIVE_AREA=far)


def test_the_planted_layer_adds_skill_in_any_tiling(run, district, small_tiles):
    inputs = {**district[1], "LEARNERS": ["wofe_graded", "logisticregression"]}
    result = run("comparemethods", **inputs, TABLE=True, LAYER_TABLE=True, REPORT=True)
    gains = {row["layer"]: row for row in read_table(result["LAYER_TABLE"]) if row["method"] == "consensus"}
    assert gains["signal"]["gain_low"] > 0.1
    assert gains["$noise$"]["gain_low"] < 0
    assert "clearly gains from &#39;signal&#39;" in read_text(result["REPORT"])
    small_tiles()
    tiled = run("comparemethods", **inputs, TABLE=True)
    assert read_table(tiled["TABLE"]) == [approx(row) for row in read_table(result["TABLE"])]
    assert read_raster(tiled["OUTPUT"]) == approx(read_raster(result["OUTPUT"]), abs=1e-6)


def test_leave_one_out_with_one_layer(run, tmp_path):
    """Six deposits in a pattern of a tenth of the area, and one beyond it."""
    pattern = write_raster(tmp_path / "pattern.tif", np.arange(1600).reshape(40, 40) < 160)
    deposits = write_deposits(tmp_path / "d.gpkg", [0, 1, 2, 3, 0, 1, 30], [0, 9, 18, 27, 36, 20, 5])
    inputs = {"CATEGORICAL": [pattern], "DEPOSITS": deposits, "SCHEME": "leave_one_out", "LEARNERS": list(TOOLS)}
    result = run("comparemethods", **inputs, TABLE=True, LAYER_TABLE=True, REPORT=True)
    assert "7 folds" in run.log
    for row in by_method(result, "test").values():
        assert (row["auc"], row["capture_5"]) == approx(((6 * 0.95 + 0.45) / 7, 3 / 7))
    assert read_table(result["LAYER_TABLE"])[0]["auc_gain"] == approx(result["TEST_AUC"] - 0.5, abs=0.01)


def test_training_area_on_a_geographic_grid(run, tmp_path):
    place = {"crs": "EPSG:4326", "transform": (0, 1, 0, 70, 0, -1)}
    east = write_raster(tmp_path / "east.tif", np.tile(np.arange(40.0), (40, 1)), **place)
    north = write_raster(tmp_path / "north.tif", np.arange(1600).reshape(40, 40) < 800, **place)
    deposits = write_deposits(tmp_path / "d.gpkg", np.arange(40), 39 - np.arange(40) % 4, **place)
    result = run("comparemethods", CONTINUOUS=[east], DEPOSITS=deposits, TRAINING_AREA=north, LEARNERS=list(TOOLS))
    assert (result["DEPOSIT_COUNT"], result["AUC"]) == (20, approx(0.95, abs=0.02))
    assert result["TEST_AUC"] > result["AUC"]  # the good ground beside known deposits is no rival
    assert np.isfinite(read_raster(result["OUTPUT"])).all()


def test_a_treatment_proposed_from_the_deposits_is_named(run, district):
    inputs = district[1]
    classed = run("classify", INPUT=inputs["CONTINUOUS"][0], CLASSES=20)["OUTPUT"]
    treated = run("regroupclasses", INPUT=classed, DEPOSITS=inputs["DEPOSITS"], NAME="Regrouped")["OUTPUT"]
    result = run("comparemethods", CATEGORICAL=[treated], DEPOSITS=inputs["DEPOSITS"], LEARNERS=[0], REPORT=True)
    assert "shaped &#39;Regrouped&#39;, outside the folds" in read_text(result["REPORT"]).partition("<h2>")[0]


def test_refusals(run, tmp_path, district):
    run.fails("must be one of", "comparemethods", **district[1], LEARNERS=["kriging"])
    many = write_deposits(tmp_path / "many.gpkg", *np.divmod(np.arange(600), SIDE))
    run.fails("limit is 500", "comparemethods", **{**district[1], "DEPOSITS": many}, SCHEME="leave_one_out")


def test_regression_sits_out_hundreds_of_classes(run, tmp_path, district):
    units = write_raster(tmp_path / "units.tif", np.arange(SIDE**2).reshape(SIDE, SIDE) // 9)
    inputs = {"CATEGORICAL": [units], "DEPOSITS": district[1]["DEPOSITS"], "SHIFTS": 1}
    result = run("comparemethods", **inputs, LEARNERS=["logisticregression", "wofe_graded"], TABLE=True)
    assert set(by_method(result, "test")) == {"wofe_graded", "consensus"}
    assert "400 classes" in run.log
