"""Plots of a regression's coefficients, of each layer's gain, and of modified weights."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..regression.diagnostics import LayerPart
from ..regression.modified import ModifiedFit
from ..regression.tables import Row
from .page import Plot
from .plots import BLUE, GREY, RED, literal, tidy

MOST_ROWS = 30


def coefficient_plot(rows: Sequence[Row], neutral: float, caption: str, x_label: str) -> list[Plot]:
    """Nothing if no row has a coefficient. A line marks the `neutral` value."""
    tested = [row for row in rows if "wald" in row]
    shown = sorted(tested, key=lambda row: -row["wald"])[:MOST_ROWS]
    caption += ", with 95 % intervals." + f" The {MOST_ROWS} clearest of {len(tested)}." * (len(tested) > MOST_ROWS)
    draw = partial(_draw_coefficients, shown, neutral, x_label)
    return [Plot(draw, caption, (8.6, 0.9 + 0.25 * len(shown)))] if shown else []


def _draw_coefficients(rows: Sequence[Row], neutral: float, x_label: str, figure: Any) -> None:
    axes = figure.subplots()
    value, error = (
        np.array([row[key] * row.get("std_dev", 1) for row in rows]) for key in ("coefficient", "std_error")
    )
    axes.hlines(range(len(rows)), value - 1.96 * error, value + 1.96 * error, color=GREY)
    axes.scatter(value, range(len(rows)), color=[RED if effect > 0 else BLUE for effect in value], zorder=3)
    axes.axvline(neutral, color=GREY, linestyle="--", linewidth=0.8)
    axes.axvline(0, color="black", linewidth=0.8)
    _name_rows(
        axes, [": ".join(literal(row[key]) for key in ("layer", "label") if key in row) for row in rows], x_label
    )


def draw_gains(parts: Sequence[LayerPart], figure: Any) -> None:
    axes = figure.subplots()
    axes.barh(range(len(parts)), [part.gain for part in parts], 0.6, color=BLUE)
    _name_rows(axes, [literal(part.name) for part in parts], "Gain")


def weights_plot(fit: ModifiedFit) -> Plot:
    layers = fit.model.design.terms[:MOST_ROWS]
    caption = "Each dot is the weight of one class or range."
    return Plot(partial(_draw_weights, fit), caption, (8.6, 1 + 0.4 * len(layers)))


def _draw_weights(fit: ModifiedFit, figure: Any) -> None:
    axes, layers = figure.subplots(), fit.original.layers[:MOST_ROWS]
    for place, (layer, factor) in enumerate(zip(layers, fit.model.effects[1:])):
        weight = layer.weights.weight
        for values, shift, colour in ((weight, -0.15, GREY), (factor * weight, 0.15, RED)):
            axes.plot(
                np.sort(values), np.full(len(values), place + shift), "o-", color=colour, markersize=4, linewidth=1
            )
    axes.legend(
        axes.lines[:2], ["Original", "Modified"], loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9
    )
    axes.axvline(0, color="black", linewidth=0.8)
    _name_rows(axes, [literal(layer.weights.name) for layer in layers], "Weight")


def _name_rows(axes: Any, names: Sequence[str], x_label: str) -> None:
    axes.set_yticks(range(len(names)))
    axes.set_yticklabels(names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    tidy(axes, x_label)
