"""How well a map ranks a set of deposits, and how sure that is."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..learning.success import Ranking, SuccessCurve
from ..wofe.graded import mid_ranks
from ..wofe.weights import Contrasts, contrasts
from .blocks import Blocks

CAPTURES = (5, 10, 15)  # % of the area
BOOTSTRAP_BLOCKS = 12
FEWEST_BLOCKS = 3
RESAMPLES = 2000


class Skill(NamedTuple):
    curve: SuccessCurve  # its area is in raster cells
    ranks: np.ndarray  # per deposit, the share of the area that scores worse, and half of that which ties
    blocks: np.ndarray  # per deposit, from `bootstrap_blocks`
    roc_auc: float
    chance_variance: float = 0.0  # of the AUC of unrelated maps that are as smooth as this one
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
        """The AUC's 95 % interval, taken on the logit scale so that it stays within 0 and 1."""
        auc = min(max(self.auc, 1e-9), 1 - 1e-9)
        # One more deposit at chance, or a handful that all tie would give certainty.
        half = margin(self.ranks, self.blocks, (auc - 0.5) / len(self.ranks))
        odds_factor = math.exp(min(half / (auc * (1 - auc)), 700))
        low, high = auc / (auc + (1 - auc) * odds_factor), auc / (auc + (1 - auc) / odds_factor)
        # Wilson's interval, for as many observations as give the variance that chance has.
        spread = 4 * self.chance_variance * 1.96**2
        centre, reach = auc + spread / 2, math.sqrt(spread * auc * (1 - auc) + spread**2 / 4)
        return min(low, (centre - reach) / (1 + spread)), max(high, (centre + reach) / (1 + spread))

    def crossing(self) -> float:
        """The share of the area at which the prediction-area curves cross: there it adds up to 1 with the deposits'."""
        area, deposits = self.curve.points()
        return float(np.interp(1, area + deposits, area))

    def row(self) -> dict[str, Any]:
        low, high = self.interval()
        row = {"deposits": len(self.ranks), "auc": self.auc, "auc_low": low, "auc_high": high, "roc_auc": self.roc_auc}
        captures = {f"capture_{best}": self.curve.capture(best / 100) for best in CAPTURES}
        return {**row, **captures, "crossing_area": self.crossing()}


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


def pooled_skill(spans: np.ndarray, deposit: np.ndarray, blocks: np.ndarray, cells: float) -> Skill:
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
    return Skill(curve, ranks, np.unique(blocks[tested], return_inverse=True)[1], roc_auc)


def bootstrap_blocks(places: np.ndarray) -> np.ndarray:
    return np.unique(Blocks.holding(places, BOOTSTRAP_BLOCKS).of(places), return_inverse=True)[1]


def margin(values: np.ndarray, blocks: np.ndarray, extra_error: float = 0.0) -> float:
    """Half the 95 % interval of the deposits' mean value, from a bootstrap of their blocks. NaN with too few blocks.

    It is t · s · sqrt(k / (k − 1)), with s the bootstrap's standard error. Blocks of n_b deposits count as
    k = (Σn_b)² / Σn_b² equal ones, and t has k − 1 degrees of freedom.
    """
    from scipy.special import stdtrit

    counts, sums = np.bincount(blocks), np.bincount(blocks, values)
    if len(counts) < FEWEST_BLOCKS:
        return math.nan
    drawn = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    error = np.std(sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1))
    freedom = max(counts.sum() ** 2 / np.sum(counts**2) - 1, 1)
    return float(stdtrit(freedom, 0.975) * math.hypot(error * math.sqrt(1 + 1 / freedom), extra_error))


class Evaluation(NamedTuple):
    """One map against one set of deposits. Arrays have one entry per point of the curve."""

    skill: Skill
    roc: SuccessCurve  # against barren cells
    cutoffs: np.ndarray  # the worst score taken in, or NaN where that is no deposit's

    @classmethod
    def of(
        cls, ranking: Ranking, area: np.ndarray, hosts: np.ndarray, blocks: np.ndarray, low_is_good: bool = False
    ) -> Evaluation:
        """`area` is the ranking's tally of the map, and `hosts` its tally of the cells that hold the deposits."""
        best_first = slice(None, None, 1 if low_is_good else -1)
        deposits, scores = ranking.tally(ranking.deposit_scores), np.full(ranking.size, np.nan)
        scores[1::2] = np.unique(ranking.deposit_scores)
        curve = SuccessCurve(area[best_first], deposits[best_first])
        roc = SuccessCurve(np.maximum(area - hosts, 0)[best_first], curve.deposits)
        ranks = mid_ranks(area)[ranking.blocks(ranking.deposit_scores)]
        skill = Skill(curve, 1 - ranks if low_is_good else ranks, blocks, roc.auc if roc.area.any() else math.nan)
        return cls(skill, roc, np.append(np.nan, scores[best_first]))

    def patterns(self) -> Contrasts:
        """The ground from the best cell down to each point of the curve, against the rest."""
        area, deposits = (np.append(0, np.cumsum(blocks)) for blocks in self.skill.curve)
        return contrasts(area, deposits, area[-1], deposits[-1])

    def rows(self, cell_km2: float) -> list[dict[str, Any]]:
        patterns, (area, deposits) = self.patterns(), self.skill.curve.points()
        columns = {
            "score": self.cutoffs,
            "area_km2": patterns.area * cell_km2,
            "area_share": area,
            "deposits": patterns.deposits,
            "deposit_share": deposits,
            "barren_share": self.roc.points()[0] if self.roc.area.any() else np.full(len(area), np.nan),
            "contrast": patterns.contrast,
            "studentized": patterns.studentized,
        }
        moved = np.append(True, self.skill.curve.area > 0)
        return [dict(zip(columns, row)) for row in zip(*(values[moved].tolist() for values in columns.values()))]
