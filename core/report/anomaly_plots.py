"""The plots of the extreme value method. Each function fills one figure."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..extremes import gpd
from ..extremes.analysis import Tail
from ..extremes.curves import Curve, hill, mean_excess
from ..extremes.description import normal_scores
from ..extremes.finding import Finding
from ..extremes.fitting import TailFit
from ..extremes.fractal import AreaCurve
from ..extremes.goodness import plotting_positions
from ..extremes.sample import Sample
from ..extremes.serial import SerialTests
from ..extremes.stability import Z_99
from .anomaly_places import TIER_COLOURS
from .plots import BLUE, GREY, RED, literal, tidy

Z_95 = 1.96
BINS = 70
MOST_POINTS = 600
WIDEST_LINEAR = 20  # the ratio of largest to smallest beyond which an axis is logarithmic
DOTS = {"marker": "o", "linestyle": "", "markersize": 2.5, "color": BLUE}


def draw_histogram(finding: Finding, figure: Any) -> None:
    axes, values = figure.subplots(), finding.values
    is_logarithmic = values.min() >= 0 and 0 < values[values > 0].min() < values.max()
    if is_logarithmic:
        values = np.maximum(values, values[values > 0].min())
    edges = (np.geomspace if is_logarithmic else np.linspace)(values.min(), values.max() + 1e-9 * np.ptp(values), BINS)
    tiers, stacked = finding.tail.rule.tiers(values), np.zeros(BINS - 1)
    for tier, colour in enumerate(TIER_COLOURS):
        counts = np.histogram(values[tiers == tier], edges)[0]
        axes.fill_between(
            edges, np.append(stacked, 0), np.append(stacked + counts, 0), step="post", color=colour, linewidth=0
        )
        stacked += counts
    axes.axvline(finding.threshold, color=RED, linewidth=1.2)
    if finding.interval:
        axes.axvspan(*finding.interval, color=RED, alpha=0.12, linewidth=0)
    _scale(axes, "x", edges, always=is_logarithmic)
    _scale(axes, "y", np.array([0.5, 10 * stacked.max() + 100]), always=True)
    axes.set_ylim(0.5, 1.5 * stacked.max())
    tidy(axes, literal(f"{finding.subject.field} {finding.subject.unit}"), "Number")


def draw_area_curve(curve: AreaCurve, figure: Any) -> None:
    axes = figure.subplots()
    axes.plot(curve.levels, 100 * curve.shares, **DOTS)
    axes.plot(curve.levels, 100 * curve.fitted, color=GREY, linewidth=1.2)
    axes.axvline(curve.threshold, color=RED, linewidth=1.2)
    _scale(axes, "x", curve.levels, always=True)
    _scale(axes, "y", 100 * curve.shares, always=True)
    tidy(axes, "Value", "Area above (%)", "Concentration-area")


def draw_normal_qq(values: np.ndarray, figure: Any) -> None:
    ordered = np.sort(values)
    ranks = _thinned(len(ordered))
    scores, shown = normal_scores((ranks + 0.5) / len(ordered)), ordered[ranks]
    panels = figure.subplots(1, 2 if ordered[0] >= 0 else 1, squeeze=False)[0]
    panels[0].plot(scores, shown, **DOTS)
    panels[0].plot(scores, values.mean() + values.std() * scores, color=GREY, linewidth=1)
    tidy(panels[0], "Normal score", "Value", "Normal Q-Q")
    for axes in panels[1:]:
        axes.plot(scores[shown > 0], shown[shown > 0], **DOTS)
        _scale(axes, "y", shown[shown > 0], always=True)
        tidy(axes, "Normal score", "Value", "The same on a log scale")


def draw_correlations(tests: SerialTests, figure: Any) -> None:
    series = {"Autocorrelation": tests.autocorrelations, "Partial autocorrelation": tests.partial_autocorrelations}
    for axes, (title, correlations) in zip(figure.subplots(1, 2, sharey=True), series.items()):
        axes.axhspan(-Z_95 / tests.count**0.5, Z_95 / tests.count**0.5, color=GREY, alpha=0.3, linewidth=0)
        axes.vlines(np.arange(len(correlations)) + 1, 0, correlations, color=BLUE, linewidth=3)
        tidy(axes, "Lag (samples)", "", title)


def draw_curves(tail: Tail, paper: Tail, figure: Any) -> None:
    left, right = figure.subplots(1, 2)
    _draw_band(left, tail, paper, mean_excess(tail.sample), Z_95)
    tidy(left, "Threshold", "Mean excess", "Mean excess")
    curve = hill(tail.sample)
    _draw_band(right, tail, paper, curve, Z_95)
    _scale(right, "x", np.append(curve.thresholds, tail.start))
    tidy(right, "Threshold", "Hill's estimate of ξ", "Hill")


def draw_stability(tail: Tail, paper: Tail, figure: Any) -> None:
    """`paper` is the stability method's result."""
    scan = paper.scan
    thresholds = np.array([fit.threshold for fit in scan])
    estimates = {
        "Shape ξ": [(fit.shape, fit.shape_error) for fit in scan],
        "Modified scale σ − ξu": [(fit.modified_scale, fit.modified_scale_error) for fit in scan],
    }
    panels = figure.subplots(1, 3 if tail.discrepancies else 2)
    for axes, (title, pairs) in zip(panels, estimates.items()):
        _draw_band(axes, tail, paper, Curve(thresholds, *np.transpose(pairs)), Z_99)
        tidy(axes, "Threshold u", "", title)
    for axes in panels[2:]:
        _draw_band(axes, tail, paper, Curve(thresholds, np.array(tail.discrepancies), np.zeros(len(scan))), 0)
        tidy(axes, "Threshold u", "", "Quantile discrepancy")
    for axes in panels:
        _scale(axes, "x", np.append(thresholds, tail.threshold))


