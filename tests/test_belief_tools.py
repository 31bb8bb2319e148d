"""evidentialbelief, combinebeliefs and expertbelief through Processing."""

import pickle

import numpy as np
import pytest
import support
from belief_cases import is_proposed, read_masses, write_classes, write_masses
from district import District
from osgeo import gdal
from support import CELL, LEFT, TOP, read_raster, read_table, read_text, write_deposits, write_raster

from prospectivity.core.raster.job import Job

ROCKS = {1: "Granite", 2: "Sand, gravel", 7: "007"}


@pytest.fixture
def district(run):
    return District(run)


@pytest.fixture
def rocks(tmp_path):
    return write_classes(tmp_path / "units.tif", [[1, 2, 7, 255]], ROCKS)


def rendered_colours(path):
    """Of each cell, as QGIS draws the raster with its saved style."""
    from qgis.core import QgsRasterLayer

    layer = QgsRasterLayer(path)
    block = layer.renderer().block(1, layer.extent(), layer.width(), layer.height())
    return [block.color(0, column) for column in range(layer.width())]


@pytest.mark.parametrize("operator", ["OR", "AND"])
def test_several_layers_equal_their_maps_combined_whatever_the_tiles(run, district, small_tiles, operator):
    as_alone = {"OPERATOR": operator, "CLASSES": 20, "SCREEN": False}
    whole = run("evidentialbelief", **district.inputs(**as_alone))["OUTPUT"]
    assert [gdal.Info(whole, format="json")["bands"][i]["description"] for i in range(4)] == [
        "Bel",
        "Dis",
        "Unc",
        "Pls",
    ]
    log = run.log
    small_tiles()
    np.testing.assert_equal(
        read_masses(run("evidentialbelief", **district.inputs(**as_alone))["OUTPUT"]), read_masses(whole)
    )
    for study_area in (district.rocks, None):
        parts = [
            run("evidentialbelief", **district.inputs(**{other: None}, STUDY_AREA=study_area))["OUTPUT"]
            for other in ("CONTINUOUS", "CATEGORICAL")
        ]
        combined = run("combinebeliefs", INPUTS=parts, OPERATOR=operator)["OUTPUT"]
        for text in (log, run.log):
            assert ("barren and 7.6 km² (9.87 %) where it is missing" in text) == (operator == "AND")
        if study_area:
            np.testing.assert_allclose(read_masses(combined), read_masses(whole), rtol=1e-12)


def test_every_pass_can_go_to_another_process(run, district, small_tiles, monkeypatch):
    def chain():
        ranges = run("classify", INPUT=district.survey)["OUTPUT"]
        ranges = run("regroupclasses", INPUT=ranges, DEPOSITS=district.deposits)["OUTPUT"]
        rocks = run("bufferclasses", INPUT=district.rocks, COVER="0", DEPOSITS=district.deposits)["OUTPUT"]
        learnt = run("evidentialbelief", CATEGORICAL=[ranges, rocks], DEPOSITS=district.deposits)["OUTPUT"]
        stated = run("expertbelief", INPUT=district.survey, BELIEFS=">500,0.5,0.1")["OUTPUT"]
        return read_masses(run("combinebeliefs", INPUTS=[learnt, stated])["OUTPUT"])

    expected, direct = chain(), Job.map
    small_tiles()
    monkeypatch.setattr(Job, "map", lambda job, task, items: direct(job, pickle.loads(pickle.dumps(task)), items))
    np.testing.assert_equal(chain(), expected)


def test_a_class_outside_the_training_area_is_wholly_uncertain(run, district):
    training = district.raster("training", district.classes != 7)
    inputs = district.inputs(CONTINUOUS=None, TRAINING_AREA=training, TABLE=True)
    results = run("evidentialbelief", **inputs)
    assert np.all(read_masses(results["OUTPUT"])[:, district.classes == 7].T == [0, 0, 1, 1])
    assert "not in the training area" in read_table(results["TABLE"])[1]["note"]


def test_names_stay_text_in_the_report(run, district, tmp_path):
    names = {0: "<b>x</b>", 7: r"$\oops$", 99: "=SUM(1)"}
    layer = write_classes(tmp_path / "named.tif", district.classes, names)
    results = run("evidentialbelief", CATEGORICAL=[layer], DEPOSITS=district.deposits, REPORT=True)
    assert "&lt;b&gt;x" in read_text(results["REPORT"])
    assert "<b>x" not in read_text(results["REPORT"])


