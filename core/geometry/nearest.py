"""The exact distance from every cell of a window to the nearest of many segments, in a plane or in space."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Callable, NamedTuple

import numpy as np

LEAF, PLANAR_LEAF = 8, 16  # cells along the side of the smallest block
PAIRS_AT_ONCE = 1 << 16
LEAF_PAIRS_AT_ONCE, PLANAR_LEAVES_AT_ONCE = 1 << 10, 1 << 9  # so that their cells stay in the processor's cache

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
    """`locate(rows, columns)` gives cell centres, and `cell_size` is at least the largest cell's height and width."""
    leaves = np.empty((-(-shape[0] // LEAF), LEAF, -(-shape[1] // LEAF), LEAF))
    for pairs in _leaves(lines, locate, shape, cell_size, LEAF):
        leaves[pairs.row // LEAF, :, pairs.column // LEAF] = _leaf_distances(lines, locate, pairs)
    return leaves.reshape(len(leaves) * LEAF, -1)[: shape[0], : shape[1]]


def planar_distances(
    lines: Lines, locate: Locate, shape: tuple[int, int], cell_size: tuple[float, float]
) -> np.ndarray:
    """The same in single precision and twice as quickly, where x grows along rows and y falls down columns evenly."""
    side = PLANAR_LEAF
    leaves = np.empty((-(-shape[0] // side), side, -(-shape[1] // side), side), np.float32)
    for pairs in _leaves(lines, locate, shape, cell_size, side):
        frames = _frames(
            lines, pairs.segment, [np.repeat(axis, pairs.size) for axis in locate(pairs.row, pairs.column)]
        )
        starts, busiest_first = np.cumsum(pairs.size) - pairs.size, np.argsort(-pairs.size)
        for first in range(0, len(starts), PLANAR_LEAVES_AT_ONCE):
            blocks = busiest_first[first : first + PLANAR_LEAVES_AT_ONCE]
            squares = _least_squares(frames, starts[blocks], pairs.size[blocks], cell_size)
            leaves[pairs.row[blocks] // side, :, pairs.column[blocks] // side] = squares.transpose(2, 0, 1)
    return np.sqrt(leaves, out=leaves).reshape(len(leaves) * side, -1)[: shape[0], : shape[1]]


def _leaves(
    lines: Lines, locate: Locate, shape: tuple[int, int], cell_size: tuple[float, float], leaf: int
) -> Iterator[_Pairs]:
    """Blocks are quartered again and again, each keeping only the segments that could be nearest somewhere in it."""
    (height, width), count = shape, len(lines.inverse_length2)
    whole = _Pairs(np.zeros(1, np.intp), np.zeros(1, np.intp), np.array([count]), np.arange(count))
    pending = [(whole, max(leaf, 1 << (max(shape) - 1).bit_length()))]
    while pending:
        pairs, side = pending.pop()
        rows, columns = np.minimum(side, height - pairs.row) - 1, np.minimum(side, width - pairs.column) - 1
        centres = locate(pairs.row + rows / 2, pairs.column + columns / 2)
        pairs = _prune(lines, pairs, centres, np.hypot(rows * cell_size[0], columns * cell_size[1]) / 2)
        if side > leaf:
            pending += [(part, side // 2) for part in _quarter(pairs, side // 2, shape).chunks(PAIRS_AT_ONCE)]
        else:
            yield pairs


def _frames(lines: Lines, index: np.ndarray, origins: Sequence[np.ndarray]) -> np.ndarray:
    """Each segment as seen from a leaf's first cell, where numbers are small enough for single precision.

    Rows of its direction's x and y, how far along that it starts and ends, and how far aside it lies.
    """
    inverse_length = np.sqrt(lines.inverse_length2[index])
    step_x, step_y = (axis[index] for axis in lines.step)
    east, north = np.where(inverse_length > 0, step_x * inverse_length, 1), step_y * inverse_length
    x, y = (axis[index] - origin for axis, origin in zip(lines.start, origins))
    start = x * east + y * north
    return np.array([east, north, start, start + step_x * east + step_y * north, y * east - x * north], np.float32)


def _least_squares(
    frames: np.ndarray, starts: np.ndarray, sizes: np.ndarray, cell_size: tuple[float, float]
) -> np.ndarray:
    """Squared distances by row, column and leaf. Leaves come busiest first, so those with an nth segment lead."""
    least = _squares(frames.take(starts, axis=1), cell_size)
    rank = 1
    while (count := np.count_nonzero(sizes > rank)) > max(sizes[0] - rank, 0):
        squares = _squares(frames.take(starts[:count] + rank, axis=1), cell_size)
        np.minimum(least[..., :count], squares, out=least[..., :count])
        rank += 1
    # A few leaves have many segments left, so it is those that go along the last axis, where numpy's loops are quick.
    for leaf, (start, stop) in enumerate(zip((starts + rank)[:count].tolist(), (starts + sizes)[:count].tolist())):
        for first in range(start, stop, PLANAR_LEAVES_AT_ONCE):
            squares = _squares(frames[:, first : min(first + PLANAR_LEAVES_AT_ONCE, stop)], cell_size)
            np.minimum(least[..., leaf], squares.min(axis=2), out=least[..., leaf])
    return least


def _squares(frames: np.ndarray, cell_size: tuple[float, float]) -> np.ndarray:
    """From each row and column of a leaf to each segment."""
    within = np.arange(PLANAR_LEAF, dtype=np.float32)
    x, y = within[:, None] * np.float32(cell_size[1]), within[:, None, None] * np.float32(-cell_size[0])
    east, north, start, end, aside = frames
    along = x * east + y * north
    beyond = np.maximum(along, start)
    np.minimum(beyond, end, out=beyond)
    beyond -= along
    beyond *= beyond
    across = np.subtract(aside + x * north, y * east, out=along)
    across *= across
    beyond += across
    return beyond


def _dot(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> np.ndarray:
    total = first[0] * second[0] + first[1] * second[1]
    return total if len(first) == 2 else total + first[2] * second[2]


def _prune(lines: Lines, pairs: _Pairs, centres: Sequence[np.ndarray], radius: np.ndarray) -> _Pairs:
    """Distance to a segment is convex, so it stays above its tangent plane at the block's centre.

    A segment is dropped where that plane lies above the most that the centre's nearest segment can be away.
    """

    def by_pair(by_block: np.ndarray) -> np.ndarray:
        return np.repeat(by_block, pairs.size)

    block, starts = by_pair(np.arange(len(pairs.size))), np.cumsum(pairs.size) - pairs.size
    offsets = lines.offsets(pairs.segment, [by_pair(axis) for axis in centres])
    distance = np.maximum(np.sqrt(_dot(offsets, offsets)), 1e-30)
    least = np.minimum.reduceat(distance, starts)
    # Most are too far to matter in any direction.
    near = np.flatnonzero(distance <= by_pair(least + 2 * radius))
    block, distance = block[near], distance[near]
    winner = np.empty(len(starts), np.intp)
    ties = np.flatnonzero(distance == least[block])
    winner[block[ties]] = ties
    gradient = [axis[near] / distance for axis in offsets]
    turn = [axis - axis[winner][block] for axis in gradient]
    allowance = least + np.minimum(radius**2 / (2 * least), 2 * radius)
    keep = np.flatnonzero(distance <= allowance[block] + radius[block] * np.sqrt(_dot(turn, turn)))
    return _Pairs(pairs.row, pairs.column, np.bincount(block[keep], minlength=len(starts)), pairs.segment[near[keep]])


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
