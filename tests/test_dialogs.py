"""What a newcomer meets: the sample, and each tool's dialog and Help button."""

import math
import subprocess
import sys

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsGui, QgsProcessingGui
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QTextDocumentFragment
from support import PLUGINS, ROOT, qgis_process, read_raster, read_text

from prospectivity.algorithms.tool import Tool

SAMPLE_LAYERS = {
    *("Gold deposits", "Faults", "Greenstone", "Study area"),
    *("Distance to faults", "Greenstone cells", "Study grid"),
}


@pytest.fixture
def tools(qgis):
    """Copies, as a dialog gets them."""
    return [tool.create() for tool in qgis.processingRegistry().providerById("prospectivity").algorithms()]


@pytest.fixture
def project(qgis):
    yield QgsProject.instance()
    QgsProject.instance().clear()


def layers_of(project):
    return {layer.name(): layer for layer in project.mapLayers().values()}


def test_every_help_button_opens_a_page_about_its_tool(tools):
    assert {"greenstone_network", "loadsample"} < {tool.name() for tool in tools}
    for tool in tools:
        page = " ".join(read_text(QUrl(tool.helpUrl()).toLocalFile()).lower().split())
        assert tool.displayName().lower() in page or tool.name() in page, tool.name()


def test_help_texts_show_whole(tools):
    def shown(html):
        return " ".join(QTextDocumentFragment.fromHtml(html).toPlainText().split())

    for tool in (tool for tool in tools if isinstance(tool, Tool)):
        assert shown(tool.shortHelpString()) == " ".join(tool.HELP.split())
        for definition in tool.parameterDefinitions():
            assert " ".join(definition.help().split()) in shown(definition.toolTip()), tool.name()


def test_qgis_loads_the_plugin_without_the_manual_and_unloads_all_its_code():
    script = """
import os, sys
from pathlib import Path
from qgis import utils
from qgis.core import QgsApplication, QgsProcessingUtils
application = QgsApplication([], False)
application.initQgis()
utils.plugin_paths = [os.getcwd()]
utils.updateAvailablePlugins()
assert utils.loadPlugin("prospectivity") and utils.startPlugin("prospectivity")

def manuals():
    return len(list(Path(QgsProcessingUtils.tempFolder()).rglob("index.html")))

assert manuals() == 0
application.processingRegistry().algorithmById("prospectivity:distance").helpUrl()
assert manuals() == 1
assert utils.unloadPlugin("prospectivity")
left = [module.__file__ for name, module in sys.modules.items() if name.startswith("prospectivity")]
assert all(file.endswith("__init__.py") for file in left), left  # QGIS overlooks these, which hold no code
print("clean", flush=True)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=PLUGINS, capture_output=True, text=True)
    assert "clean" in done.stdout, done.stderr


def test_an_untouched_widget_gives_the_default(tools):
    """A spin box that rounded a default, or showed 0 for an empty number, would change the run unseen."""
    context = QgsProcessingContext()
    for tool in tools:
        for definition in tool.parameterDefinitions():
            if definition.type() in ("number", "enum", "boolean"):
                kind = QgsProcessingGui.WidgetType.Standard
                wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(definition, kind)
                widget = wrapper.createWrappedWidget(context)
                assert wrapper.parameterValue() == definition.defaultValueForGui(), (tool.name(), definition.name())
                widget.deleteLater()


def test_the_sample_leads_to_the_tutorials_map(run, project, murchison):
    before = {path: path.stat().st_mtime_ns for path in (ROOT / "help" / "sample").glob("*.gpkg")}
    run("loadsample", OUTPUT="TEMPORARY_OUTPUT")
    layers = layers_of(project)
    assert set(layers) == SAMPLE_LAYERS
    assert project.crs().authid() == "EPSG:20350"
    assert not [layer for layer in layers.values() if str(ROOT) in layer.source()]
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert layers["Greenstone cells"].renderer().type() == "paletted"
    np.testing.assert_array_equal(
        read_raster(layers["Distance to faults"].source()), read_raster(murchison["fault_distance"])
    )

    result = run("findtargets", DEPOSITS="Gold deposits", FEATURES=["Faults", "Greenstone"], STUDY_AREA="Study area")
    tutorial = " ".join(read_text(ROOT / "help" / "tutorial.md").split())
    assert f"under {math.ceil(100 * result['SEARCH_AREA'])} % of the ground" in tutorial
    assert f"best {result['TARGET_COUNT']} targets" in tutorial


def test_dialogs_offer_a_plain_table_as_deposits_and_faults_are_refused(tools, run, project):
    run("loadsample")
    table = project.addMapLayer(QgsVectorLayer("None?field=x:double&field=y:double", "Mines", "memory"))
    for tool in tools:
        if definition := tool.parameterDefinition("DEPOSITS"):
            assert table in QgsProcessingUtils.compatibleVectorLayers(project, definition.dataTypes()), tool.name()
    run.fails("'Faults'.* lines", "weightsofevidence", CATEGORICAL=["Greenstone cells"], DEPOSITS="Faults")
    run.fails("'Faults'.* lines", "findtargets", FEATURES=["Greenstone"], DEPOSITS="Faults")


def test_a_ready_models_results_load_under_telling_names(qgis, project, murchison):
    model = qgis.processingRegistry().createAlgorithmById("prospectivity:structure_wofe_regression")
    layers = {"AREA": "study_area", "HOST": "greenstone", "FAULTS": "faults", "DEPOSITS": "gold"}
    parameters = {"CELL_SIZE": 4000, **{name: murchison[layer] for name, layer in layers.items()}}
    for name in ("wofe:OUTPUT", "regression:OUTPUT", "compare:TABLE"):
        parameters[name] = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    context = QgsProcessingContext()
    assert model.run(parameters, context, QgsProcessingFeedback())[1]
    names = {details.name for details in context.layersToLoadOnCompletion().values()}
    assert names == {"Weights of evidence", "Logistic regression", "Validation table"}


def test_an_open_project_keeps_its_layers_crs_and_file(run, project, tmp_path):
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:32750"))
    project.addMapLayer(QgsVectorLayer("Point?crs=EPSG:32750", "Mine", "memory"))
    assert project.write(str(tmp_path / "mine.qgz"))
    run.fails("also an input", "loadsample", OUTPUT=tmp_path / "mine.qgz")
    run.fails("must end in .qgz", "loadsample", OUTPUT=tmp_path / "sample.tif")
    assert set(layers_of(project)) == {"Mine"}
    run("loadsample")
    assert set(layers_of(project)) == {"Mine", *SAMPLE_LAYERS}
    assert (project.crs().authid(), project.fileName()) == ("EPSG:32750", str(tmp_path / "mine.qgz"))


def test_the_command_line_writes_a_project_that_can_be_moved(project, tmp_path):
    qgis_process("loadsample", OUTPUT=tmp_path / "first" / "my sample.qgz")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    assert project.read(str(moved / "my sample.qgz"))
    assert set(layers_of(project)) == SAMPLE_LAYERS
    assert all(layer.isValid() and str(moved) in layer.source() for layer in layers_of(project).values())
