"""How much a cell resembles each of a few landmark cells."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..supervised.algebra import product
from ..supervised.examples import relevance
from ..supervised.model import numbers

VARIANCE = 4.0  # of the logit, for each kernel


class Kernel:
    """k(x, l) = 4·exp(−‖scales · (x − l)‖), for each landmark l. Features are rows, and cells columns.

    `mean` and `variance` are those of each feature over the training ground.
    """

    def __init__(self, scales: np.ndarray, landmarks: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> None:
        self.scales, self.landmarks, self.mean, self.variance = scales, landmarks, mean, variance
        scaled = landmarks.T * scales
        # ‖x − l‖² = −2 l·x + ‖l‖² + ‖x‖² is then one matrix product.
        self._terms = np.column_stack([-2 * scaled, (scaled**2).sum(axis=1), np.ones(len(scaled))])

    @classmethod
    def of(cls, deposits: np.ndarray, weights: np.ndarray, ground: np.ndarray, landmarks: np.ndarray) -> Kernel:
        """Scaled so that two cells of ground are typically a distance of 1 apart. `landmarks` index both in turn."""
        mean, variance = ground.mean(axis=1, dtype=float), ground.var(axis=1, dtype=float)
        scales = relevance(deposits, weights, ground)
        scales /= np.sqrt(2 * np.sum(scales**2 * np.maximum(variance, 1 / ground.shape[1]))) or 1
        return cls(scales, np.hstack([deposits, ground])[:, landmarks].astype(float).round(5), mean, variance)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """A row for each landmark."""
        columns = np.ones((len(features) + 2, features.shape[1]))
        scaled = np.multiply(features, self.scales[:, None], out=columns[:-2])
        columns[-1] = np.einsum("ij,ij->j", scaled, scaled)
        values = product(self._terms, columns)
        np.sqrt(np.abs(values, out=values), out=values)  # rounding can leave a square just below 0
        return np.exp(np.subtract(np.float32(np.log(VARIANCE)), values, out=values), out=values)

    def contributions(self, features: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Each feature's part in Σ effects·k, against ground at the mean squared distance from each landmark.

        The squared distance is a sum over features. So each takes the same share of the change in k as of the change
        in that sum, and the parts add up exactly (they are integrated gradients).
        """
        cells, landmarks = features * self.scales[:, None], self.landmarks * self.scales[:, None]
        departure = cells - (self.mean * self.scales)[:, None]
        excess = cells**2 - ((self.mean**2 + self.variance) * self.scales**2)[:, None]
        usual = (self.scales**2 @ ((self.landmarks - self.mean[:, None]) ** 2 + self.variance[:, None]))[:, None]
        change = excess.sum(axis=0) - 2 * landmarks.T @ departure
        change[np.abs(change) < 1e-9] = 1e-9
        slopes = VARIANCE * (np.exp(-np.sqrt(np.abs(usual + change))) - np.exp(-np.sqrt(usual))) / change
        slopes *= effects[:, None]
        return excess * slopes.sum(axis=0) - 2 * departure * (landmarks @ slopes)

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name).tolist() for name in ("scales", "landmarks", "mean", "variance")}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], features: int, landmarks: int) -> Kernel:
        scales, mean, variance = (numbers(stored[name], features) for name in ("scales", "mean", "variance"))
        if np.any(variance < 0):
            raise ValueError("a variance is below 0")
        return cls(scales, numbers(stored["landmarks"], features, landmarks), mean, variance)
