"""A layer is read as QGIS shows it, whether in bulk or feature by feature."""

import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from support import box, write_features

from prospectivity.algorithms.vectorinputs import VectorInputs
from prospectivity.core.errors import Cancelled
from prospectivity.core.raster.job import Feedback, Job
from prospectivity.core.raster.wkb import centres
from prospectivity.core.tasks.vectors import as_features

ATTRIBUTES = {"name": ["Pórfido", None, "c"], "count": [1, 2, None], "grade": [None, 0.5, 2.5]}


@pytest.fixture
def read(qgis):
    def features(source, fields=None, job=None):
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        tool = qgis.processingRegistry().algorithmById("prospectivity:extremevalue")
        inputs = VectorInputs(tool, {"INPUT": source}, context)
        inputs.job = job or Job()
        return inputs.features("INPUT", fields)

    yield features
    QgsProject.instance().clear()


@pytest.fixture
def points(tmp_path):
    return write_features(tmp_path / "points.gpkg", ["POINT (1 2)", None, "POINT (5 6)"], **ATTRIBUTES)


@pytest.mark.parametrize("encoding", [None, "UTF-8", "CP1252"])
def test_bulk_and_one_by_one_agree(read, points, tmp_path, encoding):
    path = str(tmp_path / "points.shp") if encoding else points
    if encoding:
        gdal.SetThreadLocalConfigOption("SHAPE_ENCODING", encoding)  # QGIS has emptied it
        gdal.VectorTranslate(path, points, layerCreationOptions=[f"ENCODING={encoding}"]).FlushCache()
        gdal.SetThreadLocalConfigOption("SHAPE_ENCODING", None)
    for table in (read(path), read(QgsProcessingFeatureSourceDefinition(path, False, 9)), as_features(Job(), path)):
        assert {name: table.cells(name) for name in ATTRIBUTES} == ATTRIBUTES
        assert [table.columns[name] for name in ATTRIBUTES] == [str, int, float]
        assert (centres(table.geometries)[2, :2].tolist(), table.geometries[1]) == ([5, 6], None)
    assert "count" not in read(path, ["grade"]).columns


def test_filters_limits_edits_and_a_crs_are_honoured(read, points):
    assert read(f"{points}|subset=grade > 1", ["name"]).cells("name") == ["c"]
    assert len(read(QgsProcessingFeatureSourceDefinition(points, False, 2))) == 2
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(points))
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:28350"))
    assert "MGA zone 50" in read(layer).crs
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("grade"), 9.0)
    assert read(layer).cells("grade") == [9, 0.5, 2.5]
    layer.rollBack()
    layer.addExpressionField("grade * 2", QgsVectorLayer("None?field=twice:double", "", "memory").fields()[0])
    assert read(layer, ["twice"]).cells("twice") == [None, 1, 5]


def test_a_choice_to_skip_invalid_features(read, tmp_path):
    path = write_features(tmp_path / "areas.gpkg", [box(0, 0, 1, 1), "POLYGON ((0 0, 1 1, 1 0, 0 1, 0 0))"])
    flag = QgsProcessingFeatureSourceDefinition.Flag.FlagOverrideDefaultGeometryCheck
    skip, job = QgsFeatureRequest.InvalidGeometryCheck.GeometrySkipInvalid, Job()
    assert len(read(QgsProcessingFeatureSourceDefinition(path, False, -1, flag, skip), job=job)) == 1
    assert "Skipped 1 feature" in job.warnings[0]
    assert len(read(path)) == 2


def test_cancelled_runs_keep_no_iterator(read, points, monkeypatch):
    iterators, features = [], VectorInputs.source

    class Watched:
        def __init__(self, source):
            self.source = source

        def __getattr__(self, name):
            return getattr(self.source, name)

        def getFeatures(self, *request):
            iterators.append(self.source.getFeatures(*request))
            return iterators[-1]

    monkeypatch.setattr(VectorInputs, "source", lambda inputs, name: Watched(features(inputs, name)))
    monkeypatch.setattr(Feedback, "cancelled", lambda _: True)
    with pytest.raises(Cancelled):
        read(QgsProcessingFeatureSourceDefinition(points, False, 9))
    assert [iterator.isClosed() for iterator in iterators] == [True]


def test_coded_values_have_their_names(read, tmp_path):
    path = str(tmp_path / "geology.gpkg")
    dataset = gdal.GetDriverByName("GPKG").Create(path, 0, 0, 0, 0)
    rocks = {"1": "granite", "2": "basalt"}
    dataset.AddFieldDomain(ogr.CreateCodedFieldDomain("rocks", "", ogr.OFTInteger, ogr.OFSTNone, rocks))
    layer, field = dataset.CreateLayer("geology"), ogr.FieldDefn("unit", ogr.OFTInteger)
    field.SetDomainName("rocks")
    layer.CreateField(field)
    for code in (2, 1):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature["unit"] = code
        layer.CreateFeature(feature)
    del feature, layer, dataset
    for table in (read(path), read(QgsProcessingFeatureSourceDefinition(path, False, 9)), as_features(Job(), path)):
        assert table.texts("unit") == ["basalt", "granite"]


@pytest.mark.parametrize("limit", [-1, 9])
def test_dates_and_booleans_pass_through_a_tool(run, tmp_path, limit):
    (tmp_path / "typed.csv").write_text("Cu,day,time,wet\n1,2024-02-03,2024-02-03 04:05:06,1\n9,,,0\n")
    (tmp_path / "typed.csvt").write_text("Real,Date,DateTime,Integer(Boolean)")
    path = str(tmp_path / "typed.gpkg")
    gdal.VectorTranslate(path, str(tmp_path / "typed.csv")).FlushCache()
    source = QgsProcessingFeatureSourceDefinition(path, False, limit)
    flagged = QgsVectorLayer(run("extremevalue", INPUT=source, FIELDS="Cu", THRESHOLD=5)["OUTPUT"])
    before, after = (
        [row.attributes()[1:5] for row in layer.getFeatures()] for layer in (QgsVectorLayer(path), flagged)
    )
    assert after == before
