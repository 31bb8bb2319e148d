"""The five methods side by side, and their consensus: the mean of their area ranks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Callable, NamedTuple

import numpy as np

from ..belief.fit import PERCENTILE_CLASSES, fit_belief
from ..counting.binning import Distribution
from ..counting.cells import PIECE, Batch, Cells
from ..learning.model import PROBABILITY, Model
from ..learning.success import Ranking
from ..learning.training import Training
from ..regression.logistic import fit_logistic
from ..regression.modified import fit_modified
from ..wofe.fit import Settings, fit_wofe
from ..wofe.graded import mid_ranks

CONSENSUS = "consensus"
DISAGREEMENT = "disagreement"
STEPS = 1000  # of area rank, with half as many again among the best ground


class Options(NamedTuple):
    weights: Settings = Settings()  # its weighting is for modified weights alone
    classes: int = PERCENTILE_CLASSES
    operator: str = "OR"


METHODS: Mapping[str, Callable[[Training, Options], Model]] = {
    "wofe_classic": lambda training, options: fit_wofe(training, replace(options.weights, weighting="classic")).model,
    "wofe_graded": lambda training, options: fit_wofe(training, replace(options.weights, weighting="graded")).model,
    "modifiedwofe": lambda training, options: fit_modified(training, options.weights).model,
    "logisticregression": lambda training, _: fit_logistic(training).model,
    "evidentialbelief": lambda training, options: fit_belief(training, options.classes, options.operator).model,
}


def scores_of(model: Model, batch: Batch) -> np.ndarray:
    """As the method's own raster stores them, so that the same cells tie. A cell without a score comes last."""
    scores = np.empty(batch.size, np.float32 if model.score == PROBABILITY else np.float64)
    for start in range(0, batch.size, PIECE):
        scores[start : start + PIECE] = model.predict(batch.take(slice(start, start + PIECE)))[model.score]
    return np.fmax(scores, 0, out=scores)


class AreaRanks:
    """Turns a map's scores into the share of its area that scores worse, and half of that which ties."""

    def __init__(self, sample: np.ndarray, weights: np.ndarray | None) -> None:
        shares = np.append(np.linspace(0, 1, STEPS), 1 - np.geomspace(1e-5, 0.05, STEPS // 2))
        ranking = Ranking(Distribution(Cells(sample), weights).quantiles(shares))
        self._blocks, self._ranks = ranking.blocks, mid_ranks(ranking.tally(sample, weights)).astype(np.float32)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self._ranks.take(self._blocks(scores))


class Consensus:
    """Every method has one vote. Weights chosen on the deposits would need a cross-validation of their own."""

    def __init__(self, models: Mapping[str, Model], sample: Batch) -> None:
        self.models = models
        self._ranks = [AreaRanks(scores_of(model, sample), sample.weights) for model in models.values()]

    def predict(self, batch: Batch, with_disagreement: bool = False) -> dict[str, np.ndarray]:
        """Each method's score, the mean of their ranks and, if wanted, the ranks' standard deviation."""
        results = {name: scores_of(model, batch) for name, model in self.models.items()}
        ranks = [rank(scores) for rank, scores in zip(self._ranks, results.values())]
        results[CONSENSUS] = mean = mean_rank(ranks)
        if with_disagreement:
            results[DISAGREEMENT] = np.sqrt(mean_rank([(rank - mean) ** 2 for rank in ranks]))
        return results


def mean_rank(ranks: list[np.ndarray]) -> np.ndarray:
    return sum(ranks[1:], ranks[0]) / np.float32(len(ranks))
