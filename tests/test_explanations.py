"""A map's reasons: that it finds them itself, that they are its own, and what they say."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from pytest import approx
from qgis.core import QgsProcessingUtils, QgsRasterLayer, QgsRasterRange
from support import box, read_raster, read_table, read_text, sample, write_deposits, write_features, write_raster

import prospectivity as pm
from prospectivity.core.learning.registry import learners
from prospectivity.core.raster.band import open_bands
from prospectivity.core.tasks.targets.knownmap import open_map
from prospectivity.core.tasks.targets.places import Guide, explain_places
from prospectivity.core.tasks.targets.targets import rank_targets


def study_of(district, **options):
    return pm.Study([district.rocks], [district.survey], deposits=district.deposits, **options)


@pytest.mark.parametrize("method", ["weightsofevidence", "modifiedwofe", "logisticregression", "evidentialbelief"])
def test_each_target_names_its_evidence(run, tmp_path, small_tiles, method):
    west, east = np.zeros((2, 60, 100), bool)
    west[10:25, 10:20], east[30:45, 70:80] = True, True
    cells = np.r_[10:24, 30:40, 0, 5, 50, 55], np.r_[[12] * 14, [72] * 10, 40, 45, 50, 55]
    layers = [write_raster(tmp_path / "e.tif", [west, east], names=["=granite", "<b>shear"])]
    fit = run(method, CATEGORICAL=layers, DEPOSITS=write_deposits(tmp_path / "d.gpkg", *cells), TABLE=True)
    small_tiles()
    result = run("targets", INPUT=fit["OUTPUT"], TABLE=True, REPORT=True, PAGES=0)
    assert [row["drivers"].split()[0] for row in read_table(result["OUTPUT"])] == ["=granite", "<b>shear"]
    strongest = read_table(result["TABLE"])[0]
    assert (strongest["layer"], strongest["at_peak"]) == ("=granite", "1")
    assert "<b>shear" not in read_text(result["REPORT"])
    if method == "weightsofevidence":
        assert strongest["contribution"] == approx(max(row["weight"] for row in read_table(fit["TABLE"])))


@pytest.mark.parametrize("learner", learners())
def test_every_learners_map_is_explained_alike_from_memory_and_from_its_file(district, learner):
    mapped = study_of(district).fit(learners()[learner]()).predict(district.folder / "map.tif")
    direct, reopened = mapped.targets(refits=[]), rank_targets(mapped.raster.path, refits=[])
    assert {reason.layer for reason in direct[0].reasons} == set(mapped.model.names)
    assert list(reopened.table().rows()) == [approx(row, abs=1e-4) for row in direct.table().rows()]
    assert [target.nearest for target in reopened] == [target.nearest for target in direct]


def test_a_target_that_rests_on_one_camp_is_less_stable(run, tmp_path):
    rocks = np.zeros((160, 160), np.uint8)
    camps = [(row, column) for row in (10, 60, 110) for column in (10, 60, 110)]
    for row, column in camps:
        rocks[row : row + 4, column : column + 4] = 1
    rocks[140:144, 140:144] = 2
    cells = [(row + step, column + step) for row, column in [*camps, (140, 140)] for step in range(4)]
    inputs = {"CATEGORICAL": [write_raster(tmp_path / "rocks.tif", rocks)]}
    fit = run("evidentialbelief", **inputs, DEPOSITS=write_deposits(tmp_path / "d.gpkg", *zip(*cells)))
    result = run("targets", INPUT=fit["OUTPUT"], AREA_SHARE=0.625, TABLE=True, REPORT=True, PAGES=0)
    rock = [row["at_peak"] for row in read_table(result["TABLE"])]
    stability = [row["stability"] for row in read_table(result["OUTPUT"])]
    assert sorted(zip(rock, stability)) == [("1", 1)] * 9 + [("2", approx(0.8))]
    assert "hidden" in read_text(result["REPORT"])


def test_only_the_maps_own_model_and_evidence_may_explain_it(district):
    run, evidence = district.run, {"CATEGORICAL": [district.rocks], "CONTINUOUS": [district.survey]}
    fit = district.wofe(WEIGHTING="graded", MODEL=True)
    other = run("logisticregression", **district.inputs(), MODEL=True)["MODEL"]
    bare = write_raster(district.folder / "old.tif", read_raster(fit["OUTPUT"]).astype(np.float32))  # as from 1.0.0
    assert read_table(run("targets", INPUT=bare, MODEL=fit["MODEL"], **evidence)["OUTPUT"])[0]["drivers"]
    assert read_table(run("targets", INPUT=fit["OUTPUT"], MODEL=fit["MODEL"])["OUTPUT"])[0]["drivers"]
    for tool in ("targets", "explainplaces"):
        run.fails("do not give the map", tool, INPUT=bare, MODEL=other, **evidence, DEPOSITS=district.deposits)
    run.fails("do not give the map", "targets", INPUT=fit["OUTPUT"], MODEL=other)

    district.raster("survey", district.values[::-1])
    assert read_table(run("targets", INPUT=fit["OUTPUT"])["OUTPUT"])[0]["drivers"] is None
    assert "do not give the map" in run.log
    Path(district.survey).unlink()
    assert read_table(run("targets", INPUT=fit["OUTPUT"])["OUTPUT"])[0]["drivers"] is None
    assert "'survey', which is no longer at" in run.log


def test_a_moved_folder_keeps_its_reasons_and_the_layers_settings(district, tmp_path_factory):
    survey = QgsRasterLayer(district.raster("survey", district.filled(123)), "Copper")
    survey.dataProvider().setUserNoDataValue(1, [QgsRasterRange(123, 123)])
    name = Path(district.wofe(WEIGHTING="graded", CONTINUOUS=[survey])["OUTPUT"]).name
    before = list(rank_targets(district.folder / name).features.rows())
    moved = tmp_path_factory.mktemp("elsewhere") / "study"
    shutil.move(district.folder, moved)
    assert "Copper" in before[0]["drivers"]
    assert list(rank_targets(moved / name).features.rows()) == before


def test_only_files_are_recorded_and_the_map_holds_no_deposits(district):
    source = "/vsimem/key=SECRET/survey.tif"
    gdal.Translate(source, district.survey)
    path = district.folder / "map.tif"
    pm.Study(continuous=open_bands(source), deposits=district.deposits).fit(pm.LogisticRegression()).predict(path)
    gdal.Unlink(source)
    stored = zipfile.ZipFile(f"{path}.origin.zip").read("origin.json")
    assert b"SECRET" not in stored + path.read_bytes()
    assert json.loads(stored)["evidence"] == {"survey": None}
    assert open_bands(path)[0].metadata == {"origin": "map.tif.origin.zip"}


def test_places_have_their_rank_values_and_contributions(district):
    fit = district.wofe(WEIGHTING="graded")
    scores, (rows, columns) = read_raster(fit["OUTPUT"]), np.array([[3, 60, 40, 500], [4, 5, 90, 500]])
    points = write_deposits(district.folder / "holes.gpkg", rows, columns, name=["A", "In the gap", "C", "Off"])
    result = district.run("explainplaces", INPUT=fit["OUTPUT"], POINTS=points, TABLE=True)
    *places, off = read_table(result["OUTPUT"])
    assert (off["name"], off["score"], off["best_pct"]) == ("Off", None, None)
    assert "no value at 1 place" in district.run.log
    logits = []
    for place, row, column in zip(places, rows, columns):
        assert (place["score"], place["best_pct"]) == approx(
            (scores[row, column], 100 * np.mean(scores >= place["score"]))
        )
        reasons = {each["layer"]: each for each in read_table(result["TABLE"]) if each["name"] == place["name"]}
        assert reasons["rocks"]["value"] == str(district.classes[row, column])
        assert reasons["survey"]["value"] == ("no data" if row > 50 else f"{district.values[row, column]:.0f}")
        logits.append(np.log(place["score"] / (1 - place["score"])) - sum(r["contribution"] for r in reasons.values()))
    assert logits == approx([np.log(60 / (70 * 110 - 60))] * 3, abs=1e-4)  # what is left is the prior


def test_each_deposit_is_likened_to_the_others_with_the_closest_contributions(district):
    explained = explain_places(study_of(district).fit(pm.LogisticRegression()).predict())
    profiles = np.array([[reason.contribution for reason in sorted(place.reasons)] for place in explained.places])
    assert len(profiles) == 60
    for index, place in enumerate(explained.places):
        gaps = np.linalg.norm(profiles - profiles[index], axis=1)
        found = [explained.names.index(likeness.deposit) for likeness in place.similar]
        assert index not in found
        assert gaps[found] == approx(np.sort(gaps)[1:4])


def test_a_network_outlasts_its_temporary_parts(district):
    run, temporary = district.run, Path(QgsProcessingUtils.tempFolder()) / "network"
    temporary.mkdir()
    rocks, survey = (shutil.copy(path, temporary) for path in (district.rocks, district.survey))
    host = run("expertbelief", INPUT=rocks, BELIEFS="99,0.6,0.1,7,0.2,0.3", OUTPUT=temporary / "host.tif")
    learned = run("evidentialbelief", CONTINUOUS=[survey], DEPOSITS=district.deposits, OUTPUT=temporary / "soil.tif")
    foreign = district.raster("Foreign", np.ones((3, 70, 110)) * [[[0.5]], [[0.1]], [[0.4]]])
    source = run("combinebeliefs", INPUTS=[learned["OUTPUT"], foreign], NAME="Source", OUTPUT=temporary / "source.tif")
    network = run("combinebeliefs", INPUTS=[host["OUTPUT"], source["OUTPUT"]], OPERATOR="AND")["OUTPUT"]
    soil = read_raster(learned["OUTPUT"])
    shutil.rmtree(temporary)

    explained = explain_places(network)  # at the deposits that one of its parts learned from
    for place, row, column in zip(explained.places, *district.cells):
        reasons = {reason.label: reason.contribution for reason in place.reasons}
        host_belief = {99: 0.6, 7: 0.2, 0: 0}[district.classes[row, column]]
        assert reasons == approx(
            {"rocks": host_belief, "Source: survey": np.nan_to_num(soil[row, column]), "Source: Foreign": 0.5}
        )
    assert len(explained.places) == 60
    assert "rocks" in read_table(run("targets", INPUT=network)["OUTPUT"])[0]["drivers"]


def test_a_ready_models_map_keeps_its_temporary_evidence(run):
    inputs = {"AREA": sample("study_area"), "DEPOSITS": sample("gold"), "FAULTS": sample("faults")}
    path = run.folder / "network.tif"
    run("greenstone_network", **inputs, HOST=sample("greenstone"), CELL_SIZE=4000, **{"network:OUTPUT": path})
    assert QgsProcessingUtils.tempFolder().encode() not in zipfile.ZipFile(f"{path}.origin.zip").read("origin.json")
    rows = list(explain_places(path).table().rows())
    assert {row["value"] for row in rows if row["layer"] == "Host rock"} == {"present", "absent"}
    assert {row["value"][-2:] for row in rows if row["layer"] == "Distance to faults"} == {" m"}


def test_a_map_from_elsewhere_still_ranks_places(district):
    result = district.run("explainplaces", INPUT=district.survey, DEPOSITS=district.deposits)
    assert "does not record how it was made" in district.run.log
    assert np.median([row["best_pct"] for row in read_table(result["OUTPUT"]) if row["score"]]) < 30
    district.run.fails("POINTS", "explainplaces", INPUT=district.survey)


def test_an_overlay_is_explained_by_its_memberships(district):
    memberships = [district.raster("high", district.values / 1000), district.raster("host", district.classes == 99)]
    explained = explain_places(pm.fuzzy_overlay(memberships, operator="weighted", weights=[3, 1]), district.deposits)
    for place, cell in zip(explained.places, zip(*district.cells)):
        reasons = {reason.layer: reason.contribution for reason in place.reasons}
        assert reasons == approx({"high": district.values[cell] / 1000, "host": float(district.classes[cell] == 99)})


def test_a_consensus_is_explained_and_fitted_again(district):
    members = ["wofe_graded", "logisticregression"]
    path = district.folder / "consensus.tif"
    study_of(district).compare(members, path)
    targets = rank_targets(path)
    assert {reason.layer for reason in targets[0].reasons} == {"rocks", "survey"}
    assert (targets.refits, targets[0].stability) == (15, approx(1, abs=0.2))


def test_a_map_is_explained_where_its_training_area_is_only_a_part(district):
    area = write_features(district.folder / "west.gpkg", [box(0, 0, 70, 80)])
    mapped = study_of(district, training_area=area).fit(pm.LogisticRegression()).predict()
    direct, reopened = mapped.targets(), rank_targets(mapped.raster.path)
    assert [target.stability for target in reopened] == [target.stability for target in direct]
    assert reopened.skill.auc == approx(direct.skill.auc)


def test_the_model_beside_a_map_can_be_applied(district):
    fit = district.wofe(WEIGHTING="graded")
    applied = district.run("applymodel", **district.inputs(DEPOSITS=None), MODEL=f"{fit['OUTPUT']}.origin.zip")
    np.testing.assert_array_equal(read_raster(applied["OUTPUT"]), read_raster(fit["OUTPUT"]))
    assert read_table(district.run("targets", INPUT=applied["OUTPUT"])["OUTPUT"])[0]["drivers"]


def test_evidence_on_another_grid_gives_the_maps_own_values_cell_by_cell(district):
    degrees = [str(district.folder / f"{name}.degrees.tif") for name in ("rocks", "survey")]
    for path, source in zip(degrees, (district.rocks, district.survey)):
        gdal.Warp(path, source, dstSRS="EPSG:4326").FlushCache()
    study = pm.Study(degrees[0], degrees[1], deposits=district.deposits, study_area=district.survey)
    path = study.fit(pm.WeightsOfEvidence(weighting="graded")).predict().raster.path
    with pm.Job() as job:
        guide = Guide(job, open_map(job, path), None)
    xy = study.deposits.xy[:15]
    assert [guide.at(point[None])[0].reasons for point in xy] == [place.reasons for place in guide.at(xy)]
