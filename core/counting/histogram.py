"""The area of each value of a layer of small whole numbers, from which classes are counted without another pass."""

from __future__ import annotations

import numpy as np

from .cells import Cells, area_where, tally

# What a histogram's entries stand for: the values 0 to 255, and then the missing ground
ENTRIES = Cells(np.arange(257), np.arange(257) == 256)
GLIMPSE = np.s_[::997]  # enough cells to tell that a measurement has no such values


def histogram(cells: Cells, weights: np.ndarray | None) -> np.ndarray | None:
    """In raster cells, for each of `ENTRIES`. None if the layer has other values."""
    if _as_bytes(cells.take(GLIMPSE).known()) is None or (known := _as_bytes(cells.known())) is None:
        return None
    size = int(known.max(initial=0)) + 1
    areas = np.zeros(len(ENTRIES.values))
    areas[:size] = tally(known, size, None if weights is None else weights[cells.present()])
    areas[-1] = area_where(cells.missing, weights)
    return areas


def values_in(areas: np.ndarray) -> np.ndarray:
    return np.flatnonzero(areas[:-1]).astype(float)


def _as_bytes(values: np.ndarray) -> np.ndarray | None:
    if values.dtype == np.uint8:
        return values
    with np.errstate(invalid="ignore"):
        narrow = values.astype(np.uint8)
    return narrow if np.array_equal(narrow, values) else None
