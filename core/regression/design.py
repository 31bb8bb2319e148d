"""The design matrix, in pieces and without indicator columns, and the likelihood's sums over it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..counting.cells import Batch
from .groups import ClassGroup, group_classes
from .terms import Classed, Term

PIECE_VALUES, SHORTEST_PIECE = 1 << 18, 1 << 12  # what fits the processor's cache
UNTHREADED, SHORTEST_BLOCK = 1 << 18, 256  # multiplications that BLAS does without starting threads


class Rows(NamedTuple):
    columns: np.ndarray  # ones, then each term with a slope, by cell
    codes: list[np.ndarray]  # of each `ClassGroup`
    weights: np.ndarray | None


class Sums(NamedTuple):
    """Σ a·ln(1 + e^η) with its first and second derivatives: Σ a·P·x and Σ a·P(1 − P)·xxᵀ."""

    value: float
    gradient: np.ndarray
    hessian: np.ndarray

    def plus(self, other: Sums) -> Sums:
        return Sums(self.value + other.value, self.gradient + other.gradient, self.hessian + other.hessian)


class VarianceTables(NamedTuple):
    """The terms of xᵀΣx, ready to look up."""

    slopes: np.ndarray
    slopes_by_code: list[np.ndarray]
    by_code: list[np.ndarray]
    by_pair: list[np.ndarray]


class Design:
    """`effects`, here and elsewhere, are the intercept and then each term's slots. The logit η is linear in them."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        ends = np.cumsum([1, *(term.slots for term in terms)]).tolist()
        self.size = ends[-1]
        self.slots = [slice(start, stop) for start, stop in zip(ends, ends[1:])]
        self._groups = group_classes(terms, self.slots)
        sloped = [slots.start for slots, term in zip(self.slots, terms) if not isinstance(term, Classed)]
        self._sloped = [0, *sloped]

    def rows(self, batch: Batch) -> Rows:
        columns = np.empty((len(self._sloped), batch.size))
        columns[0] = 1
        unwritten = iter(columns[1:])
        for term, cells in zip(self.terms, batch.layers):
            if not isinstance(term, Classed):
                term.write(cells, next(unwritten))
        return Rows(columns, [group.codes(batch) for group in self._groups], batch.weights)

    def pieces(self, batch: Batch) -> Iterator[Rows]:
        length = max(PIECE_VALUES // (len(self._sloped) + len(self._groups)), SHORTEST_PIECE)
        # Each piece fills a table for every pair of groups, which must not take longer than its cells do.
        length = max([length, *(first.size * second.size for first, second in combinations(self._groups, 2))])
        return (self.rows(batch.take(slice(start, start + length))) for start in range(0, batch.size, length))

    def logit(self, effects: np.ndarray, rows: Rows) -> np.ndarray:
        logit = np.einsum("i,ij->j", effects[self._sloped], rows.columns)
        for group, codes in zip(self._groups, rows.codes):
            logit += group.spread(effects).take(codes, mode="clip")
        return logit

    def variance_tables(self, covariance: np.ndarray) -> VarianceTables:
        by_code = [group.spread(covariance) for group in self._groups]
        return VarianceTables(
            covariance[np.ix_(self._sloped, self._sloped)],
            [2 * table[:, self._sloped].T for table in by_code],
            [group.spread(table.T).diagonal().copy() for group, table in zip(self._groups, by_code)],
            [2 * second.spread(table.T).T.ravel() for (_, table), (second, _) in self._pairs(by_code)],
        )

    def variance(self, tables: VarianceTables, rows: Rows) -> np.ndarray:
        """Of the logit: xᵀΣx."""
        product = _times(tables.slopes, rows.columns)
        for table, codes in zip(tables.slopes_by_code, rows.codes):
            product += table.take(codes, axis=1)
        variance = np.einsum("ij,ij->j", product, rows.columns)
        for table, codes in zip(tables.by_code, rows.codes):
            variance += table.take(codes, mode="clip")
        for table, codes in zip(tables.by_pair, self._pair_codes(rows)):
            variance += table.take(codes, mode="clip")
        return variance

    def _pairs(self, items: Sequence[Any]) -> Iterator[tuple[tuple[ClassGroup, Any], tuple[ClassGroup, Any]]]:
        """Every two groups, each with its item."""
        return combinations(zip(self._groups, items), 2)

    def _pair_codes(self, rows: Rows) -> Iterator[np.ndarray]:
        """Each is good only until the next, which reuses its memory."""
        codes = np.empty(rows.columns.shape[1], np.intp)
        for (_, first), (group, second) in self._pairs(rows.codes):
            yield np.add(np.multiply(first, group.size, out=codes), second, out=codes)

    def values(self, several: Sequence[np.ndarray], batch: Batch) -> np.ndarray:
        """`Sums.value` alone, for each of several sets of effects."""
        totals = np.zeros(len(several))
        for rows in self.pieces(batch):
            totals += [_softplus(self.logit(effects, rows), rows.weights)[0] for effects in several]
        return totals

    def sums_over(self, effects: np.ndarray, batch: Batch) -> Sums:
        return self.sums(effects, self.pieces(batch))

    def sums(self, effects: np.ndarray, pieces: Iterable[Rows]) -> Sums:
        """A product with indicators is a sum per class."""
        total, gradient, hessian = 0.0, np.zeros(self.size), np.zeros((self.size, self.size))
        by_code = [np.zeros((1 + len(self._sloped), group.size)) for group in self._groups]
        by_pair = [np.zeros(first.size * second.size) for first, second in combinations(self._groups, 2)]
        for rows in pieces:
            value, odds = _softplus(self.logit(effects, rows), rows.weights)
            barren = 1 / (1 + odds)
            expected = odds * barren if rows.weights is None else odds * barren * rows.weights
            weighted = rows.columns * (expected * barren)
            total += value
            gradient[self._sloped] += np.einsum("ij,j->i", rows.columns, expected)
            hessian[np.ix_(self._sloped, self._sloped)] += _cross_products(weighted, rows.columns)
            for table, codes in zip(by_code, rows.codes):
                table += [np.bincount(codes, values, table.shape[1]) for values in (expected, *weighted)]
            for pairs, codes in zip(by_pair, self._pair_codes(rows)):
                pairs += np.bincount(codes, weighted[0], len(pairs))

        for group, table in zip(self._groups, by_code):
            gathered = group.gather(table.T)
            gradient[group.slots] = gathered[:, 0]
            _set_both(hessian, group.slots, self._sloped, gathered[:, 1:])
            _set_both(hessian, group.slots, group.slots, group.gather(group.gather(np.diag(table[1])).T))
        for (first, second), pairs in zip(combinations(self._groups, 2), by_pair):
            block = second.gather(first.gather(pairs.reshape(first.size, second.size)).T)
            _set_both(hessian, second.slots, first.slots, block)
        return Sums(total, gradient, hessian)


def _set_both(symmetric: np.ndarray, rows: Any, columns: Any, block: np.ndarray) -> None:
    symmetric[np.ix_(rows, columns)] = block
    symmetric[np.ix_(columns, rows)] = block.T


def _blocks(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A stack of short runs of cells, and the remainder. BLAS's own threads would fight ours, at thrice the time."""
    length = max(UNTHREADED // len(columns) ** 2, SHORTEST_BLOCK)
    whole = columns.shape[1] // length * length
    return columns[:, :whole].reshape(len(columns), -1, length).swapaxes(0, 1), columns[:, whole:]


def _cross_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    (lefts, last_left), (rights, last_right) = _blocks(left), _blocks(right)
    return (lefts @ rights.swapaxes(1, 2)).sum(axis=0) + last_left @ last_right.T


def _times(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    product = np.empty_like(columns)
    for part, out in zip(_blocks(columns), _blocks(product)):
        np.matmul(matrix, part, out=out)
    return product


def _softplus(logit: np.ndarray, weights: np.ndarray | None) -> tuple[float, np.ndarray]:
    """Σ a·ln(1 + e^η), and the odds e^η, kept well inside the range of floats."""
    odds = np.exp(np.clip(logit, -200, 200))
    each = np.maximum(np.log1p(odds), logit)
    return float(each.sum() if weights is None else np.einsum("i,i", each, weights)), odds