def test_greenstone_or_faults_ranks_ground_inside_the_greenstone(run, murchison, tmp_path):
    hosted = run("native:extractbylocation", INPUT=murchison["gold"], PREDICATE=[0], INTERSECT=murchison["greenstone"])
    rocks = run("rasterize", INPUT=murchison["greenstone"], GRID=murchison["grid"])["OUTPUT"]
    distance, inside = read_raster(murchison["fault_distance"]), read_raster(rocks) == 1
    layers = {"CATEGORICAL": [rocks], "CONTINUOUS": [murchison["fault_distance"]]}
    in_cells = run("native:rastersampling", INPUT=hosted["OUTPUT"], RASTERCOPY=rocks, COLUMN_PREFIX="rock")["OUTPUT"]
    # The grid moves a few deposits across the contact. Without those, one class holds them all.
    strictly = run("native:extractbyexpression", INPUT=in_cells, EXPRESSION="rock1 = 1")
    for deposits in (hosted, strictly):
        results = run("evidentialbelief", **layers, DEPOSITS=deposits["OUTPUT"], TABLE=True)
        bel = read_raster(results["OUTPUT"])
        assert len(np.unique(bel[inside])) >= 5
        assert np.median(bel[inside & (distance < 1000)]) > np.median(bel[inside & (distance > 10_000)])
        assert np.nanmax(bel[~inside]) < bel[inside].min() < bel[inside].max() < 1
    assert any("the only class with deposits" in row["note"] for row in read_table(results["TABLE"]))


@pytest.mark.parametrize(("operator", "bel"), [("OR", 0.97), ("AND", 1e-9)])
def test_extreme_beliefs_keep_their_order_in_the_file_and_on_the_map(run, tmp_path, operator, bel):
    steps = write_masses(tmp_path / "steps.tif", [0.1, 0.2, 0.3, 0.4], 0)
    flat = write_masses(tmp_path / "flat.tif", np.full(4, bel), 0)
    result = run("combinebeliefs", INPUTS=[steps, *[flat] * 7], OPERATOR=operator)["OUTPUT"]
    assert np.all(np.diff(read_raster(result)) > 0)
    assert len(set(rendered_colours(result))) == 4


def test_and_combines_from_first_to_last(run, tmp_path):
    c, b, a = (write_masses(tmp_path / f"{n}.tif", *m) for n, m in zip("cba", [(0.6, 0.3), (0.2, 0.7), (0.5, 0.1)]))
    bel, dis = 0.12 / 0.52, 0.21 / 0.52
    found = read_raster(run("combinebeliefs", INPUTS=[c, b, a], OPERATOR="AND")["OUTPUT"])
    assert found == pytest.approx(bel * 0.5 / (1 - bel * 0.1 - dis * 0.5))


def test_grids_are_aligned_gaps_are_ignorance_and_conflict_is_nodata(run, tmp_path):
    fine = write_masses(tmp_path / "fine.tif", [[0.5, np.nan, 1, np.nan, 0.5, np.nan]] * 2, 0)
    coarse = write_masses(tmp_path / "coarse.tif", [0.2, 0], [0, 1], transform=(LEFT, 2 * CELL, 0, TOP, 0, -2 * CELL))
    results = run("combinebeliefs", INPUTS=[coarse, fine])
    np.testing.assert_allclose(read_raster(results["OUTPUT"]), [[0.6, 0.2, np.nan, 0, 0.5, np.nan]] * 2)
    assert results["CONFLICT_AREA"] == pytest.approx(0.02)
    assert "aligned" in run.log
    assert "0.02 km² one map is certain" in run.log


def test_bands_are_found_by_name_and_the_mark_of_a_treatment_is_kept(run, tmp_path):
    treated = write_classes(tmp_path / "treated.tif", [[1]], {1: "a"}, proposed_from_deposits=True)
    first = run("expertbelief", INPUT=treated, BELIEFS=["a", 0.5, 0])["OUTPUT"]
    names = ["Uncertainty", "Belief", "Disbelief"]
    second = write_raster(tmp_path / "other.tif", np.float32([[[0.8]], [[0.2]], [[0]]]), names=names)
    result = run("combinebeliefs", INPUTS=[first, second])["OUTPUT"]
    assert read_raster(result) == pytest.approx(0.6)
    assert is_proposed(result)


def test_what_cannot_be_combined_is_refused(run, district, tmp_path):
    good = write_masses(tmp_path / "good.tif", np.full((3, 3), 0.5), 0.2)
    photo = write_raster(tmp_path / "photo.tif", np.full((3, 3, 3), 90, np.uint8))
    negative = write_masses(tmp_path / "negative.tif", 0.8, 0.7)
    far = write_masses(tmp_path / "far.tif", 0.5, 0, transform=(0, CELL, 0, 0, 0, -CELL))
    run.fails("'survey' is no belief map: it has 1 band", "combinebeliefs", INPUTS=[good, district.survey])
    run.fails("'photo' is no belief map: one cell has Bel 90", "combinebeliefs", INPUTS=[good, photo])
    run.fails("'negative' is no belief map.*Unc −0.5", "combinebeliefs", INPUTS=[good, negative])
    run.fails("at least two belief maps", "combinebeliefs", INPUTS=[good])
    run.fails("'far'.* lies wholly outside 'good'", "combinebeliefs", INPUTS=[good, far])


