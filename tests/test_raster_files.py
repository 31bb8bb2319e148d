"""Rasters as users have them give the same map as clean ones."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer, QgsRasterRange
from support import CELL, LEFT, TOP, UTM, read_raster, read_table, spatial_reference, write_deposits, write_raster


@pytest.mark.parametrize(
    ("fill", "dtype"), [(-99, "int16"), (-99, "float64"), (-1e32, "float32"), (0, "uint16"), (9999, "int32")]
)
def test_declared_nodata(district, fill, dtype):
    district.assert_unchanged_by(CONTINUOUS=[district.raster("other", district.filled(fill, dtype), nodata=fill)])


def test_scale_and_offset(district):
    path = district.raster("packed", np.where(district.gap, -1, (district.values - 100) * 2).astype("int16"), nodata=-1)
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetScale(0.5)
    dataset.GetRasterBand(1).SetOffset(100)
    del dataset
    packed, clean = (
        read_table(district.wofe(CATEGORICAL=[], CONTINUOUS=[p], TABLE=True)["TABLE"]) for p in (path, district.survey)
    )
    assert [row["lower"] for row in packed] == [row["lower"] for row in clean]
    district.assert_unchanged_by(CONTINUOUS=[path])


def test_mask_band(district):
    path = district.raster("masked", district.filled(5))
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.where(district.gap, 0, 255))
    del dataset
    district.assert_unchanged_by(CONTINUOUS=[path])


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_alpha_band_is_a_mask_and_no_layer(district, dtype):
    bands = np.array([district.filled(5), np.where(district.gap, 0, 255)], dtype)
    district.assert_unchanged_by(CONTINUOUS=[district.raster("alpha", bands, options=["ALPHA=YES"])])


def test_nodata_and_crs_set_only_on_the_layer(district):
    wrong = district.raster("bare", district.filled(5), crs="EPSG:32651")
    layer = QgsRasterLayer(wrong, "bare")
    layer.setCrs(QgsCoordinateReferenceSystem(UTM))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(5, 5)])
    district.assert_unchanged_by(CONTINUOUS=[layer])


def test_nodata_switched_off_on_the_layer(district):
    layer = QgsRasterLayer(district.raster("zeros", district.classes, nodata=0), "zeros")
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    district.assert_unchanged_by(CATEGORICAL=[layer])


def test_extent_differing_in_the_fourth_decimal_is_not_resampled(district):
    transform = (LEFT + 3e-4, CELL + 1e-7, 0, TOP - 2e-4, 0, -CELL)
    district.assert_unchanged_by(CONTINUOUS=[district.raster("off", district.filled(np.nan), transform=transform)])
    assert "aligned" not in district.run.log


def test_south_up_and_rotated(district):
    values, (height, width) = district.filled(np.nan), district.values.shape
    south_up = district.raster("south", values[::-1], transform=(LEFT, CELL, 0, TOP - height * CELL, 0, CELL))
    turned = district.raster("a_turned", np.rot90(values), transform=(LEFT + width * CELL, 0, -CELL, TOP, -CELL, 0))
    district.assert_unchanged_by(CONTINUOUS=[south_up])
    district.assert_unchanged_by(CONTINUOUS=[turned])


def test_equivalent_crs_under_another_name(district):
    crs = "+proj=tmerc +lat_0=0 +lon_0=117 +k=0.9996 +x_0=500000 +y_0=10000000 +datum=WGS84 +units=m"
    district.assert_unchanged_by(CONTINUOUS=[district.raster("same", district.filled(np.nan), crs=crs)])
    assert "aligned" not in district.run.log


def test_a_layer_without_crs_is_taken_to_share_the_others(district):
    district.assert_unchanged_by(CONTINUOUS=[district.raster("bare", district.filled(np.nan), crs="")])
    assert "has no CRS" in district.run.log


@pytest.mark.parametrize(
    ("driver", "name"),
    [
        *(("AAIGrid", "a.asc"), ("EHdr", "a.bil"), ("ERS", "a.ers"), ("netCDF", "a.nc"), ("VRT", "a.vrt")),
        *(("GPKG", "a.gpkg"), ("HFA", "a.img"), ("GTiff", "папка 金.v1/mag 2.5 é.tif")),
    ],
)
def test_formats_and_paths(district, driver, name):
    path = district.folder / name
    path.parent.mkdir(exist_ok=True)
    source = district.raster("source", district.filled(-9999), nodata=-9999)
    gdal.Translate(str(path), source, format=driver).FlushCache()
    district.assert_unchanged_by(CONTINUOUS=[path], OUTPUT=path.with_name("結果 1.0.tif"))


@pytest.mark.parametrize("stored_in", ["attribute table", "dbf", "categories"])
def test_class_names_stored_by_other_software(district, stored_in):
    names = {0: "cover", 7: "granite", 99: "basalt"}
    dataset = gdal.Open(district.rocks, gdal.GA_Update)
    if stored_in == "categories":
        dataset.GetRasterBand(1).SetCategoryNames([names.get(code, "") for code in range(100)])
    elif stored_in == "attribute table":
        table = gdal.RasterAttributeTable()
        table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_MinMax)
        table.CreateColumn("Unit", gdal.GFT_String, gdal.GFU_Generic)
        for row, (code, name) in enumerate(names.items()):
            table.SetValueAsInt(row, 0, code)
            table.SetValueAsString(row, 1, name)
        dataset.GetRasterBand(1).SetDefaultRAT(table)
    else:
        source = ogr.GetDriverByName("ESRI Shapefile").CreateDataSource(f"{district.rocks}.vat.dbf")
        layer = source.CreateLayer("vat", geom_type=ogr.wkbNone)
        layer.CreateFields([ogr.FieldDefn("Value", ogr.OFTInteger), ogr.FieldDefn("Unit", ogr.OFTString)])
        for code, name in names.items():
            feature = ogr.Feature(layer.GetLayerDefn())
            feature["Value"], feature["Unit"] = code, name
            layer.CreateFeature(feature)
        del layer, source
    del dataset
    rows = read_table(district.wofe(CONTINUOUS=[], TABLE=True)["TABLE"])
    assert {row["class"]: row["label"] for row in rows} == names


def test_a_layer_without_cell_values_is_refused_by_name(district):
    tiles = QgsRasterLayer(f"type=xyz&url={district.folder.as_uri()}/{{z}}/{{x}}/{{y}}.png", "Street map", "wms")
    district.run.fails("'Street map' is a wms layer", "weightsofevidence", **district.inputs(CONTINUOUS=[tiles]))


def test_each_band_is_a_layer(district):
    path = district.raster("image", [district.filled(np.nan), -district.filled(np.nan)], names=["K"])
    rows = read_table(district.wofe(CATEGORICAL=[], CONTINUOUS=[path], TABLE=True)["TABLE"])
    assert {row["layer"] for row in rows} == {"K", "image band 2"}


def test_feet_are_converted(run, tmp_path):
    transform, crs = (6_000_000, 1000, 0, 2_000_000, 0, -1000), "EPSG:2229"
    layer = write_raster(tmp_path / "feet.tif", np.eye(20, dtype=bool), crs=crs, transform=transform)
    deposits = write_deposits(tmp_path / "deposits.gpkg", [1, 2, 3], [1, 2, 9], crs, transform)
    rows = read_table(run("weightsofevidence", CATEGORICAL=[layer], DEPOSITS=deposits, TABLE=True)["TABLE"])
    assert rows[1]["area_km2"] == pytest.approx(20 * (1200 / 3937) ** 2)


@pytest.mark.parametrize(
    ("crs", "transform"), [("EPSG:4326", (20, 0.1, 0, 70, 0, -0.5)), ("EPSG:3857", (2e6, 1e4, 0, 11e6, 0, -8e4))]
)
def test_degrees_and_mercator_use_true_ground_area(run, tmp_path, crs, transform):
    north = np.indices((80, 30))[0] < 40
    layer = write_raster(tmp_path / "north.tif", north, crs=crs, transform=transform)
    deposits = write_deposits(tmp_path / "deposits.gpkg", [1, 2, 60], [1, 2, 9], crs, transform)
    result = run("weightsofevidence", CATEGORICAL=[layer], DEPOSITS=deposits, TABLE=True)
    for row, top in zip(read_table(result["TABLE"]), (40, 0)):
        corners = [
            gdal.ApplyGeoTransform(transform, c, top + r) for c, r in ((0, 0), (30, 0), (30, 40), (0, 40), (0, 0))
        ]
        half = ogr.CreateGeometryFromWkt(f"POLYGON (({', '.join(f'{x} {y}' for x, y in corners)}))")
        half.AssignSpatialReference(spatial_reference(crs))
        half.TransformTo(spatial_reference("EPSG:6933"))  # equal-area, and it keeps parallels straight
        assert row["area_km2"] == pytest.approx(half.GetArea() / 1e6, rel=1e-4)
    assert result["EXPECTED_DEPOSITS"] == pytest.approx(3)


@pytest.mark.parametrize("cell", [30, 100, 270])
def test_reprojected_layers_land_in_the_right_place(district, cell):
    """A plane survives bilinear and average resampling, so the favourable half must be the eastern one."""
    eastings = district.raster(
        "plane", np.indices((170, 210))[1].astype("float32"), transform=(LEFT - 5000, CELL, 0, TOP + 5000, 0, -CELL)
    )
    moved = str(district.folder / "moved.tif")
    gdal.Warp(
        moved, eastings, dstSRS="EPSG:3577", xRes=cell, yRes=cell, resampleAlg="bilinear", dstNodata=np.nan
    ).FlushCache()
    rows, columns = np.indices((7, 11)).reshape(2, -1)
    deposits = write_deposits(district.folder / "east.gpkg", rows * 10, 57 + columns * 5)
    area = district.raster("area", np.ones(district.values.shape, bool))
    result = district.wofe(CATEGORICAL=[], CONTINUOUS=[moved], DEPOSITS=deposits, STUDY_AREA=area)
    posterior = read_raster(result["OUTPUT"])
    assert (posterior[:, 58:] == posterior.max()).all()
    assert (posterior[:, :54] == posterior.min()).all()
    assert (
        f"aligned to the grid from GDA94 / Australian Albers ({'average' if cell < 60 else 'bilinear'})"
        in district.run.log
    )


def test_finer_classes_take_the_commonest(district):
    fine = district.classes.repeat(3, 0).repeat(3, 1)
    fine[1::3, 1::3] = 50  # what nearest-neighbour sampling would pick
    path = district.raster("fine", fine, transform=(LEFT, CELL / 3, 0, TOP, 0, -CELL / 3))
    district.assert_unchanged_by(CATEGORICAL=[path], STUDY_AREA=district.rocks)


def test_layers_with_different_extents_cover_their_union(district):
    east = district.raster(
        "east", district.filled(np.nan)[:, 40:], transform=(LEFT + 40 * CELL, CELL, 0, TOP, 0, -CELL)
    )
    padded = district.raster("padded", np.where(np.indices(district.gap.shape)[1] < 40, np.nan, district.values))
    np.testing.assert_array_equal(district.posterior(CONTINUOUS=[east]), district.posterior(CONTINUOUS=[padded]))
