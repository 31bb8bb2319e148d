"""Weights and contrasts of patterns, from their counts."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

HALF = 0.5  # stands in for a count of nothing


class Contrasts(NamedTuple):
    """Patterns of one layer, each against the rest of that layer. Areas are in unit cells."""

    area: np.ndarray
    deposits: np.ndarray
    layer_area: float
    layer_deposits: float
    w_plus: np.ndarray
    s_w_plus: np.ndarray
    w_minus: np.ndarray  # NaN where the pattern is the whole layer
    s_w_minus: np.ndarray

    @property
    def contrast(self) -> np.ndarray:
        return self.w_plus - self.w_minus

    @property
    def s_contrast(self) -> np.ndarray:
        return np.hypot(self.s_w_plus, self.s_w_minus)

    @property
    def studentized(self) -> np.ndarray:
        return self.contrast / self.s_contrast

    def rows(self, unit_km2: float) -> list[dict[str, Any]]:
        names = ("deposits", "w_plus", "s_w_plus", "w_minus", "s_w_minus", "contrast", "s_contrast", "studentized")
        columns = {"area_km2": self.area * unit_km2, **{name: getattr(self, name) for name in names}}
        return [
            {**dict(zip(columns, values)), "note": self._note(area, deposits)}
            for area, deposits, *values in zip(self.area, self.deposits, *(c.tolist() for c in columns.values()))
        ]

    def _note(self, area: float, deposits: float) -> str:
        if area == 0:
            return "not in the training area: counts as missing"
        notes = {
            "no deposits: W+ uses half a deposit": deposits == 0,
            "all deposits: W− uses half a deposit": 0 < deposits == self.layer_deposits and area < self.layer_area,
            "area less deposits floored at half a unit cell": area - deposits < HALF,
        }
        return "; ".join(note for note, applies in notes.items() if applies)


def expected_by_chance(area: np.ndarray, deposits: np.ndarray, layer_area: float, layer_deposits: float) -> np.ndarray:
    """e = (a − d) · n / (N − n)."""
    return np.maximum(area - deposits, HALF) * layer_deposits / max(layer_area - layer_deposits, HALF)


def contrasts(area: np.ndarray, deposits: np.ndarray, layer_area: float, layer_deposits: float) -> Contrasts:
    """W+ = ln(d / e) with s² = 1/d + 1/(a − d), and W− likewise for the rest of the layer.

    Without deposits W = ln(0.5 / (e + 0.5)), so a large barren pattern is unfavourable and a tiny one neutral.
    """

    def weight(a: np.ndarray, d: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_chance = expected_by_chance(a, d, layer_area, layer_deposits)
        observed = np.maximum(d, HALF)
        undefined = np.where(a > layer_area * 1e-13, 0, np.nan)
        return (
            np.log(observed / np.where(d > 0, by_chance, by_chance + HALF)) + undefined,
            np.sqrt(1 / observed + 1 / np.maximum(a - d, HALF)) + undefined,
        )

    inside, outside = weight(area, deposits), weight(layer_area - area, layer_deposits - deposits)
    return Contrasts(area, deposits, layer_area, layer_deposits, *inside, *outside)


def class_contrasts(area: np.ndarray, deposits: np.ndarray) -> Contrasts:
    """For classes that together make up the layer."""
    return contrasts(area, deposits, float(area.sum()), float(deposits.sum()))
