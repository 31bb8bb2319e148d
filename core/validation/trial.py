"""Cross-validation of any learner. Everything is refitted in every fold, on a sample of the cells."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Callable, NamedTuple

import numpy as np

from ..counting.cells import PIECE, Batch
from ..errors import InputError, check_choice
from ..learning.learner import Learner
from ..learning.model import Model
from ..learning.training import Training
from .camps import FOLDS, GAP, SHIFTS, Folds, hide_camps, hide_singly, square_side, within
from .chance import Chance
from .skill import Skill, SortedScores, bootstrap_blocks, pooled_skill

SCHEMES = ("blocks", "leave_one_out")
CELLS = 30_000
CELLS_IN_ALL_FOLDS = 2_000_000  # whose ranks are kept
NO_SCORE = -1e30

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # `map`, or a job's with local=True


class FoldMap(NamedTuple):
    """What one fold's map made of its hidden deposits."""

    cell_ranks: np.ndarray  # area ranks over all the ground, from 0 to 1 for the best
    hidden_ranks: np.ndarray
    spans: np.ndarray  # per hidden deposit, the shares of the unexplored ground that score better, and no worse
    permissive_ranks: np.ndarray  # among the permissive part of that ground; NaN for deposits beyond it
    model: Model | None = None  # already `on` the ground
    refusal: str = ""  # why there is no model. The fold then scores as chance.


class HeldOut(NamedTuple):
    folds: Folds
    maps: Sequence[FoldMap]  # one for each fold
    skill: Skill | None  # None where there are too few camps, which `folds.describe()` then says

    @property
    def models(self) -> list[Model]:
        return [fold_map.model for fold_map in self.maps if fold_map.model is not None]

    @property
    def refusals(self) -> list[str]:
        return [fold_map.refusal for fold_map in self.maps if fold_map.refusal]


