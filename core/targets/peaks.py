"""Dividing the best ground among its peaks, as a range is divided into mountains.

Every block belongs to the top that it reaches by climbing. Tops are joined across their saddles, the highest first,
unless they stand apart. A hill that is then too large keeps only the ground above a contour round its summit.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Callable, NamedTuple

import numpy as np

from .patches import Patches, connect, least_of_each

# Two peaks stand apart if they are far from each other, or not close and with a deep saddle between them.
FAR, CLOSE = 1.5, 0.5  # times the side of a square target of the greatest size
DEEP = 0.2  # of the way from the lower peak down to the cut
CRUMB = 0.1  # of the greatest size: a smaller hill on a higher one's flank is part of that
ROUNDING = 1e-9

Pairs = tuple[np.ndarray, np.ndarray]
Join = tuple[int, int, float]  # two basins, and the height of the saddle between them


class Sizes(NamedTuple):
    """Areas are in cells of the grid's mean size. Cells are counted as well, since in degrees they differ in area."""

    least_area: float
    least_cells: int
    most_area: float
    most_cells: int  # so many are allowed, whatever their area
    usual_area: float  # the greatest, had the user not asked for more

    def large_enough(self, cells: np.ndarray, area: np.ndarray) -> np.ndarray:
        return (cells >= self.least_cells) & (area >= self.least_area * (1 - ROUNDING))

    def small_enough(self, cells: np.ndarray, area: np.ndarray) -> np.ndarray:
        return (cells <= self.most_cells) | (area <= self.most_area * (1 + ROUNDING))


class Terrain(NamedTuple):
    """The squares of `side` × `side` cells that hold some of the best ground, in the grid's order."""

    rows: np.ndarray
    columns: np.ndarray
    side: int
    blocks: Patches
    floor: float  # the score at the cut


class Hills(NamedTuple):
    labels: np.ndarray  # of each block; −1 for those that were trimmed away
    summits: np.ndarray  # each hill's best block. Of several, the one nearest their middle
    arbitrary: np.ndarray  # whether each is only part of a larger plateau


def find_hills(terrain: Terrain, sizes: Sizes, split: bool, check: Callable[[], None]) -> Hills:
    neighbours = _neighbours(terrain)
    basins, tops = _basins(terrain.blocks.peak, neighbours)
    check()
    saddles = _saddles(terrain.blocks.peak, basins, neighbours)
    check()
    hill_of_basin, pass_height = _join(terrain, basins, tops, saddles, sizes, split)
    check()
    # The highest contour that has both the block and its summit inside it
    levels = np.minimum(terrain.blocks.peak, pass_height[basins])
    return _trimmed(terrain, np.unique(hill_of_basin, return_inverse=True)[1][basins], levels, neighbours, sizes)


def _neighbours(terrain: Terrain) -> list[Pairs]:
    """The blocks that touch, for each of four directions: at corners too, so that a thin diagonal stays whole."""
    stride = int(terrain.columns.max()) + 2  # a gap, so that no row runs on into the next
    keys = terrain.rows.astype(np.int64) * stride + terrain.columns
    pairs = []
    for step in (1, stride - 1, stride, stride + 1):
        beside = np.searchsorted(keys, keys + step)
        touching = np.flatnonzero(keys.take(beside, mode="clip") == keys + step)
        pairs.append((touching.astype(np.int32), beside[touching].astype(np.int32)))
    return pairs


def _basins(peak: np.ndarray, neighbours: list[Pairs]) -> Pairs:
    """The basin of each block, and the top of each basin. A higher top has a higher number."""
    rising = np.argsort(peak, kind="stable")
    height = np.empty(len(peak), np.int32)
    height[rising] = np.arange(len(peak))
    highest_near = height.copy()
    for first, second in neighbours:
        highest_near[first] = np.maximum(highest_near[first], height[second])
        highest_near[second] = np.maximum(highest_near[second], height[first])
    labels = connect(len(peak), np.arange(len(peak)), rising[highest_near])
    tops = rising[(highest_near == height)[rising]]
    return np.argsort(labels[tops]).astype(np.int32)[labels], tops


def _saddles(peak: np.ndarray, basins: np.ndarray, neighbours: list[Pairs]) -> list[np.ndarray]:
    """Each two basins that touch, and the highest pass between them. The highest come first."""
    keys, heights, count = [], [], int(basins.max()) + 1
    for first, second in neighbours:
        crossing = basins[first] != basins[second]
        here, there = first[crossing], second[crossing]
        lower, higher = np.minimum(basins[here], basins[there]), np.maximum(basins[here], basins[there])
        keys.append(lower.astype(np.int64) * count + higher)
        heights.append(np.minimum(peak[here], peak[there]))
    key, height = np.concatenate(keys), np.concatenate(heights)
    order = np.argsort(key)
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    key, height = key[order[starts]], np.maximum.reduceat(height[order], starts)
    falling = np.argsort(-height, kind="stable")
    return [*np.divmod(key[falling], count), height[falling]]


