"""Points as positions on the ground, for work that has no raster."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...raster.crs import crs_name, require_metres
from ...raster.grid import Grid, bounds_of
from ...raster.shapes import Points
from ...wording import number


def positions_of(points: Points) -> tuple[np.ndarray, Grid]:
    """Rows of positions in metres, and a grid in the points' CRS whose `along_ground` measures between them."""
    if not points.crs:
        require_metres(points.name, bounds_of(points.xy))
    grid, furthest = Grid(0, 0, 1, 1, 1, 1, points.crs), np.abs(points.xy[:, 1]).max()
    if grid.units.kind == "geographic" and furthest * grid.units.radians > np.pi / 2 + 1e-9:
        raise InputError(
            f"'{points.name}' reaches y = {number(furthest)}, which is no latitude in {crs_name(points.crs)}. "
            "Set the layer's true CRS, and check that X and Y are not swapped."
        )
    return np.column_stack(grid.ground(points.xy)), grid
