"""The report of the Deposit pattern tool."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..tasks.validate.depositpattern import DepositSpacing
from ..validation.pattern import MOST_PAIRS, SECTOR, Pattern
from ..wording import number
from .page import Plot, Report
from .plots import BLUE, GREY, RED, tidy

MOST_DOTS = 100_000


def describe(spacing: DepositSpacing) -> Report:
    pattern = spacing.pattern
    every, most, near = pattern.cell_size(), pattern.cell_size(0.95), pattern.near_distance
    verdict = [
        f"Cells of up to {number(every, 3)} m keep every deposit in a cell of its own, and cells of up to "
        f"{number(most, 3)} m do so for 95 % of them.",
        f"Pairs of deposits most often strike {pattern.trend():03.0f}°, and those within {number(near / 1000, 2)} km "
        f"of each other {pattern.trend(near):03.0f}°. The outline of the district shapes the first figure too.",
    ]
    figures = {
        "separate deposits": number(len(pattern.spacing)),
        "median distance to the nearest": f"{number(np.median(pattern.spacing), 3)} m",
        "cell size for all": f"{number(every, 3)} m",
        "cell size for 95 %": f"{number(most, 3)} m",
    }
    report = Report("Deposit pattern", verdict, figures)
    diagonal = "A cell whose diagonal is shorter than the distance to the nearest neighbour cannot hold both."
    fry = "Each deposit as seen from each other one. Bands of dots show the direction and spacing of trends."
    if len(pattern.offsets) == MOST_PAIRS:
        fry += " The pairs are a random sample."
    report.add("Nearest neighbours", Plot(partial(_draw_spacing, pattern), diagonal))
    report.add("Fry plot", Plot(partial(_draw_fry, pattern), fry, (8.6, 8)))
    return report


def _draw_spacing(pattern: Pattern, figure: Any) -> None:
    axes, spacing = figure.subplots(), np.sort(pattern.spacing)
    axes.step(np.append(spacing[0], spacing), np.linspace(0, 100, len(spacing) + 1), where="post", color=BLUE)
    for share, colour, label in ((1, GREY, "all"), (0.95, RED, "95 %")):
        axes.axvline(pattern.cell_size(share) * np.sqrt(2), ls="--", color=colour, label=f"Cell diagonal for {label}")
    axes.set(xscale="log", ylim=(0, 101))
    tidy(axes, "Distance to the nearest deposit (m)", "Deposits (%)")
    axes.legend(loc="lower right", frameon=False, fontsize=9)


def _draw_fry(pattern: Pattern, figure: Any) -> None:
    near = pattern.near_distance
    for column, (within, title) in enumerate({np.inf: "All pairs", near: "The closest tenth of the pairs"}.items(), 1):
        offsets = pattern.offsets[np.hypot(*pattern.offsets.T) <= within] / 1000
        offsets = offsets[:: len(offsets) // MOST_DOTS + 1]
        dots, size = figure.add_subplot(2, 2, column), np.clip(120 / np.sqrt(len(offsets)), 0.7, 6)
        dots.plot(*offsets.T, ".", markersize=size, markeredgewidth=0, color=BLUE)
        dots.set_aspect("equal", "datalim")
        tidy(dots, "East (km)", "North (km)", title)

        rose = figure.add_subplot(2, 2, column + 2, polar=True, theta_offset=np.pi / 2, theta_direction=-1)
        strikes, shares = np.radians(np.arange(0, 360, SECTOR)), 100 * np.tile(pattern.rose(within), 2)
        rose.bar(strikes, shares, np.radians(SECTOR), color=BLUE, edgecolor="white", linewidth=0.5)
        rose.set_axisbelow(True)
        rose.set_yticks([shares.max() / 2, shares.max()])
        rose.yaxis.set_major_formatter("{x:.0f} %")
        rose.set_rlabel_position(pattern.trend(within) + 90)
        rose.tick_params(labelsize=8)
