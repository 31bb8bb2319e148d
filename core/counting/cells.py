"""Raster cells in memory: one layer's `Cells`, and a `Batch` of the same cells in every layer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

PIECE = 1 << 16  # cells that a model can score within the processor's cache


class Cells(NamedTuple):
    """Values in their stored type, which is often much quicker to work on than floats."""

    values: np.ndarray
    missing: np.ndarray | None = None  # None where nothing is missing. The values under it mean nothing.

    @classmethod
    def of(cls, values: Any) -> Cells:
        """From an array in which NaN or a mask marks what is missing."""
        data = np.ma.getdata(values)
        missing = np.ma.getmaskarray(values) | ~np.isfinite(data)
        return cls(data.view(np.uint8) if data.dtype == bool else data, missing if missing.any() else None)

    @classmethod
    def join(cls, parts: Sequence[Cells]) -> Cells:
        values = np.concatenate([part.values for part in parts])
        if all(part.missing is None for part in parts):
            return cls(values)
        return cls(values, np.concatenate([~part.present() for part in parts]))

    def present(self) -> np.ndarray:
        return np.ones(self.values.shape, bool) if self.missing is None else ~self.missing

    def known(self) -> np.ndarray:
        """The values that are not missing, flat."""
        return self.values.ravel() if self.missing is None else self.values[~self.missing]

    def floats(self, dtype: Any = None) -> np.ndarray:
        """A copy with NaN where missing, by default in the smallest float type that holds the values exactly."""
        result = self.values.astype(dtype or np.result_type(self.values.dtype, np.float32))
        if self.missing is not None:
            np.copyto(result, np.nan, where=self.missing)
        return result

    def take(self, index: Any) -> Cells:
        return Cells(self.values[index], None if self.missing is None else self.missing[index])

    def ravel(self) -> Cells:
        return Cells(self.values.ravel(), None if self.missing is None else self.missing.ravel())


class Batch(NamedTuple):
    """Some cells, flat, with one `Cells` per evidence layer."""

    layers: Sequence[Cells]
    weights: np.ndarray | None = None  # the ground that each stands for, in raster cells; None for one each
    places: np.ndarray | None = None  # the row and column of each on the grid, where they are needed

    @classmethod
    def join(cls, parts: Sequence[Batch]) -> Batch:
        layers = [Cells.join(cells) for cells in zip(*(part.layers for part in parts))]
        if all(part.weights is None for part in parts):
            return cls(layers)
        return cls(layers, np.concatenate([part.areas() for part in parts]))

    @property
    def size(self) -> int:
        return self.layers[0].values.size

    def areas(self) -> np.ndarray:
        return np.ones(self.size) if self.weights is None else self.weights

    def total_area(self) -> float:
        return float(self.size if self.weights is None else self.weights.sum())

    def take(self, index: Any) -> Batch:
        weights = None if self.weights is None else self.weights[index]
        places = None if self.places is None else self.places[index]
        return Batch([cells.take(index) for cells in self.layers], weights, places)

    def only(self, layers: Sequence[int]) -> Batch:
        """The same cells in some of the layers."""
        return self._replace(layers=[self.layers[index] for index in layers])


def area_where(chosen: np.ndarray | None, weights: np.ndarray | None) -> float:
    """The area of the chosen cells, in raster cells. None chooses none."""
    if chosen is None:
        return 0.0
    return float(np.count_nonzero(chosen) if weights is None else weights[chosen].sum())


def tally(codes: np.ndarray, size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The area of each code from 0 to `size` − 1."""
    codes = codes.ravel()
    if weights is None and codes.dtype == np.uint8 and codes.size > 1 << 17:
        # Counting neighbours in pairs halves the work.
        even = codes.size & ~1
        pairs = np.bincount(codes[:even].view(np.uint16), minlength=256 * size).reshape(size, 256)[:, :size]
        return (pairs.sum(0) + pairs.sum(1) + np.bincount(codes[even:], minlength=size)).astype(float)
    return np.bincount(codes, weights, size).astype(float)
