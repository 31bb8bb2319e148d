"""Transforms of a potential field in the wavenumber domain (Blakely, 1995, chapter 12)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

GRADIENT = ("east", "north", "down")
# The linear parts that each transform is made from
PARTS = {
    "reduction_to_pole": ("pole",),
    "vertical_derivative": ("down",),
    "horizontal_gradient": ("east", "north"),
    "analytic_signal": GRADIENT,
    "tilt": GRADIENT,
    "upward": ("upward",),
}
TRANSFORMS = tuple(PARTS)
LOW_INCLINATION = 20  # degrees, below which the reduction to the pole amplifies no further
DIFFERENCE = (3 / 4, -3 / 20, 1 / 60)  # the central difference of sixth order
EVEN_CELLS = 1e-3  # the share by which cell sizes may differ and count as one


@dataclass(frozen=True)
class FieldFilter:
    transforms: Sequence[str]
    height: float = 0.0  # metres
    inclination: float = 90.0  # degrees, positive downward
    declination: float = 0.0  # degrees clockwise from the grid's north

    def parts(self, field: np.ndarray, heights: np.ndarray, widths: np.ndarray, step: int = 1) -> dict[str, np.ndarray]:
        """The linear parts of a field that has no gaps and fades to 0 at its edges.

        It is sampled every `step` cells, which have those `heights` and `widths` in metres in each of its rows. Where
        they vary, as in degrees, each row is interpolated between the results for two sizes of cell.
        """
        from scipy import fft

        spectrum = fft.rfft2(field)
        per_row = (2 * np.pi * fft.fftfreq(field.shape[0], step)).astype(np.float32)[:, None]
        per_column = (2 * np.pi * fft.rfftfreq(field.shape[1], step)).astype(np.float32)

        def on_cells_of(row: int, part: str) -> np.ndarray:
            response = self._response(part, per_row, per_column, float(heights[row]), float(widths[row]))
            return fft.irfft2(spectrum * response, field.shape, overwrite_x=True)

        wanted = {part for transform in self.transforms for part in PARTS[transform]}
        if np.ptp(widths) < EVEN_CELLS * widths.max():
            return {part: on_cells_of(len(widths) // 2, part) for part in wanted}
        # Chebyshev's two points give the least error over the range.
        narrow, wide = (int(np.abs(widths - widths.min() - share * np.ptp(widths)).argmin()) for share in (0.15, 0.85))
        blend = (1 / widths - 1 / widths[narrow]) / (1 / widths[wide] - 1 / widths[narrow])
        blend = blend.astype(np.float32)[:, None]
        return {part: (1 - blend) * on_cells_of(narrow, part) + blend * on_cells_of(wide, part) for part in wanted}

    def _response(
        self, part: str, per_row: np.ndarray, per_column: np.ndarray, height: float, width: float
    ) -> np.ndarray:
        """To waves of so many radians per row and per column."""
        if part == "east":
            return _difference(per_column) / width
        if part == "north":
            return -_difference(per_row) / height
        east, north = per_column / width, -per_row / height
        wavenumber = np.sqrt(east**2 + north**2)
        if part == "down":
            return wavenumber
        if part == "upward":
            return np.exp(-self.height * wavenumber)
        declination = math.radians(self.declination)
        along_field = (east * math.sin(declination) + north * math.cos(declination)) / np.maximum(wavenumber, 1e-20)
        return _to_pole(along_field, self.inclination)

    def results(self, parts: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        def result(transform: str) -> np.ndarray:
            if len(PARTS[transform]) == 1:
                return parts[PARTS[transform][0]]
            horizontal = np.hypot(parts["east"], parts["north"])
            if transform == "horizontal_gradient":
                return horizontal
            return (np.arctan2 if transform == "tilt" else np.hypot)(parts["down"], horizontal)

        return [result(transform) for transform in self.transforms]


def _difference(radians: np.ndarray) -> np.ndarray:
    """The slope from three cells either side. Unlike the exact derivative, it can't ring far from a sharp anomaly."""
    return 2j * np.sum([weight * np.sin(cells * radians) for cells, weight in enumerate(DIFFERENCE, 1)], axis=0)


def _to_pole(along_field: np.ndarray, inclination: float) -> np.ndarray:
    """1 / θ², where θ = sin I + i cos I · cos(the wave's azimuth − D).

    That grows without bound towards the magnetic equator, so there it keeps its phase and takes its amplitude from a
    steeper field (MacLeod, Jones and Dai, 1993).
    """
    true, steeper = math.radians(inclination), math.radians(max(abs(inclination), LOW_INCLINATION))
    conjugate = math.sin(true) - 1j * math.cos(true) * along_field
    phase = conjugate**2 / np.maximum(np.abs(conjugate) ** 2, 1e-12)
    response = phase / (math.sin(steeper) ** 2 + (math.cos(steeper) * along_field) ** 2)
    response[0, 0] = abs(math.sin(true))  # the mean over all azimuths
    return response
