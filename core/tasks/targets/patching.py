"""Finding and ranking the patches of a map's best ground. Only patches on a tile's rim wait for their neighbours."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ...raster.grid import Window
from ...raster.job import Job
from ...targets.patches import Listing, Patches, connect, label_cells
from .bestground import Scores


class BestCells(NamedTuple):
    """One tile's cells that make the cut, in the grid's order."""

    rows: np.ndarray
    columns: np.ndarray
    cells: Patches  # of one cell each
    labels: np.ndarray  # of the pieces that they form within the tile

    @classmethod
    def of(cls, scores: Scores, cut: float, window: Window) -> BestCells:
        grid, values = scores.band.grid, scores.read(window).ravel()
        index = np.flatnonzero(values >= cut)
        rows, columns = index // window.width + window.row, index % window.width + window.column
        ones, weights, values = np.ones(len(index)), grid.row_weights(rows), values[index].astype(float)
        area = ones if weights is None else weights
        cells = Patches(rows * grid.width + columns, area, values * area, values, ones, rows + 1j * columns)
        return cls(rows, columns, cells, label_cells(rows, columns))


class Found(NamedTuple):
    patches: Patches  # best first
    large: int  # how many patches reach the least area, whether or not they are listed
    small: int
    seeds: np.ndarray  # the first cell of each listed patch's piece in each tile
    seed_patches: np.ndarray


def find_patches(job: Job, scores: Scores, cut: float, listing: Listing) -> Found:
    grid = scores.band.grid
    kept: list[Patches] = []
    waiting, rims, large, small = [], [], 0, 0

    def keep(patches: Patches) -> None:
        nonlocal large, small
        enough = patches.area * grid.cell_km2 >= listing.min_km2 * (1 - 1e-9)
        large, small = large + int(enough.sum()), small + int((~enough).sum())
        kept[:] = [Patches.join([*kept, patches.take(enough)]).ranked(listing)]

    for whole, unfinished, rim in job.map(partial(_pieces, scores, cut), job.tiles(grid, [scores.reader])):
        keep(whole)
        waiting.append(unfinished)
        rims.append(rim)
    pieces = Patches.join(waiting)
    pieces = pieces.take(np.argsort(pieces.first))
    labels = _stitch(pieces, np.hstack(rims), grid.width)
    stitched = pieces.merged(labels)
    keep(stitched)

    (best,) = kept
    ranks = dict(zip(best.first.tolist(), range(len(best.first))))
    owners = zip(pieces.first.tolist(), stitched.first[labels].tolist())
    seeds = ranks | {piece: ranks[owner] for piece, owner in owners if owner in ranks}
    return Found(best, large, small, np.array(list(seeds), np.int64), np.array(list(seeds.values()), np.int32))


def _pieces(scores: Scores, cut: float, window: Window) -> tuple[Patches, Patches, np.ndarray]:
    """The patches wholly within the tile, the pieces on its rim, and the rim's cells with their piece's first."""
    rows, columns, cells, labels = BestCells.of(scores, cut, window)
    pieces = cells.merged(labels)
    on_rim = (rows == window.row) | (rows == window.row + window.height - 1)
    on_rim |= (columns == window.column) | (columns == window.column + window.width - 1)
    unfinished = np.bincount(labels[on_rim], minlength=len(pieces.first)) > 0
    rim = np.array([cells.first[on_rim], pieces.first[labels[on_rim]]])
    return pieces.take(~unfinished), pieces.take(unfinished), rim


def _stitch(pieces: Patches, rims: np.ndarray, width: int) -> np.ndarray:
    """The patch of each piece: pieces whose rim cells touch are one."""
    cells, firsts = rims[:, np.argsort(rims[0])]
    piece, stretch = np.asarray(np.searchsorted(pieces.first, firsts)), label_cells(*np.divmod(cells, width))
    return connect(len(pieces.first), piece, piece[np.unique(stretch, return_index=True)[1]][stretch])