def _join(
    terrain: Terrain, basins: np.ndarray, tops: np.ndarray, saddles: list[np.ndarray], sizes: Sizes, split: bool
) -> Pairs:
    """For each basin, the basin that holds its hill's summit, and the lowest pass on the way there."""
    rows, columns, peak = (values[tops].tolist() for values in (terrain.rows, terrain.columns, terrain.blocks.peak))
    area = np.bincount(basins, terrain.blocks.area).tolist()
    least = max(sizes.least_area, sizes.least_cells)
    far = FAR * math.sqrt(sizes.most_area) / terrain.side
    usual = min(sizes.most_area, sizes.usual_area)
    close = CLOSE * math.sqrt(usual) / terrain.side
    hill = list(range(len(tops)))

    def hill_of(basin: int) -> int:
        while hill[basin] != basin:
            hill[basin] = hill[hill[basin]]  # a shortcut for next time
            basin = hill[basin]
        return basin

    def stand_apart(lower: int, higher: int, saddle: float) -> bool:
        dip = peak[lower] - saddle
        if not split or not dip or area[lower] < least or area[higher] < least:
            return False
        distance = math.hypot(rows[lower] - rows[higher], columns[lower] - columns[higher])
        return distance > far or (distance > close and dip >= DEEP * (peak[lower] - terrain.floor))

    def join_unless(stay_apart: Callable[[int, int, float], bool], passes: Iterable[Join]) -> list[Join]:
        """Gives back the passes that it did not cross."""
        uncrossed = []
        for first, second, saddle in passes:
            lower, higher = hill_of(first), hill_of(second)
            if lower == higher:
                continue
            if lower > higher:
                lower, higher = higher, lower
            if stay_apart(lower, higher, saddle):
                uncrossed.append((lower, higher, saddle))
            else:
                hill[lower] = higher
                area[higher] += area[lower]
                joins.append((lower, higher, saddle))
        return uncrossed

    joins: list[Join] = []
    between_hills = join_unless(stand_apart, zip(*(values.tolist() for values in saddles)))
    # Only now is each hill's whole area known.
    join_unless(lambda lower, *_: area[lower] >= CRUMB * usual, between_hills)

    pass_height = [math.inf] * len(tops)
    for lower, higher, saddle in reversed(joins):
        hill[lower], pass_height[lower] = hill[higher], min(saddle, pass_height[higher])
    return np.array(hill), np.array(pass_height, terrain.blocks.peak.dtype)


def _trimmed(terrain: Terrain, labels: np.ndarray, levels: np.ndarray, neighbours: list[Pairs], sizes: Sizes) -> Hills:
    """Where ground of one level is more than a hill may keep, it keeps what is nearest its summit."""
    blocks, places = terrain.blocks, terrain.rows + 1j * terrain.columns
    hills = blocks.merged(labels)
    on_top = np.flatnonzero(levels == hills.peak[labels])
    row, column, count = (
        np.bincount(labels[on_top], values) for values in (places[on_top].real, places[on_top].imag, None)
    )
    middles = (row + 1j * column) / count
    summits = on_top[least_of_each(labels[on_top], np.abs(places[on_top] - middles[labels[on_top]]))]

    large = np.flatnonzero(~sizes.small_enough(hills.cells, hills.area)[labels])
    large = large[np.lexsort((np.abs(places[large] - places[summits[labels[large]]]), -levels[large], labels[large]))]
    first_of_hill = np.searchsorted(labels[large], labels[large])
    running = (np.append(0, np.cumsum(values[large])) for values in (blocks.cells, blocks.area))
    fits = sizes.small_enough(*(sums[1:] - sums[first_of_hill] for sums in running))
    kept = np.ones(len(labels), bool)
    kept[large[~fits]] = False
    kept[summits] = True
    arbitrary = np.bincount(labels[on_top], ~kept[on_top]) > 0

    links = []
    for first, second in neighbours:
        linked = kept[first] & kept[second] & (labels[first] == labels[second])
        links.append((first[linked], second[linked]))
    pieces = connect(len(labels), *map(np.concatenate, zip(*links)))
    return Hills(np.where(pieces == pieces[summits[labels]], labels, -1), summits, arbitrary)
