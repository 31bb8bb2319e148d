"""Modeler files in the learners' own folds."""

import numpy as np
import pytest
from district import District
from pytest import approx
from support import ROOT, read_table, read_text, sample, start_qgis, write_deposits

import prospectivity as pm
from prospectivity.core.tasks.validate.workflow import cross_validate_workflow

QUICK = {"FOLDS": 3, "SHIFTS": 1}


@pytest.fixture
def district(run):
    return District(run)


def weights_workflow(path, deposits="@ORE", second_map=False):
    from ready_models.workflow import Workflow, p

    start_qgis()  # a benchmark has not yet
    model = Workflow("weights", "Weights", "One step.", "validation")
    model.input(p.rasters("LAYERS", "Measurements", ""))
    model.input(p.features("ORE", "Gold", ""))
    model.stage("Fit")
    for step in ["graded", "classic"] if second_map else ["graded"]:
        model.step(step, "weightsofevidence", step, CONTINUOUS="@LAYERS", DEPOSITS=deposits, WEIGHTING=step)
        model.output("OUTPUT", f"{step} map", "")
    assert model.build().toFile(str(path))
    return str(path)


def test_a_workflow_scores_as_the_learner_that_it_runs(run, tmp_path, district):
    workflow, inputs = weights_workflow(tmp_path / "w.model3"), {"DEPOSITS": district.deposits, **QUICK}
    given = {"WORKFLOW": workflow, "INPUTS": ["measurements", district.survey], **inputs}
    beside = {"CONTINUOUS": [district.survey], "LEARNERS": ["wofe_graded"]}
    result = run("crossvalidateworkflow", **given, **beside, TABLE=True, REPORT=True)
    rows = {row.pop("method"): row | {"rank": 0} for row in read_table(result["TABLE"])}
    assert rows["workflow"] == approx(rows["wofe_graded"])
    assert "cannot tell" in read_text(result["REPORT"])
    expected = run("comparemethods", **inputs, **beside, TABLE=True)
    assert read_table(expected["TABLE"])[0]["auc"] == approx(result["TEST_AUC"], abs=1e-3)
    assert run("crossvalidateworkflow", **given)["TEST_AUC"] == approx(result["TEST_AUC"])


def test_a_ready_network_with_its_treatment(run):
    layers = {"AREA": sample("study_area"), "Host rock": sample("greenstone"), "FAULTS": sample("faults")}
    inputs = [cell for row in {**layers, "CELL_SIZE": 4000}.items() for cell in row]
    workflow = ROOT / "algorithms" / "models" / "greenstone_network.model3"
    result = run("crossvalidateworkflow", WORKFLOW=workflow, INPUTS=inputs, DEPOSITS=sample("gold"), FOLDS=2, SHIFTS=1)
    assert result["TEST_AUC"] > 0.85 > result["PERMISSIVE_AUC"]
    assert "outside the folds" not in run.log


def test_a_map_of_the_deposits_themselves_finds_no_hidden_one(tmp_path, district):
    """It fits perfectly. Among the ground far from known deposits it has nothing to say."""
    seen = []

    def nearness(deposits):
        seen.append(len(deposits))
        return pm.distance(deposits, district.rocks)

    random = np.random.default_rng(0)
    deposits = write_deposits(tmp_path / "d.gpkg", random.integers(70, size=80), random.integers(110, size=80))
    test = cross_validate_workflow(nearness, deposits, low_is_good=True, shifts=1)
    assert (seen[0], len(seen), max(seen[1:]) < 70) == (80, 6, True)
    assert test.skill.auc < 0.5


def test_refusals(run, tmp_path, district):
    def fails(pattern, workflow, inputs=("LAYERS", district.survey), **more):
        given = {"WORKFLOW": workflow, "INPUTS": list(inputs), "DEPOSITS": district.deposits}
        run.fails(pattern, "crossvalidateworkflow", **given, **more)

    plain = weights_workflow(tmp_path / "plain.model3")
    fails("always reads", weights_workflow(tmp_path / "fixed.model3", deposits=district.deposits))
    fails("several maps", weights_workflow(tmp_path / "two.model3", second_map=True))
    fails("needs 'Measurements'", plain, [])
    fails("no input 'rocks'", plain, ["rocks", district.rocks])
    fails("no raster output 'x'", plain, MAP_OUTPUT="x")
    fails("missing.tif", plain, ["LAYERS", str(tmp_path / "missing.tif")])
    (tmp_path / "notes.model3").write_text("no model")
    fails("Cannot open", tmp_path / "notes.model3")
