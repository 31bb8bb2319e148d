"""Laboratory files as they are delivered."""

import shutil

import numpy as np
import pytest
from qgis.core import QgsVectorLayer
from support import ROOT, UTM, read_raster, read_table, read_text, write_raster

from prospectivity.core.errors import InputError
from prospectivity.core.raster.job import Job
from prospectivity.core.samples.headings import COMPOUNDS, SYMBOLS, axis_columns, coordinate_fields, element_of, unit_of
from prospectivity.core.samples.steps import steps_in_order
from prospectivity.core.tasks.anomalies.importsamples import import_samples
from prospectivity.core.tasks.samples import as_samples
from prospectivity.core.tasks.vectors import as_features

CASES = ROOT / "tests" / "cases" / "assays"
COPPER = np.loadtxt(CASES / "xy_samples.csv", delimiter=",", skiprows=1)[:, 3]

CERTIFICATE = """\
PH24001234 - Finalized,,,,,
CLIENT : "Acme Mining",,,,,
# of SAMPLES : 8,,,,,
,,,Au-AA23,ME-ICP41,ME-ICP41
SAMPLE,East,North,Au,Cu,Unnamed: 5
DESCRIPTION,m,m,g/t,ppm,Fe %
,,,0.005,1,0.01
S001,500100,7000100,<0.005,12,2.5
S002,500200,7000100,0.12,>10000,3.1
OREAS 45e,,,9.99,780,24.1
S003,500300,7000100,-0.005,35,I.S.
,,,Au-AA23,ME-ICP41,ME-ICP41
SAMPLE,East,North,Au,Cu,Unnamed: 5
DESCRIPTION,m,m,g/t,ppm,Fe %
S004,500400,7000100,1.4*,18,2.2
S004 DUP,500400,7000100,1.1,19,2.3
BLANK,,,<0.005,<1,0.02
S005,500500,7000100,0.03,-9999,4

Average,,,1.8,1552,5.5
* Checked by screen fire assay,,,,,
"""


