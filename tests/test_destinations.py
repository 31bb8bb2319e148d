"""Whatever an output is aimed at, the user loses nothing but the earlier result that they named."""

import html
import os
import re
import shutil
import threading
import zipfile
from datetime import date
from itertools import product
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsProperty,
    QgsRasterLayer,
    QgsRasterRange,
    QgsRectangle,
    QgsRemappingSinkDefinition,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from support import UTM, box, read_raster, read_table, read_text, write_deposits, write_features

from prospectivity.algorithms.parameters import RASTER
from prospectivity.core.errors import InputError
from prospectivity.core.raster import geopackage
from prospectivity.core.raster.features import Features
from prospectivity.core.raster.job import Job
from prospectivity.core.raster.saving import TABLE_FORMATS, save_features
from prospectivity.core.tasks.anomalies.importsamples import import_samples
from prospectivity.core.tasks.vectors import as_features

POINT = bytes.fromhex("0101000000") + np.array([500_000.0, 7_000_000.0]).tobytes()
STYLE = """<qgis><renderer-v2 type="categorizedSymbol" attr="unit"><categories/><symbols/></renderer-v2></qgis>"""


def table(path, name):
    return f"ogr:dbname='{path}' table=\"{name}\" (geom)"


def counts(path):
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    layers = [dataset.GetLayer(index) for index in range(dataset.GetLayerCount())]
    return {layer.GetName(): layer.GetFeatureCount() for layer in layers if layer.GetName() != "layer_styles"}


def appending(destination, *fields):
    remapping, definition = QgsRemappingSinkDefinition(), QgsProcessingOutputLayerDefinition(str(destination))
    for field in fields:
        remapping.addMappedField(field, QgsProperty.fromField(field))
    definition.setRemappingDefinition(remapping)
    return definition


@pytest.fixture
def project(qgis):
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def samples():
    columns = {"unit": str, "Cu": float, "count": int, "day": date}
    values = {"unit": ["Gneiß", None, "b"], "Cu": np.array([0.1, np.nan, 3]), "count": np.arange(3)}
    return Features("s", columns, {**values, "day": ["2020-02-29", None, None]}, [POINT] * 3, "Point", UTM)


def test_no_output_of_any_tool_or_ready_model_can_be_aimed_at_any_of_its_inputs(qgis, district):
    """Refusals come before anything else is read, so each run needs only the pair."""
    model = district.folder / "model.json"
    model.write_text("{}")
    rasters, vectors = [district.survey], [district.deposits]
    files = {"raster": rasters, "source": vectors, "vector": vectors, "layer": rasters + vectors, "file": [str(model)]}
    before, pairs = {path: path.read_bytes() for path in district.folder.iterdir()}, 0
    for tool in qgis.processingRegistry().providerById("prospectivity").algorithms():
        for given, output in product(tool.parameterDefinitions(), tool.destinationParameterDefinitions()):
            for file in files.get("layer" if given.type() == "multilayer" else given.type(), []):
                if given.type() == "multilayer" and (given.layerType() == RASTER) != (file in rasters):
                    continue
                aims = [file]
                if output.type() == "sink" and file in vectors:
                    aims += [table(file, "deposits"), appending(f"{file}|layername=deposits")]
                for aim in aims:
                    parameters = {"OUTPUT": "TEMPORARY_OUTPUT", given.name(): file, output.name(): aim}
                    with pytest.raises(QgsProcessingException, match="is also an input"):
                        tool.create().run(parameters, QgsProcessingContext(), QgsProcessingFeedback(), {}, False)
                    pairs += 1
    assert pairs > 400
    assert {path: path.read_bytes() for path in district.folder.iterdir()} == before


def test_new_tables_join_the_inputs_in_their_geopackage_and_a_rerun_replaces_only_those(district):
    path = district.deposits
    outputs = {"TRAINING": table(path, "training"), "TEST": table(path, "it's a test")}
    for share, test in ((25, 15), (50, 30)):
        result = district.run("splitdeposits", DEPOSITS=path, METHOD="random", TEST_SHARE=share, **outputs)
        assert counts(path) == {"deposits": 60, "training": 60 - test, "it's a test": test}
        layer = QgsVectorLayer(result["TEST"])
        assert len(list(layer.getFeatures(layer.extent().buffered(1)))) == test  # through its spatial index


