"""Descriptive statistics, curves, serial tests and the dependence between raster cells."""

import numpy as np
import pytest
from planted_tails import pareto, smooth_field

from prospectivity.core.extremes.analysis import ThresholdOptions, analyse
from prospectivity.core.extremes.curves import hill, mean_excess
from prospectivity.core.extremes.customary import customary_thresholds
from prospectivity.core.extremes.dependence import sample_of_cells
from prospectivity.core.extremes.description import describe_values
from prospectivity.core.extremes.sample import Sample
from prospectivity.core.extremes.serial import serial_tests


def whole_grid(cells):
    return sample_of_cells(cells.ravel(), *np.indices(cells.shape).reshape(2, -1))


def test_statistics_of_an_exponential_sample():
    found = describe_values(np.random.default_rng(0).exponential(size=400_000))
    assert (found.variation, found.skewness, found.kurtosis) == pytest.approx((1, 2, 9), rel=0.05)


def test_customary_thresholds_of_a_normal_sample():
    found = customary_thresholds(Sample.of(np.random.default_rng(0).normal(size=200_000)))
    assert list(found.values()) == pytest.approx([2, 2, 2.698, 1.645, 2.054], abs=0.02)


def test_curves_follow_their_definitions():
    values = pareto(np.random.default_rng(0), 500)
    for curve, term in ((mean_excess, np.subtract), (hill, lambda x, u: np.log(x / u))):
        thresholds, estimates, _ = curve(Sample.of(values))
        assert estimates == pytest.approx([term(values[values > u], u).mean() for u in thresholds])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("count", [30, 200, 2000])
def test_serial_tests_match_statsmodels_own_lag_search(count):
    stattools = pytest.importorskip("statsmodels.tsa.stattools")
    series = 50 + np.convolve(np.random.default_rng(count).normal(size=count + 3), [1, 0.8, 0.6, 0.4], "valid")
    found, expected = serial_tests(series), stattools.adfuller(series)
    assert (found.adf_statistic, found.adf_p_value, found.adf_lags) == pytest.approx(expected[:3])
    assert found.adf_critical == pytest.approx([expected[4][level] for level in ("1%", "5%", "10%")])
    box = pytest.importorskip("statsmodels.stats.diagnostic").acorr_ljungbox(series, 7, return_df=True)
    assert found.ljung_box[:7] == pytest.approx(box["lb_stat"].to_numpy())
    assert found.partial_autocorrelations[:5] == pytest.approx(stattools.pacf(series, 5, method="ywm")[1:])


def test_independent_cells_keep_most_of_their_weight():
    assert whole_grid(pareto(np.random.default_rng(0), (200, 200))).weight > 0.8


def test_smaller_cells_bring_no_more_precision():
    coarse = pareto(np.random.default_rng(1), (80, 80))
    options = ThresholdOptions("manual", threshold=1000.0)
    before, after = (analyse(whole_grid(np.kron(coarse, np.ones((k, k)))), options) for k in (1, 8))
    assert after.fit.shape == pytest.approx(before.fit.shape)
    assert after.fit.shape_error == pytest.approx(before.fit.shape_error, rel=0.15)
    assert not after.goodness.rejected


def test_errors_on_smooth_grids_cover_the_spread_between_grids():
    tails = [
        analyse(whole_grid(smooth_field(seed, 256, 3)), ThresholdOptions("manual", threshold=4)) for seed in range(25)
    ]
    spread = np.std([tail.fit.shape for tail in tails])
    assert 0.8 * spread < np.mean([tail.fit.shape_error for tail in tails]) < 2 * spread
    assert sum(tail.goodness.rejected for tail in tails) <= 3