def written(tmp_path, text, name="lab.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize("case", ["certificate", "units_row", "limit_rows", "total_then_mean", "footnote", "yttrium"])
def test_cases_with_the_same_copper(run, case):
    result = run("importsamples", INPUT=CASES / f"{case}.csv")
    rows = read_table(result["OUTPUT"])
    assert [row["Cu"] for row in rows] == COPPER.tolist()
    assert rows[0].get("Cu_unit") == ("ppm" if case in ("certificate", "units_row") else None)
    assert ("16.4*" in run.log) == (case == "footnote")
    assert "The level of" not in run.log


@pytest.mark.parametrize("case", ["certificate", "units_row", "limit_rows", "total_then_mean", "footnote"])
def test_the_other_tools_read_those_files_too(run, case):
    rows = read_table(run("extremevalue", INPUT=CASES / f"{case}.csv", FIELDS="Cu", THRESHOLD=60)["OUTPUT"])
    assert [row["Cu_tier"] == "anomalous" for row in rows] == (COPPER > 60).tolist()


def test_columns_of_one_name_are_both_kept(run):
    twice = import_samples(CASES / "twice_named.csv").features
    assert (len(twice), twice.cells("Au")[0], twice.cells("Au_2")[0]) == (120, 0.075, 0.31)
    for chosen in ({}, {"x_field": "x", "y_field": "y"}):
        points = import_samples(CASES / "yttrium.csv", crs=UTM, **chosen).features
        assert (points.cells("Y")[0], points.cells("y_coord")[0]) == (17.1, 7_000_000)
        assert points.shapes().points().xy[0].tolist() == [500_000, 7_000_000]


def test_workbooks(run):
    rows = read_table(run("importsamples", INPUT=CASES / "two_sheets.xlsx")["OUTPUT"])
    assert [row["sheet"] for row in rows] == ["batch1"] * 120 + ["batch2"] * 120
    assert run("importsamples", INPUT=CASES / "two_sheets.xlsx", SHEET="batch2")["SAMPLE_COUNT"] == 120
    assert "not 'batch1'" in run.log
    run.fails("no sheet 'x'. It has batch1 and batch2", "importsamples", INPUT=CASES / "two_sheets.xlsx", SHEET="x")
    gold = import_samples(CASES / "first_row_censored.xlsx").features
    assert (len(gold), gold.cells("Au")[:2], gold.cells("Au_lim")[:2]) == (120, [0.0025, 0.015], ["<0.005", None])


def test_text_is_never_garbled_silently(run, tmp_path):
    run.fails("line 1.*Windows-1252", "importsamples", INPUT=CASES / "ansi.csv")
    first = read_table(run("importsamples", INPUT=CASES / "ansi.csv", ENCODING="Windows-1252")["OUTPUT"])[0]
    assert (first["area"], first["Au"], first["Au_unit"]) == ("Forêt", 3.9, "ppb")
    job = Job()
    assert as_samples(job, CASES / "ansi.csv").assays("Au").unit == ""
    assert "Windows-1252" in job.warnings[0]
    for encoding in ("utf-8-sig", "utf-16"):
        table = as_features(job, written(tmp_path, "área\tCu\r\nForêt\t2\r\n", encoding=encoding))
        assert list(table.rows()) == [{"área": "Forêt", "Cu": 2}]


def test_a_layers_own_encoding_is_used(run):
    table = QgsVectorLayer(str(CASES / "ansi.csv"))
    table.setProviderEncoding("windows-1252")
    text = f"delimitedtext://{(CASES / 'ansi.csv').as_uri()}?encoding=windows-1252&geomType=none"
    for layer in (table, text):
        assert read_table(run("extremevalue", INPUT=layer, FIELDS="Cu", THRESHOLD=60)["OUTPUT"])[0]["area"] == "Forêt"


def test_files_that_qgis_cannot_open_by_itself(run, tmp_path):
    column = "".join(f"{value}\n" for value in COPPER)
    for name, text in {"one.csv": f"Cu\n{column}", "titled.txt": f"Soil survey of 2024\n\nCu\n{column}"}.items():
        result = run("extremevalue", INPUT=written(tmp_path, text, name), FIELDS="Cu", THRESHOLD=60)
        assert [row["Cu"] for row in read_table(result["OUTPUT"])] == COPPER.tolist()


def test_an_upper_limit_of_9999_is_read_back(tmp_path):
    imported = import_samples(written(tmp_path, "id,QAQC,Zn\n1,,>9999\n2,,>9999\n3,,>9999\n4,,6000\n5,CRM 7,40\n"))
    assert as_samples(Job(), imported).assays("Zn").above_limit.tolist() == [True, True, True, False, False]
    assert (imported.features.cells("QAQC_lab")[4], imported.features.cells("qaqc")[4]) == ("CRM 7", "standard")


def test_a_step_in_level_is_named_and_drawn(run):
    result = run("importsamples", INPUT=CASES / "shifted_batch.csv", REPORT=True)
    assert "The level of Cu drops 1" in run.log and "from row 81 " in run.log
    assert "Steps in level" in read_text(result["REPORT"])


def test_steps_are_found_in_a_middle_batch_and_not_in_noise():
    for seed in range(20):
        values = np.random.default_rng(seed).lognormal(3, 1, 600)
        assert not steps_in_order(values)
        values[200:280] *= 1000
        assert [step.row for step in steps_in_order(values)] == pytest.approx([200, 280], abs=2)


def test_a_small_step_between_named_batches(tmp_path):
    values = np.random.default_rng(0).lognormal(3, 0.3, 90) * np.tile([1, 1, 2.5], 30)
    text = "".join(f"{'ABC'[row % 3]},{value:.2f}\n" for row, value in enumerate(values))
    (warning,) = import_samples(written(tmp_path, "Job No,Zn\n" + text)).job.warnings
    assert "Zn rises" in warning and "Job No 'C'" in warning


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv", "xlsx", "geojson"])
def test_units_censoring_and_controls_survive_in_any_format(run, tmp_path, suffix):
    source = written(tmp_path, CERTIFICATE)
    result = run("importsamples", INPUT=source, CRS=UTM, OUTPUT=tmp_path / f"samples.{suffix}")
    assert result["SAMPLE_COUNT"] == 5
    for path in (source, result["OUTPUT"]):
        samples = as_samples(Job(), path)
        gold, copper, iron = map(samples.assays, ("Au", "Cu", "Fe"))
        assert samples.controls.tolist() == ["", "", "standard", "", "", "duplicate", "blank", ""]
        assert (gold.unit, copper.unit, iron.unit) == ("g/t", "ppm", "%")
        np.testing.assert_array_equal(gold.values, [0.0025, 0.12, np.nan, 0.0025, 1.4, np.nan, np.nan, 0.03])
        assert gold.limits[gold.below_detection].tolist() == [0.005, 0.005]
        assert (copper.values[copper.above_limit].tolist(), copper.sampled.sum()) == ([10_000], 4)
        assert samples.xyz[1, :2].tolist() == [500_200, 7_000_100]


@pytest.mark.parametrize("order", ["meu", "mue", "emu", "eum", "ume", "uem"])
@pytest.mark.parametrize("labelled", [True, False])
def test_header_rows_in_any_order(tmp_path, order, labelled):
    rows = {"m": ("Method", "Au-AA23,ICP-MS,ICP-MS"), "e": ("Analyte", "Au,Na,As"), "u": ("Unit", "ppb,%,mg/kg")}
    header = [f"{rows[key][0] if labelled else 'Sample' if key == order[-1] else ''},{rows[key][1]}" for key in order]
    imported = import_samples(written(tmp_path, "\n".join([*header, "A1,5,1.5,<2", "A2,7,2.5,40"])))
    assert {name: assays.unit for name, assays in imported.assays.items()} == {"Au": "ppb", "Na": "%", "As": "ppm"}
    assert (imported.features.cells("Au"), imported.features.cells("sample")) == ([5, 7], ["A1", "A2"])


def test_pasted_certificates_with_other_units_and_order(tmp_path):
    text = "id,Au,Cu\n,ppb,ppm\nA,10,5\nB,20,6\nC,30,7\nid,Cu,Au\n,ppm,ppm\nD,8,0.04\n"
    table = import_samples(written(tmp_path, text)).features
    assert (table.cells("Au"), table.cells("Cu")) == (pytest.approx([10, 20, 30, 40]), [5, 6, 7, 8])


@pytest.mark.parametrize("note", ['6" core', '"6 inch', '"a, b" and "c', '"two\nlines"'])
@pytest.mark.parametrize("second", ["x", '"quoted"', '"again'])
def test_a_stray_quote_loses_no_row(tmp_path, note, second):
    notes = {100: note, 200: second}
    text = "id,note,Cu\n" + "".join(f"{row},{notes.get(row, 'ok')},{row + 0.5}\n" for row in range(300))
    assert as_features(Job(), written(tmp_path, text)).cells("Cu") == [row + 0.5 for row in range(300)]


def test_a_row_with_a_cell_too_many_is_refused(tmp_path):
    with pytest.raises(InputError, match="Row 3 of 'lab' has 4 cells"):
        import_samples(written(tmp_path, "id,rock,Cu\n1,shale,5\n2,shale, black,6\n3,tuff,7\n"))


def test_repeats_are_told_by_their_names(tmp_path):
    names = [*range(100, 120), 103, "104R", "105 D", "106C", "106D"]
    text = "SampleID,x,y,Cu\n" + "".join(f"{name},{str(name)[:3]},0,5\n" for name in names) + "107,999,0,5\n"
    assert np.flatnonzero(as_samples(Job(), written(tmp_path, text)).controls == "duplicate").tolist() == [20, 21, 22]


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        (
            "Client:,Acme,\n,Method,AQ250\n,Analyte,Cu\n,Unit,PPM\n,MDL,0.01\nSample,Type,\n",
            "Pulp Duplicates,,\n104,Soil,2\nReference Materials,,\nDS11,,150\nBlanks,,\nB,,X\n",
        ),
        (
            "Analyte Symbol,,Cu\nUnit Symbol,,ppm\nDetection Limit,,1\nAnalysis Method,,AR-ICP\n",
            "104 Orig,,2\nGXR-1 Meas,,150\nMethod Blank,,< 1\n",
        ),
    ],
)
def test_controls_at_the_end_of_a_certificate(tmp_path, top, bottom):
    rows = "".join(f"{100 + row},Soil,{row + 0.5}\n" for row in range(20))
    imported = import_samples(written(tmp_path, top + rows + bottom))
    assert imported.source.controls.tolist() == [""] * 20 + ["duplicate", "standard", "blank"]
    assert (imported.assays["Cu"].unit, np.nanmax(imported.assays["Cu"].values)) == ("ppm", 19.5)


