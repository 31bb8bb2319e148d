"""From raw layers to targets in one run, on a district where the answer was planted."""

import re
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from pytest import approx
from qgis.core import QgsCategorizedSymbolRenderer, QgsProject, QgsVectorLayer
from scipy.ndimage import gaussian_filter
from support import (
    CELL,
    LEFT,
    TOP,
    box,
    read_raster,
    read_table,
    read_text,
    reference,
    sample,
    write_deposits,
    write_features,
    write_raster,
)

from prospectivity.core.raster.band import open_bands

SIDE = 200  # cells
FAULT_COLUMNS = (30, 100, 170)
HOST_ROWS = (20, 70, 120, 170)  # each the top of a band of basalt, 20 cells wide


def line(*cells):
    return f"LINESTRING ({', '.join(f'{LEFT + column * CELL} {TOP - row * CELL}' for row, column in cells)})"


@pytest.fixture
def raw(tmp_path):
    """Deposits lie where a fault crosses basalt, but two of those twelve places are undiscovered."""
    random = np.random.default_rng(0)
    places = [(row + 10, column) for row in HOST_ROWS for column in FAULT_COLUMNS]
    cells = np.repeat(places[1:-1], 4, axis=0) + random.integers([-8, -2], [8, 2], (40, 2))
    tops = sorted([0, *HOST_ROWS, *(row + 20 for row in HOST_ROWS), SIDE])
    belts = [box(top, 0, bottom - top, SIDE) for top, bottom in zip(tops, tops[1:])]
    rocks = [("granite", "basalt", "shale", "basalt")[index % 4] for index in range(len(belts))]
    rows, columns = random.integers(SIDE, size=(2, 300))
    return {
        "deposits": write_deposits(tmp_path / "gold.gpkg", *cells.T, name=[f"Mine {n}" for n in range(40)]),
        "faults": write_features(tmp_path / "faults.gpkg", [line((0, at), (SIDE, at)) for at in FAULT_COLUMNS]),
        "geology": write_features(tmp_path / "geology.gpkg", belts, sheet=["north"] * 4 + ["south"] * 5, rock=rocks),
        "soils": write_deposits(tmp_path / "soils.gpkg", rows, columns, Cu_ppm=random.lognormal(3, 1, 300).tolist()),
        "undiscovered": [places[0], places[-1]],
    }


def find(run, raw, *layers, **options):
    layers = [raw.get(layer, layer) if isinstance(layer, str) else layer for layer in layers]
    return run("findtargets", **{"DEPOSITS": raw["deposits"], "CELL_SIZE": CELL, **options}, FEATURES=layers)


def first_sentence(report):
    return re.search(r'<div class="verdict">\s*<p[^>]*>(.*?)\. ', read_text(report))[1]


def test_it_finds_the_undiscovered_places_and_says_why(run, raw):
    result = find(run, raw, "faults", "geology", "soils", TARGETS=True, REPORT=True, PAGES=1)
    assert result["TEST_AUC"] > 0.95 and result["DEPOSIT_COUNT"] > 35
    assert "half of the hidden deposits lay in the best" in first_sentence(result["REPORT"])
    assert "The study area is the ground that 'geology' covers" in run.log
    targets = read_table(result["TARGETS"])
    for row, column in raw["undiscovered"]:
        x, y = LEFT + column * CELL, TOP - row * CELL
        (target, *_) = [one for one in targets if abs(one["peak_x"] - x) < 400 and abs(one["peak_y"] - y) < 1100]
        assert target["status"] == "no known deposit" and target["nearest"].startswith("Mine")
        assert "faults" in target["drivers"] and "geology: rock" in target["drivers"]


