"""Names stay with their classes and layers, and rasters that aren't what they are given as are caught."""

import json
import shutil

import numpy as np
import pytest
from osgeo import gdal
from support import ROOT, read_raster, read_table, read_text, write_deposits, write_raster

from prospectivity.core.errors import InputError
from prospectivity.core.raster import unpacking
from prospectivity.core.raster.band import METADATA_KEY, Band, open_bands
from prospectivity.core.raster.evidence import unique_names
from prospectivity.core.raster.grid import Grid

ACCENTED = {1: "Pórfido", 2: "Gneis", 3: "Aluvión"}
ROCKS = {0: "cover", 7: "granite", 99: "basalt"}


@pytest.fixture
def case(tmp_path):
    """A copy, since QGIS writes statistics beside what it opens."""

    def case(name):
        for path in (ROOT / "tests" / "cases" / "maps").glob(f"{name}*"):
            shutil.copy(path, tmp_path)
        return tmp_path / name

    return case


def edited(path, edit):
    dataset = gdal.Open(str(path), gdal.GA_Update)
    edit(dataset)
    return path


def test_expert_beliefs_land_on_their_rock(run, case):
    rocks = case("rat.tif")
    assert open_bands(rocks)[0].class_names == {1: "basalt", 2: "granite", 3: "alluvium"}
    belief = read_raster(run("expertbelief", INPUT=rocks, BELIEFS=["granite", 0.5, 0.1])["OUTPUT"])
    assert np.array_equal(belief, np.where(read_raster(rocks) == 2, 0.5, 0))


@pytest.mark.parametrize(
    "columns",
    [
        {"OBJECTID": gdal.GFU_MinMax, "Unit code": gdal.GFU_MinMax},
        {"Rowid": gdal.GFU_Generic, "GRIDCODE": gdal.GFU_Generic},
        {"n": gdal.GFU_PixelCount, "From": gdal.GFU_Min},
    ],
)
def test_the_column_of_values_is_found(district, columns):
    table = gdal.RasterAttributeTable()
    for heading, usage in columns.items():
        table.CreateColumn(heading, gdal.GFT_Integer, usage)
    table.CreateColumn("Unit", gdal.GFT_String, gdal.GFU_Generic)
    for row, (code, name) in enumerate(ROCKS.items()):
        for column, cell in enumerate((row, code, name)):
            table.SetValueAsString(row, column, str(cell))
    edited(district.rocks, lambda dataset: dataset.GetRasterBand(1).SetDefaultRAT(table))
    assert open_bands(district.rocks)[0].class_names == ROCKS


@pytest.mark.parametrize("tool", ["weightsofevidence", "logisticregression", "evidentialbelief"])
def test_names_in_windows_1252(run, case, tmp_path, tool):
    (band,) = open_bands(rocks := case("vat1252.tif"))
    deposits = write_deposits(tmp_path / "deposits.gpkg", [3] * 6, [2, 3, 4, 5, 15, 25], band.crs, band.transform)
    model = run(tool, CATEGORICAL=[rocks], DEPOSITS=deposits, MODEL=True, TABLE=True)["MODEL"]
    assert all(name in read_text(model) for name in ACCENTED.values())


def test_other_encodings_declared_or_not(qgis, case):
    rocks = case("vat1252.tif")
    declaration = rocks.with_name("vat1252.tif.vat.cpg")
    declaration.write_text("1251")
    assert open_bands(rocks)[0].class_names[3] == "Aluvión".encode("cp1252").decode("cp1251")
    declaration.unlink()
    assert open_bands(rocks)[0].class_names == ACCENTED

    table = case("rat.tif").with_name("rat.tif.aux.xml")
    table.write_bytes(table.read_bytes().replace(b"basalt", "Pórfido".encode("cp1252")))
    assert open_bands(table.with_name("rat.tif"))[0].class_names[1] == "Pórfido"
    labels = "<Description>Geología</Description><CategoryNames><Category/><Category>Pórfido</Category></CategoryNames>"
    table.write_bytes(f'<PAMDataset><PAMRasterBand band="1">{labels}</PAMRasterBand></PAMDataset>'.encode("cp1252"))
    (band,) = open_bands(table.with_name("rat.tif"))
    assert (band.name, band.class_names) == ("Geología", {1: "Pórfido"})


@pytest.mark.skipif(int(gdal.VersionInfo()) < 3100000, reason="the option is new in GDAL 3.10")
def test_open_options(run, case):
    source = f"{case('yx.xyz')}|option:COLUMN_ORDER=YXZ"
    copied = read_raster(run("regroupclasses", INPUT=source, APPLY=False)["OUTPUT"])
    assert np.array_equal(copied, np.tile(np.arange(1, 31), (20, 1)))


def test_a_rotated_gxf(run, case, tmp_path):
    spot = write_raster(tmp_path / "spot.tif", np.ones((1, 1)), transform=(501_000, 100, 0, 4_199_600, 0, -100))
    result = run("filter", INPUT=case("rotated.gxf"), GRID=spot, RADIUS=50)["OUTPUT"]
    assert read_raster(result).item() == pytest.approx(1616, abs=0.5)


