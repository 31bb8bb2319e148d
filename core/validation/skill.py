"""How well a map ranks a set of deposits, and how sure that is."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..learning.success import SuccessCurve
from ..wofe.graded import mid_ranks
from .blocks import Blocks
from .chance import Chance

CAPTURES = (5, 10, 15)  # % of the area
BOOTSTRAP_BLOCKS = 12
FEWEST_BLOCKS = 3
RESAMPLES = 2000
SKILL_COLUMNS: dict[str, type] = {
    "set": str,
    "deposits": int,
    **dict.fromkeys(("search_area", "auc", "auc_low", "auc_high", "roc_auc"), float),
    **{f"capture_{best}": float for best in CAPTURES},
    "crossing_area": float,
}


class Skill(NamedTuple):
    curve: SuccessCurve  # its area is in raster cells
    ranks: np.ndarray  # per deposit, the share of the area that scores worse, and half of that which ties
    blocks: np.ndarray  # per deposit, from `bootstrap_blocks`
    roc_auc: float
    chance: Chance
    permissive_auc: float = math.nan  # within the ground that could hold a deposit at all

    @property
    def auc(self) -> float:
        return self.curve.auc

    @property
    def search_area(self) -> float:
        """The share of the ground, best first, that holds half the deposits."""
        area, deposits = self.curve.points()
        reached = np.searchsorted(deposits, 0.5 - 1e-9)
        return float(np.interp(0.5, deposits[reached - 1 : reached + 1], area[reached - 1 : reached + 1]))

    def interval(self) -> tuple[float, float]:
        """The AUC's 95 % interval."""
        return self.chance.interval(self.auc)

    def crossing(self) -> float:
        """The share of the area at which the prediction-area curves cross: there it adds up to 1 with the deposits'."""
        area, deposits = self.curve.points()
        return float(np.interp(1, area + deposits, area))

    def row(self) -> dict[str, Any]:
        low, high = self.interval()
        row = {"deposits": len(self.ranks), "auc": self.auc, "auc_low": low, "auc_high": high, "roc_auc": self.roc_auc}
        captures = {f"capture_{best}": self.curve.capture(best / 100) for best in CAPTURES}
        return {**row, **captures, "search_area": self.search_area, "crossing_area": self.crossing()}


class SortedScores:
    """A sample of a map's cells, against which other scores are ranked. `areas` say how much each cell counts."""

    def __init__(self, scores: np.ndarray) -> None:
        self._distinct, self._index = np.unique(scores, return_inverse=True)

    def spans(self, scores: np.ndarray, areas: np.ndarray) -> np.ndarray:
        """Two rows: the shares of the area that score better than each, and no worse. NaN without any area."""
        worse = np.append(0, np.cumsum(np.bincount(self._index, areas)))
        ends = [np.searchsorted(self._distinct, scores, side) for side in ("right", "left")]
        return 1 - worse[np.array(ends)] / (worse[-1] or np.nan)

    def ranks(self, scores: np.ndarray, areas: np.ndarray) -> np.ndarray:
        """The share of the area that scores worse than each, and half of that which ties."""
        return 1 - self.spans(scores, areas).mean(axis=0)

    def cell_ranks(self, areas: np.ndarray) -> np.ndarray:
        return mid_ranks(np.bincount(self._index, areas))[self._index]


def pooled_skill(spans: np.ndarray, deposit: np.ndarray, blocks: np.ndarray, cells: float, chance: Chance) -> Skill:
    """From `SortedScores.spans` on any number of maps of that many `cells`. `deposit` says whose each span is.

    A deposit is found evenly across the ground that ties with it, which is at least its own cell.
    """
    tested, deposit, times = np.unique(deposit, return_inverse=True, return_counts=True)
    width = np.maximum(spans[1] - spans[0], 1 / cells)
    start = np.clip(spans.mean(axis=0) - width / 2, 0, 1 - width)
    rate = 1 / (width * times[deposit])
    knots, at = np.unique(np.concatenate([start, start + width, [0, 1]]), return_inverse=True)
    density = np.cumsum(np.bincount(at, np.concatenate([rate, -rate, [0, 0]])))[:-1]
    curve = SuccessCurve(np.diff(knots) * cells, np.maximum(density, 0) * np.diff(knots))
    ranks = np.bincount(deposit, 1 - start - width / 2) / times
    # The deposits' own cells rank among themselves at chance, and the ROC leaves them out.
    hosts = len(tested) / cells
    roc_auc = min(max((curve.auc - hosts / 2) / (1 - hosts), 0), 1) if hosts < 1 else math.nan
    return Skill(curve, ranks, blocks[tested], roc_auc, chance)


def bootstrap_blocks(places: np.ndarray) -> np.ndarray:
    return Blocks.holding(places, BOOTSTRAP_BLOCKS).of(places)


def margin(values: np.ndarray, blocks: np.ndarray, level: float = 0.95) -> float:
    """Half the interval of the deposits' mean value, from a bootstrap of their blocks. NaN with too few blocks.

    It is t · s · sqrt(k / (k − 1)), with s the bootstrap's standard error. Blocks of n_b deposits count as
    k = (Σn_b)² / Σn_b² equal ones, and t has k − 1 degrees of freedom.
    """
    from scipy.special import stdtrit

    blocks = np.unique(blocks, return_inverse=True)[1]
    counts, sums = np.bincount(blocks), np.bincount(blocks, values)
    if len(counts) < FEWEST_BLOCKS:
        return math.nan
    drawn = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    error = np.std(sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1))
    freedom = max(counts.sum() ** 2 / np.sum(counts**2) - 1, 1)
    return float(stdtrit(freedom, (1 + level) / 2) * error * math.sqrt(1 + 1 / freedom))