def test_a_first_sample_with_a_word_is_no_header(tmp_path):
    with pytest.raises(InputError, match='row 1: the value "spilt"'):
        import_samples(written(tmp_path, "id,Cu\n,-\nA,spilt\nB,2\nC,3\n"))


def test_words_that_only_look_like_summaries_or_controls(tmp_path):
    text = "sample,type,digest,Cu\n" + "".join(f"REP{row:03},standard,total,{row}\n" for row in range(40))
    samples = as_samples(Job(), written(tmp_path, text))
    assert samples.assays("Cu").sampled.sum() == 40
    mines = as_features(Job(), written(tmp_path, "name,x,y\nRange,1,2\nBig Bell,3,4\nMax,5,6\n"))
    assert mines.cells("name") == ["Range", "Big Bell", "Max"]


@pytest.mark.parametrize(
    ("heading", "element", "unit"),
    [
        ("CU_PPM", "Cu", "ppm"),
        ("AuPPB", "Au", "ppb"),
        ("Gold (g/t)", "Au", "g/t"),
        ("Au-ICP21 Pt", "Pt", ""),
        ("Al2O3 wt%", "Al2O3", "%"),
        ("Ag ICP-MS mg/kg 0.03", "Ag", "ppm"),
        ("Depth in ft", "", ""),
        ("Sample No", "", ""),
        ("Recovery as %", "", "%"),
        ("AT", "", ""),
        ("pH", "", ""),
        ("Cu Error", "", ""),
        ("Cu_tier", "", ""),
    ],
)
def test_headings(heading, element, unit):
    assert (element_of(heading), unit_of(heading)) == (element, unit)