def test_namesakes_are_named_after_where_they_come_from(tmp_path):
    def names(*paths):
        for path in paths:
            (tmp_path / path).parent.mkdir(exist_ok=True)
            write_raster(tmp_path / path, np.ones((2, 2)), names=["Distance"])
        return unique_names([open_bands(tmp_path / path)[0] for path in paths])

    assert names("faults.tif", "contacts.tif") == ["Distance (faults)", "Distance (contacts)"]
    assert names("new/d.tif", "old/d.tif") == ["Distance (new)", "Distance (old)"]
    assert names("d.tif", "d.tif") == ["Distance", "Distance (2)"]
    with pytest.raises(InputError, match="Two different layers are called 'K'"):
        unique_names([Band.from_array("K", np.ones((2, 2)), Grid(0, 0, 1, 1, 2, 2)) for _ in range(2)])


def test_namesakes_keep_their_weights_through_a_saved_model(district):
    """Moved to folders that sort the other way round, and given in the other order."""
    layers = {"faults": district.filled(np.nan), "contacts": -district.filled(np.nan)[::-1]}

    def twins(*folders):
        for folder in folders:
            (district.folder / folder).mkdir()
        return [district.raster(f"{to}/{name}", layers[name], names=["Distance"]) for to, name in zip(folders, layers)]

    fitted = district.wofe(CATEGORICAL=[], CONTINUOUS=twins("a", "b"), MODEL=True)
    applied = district.run("applymodel", MODEL=fitted["MODEL"], CONTINUOUS=twins("z", "y")[::-1])
    np.testing.assert_array_equal(read_raster(applied["OUTPUT"]), read_raster(fitted["OUTPUT"]))


def test_named_classes_given_as_measurements(district):
    expected = district.posterior()
    names = [ROCKS.get(code, "") for code in range(100)]
    edited(district.rocks, lambda dataset: dataset.GetRasterBand(1).SetCategoryNames(names))
    mistaken = district.posterior(CATEGORICAL=[], CONTINUOUS=[district.rocks, district.survey])
    np.testing.assert_array_equal(mistaken, expected)
    assert "used as a categorical layer" in district.run.log
    for tool in ("filter", "classify"):
        district.run.fails("'rocks' holds codes for the classes 'cover'", tool, INPUT=district.rocks)
    district.wofe(CONTINUOUS=[district.run("classify", INPUT=district.survey)["OUTPUT"]])
    assert "categorical layer" not in district.run.log


@pytest.mark.parametrize("given_as", ["CATEGORICAL", "CONTINUOUS"])
def test_bands_that_state_their_kind(district, given_as):
    def state_kinds(dataset):
        for index, kind in enumerate(("categorical", "continuous"), 1):
            dataset.GetRasterBand(index).SetMetadataItem(METADATA_KEY, json.dumps({"kind": kind, "unit": "nT"}))

    stack = district.raster("stack", np.array([district.classes, district.filled(np.nan)]), names=["rocks", "survey"])
    district.assert_unchanged_by(**{"CATEGORICAL": [], "CONTINUOUS": [], given_as: [edited(stack, state_kinds)]})
    assert open_bands(stack)[1].unit == "nT"


def test_a_belief_map_counts_as_its_belief(district):
    run = district.run
    belief = run("expertbelief", INPUT=district.rocks, BELIEFS=[99, 0.6, 0.1, 7, 0.2, 0.5])["OUTPUT"]
    ones = district.raster("ones", np.ones(district.classes.shape))
    overlay = read_raster(run("fuzzyoverlay", INPUTS=[belief, ones])["OUTPUT"])
    np.testing.assert_allclose(overlay, read_raster(belief), rtol=1e-6)
    assert "only its belief" in run.log
    rows = read_table(district.wofe(CATEGORICAL=[], CONTINUOUS=[belief], TABLE=True)["TABLE"])
    assert {row["layer"] for row in rows} == {"Bel"}


def test_a_picture_is_refused_but_not_three_bands_of_classes(district):
    colours = np.array([district.values / 4, 255 - district.values / 4, district.classes], np.uint8)
    picture = district.raster("scan", colours)
    district.run.fails("'scan' is a colour picture", "weightsofevidence", **district.inputs(CONTINUOUS=[picture]))
    district.run.fails("'scan' is a colour picture", "fuzzyoverlay", INPUTS=[picture])
    assert district.wofe(CATEGORICAL=[district.raster("maps", colours // 64)])["AUC"] > 0.5


@pytest.mark.parametrize(("dtype", "bands"), [("float32", 1), ("int16", 3), ("uint8", 1)])
def test_one_compressed_strip_is_decoded_once(tmp_path, monkeypatch, dtype, bands):
    monkeypatch.setattr(unpacking, "LARGEST_BLOCK", 1000)
    monkeypatch.setattr(unpacking, "CELLS_AT_ONCE", 1000)
    values = np.random.default_rng(0).integers(100, size=(bands, 2100, 40)).astype(dtype)
    path = write_raster(tmp_path / "strip.tif", values, options=["COMPRESS=LZW", "BLOCKYSIZE=2100"])
    opened = open_bands(path)
    opened[0].read(opened[0].whole)
    opened[0].file.close()
    (tmp_path / "strip.tif").unlink()
    for band, expected in zip(opened, values):
        for tile in band.grid.tiles(500, 17)[::-1]:
            assert np.array_equal(band.read(tile).values, expected[tile.within(band.whole)])
