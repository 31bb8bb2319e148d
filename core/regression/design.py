"""The design matrix, in pieces and without indicator columns, and the likelihood's sums over it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..counting.cells import Batch
from .terms import Classed, Term

PIECE_VALUES, SHORTEST_PIECE = 1 << 18, 1 << 12  # what fits the processor's cache
UNTHREADED, SHORTEST_BLOCK = 1 << 18, 256  # multiplications that BLAS does without starting threads


class Rows(NamedTuple):
    columns: np.ndarray  # ones, then each term with a slope, by cell
    codes: list[np.ndarray]  # of each term with classes
    weights: np.ndarray | None


class Sums(NamedTuple):
    """Σ a·ln(1 + e^η) with its first and second derivatives: Σ a·P·x and Σ a·P(1 − P)·xxᵀ."""

    value: float
    gradient: np.ndarray
    hessian: np.ndarray

    def plus(self, other: Sums) -> Sums:
        return Sums(self.value + other.value, self.gradient + other.gradient, self.hessian + other.hessian)


class Design:
    """`effects`, here and elsewhere, are the intercept and then each term's slots. The logit η is linear in them."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        ends = np.cumsum([1, *(term.slots for term in terms)]).tolist()
        self.size = ends[-1]
        self.slots = [slice(start, stop) for start, stop in zip(ends, ends[1:])]
        self._classed = [own for own, term in zip(self.slots, terms) if isinstance(term, Classed)]
        self._sloped = [0, *(own.start for own, term in zip(self.slots, terms) if not isinstance(term, Classed))]

    def rows(self, batch: Batch) -> Rows:
        columns, codes = np.empty((len(self._sloped), batch.size)), []
        columns[0] = 1
        unwritten = iter(columns[1:])
        for term, cells in zip(self.terms, batch.layers):
            if isinstance(term, Classed):
                codes.append(term.binning.codes(cells).astype(np.intp))
            else:
                term.write(cells, next(unwritten))
        return Rows(columns, codes, batch.weights)

    def pieces(self, batch: Batch) -> Iterator[Rows]:
        length = max(PIECE_VALUES // (1 + len(self.terms)), SHORTEST_PIECE)
        return (self.rows(batch.take(slice(start, start + length))) for start in range(0, batch.size, length))

    def logit(self, effects: np.ndarray, rows: Rows) -> np.ndarray:
        logit = np.einsum("i,ij->j", effects[self._sloped], rows.columns)
        for own, codes in zip(self._classed, rows.codes):
            logit += effects[own].take(codes)
        return logit

    def variance(self, covariance: np.ndarray, rows: Rows) -> np.ndarray:
        """Of the logit: xᵀΣx."""
        of_slopes, classed = covariance[self._sloped], list(zip(self._classed, rows.codes))
        product = _times(of_slopes[:, self._sloped], rows.columns)
        for own, codes in classed:
            product += (2 * of_slopes[:, own]).take(codes, axis=1)
        variance = np.einsum("ij,ij->j", product, rows.columns)
        for own, codes in classed:
            variance += covariance.diagonal()[own].take(codes)
        for (first, row), (second, column) in combinations(classed, 2):
            variance += (2 * covariance[first, second]).take(row * (second.stop - second.start) + column)
        return variance

    def values(self, several: Sequence[np.ndarray], batch: Batch) -> np.ndarray:
        """`Sums.value` alone, for each of several sets of effects."""
        totals = np.zeros(len(several))
        for rows in self.pieces(batch):
            totals += [_softplus(self.logit(effects, rows), rows.weights)[0] for effects in several]
        return totals

    def sums_over(self, effects: np.ndarray, batch: Batch) -> Sums:
        return self.sums(effects, self.pieces(batch))

    def sums(self, effects: np.ndarray, pieces: Iterable[Rows]) -> Sums:
        total, gradient, hessian = 0.0, np.zeros(self.size), np.zeros((self.size, self.size))
        slopes = np.ix_(self._sloped, self._sloped)
        for rows in pieces:
            value, odds = _softplus(self.logit(effects, rows), rows.weights)
            barren = 1 / (1 + odds)
            expected = odds * barren if rows.weights is None else odds * barren * rows.weights
            weighted = rows.columns * (expected * barren)
            total += value
            gradient[self._sloped] += np.einsum("ij,j->i", rows.columns, expected)
            hessian[slopes] += _cross_products(weighted, rows.columns)
            self._add_classes(rows.codes, expected, weighted, gradient, hessian)
        return Sums(total, gradient, hessian)

    def _add_classes(
        self,
        codes: list[np.ndarray],
        expected: np.ndarray,
        weighted: np.ndarray,
        gradient: np.ndarray,
        hessian: np.ndarray,
    ) -> None:
        """A product with indicators is a sum per class."""
        classed = list(zip(self._classed, codes))
        for own, own_codes in classed:
            size = own.stop - own.start
            gradient[own] += np.bincount(own_codes, expected, size)
            block = np.array([np.bincount(own_codes, column, size) for column in weighted])
            hessian[self._sloped, own] += block
            hessian[own, self._sloped] += block.T
            np.einsum("ii->i", hessian)[own] += block[0]
        for (first, row), (second, column) in combinations(classed, 2):
            shape = hessian[first, second].shape
            block = np.bincount(row * shape[1] + column, weighted[0], shape[0] * shape[1]).reshape(shape)
            hessian[first, second] += block
            hessian[second, first] += block.T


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
