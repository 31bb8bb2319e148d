"""The shipped workflows, on the real command line."""

import csv

import numpy as np
import pytest
import support
from osgeo import gdal, ogr
from support import read_raster, read_table, write_features
from test_components import PATCH, scene

IRISH_GRID = "EPSG:29901"


@pytest.fixture
def workflow(qgis, tmp_path):
    """Runs a model, and gives its files by their labels. `skip` leaves out reports, which take most of the time."""

    def workflow(name, skip="report", **parameters):
        model = qgis.processingRegistry().algorithmById(f"prospectivity:{name}")
        files = {}
        for output in model.destinationParameterDefinitions():
            if skip not in output.description():
                suffix = {"rasterDestination": "tif", "sink": "gpkg"}.get(output.type(), "html")
                parameters[output.name()] = files[output.description()] = tmp_path / f"{output.description()}.{suffix}"
        support.qgis_process(name, **parameters)
        assert all(path.exists() for path in files.values())
        return files

    return workflow


@pytest.fixture(scope="module")
def tellus():
    path = support.reference("assays/tellus_au_pge.csv")
    rows = list(csv.DictReader(support.read_text(path).splitlines()))
    return rows, [f"POINT ({row['Easting']} {row['Northing']})" for row in rows]


def test_structure_and_host_rock_on_murchison(workflow, murchison):
    layers = {"AREA": "study_area", "DEPOSITS": "gold", "FAULTS": "faults", "HOST": "greenstone"}
    files = workflow("structure_wofe_regression", **{name: murchison[layer] for name, layer in layers.items()})
    areas = {row["map"]: row["roc_auc"] for row in read_table(files["Comparison table"])}
    assert set(areas) == {"WofE map", "Regression map"} and min(areas.values()) > 0.9
    assert read_raster(files["WofE map"]).shape == read_raster(murchison["grid"]).shape  # the model's own cell size
    assert np.nansum(read_raster(files["Regression map"])) == pytest.approx(255, abs=15)  # some share a cell


def test_aster_alteration_feeds_both_methods(workflow, tmp_path):
    bands = scene()
    bands[1, 40:50, 5:15] += 14
    maps = workflow("aster_alteration", IMAGE=support.write_raster(tmp_path / "aster.tif", bands))
    for label, patch in (("Hydroxyl map", PATCH), ("Iron oxide map", np.s_[40:50, 5:15])):
        scores = read_raster(maps[label])
        assert scores[patch].mean() > np.quantile(scores, 0.97)

    random = np.random.default_rng(0)
    ends = random.uniform(0, 6000, (30, 2, 2)) * [1.3, -1] + [support.LEFT, support.TOP]
    faults = [f"LINESTRING ({a} {b}, {c} {d})" for a, b, c, d in ends.reshape(-1, 4).tolist()]
    rows, columns = np.hstack([random.integers((20, 40), (30, 55), (25, 2)).T, random.integers(60, size=(2, 5))])
    files = workflow(
        "structure_wofe_regression",
        skip="WofE report",
        AREA=write_features(tmp_path / "area.gpkg", [support.box(0, 0, 60, 80)]),
        CELL_SIZE=100,
        RADIUS=500,
        FAULTS=write_features(tmp_path / "faults.gpkg", faults),
        HOST=write_features(tmp_path / "host.gpkg", [support.box(0, 0, 25, 80)]),
        DEPOSITS=support.write_deposits(tmp_path / "train.gpkg", rows[::2], columns[::2]),
        TEST_DEPOSITS=support.write_deposits(tmp_path / "test.gpkg", rows[1::2], columns[1::2]),
        ALTERATION=list(maps.values()),
    )
    assert "Hydroxyl alteration" in support.read_text(files["Regression report"])
    tested = [row["roc_auc"] for row in read_table(files["Comparison table"]) if row["set"] == "test"]
    assert len(tested) == 2 and min(tested) > 0.8


def test_geochemistry_on_tellus(workflow, tellus, tmp_path):
    """Tellus comes without deposits, so the sites richest in gold stand in for them."""
    rows, places = tellus
    elements = {name: [row[name] for row in rows] for name in ("Au", "Pt", "Pd")}
    richest = np.argsort([-float(value or 0) for value in elements["Au"]], kind="stable")[:40]
    outline = "POLYGON ((180000 300000, 380000 300000, 380000 460000, 180000 460000, 180000 300000))"
    files = workflow(
        "geochemistry_mwofe",
        SAMPLES=write_features(tmp_path / "tellus.gpkg", places, IRISH_GRID, **elements),
        ELEMENTS="Au;Pt;Pd",
        AREA=write_features(tmp_path / "area.gpkg", [outline], IRISH_GRID),
        DEPOSITS=write_features(tmp_path / "gold.gpkg", [places[row] for row in richest], IRISH_GRID),
    )
    probability = read_raster(files["Probability map"])
    assert probability.sum() == pytest.approx(40, abs=2)
    assert probability[0, 0] == probability[-1, -1]  # the sea and the Republic are unsampled, not unfavourable
    local = [row for row in read_table(files["Weights table"]) if row["layer"] == "Local geochemistry"]
    assert local[0]["coefficient"] > 0


def outlines(path):
    source = ogr.Open(str(path))
    return [(feature.GetGeometryRef().Clone(), feature.items()) for feature in source.GetLayer()]


def test_gold_anomalies_on_tellus(workflow, tellus, tmp_path):
    rows, places = tellus
    gold = [*(row["Au"] for row in rows), "1"]
    samples = write_features(tmp_path / "tellus.gpkg", [*places, "POINT (0 0)"], IRISH_GRID, Au=gold)
    files = workflow("assay_anomalies", SAMPLES=samples, FIELD="Au", CELL_SIZE=200)
    flagged, polygons = outlines(files["Flagged samples"]), outlines(files["Anomaly polygons"])
    assert gdal.Open(str(files["Gridded assays"])).GetGeoTransform()[0] > 170_000  # despite the stray sample
    anomalous = [point for point, row in flagged if row["Au_tier"] == "anomalous"]
    enclosed = sum(any(polygon.Intersects(point) for polygon, _ in polygons) for point in anomalous)
    assert enclosed > 0.85 * len(anomalous) > 20
    highest_other = max(float(row["Au"]) for _, row in flagged if row["Au_tier"] in ("background", "possible"))
    assert min(row["grade_mean"] for _, row in polygons) > highest_other


def test_an_ore_lens_on_a_section_without_a_crs(workflow, tmp_path):
    x, depth = (axis.ravel() for axis in np.meshgrid(np.arange(0, 301, 30), np.arange(1, 200, 2)))
    in_lens = (abs(depth - 100) < 10) & (abs(x - 150) <= 60)
    grades = np.random.default_rng(0).lognormal(0, 0.4, len(x)) * np.where(in_lens, 30, 1)
    places = [f"POINT ({across} {-down})" for across, down in zip(x, depth)]
    samples = write_features(tmp_path / "section.gpkg", places, None, Cu=grades.tolist())
    files = workflow("assay_anomalies", SAMPLES=samples, FIELD="Cu", CELL_SIZE=2, THRESHOLD=8)
    ((lens, row),) = outlines(files["Anomaly polygons"])
    assert row["samples"] >= in_lens.sum()
    assert lens.GetEnvelope() == pytest.approx((75, 225, -110, -90), abs=8)
    grid = gdal.Open(str(files["Gridded assays"]))
    assert not grid.GetProjection()
