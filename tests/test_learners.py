"""A new method needs one file, and no other edit."""

import importlib
import sys

import numpy as np
import pytest
from support import ROOT, read_raster, read_table, read_text, sample

import prospectivity as pm
from prospectivity.algorithms.provider import tool_classes
from prospectivity.core.learning import registry


@pytest.fixture
def toy(monkeypatch):
    """Registered for one test."""
    monkeypatch.setattr(registry, "_registered", registry.learners())
    yield importlib.import_module("toy_learner").Likeness()
    del sys.modules["toy_learner"]


def test_a_toy_learner_is_found_everywhere(toy, run, murchison, tmp_path):
    assert len(read_text(ROOT / "tests" / "toy_learner.py").splitlines()) < 60
    evidence = [murchison["fault_distance"]]
    study = pm.Study(continuous=evidence, deposits=sample("gold"))
    fit = study.fit(toy)
    mapped = fit.predict(tmp_path / "toy.tif")
    assert mapped.auc > 0.75
    assert "Likeness to the deposits" in read_text(fit.report(tmp_path / "toy.html"))

    fit.save(tmp_path / "toy.json")
    applied = run("applymodel", MODEL=tmp_path / "toy.json", CONTINUOUS=evidence)
    np.testing.assert_array_equal(read_raster(applied["OUTPUT"]), read_raster(tmp_path / "toy.tif"))
    reasons = read_table(run("targets", INPUT=tmp_path / "toy.tif", TABLE=True)["TABLE"])
    assert {row["layer"] for row in reasons} == {"Distance to faults"}

    comparison = study.compare(["likeness"], tmp_path / "consensus.tif")
    assert comparison.held_out["likeness"].auc > 0.7
    comparison.save(tmp_path / "consensus.json")
    assert '"likeness"' in read_text(tmp_path / "consensus.json")
    applied = pm.apply_model(tmp_path / "consensus.json", evidence)
    np.testing.assert_array_equal(read_raster(applied.raster.path), read_raster(tmp_path / "consensus.tif"))


def test_every_public_name_loads_and_is_described():
    for name in pm.__all__:
        assert getattr(pm, name).__doc__, name


def test_every_tool_has_its_work_in_python(qgis):
    renamed = {
        "filter": "filter_band",
        "targets": "rank_targets",
        "modifiedwofe": "ModifiedWeights",
        "loadsample": "find_targets",  # only QGIS has projects
    }
    names = {name.replace("_", "").lower() for name in pm.__all__}
    assert not [tool.ID for tool in tool_classes() if tool.ID not in names and renamed.get(tool.ID) not in pm.__all__]
