"""The report of an extreme value run: the verdicts, then the method's steps for each element."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple
from functools import partial

import numpy as np

from ..extremes.analysis import scan_thresholds
from ..extremes.description import describe
from ..extremes.finding import Finding, Refusal
from ..extremes.goodness import SIGNIFICANCE
from ..extremes.sample import NoTail
from ..wording import counted, number, percent
from . import anomaly_plots as plots
from .page import Block, Caution, Plot, Report, Table

CUSTOMARY = {
    "mean_2sd": "Mean + 2 SD",
    "median_2mad": "Median + 2 MAD",
    "tukey_fence": "Tukey's fence",
    "percentile_95": "95th percentile",
    "percentile_98": "98th percentile",
}
STATISTICS = ("Values", "Minimum", "Median", "Mean", "Maximum", "SD", "SD / mean", "Skewness", "Kurtosis")
CHOICES = {
    "stability": "Any range over which both stay the same within sampling error is orange.",
    "eqd": "The threshold is the one with the least discrepancy between fitted and resampled quantiles.",
    "manual": "Your threshold is sound if both estimates stay level to the right of it.",
}
NO_PLACES = "To see where they lie, give two coordinate fields, or hole and depth as the sampling order."
STRIP = (8.6, 2.8)  # inches


def anomaly_report(outcomes: Sequence[Finding | Refusal], places: Sequence[Sequence[Plot]], noun: str) -> Report:
    """`places` holds each outcome's maps, and `noun` is what was counted: sample or cell."""
    report = Report("Anomaly thresholds", [block for outcome in outcomes for block in _verdict(outcome, noun)])
    for outcome, maps in zip(outcomes, places):
        if isinstance(outcome, Finding):
            report.add(f"{outcome.name}: the anomalies", *maps, _comparison(outcome, noun), "" if maps else NO_PLACES)
            report.add(f"{outcome.name}: is there a heavy tail?", *_conditions(outcome))
            report.add(f"{outcome.name}: choosing the threshold", *_choice(outcome))
            report.add(f"{outcome.name}: the fitted tail", *_fitted(outcome))
    if len(outcomes) == 1 and isinstance(outcomes[0], Finding):
        tail, counts = outcomes[0].tail, outcomes[0].tier_counts
        report.figures = {
            "anomaly threshold": number(tail.threshold),
            f"anomalous {noun}s": number(counts[2]),
            "possible anomalies": number(counts[1]),
            "shape ξ": f"{number(tail.fit.shape, 2)} ± {number(tail.fit.shape_error, 2)}",
        }
    return report


def headline(finding: Finding, noun: str) -> str:
    tail, (_, possible, anomalous) = finding.tail, finding.tier_counts
    share = percent(anomalous / sum(finding.tier_counts), 2)
    text = f"{finding.name} is anomalous above {number(tail.threshold)}: {counted(anomalous, noun)}, or {share}."
    return f"{text} Above {number(tail.start)} lie {number(possible)} more, possible anomalies." if possible else text


def _verdict(outcome: Finding | Refusal, noun: str) -> list[str | Caution]:
    if isinstance(outcome, Refusal):
        return [Caution(str(outcome))]
    return [headline(outcome, noun), *map(Caution, outcome.cautions)]


def _comparison(finding: Finding, noun: str) -> Table:
    tail, (_, possible, anomalous), total = finding.tail, finding.tier_counts, sum(finding.tier_counts)
    rows = [("Extreme values: anomalous", tail.threshold, anomalous)]
    rows += [("Extreme values: possible", tail.start, anomalous + possible)] if possible else []
    for key, threshold in finding.customary.items():
        rows.append((CUSTOMARY[key], threshold, round(total * np.mean(finding.values > threshold))))
    headings = ["Rule", "Threshold", f"{noun.capitalize()}s above", "Share (%)"]
    return Table(headings, [[*row, round(100 * row[2] / total, 2)] for row in rows])


def _conditions(finding: Finding) -> Iterator[Block]:
    yield Table(STATISTICS, [astuple(describe(finding.values))])
    stand_ins = finding.extra.get("below_detection") or finding.extra.get("above_limit")
    yield "A normal distribution has skewness 0 and kurtosis 3; a heavy upper tail raises both." + (
        " Here results below detection count as half their limit, and those above a limit as that limit."
        if stand_ins
        else ""
    )
    caption = "A heavy tail bends up from the grey line. On the log scale, one lognormal population is straight."
    yield Plot(partial(plots.draw_normal_qq, finding.values), caption, STRIP)
    tests = finding.serial
    if isinstance(tests, str):
        yield Caution(tests) if finding.ordered else tests
        return
    part = f"the first {number(tests.count)} values" if tests.count < len(finding.values) else "the values"
    stationary = "stationary, as the method assumes" if tests.adf_p_value < SIGNIFICANCE else "not clearly stationary"
    yield (
        f"In sampling order {part} are {stationary}: the augmented Dickey-Fuller (ADF) statistic is "
        f"{number(tests.adf_statistic, 6)} at {counted(tests.adf_lags, 'lag')}, {_p(tests.adf_p_value)}. Ljung-Box "
        f"gives Q = {number(tests.ljung_box)} over {len(tests.autocorrelations)} lags, {_p(tests.ljung_box_p_value)}"
        + (
            ": neighbouring samples resemble each other, so the errors below are on the small side."
            if tests.ljung_box_p_value < SIGNIFICANCE
            else ", so no sign that neighbouring samples resemble each other."
        )
    )
    caption = "ACF and PACF. Independent samples mostly stay inside the grey band."
    yield Plot(partial(plots.draw_correlations, tests), caption, (8.6, 2.3))


def _choice(finding: Finding) -> Iterator[Block]:
    tail = finding.tail
    caption = (
        "Where the tail is generalised Pareto the mean excess is a straight line; where it is a power law the Hill "
        "plot is level. The red line is the threshold, and the blue bands are 95 % intervals."
    )
    if tail.sample.censored.any():
        caption += " Results above a limit enter these two at that limit, which bends them down."
    yield Plot(partial(plots.draw_curves, tail), caption, STRIP)
    with suppress(NoTail):  # A manual threshold works on fewer samples than a search does.
        scan = tail.scan or scan_thresholds(tail.sample)
        caption = f"The fit at each candidate threshold, with 99 % intervals. {CHOICES[tail.options.method]}"
        yield Plot(partial(plots.draw_stability, tail, scan), caption, STRIP)


def _fitted(finding: Finding) -> Iterator[Block]:
    fit, goodness = finding.tail.fit, finding.tail.goodness
    estimator = "moments" if finding.tail.options.estimator == "moments" else "maximum likelihood"
    yield (
        f"The excesses y over {number(fit.threshold)} are fitted by {estimator} with G(y) = 1 − (1 + ξy/σ)^(−1/ξ). "
        f"The larger ξ, the heavier the tail. An Anderson-Darling p below {SIGNIFICANCE} rejects the fit."
    )
    yield Table(
        ["Excesses fitted", "Shape ξ", "Its standard error", "Scale σ", "Its standard error", "A²", "p"],
        [[fit.count, fit.shape, fit.shape_error, fit.scale, fit.scale_error, goodness.statistic, goodness.p_value]],
    )
    yield Plot(partial(plots.draw_fit, finding.tail), "In a good fit the dots follow the red lines.", STRIP)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"