def test_the_stack_is_one_input_to_any_tool_and_gives_the_same_map(run, raw):
    result = find(run, raw, "faults", "geology", "soils")
    bands = {band.name: band for band in open_bands(result["STACK"])}
    assert {"Density of faults", "Distance to contacts of geology", "soils: Cu"} <= bands.keys()
    assert bands["geology: rock"].class_names == {1: "basalt", 2: "granite", 3: "shale"}
    assert bands["Distance to faults"].unit == "m"
    distances = read_raster(result["STACK"], bands["Distance to faults"].index)
    assert distances[5, [0, 60]] == approx([2950, 3050])
    again = run("gaussianprocess", CONTINUOUS=[result["STACK"]], DEPOSITS=raw["deposits"])
    np.testing.assert_allclose(read_raster(again["OUTPUT"]), read_raster(result["OUTPUT"]), rtol=1e-5)
    weights = run("weightsofevidence", CATEGORICAL=[result["STACK"]], DEPOSITS=raw["deposits"], TABLE=True)
    assert "basalt" in {row["label"] for row in read_table(weights["TABLE"])}


def test_a_map_is_classed_by_the_field_that_it_is_styled_by(run, raw):
    geology = QgsVectorLayer(raw["geology"], "geology")
    geology.setRenderer(QgsCategorizedSymbolRenderer("sheet", []))
    assert "geology: sheet" in [band.name for band in open_bands(find(run, raw, "faults", geology)["STACK"])]


def test_the_deposits_among_the_layers_are_left_out(run, raw):
    result = find(run, raw, "faults", "geology", "deposits")
    assert "'gold' was not used. Its points are the known deposits" in run.log
    assert not [band for band in open_bands(result["STACK"]) if "gold" in band.name]
    run.fails("No evidence could be made", "findtargets", DEPOSITS=raw["deposits"], FEATURES=[raw["deposits"]])


def test_evidence_that_predicts_nothing_is_the_first_thing_said(run, raw, tmp_path):
    noise = gaussian_filter(np.random.default_rng(1).normal(size=(3, SIDE, SIDE)), (0, 6, 6))
    result = find(run, raw, CONTINUOUS=[write_raster(tmp_path / "noise.tif", noise)], REPORT=True, PAGES=0)
    assert "no better than chance" in first_sentence(result["REPORT"])


def test_one_camp_gets_no_figure(run, raw, tmp_path):
    camp = write_deposits(tmp_path / "camp.gpkg", range(26, 34), [30] * 8)
    result = find(run, raw, "faults", "geology", DEPOSITS=camp, REPORT=True, PAGES=0)
    assert result["TEST_AUC"] is None
    assert "could not be tested" in first_sentence(result["REPORT"])


def test_a_derivative_that_helps_is_kept(run, raw, tmp_path):
    """Sources of both signs and of any strength, on a regional slope: only their analytic signal marks them."""
    random = np.random.default_rng(2)
    rows, columns = random.integers(10, SIDE - 10, (2, 40))
    sources = np.zeros((SIDE, SIDE))
    sources[rows, columns] = random.choice([-1, 1], 40)
    field = 300 * gaussian_filter(sources, 1) + 40_000 * gaussian_filter(random.normal(size=sources.shape), 30)
    deposits = write_deposits(tmp_path / "ore.gpkg", rows, columns)
    result = find(run, raw, DEPOSITS=deposits, CONTINUOUS=[write_raster(tmp_path / "tmi.tif", field)])
    assert "Field derivatives were kept" in run.log
    assert len(open_bands(result["STACK"])) == 4 and result["TEST_AUC"] > 0.95


def test_a_saved_project_opens_whole_even_if_the_rasters_were_temporary(run, raw, tmp_path):
    temporary = dict.fromkeys(["OUTPUT", "STACK", "TARGETS"], "TEMPORARY_OUTPUT")
    find(run, raw, "faults", "geology", **temporary, PROJECT=tmp_path / "study" / "study.qgz")
    (tmp_path / "study").rename(tmp_path / "moved")
    project = QgsProject()
    assert project.read(str(tmp_path / "moved" / "study.qgz"))
    assert [group.name() for group in project.layerTreeRoot().children()] == [
        "Targets",
        "Your layers",
        "Map",
        "Evidence",
    ]
    for layer in project.mapLayers().values():
        assert layer.isValid() and Path(layer.source()).parent == tmp_path / "moved", layer.source()
    assert project.mapLayersByName("geology: rock")[0].renderer().type() == "paletted"
    assert project.layoutManager().printLayouts()[0].atlas().coverageLayer().name() == "Targets"
    project.clear()


