"""Dividing deposits into those that train a map and those that test it. Places are rows of metres, in any order."""

from __future__ import annotations

from typing import Callable, NamedTuple

import numpy as np

from ..errors import InputError
from .blocks import Blocks
from .camps import GAP, within

SHIFTS_TO_TRY = 20


class Split(NamedTuple):
    """Masks over the deposits."""

    training: np.ndarray
    test: np.ndarray


def split_singly(places: np.ndarray, test_share: float, generator: np.random.Generator) -> Split:
    """Deposits at the very same place stay together."""
    test = _draw(np.unique(places, axis=0, return_inverse=True)[1].ravel(), test_share, generator)
    return Split(~test, test)


def split_camps(places: np.ndarray, test_share: float, side: float, generator: np.random.Generator) -> Split:
    """Whole squares are tested, and deposits within a third of a side of them are in neither set.

    Of several shifts of the squares, it takes the one that comes nearest to the shares that were asked for.
    """
    splits = []
    for _ in range(SHIFTS_TO_TRY):
        test = _draw(Blocks(places.min(axis=0) - side * generator.random(2), side).of(places), test_share, generator)
        splits.append(Split(~within(GAP * side, places[test], places), test))
    splits = [split for split in splits if split.training.any()]
    if not splits:
        raise InputError("No deposit is left to train on. Set fewer aside, or give a smaller block size.")
    return min(
        splits, key=lambda split: abs(split.test.mean() - test_share) + abs(split.training.mean() - 1 + test_share)
    )


def _draw(groups: np.ndarray, share: float, generator: np.random.Generator) -> np.ndarray:
    """The members of groups taken in random order, as long as they fit the share; at least one, and never all."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    drawn, room = np.zeros(len(sizes), bool), min(max(round(share * len(groups)), 1), len(groups) - 1)
    for index in generator.permutation(len(sizes)).tolist():
        if sizes[index] <= room:
            drawn[index], room = True, room - sizes[index]
    if not drawn.any():
        drawn[sizes.argmin()] = True
    return drawn[group]


def thin(places: np.ndarray, distance: float, generator: np.random.Generator, check: Callable[[], None]) -> np.ndarray:
    """The indices of the deposits that are kept: each in turn, unless one that was kept lies closer than `distance`."""
    from scipy.spatial import cKDTree

    tree, reach = cKDTree(places), np.nextafter(distance, 0)
    kept = np.isinf(tree.query(places, k=2, distance_upper_bound=distance)[0][:, 1])  # those with no such neighbour
    settled = kept.copy()
    for index in generator.permutation(np.lexsort(places.T)).tolist():
        if not settled[index]:
            check()
            kept[index] = True
            settled[tree.query_ball_point(places[index], reach)] = True
    return np.flatnonzero(kept)
