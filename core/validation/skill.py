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

    @property
    def auc(self) -> float:
        return self.curve.auc

    def interval(self) -> tuple[float, float]:
        """The AUC's 95 % interval, taken on the logit scale so that it stays within 0 and 1."""
        auc = min(max(self.auc, 1e-9), 1 - 1e-9)
        # One more deposit at chance, or a handful that all tie would give certainty.
        half = margin(self.ranks, self.blocks, (auc - 0.5) / len(self.ranks))
        odds_factor = math.exp(min(half / (auc * (1 - auc)), 700))
        return auc / (auc + (1 - auc) * odds_factor), auc / (auc + (1 - auc) / odds_factor)

    def crossing(self) -> float:
        """The share of the area at which the prediction-area curves cross: there it adds up to 1 with the deposits'."""
        area, deposits = self.curve.points()
        return float(np.interp(1, area + deposits, area))

    def row(self) -> dict[str, Any]:
        low, high = self.interval()
        row = {"deposits": len(self.ranks), "auc": self.auc, "auc_low": low, "auc_high": high, "roc_auc": self.roc_auc}
        captures = {f"capture_{best}": self.curve.capture(best / 100) for best in CAPTURES}
        return {**row, **captures, "crossing_area": self.crossing()}


def bootstrap_blocks(places: np.ndarray) -> np.ndarray:
    return np.unique(Blocks.holding(places, BOOTSTRAP_BLOCKS).of(places), return_inverse=True)[1]


def margin(values: np.ndarray, blocks: np.ndarray, extra_error: float = 0.0) -> float:
    """Half the 95 % interval of the deposits' mean value, from a bootstrap of their blocks. NaN with too few blocks.

    It is t · s · sqrt(k / (k − 1)), with s the bootstrap's standard error. Blocks of n_b deposits count as
    k = (Σn_b)² / Σn_b² equal ones, and t has k − 1 degrees of freedom.
    """
    counts, sums = np.bincount(blocks), np.bincount(blocks, values)
    if len(counts) < FEWEST_BLOCKS:
        return math.nan
    drawn = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    error = np.std(sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1))
    freedom = max(counts.sum() ** 2 / np.sum(counts**2) - 1, 1)
    return float(_student(freedom) * math.hypot(error * math.sqrt(1 + 1 / freedom), extra_error))


def _student(freedom: float) -> float:
    """The 97.5 % point of Student's t, as a series in 1/freedom: within 1 % from two degrees up."""
    return float(np.polyval([1.59, 2.556, 2.822, 2.372, 1.96], 1 / freedom))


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