def test_tables_that_are_inputs_or_other_outputs_are_refused(district):
    path, new = district.deposits, district.folder / "new.gpkg"
    district.run.fails("is also an input", "splitdeposits", DEPOSITS=path, TEST=table(path, "DEPOSITS"))
    district.run.fails("is also an input", "splitdeposits", DEPOSITS=path, TEST=appending(f"{path}|layername=deposits"))
    for other in (table(new, "a"), new):
        district.run.fails("Two outputs", "splitdeposits", DEPOSITS=path, TRAINING=table(new, "a"), TEST=other)
    district.run("splitdeposits", DEPOSITS=path, METHOD="random", TRAINING=table(new, "a"), TEST=table(new, "b"))
    assert counts(new) == {"a": 45, "b": 15}


def test_a_plain_path_spares_the_other_layers_of_its_file(district, samples):
    path = shutil.copy(district.deposits, district.folder / "project.gpkg")
    result = district.wofe(TABLE=path)
    assert result["TABLE"] == f"{path}|layername=project"
    samples.save(path)
    assert counts(path) == {"deposits": 60, "project": 3}
    district.run.fails("holds .*deposits", "weightsofevidence", **district.inputs(OUTPUT=path))
    book = district.folder / "book.ods"
    gdal.VectorTranslate(str(book), str(path)).FlushCache()
    district.run.fails("would all be replaced", "weightsofevidence", **district.inputs(TABLE=book))


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_appending_keeps_the_rows_that_were_there(district, suffix):
    named = write_deposits(district.folder / "named.gpkg", *district.cells, name=[f"d{i}" for i in range(60)])
    path = district.folder / f"all.{suffix}"
    district.run("splitdeposits", DEPOSITS=named, METHOD="random", TRAINING=path)
    district.run("splitdeposits", DEPOSITS=named, METHOD="random", TEST=appending(path, "name"))
    assert sorted(row["name"] for row in read_table(path)) == sorted(f"d{i}" for i in range(60))


@pytest.mark.parametrize("step", ["gdal.VectorTranslate", "_execute"], ids=["copying", "swapping"])
def test_a_failure_in_the_commit_undoes_files_tables_and_appended_rows(district, monkeypatch, step):
    path, more = (shutil.copy(district.deposits, district.folder / name) for name in ("a.gpkg", "b.gpkg"))
    earlier = district.folder / "map.tif"
    earlier.write_bytes(b"earlier")
    real = attrgetter(step)(geopackage)

    def then_the_disk_is_full(*arguments, **options):
        real(*arguments, **options)
        if "CreateSpatialIndex" not in str(arguments) and "EXTENT" not in str(arguments):  # of the staged file
            raise RuntimeError("disk full")

    monkeypatch.setattr(f"{geopackage.__name__}.{step}", then_the_disk_is_full)
    inputs = district.inputs(OUTPUT=earlier, TABLE=table(path, "deposits"))
    district.run.fails("disk full", "weightsofevidence", **inputs)
    outputs = {"TRAINING": table(path, "deposits"), "TEST": appending(more)}
    district.run.fails("disk full", "splitdeposits", DEPOSITS=district.deposits, **outputs)
    assert (earlier.read_bytes(), counts(path), counts(more)) == (b"earlier", {"deposits": 60}, {"deposits": 60})
    assert read_table(path) == read_table(district.deposits)


def test_files_behind_an_input_are_refused(district):
    folder = district.folder
    gdal.Translate(str(folder / "inner.vrt"), district.survey).FlushCache()
    gdal.BuildVRT(str(folder / "outer.vrt"), [str(folder / "inner.vrt")]).FlushCache()
    gdal.VectorTranslate(str(folder / "mines.csv"), district.deposits, layerCreationOptions=["GEOMETRY=AS_XY"])
    (folder / "mines.vrt").write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="mines"><SrcDataSource relativeToVRT="1">mines.csv</SrcDataSource>'
        '<GeometryField encoding="PointFromColumns" x="X" y="Y"/></OGRVRTLayer></OGRVRTDataSource>'
    )
    with zipfile.ZipFile(folder / "delivery.zip", "w") as archive:
        archive.write(district.survey, "survey.tif")
    zipped = QgsRasterLayer(f"/vsizip/{folder}/delivery.zip/survey.tif")
    for changes in (
        {"CONTINUOUS": [folder / "outer.vrt"], "OUTPUT": district.survey},
        {"DEPOSITS": folder / "mines.vrt", "TABLE": folder / "mines.csv"},
        {
            "CONTINUOUS": [zipped],
            "REPORT": folder / "delivery.zip",
        },
    ):
        district.run.fails("is also an input", "weightsofevidence", **district.inputs(**changes))


