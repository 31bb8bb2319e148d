"""An exact `searchsorted` for millions of values against few edges, by table look-up."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import numpy as np

TABLE_BITS = 16
WORTH_A_TABLE = 4096  # values
WORTH_COMPARING = 4  # edges

Searcher = Callable[[np.ndarray], np.ndarray]


class Search:
    """Gives each value `outcomes[i]`, where `i` edges lie strictly below it. By default the outcome is `i` itself.

    Outcomes come in the smallest unsigned type that has room for one more. NaN gets an arbitrary one.
    """

    def __init__(self, edges: np.ndarray, outcomes: np.ndarray | None = None) -> None:
        self.edges = np.asarray(edges, float)
        self._counting = outcomes is None
        outcomes = np.arange(len(self.edges) + 1) if outcomes is None else outcomes
        self.outcomes = outcomes.astype(np.min_scalar_type(int(outcomes.max()) + 1))
        self._by_type: dict[np.dtype, Searcher] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Search, (self.edges, None if self._counting else self.outcomes)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if values.size < WORTH_A_TABLE or (values.dtype.kind != "f" and values.itemsize == 8):
            return self._bisect(values)
        if values.dtype not in self._by_type:
            self._by_type[values.dtype] = self._prepare(values.dtype)
        return self._by_type[values.dtype](np.ascontiguousarray(values).ravel()).reshape(values.shape)

    def _bisect(self, values: np.ndarray) -> np.ndarray:
        return self.outcomes[np.searchsorted(self.edges, values)]

    def _prepare(self, dtype: np.dtype) -> Searcher:
        edges, passed = _in_type(self.edges, dtype)
        outcomes = self.outcomes[passed : passed + len(edges) + 1]
        if len(edges) <= WORTH_COMPARING:
            return lambda values: _compare(values, edges, outcomes)
        if dtype.kind == "f" and _fence_integers(self.edges):
            return partial(_as_integers, self._prepare(np.dtype(np.int32)), _Buckets(edges, outcomes))
        if dtype.itemsize > 2:
            return _Buckets(edges, outcomes)
        bits = np.dtype(f"u{dtype.itemsize}")
        table = self._bisect(np.arange(256**dtype.itemsize, dtype=bits).view(dtype))
        return lambda values: table.take(values.view(bits), mode="clip")


def _in_type(edges: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, int]:
    """The edges rounded down into the values' type, and how many were dropped for lying below all its values."""
    if dtype.kind == "f":
        with np.errstate(over="ignore", under="ignore"):
            rounded = edges.astype(dtype)
            return np.where(rounded > edges, np.nextafter(rounded, dtype.type(-np.inf)), rounded), 0
    limits = np.iinfo(dtype)
    return np.floor(edges[(edges >= limits.min) & (edges < limits.max)]).astype(dtype), int(np.sum(edges < limits.min))


def _fence_integers(edges: np.ndarray) -> bool:
    """Whether most edges come in pairs that pick out one whole number, as they do for class codes."""
    pairs = (np.nextafter(edges[:-1], np.inf) == edges[1:]) & (edges[1:] == np.round(edges[1:]))
    return bool(3 * np.count_nonzero(pairs) > len(edges) and np.abs(edges).max() < 1 << 24)


def _as_integers(of_integers: Searcher, of_floats: Searcher, values: np.ndarray) -> np.ndarray:
    """Such edges would leave every float to be compared, whereas integers need only the table."""
    with np.errstate(invalid="ignore"):
        integers = values.astype(np.int32)
    result = of_integers(integers)
    others = np.flatnonzero(integers.astype(values.dtype) != values)
    result[others] = of_floats(values[others])
    return result


def _compare(values: np.ndarray, edges: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    result = np.full(values.shape, outcomes[0])
    for edge, step in zip(edges, np.diff(outcomes)):  # unsigned steps wrap round, and so come out right
        above = (values > edge).view(np.uint8)
        result += above if step == 1 else np.multiply(above, step, dtype=result.dtype)
    return result


class _Buckets:
    """A number's leading bits place it in one of 65,536 buckets across the edges' range.

    Most buckets hold no edge, so a table has the answer. Only values that share a bucket with an edge are compared.
    """

    def __init__(self, edges: np.ndarray, outcomes: np.ndarray) -> None:
        self.edges, self.outcomes = edges, outcomes
        self.is_float = edges.dtype.kind == "f"
        self.signed = bool(edges[0] <= 0)
        low, high = self._ordinals(edges[[0, -1]]).tolist()
        self.shift = max((high - low).bit_length() - TABLE_BITS, 2 if self.is_float else 0)
        self.first = int(self._buckets(edges[:1])[0]) - 1

        edge_buckets = self._buckets(edges) - self.first
        with np.errstate(over="ignore", under="ignore"):
            just_above = np.nextafter(edges, edges.dtype.type(np.inf)) if self.is_float else edges + 1
        self.passed = np.searchsorted(edge_buckets, np.arange(edge_buckets[-1] + 2)).astype(
            np.min_scalar_type(len(edges) + 1)
        )
        self.table = outcomes[self.passed]
        self.unsure = np.iinfo(outcomes.dtype).max
        split = edge_buckets[self._buckets(just_above) - self.first == edge_buckets]
        self.table[split] = self.unsure
        self.exact = not split.size

    def _ordinals(self, values: np.ndarray) -> np.ndarray:
        """Integers in the order of the values. Round floats give round integers."""
        if not self.is_float:
            return values.astype(np.int64)
        bits = values.view(f"i{values.itemsize}")
        if not self.signed:
            return bits  # negative values are out of order, but all below the first edge
        sign = bits >> (8 * values.itemsize - 1)
        ordinals = bits & np.iinfo(bits.dtype).max
        ordinals ^= sign
        ordinals -= sign
        return ordinals

    def _buckets(self, values: np.ndarray) -> np.ndarray:
        """Rounded up, so that a round edge closes its bucket and needs no comparison."""
        buckets = self._ordinals(values)
        if self.shift:
            buckets = buckets + ((1 << self.shift) - 1)
            buckets >>= self.shift
        return buckets

    def __call__(self, values: np.ndarray) -> np.ndarray:
        buckets = self._buckets(values)
        buckets -= self.first
        result = self.table.take(buckets, mode="clip")
        if not self.exact:
            unsure = np.flatnonzero(result == self.unsure)
            result[unsure] = self._settle(values[unsure], self.passed.take(buckets[unsure], mode="clip"))
        return result

    def _settle(self, values: np.ndarray, passed: np.ndarray) -> np.ndarray:
        """Step past the bucket's first edge, and bisect only where the next one lies below the value too."""
        passed += values > self.edges.take(passed, mode="clip")
        crowded = np.flatnonzero(values > self.edges.take(passed, mode="clip"))
        passed[crowded] = np.searchsorted(self.edges, values[crowded])
        return self.outcomes.take(passed)
