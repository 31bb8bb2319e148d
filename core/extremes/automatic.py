"""The default threshold: below a separate upper population if there is one, and else anchored on the background."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .background import Axis, Levels
from .populations import LEAST_SHARE, Break, find_breaks
from .sample import NoTail, Sample

FEWEST_SAMPLES = 20
FENCE = 2.5  # SDs of the background
MOST_SHARE = 0.04  # flagged, where no population stands apart
_BEYOND_3_SD = 0.00135  # of a normal distribution

# What decided a threshold
POPULATION, BACKGROUND, HIGHEST, LONG_TAIL = "population", "background", "highest", "long tail"


class Boundary(NamedTuple):
    threshold: float
    basis: str
    lowest_break: float  # nothing above this is background; infinite if there is one population


def automatic_cut(sample: Sample) -> Boundary:
    if len(sample) < FEWEST_SAMPLES:
        raise NoTail(
            f"too few samples to choose a threshold: {len(sample)}, and it takes {FEWEST_SAMPLES}. Give your own."
        )
    axis = Axis.of(sample)
    levels = Levels.of(sample, axis)
    breaks = [split for split in find_breaks(levels, sample.weight) if axis.value(split.place) < sample.limit]
    lowest_break = axis.value(breaks[0].place) if breaks else np.inf
    split = _end_of_background(levels, breaks, sample.weight)
    if split:
        return Boundary(axis.value(split.place), POPULATION, lowest_break)
    return Boundary(*_at_fence(sample, levels), lowest_break)


def _end_of_background(levels: Levels, breaks: list[Break], weight: float) -> Break | None:
    """The lowest break that leaves about half the values below it, or else the highest."""
    for split in breaks:
        # A few nuggets must not hide the lesser anomalies beneath them.
        hides_others = split.share_above < LEAST_SHARE and not _is_plain(levels.up_to(split.place), weight)
        if not split.leaves_majority and not hides_others:
            return split
    return next((split for split in reversed(breaks) if split.leaves_majority), None)


def _is_plain(levels: Levels, weight: float) -> bool:
    """Whether no more values lie beyond 3 SDs than a normal distribution and its uncertain fit would put there."""
    expected = 2 * _BEYOND_3_SD * levels.total * weight
    return levels.count_above(levels.fence(3)) * weight <= expected + 3 * math.sqrt(expected)


def _at_fence(sample: Sample, levels: Levels) -> tuple[float, str]:
    """The measured value that flags most nearly as many as the fence does, within the least and the most share."""
    fewest = math.ceil(LEAST_SHARE * len(sample))
    most = max(math.floor(MOST_SHARE * len(sample)), 2 * fewest)
    beyond = levels.count_above(levels.fence(FENCE))
    wanted = min(max(beyond, fewest), most)
    counts = levels.above[:-1][sample.values[len(sample) - levels.above[:-1] - 1] < sample.limit]
    if not len(counts):
        raise NoTail(f'no measured value lies below the upper limit ">{sample.limit:g}".')
    # Ties allow only some counts. Prefer those within the limits.
    allowed = counts[(counts >= fewest) & (counts <= most)]
    counts = allowed if len(allowed) else counts
    count = counts[np.argmin(np.abs(np.log(counts / wanted)))]
    threshold = sample.values[-count - 1]
    if threshold == -np.inf:  # All that was detected is flagged.
        threshold = sample.values[-count] - abs(sample.values[-count]) / 2
    return float(threshold), HIGHEST if beyond < fewest else LONG_TAIL if beyond > most else BACKGROUND
