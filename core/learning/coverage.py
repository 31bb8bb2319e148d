"""Where the evidence leaves a model's experience: gaps, unseen classes and values beyond the training range."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import Callable, NamedTuple

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Batch, Cells, area_where
from ..raster.survey import check_classes, distinct_values
from ..regression.model import LogisticModel
from .model import Model

Range = tuple[float, float]


class Coverage(NamedTuple):
    """One layer's ground, in raster cells."""

    name: str
    cells: float
    missing: float
    unfamiliar: float  # in unseen classes, or beyond the range that a slope was fitted to
    unseen: np.ndarray

    def plus(self, other: Coverage) -> Coverage:
        unseen = np.union1d(self.unseen, other.unseen)
        check_classes(self.name, unseen)
        areas = self.cells + other.cells, self.missing + other.missing, self.unfamiliar + other.unfamiliar
        return Coverage(self.name, *areas, unseen)


def coverage_task(model: Model) -> Callable[[Batch], list[Coverage]]:
    """For `predict` to run on every tile."""
    ranges = model.ranges() if isinstance(model, LogisticModel) else [None] * len(model.names)
    return partial(_cover, model.names, [classes or own for classes, own in zip(model.classes(), ranges)])


def total_coverage(tiles: Iterable[Sequence[Coverage]]) -> list[Coverage]:
    return [reduce(Coverage.plus, layer) for layer in zip(*tiles)]


def _cover(names: Sequence[str], familiar: Sequence[Classes | Range | None], batch: Batch) -> list[Coverage]:
    found = []
    for name, known, cells in zip(names, familiar, batch.layers):
        strange, unseen = _unfamiliar(known, cells), np.empty(0)
        if strange is not None and isinstance(known, Classes):
            unseen = distinct_values(cells.take(strange))
            check_classes(name, unseen)
        missing, unfamiliar = (area_where(chosen, batch.weights) for chosen in (cells.missing, strange))
        found.append(Coverage(name, batch.total_area(), missing, unfamiliar, unseen))
    return found


def _unfamiliar(known: Classes | Range | None, cells: Cells) -> np.ndarray | None:
    values = cells.values
    if known is None:
        return None
    low, high = float(values.min()), float(values.max())  # which often settle it
    if isinstance(known, Classes):
        whole = values.dtype.kind != "f" and high - low < known.size
        if whole and np.isin(np.arange(low, high + 1), known.values).all():
            return None
        return (known.codes(cells) == known.size) & cells.present()
    if known[0] <= low and high <= known[1]:
        return None
    least, most = np.array(known)[:, None]  # arrays, which numpy does not round to the values' type
    return ((values < least) | (values > most)) & cells.present()
