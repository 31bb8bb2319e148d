"""Which deposits, and which ground, each round of a cross-validation holds out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..wording import counted
from .blocks import Blocks

SCHEMES = ("blocks", "leave_one_out")
BLOCKS_PER_FOLD = 4  # that hold deposits
FEWEST_PLACES = 3
MOST_FOLDS = 500


class Folds(NamedTuple):
    deposits: np.ndarray  # the fold that holds each one out
    cells: np.ndarray  # likewise, or −1 for none
    block_size: float | None  # in metres

    @property
    def rounds(self) -> int:
        return int(self.deposits.max()) + 1


def block_folds(deposits: np.ndarray, cells: np.ndarray, count: int, seed: int) -> Folds:
    """From rows of east and north. The blocks are dealt at random, each to the fold with the fewest deposits."""
    _places(deposits)
    generator = np.random.default_rng(seed)
    blocks = Blocks.holding(deposits, BLOCKS_PER_FOLD * count, generator.random(2))
    known, block = np.unique(blocks.of(np.concatenate([deposits, cells])), return_inverse=True)
    sizes = np.bincount(block[: len(deposits)], minlength=len(known))
    held = np.zeros(min(count, int(np.count_nonzero(sizes))))
    fold = generator.permutation(len(known)) % len(held)
    for index in generator.permutation(np.flatnonzero(sizes)).tolist():
        fold[index] = held.argmin()
        held[fold[index]] += sizes[index]
    return Folds(fold[block[: len(deposits)]], fold[block[len(deposits) :]], blocks.side)


def single_folds(deposits: np.ndarray, cells: np.ndarray) -> Folds:
    """Leave-one-out. Deposits in one cell leave together."""
    folds = Folds(_places(deposits), np.full(len(cells), -1), None)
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
