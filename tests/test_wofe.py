"""Weights of evidence on planted answers and awkward counts."""

import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import box, read_raster, read_table, read_text, write_deposits, write_features, write_raster

from prospectivity.core.counting.binning import Classes
from prospectivity.core.counting.cells import Batch, Cells
from prospectivity.core.learning.training import Layer, Training
from prospectivity.core.wofe.cutoffs import CUTOFF_RULES
from prospectivity.core.wofe.fit import Settings, fit_wofe
from prospectivity.core.wofe.independence import association


def fit(values, hosts, categorical=False, unit_km2=1, **settings):
    """One layer of 1 km² cells, with a deposit at each index in `hosts`."""
    cells = Batch([Cells.of(np.asarray(values, float))])
    known = cells.layers[0].known()
    layer = Layer("x", Classes(np.unique(known)) if categorical else None, known.min(), known.max())
    result = fit_wofe(Training.in_memory([layer], cells, cells.take(hosts), 1, unit_km2), Settings(**settings))
    return result.layers[0], result.model.predict(cells)["probability"]


@pytest.mark.parametrize("options", [{"WEIGHTING": "graded"}, *({"CUTOFF_RULE": rule} for rule in CUTOFF_RULES)])
def test_ascending_on_x_equals_descending_on_minus_x(district, options):
    x = district.raster("x", district.filled(-99), nodata=-99)
    minus_x = district.raster("minus_x", np.where(district.gap, -99, -district.values), nodata=-99)
    np.testing.assert_allclose(
        *(district.posterior(CONTINUOUS=[layer], **options) for layer in (x, minus_x)), rtol=1e-6
    )


def test_a_gap_in_one_layer_leaves_the_others_and_adds_uncertainty(district):
    result = district.wofe(STD=True, MISSING_STD=True, CONFIDENCE=True, TABLE=True, WEIGHTING="graded")
    p, std, missing_std, confidence = (
        read_raster(result[key]) for key in ("OUTPUT", "STD", "MISSING_STD", "CONFIDENCE")
    )
    gap, rows = district.gap, read_table(result["TABLE"])
    np.testing.assert_allclose(p[gap], district.posterior(CONTINUOUS=[], WEIGHTING="graded")[gap], rtol=1e-6)

    weight, area = np.array([(row["weight"], row["area_km2"]) for row in rows if row["layer"] == "survey"]).T
    if_known = 1 / (1 + (1 / p[gap][:, None] - 1) * np.exp(-weight))
    variance = (if_known - p[gap][:, None]) ** 2 @ (area / area.sum())
    rock_std = {row["class"]: row["s_weight"] for row in rows if row["layer"] == "rocks"}
    logit_variance = 1 / 60 + 1 / (gap.size - 60) + np.vectorize(rock_std.get)(district.classes[gap]) ** 2
    np.testing.assert_allclose(missing_std[gap], np.sqrt(variance), rtol=1e-5)
    np.testing.assert_allclose(std[gap], np.sqrt(variance + (p * (1 - p))[gap] ** 2 * logit_variance), rtol=1e-5)
    np.testing.assert_allclose(confidence, p / std, rtol=1e-5)
    assert not missing_std[~gap].any()


def test_classes_coded_0_and_99_are_classes(district):
    rows = read_table(district.wofe(CONTINUOUS=[], TABLE=True)["TABLE"])
    hosts = district.classes[district.cells]
    assert {row["class"]: row["deposits"] for row in rows} == {code: np.sum(hosts == code) for code in (0, 7, 99)}


def test_float_rasters_are_welcome_but_not_as_thousands_of_classes(district):
    district.assert_unchanged_by(CATEGORICAL=[district.raster("halves", district.classes / 2)])
    noise = district.raster("noise", np.random.default_rng(0).random(district.gap.shape))
    district.run.fails(
        "'noise' has over 100 .* continuous", "weightsofevidence", **district.inputs(CATEGORICAL=[noise])
    )


