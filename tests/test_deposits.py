"""Deposits and areas as users have them."""

import re

import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from support import CELL, LEFT, TOP, UTM, box, read_raster, spatial_reference, write_deposits, write_features

from prospectivity.core.errors import InputError
from prospectivity.core.raster.job import Job
from prospectivity.core.tasks.vectors import as_deposits


def places(district):
    return [(LEFT + (column + 0.5) * CELL, TOP - (row + 0.5) * CELL) for row, column in zip(*district.cells)]


@pytest.fixture
def in_project(qgis):
    yield lambda layer: QgsProject.instance().addMapLayer(layer)
    QgsProject.instance().clear()


@pytest.mark.parametrize(("name", "crs"), [("a.shp", UTM), ("a.geojson", "EPSG:4326"), ("a.gpkg", "EPSG:3577")])
def test_formats_and_other_crs(district, name, crs):
    gdal.VectorTranslate(str(district.folder / name), district.deposits, dstSRS=crs).FlushCache()
    district.assert_unchanged_by(DEPOSITS=district.folder / name)


def test_memory_layer(district):
    district.assert_unchanged_by(DEPOSITS=QgsVectorLayer(district.deposits).materialize(QgsFeatureRequest()))


def test_delimited_text(district):
    path = district.folder / "mines.csv"
    path.write_text("east;north\r\n" + "".join(f"{x};{y}\r\n".replace(".", ",") for x, y in places(district)) + ";\r\n")
    uri = f"{path.as_uri()}?delimiter=;&decimalPoint=,&xField=east&yField=north&crs={UTM}"
    district.assert_unchanged_by(DEPOSITS=QgsVectorLayer(uri, "mines", "delimitedtext"))


@pytest.mark.parametrize(
    ("ending", "options", "lost"),
    [
        (",\r\n \r\n", "", []),
        ("n/a,7000000\r\n", "", ["1 row"]),
        ("n/a,7000000\r\n", "&subset=east%20%3E%200", ["1 row"]),
        ("500100,6999900\n" * 3, "", ["3 rows"]),
    ],
)
def test_rows_that_qgis_drops_are_counted(district, ending, options, lost):
    path, rows = district.folder / "mines.csv", "".join(f"{x},{y}\r\n" for x, y in places(district))
    path.write_bytes(f"Mines,\r\neast,north\r\n{rows}{ending}".encode())
    district.wofe(DEPOSITS=f"delimitedtext://{path.as_uri()}?skipLines=1&xField=east&yField=north&crs={UTM}{options}")
    assert re.findall("could not read (.*?) of 'mines'", district.run.log) == lost


def test_a_title_above_the_header_is_named_as_the_cause(district):
    path = district.folder / "mines.csv"
    path.write_text("Mines\neast,north\n500100,6999900\n")
    source = f"delimitedtext://{path.as_uri()}?xField=east&yField=north"
    district.run.fails("no title above", "weightsofevidence", **district.inputs(DEPOSITS=source))


def test_spreadsheet(district):
    table, sheet = district.folder / "mines.csv", district.folder / "mines.xlsx"
    table.write_text("east,north\n" + "".join(f"{x},{y}\n" for x, y in places(district)))
    gdal.VectorTranslate(str(sheet), gdal.OpenEx(str(table), open_options=["AUTODETECT_TYPE=YES"])).FlushCache()
    district.assert_unchanged_by(DEPOSITS=sheet)
    assert "Its CRS can't be told" in district.run.log


def test_a_plain_csv_with_a_title_and_a_stray_quote(district):
    path = district.folder / "mines.csv"
    rows = [f"Mine {index},{x},{y}" for index, (x, y) in enumerate(places(district))]
    rows[20] = f'"{rows[20]}'
    path.write_text("\n".join(["Mines of the district", "Name,Easting (m),Northing (m)", *rows, ""]))
    district.assert_unchanged_by(DEPOSITS=path)
    path.write_text("name,a,b\nMine,1,2\n")
    district.run.fails("table without geometry.*name, a and b", "weightsofevidence", **district.inputs(DEPOSITS=path))


def test_longitude_and_latitude_tell_the_crs(district):
    path = district.folder / "mines.csv"
    degrees = osr.CoordinateTransformation(spatial_reference(UTM), spatial_reference("EPSG:4326"))
    path.write_text("Lat;Long\n" + "".join(f"{y};{x}\n" for x, y, _ in degrees.TransformPoints(places(district))))
    district.assert_unchanged_by(DEPOSITS=path)


@pytest.mark.parametrize(
    ("field", "ore", "waste"), [("is_deposit", 1, 0), ("Barren", "no", "yes"), ("label", 1.0, 0.0)]
)
def test_rows_that_a_column_marks_as_no_deposits_are_left_out(district, field, ore, waste):
    rows, columns = (np.append(values, range(20)) for values in district.cells)
    path = write_deposits(district.folder / "holes.gpkg", rows, columns, **{field: [ore] * 60 + [waste] * 20})
    district.assert_unchanged_by(DEPOSITS=path)
    assert f"Left out 20 rows of 'holes' whose '{field}'" in district.run.log


def test_names_and_weights(tmp_path):
    path, job = tmp_path / "mines.csv", Job()
    path.write_text("x,y,DEP_NAME,tonnes,ounces\n1,1,Big Bell,40,1\n,,Lost,7,1\n2,2,,,-5\n3,3,Cue,0,many\n")
    points = as_deposits(job, path, "Tonnes")
    assert points.labels == ["Big Bell", "", "Cue"]
    assert points.weights.tolist() == [40, 7, 7]
    assert any("2 deposits whose 'tonnes' is empty or 0" in warning for warning in job.warnings)
    with pytest.raises(InputError, match=r"'ounces', row 4.*many"):
        as_deposits(job, path, "ounces")
    path.write_text("x,y,ounces\n1,1,2\n2,2,-5\n")
    with pytest.raises(InputError, match="row 2: a weight can't be negative"):
        as_deposits(job, path, "ounces")


