"""Logistic regression and modified weights of evidence through Processing, on real data and on awkward files."""

import html
import pickle

import numpy as np
import pytest
from osgeo import gdal
from pytest import approx
from regression_cases import glm, planted
from support import (
    box,
    qgis_process,
    read_raster,
    read_table,
    read_text,
    reference,
    write_deposits,
    write_features,
    write_raster,
)

from prospectivity.core.raster.job import Job

TOOLS = ["logisticregression", "modifiedwofe"]
BINARY = ("Dist2Breccia", "Dist2Fault", "FaultDensity", "StratNo")
SHAPE = (70, 110)
DIVIDE = 6_950_000  # a northing across Murchison


@pytest.fixture
def cloncurry():
    return {"DEPOSITS": reference("cloncurry/IOCG_Deposits.shp"), "UNIT_AREA": 1, "ONE_PER_CELL": False}


@pytest.fixture
def district(tmp_path):
    """Writes seeded evidence, changed as asked, and gives the tools' inputs."""
    random = np.random.default_rng(1)
    assay, depth = random.normal(size=(2, *SHAPE))
    rock = np.digitize(assay + random.normal(size=SHAPE), [-0.5, 0.5])
    found = planted(random, (assay - 0.5 * depth + 0.3 * rock - 4).ravel()).reshape(SHAPE)
    deposits = write_deposits(tmp_path / "deposits.gpkg", *np.nonzero(found))

    def inputs(change=lambda layers: None):
        layers = {"rock": rock.copy(), "assay": assay.copy(), "depth": depth.copy()}
        change(layers)
        paths = [
            write_raster(tmp_path / f"{i}.tif", values, names=[name]) for i, (name, values) in enumerate(layers.items())
        ]
        return {"CATEGORICAL": paths[:1], "CONTINUOUS": paths[1:], "DEPOSITS": deposits}

    return inputs


def blank_north(layers):
    layers["assay"][:30] = np.nan


def report_text(result):
    return html.unescape(read_text(result["REPORT"]))


def test_cloncurry(run, cloncurry):
    layers = [reference(f"cloncurry/binary/{name}.tif") for name in BINARY]
    regression = run("logisticregression", CATEGORICAL=layers, **cloncurry, TABLE=True)
    intercept, *classes = read_table(regression["TABLE"])
    first, second = (np.array([row["coefficient"] for row in classes if row["class"] == code]) for code in (1, 2))
    slopes = [0.615333, -0.576299, 0.808931, 1.175040]
    assert second - first == approx(slopes, abs=1e-6)
    assert intercept["coefficient"] + first.sum() == approx(-5.552301, abs=1e-6)
    errors = [row["std_error"] for row in classes if row["note"] != "reference class"]
    assert errors == approx([0.176248, 0.160573, 0.160946, 0.176408], abs=1e-6)

    modified = run("modifiedwofe", CATEGORICAL=layers, **cloncurry, TABLE=True, REPORT=True)
    rows = [row for row in read_table(modified["TABLE"]) if row["class"] == 2]
    assert [row["coefficient"] * row["contrast"] for row in rows] == approx(slopes, abs=1e-6)
    assert [row["modified_weight"] for row in rows] == approx([row["coefficient"] * row["weight"] for row in rows])
    np.testing.assert_allclose(read_raster(modified["OUTPUT"]), read_raster(regression["OUTPUT"]), rtol=1e-6)
    assert (regression["EXPECTED_DEPOSITS"], modified["EXPECTED_DEPOSITS"]) == approx((258, 258), rel=1e-9)
    assert "better than plain weights of evidence" in report_text(modified)


def test_cloncurry_intercept_against_class_1(run, cloncurry, tmp_path):
    layers = [str(tmp_path / f"{name}.vrt") for name in BINARY]
    for name, path in zip(BINARY, layers):
        gdal.Translate(path, reference(f"cloncurry/binary/{name}.tif"), options="-a_offset -1")
    intercept = read_table(run("logisticregression", CONTINUOUS=layers, **cloncurry, TABLE=True)["TABLE"])[0]
    assert (intercept["coefficient"], intercept["std_error"]) == approx((-5.552301, 0.179399), abs=1e-6)


