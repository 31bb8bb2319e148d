"""Where one population of values ends and a separate, higher one begins."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .background import Levels

LEAST_BACKGROUND = 0.2  # as a share of the values
LEAST_SHARE = 0.015  # fewer values than this are outliers rather than a population
_MAJORITY = 0.6
_GAPS_TRIED = 5
_ROUNDING_GAP = np.log(10)  # rounding and detection limits can leave up to this above the lowest few values
_KERNEL = np.exp(-((np.arange(-9, 10) / 3) ** 2) / 2)  # its SD is three bins
_BINS_IN_SD, _MOST_BINS = 12, 5000
_SHALLOWEST = 0.5  # a trough's height, as a share of the lower peak beside it
_CONTRAST, _STRONG_CONTRAST = np.log(5), np.log(30)  # between the medians of two populations
_CLUSTER_DISTANCE = 3.8  # in SDs of the wider one. The halves of one normal population lie 2.65 apart.
_LEAST_CLUSTER_SHARE, _FEWEST_IN_CLUSTER = 0.05, 4


class Break(NamedTuple):
    place: float
    share_above: float

    @property
    def leaves_majority(self) -> bool:
        return self.share_above > _MAJORITY


def find_breaks(levels: Levels, weight: float) -> list[Break]:
    """Ascending. `weight` is what one value is worth in independent observations."""
    gaps = _gaps(levels, weight)
    breaks: dict[float, Break] = {}
    for place in [*_troughs(levels, weight), *gaps] or _clusters(
        levels, weight
    ):  # Where both find one, the gap's middle stays.
        split = Break(place, levels.count_above(place) / levels.total)
        if split.share_above > 1 - LEAST_BACKGROUND or (split.share_above < LEAST_SHARE and place not in gaps):
            continue
        lower, upper = np.interp([(1 - split.share_above) / 2, 1 - split.share_above / 2], levels.shares, levels.places)
        below = levels.up_to(place)
        # A detection limit's ties, or some barren samples, must not turn much of a survey into an anomaly.
        if split.leaves_majority or below.counts[0] > below.total / 2:
            is_apart = upper - lower > _STRONG_CONTRAST
        else:
            is_apart = upper - lower > _CONTRAST or place in gaps
        if is_apart:
            breaks[split.share_above] = split
    return sorted(breaks.values())


def _gaps(levels: Levels, weight: float) -> list[float]:
    """The middles of empty stretches too wide for the tail of the values below. They set even a few values apart."""
    widths = np.where(levels.above[:-1] <= (1 - LEAST_BACKGROUND) * levels.total, np.diff(levels.places), 0)
    fewest_outliers = 3 if levels.total < 1000 else 5
    middles = []
    for index in np.argpartition(-widths, min(_GAPS_TRIED, len(widths) - 1))[:_GAPS_TRIED]:
        deviation, independent = levels.up_to(levels.places[index]).normal[1], levels.above[index] * weight
        # By chance, the gap under the k highest values goes as 1/k.
        if levels.above[index] >= LEAST_SHARE * levels.total:
            needed = max(deviation * (1 + 4 / independent), np.log(1.5))
        elif levels.above[index] >= fewest_outliers:
            needed = max(deviation * (1.5 + 4 / independent), np.log(3))
        else:
            continue
        if widths[index] > max(needed, _ROUNDING_GAP if index < 3 else 0):
            middles.append(float(levels.places[index] + widths[index] / 2))
    return middles


def _troughs(levels: Levels, weight: float) -> list[float]:
    """The lowest points of the density that are at most half the peaks on both sides, and 2.5 standard errors below."""
    places = levels.places
    if places[0] == places[-1]:  # only zeros and results below detection
        return []
    spread = float(np.sqrt(np.cov(places, fweights=levels.counts)))
    edges = np.arange(places[0], places[-1], max(spread / _BINS_IN_SD, np.ptp(places) / _MOST_BINS))
    counts = np.diff(np.interp(edges, places, levels.shares), append=levels.shares[-1]) * levels.total * weight
    density = np.convolve(counts, _KERNEL)[len(_KERNEL) // 2 : -(len(_KERNEL) // 2)]
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    errors = np.sqrt((peaks + density) / np.sqrt(2))
    deep = (density <= _SHALLOWEST * peaks) & (peaks - density > 2.5 * errors)
    troughs = []
    for height in np.unique(peaks[deep]):  # Each valley has its own.
        lowest = np.argmin(np.where(deep & (peaks == height), density, np.inf))
        if edges[lowest] > min(places[min(3, len(places) - 1)], places[0] + _ROUNDING_GAP / 2):
            troughs.append(float(edges[lowest]))
    return troughs


def _clusters(levels: Levels, weight: float) -> list[float]:
    """The split into two tight groups, if there is one. A small table has too few values to show their trough."""
    places, above = levels.places - levels.places.mean(), levels.above[:-1]
    fewest = max(_LEAST_CLUSTER_SHARE * levels.total, _FEWEST_IN_CLUSTER / weight)
    splits = np.flatnonzero((above >= fewest) & (above <= (1 - LEAST_BACKGROUND) * levels.total))
    splits = splits[splits >= 3]  # Fewer different values than that have no spread to speak of.
    if not len(splits):
        return []
    sums = np.cumsum([levels.counts * places**power for power in range(3)], axis=1)
    counts, totals, squares = np.stack([sums[:, splits], sums[:, -1:] - sums[:, splits]], axis=1)
    means = totals / counts  # a row for the lower group, and one for the upper
    differences = means[1] - means[0]
    distances = differences / np.sqrt(np.max(squares / counts - means**2, axis=0).clip(1e-12))
    best = np.argmax(distances)
    # A long tail is best split at its very end, or close to it.
    is_tail = above[splits[best]] < 1.8 * _LEAST_CLUSTER_SHARE * levels.total
    if is_tail or distances[best] < _CLUSTER_DISTANCE or differences[best] < np.log(10):
        return []
    return [float(levels.places[splits[best] : splits[best] + 2].mean())]
