"""Each layer's weights of evidence, as plots and tables."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..counting.binning import Classes
from ..wofe.cutoffs import Cumulative
from ..wofe.fit import LayerFit, WofeFit
from ..wofe.graded import mid_ranks
from ..wording import number, percent
from .page import Block, Caution, Plot, Report, Table
from .plots import BLUE, GREY, RED, literal, tidy

MOST_BARS = 30
MOST_PLOTS = 40
HEADINGS = {
    "label": "Class",
    "area_km2": "Area (km²)",
    "deposits": "Deposits",
    "w_plus": "W+",
    "w_minus": "W−",
    "contrast": "Contrast",
    "studentized": "C / s(C)",
    "weight": "Weight",
    "s_weight": "s(weight)",
    "note": "Note",
}


def add_layers(report: Report, fit: WofeFit) -> None:
    """An overview, strongest layer first, then a section for each."""
    layers = sorted(fit.layers, key=strength, reverse=True)
    headings = ["Layer", "Favourable ground", "Share of area", "Share of deposits", "Strength", "Missing"]
    report.add(
        "Evidence",
        "Favourable ground has a positive weight. Strength is the layer's mean weight at the deposits.",
        Table(
            headings, [[layer.weights.name, *favourable(layer), strength(layer), _missing(layer)] for layer in layers]
        ),
    )
    for rank, layer in enumerate(layers):
        rows = layer.class_rows(fit.model.unit_km2)
        blocks: list[Block] = [Caution(f"{layer.note.capitalize()}.")] if layer.note else []
        blocks += [_plot(layer)] if rank < MOST_PLOTS and layer.counts.deposits[:-1].any() else []
        report.add(layer.weights.name, *blocks, Table.of(HEADINGS, rows, f"{len(rows)} classes" * (len(rows) > 12)))


def strength(layer: LayerFit) -> float:
    return float(layer.weights.weight_by_code @ layer.counts.deposits / layer.counts.deposits.sum())


def favourable(layer: LayerFit) -> tuple[str, str, str]:
    """Which ground has a positive weight, and its shares of the layer's area and deposits."""
    positive = layer.weights.weight > 0
    if not positive.any():
        return "none", "", ""
    rows = [row for row, chosen in zip(layer.class_rows(1), positive) if chosen]
    if layer.bandwidth is None:
        names = [row["label"] for row in sorted(rows, key=lambda row: -row["deposits"])]
    else:
        runs = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(np.flatnonzero(positive)) > 1) + 1)
        names = [_span(rows[run[0]]["lower"], rows[run[-1]]["upper"]) for run in runs]
    area, deposits = (percent(values[:-1][positive].sum() / values[:-1].sum()) for values in layer.counts)
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else ""), area, deposits


def _span(lower: float | None, upper: float | None) -> str:
    if lower is None:
        return "all values" if upper is None else f"≤ {number(upper)}"
    return f"> {number(lower)}" if upper is None else f"{number(lower)}–{number(upper)}"


def _missing(layer: LayerFit) -> str:
    return percent(layer.counts.area[-1] / layer.counts.area.sum())


def _plot(layer: LayerFit) -> Plot:
    if layer.cumulative is not None:
        caption = "Contrast at each cut-off, with its 95 % band, and the area and deposits that the cut-off takes in."
        if layer.chosen is not None:
            ground, area, deposits = favourable(layer)
            caption += f" The chosen pattern, {ground}, holds {deposits} of the deposits in {area} of the area."
        return Plot(partial(_draw_cutoffs, layer.cumulative, layer.chosen), caption)
    if isinstance(layer.weights.binning, Classes):
        count = min(layer.weights.binning.size, MOST_BARS)
        which = "each class" if count == layer.weights.binning.size else f"the {count} most telling classes"
        caption = f"The weight of {which}, with its 95 % interval. Deposits are in brackets."
        return Plot(partial(_draw_classes, layer), caption, (8.6, 0.9 + 0.22 * count))
    caption = f"Graded weight with its 95 % band, smoothed over {percent(layer.bandwidth or 0)} of the area."
    return Plot(partial(_draw_curve, layer), caption)


def _draw_cutoffs(cumulative: Cumulative, chosen: int | None, figure: Any) -> None:
    left, right = figure.subplots(1, 2)
    patterns = cumulative.patterns
    ascending = chosen is None or cumulative.ascending[chosen]
    shown = cumulative.ascending == ascending
    cutoff, contrast, margin = cumulative.cutoff[shown], patterns.contrast[shown], 1.96 * patterns.s_contrast[shown]
    left.fill_between(cutoff, contrast - margin, contrast + margin, color=BLUE, alpha=0.15, linewidth=0)
    left.plot(cutoff, contrast, ".-" if len(cutoff) < 30 else "-", color=BLUE)
    left.axhline(0, color=GREY, linewidth=0.8)
    right.plot(cutoff, 100 * patterns.deposits[shown] / patterns.layer_deposits, color=BLUE, label="Deposits")
    right.plot(cutoff, 100 * patterns.area[shown] / patterns.layer_area, color=GREY, label="Area")
    for axes, label in ((left, "Contrast"), (right, "Share taken in (%)")):
        tidy(axes, f"Cut-off (values at or {'below' if ascending else 'above'} it)", label)
        if chosen is not None:
            axes.axvline(cumulative.cutoff[chosen], color=RED, linestyle="--", label=cumulative.labels()[chosen])
    right.legend(frameon=False, fontsize=9)


def _draw_classes(layer: LayerFit, figure: Any) -> None:
    weights, axes = layer.weights, figure.subplots()
    error = np.sqrt(weights.variance)
    shown = np.argsort(-np.abs(weights.weight) / np.maximum(error, 1e-9), kind="stable")[:MOST_BARS]
    shown = shown[np.argsort(weights.weight[shown], kind="stable")]
    colours = [RED if weight > 0 else BLUE for weight in weights.weight[shown]]
    axes.barh(range(len(shown)), weights.weight[shown], xerr=1.96 * error[shown], color=colours, ecolor=GREY)
    labels = weights.binning.labels()
    axes.set_yticks(range(len(shown)))
    axes.set_yticklabels([f"{literal(labels[code])} ({layer.counts.deposits[code]:.0f})" for code in shown])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_ylim(-0.6, len(shown) - 0.4)
    tidy(axes, "Weight")


def _draw_curve(layer: LayerFit, figure: Any) -> None:
    weights, axes = layer.weights, figure.subplots()
    area = layer.counts.area[:-1]
    rank, margin = 100 * mid_ranks(area), 1.96 * np.sqrt(weights.variance)
    axes.fill_between(rank, weights.weight - margin, weights.weight + margin, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(rank, weights.weight, ".-", color=BLUE, markersize=3)
    axes.axhline(0, color=GREY, linewidth=0.8)
    ends, uppers = 100 * np.cumsum(area) / area.sum(), [row["upper"] for row in weights.binning.describe()]
    ticks = sorted(
        {code for code in np.searchsorted(ends, np.arange(9.5, 99, 10)).tolist() if uppers[code] is not None}
    )
    axes.set_xticks(ends[ticks])
    axes.set_xticklabels([f"{number(uppers[code])}\n{ends[code]:.0f} %" for code in ticks])
    axes.set_xlim(0, 100)
    tidy(axes, "Value, and the share of the area below it", "Weight")