def draw_fit(sample: Sample, fit: TailFit, figure: Any) -> None:
    amounts, shares = plotting_positions(sample.excesses(fit.threshold))
    kept = _thinned(len(amounts))
    amounts, shares = amounts[kept], shares[kept]
    values, expected = fit.threshold + amounts, fit.threshold + gpd.quantile(shares, fit.shape, fit.scale)
    distribution, quantiles, probabilities = figure.subplots(1, 3)

    fitted = gpd.survival(amounts, fit.shape, fit.scale)
    distribution.plot(values, 1 - shares, **DOTS)
    distribution.plot(expected, 1 - shares, color=RED, linewidth=1.2)
    _scale(distribution, "x", values)
    _scale(distribution, "y", 1 - shares, always=True)
    tidy(distribution, "Value", "Share of anomalies that are higher", "Fitted distribution")

    quantiles.plot(expected, values, **DOTS)
    quantiles.plot(expected, expected, color=RED, linewidth=1.2)
    for axis in "xy":
        _scale(quantiles, axis, values)
    tidy(quantiles, "Fitted", "Observed", "Q-Q")

    probabilities.plot(1 - fitted, shares, **DOTS)
    probabilities.plot([0, 1], [0, 1], color=RED, linewidth=1.2)
    tidy(probabilities, "Fitted", "Observed", "P-P")


def _draw_band(axes: Any, tail: Tail, paper: Tail, curve: Curve, z: float) -> None:
    thresholds, estimates, errors = curve
    axes.axvspan(paper.start, paper.top, color=TIER_COLOURS[1], alpha=0.3, linewidth=0)
    axes.axvline(tail.threshold, color=RED, linewidth=1.2)
    axes.fill_between(thresholds, estimates - z * errors, estimates + z * errors, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(thresholds, estimates, **DOTS)


def _scale(axes: Any, axis: str, values: np.ndarray, always: bool = False) -> None:
    """Logarithmic if the values span a wide range, with plain numbers: typeset powers of ten are slow to draw."""
    if len(values) and values.min() > 0 and (always or values.max() > WIDEST_LINEAR * values.min()):
        axes.set(**{f"{axis}scale": "log"})
        ticks = getattr(axes, f"{axis}axis")
        ticks.set_major_formatter("{x:g}")
        ticks.set_minor_formatter("{x:g}" if values.max() < 10 * values.min() else "")
        if values.max() > 100 * values.min():
            ticks.set_ticks([], minor=True)
        axes.tick_params(which="minor", labelsize=8)


def _thinned(count: int) -> np.ndarray:
    """Indices that keep the shape of an ordered series, and all of both its ends."""
    ends = np.geomspace(1, count, MOST_POINTS // 3).astype(int)
    return np.unique(np.concatenate([ends - 1, count - ends, np.linspace(0, count - 1, MOST_POINTS // 3).astype(int)]))
