"""Dividing deposits into those that train a map and those that test it."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from typing import Any, Callable, NamedTuple

import numpy as np

from ..errors import InputError
from .blocks import Blocks, flat

SPLIT_METHODS = ("random", "blocks")
SPLIT_BLOCKS = 20


class Split(NamedTuple):
    """Masks over the deposits. Those that were thinned out are in neither."""

    training: np.ndarray
    test: np.ndarray
    block_size: float | None


def split_deposits(
    ground: np.ndarray,
    test_share: float = 0.25,
    method: str = SPLIT_METHODS[0],
    seed: int = 1,
    min_distance: float = 0.0,
    block_size: float | None = None,
    check: Callable[[], None] = lambda: None,
) -> Split:
    """From rows of positions in metres, in any order. Deposits at the very same place stay together."""
    random, kept = np.random.default_rng(seed), np.ones(len(ground), bool)
    if min_distance > 0:
        kept = _thinned(ground, random.permutation(np.lexsort(ground.T)), min_distance, check)
    groups, side = ground[kept], None
    if method == "blocks":
        places = flat(list(groups.T))
        blocks = Blocks(places.min(axis=0), block_size) if block_size else Blocks.holding(places, SPLIT_BLOCKS)
        groups, side = blocks.of(places), blocks.side
    _, group, sizes = np.unique(groups, axis=0, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError(
            f"The deposits {'left by thinning ' * (not kept.all())}lie in one {'block' if side else 'place'}, so they "
            "cannot be split. Check the selection and filter, and that distances are in metres."
        )
    test = np.zeros(len(ground), bool)
    test[kept] = _draw(sizes, max(round(test_share * kept.sum()), 1), random)[group.ravel()]
    return Split(kept & ~test, test, side)


def _draw(sizes: np.ndarray, wanted: int, random: Any) -> np.ndarray:
    """Groups in random order, as long as they fit; at least one, and never all."""
    drawn, room = np.zeros(len(sizes), bool), min(wanted, sizes.sum() - 1)
    for index in random.permutation(len(sizes)).tolist():
        if sizes[index] <= room:
            drawn[index], room = True, room - sizes[index]
    if not drawn.any():
        drawn[sizes.argmin()] = True
    return drawn


def _thinned(ground: np.ndarray, order: np.ndarray, distance: float, check: Callable[[], None]) -> np.ndarray:
    """Keeps each deposit in turn, unless one that was kept lies closer than `distance`."""
    kept, points = np.zeros(len(ground), bool), ground.tolist()
    by_cell: dict[tuple[float, ...], list[list[float]]] = defaultdict(list)
    # In cells twice as wide as the distance, a point's reach ends in the next cell on one side only.
    own, first = (np.floor(ground / (2 * distance) - shift).tolist() for shift in (0, 0.5))
    for index in order.tolist():
        check()
        cells = itertools.product(*((start, start + 1) for start in first[index]))
        if all(math.dist(points[index], other) >= distance for cell in cells for other in by_cell.get(cell, ())):
            kept[index] = True
            by_cell[tuple(own[index])].append(points[index])
    return kept
