"""Turning a layer's values into codes: 0 to `size` − 1 for its classes or ranges, and `size` for missing."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..wording import distinct_numbers
from .cells import Cells, tally
from .search import Search


class Binning(ABC):
    size: int
    _search: Search

    def _codes_of(self, values: np.ndarray) -> np.ndarray:
        return self._search(values)

    def codes(self, cells: Cells) -> np.ndarray:
        codes = self._codes_of(cells.values)
        if cells.missing is not None:
            # Missing is the largest code, and this is many times quicker than a masked assignment.
            np.maximum(codes, np.multiply(cells.missing.view(np.uint8), self.size, dtype=codes.dtype), out=codes)
        return codes

    def tally(self, cells: Cells, weights: np.ndarray | None = None) -> np.ndarray:
        """The area of each code."""
        if cells.values.dtype != np.uint8 or cells.missing is not None or not cells.values.size:
            return tally(self.codes(cells), self.size + 1, weights)
        values = np.arange(int(cells.values.max()) + 1)  # bytes can be counted first, and only the totals coded
        return tally(self._search(values), self.size + 1, tally(cells.values, len(values), weights))

    @abstractmethod
    def labels(self) -> list[str]: ...

    @abstractmethod
    def describe(self) -> list[dict[str, Any]]:
        """The `class`, `label`, `lower` and `upper` columns of a table, one row per code."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> Binning:
        if "edges" in stored:
            return Ranges(stored["edges"])
        return Classes(stored["classes"], dict(zip(stored["classes"], stored["names"])))


class Ranges(Binning):
    """Ranges of a measurement. Each includes its upper edge, and the first and last are open-ended."""

    def __init__(self, edges: Sequence[float] | np.ndarray) -> None:
        self.edges = _increasing(edges)
        self.size = len(self.edges) + 1
        self._search = Search(self.edges)

    def labels(self) -> list[str]:
        texts = distinct_numbers(self.edges.tolist())
        if not texts:
            return ["all values"]
        return [f"≤ {texts[0]}", *(f"{low}–{high}" for low, high in zip(texts, texts[1:])), f"> {texts[-1]}"]

    def describe(self) -> list[dict[str, Any]]:
        bounds = [None, *self.edges.tolist(), None]
        return [
            {"class": code + 1, "label": label, "lower": bounds[code], "upper": bounds[code + 1]}
            for code, label in enumerate(self.labels())
        ]

    def to_json(self) -> dict[str, Any]:
        return {"edges": self.edges.tolist()}


class Classes(Binning):
    """Each listed value is a class. Any other value counts as missing."""

    def __init__(self, values: Sequence[float] | np.ndarray, names: Mapping[Any, str] | None = None) -> None:
        self.values = _increasing(values)
        self.size = len(self.values)
        self.names = names or {}
        self._whole = bool(np.all((self.values == np.round(self.values)) & (np.abs(self.values) < 2**31 - 1)))
        outcomes = np.full(2 * self.size + 1, self.size)
        outcomes[1::2] = np.arange(self.size)
        self._search = Search(np.column_stack([just_below(self.values), self.values]).ravel(), outcomes)
        are_bytes = self._whole and 0 < self.size < 255 and self.values[0] >= 0 and self.values[-1] <= 255
        self._are_a_run_of_bytes = are_bytes and np.ptp(self.values) == self.size - 1

    def _codes_of(self, values: np.ndarray) -> np.ndarray:
        if values.dtype == np.uint8 and self._are_a_run_of_bytes:  # as in most maps, and ten times quicker
            codes = values - np.uint8(self.values[0])  # lower values wrap round
            return codes if codes.max(initial=0) <= self.size else np.minimum(codes, np.uint8(self.size))
        return self._search(values)

    def labels(self) -> list[str]:
        return [str(self.names.get(value) or _plain(value)) for value in self.values.tolist()]

    def describe(self) -> list[dict[str, Any]]:
        return [
            {"class": int(value) if self._whole else code + 1, "label": label, "lower": value, "upper": value}
            for code, (value, label) in enumerate(zip(self.values.tolist(), self.labels()))
        ]

    def to_json(self) -> dict[str, Any]:
        return {"classes": self.values.tolist(), "names": self.labels()}


def just_below(values: np.ndarray) -> np.ndarray:
    """The edges that make `x ≤ edge` mean `x < value`."""
    return np.nextafter(np.asarray(values, float), -np.inf)


class Distribution:
    """The distinct values of a sample, with the area that each stands for."""

    def __init__(self, cells: Cells, weights: np.ndarray | None = None) -> None:
        if weights is None or not weights.size or weights.min() == weights.max():
            values, counts = _value_counts(cells.known())
            self.areas = counts * (1.0 if weights is None else weights.max(initial=0))
        else:
            values, index = np.unique(cells.known(), return_inverse=True)
            self.areas = np.bincount(index, weights[cells.present()], len(values))
        self.values = values.astype(float)

    def quantiles(self, shares: np.ndarray, descending: bool = False) -> np.ndarray:
        """For each share, the first value that takes in at least that much of the area. Each occurs in the sample."""
        order = slice(None, None, -1 if descending else 1)
        reached = np.cumsum(self.areas[order])
        if not reached.size:
            return np.empty(0)
        return self.values[order][np.searchsorted(reached, np.asarray(shares) * reached[-1] * (1 - 1e-12))]

    def cutoffs(self, count: int, descending: bool = False) -> np.ndarray:
        """Sorted values that end `count` equal areas, or every value where there are no more. Ties stay together."""
        if len(self.values) <= count:
            return self.values
        return np.unique(self.quantiles(np.arange(1, count + 1) / count, descending))


def _value_counts(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if values.dtype != np.uint8:
        return np.unique(values, return_counts=True)
    counts = np.bincount(values)  # numpy is slow to sort bytes
    return np.flatnonzero(counts), counts[counts > 0]


def _increasing(values: Sequence[float] | np.ndarray) -> np.ndarray:
    result = np.asarray(values, float)
    if result.ndim != 1 or not np.isfinite(result).all() or np.any(result[1:] <= result[:-1]):
        raise ValueError("class values and edges must be finite and increasing")
    return result


def _plain(value: float) -> str:
    return str(int(value)) if value.is_integer() else f"{value:.7g}"
