"""Where the anomalies lie: in plan, on a section, or by hole and depth."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..extremes.analysis import Tail
from ..extremes.finding import Finding
from ..extremes.flagging import Flags
from ..extremes.rule import TIERS
from ..gridding.stacking import are_stacked
from ..raster.crs import units_of
from ..raster.features import Features
from ..tasks.anomalies.samples import FlaggedSamples
from ..tasks.samples import Samples
from ..wording import distinct_numbers
from .page import Plot
from .plots import RED, literal, tidy
from .styles import Style
from .symbols import graded_symbols

TIER_COLOURS = ("#c9ced4", "#f5a623", RED)
WHERE = "Where the anomalies lie."
MOST_DOTS = 40_000  # of one tier
MOST_HOLE_LABELS = 45
MOST_ELONGATED = 8  # beyond this ratio of its sides, a plan or section is stretched to fill the plot


def tier_style(tail: Tail) -> Style:
    start, threshold = distinct_numbers([tail.start, tail.threshold])
    ranges = f"up to {start}", f"{start} to {threshold}" if start != threshold else "none", f"above {threshold}"
    labels = [f"{tier} ({values})" for tier, values in zip(TIERS, ranges)]
    return Style(range(len(TIERS)), TIER_COLOURS, labels, paletted=True)


def tier_symbols(features: Features, field: str) -> str:
    return graded_symbols(features, field, TIERS, TIER_COLOURS)


class View(NamedTuple):
    """Every row's position. With `holes`, x is an index into them and y is depth."""

    caption: str
    x: np.ndarray
    y: np.ndarray
    x_label: str = ""
    y_label: str = ""
    holes: Sequence[str] = ()

    def plot(self, flags: Flags) -> Plot:
        return Plot(partial(self._draw, flags), self.caption, (8.6, 4.8))

    def _draw(self, flags: Flags, figure: Any) -> None:
        axes, first = figure.subplots(), flags.outcomes[0]
        labels = tier_style(first.tail).labels if isinstance(first, Finding) and len(flags.outcomes) == 1 else TIERS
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


def views_of(result: FlaggedSamples) -> list[View]:
    """From two coordinate fields or else the geometry, and by hole and depth if the order has those."""
    samples = result.samples
    if result.axes:
        across, up = result.axes
        views = [View(WHERE, samples.numbers(across), samples.numbers(up), across, up)]
    else:
        views = _plan_and_section(samples)
    if len(result.order_by) > 1:
        hole, depth = result.order_by[:2]
        with suppress(InputError):  # The second field is text, so no depth.
            holes, index = np.unique(samples.features.texts(hole), return_inverse=True)
            views.append(
                View("The samples by hole and depth.", index, samples.numbers(depth), hole, depth, holes.tolist())
            )
    return [view for view in views if np.isfinite(view.x + view.y).any()]


def _plan_and_section(samples: Samples) -> list[View]:
    x, y, z = samples.xyz.T
    if units_of(samples.features.crs).kind == "geographic" or not are_stacked(samples.xyz):
        return [View(WHERE, x, y)]
    plan = f"{WHERE} Samples of different elevations lie over each other in this plan, with the anomalies on top."
    across, label = (x, "Easting") if np.nanstd(x) > np.nanstd(y) else (y, "Northing")
    return [View(plan, x, y), View("The same from the side.", across, z, label, "Elevation")]
