"""Saved models: their files, and applying them to other rasters."""

import json
import pickle
import shutil

import numpy as np
import pytest
from pytest import approx
from regression_cases import planted
from support import ROOT, box, qgis_process, read_raster, read_text, write_deposits, write_features, write_raster

from prospectivity.core.counting.cells import Batch, Cells
from prospectivity.core.errors import InputError
from prospectivity.core.learning.coverage import coverage_task
from prospectivity.core.learning.modelfile import load_model
from prospectivity.core.raster.matching import parse_mapping

METHODS = ["weightsofevidence", "modifiedwofe", "logisticregression", "evidentialbelief"]
STORED = ROOT / "tests" / "models"
SHAPE = (40, 60)


def evidence():
    random = np.random.default_rng(1)
    assay, depth = random.normal(size=(2, *SHAPE)).astype(np.float32)
    rock = np.digitize(assay + random.normal(size=SHAPE), [-0.5, 0.5]) + 1
    found = planted(random, (assay - 0.5 * depth + 0.3 * rock - 4).ravel()).reshape(SHAPE)
    assay[:5] = np.nan
    return {"rock": rock, "assay": assay, "depth": depth}, found


@pytest.fixture
def files(tmp_path):
    layers, found = evidence()
    paths = {name: write_raster(tmp_path / f"{name}.tif", values) for name, values in layers.items()}
    return {**paths, "deposits": write_deposits(tmp_path / "deposits.gpkg", *np.nonzero(found))}


@pytest.fixture
def train(run, files):
    def train(method="logisticregression", **changes):
        inputs = {"CATEGORICAL": [files["rock"]], "CONTINUOUS": [files["assay"], files["depth"]], **changes}
        return run(method, **inputs, DEPOSITS=files["deposits"], MODEL=True)

    return train


def assert_same(first, second, name="OUTPUT", band=1):
    np.testing.assert_array_equal(read_raster(first[name], band), read_raster(second[name], band))


@pytest.mark.parametrize("method", METHODS)
def test_a_model_reproduces_its_own_map(run, files, train, small_tiles, method):
    others = {"STD": True, "CONFIDENCE": True} if method != "evidentialbelief" else {}
    others |= {"MISSING_STD": True} if method == "weightsofevidence" else {}
    trained = train(method, **others)
    small_tiles()
    inputs = {"MODEL": trained["MODEL"], "CONTINUOUS": [files[name] for name in ("depth", "rock", "assay")]}
    applied, tested = (
        run("applymodel", **inputs, **others),
        run("applymodel", **inputs, DEPOSITS=files["deposits"], REPORT=True),
    )
    for name in ("OUTPUT", *others):
        assert_same(applied, trained, name)
    assert_same(tested, trained, band=1 if others else 4)
    assert applied["EXPECTED_DEPOSITS"] == approx(trained.get("EXPECTED_DEPOSITS"))
    assert (tested["AUC"], tested["DEPOSIT_COUNT"]) == approx((trained["AUC"], trained["DEPOSIT_COUNT"]))
    assert "of the known deposits" in read_text(tested["REPORT"])
    pickle.dumps(coverage_task(load_model(trained["MODEL"])))


@pytest.mark.parametrize("method", METHODS)
def test_an_unseen_class_counts_as_missing(run, files, train, tmp_path, method):
    model, rock = train(method)["MODEL"], evidence()[0]["rock"]
    rock[10:20] = 77
    results = []
    for nodata in (77, None):
        path = write_raster(tmp_path / f"{nodata}.tif", rock, nodata, names=["rock"])
        results.append(run("applymodel", MODEL=model, CATEGORICAL=[path], CONTINUOUS=[files["assay"], files["depth"]]))
    assert_same(*results)
    assert "'rock' has 1 class not seen in training, taken as missing: 77" in run.log


