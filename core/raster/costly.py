"""Passes in which each cell takes much work, and so needs smaller tiles than the job would choose."""

from __future__ import annotations

from collections.abc import Sequence

from .grid import Grid, Window
from .job import Blocked, Job
from .writing import BLOCK

COST_PER_TILE = 1 << 24  # a fraction of a second, so that cancelling is quick, and a few tens of megabytes


def tiles_at_cost(job: Job, grid: Grid, sources: Sequence[Blocked], cost: float) -> list[Window]:
    """`cost` is per cell: the features that it is measured against, or the bytes that it holds."""
    height, width = job.tile_shape(grid.width, sources)
    while height * width * cost > COST_PER_TILE and height > 16:
        height, width = (height, width // 2) if width > BLOCK else (height // 2, width)
    return grid.tiles(height, width)
