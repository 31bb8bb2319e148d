"""Choosing the threshold: planted tails, invariants and refusals."""

import numpy as np
import pytest
from planted_tails import SHAPE, START, planted

from prospectivity.core.errors import InputError
from prospectivity.core.extremes.analysis import ThresholdOptions, analyse, scan_thresholds
from prospectivity.core.extremes.cautions import cautions
from prospectivity.core.extremes.goodness import anderson_darling
from prospectivity.core.extremes.sample import NoTail, Sample
from prospectivity.core.extremes.stability import stable_range

STABILITY = ThresholdOptions("stability")


def by_stability(sample):
    return analyse(sample, STABILITY)


def censored_at_2500(seed):
    values = planted(seed)
    return Sample.of(np.minimum(values, 2500), values > 2500)


def test_stability_finds_where_a_planted_tail_starts():
    scans = [scan_thresholds(Sample.of(planted(seed))) for seed in range(100)]
    starts = np.array([scan[stable_range(scan)[0]].threshold for scan in scans])
    assert np.count_nonzero(np.abs(starts / START - 1) < 0.1) >= 90


def test_eqd_finds_where_a_planted_tail_starts():
    thresholds = [analyse(Sample.of(planted(seed)), ThresholdOptions("eqd")).threshold for seed in range(20)]
    assert np.median(thresholds) == pytest.approx(START, rel=0.1)


def test_censoring_leaves_the_shape():
    tails = [by_stability(censored_at_2500(seed)) for seed in range(20)]
    assert np.median([tail.fit.shape for tail in tails]) == pytest.approx(SHAPE, abs=0.07)
    assert max(tail.scan[-1].threshold for tail in tails) < 2500
    assert analyse(censored_at_2500(0), ThresholdOptions("eqd")).threshold < 2500


@pytest.mark.parametrize("method", ["stability", "eqd"])
@pytest.mark.parametrize("interval", [None, (0.6, 1.58)])
def test_unit_and_row_order_change_nothing(method, interval):
    ppb = planted(1, 3000).round(-1)
    order = np.random.default_rng(0).permutation(len(ppb))
    in_ppm = analyse(Sample.of(ppb / 1000), ThresholdOptions(method, interval=interval))
    in_ppb = analyse(Sample.of(ppb[order]), ThresholdOptions(method, interval=interval and (600, 1580)))
    np.testing.assert_array_equal(in_ppm.rule.tiers(ppb / 1000), in_ppb.rule.tiers(ppb))
    np.testing.assert_allclose(in_ppm.rule.exceedance(ppb / 1000), in_ppb.rule.exceedance(ppb), rtol=1e-6)


def test_a_survey_mostly_below_detection_reads_the_same_however_that_is_written():
    values = np.random.default_rng(0).lognormal(0, 1.5, 4000)
    tails = [by_stability(Sample.of(np.where(values < 6, stand_in, values))) for stand_in in (-np.inf, 0, 3, 6)]
    assert len({(tail.start, tail.threshold) for tail in tails}) == 1


def test_tiers_and_exceedance_follow_the_values():
    values = np.sort(planted(2))
    tail = by_stability(Sample.of(values))
    tiers, chances = tail.rule.tiers(values), tail.rule.exceedance(values)
    assert np.count_nonzero(tiers == 2) == tail.fit.count
    assert np.count_nonzero(tiers) == np.count_nonzero(values > tail.start)
    assert np.all(np.diff(chances) < 0)
    assert tail.rule.exceedance(np.array([2500.0])) == pytest.approx(np.mean(values > 2500), rel=0.25)
    assert np.isnan(tail.rule.exceedance(np.array([np.nan])))


def test_a_rejected_fit_gives_way_to_the_next_stable_candidate():
    tails = (by_stability(Sample.of(planted(seed))) for seed in range(100))
    tail = next(tail for tail in tails if tail.threshold < tail.top)
    skipped = [fit for fit in tail.scan if tail.threshold < fit.threshold <= tail.top]
    assert all(anderson_darling(tail.sample, fit).rejected for fit in skipped)
    assert not tail.goodness.rejected
    assert "so a lower threshold is used" in " ".join(cautions(tail))


def test_where_no_stable_fit_passes_a_higher_one_is_taken():
    values = planted(0, 1500)
    tail = by_stability(Sample.of(np.minimum(values, 2000), values > 2000))
    assert tail.top < tail.threshold == pytest.approx(START, rel=0.05)
    assert not tail.goodness.rejected


def test_normal_values_are_said_to_have_a_light_tail():
    assert "tail is light" in cautions(by_stability(Sample.of(np.random.default_rng(0).normal(size=1500))))[0]


def test_plain_lognormal_values_are_flagged_sparingly_and_named():
    tails = [by_stability(Sample.of(np.random.default_rng(seed).lognormal(size=10_000))) for seed in range(15)]
    assert np.median([tail.fit.count for tail in tails]) < 400
    assert all("one lognormal population" in cautions(tail)[0] for tail in tails)
    assert "lognormal" not in " ".join(cautions(by_stability(Sample.of(planted(0)))))


def test_one_nugget_does_not_flood_a_small_survey_with_anomalies():
    tails = [by_stability(Sample.of(np.append(planted(seed, 300), 150_000))) for seed in range(10)]
    assert max(tail.fit.count for tail in tails) <= 30


def test_moments_warn_of_a_heavy_tail():
    values = np.random.default_rng(0).pareto(1.2, 5000)
    assert "too heavy for moments" in " ".join(
        cautions(analyse(Sample.of(values), ThresholdOptions(estimator="moments")))
    )


@pytest.mark.parametrize(
    ("sample", "options", "reason"),
    [
        (Sample.of([np.nan]), STABILITY, "no samples"),
        (Sample.of(planted(0, 40)), STABILITY, "too few samples"),
        (Sample.of([3.0] * 500), STABILITY, "constant"),
        (Sample.of([-np.inf] * 500), STABILITY, "below detection"),
        (Sample.of([1.0] * 495 + [2, 3, 4, 5, 6]), STABILITY, "ties leave no tail"),
        (Sample.of(np.repeat([1.0, 2, 3], [800, 150, 50])), STABILITY, "ties"),
        (Sample.of(np.sqrt(np.arange(2000))), STABILITY, "without thinning out"),
        (censored_at_2500(0), ThresholdOptions(estimator="moments"), "moments can't use censored"),
    ],
)
def test_refusals_name_the_cause(sample, options, reason):
    with pytest.raises(NoTail, match=reason):
        analyse(sample, options)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "manual"},
        {"threshold": 3.0},
        {"interval": (2, 5)},
        {"method": "eqd", "interval": (5, 2)},
        {"estimator": "guess"},
    ],
)
def test_contradictory_options_are_refused(options):
    with pytest.raises(InputError):
        ThresholdOptions(**options)
