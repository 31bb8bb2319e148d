"""Radii and other distances around a cell."""

from __future__ import annotations

from ..errors import InputError
from ..wording import number, percent
from .crs import crs_name, scale_error
from .grid import Grid
from .job import Job

MAX_REACH = 2_000_000  # metres
DISTORTED = 0.05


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


def warn_if_distorted(job: Job, grid: Grid) -> None:
    """A world or polar projection, or a UTM zone far from its meridian, is no place to measure lengths."""
    left, bottom, right, top = grid.bounds()
    if (error := scale_error((left + right) / 2, (bottom + top) / 2, grid.crs)) > DISTORTED:
        job.warn(
            f"Lengths on this grid ({crs_name(grid.crs)}) are off by up to {percent(error, 2)} at its middle. "
            "Make the study grid in a projection for the region, such as its UTM zone."
        )
