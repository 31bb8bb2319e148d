"""Folds that hide whole camps, since a deposit's neighbours would give it away. Places are rows of metres."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..wording import counted, number
from .blocks import Blocks

FOLDS, SHIFTS = 5, 3
SQUARES_ACROSS = 8
GAP = 1 / 3  # of a square's side
FEWEST_CAMPS = 3
MOST_FOLDS = 500


class Fold(NamedTuple):
    """Indices of deposits. Those too near a hidden one are in neither."""

    hidden: np.ndarray
    known: np.ndarray


class Folds(NamedTuple):
    each: Sequence[Fold]  # of every shift; none where there are too few camps
    camps: int
    side: float  # of the squares
    gap: float  # between hidden and known deposits; 0 for leave-one-out

    def describe(self) -> str:
        side = f"{number(self.side / 1000, 3)} km"
        if not self.each:
            return (
                f"There are too few camps to test the map: the deposits fit in {counted(self.camps, 'square')} of "
                f"{side}, and a test needs {FEWEST_CAMPS}. If the study area is far larger than their district, "
                "give a smaller one."
            )
        if not self.gap:
            return f"Cross-validation has {counted(len(self.each), 'fold')}, each hiding one deposit."
        return (
            f"The deposits lie in about {self.camps} camps. Each of {len(self.each)} folds hides some of them, in "
            f"squares of {side}, and learns only from deposits over {number(self.gap / 1000, 3)} km away."
        )


def square_side(ground: np.ndarray) -> float:
    """An eighth of the root of the ground's bounding box. Squares shrunk to suit few deposits would split camps."""
    height, width = np.ptp(ground, axis=0).tolist()
    return (math.sqrt(height * width) or max(height, width, 1)) / SQUARES_ACROSS


def count_camps(deposits: np.ndarray, side: float) -> int:
    """The fewest squares that hold the deposits, since any one lattice may cut a camp in four."""
    corners = deposits.min(axis=0) - side * np.array(list(product([0, 0.25, 0.5, 0.75], repeat=2)))
    return min(len(np.unique(Blocks(corner, side).of(deposits))) for corner in corners)


def hide_camps(deposits: np.ndarray, side: float, folds: int = FOLDS, shifts: int = SHIFTS, seed: int = 1) -> Folds:
    """Squares, shifted at random, are dealt into at most `folds` folds. That is repeated `shifts` times."""
    generator, camps, gap = np.random.default_rng(seed), count_camps(deposits, side), GAP * side
    each = []
    for _ in range(shifts if camps >= FEWEST_CAMPS else 0):
        squares = Blocks(deposits.min(axis=0) - side * generator.random(2), side).of(deposits)
        fold_of = _deal(squares, folds, generator)
        for fold in np.unique(fold_of):
            hidden = np.flatnonzero(fold_of == fold)
            known = np.flatnonzero(~within(gap, deposits[hidden], deposits))
            if known.size:
                each.append(Fold(hidden, known))
    return Folds(each, camps, side, gap)


def _deal(squares: np.ndarray, folds: int, generator: np.random.Generator) -> np.ndarray:
    """Each deposit's fold. In random order, each square goes to the fold with the fewest deposits so far."""
    _, square, sizes = np.unique(squares, return_inverse=True, return_counts=True)
    held, fold_of = np.zeros(folds), np.empty(len(sizes), int)
    for index in generator.permutation(len(sizes)):
        fold_of[index] = held.argmin()
        held[fold_of[index]] += sizes[index]
    return fold_of[square]


def hide_singly(deposits: np.ndarray, side: float) -> Folds:
    """Leave-one-out. Deposits at one place leave together."""
    distinct, place = np.unique(deposits[:, 0] + 1j * deposits[:, 1], return_inverse=True)
    if len(distinct) > MOST_FOLDS:
        raise InputError(
            f"Leave-one-out is for few deposits: the limit is {MOST_FOLDS}, and you have {len(distinct):,}. Use blocks."
        )
    tested = range(len(distinct) if len(distinct) >= FEWEST_CAMPS else 0)
    each = [Fold(np.flatnonzero(place == index), np.flatnonzero(place != index)) for index in tested]
    return Folds(each, count_camps(deposits, side), side, 0)


def within(distance: float, deposits: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Which of the places lie nearer than that to some deposit."""
    from scipy.spatial import cKDTree

    return np.isfinite(cKDTree(deposits).query(places, distance_upper_bound=distance)[0])