def test_what_a_join_a_virtual_layer_or_a_view_draws_on_is_refused_and_so_is_the_open_project(district, project):
    grades = write_deposits(district.folder / "grades.gpkg", *district.cells, grade=list(range(60)))
    deposits, joined = project.addMapLayers([QgsVectorLayer(district.deposits), QgsVectorLayer(grades)])
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(joined)
    join.setJoinFieldName("fid")
    join.setTargetFieldName("fid")
    deposits.addJoin(join)
    virtual = QgsVectorLayer(f"?layer_ref={joined.id()}:g&query=SELECT * FROM g", "virtual", "virtual")
    query = QgsVectorLayer(f"{grades}|subset=SELECT * FROM grades WHERE grade > 5")
    project.setFileName(str(district.folder / "open.qgz"))
    project.write()
    for source in (deposits, virtual, query):
        district.run.fails("is also an input", "splitdeposits", DEPOSITS=source, TEST=table(grades, "grades"))
    district.run.fails("is also an input", "loadsample", OUTPUT=project.fileName())


def test_neighbours_keep_their_sidecars(district):
    folder = district.folder
    gdal.VectorTranslate(str(folder / "faults.shp"), district.deposits).FlushCache()
    inputs = district.inputs(OUTPUT=folder / "faults.asc")
    district.run.fails("faults.prj, which belongs to faults.shp", "weightsofevidence", **inputs)
    assert "The grid has" not in district.run.log

    gdal.Translate(str(folder / "mag.ers"), district.survey).FlushCache()
    (folder / "mag.qml").write_text("<qgis><rasterrenderer/></qgis>")
    district.wofe(CONTINUOUS=[folder / "mag.ers"], OUTPUT=folder / "mag.tif")
    assert read_text(folder / "mag.qml") == "<qgis><rasterrenderer/></qgis>"


def test_stale_indexes_and_pyramids_go_with_the_old_result(district):
    points = district.folder / "test.shp"
    district.run("splitdeposits", DEPOSITS=district.deposits, METHOD="random", TEST=points, TEST_SHARE=5)
    gdal.OpenEx(str(points), gdal.OF_UPDATE).ExecuteSQL("CREATE SPATIAL INDEX ON test")
    assert points.with_suffix(".qix").exists()
    district.run("splitdeposits", DEPOSITS=district.deposits, METHOD="random", TEST=points, TEST_SHARE=50)
    assert len(list(QgsVectorLayer(str(points)).getFeatures(QgsRectangle(501_000, 0, 6e5, 8e6)))) > 20

    path = district.wofe()["OUTPUT"]
    gdal.SetConfigOption("USE_RRD", "YES")
    gdal.Open(path).BuildOverviews("NEAREST", [2])
    gdal.SetConfigOption("USE_RRD", None)
    assert Path(path).with_suffix(".aux").exists()
    district.wofe(OUTPUT=path, WEIGHTING="graded")
    dataset = gdal.Open(path)
    assert dataset.GetRasterBand(1).GetOverviewCount() == 0


def test_the_sample_never_replaces_an_edited_copy(run, tmp_path):
    edited = tmp_path / "p_sample.gpkg"
    edited.write_bytes(b"edited")
    run("loadsample", OUTPUT=tmp_path / "p.qgz")
    assert edited.read_bytes() == b"edited"
    moved = Path(shutil.copytree(tmp_path, tmp_path / "moved"))
    project = QgsProject()
    project.read(str(moved / "p.qgz"))
    layers = project.mapLayers().values()
    assert [layer.isValid() and layer.source().startswith(str(moved)) for layer in layers] == [True] * 7


def open_files():
    return {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}


