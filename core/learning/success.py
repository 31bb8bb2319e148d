"""The success-rate curve: the share of deposits found against the share of area searched, best cells first."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..counting.binning import just_below
from ..counting.cells import tally
from ..counting.search import Search

WORTH_SORTING = 1 << 14  # blocks, beyond which a look-up table settles few cells


class SuccessCurve(NamedTuple):
    """Blocks of ground from best to worst. Tied cells form one block, across which the curve is straight."""

    area: np.ndarray
    deposits: np.ndarray

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """The shares of area and of deposits, from (0, 0) to (1, 1)."""
        area, deposits = (np.concatenate([[0], np.cumsum(blocks)]) for blocks in self)
        return area / area[-1], deposits / deposits[-1]

    @property
    def auc(self) -> float:
        area, deposits = self.points()
        return float(np.sum(np.diff(area) * (deposits[1:] + deposits[:-1])) / 2)

    def capture(self, area_share: float) -> float:
        """The share of the deposits in the best `area_share` of the area."""
        return float(np.interp(area_share, *self.points()))


class Ranking:
    """Tallies cells against the deposits' scores, which gives the exact curve without sorting the map.

    Blocks run from worst to best: below the lowest deposit, tied with it, between it and the next, and so on.
    """

    def __init__(self, deposit_scores: np.ndarray) -> None:
        self.deposit_scores = deposit_scores
        distinct = np.unique(deposit_scores).astype(float)
        self.blocks = Search(np.column_stack([just_below(distinct), distinct]).ravel())
        self.size = 2 * len(distinct) + 1

    def tally(self, scores: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The area in each block. Tallies of several tiles add up. No score may be NaN."""
        if weights is None and self.size > WORTH_SORTING:
            reached = np.searchsorted(np.sort(scores, None), self.blocks.edges, "right")
            return np.diff(reached, prepend=0, append=scores.size).astype(float)
        return tally(self.blocks(scores), self.size, weights)

    def curve(self, area: np.ndarray) -> SuccessCurve:
        return SuccessCurve(area[::-1], self.tally(self.deposit_scores)[::-1])