def test_87_classes_against_258_deposits(run, cloncurry):
    layers = [reference("cloncurry/multiclass/StratNo.tif")]
    result = run("logisticregression", CATEGORICAL=layers, **cloncurry, TABLE=True, STD=True, CONFIDENCE=True)
    intercept, *rows = read_table(result["TABLE"])
    assert len(rows) == 87 and "Separation" in run.log and "separation" in intercept["note"]
    prior = 258 / sum(row["area_km2"] for row in rows)
    barren = np.array([row["coefficient"] for row in rows if not row["deposits"]])
    assert np.all(intercept["coefficient"] + barren < np.log(prior / (1 - prior)))
    assert result["EXPECTED_DEPOSITS"] == approx(258)
    mapped = ~np.isnan(read_raster(layers[0]))
    for name in ("OUTPUT", "STD", "CONFIDENCE"):
        assert np.all(np.isfinite(np.log(read_raster(result[name])[mapped])))


def test_murchison_slope(run, murchison):
    # One deposit lies on the study area's very edge, so the grid takes in every cell that the area touches.
    area = run("native:buffer", INPUT=murchison["study_area"], DISTANCE=249)["OUTPUT"]
    distance = run("distance", INPUT=murchison["faults"], GRID=run("studygrid", AREA=area, CELL_SIZE=500)["OUTPUT"])
    inputs = {"CONTINUOUS": [distance["OUTPUT"]], "DEPOSITS": murchison["gold"], "ONE_PER_CELL": False}
    result = run("logisticregression", **inputs, TABLE=True)
    assert 1000 * read_table(result["TABLE"])[1]["coefficient"] == approx(-0.269, abs=5e-4)
    assert result["EXPECTED_DEPOSITS"] == approx(255, rel=1e-9)


def test_more_cells_than_the_sample_take_two_exact_passes(run, tmp_path, monkeypatch):
    random = np.random.default_rng(2)
    layers = random.normal(size=(3, 720, 720)).astype(np.float32)
    found = planted(random, layers[0].ravel() - 0.5 * layers[1].ravel() - 8)
    deposits = write_deposits(tmp_path / "deposits.gpkg", *np.divmod(np.flatnonzero(found), 720))
    passes, plain_map = [], Job.map
    monkeypatch.setattr(
        Job, "map", lambda job, task, items: passes.append(pickle.dumps(task)) or plain_map(job, task, items)
    )
    result = run(
        "logisticregression", CONTINUOUS=[write_raster(tmp_path / "x.tif", layers)], DEPOSITS=deposits, TABLE=True
    )
    rows, oracle = read_table(result["TABLE"]), glm(found, layers.reshape(3, -1))
    assert [row["coefficient"] for row in rows] == approx(oracle.params, rel=1e-6)
    assert [row["std_error"] for row in rows] == approx(oracle.bse, rel=1e-6)
    assert len(passes) == 4  # with the survey and the map


@pytest.mark.parametrize("tool", TOOLS)
def test_ecuador_from_one_five_band_raster(run, tool):
    data = reference("ecuador/ecuador.gpkg")
    inputs = {"DEPOSITS": f"{data}|layername=landslides", "STUDY_AREA": f"{data}|layername=study_mask"}
    result = run(tool, CONTINUOUS=[reference("ecuador/ta.tif")], **inputs, TABLE=True)
    names = {row["layer"] for row in read_table(result["TABLE"])}
    assert names == {"(intercept)", "slope", "cplan", "cprof", "elev", "log10_carea"}
    assert result["EXPECTED_DEPOSITS"] == approx(result["DEPOSIT_COUNT"], rel=1e-9)
    assert result["DEPOSIT_COUNT"] > 165 and result["AUC"] > 0.75


def test_five_experiments_on_murchison(run, murchison):
    extent = f"350000,690000,6690000,{DIVIDE} [EPSG:20350]"
    half = run("native:extenttolayer", INPUT=extent)["OUTPUT"]
    south = run("native:clip", INPUT=murchison["study_area"], OVERLAY=half)["OUTPUT"]
    southern_gold = run("native:extractbyextent", INPUT=murchison["gold"], EXTENT=extent)["OUTPUT"]
    surveyed = run("distance", INPUT=murchison["faults"], GRID=run("studygrid", AREA=south, CELL_SIZE=500)["OUTPUT"])
    first = {"CATEGORICAL": [murchison["greenstone_map"]], "CONTINUOUS": [murchison["fault_distance"]]}
    first |= {"DEPOSITS": murchison["gold"], "STUDY_AREA": murchison["grid"]}
    blanked = {"CONTINUOUS": [surveyed["OUTPUT"]]}
    changes = [{}, {"TRAINING_AREA": south}, {"DEPOSITS": southern_gold}, {"TRAINING_AREA": south, **blanked}, blanked]

    study_area, counts, elsewhere = ~np.isnan(read_raster(murchison["grid"])), [], []
    for change in changes:
        plain, *fitted = (run(tool, **{**first, **change}) for tool in ("weightsofevidence", *TOOLS))
        assert plain["EXPECTED_DEPOSITS"] > 1.5 * plain["DEPOSIT_COUNT"]
        for result in fitted:
            assert result["EXPECTED_DEPOSITS"] == approx(plain["DEPOSIT_COUNT"], rel=1e-9)
            assert np.all(read_raster(result["OUTPUT"])[study_area] > 0)
        counts.append(plain["DEPOSIT_COUNT"])
        elsewhere.append(fitted[1]["EXPECTED_ELSEWHERE"])
    assert counts[0] == counts[4] > counts[1] == counts[2] == counts[3]
    assert [expected > 0 for expected in elsewhere] == [False, True, False, True, False]
    assert (counts[0], counts[1], elsewhere[1], elsewhere[3]) == approx((254, 114, 90, 54), abs=1)  # as in the manual


