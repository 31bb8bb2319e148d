"""The background of one element: its level and spread on a scale where it is roughly normal."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .sample import Sample

_SD_ABOVE_MEDIAN = 0.68  # the share of a normal distribution's upper half that lies within one SD


class Axis(NamedTuple):
    """Logarithms, with `floor` for any lower value. Signed values take asinh((x − centre) / width), which is linear
    through the background and logarithmic far from it.
    """

    floor: float = 0.0
    centre: float = 0.0
    width: float = 0.0

    @classmethod
    def of(cls, sample: Sample) -> Axis:
        values = sample.filled
        if values.min() < 0:
            low, centre, high = np.quantile(values, [0.1, 0.5, 0.9]).tolist()
            return cls(centre=centre, width=2 * (high - low) or float(np.ptp(values)) or 1.0)
        lowest = float(values[values > 0].min(initial=np.inf))
        return cls(floor=lowest / 2 if lowest < np.inf else 1.0)

    def place(self, values: np.ndarray) -> np.ndarray:
        if self.width:
            return np.arcsinh((values - self.centre) / self.width)
        return np.log(np.maximum(values, self.floor))

    def value(self, place: float) -> float:
        return float(self.centre + self.width * np.sinh(place) if self.width else np.exp(place))


@dataclass(frozen=True)
class Levels:
    """The distinct values of a sample as ascending places on an `Axis`, and how many values lie at each."""

    places: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, sample: Sample, axis: Axis) -> Levels:
        """All that is below detection shares the first place."""
        firsts = np.flatnonzero(np.append(True, sample.values[1:] > sample.values[:-1]))
        counts, values = np.diff(firsts, append=len(sample)), sample.values[firsts]
        if values[0] == -np.inf:
            values[0] = min(np.median(sample.filled[: counts[0]]), values[1] - abs(values[1]) / 2)
        return cls(axis.place(values), counts)

    def up_to(self, place: float) -> Levels:
        end = np.searchsorted(self.places, place, side="right")
        return Levels(self.places[:end], self.counts[:end])

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def above(self) -> np.ndarray:
        """How many values lie above each place."""
        return self.total - np.cumsum(self.counts)

    @cached_property
    def shares(self) -> np.ndarray:
        """The share below each place, with half of its own. Between places it is linear, which undoes rounding."""
        return 1 - (self.above + self.counts / 2) / self.total

    def count_above(self, place: float) -> int:
        return self.total - self.up_to(place).total

    @cached_property
    def normal(self) -> tuple[float, float]:
        """The mean and SD of the normal distribution through the median and the 84th percentile.

        The lower half is ignored, since detection limits and barren rock shape it. Where most values tie at the
        bottom, the two points move up to where there are measurements.
        """
        if len(self.places) < 2:
            return float(self.places[0]), 0.0
        lower = max(0.5, float(self.counts[0] / self.total))
        upper = lower + _SD_ABOVE_MEDIAN * (1 - lower)
        low, high = np.interp([lower, upper], self.shares, self.places)
        low_score, high_score = NormalDist().inv_cdf(lower), NormalDist().inv_cdf(upper)
        deviation = float(high - low) / (high_score - low_score)
        return float(low) - low_score * deviation, deviation

    def fence(self, deviations: float) -> float:
        mean, deviation = self.normal
        return mean + deviations * deviation
