"""The regression solver against statsmodels, planted answers and awkward evidence."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from regression_cases import glm, indicators, planted, probabilities, training_of

from prospectivity.core.counting.cells import Batch, Cells
from prospectivity.core.errors import Cancelled, InputError
from prospectivity.core.regression import diagnostics
from prospectivity.core.regression.diagnostics import chi_square_p, compare_with_wofe, inflations, layer_parts
from prospectivity.core.regression.logistic import fit_logistic
from prospectivity.core.regression.modified import fit_modified
from prospectivity.core.regression.tables import logistic_table, modified_coefficients, modified_table
from prospectivity.core.wofe.fit import Settings, fit_wofe

CELLS = 6_000


def district(seed, cells=CELLS, gaps=0.0):
    """Deposits, two layers of classes and two of measurements, all related."""
    random = np.random.default_rng(seed)
    a, noise = random.normal(size=(2, cells))
    classes = {"rock": np.digitize(a + random.normal(size=cells), [-1, 0.3, 1]) * 1.0, "zone": (noise > -0.4) * 1.0}
    measured = {"assay": 50 + 10 * a, "depth": np.exp((a + noise + random.normal(size=cells)) / 3)}
    deposits = planted(random, -3 + 0.5 * a + 0.3 * classes["rock"] - 0.4 * measured["depth"])
    for values in (classes["zone"], measured["assay"]):
        values[random.random(cells) < gaps] = np.nan
    return deposits, classes, measured


def assert_matches(rows, oracle):
    tested = [row for row in rows if "wald" in row]
    assert [row["coefficient"] for row in tested] == approx(oracle.params, rel=1e-6, abs=1e-9)
    assert [row["std_error"] for row in tested] == approx(oracle.bse, rel=1e-6)
    assert [row["p_value"] for row in tested] == approx(oracle.pvalues, rel=1e-3, abs=1e-12)


def columns_of(classes, measured, area=None):
    return [*measured.values(), *(column for values in classes.values() for column in indicators(values, area))]


@pytest.mark.parametrize("seed", range(12))
def test_matches_statsmodels(seed):
    deposits, classes, measured = district(seed)
    classes, measured = ({}, measured) if seed % 4 == 1 else (classes, {} if seed % 4 == 2 else measured)
    weights, unit = np.random.default_rng(seed).uniform(1, 3, CELLS), (1, 0.37)[seed % 2]
    training = training_of(deposits, classes, measured, weights, unit, sample_every=(1, 7, 400)[seed % 3])
    fit = fit_logistic(training)
    oracle = glm(deposits, columns_of(classes, measured, weights), weights / unit)
    assert_matches(logistic_table(fit), oracle)
    assert not fit.estimate.warnings()

    results = next(training.scan(lambda batch: fit.model.predict(batch, ["std", "confidence"])))
    design, expected = oracle.model.exog, oracle.fittedvalues
    std = expected * (1 - expected) * np.sqrt(np.einsum("ij,jk,ik->i", design, oracle.cov_params(), design))
    assert results["probability"] == approx(expected, rel=1e-6)
    assert results["std"] == approx(std, rel=1e-6)
    assert results["confidence"] == approx(expected / std, rel=1e-6)


@pytest.mark.parametrize("missing", ["mean", "zero", "drop_cells", "drop_layer"])
def test_treatments_of_missing_data(missing):
    deposits, classes, measured = district(20, gaps=0.3)
    weights = np.random.default_rng(0).uniform(1, 2, CELLS)
    training = training_of(deposits, classes, measured, weights, sample_every=3)
    fit = fit_logistic(training, missing)

    kept = np.isfinite(classes["zone"] + measured["assay"]) | (missing != "drop_cells")
    if missing == "zero":  # the reference class is 1, so that absence is not the reference
        classes, measured = ({k: np.where(np.isnan(v), 0, v) for k, v in own.items()} for own in (classes, measured))
        columns = [*measured.values(), *indicators(classes["rock"], weights), classes["zone"] == 0]
    else:
        columns = np.ma.masked_invalid(columns_of(classes, measured, weights * kept))
        columns = [column for column in columns if missing != "drop_layer" or not column.mask.any()]
        columns = [column.filled(np.ma.average(column, weights=weights)) for column in columns]
    assert_matches(logistic_table(fit), glm(deposits[kept], [column[kept] for column in columns], weights[kept]))
    mapped = probabilities(fit, training)
    assert np.array_equal(mapped > 0, kept)
    assert np.nansum(mapped * weights) == approx(deposits[kept].sum())


def test_zero_turns_a_map_of_one_unit_into_present_or_absent():
    deposits, classes, _ = district(21)
    fit = fit_logistic(training_of(deposits, {"zone": np.where(classes["zone"], 1, np.nan)}), "zero")
    assert_matches(logistic_table(fit), glm(deposits, [classes["zone"]]))


@pytest.mark.parametrize("weighting", ["classic", "graded"])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_modified_weights_match_statsmodels_and_expect_the_known_deposits(weighting, gaps):
    deposits, classes, measured = district(3, gaps=gaps)
    training = training_of(deposits, classes, measured, sample_every=5)
    fit = fit_modified(training, Settings(weighting))
    weights = next(training.scan(fit.original.model.contributions))
    oracle = glm(deposits, weights)
    assert_matches(modified_coefficients(fit), oracle)
    assert probabilities(fit, training).sum() == approx(deposits.sum(), rel=1e-9)
    assert next(training.scan(fit.model.contributions)) == approx(weights * oracle.params[1:, None], rel=1e-6)


def test_too_many_conditions_give_the_same_fit(monkeypatch):
    training = training_of(*district(4, gaps=0.1), sample_every=9)
    held = fit_modified(training, Settings("graded")).model
    monkeypatch.setattr(type(training), "conditions", lambda *_: None)
    rescanned = fit_modified(training, Settings("graded")).model
    assert rescanned.effects == approx(held.effects, abs=1e-9)
    assert rescanned.covariance == approx(held.covariance, rel=1e-5)


@pytest.mark.parametrize("separated", [False, True])
@pytest.mark.parametrize("given_as", ["categorical", "continuous"])
def test_with_complete_binary_layers_the_methods_agree(given_as, separated):
    random = np.random.default_rng(5)
    shared = random.normal(size=CELLS)
    layers = {name: shared + random.normal(size=CELLS) > 0.3 for name in "abcdefg"}
    training = training_of(planted(random, shared - 3) & (layers["a"] | (not separated)), **{given_as: layers})
    regression, modified = fit_logistic(training), fit_modified(training)
    assert bool(regression.estimate.separation) == bool(modified.estimate.separation) == separated
    assert probabilities(modified, training) == approx(probabilities(regression, training), rel=1e-7)
    slopes = [row["coefficient"] for row in logistic_table(regression)[1:] if "wald" in row]
    present = [row for row in modified_table(modified) if "weight" in row][1::2]
    assert [row["coefficient"] * row["contrast"] for row in present] == approx(slopes, rel=1e-7)


def test_under_conditional_independence_slopes_approach_the_contrasts():
    def largest_gap(cells):
        random = np.random.default_rng(6)
        deposits = random.random(cells) < 0.02
        rates = {"a": (0.2, 0.6), "b": (0.4, 0.7), "c": (0.1, 0.25)}
        training = training_of(deposits, {k: random.random(cells) < np.take(v, deposits) for k, v in rates.items()})
        slopes = [row["coefficient"] for row in logistic_table(fit_logistic(training))[1:] if "wald" in row]
        assert slopes == approx(np.log([6, 3.5, 3]), abs=50 / np.sqrt(cells))
        return np.abs(np.subtract(slopes, [row["contrast"] for row in fit_wofe(training).table()[1::2]])).max()

    assert largest_gap(1_000_000) < min(0.01, largest_gap(5_000) / 3)


@pytest.mark.parametrize("seed", range(25))
def test_no_barren_class_rises_above_the_prior(seed):
    random = np.random.default_rng(seed)
    size = random.integers(2, 90)
    area = 10 ** random.uniform(-2, 5, size)
    area[0] += 1e4
    deposits = random.poisson(random.choice([0, 0, 1, 6], size)) * (area > 0.5)
    deposits[:2] = 1, 0
    training = training_of(deposits, {"rock": np.arange(size)}, weights=area)
    mapped = probabilities(fit_logistic(training), training)
    assert mapped[deposits == 0].max() < deposits.sum() / area.sum()
    assert mapped @ area == approx(deposits.sum())


def awkward(case):
    random = np.random.default_rng(7)
    a, b = random.normal(size=(2, CELLS))
    deposits = planted(random, a - 3)
    return {
        "all at the top": (a > 2, {"a": a, "b": b}),
        "split by a sum": (a + b > 3, {"a": a, "b": b}),
        "all at distance 0": (deposits & (b < 0), {"a": a, "b": np.maximum(b, 0)}),
        "rare barren ground": (deposits & (np.arange(CELLS) != 1), {"a": a, "b": np.arange(CELLS) == 1}),
        "one deposit": (a == a.max(), {"a": a, "b": b}),
        "more deposits than cells": (300 * (a == a.max()) + deposits, {"a": a, "b": a == a.max()}),
    }[case]


@pytest.mark.parametrize("sample_every", [1, 20])
@pytest.mark.parametrize(
    "case",
    [
        "all at the top",
        "split by a sum",
        "all at distance 0",
        "rare barren ground",
        "one deposit",
        "more deposits than cells",
    ],
)
def test_separation_gives_the_penalised_optimum(case, sample_every):
    deposits, layers = awkward(case)
    training = training_of(deposits, continuous=layers, sample_every=sample_every)
    fit = fit_logistic(training)
    assert fit.estimate.warnings()[0].startswith("Separation")
    residuals = deposits - probabilities(fit, training)
    assert residuals.sum() == approx(0, abs=1e-6)
    for row, values in zip(logistic_table(fit)[1:], layers.values()):
        assert residuals @ values == approx(row["coefficient"] * values.var() / 2.5**2, rel=1e-5)


def test_a_steep_slope_or_a_wild_value_is_no_separation():
    random = np.random.default_rng(8)
    distance, assay = random.uniform(0, 1e5, 20_000), random.lognormal(size=20_000)
    deposits = planted(random, 1 - distance / 300 - 0.2 * assay)
    assay[np.flatnonzero(~deposits)[1]] = 1e3
    fit = fit_logistic(training_of(deposits, continuous={"assay": assay, "distance": distance}, sample_every=10))
    near = distance < 20_000  # the oracle overflows beyond, where P is nil
    assert_matches(logistic_table(fit), glm(deposits[near], [assay[near], distance[near]]))


@pytest.mark.parametrize("method", [fit_logistic, fit_modified])
def test_redundant_layers_are_named_and_change_nothing(method):
    deposits, classes, measured = district(9)
    plain = training_of(deposits, classes, measured)
    more_classes = {"rock again": 9 - classes["rock"], "sheet": np.ones(CELLS), "unmapped": np.full(CELLS, np.nan)}
    more = {"depth in feet": measured["depth"] / 0.3048, "flat": np.full(CELLS, 0.1), "void": np.full(CELLS, np.nan)}
    padded = training_of(deposits, {**classes, **more_classes}, {**measured, **more})
    fit = method(padded)
    assert probabilities(fit, padded) == approx(probabilities(method(plain), plain), rel=1e-7)
    reasons = ["repeats 'depth'", "one value", "repeats 'rock'", "one value", "no data", "no data"]
    for warning, name, reason in zip(fit.estimate.warnings(), sorted({**more_classes, **more}), reasons):
        assert warning.startswith(f"'{name}' was left out") and reason in warning
    assert len(fit.estimate.warnings()) == 6


def test_a_class_that_another_layer_repeats_is_left_out_alone():
    deposits, classes, _ = district(10)
    classes["zone"][classes["rock"] == 0] = 7
    training = training_of(deposits, classes)
    fit = fit_logistic(training)
    assert [(row["layer"], row["class"]) for row in logistic_table(fit) if "left out" in row["note"]] == [("zone", 7)]
    oracle = glm(deposits, [*indicators(classes["rock"]), classes["zone"] == 0])
    assert probabilities(fit, training) == approx(oracle.fittedvalues, rel=1e-6)


def test_units_change_only_the_coefficients():
    deposits, _, measured = district(11)
    extreme = {"assay": 1e6 + measured["assay"] / 10, "depth": 1e-6 * measured["depth"]}
    usual, scaled = (logistic_table(fit_logistic(training_of(deposits, continuous=own))) for own in (measured, extreme))
    for before, after, factor in zip(usual[1:], scaled[1:], (10, 1e6)):
        assert (after["coefficient"], after["wald"]) == approx((before["coefficient"] * factor, before["wald"]))
        assert "one standard deviation" in after["note"] and not before["note"]


@pytest.mark.parametrize(("sample_every", "tolerance"), [(1, 1e-6), (4, 0.5)])
def test_gains_are_likelihood_ratio_tests(sample_every, tolerance):
    deposits, classes, measured = district(12)
    parts = layer_parts(fit_logistic(training_of(deposits, classes, measured, sample_every=sample_every)).estimate)
    full = glm(deposits, columns_of(classes, measured)).deviance
    for part in parts:
        rest = ({name: values for name, values in own.items() if name != part.name} for own in (classes, measured))
        assert part.gain == approx(glm(deposits, columns_of(*rest)).deviance - full, abs=tolerance)
    assert {part.name: part.coefficients for part in parts} == {"assay": 1, "depth": 1, "rock": 3, "zone": 1}


def test_wald_stands_in_for_many_layers(monkeypatch):
    monkeypatch.setattr(diagnostics, "MOST_REFITS", 1)
    deposits, _, measured = district(12)
    fit = fit_logistic(training_of(deposits, continuous=measured))
    gains = {part.name: part.gain for part in layer_parts(fit.estimate)}
    assert gains == approx({row["layer"]: row["wald"] for row in logistic_table(fit)[1:]})


def test_comparison_with_plain_weights():
    deposits, classes, measured = district(13, gaps=0.2)
    training = training_of(deposits, classes, measured)
    fit = fit_modified(training)
    comparison = compare_with_wofe(fit.estimate, fit.original)
    oracle, plain = (
        glm(deposits, next(training.scan(fit.original.model.contributions))),
        probabilities(fit.original, training),
    )
    assert (comparison.deviance, comparison.null_deviance) == approx((oracle.deviance, oracle.null_deviance))
    assert comparison.aic == approx(oracle.aic)
    assert comparison.wofe_deviance == approx(-2 * np.log(np.where(deposits, plain, 1 - plain)).sum())


def test_inflation_follows_the_correlation():
    random = np.random.default_rng(14)
    a, b, noise = random.normal(size=(3, 50_000))
    layers = {"a": a, "b": b, "like a": 0.95 * a + np.sqrt(1 - 0.95**2) * noise}
    found = inflations(fit_logistic(training_of(planted(random, 0.3 * a - 3), continuous=layers)).estimate)
    assert found == approx({"a": 1 / (1 - 0.95**2), "b": 1, "like a": 1 / (1 - 0.95**2)}, rel=0.05)


@pytest.mark.parametrize("degrees", [1, 2, 3, 8, 86, 999])
def test_chi_square(degrees):
    from scipy.stats import chi2

    statistics = degrees * np.array([0, 0.01, 0.9, 1.1, 2, 30])
    assert [chi_square_p(x, degrees) for x in statistics] == approx(chi2.sf(statistics, degrees), rel=1e-9, abs=1e-300)


@pytest.mark.parametrize("seed", range(40))
def test_any_evidence_gives_a_finite_map_that_expects_the_known_deposits(seed):
    random = np.random.default_rng(seed)
    shared, classes, measured = random.normal(size=500), {}, {}
    for name in "abc":
        values, kind = shared * random.choice([0, 1, 5]) + random.normal(size=500), random.integers(6)
        values = [values > 1.5, np.round(values), values, np.exp(3 * values), 1e6 + values, 1e-6 * values][kind] * 1.0
        values[random.random(500) < random.choice([0, 0, 0.1, 0.99])] = np.nan
        (classes if kind < 2 else measured)[name] = values
    deposits = planted(random, random.choice([0, 1, 20]) * (shared - 1.5) - 2) * random.choice([1, 3])
    training = training_of(deposits, classes, measured, sample_every=random.choice([1, 3, 40]))
    for fit in (fit_logistic(training), fit_logistic(training, "zero"), fit_modified(training, Settings("graded"))):
        results = fit.model.predict(next(training.scan(lambda batch: batch)), ["std", "confidence"])
        assert results["probability"].sum() == approx(deposits.sum(), rel=1e-6)
        assert np.isfinite(results["confidence"].astype(np.float32) + results["std"]).all()


@pytest.mark.parametrize("method", [fit_logistic, fit_modified])
def test_a_fit_in_memory_can_be_cancelled(method):
    def cancel():
        raise Cancelled

    with pytest.raises(Cancelled):
        method(replace(training_of(*district(16)[:2]), check=cancel))


def test_refusals():
    deposits, classes, measured = district(15, gaps=0.2)
    with pytest.raises(InputError, match="Every layer has gaps"):
        fit_logistic(training_of(deposits, {"zone": classes["zone"]}), "drop_layer")
    with pytest.raises(InputError, match=r"No deposit has data in every layer.*'assay'"):
        fit_logistic(training_of(deposits & np.isnan(measured["assay"]), classes, measured), "drop_cells")
    with pytest.raises(InputError, match="1,001 of them in 'codes'"):
        fit_logistic(training_of(deposits, {"codes": np.arange(CELLS) % 1001}))
    with pytest.raises(InputError, match="'median' is not one of"):
        fit_logistic(training_of(deposits, classes), "median")


def test_neutral_gaps_have_the_mean_odds_and_match_statsmodels():
    deposits, classes, measured = district(20, gaps=0.3)
    training = training_of(deposits, classes, measured, sample_every=3)
    fit = fit_logistic(training)
    terms = dict(zip(fit.model.names, next(training.scan(fit.model.contributions))))
    columns = np.ma.masked_invalid(columns_of(classes, measured)).filled(0)
    for name, values, column in (("assay", measured["assay"], 0), ("zone", classes["zone"], -1)):
        gap, term = np.isnan(values), terms[name]
        assert term[gap] == approx(np.log(np.exp(term[~gap]).mean()), abs=2e-4)
        slope, intercept = np.polyfit(columns[column][~gap], term[~gap], 1)
        columns[column][gap] = (term[gap][0] - intercept) / slope
    assert_matches(fit.table(), glm(deposits, list(columns)))
    assert probabilities(fit, training).sum() == approx(deposits.sum())


def test_ground_without_any_survey_keeps_about_the_prior():
    random = np.random.default_rng(0)
    assay = random.normal(size=CELLS)
    deposits = planted(random, -6 + 1.5 * assay)
    training = training_of(deposits, {}, {"assay": assay})
    unsurveyed = Batch([Cells.of(np.array([np.nan]))])
    neutral, mean = (
        fit_logistic(training, way).model.predict(unsurveyed)["probability"][0] for way in ("neutral", "mean")
    )
    assert neutral == approx(deposits.mean(), rel=0.1)
    assert mean < 0.5 * deposits.mean()