@pytest.mark.parametrize(
    "pair", [("XCOO", "YCOO"), ("MGA_East", "MGA_North"), ("UTM E", "UTM N"), ("Easting (m)", "Northing (m)")]
)
def test_coordinates_are_told_from_elements(pair):
    assert coordinate_fields(["id", "N", "Cu", *pair, "Zn", "Y"]) == list(pair)


def test_no_element_is_an_elevation_or_an_easting():
    for axis in ("x", "z", "longitude", "latitude"):
        assert not axis_columns([*SYMBOLS, *COMPOUNDS], axis)


def test_gridding_names_a_bad_coordinate(run, tmp_path):
    (tmp_path / "soils.csv").write_text("x,y,Cu\n500100,6999900,3\nabout 500200,6999800,4\n500300,6999700,5\n")
    grid = write_raster(tmp_path / "grid.tif", np.ones((5, 5)))
    run.fails("'x', row 2.*about 500200", "interpolate", INPUT=tmp_path / "soils.csv", FIELD="Cu", GRID=grid)


def test_plain_tables_with_x_and_y_just_work(run, tmp_path):
    grid = shutil.copy(CASES / "xy_grid.tif", tmp_path)  # QGIS leaves statistics beside it
    surface = run("interpolate", INPUT=CASES / "xy_samples.csv", FIELD="Cu", GRID=grid)["OUTPUT"]
    np.testing.assert_allclose(read_raster(surface)[::-1].ravel(), COPPER, rtol=1e-5)
    assert "CRS can't be told" in run.log
    assert run("logisticregression", CONTINUOUS=[surface], DEPOSITS=CASES / "xy_deposits.csv")["DEPOSIT_COUNT"] == 12
