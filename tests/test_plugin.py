"""The provider as QGIS sees it, and the rules that hold for every tool."""

import ast
import html
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterEnum,
    QgsProject,
    QgsRasterLayer,
)
from support import PLUGINS, ROOT, profile_with, qgis_process, read_raster, read_table, read_text

from prospectivity.algorithms.provider import tool_classes
from prospectivity.algorithms.tool import GROUPS

LAYERS = ["algorithms/", "core/report/", "core/tasks/", "core/raster/"]  # and then the numerics
SOURCES = [*ROOT.glob("*.py"), *ROOT.glob("core/**/*.py"), *ROOT.glob("algorithms/**/*.py")]


def imports(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) + 1 - node.level]] if node.level else []
            yield from (".".join([*base, *filter(None, [node.module]), alias.name]) for alias in node.names)


def test_imports_point_one_way():
    for path in SOURCES:
        name = path.relative_to(ROOT).as_posix()
        forbidden = ("prospectivity", "PyQt5", "PyQt6", "matplotlib.pyplot")
        for layer in range(len(LAYERS)):
            if not name.startswith(tuple(LAYERS[: layer + 1])) and "/" in name:
                forbidden += (LAYERS[layer].strip("/").replace("/", "."),)
        forbidden += () if name.startswith(("core/raster/", "core/tasks/", "algorithms/")) else ("osgeo",)
        forbidden += ("qgis", "processing") if name.startswith("core/") else ()
        assert not [module for module in imports(path) if module.startswith(forbidden)], name


