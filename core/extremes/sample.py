"""The values of one element, sorted once so that every threshold's excesses are a slice."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..samples.assays import Assays


class NoTail(InputError):
    """This element's values can't give a threshold. Other elements may."""


@dataclass(frozen=True)
class Excesses:
    """The amounts by which values pass `threshold`, ascending. Where `censored`, the true amount is greater."""

    threshold: float
    amounts: np.ndarray
    censored: np.ndarray
    weight: float = 1.0

    def __len__(self) -> int:
        return len(self.amounts)

    @property
    def limit(self) -> float:
        """The lowest censored amount: below it, every excess is known exactly."""
        return float(self.amounts[self.censored].min(initial=np.inf))


@dataclass(frozen=True)
class Sample:
    """Ascending values. Those below detection come first, as -inf; a `censored` one is an upper limit that was passed.

    `weight` is what one value is worth in independent observations: 1 for samples, less for a raster's cells.
    """

    values: np.ndarray
    censored: np.ndarray
    weight: float = 1.0

    @classmethod
    def of(cls, values: np.ndarray, censored: np.ndarray | None = None, weight: float = 1.0) -> Sample:
        """From values in any order, NaN where there is none."""
        values = np.asarray(values, dtype=float)
        censored = np.zeros(values.shape, bool) if censored is None else censored
        exact, limits = np.sort(values[~censored & ~np.isnan(values)]), np.sort(values[censored])
        places = np.searchsorted(exact, limits, side="right")
        return cls(np.insert(exact, places, limits), np.insert(np.zeros(len(exact), bool), places, True), weight)

    @classmethod
    def of_assays(cls, assays: Assays) -> Sample:
        return cls.of(ranking_values(assays), assays.above_limit)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def limit(self) -> float:
        """The lowest upper limit that a value passed; infinite if none did."""
        return float(self.values[self.censored].min(initial=np.inf))

    def quantiles(self, shares: np.ndarray) -> np.ndarray:
        """The lowest values that at least `shares` of the sample don't exceed: always values that occur."""
        ranks = np.ceil(np.round(np.asarray(shares) * len(self), 6)).astype(int)
        return self.values[np.clip(ranks - 1, 0, len(self) - 1)]

    def count_above(self, thresholds: np.ndarray | float) -> np.ndarray:
        return len(self) - np.searchsorted(self.values, thresholds, side="right")

    def excesses(self, threshold: float) -> Excesses:
        above = slice(len(self) - int(self.count_above(threshold)), None)
        return Excesses(float(threshold), self.values[above] - threshold, self.censored[above], self.weight)


def ranking_values(assays: Assays) -> np.ndarray:
    """The values with -inf below detection, which keeps those in the background whatever their limit."""
    return np.where(assays.below_detection, -np.inf, assays.values)
