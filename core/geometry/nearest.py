"""The exact distance from every cell of a window to the nearest of many segments, in a plane or in space."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Callable, NamedTuple

import numpy as np

LEAF = 8  # cells along the side of the smallest block
PAIRS_AT_ONCE = 1 << 16
LEAF_PAIRS_AT_ONCE = 1 << 10  # so that their cells stay in the processor's cache

Locate = Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]


class Lines(NamedTuple):
    """One array per axis."""

    start: Sequence[np.ndarray]
    step: Sequence[np.ndarray]
    inverse_length2: np.ndarray  # 0 for a point

    @classmethod
    def between(cls, start: Sequence[np.ndarray], end: Sequence[np.ndarray]) -> Lines:
        step = [b - a for a, b in zip(start, end)]
        length2 = _dot(step, step)
        return cls(start, step, np.divide(1, length2, out=np.zeros_like(length2), where=length2 > 0))

    def offsets(self, index: np.ndarray, points: Sequence[np.ndarray]) -> list[np.ndarray]:
        """From the nearest spot on each indexed segment to its point."""
        relative = [point - start[index] for point, start in zip(points, self.start)]
        step = [axis[index] for axis in self.step]
        along = _dot(relative, [axis * self.inverse_length2[index] for axis in step])
        along.clip(0, 1, out=along)
        offsets = [along * direction for direction in step]
        return [np.subtract(axis, part, out=part) for axis, part in zip(relative, offsets)]


class _Pairs(NamedTuple):
    """Square blocks of cells, each with the segments that may be nearest to one of its cells. Grouped by block."""

    row: np.ndarray  # per block
    column: np.ndarray
    size: np.ndarray  # its number of segments
    segment: np.ndarray  # per pair

    def chunks(self, most: int) -> list[_Pairs]:
        ends = np.cumsum(self.size)
        cuts = np.flatnonzero(np.diff((ends - 1) // most)) + 1
        blocks = (np.split(values, cuts) for values in self[:3])
        return [_Pairs(*part) for part in zip(*blocks, np.split(self.segment, ends[cuts - 1]))]


def nearest_distances(
    lines: Lines, locate: Locate, shape: tuple[int, int], cell_size: tuple[float, float]
) -> np.ndarray:
    """`locate(rows, columns)` gives cell centres, and `cell_size` is at least the largest cell's height and width.

    Blocks are quartered again and again, each keeping only the segments that could be nearest somewhere inside it.
    """
    height, width = shape
    leaves = np.empty((-(-height // LEAF), -(-width // LEAF), LEAF, LEAF))
    count = len(lines.inverse_length2)
    whole = _Pairs(np.zeros(1, np.intp), np.zeros(1, np.intp), np.array([count]), np.arange(count))
    pending = [(whole, max(LEAF, 1 << (max(shape) - 1).bit_length()))]
    while pending:
        pairs, side = pending.pop()
        rows, columns = np.minimum(side, height - pairs.row) - 1, np.minimum(side, width - pairs.column) - 1
        centres = locate(pairs.row + rows / 2, pairs.column + columns / 2)
        pairs = _prune(lines, pairs, centres, np.hypot(rows * cell_size[0], columns * cell_size[1]) / 2)
        if side > LEAF:
            pending += [(part, side // 2) for part in _quarter(pairs, side // 2, shape).chunks(PAIRS_AT_ONCE)]
        else:
            leaves[pairs.row // LEAF, pairs.column // LEAF] = _leaf_distances(lines, locate, pairs)
    return leaves.transpose(0, 2, 1, 3).reshape(len(leaves) * LEAF, -1)[:height, :width]


def _dot(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> np.ndarray:
    total = first[0] * second[0] + first[1] * second[1]
    return total if len(first) == 2 else total + first[2] * second[2]


def _prune(lines: Lines, pairs: _Pairs, centres: Sequence[np.ndarray], radius: np.ndarray) -> _Pairs:
    """Distance to a segment is convex, so it stays above its tangent plane at the block's centre.

    A segment is dropped where that plane lies above the most that the centre's nearest segment can be away.
    """
    block = np.repeat(np.arange(len(pairs.size)), pairs.size)
    starts = np.cumsum(pairs.size) - pairs.size
    offsets = lines.offsets(pairs.segment, [axis[block] for axis in centres])
    distance = np.maximum(np.sqrt(_dot(offsets, offsets)), 1e-30)
    least = np.minimum.reduceat(distance, starts)
    winner = np.empty(len(starts), np.intp)
    ties = np.flatnonzero(distance == least[block])
    winner[block[ties]] = ties
    gradient = [axis / distance for axis in offsets]
    turn = [axis - axis[winner][block] for axis in gradient]
    allowance = least + np.minimum(radius**2 / (2 * least), 2 * radius)
    keep = distance <= allowance[block] + radius[block] * np.sqrt(_dot(turn, turn))
    return _Pairs(pairs.row, pairs.column, np.bincount(block[keep], minlength=len(starts)), pairs.segment[keep])


def _quarter(pairs: _Pairs, side: int, shape: tuple[int, int]) -> _Pairs:
    quarters = []
    for down, right in ((0, 0), (0, side), (side, 0), (side, side)):
        row, column = pairs.row + down, pairs.column + right
        inside = (row < shape[0]) & (column < shape[1])
        segment = pairs.segment[np.repeat(inside, pairs.size)]
        quarters.append((row[inside], column[inside], pairs.size[inside], segment))
    return _Pairs(*(np.concatenate(parts) for parts in zip(*quarters)))


def _in_portions(blocks: np.ndarray, segments_each: int) -> list[np.ndarray]:
    step = max(LEAF_PAIRS_AT_ONCE // segments_each, 1)
    return [blocks[start : start + step] for start in range(0, len(blocks), step)]


def _leaf_distances(lines: Lines, locate: Locate, pairs: _Pairs) -> np.ndarray:
    """Blocks with equally many segments are done together, along the last axis, where numpy's loops are quick."""
    result = np.empty((len(pairs.size), LEAF, LEAF))
    starts, within = np.cumsum(pairs.size) - pairs.size, np.arange(LEAF)
    alike = (np.flatnonzero(pairs.size == count) for count in np.unique(pairs.size))
    for blocks in (part for group in alike for part in _in_portions(group, pairs.size[group[0]])):
        count = pairs.size[blocks[0]]
        cells = locate(pairs.row[blocks] + within[:, None, None, None], pairs.column[blocks] + within[:, None, None])
        offsets = lines.offsets(pairs.segment[starts[blocks] + np.arange(count)[:, None]], cells)
        squared = reduce(operator.iadd, (np.square(axis, out=axis) for axis in offsets))
        result[blocks] = np.sqrt(squared.min(axis=2)).transpose(2, 0, 1)
    return result
