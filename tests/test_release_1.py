"""What users made with release 1.0.0 still works: its scripts, modeler files, model files and rasters."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from qgis.core import Qgis, QgsProcessingModelAlgorithm
from support import PLUGINS, ROOT, profile_with, read_raster, read_table, sample
from test_manual import run_examples, script_of

from prospectivity.core.raster.band import open_bands
from prospectivity.core.raster.job import available_cores

RELEASE = "da35470"
METHODS = ("weightsofevidence", "modifiedwofe", "logisticregression", "evidentialbelief")
MAKE_FILES = f"""
import json, sys
import support
registry = support.start_qgis().processingRegistry()
run, sample = support.Runner(sys.argv[1]), support.sample
grid = run("studygrid", AREA=sample("study_area"), CELL_SIZE=2000)["OUTPUT"]
made = dict(
    rocks=run("rasterize", INPUT=sample("greenstone"), GRID=grid)["OUTPUT"],
    faults=run("distance", INPUT=sample("faults"), GRID=grid)["OUTPUT"],
)
made["ranges"] = run("classify", INPUT=made["faults"], CLASSES=5)["OUTPUT"]
evidence = dict(CATEGORICAL=[made["rocks"]], CONTINUOUS=[made["faults"]], DEPOSITS=sample("gold"))
for method in {METHODS}:
    made[method] = run(method, **evidence, MODEL=True)
made["belief"] = run("evidentialbelief", CATEGORICAL=[made["ranges"]], DEPOSITS=sample("gold"), TABLE=True)
made["both"] = run("combinebeliefs", INPUTS=[made["belief"]["OUTPUT"], made["evidentialbelief"]["OUTPUT"]])["OUTPUT"]
made["names"] = dict()
for tool in registry.providerById("prospectivity").algorithms():
    given = tool.parameterDefinitions()
    choices = dict((each.name(), each.options() if each.type() == "enum" else []) for each in given)
    made["names"][tool.id()] = choices, [each.name() for each in tool.outputDefinitions()]
print(json.dumps(made))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "ls-tree", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the history")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def made(release, tmp_path_factory):
    """Files that the release itself wrote."""
    command = [sys.executable, "-c", MAKE_FILES, tmp_path_factory.mktemp("made")]
    done = subprocess.run(command, cwd=release / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_every_name_and_the_order_of_choices_stay(qgis, made):
    for name, (parameters, outputs) in made["names"].items():
        tool = qgis.processingRegistry().algorithmById(name)
        assert set(outputs) <= {output.name() for output in tool.outputDefinitions()}, name
        for parameter, choices in parameters.items():
            definition = tool.parameterDefinition(parameter)
            assert definition, (name, parameter)
            assert not choices or definition.options()[: len(choices)] == choices, (name, parameter)


@pytest.mark.parametrize("method", METHODS)
def test_its_model_files_give_the_same_maps_and_explain_them(run, made, method):
    inputs = {"MODEL": made[method]["MODEL"], "CATEGORICAL": [made["rocks"]], "CONTINUOUS": [made["faults"]]}
    applied = run("applymodel", **inputs)["OUTPUT"]
    np.testing.assert_allclose(read_raster(applied), read_raster(made[method]["OUTPUT"]), rtol=1e-6)
    targets = read_table(run("targets", INPUT=made[method]["OUTPUT"], **inputs)["OUTPUT"])
    assert "greenstone" in targets[0]["drivers"]


def test_its_class_and_belief_rasters_open_whole(run, made):
    assert open_bands(made["rocks"])[0].class_names == {0: "absent", 1: "present"}
    belief = run("evidentialbelief", CATEGORICAL=[made["ranges"]], DEPOSITS=sample("gold"), TABLE=True)
    ranges = [
        [(row["label"], row["lower"], row["upper"]) for row in read_table(result["TABLE"])]
        for result in (belief, made["belief"])
    ]
    assert ranges[0] == ranges[1]
    both = run("combinebeliefs", INPUTS=[made["belief"]["OUTPUT"], made["evidentialbelief"]["OUTPUT"]])["OUTPUT"]
    for band in range(1, 5):
        np.testing.assert_array_equal(read_raster(both, band), read_raster(made["both"], band))


def test_its_modeler_files_are_valid_and_run(qgis, release, tmp_path):
    import processing

    models = {}
    for path in (release / "algorithms" / "models").glob("*.model3"):
        models[path.stem] = QgsProcessingModelAlgorithm()
        assert models[path.stem].fromFile(str(path))
        if Qgis.QGIS_VERSION_INT >= 34400:  # 3.22's designer wants even a new parameter with a default to be set
            assert models[path.stem].validate() == (True, []), path.stem
    layers = {"AREA": "study_area", "HOST": "greenstone", "FAULTS": "faults", "DEPOSITS": "gold"}
    inputs = {name: sample(layer) for name, layer in layers.items()}
    for name, outputs in (("greenstone_network", ["network"]), ("structure_wofe_regression", ["wofe", "regression"])):
        files = {f"{step}:OUTPUT": str(tmp_path / f"{step}.tif") for step in outputs}
        processing.run(models[name], {**inputs, "CELL_SIZE": 2000, **files})
        assert all(np.nanmax(read_raster(path)) > 0 for path in files.values())


def test_the_scripts_in_its_manual_run_unchanged(release, tmp_path_factory):
    pages = list(filter(script_of, sorted((release / "help").glob("*.md"))))
    folders, profile = [tmp_path_factory.mktemp(page.stem) for page in pages], profile_with(PLUGINS)
    with ThreadPoolExecutor(available_cores()) as pool:
        runs = list(pool.map(run_examples, pages, folders, [profile] * len(pages)))
    assert len(pages) > 8
    assert {page.name: done.stderr[-1000:] for page, done in zip(pages, runs) if done.returncode} == {}
