"""The deposits and the cells of ground that a learner sees, and how much each counts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..counting.cells import Batch
from ..learning.training import Training
from .encoding import even_sample

MOST_DEPOSITS = 4000  # beyond which a random sample of them serves
WEIGHT_LIMIT = 4  # times that of a typical deposit, either way


class Examples(NamedTuple):
    """The ground is not known to be barren. It is a fair sample, and a deposit is so rare that it hardly matters."""

    deposits: Batch
    ground: Batch
    deposit_weights: np.ndarray  # with a mean of 1

    @classmethod
    def of(cls, training: Training, cells: int) -> Examples:
        """With that many cells of ground, or one for each deposit if that is more."""
        chosen = np.sort(np.random.default_rng(0).permutation(training.deposit_count)[:MOST_DEPOSITS])
        given = training.deposit_weights
        weights = np.ones(len(chosen)) if given is None else tempered(given[chosen])
        return cls(training.deposits.take(chosen), even_sample(training.sample, max(cells, len(chosen))), weights)

    def labels(self) -> np.ndarray:
        """1 for each deposit, and then 0 for each cell."""
        return np.repeat([1, 0], [self.deposits.size, self.ground.size])

    def weights(self, ground_ratio: float) -> np.ndarray:
        """For `labels`. The cells together weigh `ground_ratio` times as much as the deposits."""
        each = ground_ratio * self.deposits.size / self.ground.size
        return np.append(self.deposit_weights, np.full(self.ground.size, each))


def tempered(weights: np.ndarray) -> np.ndarray:
    """Tonnages span orders of magnitude, and one giant would be the whole model. So their roots count, clipped."""
    logarithms = np.log(weights)
    roots = np.clip(np.exp((logarithms - logarithms.mean()) / 2), 1 / WEIGHT_LIMIT, WEIGHT_LIMIT)
    return roots / roots.mean()


def relevance(deposits: np.ndarray, weights: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Per feature (rows), how much the deposits differ from the ground: in their mean m and in their spread s.

    |m_d − m| / s + |ln((s_d + 0.3 s) / (1.3 s))| / 2 + 0.1, and 0 for a feature that never varies.
    """
    deposit_mean = np.average(deposits, axis=1, weights=weights)
    deposit_spread = np.sqrt(np.average((deposits - deposit_mean[:, None]) ** 2, axis=1, weights=weights))
    # The sample of the ground can miss a tiny class that holds deposits: it then counts as one cell.
    varies = np.ptp(np.hstack([deposits, ground]), axis=1) > 0
    spread = np.maximum(ground.std(axis=1, dtype=float), ground.shape[1] ** -0.5)
    shift = np.abs(deposit_mean - ground.mean(axis=1, dtype=float)) / spread
    return varies * (shift + np.abs(np.log((deposit_spread + 0.3 * spread) / (1.3 * spread))) / 2 + 0.1)
