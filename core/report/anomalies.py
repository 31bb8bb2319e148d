"""The report of an extreme value run: the verdicts, then the method's steps for each element."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple
from functools import partial
from typing import cast

import numpy as np

from ..extremes.analysis import Check, Tail, ThresholdOptions, at_top_of_stable_range, require_usable, scan_thresholds
from ..extremes.automatic import BACKGROUND, FENCE, HIGHEST, LONG_TAIL, MOST_SHARE, POPULATION
from ..extremes.description import describe_values
from ..extremes.finding import Finding, Refusal
from ..extremes.fractal import concentration_area
from ..extremes.goodness import SIGNIFICANCE
from ..extremes.populations import LEAST_SHARE
from ..extremes.sample import NoTail
from ..extremes.serial import ADF_LEVELS
from ..tasks.anomalies.raster import AnomalyMap
from ..tasks.anomalies.samples import FlaggedSamples
from ..tasks.anomalies.thresholds import Thresholds
from ..wording import counted, listed, number, percent
from . import anomaly_plots as plots
from .anomaly_places import WHERE, tier_style, views_of
from .page import Block, Caution, Plot, Report, Table
from .plots import map_plot

CUSTOMARY = {
    "log_mean_2sd": "Mean + 2 SD, on logarithms",
    "log_median_2mad": "Median + 2 MAD, on logarithms",
    "log_tukey_fence": "Tukey's fence, on logarithms",
    "mean_2sd": "Mean + 2 SD",
    "median_2mad": "Median + 2 MAD",
    "tukey_fence": "Tukey's fence",
    "percentile_95": "95th percentile",
    "percentile_98": "98th percentile",
}
BASES = {
    POPULATION: "The anomalous values form a separate population.",
    BACKGROUND: f"The threshold lies {FENCE} standard deviations above the middle of the background.",
    HIGHEST: f"Few values stand out from the background, so the highest {percent(LEAST_SHARE)} or so are flagged.",
    LONG_TAIL: f"The tail is long and has no break, so the highest {percent(MOST_SHARE)} or so are flagged.",
}
STATISTICS = ("Values", "Minimum", "Median", "Mean", "Maximum", "SD", "SD / mean", "Skewness", "Kurtosis")
STABLE = "Any range over which both stay the same within sampling error is orange."
LEAST_DISCREPANCY = "The threshold is the one with the least discrepancy between fitted and resampled quantiles."
MOST_GROUPS_IN_FULL = 8  # over all elements
NO_PLACES = "To see where they lie, give two coordinate fields, or hole and depth as the sampling order."
STRIP = (8.6, 2.8)  # inches


def describe(result: Thresholds) -> Report:
    outcomes, noun = result.outcomes, result.noun
    report = Report("Anomaly thresholds", [block for outcome in outcomes for block in _verdict(outcome, noun)])
    findings = [outcome for outcome in outcomes if isinstance(outcome, Finding)]
    in_full = sum(finding.subject.group is not None for finding in findings) <= MOST_GROUPS_IN_FULL
    for field, maps in _maps(result).items():
        of_field = [finding for finding in findings if finding.subject.field == field]
        if of_field:
            report.add(f"{field}: where the anomalies lie", *maps, "" if maps else NO_PLACES)
        for finding in of_field:
            _add_finding(report, finding, result, in_full)
    if len(outcomes) == 1:
        tail, counts = findings[0].tail, findings[0].tier_counts
        report.figures = {
            "anomaly threshold": findings[0].subject.amount(tail.threshold),
            f"anomalous {noun}s": number(counts[2]),
            "possible anomalies": number(counts[1]),
            **({"shape ξ": f"{number(tail.fit.shape, 2)} ± {number(tail.fit.shape_error, 2)}"} if tail.fit else {}),
        }
    return report


def _verdict(outcome: Finding | Refusal, noun: str) -> list[str | Caution]:
    if isinstance(outcome, Refusal):
        return [Caution(str(outcome))]
    return [f"{outcome.headline(noun)} {BASES.get(outcome.tail.basis, '')}", *map(Caution, outcome.cautions)]


def _maps(result: Thresholds) -> dict[str, list[Plot]]:
    if isinstance(result, AnomalyMap):
        return {result.finding.subject.field: [map_plot(result.written, tier_style(result.finding.tail), WHERE)]}
    result = cast(FlaggedSamples, result)
    views = views_of(result)
    return {element.field: [view.plot(element) for view in views] for element in result.flags}


def _add_finding(report: Report, finding: Finding, result: Thresholds, in_full: bool) -> None:
    tail, paper = finding.tail, _by_stability(finding.tail, result.job.check)
    report.add(f"{finding.subject}: the threshold", *_threshold(finding, paper, result.noun, in_full))
    if in_full and not tail.sample.is_constant:
        report.add(f"{finding.subject}: is there a heavy tail?", *_conditions(finding))
        report.add(f"{finding.subject}: the stability of the tail", *_stability(tail, paper))
        report.add(f"{finding.subject}: the fitted tail", *_fitted(tail))


def _by_stability(tail: Tail, check: Check) -> Tail | str:
    """The stability method's result whichever was chosen, or why it has none."""
    if tail.options.method == "stability":
        return tail
    options = ThresholdOptions("stability")
    try:
        require_usable(tail.sample, options)
        return at_top_of_stable_range(tail.sample, options, tail.scan or scan_thresholds(tail.sample), check)
    except NoTail as reason:
        return f"The stability method gives no threshold: {reason}"