def test_loading_imports_nothing_optional_and_unloading_leaves_nothing():
    script = """
import sys
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
from processing.core.ProcessingConfig import ProcessingConfig
before = set(sys.modules), set(ProcessingConfig.settings), set(ProcessingConfig.settingIcons)
registry = QgsApplication.processingRegistry()
import prospectivity
plugin = prospectivity.classFactory(None)
assert "numpy" not in set(sys.modules) - before[0]
for _ in range(2):
    plugin.initProcessing()
    plugin.initGui()
    assert registry.algorithmById("prospectivity:weightsofevidence")
    plugin.unload()
    assert not registry.providerById("prospectivity")
    assert (set(ProcessingConfig.settings), set(ProcessingConfig.settingIcons)) == before[1:]
assert not {"scipy", "matplotlib", "statsmodels", "jinja2", "distributed"} & set(sys.modules) - before[0]
print("clean")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=PLUGINS, capture_output=True, text=True)
    assert "clean" in done.stdout, done.stderr


def test_every_module_in_a_group_loads(qgis):
    for group in GROUPS:
        for path in (ROOT / "algorithms" / group).glob("[!_]*.py"):
            assert __import__(f"prospectivity.algorithms.{group}.{path.stem}")


@pytest.mark.parametrize("tool_class", list(tool_classes()), ids=lambda tool: tool.ID)
def test_every_tool_explains_itself(qgis, tool_class):
    tool = qgis.processingRegistry().algorithmById(f"prospectivity:{tool_class.ID}")
    assert len(tool_class().paragraphs()) > 1
    assert Path(tool.svgIconPath()).is_file()
    assert (ROOT / "help" / f"{tool_class.PAGE}.md").is_file()
    assert not [parameter.name() for parameter in tool.parameterDefinitions() if not parameter.help()]


def test_results_load_styled_and_named(district):
    from processing.gui.Postprocessing import handleAlgorithmResults

    project, context, feedback = QgsProject.instance(), QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    tool = QgsApplication.processingRegistry().createAlgorithmById("prospectivity:weightsofevidence")
    outputs = {"OUTPUT": "TEMPORARY_OUTPUT", "TABLE": str(district.folder / "weights.gpkg")}
    outputs = {name: QgsProcessingOutputLayerDefinition(value, project) for name, value in outputs.items()}
    results, _ = tool.run(district.inputs(WEIGHTING="graded", **outputs), context, feedback)
    Path(results["OUTPUT"]).with_suffix(".qml").unlink()
    handleAlgorithmResults(tool, context, feedback)
    layers = {layer.name(): layer for layer in project.mapLayers().values()}
    labels = [label for label, _ in layers.pop("Posterior probability").renderer().legendSymbologyItems()]
    assert (labels[0], labels[3][:9], len(labels)) == ("The rest", "Best 10 %", 7)
    assert [layer.featureCount() for layer in layers.values()] == [len(read_table(results["TABLE"]))]
    project.clear()


def test_files_are_tiled_compressed_named_and_styled(district):
    path = district.wofe()["OUTPUT"]
    dataset, layer = gdal.Open(path), QgsRasterLayer(path)
    band = dataset.GetRasterBand(1)
    assert (band.GetBlockSize()[0], band.GetDescription()) == (256, "Posterior probability")
    assert dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"
    assert np.isnan(band.GetNoDataValue())
    assert layer.renderer().type() == "singlebandpseudocolor"


def test_temporary_and_skipped_outputs(district):
    result = district.wofe(TABLE="TEMPORARY_OUTPUT", REPORT="TEMPORARY_OUTPUT", STD=None)
    assert result["TABLE"].featureCount() > 3
    assert Path(result["REPORT"]).is_file()
    assert not {"STD", "CONFIDENCE", "MODEL"} & set(result)


def test_gdal_settings_stay_as_they_were(district):
    def settings():
        return gdal.GetCacheMax(), gdal.GetUseExceptions(), gdal.GetConfigOption("GDAL_NUM_THREADS")

    before = settings()
    district.wofe(
        CONTINUOUS=[district.raster("coarse", district.values, transform=(499_000, 170, 0, 7_001_000, 0, -170))]
    )
    assert settings() == before


def test_a_model_passes_names_and_enum_indices_between_tools(run, murchison, tmp_path):
    import processing

    def step(tool, **parameters):
        child = QgsProcessingModelChildAlgorithm(f"prospectivity:{tool}")
        child.setChildId(tool)
        for name, value in parameters.items():
            child.addParameterSources(name, [source.fromStaticValue(value) if isinstance(value, str) else value])
        return child

    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("test")
    model.addModelParameter(
        QgsProcessingParameterEnum("how", "How", ["classic", "graded"]), QgsProcessingModelParameter("how")
    )
    model.addChildAlgorithm(step("distance", INPUT=murchison["faults"], GRID=murchison["grid"]))
    weights = step(
        "weightsofevidence",
        CONTINUOUS=source.fromChildOutput("distance", "OUTPUT"),
        DEPOSITS=murchison["gold"],
        WEIGHTING=source.fromModelParameter("how"),
    )
    outputs = {name: QgsProcessingModelOutput(name) for name in ("OUTPUT", "TABLE")}
    for name, output in outputs.items():
        output.setChildOutputName(name)
    weights.setModelOutputs(outputs)
    model.addChildAlgorithm(weights)
    model.updateDestinationParameters()
    paths = dict(zip((d.name() for d in model.destinationParameterDefinitions()), ("map.tif", "table.csv")))
    processing.run(model, {"how": 1, **{name: str(tmp_path / path) for name, path in paths.items()}})

    direct = run(
        "weightsofevidence", CONTINUOUS=[murchison["fault_distance"]], DEPOSITS=murchison["gold"], WEIGHTING="graded"
    )
    np.testing.assert_array_equal(read_raster(tmp_path / "map.tif"), read_raster(direct["OUTPUT"]))
    assert {row["layer"] for row in read_table(tmp_path / "table.csv")} == {"Distance to faults"}


def test_an_unknown_choice_is_refused(district):
    district.run.fails("WEIGHTING", "weightsofevidence", **district.inputs(WEIGHTING="gradual"))


def test_the_reports_command_repeats_the_run(district):
    result = qgis_process(
        "weightsofevidence",
        **district.inputs(),
        WEIGHTING="graded",
        OUTPUT=district.folder / "my map.tif",
        REPORT=district.folder / "report.html",
    )
    first = read_raster(result["OUTPUT"])
    Path(result["OUTPUT"]).unlink()
    command = html.unescape(re.search("<pre>(.*)</pre>", read_text(result["REPORT"]), re.DOTALL)[1])
    subprocess.run(["bash", "-c", command], env=profile_with(PLUGINS), check=True, capture_output=True)
    np.testing.assert_array_equal(read_raster(result["OUTPUT"]), first)


def test_a_script_may_give_a_choice_by_index(district):
    np.testing.assert_array_equal(district.posterior(WEIGHTING=1), district.posterior(WEIGHTING="graded"))
