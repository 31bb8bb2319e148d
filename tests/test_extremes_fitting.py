"""The generalised Pareto fit and its test, against scipy and against planted answers."""

import numpy as np
import pytest
from planted_tails import SCALE, SHAPE, pareto

from prospectivity.core.extremes import gpd, likelihood
from prospectivity.core.extremes.fitting import fit_gpd
from prospectivity.core.extremes.goodness import anderson_darling, plotting_positions
from prospectivity.core.extremes.sample import Sample


def capped(values, limit):
    return Sample.of(np.minimum(values, limit), values > limit)


@pytest.mark.parametrize("shape", [-0.4, 0.0, 0.32, 1.5])
def test_distribution_matches_scipy(shape):
    oracle = pytest.importorskip("scipy.stats").genpareto(shape, scale=2.0)
    amounts, shares = np.linspace(0, 12, 30), np.linspace(0, 0.999, 30)
    np.testing.assert_allclose(gpd.survival(amounts, shape, 2.0), oracle.sf(amounts), atol=1e-12)
    np.testing.assert_allclose(gpd.density(amounts, shape, 2.0), oracle.pdf(amounts), atol=1e-12)
    np.testing.assert_allclose(gpd.quantile(shares, shape, 2.0), oracle.ppf(shares))


@pytest.mark.parametrize("shape", [-0.4, 1e-9, 0.32, 1.5])
@pytest.mark.parametrize("censored_share", [0, 0.2])
def test_fit_and_errors_match_a_general_optimiser(shape, censored_share):
    stats, optimize = pytest.importorskip("scipy.stats"), pytest.importorskip("scipy.optimize")
    values = pareto(np.random.default_rng(0), 400, shape, 1.0)
    sample = capped(values, np.quantile(values, 1 - censored_share))

    def cost(point):
        model = stats.genpareto(point[0], scale=point[1])
        return -np.where(sample.censored, model.logsf(sample.values), model.logpdf(sample.values)).sum()

    best = optimize.minimize(cost, [0.1, 1.0], method="Nelder-Mead", options={"xatol": 1e-6}).x
    steps = 1e-4 * np.eye(2)
    hessian = [
        [cost(best + a + b) - cost(best + a - b) - cost(best - a + b) + cost(best - a - b) for a in steps]
        for b in steps
    ]
    fit = fit_gpd(sample.excesses(0))
    assert (fit.shape, fit.scale) == pytest.approx(best, abs=1e-5)
    np.testing.assert_allclose(fit.covariance, np.linalg.inv(np.array(hessian) / 4e-8), rtol=2e-3)


def test_rows_fitted_together_equal_rows_fitted_alone():
    rng = np.random.default_rng(1)
    rows = np.array([pareto(rng, 40, shape, 10.0**power) for shape in (-0.9, -0.3, 0.1, 3) for power in (-9, 0, 9)])
    exact = np.zeros(rows.shape, bool)
    alone = np.hstack([likelihood.maximise(row[None], exact[:1]) for row in rows])
    np.testing.assert_allclose(likelihood.maximise(rows, exact), alone, rtol=1e-9)


def test_values_that_crowd_towards_their_maximum_have_no_fit():
    assert not fit_gpd(Sample.of(np.sqrt(np.linspace(0.01, 1, 200))).excesses(0)).succeeded


@pytest.mark.parametrize("estimator", ["mle", "moments"])
def test_standard_errors_match_the_spread_of_repeated_fits(estimator):
    rng = np.random.default_rng(2)
    fits = [fit_gpd(Sample.of(pareto(rng, 2000, 0.05)).excesses(0), estimator) for _ in range(200)]
    spread = np.std([(fit.shape, fit.scale) for fit in fits], axis=0)
    assert np.mean([(fit.shape_error, fit.scale_error) for fit in fits], axis=0) == pytest.approx(spread, rel=0.15)


def test_censored_values_are_not_fitted_as_exact():
    values = pareto(np.random.default_rng(3), 20_000)
    fit = fit_gpd(capped(values, 1684).excesses(0))
    assert (fit.shape, fit.scale) == pytest.approx((SHAPE, SCALE), rel=0.1)
    assert not fit_gpd(Sample.of(np.minimum(values, 1684)).excesses(0)).shape > 0.1


@pytest.mark.parametrize(
    "deliver",
    [Sample.of, lambda values: Sample.of(values.round(-2)), lambda values: capped(values, 1500)],
    ids=["exact", "rounded", "censored"],
)
def test_a_true_tail_is_seldom_rejected(deliver):
    rng = np.random.default_rng(4)
    samples = [deliver(pareto(rng, 600)) for _ in range(40)]
    p_values = np.array([anderson_darling(sample, fit_gpd(sample.excesses(300))).p_value for sample in samples])
    assert np.count_nonzero(p_values < 0.05) <= 5
    assert 0.3 < np.median(p_values) < 0.8


def test_a_second_population_is_rejected():
    rng = np.random.default_rng(5)
    sample = Sample.of(np.concatenate([rng.exponential(1, 300), rng.normal(6, 0.5, 80)]))
    assert anderson_darling(sample, fit_gpd(sample.excesses(0))).rejected


def test_plotting_positions_leave_room_for_censored_values():
    amounts, shares = plotting_positions(capped(np.array([1.0, 2, 3, 9]), 5).excesses(0))
    assert amounts.tolist() == [1, 2, 3]
    assert shares == pytest.approx([0.2, 0.4, 0.6])