@pytest.mark.parametrize("background", [False, True])
def test_a_rerun_releases_and_reloads_the_layers_in_the_project(district, project, monkeypatch, background):
    outputs = {"OUTPUT": str(district.folder / "map.tif"), "TABLE": str(district.folder / "weights.gpkg")}
    district.wofe(**outputs)
    raster, rows = project.addMapLayers([QgsRasterLayer(outputs["OUTPUT"]), QgsVectorLayer(outputs["TABLE"])])
    before, replace = len(list(rows.getFeatures())), Path.replace

    def as_on_windows(source, target):
        if str(source) in open_files():
            raise PermissionError(13, "It is being used by another process")
        return replace(source, target)

    def rerun():
        tool = QgsApplication.processingRegistry().createAlgorithmById("prospectivity:weightsofevidence")
        tool.run(district.inputs(WEIGHTING="graded", **outputs), QgsProcessingContext(), QgsProcessingFeedback())

    monkeypatch.setattr(Path, "replace", as_on_windows)
    if background:
        thread = threading.Thread(target=rerun)
        thread.start()
        while thread.is_alive():
            QgsApplication.processEvents()
            thread.join(0.01)
    else:
        rerun()
    expected = district.posterior(WEIGHTING="graded")
    assert raster.dataProvider().sample(raster.extent().center(), 1)[0] == pytest.approx(expected[35, 55])
    assert len(raster.renderer().legendSymbologyItems()) == 7
    assert len(list(rows.getFeatures())) == rows.featureCount() == len(read_table(outputs["TABLE"])) != before


def test_a_layer_being_edited_is_refused(district, project):
    path = district.wofe(TABLE=True)["TABLE"]
    layer = project.addMapLayer(QgsVectorLayer(path))
    layer.startEditing()
    district.run.fails("being edited", "weightsofevidence", **district.inputs(TABLE=path))
    layer.rollBack()


def test_a_ready_model_that_fails_late_replaces_nothing(district):
    earlier = district.folder / "report.html"
    earlier.write_text("earlier")
    layers = {"LITHOLOGY": district.rocks, "FAULT_DENSITY": district.survey, "ALTERATION": district.survey}
    inputs = {**layers, "DEPOSITS": district.deposits, "lithology:REPORT": earlier, "faults:REPORT": True}
    inputs |= {"FIRST_OPERATOR": 1, "FINAL_OPERATOR": 1, "BUFFER": False, "REGROUP": False}
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda progress: progress > 85 and feedback.cancel())
    district.run.fails("Cancelled", "epithermal_network", feedback=feedback, **inputs, **{"network:OUTPUT": True})
    assert read_text(earlier) == "earlier"


@pytest.mark.parametrize("suffix", TABLE_FORMATS)
def test_every_table_format_on_offer_keeps_the_rows(qgis, samples, tmp_path, suffix):
    path = tmp_path / f"samples.{suffix}"
    for _ in range(2):
        with Job() as job:
            save_features(job, samples, path, STYLE)
    layer = QgsVectorLayer(str(path))
    rows = list(layer.getFeatures())
    assert [rows[0]["unit"], float(rows[0]["Cu"]), int(rows[2]["count"]), len(rows)] == ["Gneiß", 0.1, 2, 3]
    assert not rows[1]["Cu"]
    assert suffix in ("csv", "xlsx", "ods") or layer.renderer().type() == "categorizedSymbol"


def test_every_raster_format_on_offer_keeps_the_values(district, qgis):
    expected = district.posterior(CATEGORICAL=[])
    for suffix in qgis.processingRegistry().providerById("prospectivity").supportedOutputRasterLayerExtensions():
        path = str(district.folder / suffix / f"map.{suffix}")
        for _ in range(2):
            district.wofe(CATEGORICAL=[], OUTPUT=path)
        np.testing.assert_allclose(read_raster(path), expected, rtol=1e-6)
        assert QgsRasterLayer(path).crs().isValid(), suffix