def test_all_deposits_in_one_pattern_and_barren_classes():
    layer, posterior = fit(np.repeat([1, 2, 3], [1000, 8998, 2]), np.arange(20), categorical=True)
    fertile, large, tiny = layer.class_rows(1)
    assert fertile["w_minus"] == approx(np.log(0.5 / (9000 * 20 / 9980 + 0.5)))
    assert "all deposits" in fertile["note"]
    assert "no deposits" in large["note"]
    assert large["weight"] < -3
    assert -0.01 < tiny["weight"] < 0
    assert np.isfinite(posterior).all()


def test_a_class_smaller_than_its_deposits():
    layer, posterior = fit(np.repeat([1, 2], [4, 9996]), [0, 1, 2, 500, 600], categorical=True, unit_km2=10)
    row = layer.class_rows(10)[0]
    assert row["weight"] == approx(np.log(3 / (0.5 * 5 / 995)))
    assert "floored" in row["note"]
    assert posterior[-1] < posterior[0] < 1


@pytest.mark.parametrize("weighting", ["classic", "graded"])
@pytest.mark.parametrize("values", [np.ones(500), np.r_[np.full(100, np.nan), np.arange(400)]])
def test_a_layer_that_can_say_nothing_has_no_weight(values, weighting):
    layer, posterior = fit(values, np.arange(10), weighting=weighting)
    assert posterior == approx(10 / 500)
    assert "no weight" in layer.note


def test_min_confidence_pools_weak_classes():
    hosts = np.r_[0:40, 1000:1011, 2000:2009, 3000]
    layer, _ = fit(np.repeat([1, 2, 3, 4], 1000), hosts, categorical=True, min_confidence=2)
    assert layer.pooled == {1, 2}
    assert layer.weights.weight[1:3] == approx(np.log(20 / (1980 * 61 / 3939)))


@pytest.mark.parametrize("rule", ["youden", "likelihood", "contrast"])
def test_a_planted_cutoff_is_found(rule):
    layer, _ = fit(np.arange(10_000), np.r_[7000:10_000:10, 100:7000:200], cutoff_rule=rule)
    assert layer.cumulative.labels()[layer.chosen] == "≥ 7,000"