def test_multipoints_z_values_and_null_geometries(district):
    xyz = [f"({x} {y} 400)" for x, y in places(district)]
    geometries = [f"MULTIPOINT Z ({', '.join(xyz[:50])})", None, *(f"MULTIPOINT Z ({point})" for point in xyz[50:])]
    district.assert_unchanged_by(DEPOSITS=write_features(district.folder / "multi.gpkg", geometries))
    assert "Left out 1 feature" in district.run.log


def test_a_polygon_counts_as_one_point_inside_it(district):
    pits = [box(row + 0.1, column + 0.1, 0.8, 0.8) for row, column in zip(*district.cells)]
    district.assert_unchanged_by(DEPOSITS=write_features(district.folder / "pits.gpkg", pits))


def test_barren_holes_are_left_out_by_filter_or_selection(district, in_project):
    rows, columns = (np.append(values, range(20)) for values in district.cells)
    path = write_deposits(district.folder / "holes.gpkg", rows, columns, result=["ore"] * 60 + ["barren"] * 20)
    district.assert_unchanged_by(DEPOSITS=f"{path}|subset=result = 'ore'")
    layer = in_project(QgsVectorLayer(path))
    layer.selectByExpression("result = 'ore'")
    district.assert_unchanged_by(DEPOSITS=QgsProcessingFeatureSourceDefinition(layer.id(), True))
    layer.removeSelection()
    nothing = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    district.run.fails("selection and filter", "weightsofevidence", **district.inputs(DEPOSITS=nothing))


def test_deposits_outside_or_sharing_a_cell_are_counted_in_the_log(district):
    rows, columns = (np.r_[values, values[:5] + 0.2, -3, 900] for values in district.cells)
    path = write_deposits(district.folder / "more.gpkg", rows, columns)
    district.assert_unchanged_by(DEPOSITS=path)
    assert "60 used, 5 merged with another in the same unit cell, 2 outside" in district.run.log
    assert district.wofe(DEPOSITS=path, ONE_PER_CELL=False)["DEPOSIT_COUNT"] == 65


def test_deposits_sharing_a_larger_unit_cell_count_once(district):
    blocks = set(zip(district.cells[0] // 10, district.cells[1] // 10))
    assert district.wofe(UNIT_AREA=1)["DEPOSIT_COUNT"] == len(blocks)


def test_deposits_in_the_wrong_place_name_the_likely_cause(district):
    swapped = write_features(district.folder / "swapped.gpkg", [f"POINT ({y} {x})" for x, y in places(district)])
    district.run.fails("None of the 60 points.*swapped", "weightsofevidence", **district.inputs(DEPOSITS=swapped))
    metres = write_features(
        district.folder / "as_degrees.gpkg", [f"POINT ({x} {y})" for x, y in places(district)], "EPSG:4326"
    )
    district.run.fails("Check its CRS", "weightsofevidence", **district.inputs(DEPOSITS=metres))


@pytest.mark.parametrize("outside", [0, 255])
def test_study_area_as_raster_equals_polygons(district, outside):
    mask = np.full(district.gap.shape, outside, np.uint8)
    mask[10:60, 20:90] = 1
    from_raster = district.posterior(STUDY_AREA=district.raster("mask", mask, nodata=255))
    from_polygon = district.posterior(STUDY_AREA=write_features(district.folder / "area.gpkg", [box(10, 20, 50, 70)]))
    np.testing.assert_array_equal(from_raster[10:60, 20:90], from_polygon)
    np.testing.assert_array_equal(np.isnan(from_raster), mask != 1)


def test_class_zero_of_a_study_raster_is_inside(district):
    district.assert_unchanged_by(STUDY_AREA=district.rocks)


def test_training_area_fits_there_and_predicts_everywhere(district):
    west = write_features(district.folder / "west.gpkg", [box(0, 0, 70, 55)])
    result = district.wofe(TRAINING_AREA=west, REPORT=True)
    posterior = read_raster(result["OUTPUT"])
    np.testing.assert_array_equal(posterior[:, :55], district.posterior(STUDY_AREA=west))
    assert result["DEPOSIT_COUNT"] == np.sum(district.cells[1] < 55)
    assert result["EXPECTED_DEPOSITS"] == pytest.approx(posterior[:, :55].sum())
    assert result["EXPECTED_ELSEWHERE"] == pytest.approx(posterior[:, 55:].sum())


@pytest.mark.parametrize("parameter", ["STUDY_AREA", "TRAINING_AREA"])
def test_an_area_that_resolves_to_nothing_is_an_error(district, parameter):
    far = write_features(district.folder / "far.gpkg", [box(500, 500, 20, 20)])
    for area, message in (
        (far, "overlap|no data|No layer has data"),
        (district.deposits, "no polygons|Incorrect parameter"),
    ):
        district.run.fails(message, "weightsofevidence", **district.inputs(**{parameter: area}))


def test_only_the_selected_polygons_are_the_study_area(district, in_project):
    areas = [box(0, 0, 70, 55), box(0, 55, 70, 55)]
    layer = in_project(QgsVectorLayer(write_features(district.folder / "leases.gpkg", areas)))
    layer.selectByIds([1])
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    assert district.wofe(STUDY_AREA=selected)["DEPOSIT_COUNT"] == np.sum(district.cells[1] < 55)
