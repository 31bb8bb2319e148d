"""Values that are known for blocks of cells, and read off smoothly at any cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

BYTE_STEP = 1 / 32  # of a normal score


def in_bytes(scores: np.ndarray) -> np.ndarray:
    return np.round(scores / BYTE_STEP).astype(np.int8)


class BlockGrid:
    """Numbers the blocks of `step` cells a side that hold any of the study area."""

    def __init__(self, step: int, inside: np.ndarray) -> None:
        self.step, self.count = step, int(inside.sum())
        # A border outside the study area gives every cell four blocks around it.
        self._numbers = np.full((inside.shape[0] + 2, inside.shape[1] + 2), -1, np.int32)
        self._numbers[1:-1, 1:-1][inside] = np.arange(self.count)

    def holding(self, places: np.ndarray) -> np.ndarray:
        """The block that each cell lies in."""
        return self._numbers[places[:, 0] // self.step + 1, places[:, 1] // self.step + 1]

    def around(self, places: np.ndarray) -> tuple[np.ndarray, Any]:
        """The blocks around those cells, and a sparse matrix that takes their values to the cells, bilinearly."""
        from scipy.sparse import csr_matrix, identity

        if self.step == 1:
            return self.holding(places), identity(len(places), np.float32, "csr")
        position = (places.T.astype(np.float32) + np.float32(0.5 + self.step / 2)) / np.float32(self.step)
        (row, column), width = position.astype(np.intp), self._numbers.shape[1]
        down, across = position - np.floor(position)
        first = row * width + column
        corners = np.array([self._numbers.take(first + offset) for offset in (0, 1, width, width + 1)])
        weights = np.array([part * side for part in (1 - down, down) for side in (1 - across, across)])
        if corners.min(initial=0) < 0:  # blocks outside the study area have no say
            weights *= corners >= 0
            corners = np.where(corners >= 0, corners, self.holding(places))
        weights /= weights.sum(axis=0)

        needed = np.zeros(self.count, bool)
        needed[corners.ravel()] = True
        blocks, columns = np.flatnonzero(needed), np.empty(self.count, np.int32)
        columns[blocks] = np.arange(len(blocks))
        entries = weights.T.ravel(), columns.take(corners.T.ravel()), np.arange(0, corners.size + 1, 4, dtype=np.int32)
        return blocks, csr_matrix(entries, (len(places), len(blocks)))


class BlockFeatures(NamedTuple):
    grid: BlockGrid
    layers: Sequence[np.ndarray]  # `in_bytes`, by feature and block
    resolved: bool  # False where the blocks are too coarse for some features, which are then 0

    def at(self, blocks: np.ndarray) -> np.ndarray:
        """Float32, with a row for each feature and a column for each of those blocks."""
        return np.concatenate([layer.take(blocks, axis=1) for layer in self.layers]) * np.float32(BYTE_STEP)
