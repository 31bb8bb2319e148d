"""Where the evidence leaves a model's experience: gaps, unseen classes and values beyond the training range."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Callable, NamedTuple

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Batch, Cells, area_where
from ..counting.classes import check_classes, distinct_values
from ..wording import counted, listed, number, percent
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

    def warnings(self, class_names: Mapping[float, str], cell_km2: float) -> list[str]:
        if self.missing == self.cells:
            return [f"'{self.name}' is missing everywhere."]
        if self.unseen.size:
            count = counted(self.unseen.size, "class", "classes")
            labels = listed(Classes(self.unseen, class_names).labels())
            return [f"'{self.name}' has {count} not seen in training, taken as missing: {labels}."]
        if self.unfamiliar:
            return [
                f"'{self.name}' lies outside its training range over {number(self.unfamiliar * cell_km2)} km² "
                f"({percent(self.unfamiliar / self.cells, 2)} of the area), where the map extrapolates."
            ]
        return []


def coverage_task(model: Model) -> Callable[[Batch], list[Coverage]]:
    """For `predict` to run on every tile."""
    familiar = [classes or values for classes, values in zip(model.classes(), model.ranges())]
    return partial(_cover, model.names, familiar)


def total_coverage(tiles: Iterable[Sequence[Coverage]]) -> list[Coverage]:
    return [reduce(Coverage.plus, layer) for layer in zip(*tiles)]


def _cover(names: Sequence[str], familiar: Sequence[Classes | Range | None], batch: Batch) -> list[Coverage]:
    coverages = []
    for name, known, cells in zip(names, familiar, batch.layers):
        strange, unseen = _unfamiliar(known, cells), np.empty(0)
        if strange is not None and isinstance(known, Classes):
            unseen = distinct_values(cells.take(strange))
            check_classes(name, unseen)
        missing, unfamiliar = (area_where(chosen, batch.weights) for chosen in (cells.missing, strange))
        coverages.append(Coverage(name, batch.total_area(), missing, unfamiliar, unseen))
    return coverages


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
