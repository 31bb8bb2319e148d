"""Held-out skill. Every method is refitted from scratch in every fold, on a sample of the cells."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any, Callable, NamedTuple

import numpy as np

from ..counting.cells import Batch
from ..errors import InputError
from ..learning.success import Ranking, SuccessCurve
from ..learning.training import Layer, Training
from .consensus import CONSENSUS, METHODS, AreaRanks, Options, mean_rank, scores_of
from .folds import Folds
from .skill import Skill, margin

CELLS_PER_LAYER_TRIAL = 20_000
NO_LAYER = -1

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # `map`, or a job's


class _Scored(NamedTuple):
    """One fold's map: its scores or ranks at the sample's cells and at the held-out deposits."""

    cells: np.ndarray
    deposits: np.ndarray

    def spans(self, weights: np.ndarray | None) -> np.ndarray:
        """For each deposit, the shares of the area that score better than it, and better or the same."""
        ranking = Ranking(self.deposits)
        area = ranking.tally(self.cells, weights)
        block = ranking.blocks(self.deposits)
        better = (area.sum() - np.cumsum(area))[block]
        return np.array([better, better + area[block]]) / area.sum()


@dataclass(frozen=True)
class Trial:
    training: Training  # only its deposits and its sample are used
    folds: Folds
    blocks: np.ndarray  # per deposit, for the intervals
    methods: Sequence[str]
    options: Options

    def skills(self, mapper: Mapper = map) -> dict[str, Skill]:
        """A held-out deposit scores its area rank in its own fold's map."""
        return self._run([NO_LAYER], mapper)[0]

    def gains(self, seed: int, mapper: Mapper = map) -> list[dict[str, Any]]:
        """Per layer and method, the held-out skill that is lost without the layer. It takes a smaller sample."""
        sample, layers = self.training.sample, self.training.layers
        kept = np.sort(np.random.default_rng(seed).permutation(sample.size)[:CELLS_PER_LAYER_TRIAL])
        training = replace(self.training, sample=sample.take(kept))
        trial = replace(
            self, training=training, folds=self.folds._replace(barred_cells=self.folds.barred_cells[:, kept])
        )
        whole, *lacking = trial._run([NO_LAYER, *range(len(layers))], mapper)
        return [
            {"layer": layer.name, "method": method, **_gain(whole[method], skill)}
            for layer, skills in zip(layers, lacking)
            for method, skill in skills.items()
        ]

    def _run(self, left_out: Sequence[int], mapper: Mapper) -> list[dict[str, Skill]]:
        fitter = _Fitter.of(self)
        fitted = mapper(fitter.fit, product(left_out, range(self.folds.rounds), self.methods))
        results = []
        for _ in left_out:
            spans = {name: np.empty((2, len(self.blocks))) for name in (*self.methods, CONSENSUS)}
            for fold in range(self.folds.rounds):
                own, ranks = zip(*islice(fitted, len(self.methods)))
                consensus = _Scored(*(mean_rank(list(part)) for part in zip(*ranks))).spans(fitter.cells.weights)
                for name, found in zip(spans, (*own, consensus)):
                    spans[name][:, self.folds.deposits == fold] = found
            results.append({name: self._pooled(*found) for name, found in spans.items()})
        return results

    def _pooled(self, start: np.ndarray, end: np.ndarray) -> Skill:
        """Each deposit is found evenly across the ground that ties with it, which is at least its own cell."""
        cells = self.training.cells
        width = np.maximum(end - start, 1 / cells)
        start = np.clip((start + end - width) / 2, 0, 1 - width)
        knots, at = np.unique(np.concatenate([start, start + width, [0, 1]]), return_inverse=True)
        density = np.cumsum(np.bincount(at, np.concatenate([1 / width, -1 / width, [0, 0]])))[:-1]
        curve = SuccessCurve(np.diff(knots) * cells, np.maximum(density, 0) * np.diff(knots))
        # The deposits' own cells rank among themselves at chance, and the ROC leaves them out.
        hosts = len(start) / cells
        roc_auc = min(max((curve.auc - hosts / 2) / (1 - hosts), 0), 1) if hosts < 1 else math.nan
        return Skill(curve, 1 - start - width / 2, self.blocks, roc_auc)


def _gain(whole: Skill, lacking: Skill) -> Mapping[str, float]:
    gain, half = whole.auc - lacking.auc, margin(whole.ranks - lacking.ranks, whole.blocks)
    capture = whole.curve.capture(0.1) - lacking.curve.capture(0.1)
    return {"auc_gain": gain, "gain_low": gain - half, "gain_high": gain + half, "capture_10_gain": capture}


class _Fitter(NamedTuple):
    """`fit` is a pure, picklable task: it fits one method in one fold, and scores what the fold held out."""

    layers: Sequence[Layer]
    cells: Batch
    deposits: Batch
    cell_km2: float
    unit_km2: float
    folds: Folds
    options: Options

    @classmethod
    def of(cls, trial: Trial) -> _Fitter:
        training, areas = trial.training, trial.training.sample.areas()
        # Where the sampled cells all stand for the same area, they can be large cells without weights: much quicker.
        cells = Batch(training.sample.layers, areas if np.ptp(areas) else None)
        cell_km2 = training.cells * training.cell_km2 / cells.total_area()
        return cls(training.layers, cells, training.deposits, cell_km2, training.unit_km2, trial.folds, trial.options)

    def fit(self, task: tuple[int, int, str]) -> tuple[np.ndarray, _Scored]:
        scored = self._score(*task)
        ranks = AreaRanks(scored.cells, self.cells.weights)
        return scored.spans(self.cells.weights), _Scored(*map(ranks, scored))

    def _score(self, left_out: int, fold: int, method: str) -> _Scored:
        used, held = [index for index in range(len(self.layers)) if index != left_out], self.folds.deposits == fold
        if not used:
            return _Scored(np.zeros(self.cells.size), np.zeros(held.sum()))
        cells, deposits = (
            Batch([both.layers[at] for at in used], both.weights) for both in (self.cells, self.deposits)
        )
        examples, ground = (own.take(index) for own, index in zip((deposits, cells), self.folds.trained_on(fold)))
        layers = [_within(self.layers[index], own.known()) for index, own in zip(used, ground.layers)]
        try:
            training = Training.in_memory(layers, ground, examples, self.cell_km2, self.unit_km2)
            model = METHODS[method](training, self.options)
        except InputError as error:
            raise InputError(f"Cannot fit {method} without the deposits of fold {fold + 1}. {error}") from None
        return _Scored(scores_of(model, cells), scores_of(model, deposits.take(held)))


def _within(layer: Layer, known: np.ndarray) -> Layer:
    """Not even a layer's range may come from the held-out ground."""
    low, high = (float(known.min()), float(known.max())) if known.size else (math.nan, math.nan)
    return layer._replace(low=low, high=high)
