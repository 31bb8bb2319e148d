"""A finished map against a set of deposits: its curves, exact to the cell."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..learning.success import Ranking, SuccessCurve
from ..wofe.graded import mid_ranks
from ..wofe.weights import Contrasts, contrasts
from .chance import Chance
from .skill import Skill, SortedScores, bootstrap_blocks

CURVE_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("score", "area_km2", "area_share"), float),
    "deposits": int,
    **dict.fromkeys(("deposit_share", "barren_share", "contrast", "studentized"), float),
}


class MapSample(NamedTuple):
    """Cells spread evenly over a map, which show how smooth it is."""

    places: np.ndarray  # in metres
    ranks: np.ndarray

    @classmethod
    def of(cls, places: np.ndarray, scores: np.ndarray) -> MapSample:
        return cls(places, SortedScores(scores).cell_ranks(np.ones(len(scores))))


class Evaluation(NamedTuple):
    """One map against one set of deposits. Arrays have one entry per point of the curve."""

    skill: Skill
    roc: SuccessCurve  # against barren cells
    cutoffs: np.ndarray  # the worst score taken in, or NaN where that is no deposit's

    @classmethod
    def of(
        cls,
        ranking: Ranking,
        area: np.ndarray,
        hosts: np.ndarray,
        places: np.ndarray,
        sample: MapSample,
        low_is_good: bool = False,
    ) -> Evaluation:
        """`area` is the ranking's tally of the map, and `hosts` its tally of the cells that hold the deposits.

        `places` are the deposits', in metres.
        """
        best_first = slice(None, None, 1 if low_is_good else -1)
        deposits, scores = ranking.tally(ranking.deposit_scores), np.full(ranking.size, np.nan)
        scores[1::2] = np.unique(ranking.deposit_scores)
        curve = SuccessCurve(area[best_first], deposits[best_first])
        roc = SuccessCurve(np.maximum(area - hosts, 0)[best_first], curve.deposits)
        ranks = mid_ranks(area)[ranking.blocks(ranking.deposit_scores)]
        cell_ranks = sample.ranks
        if low_is_good:
            ranks, cell_ranks = 1 - ranks, 1 - cell_ranks
        chance = Chance.of(places, ranks, sample.places, cell_ranks)
        skill = Skill(curve, ranks, bootstrap_blocks(places), roc.auc if roc.area.any() else math.nan, chance)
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