@pytest.mark.parametrize("tool", TOOLS)
def test_tiling_and_the_order_of_layers_change_nothing(run, district, small_tiles, tool):
    inputs = district(blank_north)
    whole = run(tool, **inputs, STD=True)
    small_tiles()
    tiled = run(tool, **{**inputs, "CONTINUOUS": inputs["CONTINUOUS"][::-1]}, STD=True)
    for name in ("OUTPUT", "STD"):
        np.testing.assert_array_equal(read_raster(tiled[name]), read_raster(whole[name]))


@pytest.mark.parametrize("missing", ["neutral", "mean", "zero", "drop_cells", "drop_layer"])
def test_a_layer_missing_beyond_the_training_area(run, district, tmp_path, missing):
    south = write_features(tmp_path / "south.gpkg", [box(30, 0, 40, 110)])
    result = run("logisticregression", **district(blank_north), TRAINING_AREA=south, MISSING=missing)
    mapped = read_raster(result["OUTPUT"])
    assert np.all(mapped[30:] > 0)
    assert np.all(np.isnan(mapped[:30]) if missing == "drop_cells" else mapped[:30] > 0)
    assert result["EXPECTED_DEPOSITS"] == approx(result["DEPOSIT_COUNT"])
    assert result["EXPECTED_ELSEWHERE"] == approx(np.nansum(mapped[:30]))
    assert ("'assay' was left out" in run.log) == (missing == "drop_layer")
    assert ("'assay' is missing over 43 %" in run.log) == (missing == "mean")


@pytest.mark.parametrize("tool", TOOLS)
def test_report_of_awkward_evidence(run, district, tmp_path, tool):
    def change(layers):
        layers["rock"][:5] = 9
        layers["depth"][:10] += 1e5
        layers["<b>$x^$</b>"] = layers["assay"] + 0.01 * np.random.default_rng(3).normal(size=SHAPE)
        layers["=SUM(1)"] = np.ones(SHAPE)

    south = write_features(tmp_path / "south.gpkg", [box(30, 0, 40, 110)])
    graded = {"WEIGHTING": "graded"} if tool == "modifiedwofe" else {}
    result = run(
        tool,
        **district(change),
        **graded,
        TRAINING_AREA=south,
        REPORT=True,
        CONFIDENCE=True,
        TABLE=tmp_path / "table.csv",
    )
    text = report_text(result)
    assert "Collinearity" in text and "Collinearity" in run.log
    assert "'=SUM(1)' was left out" in text and "'=SUM(1)" in read_text(result["TABLE"])
    assert "1 class not seen in training" in text and "Rest of the study area" in text
    assert ("'depth' lies outside its training range over 11" in text) == (tool == "logisticregression")
    assert "<b>$" not in read_text(result["REPORT"])
    assert np.isfinite(read_raster(result["CONFIDENCE"])).all()


@pytest.mark.parametrize("tool", TOOLS)
def test_evidence_that_says_nothing_gives_the_prior(run, district, tmp_path, tool):
    flat = write_raster(tmp_path / "flat.tif", np.ones(SHAPE))
    result = run(tool, CONTINUOUS=[flat], DEPOSITS=district()["DEPOSITS"], REPORT=True, TABLE=True)
    assert read_raster(result["OUTPUT"]) == approx(result["DEPOSIT_COUNT"] / np.prod(SHAPE))
    assert "one value throughout" in run.log


def test_command_line(district, tmp_path):
    inputs = district(blank_north)
    result = qgis_process("logisticregression", **inputs, MISSING="drop_cells", OUTPUT=tmp_path / "map.tif")
    assert np.isnan(read_raster(result["OUTPUT"])).sum() == 30 * SHAPE[1]
    assert result["EXPECTED_DEPOSITS"] == approx(result["DEPOSIT_COUNT"])
