"""The spacing and alignment of deposits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...raster.crs import azimuths
from ...raster.features import Features
from ...raster.job import Job, working
from ...raster.shapes import Points
from ...validation.pattern import SECTOR, Pattern, pattern_of
from ...wording import counted, number
from ..result import Result
from ..vectors import Deposits, as_deposits
from .ground import positions_of


@dataclass
class DepositSpacing(Result):
    REPORT = "pattern"

    job: Job
    xy: np.ndarray  # in the deposits' own CRS
    pattern: Pattern

    @property
    def cell_size(self) -> float:
        """The largest cell that separates all the deposits, in metres."""
        return self.pattern.cell_size()

    @property
    def cell_size_95(self) -> float:
        """The largest cell that separates 95 % of them, in metres."""
        return self.pattern.cell_size(0.95)

    @property
    def median_distance(self) -> float:
        """To the nearest deposit, in metres."""
        return float(np.median(self.pattern.spacing))

    @property
    def trend(self) -> float:
        """The commonest strike between deposits, in degrees clockwise from north."""
        return self.pattern.trend()

    def table(self) -> Features:
        """Each deposit's distance to the nearest other."""
        values = {"x": self.xy[:, 0], "y": self.xy[:, 1], "nearest_m": self.pattern.spacing[self.pattern.place]}
        return Features("Nearest-neighbour distances", dict.fromkeys(values, float), values)

    def rose(self) -> Features:
        """The share of the pairs of deposits by strike."""
        values = {
            "strike": np.arange(0.0, 180, SECTOR),
            "all_pairs": self.pattern.rose(),
            "near_pairs": self.pattern.rose(self.pattern.near_distance),
        }
        return Features("Rose table", dict.fromkeys(values, float), values)


def deposit_pattern(deposits: Deposits, *, job: Job | None = None) -> DepositSpacing:
    """Suggest a cell size from the deposits' spacing, and find the strikes along which they line up (Fry, 1979).

    A cell whose diagonal is shorter than the distance between two deposits cannot hold both, so the cell size is
    the nearest-neighbour distance ÷ √2. Beyond 1,000 deposits the strikes come from a million random pairs.
    """
    with working(job) as job:
        points = as_deposits(job, deposits)
        positions, grid = positions_of(points)
        pattern = pattern_of(positions)
        if grid.is_planar:  # other positions lie in space, where north is already true
            pattern = pattern.turned(_grid_north(points))
        result = DepositSpacing(job, points.xy, pattern._replace(spacing=grid.along_ground(pattern.spacing)))
        if repeats := len(positions) - len(pattern.spacing):
            job.warn(f"Left out {counted(repeats, 'deposit')} at the very same place as another.")
        every, most = number(result.cell_size), number(result.cell_size_95)
        job.info(f"Cells of {every} m separate all deposits, and of {most} m 95 %.")
        return result


def _grid_north(points: Points) -> float:
    """In degrees clockwise from true north, at the deposits' centre."""
    x, y = points.xy.mean(axis=0)
    return float(np.nan_to_num(azimuths(np.array([[x, y, x, y + 1]]), points.crs)[0]))