def test_graded_weights_follow_the_equations():
    hosts = np.random.default_rng(3).choice(10_000, 40, replace=False)
    layer, _ = fit(np.arange(10_000), hosts, weighting="graded")
    d, u = np.bincount(hosts // 100, minlength=100), (np.arange(100) + 0.5) / 100
    kernel = np.exp(-(((u[:, None] - u) / 0.12) ** 2) / 2)
    assert layer.weights.weight == approx(np.log((kernel @ d + 1) / (kernel @ ((100 - d) * 40 / 9960) + 1)))
    assert layer.weights.variance == approx((kernel**2 @ d + 1) / (kernel @ d + 1) ** 2)


def test_graded_weights_keep_a_narrow_anomaly():
    layer, posterior = fit(np.arange(10_000), np.r_[4000:4100:4, 0:10_000:500], weighting="graded")
    assert layer.bandwidth == 0.01
    assert posterior[4050] > 10 * posterior[5000]


def test_a_class_outside_the_training_area_counts_as_missing(district):
    classes = district.classes.copy()
    classes[:, 100:] = 5
    west = write_features(district.folder / "west.gpkg", [box(0, 0, 70, 100)])
    result = district.wofe(
        CATEGORICAL=[district.raster("more", classes)], CONTINUOUS=[], TRAINING_AREA=west, MISSING_STD=True
    )
    assert "'more' has 1 class not seen in training" in district.run.log
    assert read_raster(result["OUTPUT"])[:, 100:] == approx(result["DEPOSIT_COUNT"] / 7000)
    assert read_raster(result["MISSING_STD"])[:, 100:].min() > 0


def test_pair_tests_match_scipy():
    for table in np.random.default_rng(0).integers(1, [6, 40], (20, 2, 2, 2)).transpose(0, 3, 1, 2).reshape(-1, 2, 2):
        test, p_value = association(table)
        oracle = (
            stats.fisher_exact(table) if test == "Fisher" else stats.chi2_contingency(table, False, "log-likelihood")
        )
        assert p_value == approx(oracle[1], abs=1e-7)


@pytest.mark.parametrize(("side", "tested"), [(120, True), (400, False)])
def test_agterberg_cheng_stops_beyond_100000_conditions(run, tmp_path, side, tested):
    random = np.random.default_rng(0)
    layers = write_raster(tmp_path / "layers.tif", random.integers(20, size=(6, side, side)))
    deposits = write_deposits(tmp_path / "deposits.gpkg", *random.integers(side, size=(2, 300)))
    result = run("weightsofevidence", CATEGORICAL=[layers], DEPOSITS=deposits)
    assert (result["CI_P_VALUE"] is not None) == tested
    assert ("100,000 unique conditions" in run.log) != tested


@pytest.mark.parametrize("copies", [1, 4])  # few conditions are tabulated, many are not
def test_auc_is_the_rank_statistic_of_the_written_map(district, copies):
    result = district.wofe(CONTINUOUS=[district.survey] * copies, WEIGHTING="graded")
    scores = read_raster(result["OUTPUT"])
    u = stats.mannwhitneyu(scores[district.cells], scores.ravel()).statistic
    assert result["AUC"] == approx(u / 60 / scores.size, abs=1e-12)


@pytest.mark.parametrize("weighting", ["classic", "graded"])
def test_tiling_and_layer_order_change_nothing(district, small_tiles, weighting):
    turned = district.raster("turned", district.filled(np.nan), transform=(499_900, 130, 20, 7_000_100, 20, -130))
    area = write_features(
        district.folder / "area.gpkg", ["POLYGON ((500050 6999950, 510900 6999000, 503000 6993100, 500050 6999950))"]
    )
    layers, options = (
        [district.survey, turned, district.rocks],
        {"WEIGHTING": weighting, "STUDY_AREA": area, "STD": True},
    )
    whole = district.wofe(CONTINUOUS=layers, **options)
    small_tiles()
    tiled = district.wofe(CONTINUOUS=layers[::-1], **options)
    for output in ("OUTPUT", "STD"):
        np.testing.assert_array_equal(read_raster(tiled[output]), read_raster(whole[output]))
    assert tiled["AUC"] == whole["AUC"]


def test_model_file_and_report(district):
    result = district.wofe(MODEL=True, REPORT=True)
    model, report = json.loads(read_text(result["MODEL"])), read_text(result["REPORT"])
    assert (model["format_version"], [layer["name"] for layer in model["layers"]]) == (1, ["rocks", "survey"])
    order = ["The map fits", "<h2>Map", "The chosen pattern", "<h2>Success rate", "qgis_process run", district.rocks]
    assert [report.rindex(text) for text in order] == sorted(report.rindex(text) for text in order)
    assert report.count("data:image/png") == 4


@pytest.mark.parametrize("weighting", ["classic", "graded"])
def test_empty_and_constant_layers_change_nothing(district, weighting):
    empty = district.raster("empty", np.full(district.gap.shape, np.nan))
    constant = district.raster("constant", np.ones(district.gap.shape))
    layers = {"CATEGORICAL": [district.rocks, empty, constant], "CONTINUOUS": [district.survey, empty, constant]}
    result = district.wofe(**layers, WEIGHTING=weighting, TABLE=True, REPORT=True, MODEL=True, STD=True)
    assert "'empty' has no data in the training area" in district.run.log
    expected = district.wofe(WEIGHTING=weighting, STD=True)
    for output in ("OUTPUT", "STD"):
        np.testing.assert_allclose(read_raster(result[output]), read_raster(expected[output]), rtol=1e-6)


def test_one_deposit_and_a_layer_that_favours_nothing(district):
    deposit = write_deposits(district.folder / "one.gpkg", [60], [5])  # in the survey's gap
    result = district.wofe(CATEGORICAL=[], STUDY_AREA=district.rocks, DEPOSITS=deposit, REPORT=True)
    assert read_raster(result["OUTPUT"]) == approx(1 / district.gap.size)
    assert result["AUC"] == 0.5
    assert "No layer marks out" in read_text(result["REPORT"])


@pytest.mark.parametrize("values", [[0, 1], [1, 2, 3], [253, 254, 255], [1, 3], [255, 256], range(1, 255), range(256)])
def test_every_byte_gets_its_class_or_counts_as_missing(values):
    values = list(values)
    codes = Classes(values).codes(Cells(np.arange(256, dtype=np.uint8)))
    assert codes.tolist() == [values.index(byte) if byte in values else len(values) for byte in range(256)]