def test_a_layer_of_noise_is_named_and_changes_nothing(run, tmp_path):
    random = np.random.default_rng(1)
    trend = write_raster(tmp_path / "trend.tif", np.tile(np.arange(100.0), (100, 1)))
    noise = write_raster(tmp_path / "noise.tif", random.random((100, 100)) < 0.5)
    deposits = write_deposits(tmp_path / "gold.gpkg", random.permutation(100)[:26], random.integers(70, 100, 26))
    result = run("evidentialbelief", CONTINUOUS=[trend], CATEGORICAL=[noise], DEPOSITS=deposits, TABLE=True)
    assert "Left out as no better than chance: 'noise'" in run.log
    assert [row["layer"] for row in read_table(result["TABLE"])] == ["trend"] * 5 + ["noise"] * 2
    alone = run("evidentialbelief", CONTINUOUS=[trend], DEPOSITS=deposits, CLASSES=5)
    np.testing.assert_array_equal(read_raster(result["OUTPUT"]), read_raster(alone["OUTPUT"]))


def test_measurements_given_as_classes_are_refused(run, district):
    noisy = district.raster("noisy", district.values + np.random.default_rng(0).random(district.values.shape))
    for tool, parameters in {
        "evidentialbelief": {"CATEGORICAL": [noisy], "DEPOSITS": district.deposits},
        "expertbelief": {"INPUT": noisy, "BELIEFS": [500, 0.5, 0]},
        "regroupclasses": {"INPUT": noisy, "GROUPS": "1, 2"},
        "bufferclasses": {"INPUT": noisy, "COVER": "1", "DISTANCE": 100},
    }.items():
        run.fails("'noisy'.*holds measurements", tool, **parameters)


@pytest.mark.parametrize(
    "table",
    [
        ["Granite", 0.1, 0.6, "Sand, gravel", 0.5, 0],
        [" granite", "0,1", ".6", "SAND,gravel", "0.5", None, None, "", None],
        [[1, 0.1, 0.6], [2.0, 0.5, 0]],
        "1,0.1,0.6,2,0.5,0",
    ],
)
def test_expert_beliefs_per_class(run, rocks, table):
    found = read_masses(run("expertbelief", INPUT=rocks, BELIEFS=table)["OUTPUT"])[:, 0].T
    np.testing.assert_allclose(found, [[0.1, 0.6, 0.3, 0.4], [0.5, 0, 0.5, 1], [0, 0, 1, 1], [np.nan] * 4])
    assert "wholly uncertain: 007" in run.log


def test_expert_beliefs_on_the_command_line(rocks, tmp_path):
    results = support.qgis_process(
        "expertbelief", INPUT=rocks, BELIEFS="007,0.3,0,Granite,0.1,0.6", OUTPUT=tmp_path / "b.tif"
    )
    np.testing.assert_allclose(read_raster(results["OUTPUT"]), [[0.1, 0, 0.3, np.nan]])


@pytest.mark.parametrize(
    ("ranges", "expected"),
    [
        (["-5 to 0.1", "0.1-500", ">500"], [1, 1, 1, 2, 2, 3]),
        (["<0.1", "0.1–500", "≥ 500"], [1, 1, 2, 2, 3, 3]),
        (["−5–−1", "0", "500-1,000"], [1, 2, 0, 0, 3, 3]),
        (["0-0.1", "0", "<= -5"], [3, 2, 1, 0, 0, 0]),
    ],
)
def test_expert_beliefs_per_range(run, tmp_path, ranges, expected):
    layer = write_raster(tmp_path / "survey.tif", np.float32([[-5, 0, 0.1, 20, 500, 1000]]))
    table = [cell for row, text in enumerate(ranges, 1) for cell in (text, row / 10, 0)]
    assert 10 * read_raster(run("expertbelief", INPUT=layer, BELIEFS=table)["OUTPUT"])[0] == pytest.approx(expected)


def test_bad_opinions_are_refused(run, rocks, district):
    for layer, table, message in [
        (rocks, ["Granite", 60, 0], "Bel for 'Granite' is 60, but must be from 0 to 1"),
        (rocks, ["Granite", 0.2, -0.1], "Dis for 'Granite' is -0.1"),
        (rocks, ["Granite", 0.7, 0.4], "add up to more than 1"),
        (rocks, ["Granite", "high", 0], "is 'high'"),
        (rocks, ["Basalt", 0.5, 0], r"no class 'Basalt'. It has 'Granite' \(code 1\)"),
        (rocks, ["Granite", 0.5, 0, 1, 0.2, 0], "'Granite' and '1' overlap"),
        (rocks, ["Granite", 0.5], "each row needs three"),
        (rocks, ["", "", ""], "is empty"),
        (district.survey, ["0-500", 0.5, 0, "400-900", 0.1, 0], "overlap"),
        (district.survey, ["0-500", 0.5, 0, "far", 0.1, 0], "'far' is no range"),
        (district.survey, ["0-0.5", 0.5, 0], "outside every range"),
    ]:
        run.fails(message, "expertbelief", INPUT=layer, BELIEFS=table)
