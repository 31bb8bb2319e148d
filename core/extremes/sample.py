"""The values of one element, sorted once so that every threshold's excesses are a slice."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..samples.assays import Assays

_WIDEST_TAIL = 0.1  # as a share of the values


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
    `stand_ins` are the numbers, such as half the limit, that the values below detection take where one is needed.
    """

    values: np.ndarray
    censored: np.ndarray
    weight: float = 1.0
    stand_ins: np.ndarray | None = None

    @classmethod
    def of(cls, values: np.ndarray, censored: np.ndarray | None = None, weight: float = 1.0) -> Sample:
        """From values in any order, NaN where there is none."""
        values = np.asarray(values, dtype=float)
        censored = np.zeros(values.shape, bool) if censored is None else censored
        exact, limits = np.sort(values[~censored & ~np.isnan(values)]), np.sort(values[censored])
        places = np.searchsorted(exact, limits, side="right")
        return cls(np.insert(exact, places, limits), np.insert(np.zeros(len(exact), bool), places, True), weight)

    @classmethod
    def of_assays(cls, assays: Assays, lengths: np.ndarray | None = None) -> Sample:
        """With `lengths`, each result occurs in proportion to its length, and one without a length not at all."""
        weight = 1.0
        if lengths is not None:
            assays, weight = _by_length(assays, lengths)
        sample = cls.of(ranking_values(assays), assays.above_limit, weight)
        stand_ins = np.sort(assays.values[assays.below_detection])
        return replace(sample, censored=sample.censored & ~sample._is_low_limit(), stand_ins=stand_ins)

    def _is_low_limit(self) -> np.ndarray:
        """Where a limit lies among the background, and most results beyond it were measured by another method.

        Such a result counts as its limit, or it would hold every threshold below that.
        """
        low = np.zeros(len(self), bool)
        for limit in np.unique(self.values[self.censored]):
            beyond = self.censored[np.searchsorted(self.values, limit) :]
            if len(beyond) > _WIDEST_TAIL * len(self) and beyond.mean() < 0.5:
                low |= self.values == limit
        return low

    def take(self, ranks: np.ndarray, weight: float = 1.0) -> Sample:
        """The values at those ascending ranks."""
        stand_ins = None if self.stand_ins is None else self.stand_ins[ranks[ranks < len(self.stand_ins)]]
        return Sample(self.values[ranks], self.censored[ranks], weight, stand_ins)

    @cached_property
    def filled(self) -> np.ndarray:
        """The values with a number for each that is below detection: its stand-in, or else the lowest result."""
        below = int(np.searchsorted(self.values, -np.inf, side="right"))
        stand_ins = np.full(below, self.values[below]) if self.stand_ins is None else self.stand_ins
        return np.concatenate([stand_ins, self.values[below:]])

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_constant(self) -> bool:
        return bool(self.values[0] == self.values[-1] or np.ptp(self.filled) == 0)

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


def _by_length(assays: Assays, lengths: np.ndarray) -> tuple[Assays, float]:
    """The results at even steps along all the intervals laid end to end by grade, and what each is worth.

    Every rule then serves unchanged. The worth comes from Kish's effective number, (Σ length)² / Σ length².
    """
    rows = np.flatnonzero(assays.sampled & (lengths > 0))
    if not len(rows):
        raise NoTail("none of its samples has a length above 0.")
    rows = rows[np.lexsort((assays.values[rows], ~assays.below_detection[rows]))]
    ends = np.cumsum(lengths[rows])
    steps = (np.arange(len(rows)) + 0.5) * ends[-1] / len(rows)
    return assays.take(rows[np.searchsorted(ends, steps)]), float(
        ends[-1] ** 2 / np.sum(lengths[rows] ** 2) / len(rows)
    )