class Trial:
    """The folds of one study, in which any number of learners can be tested alike.

    `permissive` tells, from rows and columns, which cells could hold a deposit at all. By default they are those
    within a third of a square's side of some deposit: the belts that the deposits outline.
    """

    def __init__(
        self,
        training: Training,
        folds: int = FOLDS,
        shifts: int = SHIFTS,
        seed: int = 1,
        scheme: str = SCHEMES[0],
        permissive: Callable[[np.ndarray], np.ndarray] | None = None,
        most_cells: int = CELLS,
    ) -> None:
        check_choice(scheme, SCHEMES)
        if training.ground is None or training.deposits.places is None or training.sample.places is None:
            raise ValueError("Cross-validation needs the training's ground, and the places of its cells.")
        self.ground = training.ground
        self.deposits = self.ground.metres(training.deposits.places)
        self._whole, self._all_cells = training, self.ground.metres(training.sample.places)
        side = square_side(self._all_cells)
        if scheme == "blocks":
            self.folds = hide_camps(self.deposits, side, folds, shifts, seed)
        else:
            self.folds = hide_singly(self.deposits, side)

        most_cells = min(most_cells, CELLS_IN_ALL_FOLDS // max(len(self.folds.each), 1))
        self.training = training.on_sample(most_cells=most_cells)
        self.places = np.concatenate([self.training.deposits.places, self.training.sample.places])
        self.cells = self.ground.metres(self.places[len(self.deposits) :])
        self.blocks = bootstrap_blocks(self.deposits)
        # Ground beside a known deposit scores well for that reason alone, and nobody needs a map to look there.
        self._unexplored = [~within(self.folds.gap, self.deposits[fold.known], self.cells) for fold in self.folds.each]
        if permissive is None:
            inside = within(GAP * side, self.deposits, self.ground.metres(self.places))
        else:
            inside = permissive(self.places)
        self._permissive_deposits, self._permissive_cells = np.split(inside, [len(self.deposits)])

    @property
    def permissive_share(self) -> float:
        return float(np.average(self._permissive_cells, weights=self.training.sample.weights))

    def test(self, learner: Learner, mapper: Mapper = map, layers: Sequence[int] | None = None) -> HeldOut:
        """`layers` are the indices of those to learn from, by default all."""
        return self.pool(self.fold_maps(learner, mapper, layers))

    def fold_maps(self, learner: Learner, mapper: Mapper = map, layers: Sequence[int] | None = None) -> list[FoldMap]:
        learner.prepare(self.ground)
        training = self.training if layers is None else _with_layers(self.training, layers)
        return list(mapper(partial(self._refit, learner, training), range(len(self.folds.each))))

    def _refit(self, learner: Learner, training: Training, fold: int) -> FoldMap:
        training.check()
        hidden, known = self.folds.each[fold]
        try:
            model = learner.fit(training.on_sample(known)).model.on(self.ground)
        except InputError as error:
            return self.rank_by_chance(fold)._replace(refusal=str(error))
        batches = training.sample, training.deposits.take(hidden)
        cell_scores, hidden_scores = (scores_of(model, batch, training.names) for batch in batches)
        return self.rank(fold, cell_scores, hidden_scores)._replace(model=model)

    def rank(self, fold: int, cell_scores: np.ndarray, hidden_scores: np.ndarray) -> FoldMap:
        """For a map from any source: its scores at the sample's cells, and at the fold's hidden deposits."""
        scores, areas = SortedScores(cell_scores), self.training.sample.areas()
        unexplored = areas * self._unexplored[fold]
        permissive_ranks = scores.ranks(hidden_scores, unexplored * self._permissive_cells)
        permissive_ranks[~self._permissive_deposits[self.folds.each[fold].hidden]] = np.nan
        return FoldMap(
            scores.cell_ranks(areas).astype(np.float32),
            scores.ranks(hidden_scores, areas).astype(np.float32),
            scores.spans(hidden_scores, unexplored if unexplored.any() else areas),
            permissive_ranks,
        )

    def rank_by_chance(self, fold: int) -> FoldMap:
        return self.rank(fold, np.zeros(len(self.cells)), np.zeros(len(self.folds.each[fold].hidden)))

    def spans(self, maps: Sequence[FoldMap]) -> tuple[np.ndarray, np.ndarray]:
        """The hidden deposits of one fold after another, and their spans."""
        hidden = np.concatenate([fold.hidden for fold in self.folds.each])
        return hidden, np.concatenate([fold_map.spans for fold_map in maps], axis=1)

    def pool(self, maps: Sequence[FoldMap]) -> HeldOut:
        """The skill over every fold's map. Each deposit counts once, however many shifts hid it."""
        if not maps:
            return HeldOut(self.folds, maps, None)
        hidden, spans = self.spans(maps)
        chances = [
            Chance.of(self.deposits, fold_map.hidden_ranks, self.cells, fold_map.cell_ranks, held_out=True)
            for fold_map in maps[:: math.ceil(len(maps) / FOLDS)]
        ]
        variances, lowest, highest = np.transpose(chances)
        chance = Chance(variances.mean(), lowest.min(), highest.max())
        skill = pooled_skill(spans, hidden, self.blocks, self._whole.cells, chance)
        permissive = np.concatenate([fold_map.permissive_ranks for fold_map in maps])
        if not np.isnan(permissive).all():
            skill = skill._replace(permissive_auc=float(np.nanmean(permissive)))
        return HeldOut(self.folds, maps, skill)

    def fit_of(self, model: Model) -> Skill:
        """How well a model ranks the very deposits that it learned from, among the training's whole sample."""
        training, model = self._whole, model.on(self.ground)
        scores, areas = SortedScores(scores_of(model, training.sample, training.names)), training.sample.areas()
        spans = scores.spans(scores_of(model, training.deposits, training.names), areas)
        chance = Chance.of(self.deposits, 1 - spans.mean(axis=0), self._all_cells, scores.cell_ranks(areas))
        return pooled_skill(spans, np.arange(len(self.deposits)), self.blocks, training.cells, chance)


def scores_of(model: Model, batch: Batch, names: Sequence[str]) -> np.ndarray:
    """As the model's raster stores them, so that the same cells tie. A cell without a score comes last."""
    batch, scores = model.select(batch, names), np.empty(batch.size, model.map_type)
    for start in range(0, batch.size, PIECE):
        scores[start : start + PIECE] = model.predict(batch.take(slice(start, start + PIECE)))[model.score]
    return np.fmax(scores, NO_SCORE, out=scores)


def _with_layers(training: Training, layers: Sequence[int]) -> Training:
    chosen = [training.layers[index] for index in layers]
    return replace(
        training, layers=chosen, deposits=training.deposits.only(layers), sample=training.sample.only(layers)
    )