def test_a_geopackage_keeps_style_metadata_and_awkward_columns(qgis, tmp_path):
    values = {"FID": [7, 7], "geom": ["a", "b"], 'x"; DROP': [1.5, None], "cu": [1, 2], "CU": [True, None]}
    columns = dict(zip(values, (int, str, float, int, bool)))
    features = Features("t", columns, values, [POINT, None], "Point", UTM, {"unit": "ppm"})
    path = write_deposits(tmp_path / "all.gpkg", [1], [1])
    with Job() as job:
        source = save_features(job, features, f"{path}|layername=new", STYLE)
    layer, dataset = QgsVectorLayer(source), gdal.OpenEx(path)
    assert next(layer.getFeatures()).attributes()[1:] == [7, "a", 1.5, 1, True]
    assert layer.renderer().type() == "categorizedSymbol"
    assert dataset.GetLayer("new").GetMetadataItem("PROSPECTIVITY") == '{"unit": "ppm"}'


def test_empty_results_and_empty_geopackages(qgis, samples, tmp_path):
    gdal.GetDriverByName("GPKG").Create(str(tmp_path / "empty.gpkg"), 0, 0, 0, gdal.GDT_Unknown).FlushCache()
    for name in ("empty.gpkg", "new.gpkg", "new.shp", "new.csv"):
        samples.take(np.arange(0)).save(tmp_path / name)
        layer = QgsVectorLayer(str(tmp_path / name))
        assert (layer.featureCount(), "Cu" in layer.fields().names()) == (0, True)


def test_a_ready_models_results_load_named_and_styled_from_where_the_user_put_them(district, project):
    from processing.gui.Postprocessing import handleAlgorithmResults

    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    area = write_features(district.folder / "area.gpkg", [box(0, 0, 70, 110)])
    host = write_features(district.folder / "host.gpkg", [box(0, 0, 30, 110)])
    lines = ["LINESTRING (500000 6999000, 511000 6994000)", "LINESTRING (502000 6993000, 506000 7000000)"]
    faults = write_features(district.folder / "faults.gpkg", lines)
    inputs = {"AREA": area, "HOST": host, "FAULTS": faults, "DEPOSITS": district.deposits, "CELL_SIZE": 200}
    aims = {"wofe:OUTPUT": str(district.folder / "map.tif"), "compare:TABLE": table(area, "skill")}
    inputs |= {name: QgsProcessingOutputLayerDefinition(aim, project) for name, aim in aims.items()}
    tool = QgsApplication.processingRegistry().createAlgorithmById("prospectivity:structure_wofe_regression")
    results, _ = tool.run(
        {**inputs, "RADIUS": 2000, "regression:OUTPUT": "TEMPORARY_OUTPUT"}, context, feedback, {}, False
    )
    handleAlgorithmResults(tool, context, feedback)
    layers = {layer.source(): layer for layer in project.mapLayers().values()}
    assert set(layers) == {aims["wofe:OUTPUT"], f"{area}|layername=skill"} == {results[name] for name in aims}
    assert layers[aims["wofe:OUTPUT"]].renderer().type() == "singlebandpseudocolor"
    assert not {"OUTPUT", "TABLE"} & {layer.name() for layer in layers.values()}
    assert Path(results["regression:OUTPUT"]).exists()


def test_python_may_not_save_a_table_over_what_it_was_read_from(district, samples):
    laboratory, second = district.folder / "lab.csv", f"{district.deposits}|layername=second"
    laboratory.write_text("Sample,Cu_ppm\nA,<5\nB,12\n")
    samples.save(second)
    for read, source in ((import_samples(laboratory).features, laboratory), (as_features(Job(), second), second)):
        with pytest.raises(InputError, match="is also an input"):
            read.take(np.arange(1)).save(source)


def test_the_report_says_what_no_command_can_repeat(district, project):
    deposits, survey = project.addMapLayers([QgsVectorLayer(district.deposits), QgsRasterLayer(district.survey)])
    deposits.selectByIds(list(range(1, 31)))
    survey.dataProvider().setUserNoDataValue(1, [QgsRasterRange(500, 500)])
    chosen = QgsProcessingFeatureSourceDefinition(deposits.id(), True, 20)
    inputs = district.inputs(DEPOSITS=chosen, CONTINUOUS=[survey])
    page = html.unescape(read_text(district.run("weightsofevidence", **inputs, REPORT=True)["REPORT"]))
    assert "qgis_process" not in page
    assert re.search("No command can repeat.*500 set as nodata.*30 selected features; only the first 20", page)
