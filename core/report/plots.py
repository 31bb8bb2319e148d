"""Drawing that all reports share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..learning.success import SuccessCurve
from ..raster.grid import Grid
from ..raster.writing import Written
from ..wording import number
from .furniture import add_scale_and_north
from .page import Plot
from .styles import Style

BLUE, RED, GREY = "#2b6ca3", "#c8372d", "#8a949e"
SERIES = (BLUE, RED, "#2e8b57", "#d98a00", "#7b52ab", "#17a2b0", "#8c564b", "#555555")
LONGEST_LABEL = 48
MOST_LEGEND_ENTRIES = 25


def literal(text: str, longest: int = LONGEST_LABEL) -> str:
    """Users' text as a label. matplotlib would read $x$ as a formula, and hide a leading underscore from legends."""
    text = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def tidy(axes: Any, x_label: str = "", y_label: str = "", title: str = "") -> None:
    axes.set_xlabel(x_label, fontsize=9)
    axes.set_ylabel(y_label, fontsize=9)
    axes.set_title(title, fontsize=10, loc="left")
    axes.tick_params(labelsize=8)
    axes.grid(color="#e8ebee", linewidth=0.7)
    axes.set_axisbelow(True)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)


def draw_ground(axes: Any, written: Written, style: Style) -> None:
    """The raster as QGIS shows it, but in true proportion even if it is in degrees."""
    colours = np.array([[*bytes.fromhex(colour[1:]), 255] for colour in style.colours] + [[0, 0, 0, 0]], np.uint8)
    index = np.minimum(np.searchsorted(style.values, written.preview), len(style.values) - 1)
    left, bottom, right, top = written.grid.bounds()
    picture = colours[np.where(np.isnan(written.preview), -1, index)]
    aspect = proportion(written.grid) * (right - left) / (top - bottom)
    axes.imshow(picture, extent=(left, right, bottom, top), interpolation="nearest", aspect=aspect)
    axes.autoscale(False)  # what lies beyond the raster must not stretch the frame, and so falsify the scale bar


def proportion(grid: Grid) -> float:
    """Its height over its width, on the ground."""
    height, width = (float(sizes[grid.height // 2]) for sizes in grid.cell_metres)
    return height * grid.height / (width * grid.width)


def draw_deposits(axes: Any, x: np.ndarray, y: np.ndarray, size: float = 3.5) -> None:
    size = size if len(x) < 500 else size / 2 if len(x) < 2000 else 1
    axes.plot(x, y, "o", markersize=size, color="white", mec="black", mew=size / 6, zorder=4, label="Known deposit")


def draw_map(axes: Any, written: Written, style: Style, deposits: tuple[np.ndarray, np.ndarray] | None = None) -> None:
    """With its legend and coordinates. `deposits` are x and y in its CRS."""
    draw_ground(axes, written, style)
    add_scale_and_north(axes, written.grid)
    for colour, label in list(zip(style.colours, style.labels))[::-1][:MOST_LEGEND_ENTRIES]:
        axes.plot([], [], "s", color=colour, markersize=9, label=literal(label))
    if deposits is not None and len(deposits[0]):
        draw_deposits(axes, *deposits)
    tidy(axes)
    axes.grid(False)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=4)
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=9)


def map_plot(written: Written, style: Style, caption: str, deposits: Any = None) -> Plot:
    height = float(np.clip(5.4 * proportion(written.grid) + 0.5, 2.6, 6.6))
    return Plot(lambda figure: draw_map(figure.subplots(), written, style, deposits), caption, (8.6, height))


def draw_success(axes: Any, curves: Mapping[str, SuccessCurve]) -> None:
    axes.plot([0, 100], [0, 100], ":", color=GREY, label="Chance")
    for index, (name, curve) in enumerate(curves.items()):
        area, deposits = curve.points()
        label = f"{literal(name)} (AUC {number(curve.auc, 3)})"
        axes.plot(100 * area, 100 * deposits, color=SERIES[index % len(SERIES)], label=label)
    axes.set(xlim=(0, 100), ylim=(0, 101))
    tidy(axes, "Area, best first (%)", "Deposits found (%)")
    axes.legend(loc="lower right", frameon=False, fontsize=9)
