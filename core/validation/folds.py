"""Which deposits, and which ground, each round of a cross-validation holds out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..wording import counted
from .blocks import Blocks

SCHEMES = ("blocks", "leave_one_out")
BLOCKS_PER_FOLD = 4  # that hold deposits
RIM = 0.2  # of a block's side
REACH = np.array([(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)])
FEWEST_PLACES = 3
MOST_FOLDS = 500


class Folds(NamedTuple):
    deposits: np.ndarray  # the fold that tests each
    barred_deposits: np.ndarray  # rows of the folds that may not train on each
    barred_cells: np.ndarray  # likewise, for the sample
    block_size: float | None  # in metres

    @property
    def rounds(self) -> int:
        return int(self.deposits.max()) + 1

    def trained_on(self, fold: int) -> list[np.ndarray]:
        """The indices of a fold's training deposits and cells."""
        return [np.flatnonzero((barred != fold).all(axis=0)) for barred in (self.barred_deposits, self.barred_cells)]


def block_folds(deposits: np.ndarray, cells: np.ndarray, count: int, seed: int) -> Folds:
    """From rows of east and north. The blocks are dealt at random, each to the fold with the fewest deposits.

    A rim round each held-out block is neither trained on nor tested, or a camp that its edge cuts would predict itself.
    """
    _places(deposits)
    generator = np.random.default_rng(seed)
    blocks = Blocks.holding(deposits, BLOCKS_PER_FOLD * count, generator.random(2))
    places, split = np.concatenate([deposits, cells]), [len(deposits)]
    reached = np.array([blocks.of(places + RIM * blocks.side * step) for step in REACH])
    known = np.unique(reached)
    block = np.searchsorted(known, reached)
    sizes = np.bincount(block[0, : len(deposits)], minlength=len(known))
    held = np.zeros(min(count, int(np.count_nonzero(sizes))))
    fold = (generator.permutation(len(known)) % len(held)).astype(np.int16)
    for index in generator.permutation(np.flatnonzero(sizes)).tolist():
        fold[index] = held.argmin()
        held[fold[index]] += sizes[index]
    at_deposits, at_cells = np.split(fold[block], split, axis=1)
    folds = Folds(at_deposits[0], at_deposits, at_cells, blocks.side)
    if all((at_deposits != own).all(axis=0).any() for own in range(len(held))):
        return folds
    return folds._replace(barred_deposits=at_deposits[:1], barred_cells=at_cells[:1])  # too few deposits to spare any


def single_folds(deposits: np.ndarray, cells: np.ndarray) -> Folds:
    """Leave-one-out. Deposits in one cell leave together."""
    place = _places(deposits)
    folds = Folds(place, place[None], np.empty((0, len(cells)), np.int16), None)
    if folds.rounds > MOST_FOLDS:
        raise InputError(
            f"Leave-one-out is for few deposits: the limit is {MOST_FOLDS}, and there are {folds.rounds:,}. Use blocks."
        )
    return folds


def _places(deposits: np.ndarray) -> np.ndarray:
    distinct, place = np.unique(deposits[:, 0] + 1j * deposits[:, 1], return_inverse=True)
    if len(distinct) < FEWEST_PLACES:
        raise InputError(
            f"The deposits lie in {counted(len(distinct), 'cell')}, and cross-validation needs at least "
            f"{FEWEST_PLACES}. Check their selection and filter, the study area and the unit area."
        )
    return place
