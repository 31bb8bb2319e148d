"""Cross-validation against noise, planted evidence, and the methods' own tools run fold by fold."""

import numpy as np
import pytest
from pytest import approx
from support import read_raster, read_table, read_text, write_deposits, write_raster

from prospectivity.core.raster.band import Band
from prospectivity.core.raster.grid import Grid
from prospectivity.core.raster.job import Job
from prospectivity.core.raster.shapes import Points
from prospectivity.core.raster.stack import build_stack
from prospectivity.core.raster.survey import survey_stack
from prospectivity.core.tasks.validate.comparison import Plan, compare_methods
from prospectivity.core.validation.folds import block_folds

TOOLS = {
    "wofe_classic": ("weightsofevidence", {}),
    "wofe_graded": ("weightsofevidence", {"WEIGHTING": "graded"}),
    "modifiedwofe": ("modifiedwofe", {}),
    "logisticregression": ("logisticregression", {}),
    "evidentialbelief": ("evidentialbelief", {}),
}
SIDE = 60


def by_method(result, kind):
    return {row["method"]: row for row in read_table(result["TABLE"]) if row["set"] == kind}


def area_ranks(values):
    ordered = np.sort(values.ravel())
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2 / values.size


@pytest.fixture
def district(tmp_path):
    """Deposits follow 'signal' and the third class of 'rock', and ignore 'noise', which has a gap."""
    random = np.random.default_rng(0)
    signal, noise, rock = *random.normal(size=(2, SIDE, SIDE)), random.integers(3, size=(SIDE, SIDE))
    noise[:8] = np.nan
    odds = np.exp(1.5 * signal + (rock == 2)).ravel()
    cells = np.divmod(np.sort(random.choice(odds.size, 60, replace=False, p=odds / odds.sum())), SIDE)
    return cells, {
        "CONTINUOUS": [write_raster(tmp_path / "survey.tif", [signal, noise], names=["signal", "$noise$"])],
        "CATEGORICAL": [write_raster(tmp_path / "rock.tif", rock)],
        "DEPOSITS": write_deposits(tmp_path / "deposits.gpkg", *cells),
    }


def test_nothing_leaks_from_twelve_layers_of_noise():
    grid, held_out, fits = Grid(0, 0, 100, 100, 50, 50), [], []
    for seed in range(20):
        random = np.random.default_rng(seed)
        bands = [Band.from_array(f"noise {index}", random.normal(size=(50, 50)), grid) for index in range(12)]
        deposits = Points(random.uniform(0, 5000, (60, 2)) * [1, -1])
        with Job() as job:
            survey = survey_stack(job, build_stack(job, continuous=bands), deposits)
            comparison = compare_methods(job, survey, {}, Plan(seed=seed))
        held_out.append([comparison.held_out[method].auc for method in comparison.fit])
        fits.append([skill.auc for skill in comparison.fit.values()])
    assert np.mean(held_out, axis=0) == approx([0.5] * 6, abs=0.03)
    assert np.mean(fits, axis=0).min() > 0.58


def test_no_training_deposit_lies_next_to_a_held_out_one():
    places = np.random.default_rng(0).uniform(0, 1000, (400, 2))
    folds = block_folds(places, places, count=5, seed=1)
    assert np.bincount(folds.deposits) == approx([80] * 5, abs=25)
    for fold in range(5):
        gaps = places[folds.trained_on(fold)[0], None] - places[folds.deposits == fold]
        assert np.linalg.norm(gaps, axis=2).min() >= folds.block_size / 5


def test_the_maps_are_those_of_the_methods(run, district):
    result = run("comparemethods", **district[1], TABLE=True, DISAGREEMENT=True)
    alone = {method: run(tool, **district[1], **options) for method, (tool, options) in TOOLS.items()}
    fits = by_method(result, "training")
    assert {name: fits[name]["auc"] for name in TOOLS} == approx({name: own["AUC"] for name, own in alone.items()})
    ranks = [area_ranks(read_raster(own["OUTPUT"])) for own in alone.values()]
    assert read_raster(result["OUTPUT"]) == approx(np.mean(ranks, axis=0), abs=1e-3)
    assert read_raster(result["DISAGREEMENT"]) == approx(np.std(ranks, axis=0), abs=1e-3)
    assert run("validate", MAPS=[result["OUTPUT"]], DEPOSITS=district[1]["DEPOSITS"])["AUC"] == approx(result["AUC"])


