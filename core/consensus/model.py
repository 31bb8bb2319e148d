"""A consensus as a model, which holds its members' models whole."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..counting.binning import Classes, Distribution, Ranges
from ..counting.cells import Batch, Cells
from ..learning.ground import Ground
from ..learning.model import Model
from ..learning.modelfile import model_from_json, model_to_json
from ..learning.training import Training
from ..validation.trial import scores_of
from ..wofe.graded import mid_ranks

CONSENSUS, DISAGREEMENT = "consensus", "disagreement"
KNOT_SHARES = np.append(np.linspace(0, 1, 501), 1 - np.geomspace(1e-5, 0.05, 250))  # closer among the best ground
CELLS_FOR_SPREAD = 1000


class AreaRanks:
    """Turns a map's scores into the share of its area that scores worse, along straight lines between knots."""

    def __init__(self, scores: Sequence[float] | np.ndarray, ranks: Sequence[float] | np.ndarray) -> None:
        self._ranges = Ranges(scores)
        self.scores, self.ranks = self._ranges.edges, np.asarray(ranks, float).reshape(len(scores))
        # By range, of which the first and last are level.
        self._starts, self._bases = (np.append(knots[0], knots) for knots in (self.scores, self.ranks))
        self._widths, self._rises = np.r_[1, np.diff(self.scores), 1], np.r_[0, np.diff(self.ranks), 0]

    @classmethod
    def of(cls, scores: np.ndarray, areas: np.ndarray) -> AreaRanks:
        """From a sample of the map's cells."""
        distribution = Distribution(Cells(scores), areas)
        knots = np.searchsorted(distribution.values, distribution.quantiles(KNOT_SHARES))
        # The rank leaps on both sides of a score that many cells share, so its neighbours are knots too.
        shared = np.flatnonzero(distribution.areas > max(KNOT_SHARES[1] * areas.sum(), areas.max()))
        knots = np.concatenate([knots, shared - 1, shared + 1]).clip(0, len(distribution.values) - 1)
        knots = np.unique(knots)
        return cls(distribution.values[knots], mid_ranks(distribution.areas)[knots])

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """The same as `np.interp`, which takes four times as long."""
        index = self._ranges.codes(Cells(scores)).astype(np.intp)
        ranks = scores - self._starts.take(index)
        ranks /= self._widths.take(index)
        ranks *= self._rises.take(index)
        ranks += self._bases.take(index)
        return ranks.astype(np.float32)


class Member(NamedTuple):
    name: str
    model: Model
    area_ranks: AreaRanks
    spread: float  # of its summed contributions over the ground, which puts every member's on one scale

    @classmethod
    def of(cls, name: str, model: Model, training: Training) -> Member:
        ready = model if training.ground is None else model.on(training.ground)
        sample = training.sample
        area_ranks = AreaRanks.of(scores_of(ready, sample, training.names), sample.areas())
        few = ready.select(training.on_sample(most_cells=CELLS_FOR_SPREAD).sample, training.names)
        return cls(name, model, area_ranks, float(np.nansum(ready.contributions(few), axis=0).std()) or 1.0)


class ConsensusModel(Model):
    method = CONSENSUS
    score = CONSENSUS
    results = (CONSENSUS, DISAGREEMENT)
    map_bands: ClassVar = {CONSENSUS: "Consensus"}

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self.names = list(dict.fromkeys(name for member in members for name in member.model.names))
        self.unit_km2 = members[0].model.unit_km2
        self.uses_places = any(member.model.uses_places for member in members)

    def classes(self) -> list[Classes | None]:
        return self._by_layer([member.model.classes() for member in self.members])

    def ranges(self) -> list[tuple[float, float] | None]:
        return self._by_layer([member.model.ranges() for member in self.members])

    def _by_layer(self, answers: Sequence[Sequence[Any]]) -> list[Any]:
        """For each layer, the answer of a member that has one."""
        known: dict[str, Any] = {}
        for member, answer in zip(self.members, answers):
            known |= {name: value for name, value in zip(member.model.names, answer) if value is not None}
        return [known.get(name) for name in self.names]

    def on(self, ground: Ground) -> ConsensusModel:
        return ConsensusModel([member._replace(model=member.model.on(ground)) for member in self.members])

    def cautions(self) -> list[str]:
        return [text for member in self.members for text in member.model.cautions()]

    def predict(self, batch: Batch, wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        ranks = [member.area_ranks(scores_of(member.model, batch, self.names)) for member in self.members]
        results = {CONSENSUS: np.mean(ranks, axis=0)}
        if DISAGREEMENT in wanted:
            results[DISAGREEMENT] = np.std(ranks, axis=0)
        return results

    def contributions(self, batch: Batch) -> np.ndarray:
        """The mean of the members', each in standard deviations of that member's map."""
        total = np.zeros((len(self.names), batch.size))
        for member in self.members:
            rows = [self.names.index(name) for name in member.model.names]
            total[rows] += np.nan_to_num(member.model.contributions(batch.only(rows))) / member.spread
        return total / len(self.members)

    def to_json(self) -> dict[str, Any]:
        members = [
            {
                "name": name,
                "model": model_to_json(model),
                "scores": area_ranks.scores.tolist(),
                "ranks": area_ranks.ranks.tolist(),
                "spread": spread,
            }
            for name, model, area_ranks, spread in self.members
        ]
        return {"members": members}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> ConsensusModel:
        return cls([_member_from_json(member) for member in stored["members"]])


def _member_from_json(stored: Mapping[str, Any]) -> Member:
    area_ranks = AreaRanks(stored["scores"], stored["ranks"])
    return Member(str(stored["name"]), model_from_json(stored["model"]), area_ranks, float(stored["spread"]))