def test_layers_are_matched_by_name_and_never_by_position(run, files, train, tmp_path):
    trained, layers = train(), evidence()[0]
    both = write_raster(tmp_path / "survey.tif", [layers["depth"], layers["assay"]], names=["Cover", "Au >= 0"])
    inputs = {"MODEL": trained["MODEL"], "CATEGORICAL": [files["rock"]], "CONTINUOUS": [both]}
    run.fails("needs 'assay' and 'depth', but the rasters given are 'rock', 'Cover' and", "applymodel", **inputs)
    run.fails("no layer 'Cover'", "applymodel", **inputs, MAPPING="Cover = depth")
    run.fails("needs 'Covr'", "applymodel", **inputs, MAPPING="depth = Covr; assay = Au >= 0")
    run.fails("could be any of", "applymodel", **inputs, MAPPING="depth = survey; assay = Au >= 0")
    for mapping in ("depth = Cover\r\nassay = Au >= 0\n\n", " 'Depth'='cover';assay=survey.tif band 2;"):
        assert_same(run("applymodel", **inputs, MAPPING=mapping), trained)
    command_line = qgis_process(
        "applymodel", **inputs, MAPPING="depth=Cover;assay=Au >= 0", OUTPUT=tmp_path / "cli.tif"
    )
    assert_same(command_line, trained)


def test_rasters_of_one_name_are_found_again_by_their_files(run, files, train, tmp_path):
    layers = evidence()[0]
    twins = [
        write_raster(tmp_path / f"{i}.tif", layers[name], names=["Distance"])
        for i, name in enumerate(["assay", "depth"])
    ]
    trained = train(CONTINUOUS=twins)
    inputs = {"MODEL": trained["MODEL"], "CATEGORICAL": [files["rock"]], "CONTINUOUS": twins}
    assert_same(run("applymodel", **{**inputs, "CONTINUOUS": twins[::-1]}), trained)
    alone = train(CONTINUOUS=twins[1:])
    run.fails("'Distance' could be any of", "applymodel", **{**inputs, "MODEL": alone["MODEL"]})
    assert_same(run("applymodel", **{**inputs, "MODEL": alone["MODEL"]}, MAPPING="Distance = 1.tif"), alone)


def test_a_survey_that_the_new_ground_lacks(run, files, train, tmp_path):
    inputs = {"MODEL": train("modifiedwofe")["MODEL"], "CATEGORICAL": [files["rock"]]}
    blank = write_raster(tmp_path / "blank.tif", np.full(SHAPE, np.nan), names=["assay"])
    without = run("applymodel", **inputs, CONTINUOUS=[files["depth"]], MAPPING="assay = missing")
    assert "'assay' is missing everywhere" in run.log
    assert_same(without, run("applymodel", **inputs, CONTINUOUS=[files["depth"], blank]))


def test_named_classes_are_matched_by_name(run, files, tmp_path):
    def geology(name, units):
        shapes = write_features(tmp_path / f"{name}.gpkg", [box(0, 20 * i, 40, 20) for i in range(3)], unit=units)
        return [run("rasterize", INPUT=shapes, FIELD="unit", GRID=files["depth"], NAME="Geology")["OUTPUT"]]

    home, away = geology("home", ["basalt", "granite", "shale"]), geology("away", ["granite", "shale", "tuff"])
    trained = run("weightsofevidence", CATEGORICAL=home, DEPOSITS=files["deposits"], MODEL=True)
    applied = read_raster(run("applymodel", MODEL=trained["MODEL"], CATEGORICAL=away)["OUTPUT"])
    np.testing.assert_array_equal(applied[:, :40], read_raster(trained["OUTPUT"])[:, 20:])
    assert applied[:, 40:] == approx(trained["DEPOSIT_COUNT"] / np.prod(SHAPE))
    assert "taken as missing: tuff" in run.log


def test_finer_cells_keep_the_unit_area(run, files, train, tmp_path):
    trained, transform = train(), (500_000, 50, 0, 7_000_000, 0, -50)
    finer = [
        write_raster(tmp_path / f"fine {name}.tif", values.repeat(2, 0).repeat(2, 1), transform=transform, names=[name])
        for name, values in evidence()[0].items()
    ]
    applied = run("applymodel", MODEL=trained["MODEL"], CONTINUOUS=finer)
    assert applied["EXPECTED_DEPOSITS"] == approx(trained["DEPOSIT_COUNT"])