def test_folds_equal_the_tools_run_by_hand(run, tmp_path, district):
    cells, inputs = district
    places = [
        np.column_stack([columns, -rows]) * 100.0 for rows, columns in (cells, np.divmod(np.arange(SIDE**2), SIDE))
    ]
    folds = block_folds(*places, count=3, seed=7)
    ranks = np.empty((len(TOOLS) + 1, len(cells[0])))
    for fold in range(3):
        area = write_raster(tmp_path / f"fold{fold}.tif", (folds.barred_cells != fold).all(axis=0).reshape(SIDE, SIDE))
        maps = [run(tool, **inputs, **options, TRAINING_AREA=area)["OUTPUT"] for tool, options in TOOLS.values()]
        maps = [area_ranks(read_raster(path)) for path in maps]
        for row, own in zip(ranks, [*maps, area_ranks(np.mean(maps, axis=0))]):
            row[folds.deposits == fold] = own[cells][folds.deposits == fold]
    rows = by_method(run("comparemethods", **inputs, FOLDS=3, SEED=7, TABLE=True), "test")
    assert [rows[method]["auc"] for method in TOOLS] == approx(ranks.mean(axis=1)[:-1], abs=1e-6)
    assert rows["consensus"]["auc"] == approx(ranks[-1].mean(), abs=1e-3)
    assert [row["rank"] for row in rows.values()] == [1, 2, 3, 4, 5, 6]
    assert all(0.5 < row["auc_low"] < row["auc"] < row["auc_high"] < 1 for row in rows.values())


def test_the_planted_layer_adds_skill_in_any_tiling(run, district, small_tiles):
    result = run("comparemethods", **district[1], TABLE=True, LAYER_TABLE=True, REPORT=True)
    gains = {row["layer"]: row for row in read_table(result["LAYER_TABLE"]) if row["method"] == "consensus"}
    assert gains["signal"]["gain_low"] > 0.1
    assert gains["$noise$"]["gain_low"] < 0
    assert "clearly gains from &#39;signal&#39;" in read_text(result["REPORT"])
    small_tiles()
    tiled = run("comparemethods", **district[1], TABLE=True)
    assert read_table(tiled["TABLE"]) == [approx(row) for row in read_table(result["TABLE"])]
    assert read_raster(tiled["OUTPUT"]) == approx(read_raster(result["OUTPUT"]), abs=1e-6)


def test_leave_one_out_with_one_layer(run, tmp_path):
    """Six deposits in a pattern of a tenth of the area, and one beyond it."""
    pattern = write_raster(tmp_path / "pattern.tif", np.arange(1600).reshape(40, 40) < 160)
    deposits = write_deposits(tmp_path / "d.gpkg", [0, 1, 2, 3, 0, 1, 30], [0, 9, 18, 27, 36, 20, 5])
    inputs = {"CATEGORICAL": [pattern], "DEPOSITS": deposits, "SCHEME": "leave_one_out"}
    result = run("comparemethods", **inputs, TABLE=True, LAYER_TABLE=True, REPORT=True)
    assert "7 folds" in run.log
    for row in by_method(result, "test").values():
        assert (row["auc"], row["capture_5"]) == approx(((6 * 0.95 + 0.45) / 7, 3 / 7))
    assert read_table(result["LAYER_TABLE"])[0]["auc_gain"] == approx(result["TEST_AUC"] - 0.5)


def test_training_area_on_a_geographic_grid(run, tmp_path):
    place = {"crs": "EPSG:4326", "transform": (0, 1, 0, 70, 0, -1)}
    east = write_raster(tmp_path / "east.tif", np.tile(np.arange(40.0), (40, 1)), **place)
    north = write_raster(tmp_path / "north.tif", np.arange(1600).reshape(40, 40) < 800, **place)
    deposits = write_deposits(tmp_path / "d.gpkg", np.arange(40), 39 - np.arange(40) % 4, **place)
    result = run("comparemethods", CONTINUOUS=[east], DEPOSITS=deposits, TRAINING_AREA=north)
    assert (result["DEPOSIT_COUNT"], result["TEST_AUC"]) == (20, approx(0.95, abs=0.02))
    assert np.isfinite(read_raster(result["OUTPUT"])).all()


def test_a_treatment_proposed_from_the_deposits_is_named(run, district):
    inputs = district[1]
    classed = run("classify", INPUT=inputs["CONTINUOUS"][0], CLASSES=20)["OUTPUT"]
    treated = run("regroupclasses", INPUT=classed, DEPOSITS=inputs["DEPOSITS"], NAME="Regrouped")["OUTPUT"]
    result = run("comparemethods", CATEGORICAL=[treated], DEPOSITS=inputs["DEPOSITS"], REPORT=True)
    assert "shaped &#39;Regrouped&#39;, outside the folds" in read_text(result["REPORT"]).partition("<h2>")[0]


def test_refusals(run, tmp_path, district):
    two = write_deposits(tmp_path / "two.gpkg", [20, 30], [1, 2])
    run.fails("needs at least 3", "comparemethods", **{**district[1], "DEPOSITS": two})
    many = write_deposits(tmp_path / "many.gpkg", *np.divmod(np.arange(600), SIDE))
    run.fails("limit is 500", "comparemethods", **{**district[1], "DEPOSITS": many}, SCHEME="leave_one_out")