@pytest.mark.parametrize("district", ["murchison", "sa_nickel", "missouri_mrds"])
def test_real_districts_give_a_list_to_drill(run, district):
    if district == "murchison":
        inputs = {"FEATURES": [sample("faults"), sample("greenstone")], "DEPOSITS": sample("gold")}
    else:
        folder = Path(reference(f"districts/{district}"))
        inputs = {kind.upper(): sorted(folder.glob(f"{kind}/*.tif")) for kind in ("categorical", "continuous")}
        inputs["DEPOSITS"] = folder / "deposits.gpkg"
    result = run("findtargets", **inputs, TARGETS=True)
    assert 10 <= result["TARGET_COUNT"] == len(read_table(result["TARGETS"])) <= 100


def test_the_ready_model_from_magnetics_and_faults(run, raw, tmp_path):
    field = write_raster(tmp_path / "tmi.tif", gaussian_filter(np.random.default_rng(0).normal(size=(SIDE, SIDE)), 4))
    faults = write_features(tmp_path / "crossing.gpkg", [line((0, 50), (SIDE, 50)), line((80, 0), (80, SIDE))])
    outputs = {f"{step}:OUTPUT": True for step in ("magnetics", "distance", "density", "intersections")}
    direction = {"INCLINATION": -60, "DECLINATION": 5}
    result = run("magnetic_evidence", MAGNETICS=field, FAULTS=faults, **direction, **outputs)
    at_pole = run("potentialfield", INPUT=field, TRANSFORM="reduction_to_pole", **direction)["OUTPUT"]
    tilt = run("potentialfield", INPUT=at_pole, TRANSFORM="tilt")["OUTPUT"]
    np.testing.assert_allclose(read_raster(result["magnetics:OUTPUT"], 3), read_raster(tilt), atol=1e-5)
    assert read_raster(result["intersections:OUTPUT"])[80, 60] == approx(np.hypot(1050, 50))


def test_a_survey_may_sample_every_deposit_but_a_longer_list_of_occurrences_is_no_evidence(run, raw, tmp_path):
    rows, columns = np.mgrid[5:SIDE:10, 5:SIDE:10].reshape(2, -1)
    soils = write_deposits(tmp_path / "grid.gpkg", rows, columns, Cu=np.linspace(5, 50, len(rows)).tolist())
    mines = write_deposits(tmp_path / "mines.gpkg", rows, columns, tonnes=np.linspace(5, 50, len(rows)).tolist())
    result = find(run, raw, soils, mines, DEPOSITS=write_deposits(tmp_path / "ore.gpkg", rows[::23], columns[::23]))
    assert [band.name for band in open_bands(result["STACK"])] == ["grid: Cu"]
    assert "'mines' was not used" in run.log


def test_a_table_of_eastings_takes_the_projected_crs_though_the_map_is_in_degrees(run, raw, tmp_path):
    geology, soils = str(tmp_path / "degrees.gpkg"), str(tmp_path / "plain.csv")
    gdal.VectorTranslate(geology, raw["geology"], dstSRS="EPSG:4326")
    gdal.VectorTranslate(soils, raw["soils"], layerCreationOptions=["GEOMETRY=AS_XY"])
    bands = open_bands(find(run, raw, geology, soils, "faults")["STACK"])
    assert "plain: Cu" in [band.name for band in bands] and "UTM zone 50S" in bands[0].crs


def test_the_kind_of_line_that_matters_is_told_from_the_rest(run, raw, tmp_path):
    columns = range(5, SIDE, 5)
    kinds = ["shear" if column in FAULT_COLUMNS else "dyke" for column in columns]
    lines = write_features(tmp_path / "lines.gpkg", [line((0, at), (SIDE, at)) for at in columns], TYPE=kinds)
    result = find(run, raw, lines, "geology", TARGETS=True)
    assert "Distance to lines (shear)" in read_table(result["TARGETS"])[0]["drivers"]
    assert "0 bends" not in run.log