def test_other_units_and_outputs_that_the_method_lacks(run, files, train, tmp_path):
    inputs = {"MODEL": train()["MODEL"], "CATEGORICAL": [files["rock"], files["assay"]]}
    deeper = write_raster(tmp_path / "deeper.tif", evidence()[0]["depth"] + 100, names=["depth"])
    run("applymodel", **inputs, CONTINUOUS=[deeper])
    assert "'depth' lies outside its training range over 24 km² (100 % of the area)" in run.log
    run.fails("has no Standard deviation from missing", "applymodel", **inputs, CONTINUOUS=[deeper], MISSING_STD=True)
    run.fails("measurements and not classes", "applymodel", **inputs, CONTINUOUS=[deeper], MAPPING="rock = depth")
    far = write_features(tmp_path / "far.gpkg", [box(500, 500, 5, 5)])
    run.fails("No cell has the evidence", "applymodel", **inputs, CONTINUOUS=[deeper], STUDY_AREA=far)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: '{"type": "FeatureCollection"}', "no prospectivity model"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "newer format 2.*Update the plugin"),
        (lambda text: text.replace("logisticregression", "forest"), "the method 'forest'"),
        (lambda text: text.replace('"effects"', '"affects"'), "it lacks 'effects'"),
        (lambda text: text.replace('"fill": ', '"fill": NaN, "was": '), "holds null, NaN"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(run, files, tmp_path, damage, message):
    (tmp_path / "bad.json").write_text(damage(read_text(STORED / "logisticregression-1.json")), encoding="utf-8")
    run.fails(message, "applymodel", MODEL=tmp_path / "bad.json", CONTINUOUS=[files["assay"]])


def test_the_model_file_is_never_overwritten(run, files, tmp_path):
    model = shutil.copy(STORED / "modifiedwofe-1.json", tmp_path)
    run.fails("input", "applymodel", MODEL=model, CONTINUOUS=[files[name] for name in evidence()[0]], REPORT=model)


PROBE = Batch([Cells.of(np.array(values)) for values in ([2, -1, np.nan], [-1, 0.5, 0], [3, 1, 9])])


@pytest.mark.parametrize(
    ("method", "scores"),
    [
        ("weightsofevidence", [0.374346, 0.0033752, 0.0403005]),
        ("modifiedwofe", [0.27177, 0.00696517, 0.0385056]),
        ("logisticregression", [0.422446, 0.00595199, 0.0301006]),
        ("evidentialbelief", [0.98132, 0.124373, 0.194868]),
    ],
)
def test_version_1_files_keep_their_meaning(method, scores):
    model = load_model(STORED / f"{method}-1.json")
    assert list(model.names) == ["assay", "depth", "rock"]
    assert model.predict(PROBE)[model.score] == approx(scores, rel=1e-5)


def places(stored):
    for key in stored if isinstance(stored, dict) else range(len(stored)) if isinstance(stored, list) else ():
        yield stored, key
        yield from places(stored[key])


@pytest.mark.parametrize("method", METHODS)
def test_any_damage_is_refused_or_still_gives_a_map(tmp_path, method):
    random, refused = np.random.default_rng(0), 0
    for _ in range(300):
        stored = json.loads(read_text(STORED / f"{method}-1.json"))
        spots = list(places(stored))
        parent, key = spots[random.integers(len(spots))]
        parent[key] = [None, "x", "nan", [], {}, [[1]], -1, 0, float("inf")][random.integers(9)]
        if random.random() < 0.2:
            del parent[key]
        (tmp_path / "model.json").write_text(json.dumps(stored))
        try:
            model = load_model(tmp_path / "model.json")
        except InputError:
            refused += 1
        else:
            assert not np.isnan(model.predict(PROBE, ["std"])[model.score][:2]).any()
    assert refused > 200


def test_mappings():
    names = ["Au >= 5", "a; b"]
    assert parse_mapping("Au >= 5 = Au >= 6\na; b = c", names) == {"Au >= 5": "Au >= 6", "a; b": "c"}
    for text, message in (("a -> b", "Cannot read 'a -> b'"), ("a =", "Cannot read"), ("a=b;a=c", "matched twice")):
        with pytest.raises(InputError, match=message):
            parse_mapping(text, names)
