"""Ordinary kriging from the nearest samples."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .variogram import Variogram

NUMBERS_AT_ONCE = 1 << 20
ON_SAMPLE = 1e-6  # m


@dataclass(frozen=True)
class OrdinaryKriging:
    """The estimate is Σ λᵢ zᵢ and its variance Σ λᵢ γᵢ₀ + μ, where Σⱼ λⱼ γᵢⱼ + μ = γᵢ₀ and Σ λ = 1.

    The system is inverted once for all the places that share their nearest samples.
    """

    tree: Any  # of the samples' stretched positions
    values: np.ndarray
    variogram: Variogram
    compass: np.ndarray
    neighbours: int

    @classmethod
    def of(
        cls, positions: np.ndarray, values: np.ndarray, variogram: Variogram, compass: np.ndarray, neighbours: int
    ) -> OrdinaryKriging:
        from scipy.spatial import cKDTree

        tree = cKDTree(variogram.stretched(positions, compass))
        return cls(tree, values, variogram, compass, min(neighbours, len(values)))

    def estimate(self, places: np.ndarray) -> np.ndarray:
        """Two rows: the estimates and their standard deviations."""
        places = self.variogram.stretched(places, self.compass)
        if self.neighbours == len(self.values):
            return self._from_all(places)
        return self._in_portions(places, skip=0)

    def left_out(self, samples: np.ndarray) -> np.ndarray:
        """The estimate at each of those samples from the others."""
        if self.neighbours < len(self.values):
            return self._in_portions(self.tree.data[samples], skip=1)[0]
        # One inverse gives them all (Dubrule 1983, Mathematical Geology 15).
        inverse = self._inverses(self.tree.data[None])[0, :-1, :-1]
        return (self.values - inverse @ self.values / np.diag(inverse))[samples]

    def _from_all(self, places: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        inverse, results = self._inverses(self.tree.data[None])[0], []
        for part in np.array_split(places, len(places) * len(inverse) // NUMBERS_AT_ONCE + 1):
            targets = self._targets(cdist(part, self.tree.data))
            results.append(self._results(targets @ inverse, targets, self.values))
        return np.hstack(results)

    def _in_portions(self, places: np.ndarray, skip: int) -> np.ndarray:
        portions = len(places) * (self.neighbours + 1) ** 2 // NUMBERS_AT_ONCE + 1
        return np.hstack([self._from_nearest(part, skip) for part in np.array_split(places, portions)])

    def _from_nearest(self, places: np.ndarray, skip: int) -> np.ndarray:
        nearest = self.tree.query(places, self.neighbours + skip)[1].reshape(len(places), self.neighbours + skip)
        nearest = np.sort(nearest[:, skip:].astype(np.int32), axis=1)
        _, firsts, shared = np.unique(nearest.view(f"V{4 * self.neighbours}").ravel(), True, True)
        inverses = self._inverses(self.tree.data[nearest[firsts]])
        targets = self._targets(_distances(self.tree.data[nearest], places[:, None]))
        return self._results((inverses[shared] @ targets[..., None])[..., 0], targets, self.values[nearest])

    def _inverses(self, positions: np.ndarray) -> np.ndarray:
        """For each set of samples. γ is divided by the total sill, so that the unit doesn't spoil the matrix."""
        count = positions.shape[1]
        systems = np.ones((len(positions), count + 1, count + 1))
        systems[:, :-1, :-1] = self.variogram.at(_distances(positions[:, None], positions[:, :, None]))
        systems[:, :-1, :-1] /= self.variogram.total
        systems[:, -1, -1] = 0
        return np.linalg.inv(systems)

    def _targets(self, distances: np.ndarray) -> np.ndarray:
        """The right-hand sides."""
        distances[distances < ON_SAMPLE] = 0
        return np.column_stack([self.variogram.at(distances) / self.variogram.total, np.ones(len(distances))])

    def _results(self, weights: np.ndarray, targets: np.ndarray, values: np.ndarray) -> np.ndarray:
        variances = np.maximum(np.sum(weights * targets, axis=1), 0) * self.variogram.total
        return np.array([np.sum(weights[:, :-1] * values, axis=1), np.sqrt(variances)])


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Axis by axis, which is several times quicker than a norm over so short an axis."""
    return np.sqrt(sum((first[..., axis] - second[..., axis]) ** 2 for axis in range(first.shape[-1])))