def _threshold(finding: Finding, paper: Tail | str, noun: str, with_plots: bool) -> Iterator[Block]:
    tail, (_, possible, anomalous), total = finding.tail, finding.tier_counts, sum(finding.tier_counts)
    if with_plots and not tail.sample.is_constant:
        caption = "The values by tier. The red line is the threshold, and any band around it the resampled interval."
        yield Plot(partial(plots.draw_histogram, finding), caption, (8.6, 2.4))
    if tail.options.method == "concentration_area":
        caption = "The area above each value, and the two power laws that meet at the threshold."
        yield Plot(partial(plots.draw_area_curve, concentration_area(tail.sample)), caption, STRIP)
    rows = [(f"Anomalous ({tail.options.method})", tail.threshold, anomalous)]
    rows += [("Possible anomalies too", tail.start, anomalous + possible)] if possible else []
    others = {CUSTOMARY[rule]: finding.customary[rule] for rule in CUSTOMARY if rule in finding.customary}
    if isinstance(paper, Tail) and paper is not tail:
        others = {"Top of the stable range (stability)": paper.threshold, **others}
    rows += [(rule, value, round(total * np.mean(finding.values > value))) for rule, value in others.items()]
    headings = ["Rule", "Threshold", f"{noun.capitalize()}s above", "Share (%)"]
    yield Table(headings, [[*row, round(100 * row[2] / total, 2)] for row in rows])
    if isinstance(paper, str):
        yield paper


def _conditions(finding: Finding) -> Iterator[Block]:
    yield Table(STATISTICS, [astuple(describe_values(finding.values))])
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
    critical = listed([f"{number(value)} at {level} %" for value, level in zip(tests.adf_critical, ADF_LEVELS)])
    yield (
        f"In sampling order {part} are {stationary}: the augmented Dickey-Fuller (ADF) statistic is "
        f"{number(tests.adf_statistic, 6)} at {counted(tests.adf_lags, 'lag')}, {_p(tests.adf_p_value)}. "
        f"Its critical values are {critical}."
    )
    if tests.ljung_box_p_values[-1] < SIGNIFICANCE:
        meaning = "Neighbouring samples resemble each other, so the intervals and errors are on the small side."
    else:
        meaning = "There is no sign that neighbouring samples resemble each other."
    lags = range(1, len(tests.ljung_box) + 1)
    yield (
        f"Ljung-Box gives Q = {number(tests.ljung_box[-1])} over {lags[-1]} lags, "
        f"{_p(tests.ljung_box_p_values[-1])}. {meaning}"
    )
    by_lag = lags, tests.autocorrelations, tests.partial_autocorrelations, tests.ljung_box, tests.ljung_box_p_values
    yield Table(["Lag", "ACF", "PACF", "Q", "p"], list(zip(*by_lag)), "ACF, PACF and Q for each lag")
    caption = "ACF and PACF. Independent samples mostly stay inside the grey band."
    yield Plot(partial(plots.draw_correlations, tests), caption, (8.6, 2.3))


def _stability(tail: Tail, paper: Tail | str) -> Iterator[Block]:
    if isinstance(paper, str):
        yield paper
        return
    caption = (
        "Where the tail is generalised Pareto the mean excess is a straight line; where it is a power law the Hill "
        "plot is level. The red line is the threshold, and the blue bands are 95 % intervals."
    )
    if tail.sample.censored.any():
        caption += " Results above a limit enter these two at that limit, which bends them down."
    yield Plot(partial(plots.draw_curves, tail, paper), caption, STRIP)
    caption = f"The fit at each candidate threshold, with 99 % intervals. {STABLE}"
    if tail.discrepancies:
        caption += f" {LEAST_DISCREPANCY}"
    yield Plot(partial(plots.draw_stability, tail, paper), caption, STRIP)


def _fitted(tail: Tail) -> Iterator[Block]:
    fit, goodness = tail.fit, tail.goodness
    if fit is None:
        yield f"No tail was fitted: {tail.unfitted}. Exceedance probabilities are the shares observed."
        return
    estimator = "moments" if tail.options.estimator == "moments" else "maximum likelihood"
    yield (
        f"The excesses y over {number(fit.threshold)} are fitted by {estimator} with G(y) = 1 − (1 + ξy/σ)^(−1/ξ). "
        f"The larger ξ, the heavier the tail. An Anderson-Darling p below {SIGNIFICANCE} rejects the fit."
    )
    yield Table(
        ["Excesses fitted", "Shape ξ", "Its standard error", "Scale σ", "Its standard error", "A²", "p"],
        [[fit.count, fit.shape, fit.shape_error, fit.scale, fit.scale_error, goodness.statistic, goodness.p_value]],
    )
    yield Plot(partial(plots.draw_fit, tail.sample, fit), "In a good fit the dots follow the red lines.", STRIP)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"
