"""For each cell of a class raster, the nearest cell of some chosen classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...counting.binning import Classes
from ...raster.align import Reader
from ...raster.grid import Grid, Window

MAX_REACH = 500  # cells
STEPS = 1024  # into which a cell's squared side is divided
STRIP = 1 << 16  # cells that fit the processor's cache
SLACK = 1 + 1e-9


def shortest_side(grid: Grid) -> float:
    """Of a cell, in metres. On a geographic grid, of the cells in its middle row."""
    return min(float(sizes[grid.height // 2]) for sizes in grid.cell_metres)


@dataclass(frozen=True)
class NearestUnit:
    """Distances run between cell centres, in metres, up to `reach`. Of equally near units the first wins.

    A squared distance and a unit make one integer, so that the least of them along columns and then along rows is the
    nearest unit, exactly.
    """

    reader: Reader
    grid: Grid
    classes: Classes
    units: np.ndarray  # positions among the classes
    reach: float

    @property
    def block(self) -> tuple[int, int]:
        """The margin is read again with every tile, which makes flat tiles costly."""
        return 2 * self._margin(self.grid.whole)[0], 1

    def around(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The window's own classes, and its keys for `unit` and `metres`. `out_of_reach` is the largest."""
        rows, columns = self._margin(window)
        grown = window.grown(rows, columns)
        codes = self.classes.codes(self.reader.read(grown))
        seeds = np.full(self.classes.size + 1, self.out_of_reach, np.min_scalar_type(2 * self.out_of_reach))
        seeds[self.units] = np.arange(len(self.units))
        seeded = seeds.take(codes, mode="clip")
        keys = np.empty(window.shape, seeds.dtype)
        step, (heights, widths) = max(STRIP // grown.width, 1), self.grid.cell_metres
        for top in range(0, window.height, step):
            strip = slice(window.row + top, window.row + min(top + step, window.height))
            down = self._costs(heights[strip], rows, seeds.dtype)
            across = self._costs(widths[strip], columns, seeds.dtype)
            in_columns = _least_along(seeded[top : top + step + 2 * rows], down, axis=0)
            keys[top : top + step] = _least_along(in_columns, across, axis=1)
        return codes[window.within(grown)], keys

    @property
    def out_of_reach(self) -> int:
        return (int((self.reach / shortest_side(self.grid)) ** 2 * STEPS * SLACK) + 1) * len(self.units)

    def unit(self, keys: np.ndarray) -> np.ndarray:
        """The position among `units`."""
        return (keys % len(self.units)).astype(np.intp)

    def metres(self, keys: np.ndarray) -> np.ndarray:
        return np.sqrt(keys // len(self.units) / STEPS) * shortest_side(self.grid)

    def _margin(self, window: Window) -> tuple[int, int]:
        smallest = (sizes[window.row : window.row + window.height].min() for sizes in self.grid.cell_metres)
        rows, columns = (int(min(self.reach / side * SLACK, 4 * MAX_REACH)) for side in smallest)
        return min(rows, self.grid.height - 1), min(columns, self.grid.width - 1)

    def _costs(self, sides: np.ndarray, margin: int, dtype: np.dtype) -> np.ndarray:
        """What each offset from 1 to `margin` adds to a key, as a column with an entry for each row."""
        sides = sides[:1] if self.grid.is_planar else sides
        squares = (np.arange(1, margin + 1)[:, None, None] * sides[:, None] / shortest_side(self.grid)) ** 2
        return np.minimum(np.floor(squares * STEPS * SLACK) * len(self.units), self.out_of_reach).astype(dtype)


def _least_along(keys: np.ndarray, costs: np.ndarray, axis: int) -> np.ndarray:
    """The least of key plus cost over the offsets either way. The result loses the margin along that axis."""
    margin = len(costs)
    length = keys.shape[axis] - 2 * margin

    def shifted(offset: int) -> np.ndarray:
        part = slice(margin + offset, margin + offset + length)
        return keys[:, part] if axis else keys[part]

    least = shifted(0).copy()
    candidate = np.empty_like(least)
    for offset, cost in enumerate(costs, 1):
        np.minimum(shifted(-offset), shifted(offset), out=candidate)
        candidate += cost
        np.minimum(least, candidate, out=least)
    return least
