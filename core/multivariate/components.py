"""Principal components: the eigenvectors of the layers' covariance or correlation matrix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError

MATRICES = ("correlation", "covariance")
NO_VARIANCE = 1e-12  # as a share of the total, or of a squared mean


class Moments(NamedTuple):
    cells: int
    mean: np.ndarray
    scatter: np.ndarray  # the sums of products of deviations from the mean

    @classmethod
    def of(cls, values: np.ndarray) -> Moments:
        """From one row per layer."""
        deviations = values.astype(float)
        mean = deviations.sum(axis=1) / max(values.shape[1], 1)
        deviations -= mean[:, None]
        return cls(values.shape[1], mean, deviations @ deviations.T)

    def merged(self, other: Moments) -> Moments:
        """Unlike sums of squares, this stays accurate where values are large and vary little."""
        share, shift = other.cells / max(self.cells + other.cells, 1), other.mean - self.mean
        scatter = self.scatter + other.scatter + np.outer(shift, shift) * self.cells * share
        return Moments(self.cells + other.cells, self.mean + shift * share, scatter)


class Components(NamedTuple):
    """A score is Σ loading · (value − mean) / scale. Its variance is the component's eigenvalue."""

    names: Sequence[str]  # of the layers
    cells: int
    mean: np.ndarray
    scale: np.ndarray  # the standard deviation for correlation, and 1 for covariance
    variances: np.ndarray  # largest first
    loadings: np.ndarray  # one row of unit length per component

    @property
    def shares(self) -> np.ndarray:
        return self.variances / self.variances.sum()

    def for_mineral(self, reflects: int, absorbs: int) -> int:
        """The Crósta technique: the component that loads most strongly on both layers, with opposite signs."""
        contrast = -self.loadings[:, reflects] * self.loadings[:, absorbs] * (self.shares > NO_VARIANCE)
        if not contrast.max() > 0:
            raise InputError(
                f"No component sets '{self.names[reflects]}' against '{self.names[absorbs]}'. Choose two other bands."
            )
        return int(contrast.argmax())

    def bright_for(self, component: int, reflects: int, absorbs: int) -> Components:
        """With that component's sign such that the mineral scores high."""
        loadings = self.loadings.copy()
        if loadings[component, reflects] < loadings[component, absorbs]:
            loadings[component] *= -1
        return self._replace(loadings=loadings)

    def scores(self, deviations: np.ndarray, wanted: Sequence[int]) -> np.ndarray:
        """From one row of deviations from the mean per layer. Unlike BLAS, einsum rounds alike in every tile."""
        factors = (self.loadings[list(wanted)] / self.scale).astype(deviations.dtype)
        return np.einsum("kl,l...->k...", factors, deviations)


def fit_components(names: Sequence[str], moments: Moments, matrix: str = "correlation") -> Components:
    """An eigenvector has no sign of its own, so each component's largest loading is made positive."""
    if moments.cells <= len(names):
        raise InputError(
            f"Only {moments.cells} cells have data in all {len(names)} layers. Check that they cover the same ground."
        )
    covariance = moments.scatter / (moments.cells - 1)
    deviation = np.sqrt(np.diag(covariance))
    for name, spread, mean in zip(names, deviation, moments.mean):
        if spread <= NO_VARIANCE * abs(mean):
            raise InputError(f"'{name}' has the same value in every cell that all the layers cover. Leave it out.")
    scale = deviation if matrix == "correlation" else np.ones(len(names))
    variances, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    # Rounding removes what the order of summation left, and lets the first of equal loadings set the sign.
    loadings = vectors.T[::-1].round(10)
    largest = loadings[np.arange(len(names)), np.abs(loadings).argmax(axis=1)]
    loadings *= np.sign(largest)[:, None]
    return Components(names, moments.cells, moments.mean, scale, np.maximum(variances[::-1], 0), loadings)
