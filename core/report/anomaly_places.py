"""Where the anomalies lie: in plan, on a section, or by hole and depth."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..extremes.analysis import Tail
from ..extremes.finding import Finding, Flags
from ..extremes.rule import TIERS
from ..wording import distinct_numbers
from .page import Plot
from .plots import RED, literal, tidy
from .styles import Style

TIER_COLOURS = ("#c9ced4", "#f5a623", RED)
MOST_DOTS = 40_000  # of one tier
MOST_HOLE_LABELS = 45
MOST_ELONGATED = 8  # beyond this ratio of its sides, a plan or section is stretched to fill the plot


def tier_style(tail: Tail) -> Style:
    start, threshold = distinct_numbers([tail.start, tail.threshold])
    ranges = f"up to {start}", f"{start} to {threshold}" if start != threshold else "none", f"above {threshold}"
    labels = [f"{tier} ({values})" for tier, values in zip(TIERS, ranges)]
    return Style(range(len(TIERS)), TIER_COLOURS, labels, paletted=True)


class View(NamedTuple):
    """Every row's position. With `holes`, x is an index into them and y is depth."""

    x: np.ndarray
    y: np.ndarray
    x_label: str
    y_label: str
    holes: Sequence[str] = ()

    def plot(self, flags: Flags) -> Plot:
        caption = "The samples by hole and depth." if self.holes else "Where the anomalies lie."
        return Plot(partial(self._draw, flags), caption, (8.6, 4.8))

    def _draw(self, flags: Flags, figure: Any) -> None:
        axes = figure.subplots()
        labels = tier_style(flags.outcome.tail).labels if isinstance(flags.outcome, Finding) else ()
        size = 1.5 if len(self.x) > 2000 else 3
        for tier, (label, colour) in enumerate(zip(labels, TIER_COLOURS)):
            rows = np.flatnonzero(flags.tiers == tier)
            rows = rows[:: len(rows) // MOST_DOTS + 1]
            axes.plot(self.x[rows], self.y[rows], "o", ms=size + 0.7 * tier, mew=0, color=colour, label=label)
        tidy(axes, literal(self.x_label), literal(self.y_label))
        axes.ticklabel_format(useOffset=False, style="plain")
        if self.holes:
            ticks = range(0, len(self.holes), len(self.holes) // MOST_HOLE_LABELS + 1)
            axes.set_xticks(ticks)
            axes.set_xticklabels([literal(self.holes[tick]) for tick in ticks], rotation=90, fontsize=7)
            axes.invert_yaxis()
        else:
            shorter, longer = sorted(np.nanmax(values) - np.nanmin(values) for values in (self.x, self.y))
            axes.set_aspect("equal" if longer < MOST_ELONGATED * shorter else "auto", "datalim")
            axes.locator_params(nbins=6)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=3, frameon=False, fontsize=9, markerscale=2.5)
