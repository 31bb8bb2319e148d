"""The shipped models."""

import itertools

import numpy as np
import pytest
import support
from belief_cases import VolcanicDistrict
from qgis.core import QgsProcessingException
from support import read_raster, sample

OUTPUT = "network:OUTPUT"
MURCHISON = {"AREA": "study_area", "HOST": "greenstone", "FAULTS": "faults", "DEPOSITS": "gold"}


def network(run, district, first, final, buffer=False, regroup=False):
    choices = {"FIRST_OPERATOR": first, "FINAL_OPERATOR": final, "BUFFER": buffer, "REGROUP": regroup}
    return read_raster(run("epithermal_network", **district.inputs, **choices, **{OUTPUT: True})[OUTPUT])


@pytest.mark.parametrize("name", ["epithermal_network", "greenstone_network"])
def test_the_designer_finds_no_fault(qgis, name):
    model = qgis.processingRegistry().algorithmById(f"prospectivity:{name}")
    assert model.validate() == (True, [])
    assert model.group() == "Ready models"


@pytest.mark.parametrize("name", ["epithermal_network", "greenstone_network"])
def test_no_default_differs_from_that_of_its_step(qgis, name):
    """For an input that a script leaves out, QGIS uses the step's default and not the model's."""
    model = qgis.processingRegistry().algorithmById(f"prospectivity:{name}")
    for step in model.childAlgorithms().values():
        for parameter, (source, *_) in step.parameterSources().items():
            given = model.parameterDefinition(source.parameterName())
            if given and given.defaultValue() is not None:
                assert given.defaultValue() == step.algorithm().parameterDefinition(parameter).defaultValue()


def test_a_script_must_choose_the_operators(run, tmp_path):
    run.fails("FIRST_OPERATOR", "epithermal_network", **VolcanicDistrict(tmp_path, 0).inputs, **{OUTPUT: True})


def test_the_papers_two_findings(run, tmp_path):
    gains = []
    for seed in range(6):
        (tmp_path / str(seed)).mkdir()
        district = VolcanicDistrict(tmp_path / str(seed), seed)
        only_or, untreated = network(run, district, "OR", "OR"), network(run, district, "AND", "AND")
        buffered = network(run, district, "AND", "AND", buffer=True)
        assert district.false_anomalies(only_or) > 0.9
        assert district.false_anomalies(untreated) < 0.75
        assert district.false_anomalies(buffered) == 0
        gains.append(district.found(buffered) - district.found(untreated))
    assert np.mean(gains) > 0.01


def test_cover_is_needed_only_for_buffering(run, tmp_path):
    inputs = {**VolcanicDistrict(tmp_path, 0).inputs, "COVER": None, OUTPUT: True}
    inputs |= {"FIRST_OPERATOR": "AND", "FINAL_OPERATOR": "AND"}
    with pytest.raises(QgsProcessingException) as caught:
        run("epithermal_network", **inputs)
    assert "Name the classes of 'lithology' that are cover" in f"{caught.value} {run.log}"  # QGIS 3.22 only logs it
    assert read_raster(run("epithermal_network", **inputs, BUFFER=False)[OUTPUT]).max() > 0


def test_the_nine_models_differ_and_equal_the_tools_run_by_hand(run, tmp_path):
    district = VolcanicDistrict(tmp_path, 0)
    choices = [*itertools.product(["AND", "OR"], ["AND"], [False, True], [False, True]), ("OR", "OR", False, False)]
    maps = [network(run, district, *choice) for choice in choices]
    assert len({values.tobytes() for values in maps}) == 9
    given = district.inputs
    layers = {"CATEGORICAL": [given["LITHOLOGY"]], "CONTINUOUS": [given["FAULT_DENSITY"], given["ALTERATION"]]}
    np.testing.assert_allclose(
        maps[-1],
        read_raster(run("evidentialbelief", **layers, DEPOSITS=given["DEPOSITS"], CLASSES=20, SCREEN=False)["OUTPUT"]),
    )


def both_operators(folder, model, parameter, inputs):
    runs = (
        support.qgis_process(model, **inputs, **{parameter: operator, OUTPUT: folder / f"{operator}.tif"})
        for operator in ("AND", "OR")
    )
    return [read_raster(results[OUTPUT]) for results in runs]


def test_the_papers_network_on_the_command_line(tmp_path):
    inputs = {**VolcanicDistrict(tmp_path, 0).inputs, "FIRST_OPERATOR": "AND"}
    with_and, with_or = both_operators(tmp_path, "epithermal_network", "FINAL_OPERATOR", inputs)
    assert np.all(with_and <= with_or)
    assert with_and.mean() < with_or.mean() / 2


def test_the_murchison_network_on_the_command_line(tmp_path):
    inputs = {"CELL_SIZE": 1000, **{name: sample(layer) for name, layer in MURCHISON.items()}}
    with_and, with_or = both_operators(tmp_path, "greenstone_network", "OPERATOR", inputs)
    assert not np.any(with_and > with_or)
    assert np.nanmean(with_and) < np.nanmean(with_or) / 2


def test_the_mineral_system_is_or_within_and_and_across(run, murchison):
    gold, rocks, faults = murchison["gold"], murchison["greenstone_map"], murchison["fault_distance"]
    near = run("distance", INPUT=murchison["greenstone"], GRID=murchison["grid"])["OUTPUT"]
    density = run("linedensity", INPUT=murchison["faults"], GRID=murchison["grid"], RADIUS=5000)["OUTPUT"]
    given = {"SOURCE_CLASSES": [rocks], "SOURCE": [near], "PATHWAY": [faults], "TRAP": [density]}
    network = run("mineral_system_network", **given, DEPOSITS=gold, **{"network:OUTPUT": True})["network:OUTPUT"]
    evidence = [{"CATEGORICAL": [rocks], "CONTINUOUS": [near]}, {"CONTINUOUS": [faults]}, {"CONTINUOUS": [density]}]
    parts = [run("evidentialbelief", **layers, DEPOSITS=gold, CLASSES=5)["OUTPUT"] for layers in evidence]
    by_hand = run("combinebeliefs", INPUTS=parts, OPERATOR="AND")["OUTPUT"]
    np.testing.assert_allclose(read_raster(network), read_raster(by_hand))
