"""Both ways of estimating one element between its samples, and how well each predicts a sample that is left out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...gridding.inverse_distance import InverseDistance
from ...gridding.kriging import OrdinaryKriging
from ...gridding.variogram import MODELS, SECTORS, Lags, Variogram, experimental_variogram, fit_variogram
from ...raster.crs import azimuths
from ...raster.grid import Grid
from ...wording import counted
from .places import Places

FEWEST_FOR_VARIOGRAM = 10
MOST_LEFT_OUT = 5000


class Gridding(NamedTuple):
    power: float
    neighbours: int
    variogram: Variogram | str  # or the model to fit, or 'auto'
    anisotropy: bool


@dataclass(frozen=True)
class Estimators:
    places: Places
    grid: Grid
    reach: float
    gridding: Gridding

    def by(self, method: str) -> InverseDistance | OrdinaryKriging:
        return self.kriging if method == "kriging" else self.inverse_distance

    @cached_property
    def inverse_distance(self) -> InverseDistance:
        power, neighbours = self.gridding.power, self.gridding.neighbours
        return InverseDistance.of(self.places.positions, self.places.values, self.reach, power, neighbours)

    @cached_property
    def kriging(self) -> OrdinaryKriging:
        """Of several fitted variograms, the one with the least leave-one-out error."""
        places, wanted = self.places, self.gridding.variogram
        if isinstance(wanted, Variogram):
            variograms = [wanted]
        elif len(places.values) < FEWEST_FOR_VARIOGRAM:
            raise InputError(
                f"'{places.field}' was sampled at {counted(len(places.values), 'place')}, and a variogram takes "
                f"{FEWEST_FOR_VARIOGRAM}. Give your own, or choose inverse distance."
            )
        else:
            variograms = [fit_variogram(self.lags, model) for model in (MODELS if wanted == "auto" else [wanted])]
        candidates = [
            OrdinaryKriging.of(places.positions, places.values, variogram, self._compass, self.gridding.neighbours)
            for variogram in variograms
        ]
        return min(candidates, key=self.error) if len(candidates) > 1 else candidates[0]

    @cached_property
    def lags(self) -> Lags:
        given = self.gridding.variogram
        directional = given.ratio > 1 if isinstance(given, Variogram) else self.gridding.anisotropy
        positions, values = self.places.positions, self.places.values
        return experimental_variogram(positions, values, self._compass, SECTORS if directional else 1)

    @cached_property
    def tried(self) -> np.ndarray:
        """The samples that are left out in turn."""
        return np.arange(0, len(self.places.values), len(self.places.values) // MOST_LEFT_OUT + 1)

    def error(self, estimator: InverseDistance | OrdinaryKriging) -> float:
        """The root mean square of the leave-one-out errors. NaN for a single sample."""
        if len(self.places.values) < 2:
            return np.nan
        return float(np.sqrt(np.mean((estimator.left_out(self.tried) - self.places.values[self.tried]) ** 2)))

    @cached_property
    def _compass(self) -> np.ndarray:
        """Unit vectors to the east and to true north, in the middle of the survey."""
        grid, middle = self.grid, np.median(self.places.xy, axis=0)
        steps = middle + np.array([[0, 0], [grid.cell_width, 0], [0, grid.cell_height]])
        origin, right, up = np.column_stack(grid.ground(steps))
        right, up = ((axis - origin) / np.linalg.norm(axis - origin) for axis in (right, up))
        turn = np.radians(azimuths(steps[[0, 2]].reshape(1, 4), grid.crs)[0])  # of the grid's north from true north
        return np.array([np.cos(turn) * right + np.sin(turn) * up, np.cos(turn) * up - np.sin(turn) * right])
