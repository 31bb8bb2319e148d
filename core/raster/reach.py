"""Radii and other distances around a cell."""

from __future__ import annotations

from ..errors import InputError
from ..wording import number
from .grid import Grid

MAX_REACH = 2_000_000  # metres


def cell_size(grid: Grid) -> float:
    """The longer side of a typical cell, in metres."""
    return max(float(sizes.mean()) for sizes in grid.cell_metres)


def require_reach(grid: Grid, metres: float, what: str) -> None:
    """Refuses a distance that falls between the cell centres, as one typed in kilometres or degrees does."""
    if metres < cell_size(grid) / 2:
        raise InputError(
            f"{what} is {number(metres)} m, less than half a cell of {number(cell_size(grid))} m. "
            "Give it in metres, not kilometres or degrees."
        )
    if metres > MAX_REACH:
        raise InputError(f"{what} is {number(metres)} m; the limit is {number(MAX_REACH)} m.")
