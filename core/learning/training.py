"""What a method is fitted to. The same class serves rasters on disk and a sample in memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, NamedTuple

import numpy as np

from ..counting.binning import Binning, Classes, Distribution
from ..counting.cells import Batch
from ..counting.conditions import MAX_CONDITIONS, Conditions, merge_conditions, unique_conditions
from ..errors import InputError
from ..wording import number


class Layer(NamedTuple):
    name: str
    classes: Classes | None = None  # those of the whole study area; None for measurements
    low: float = np.nan  # the range within the training area
    high: float = np.nan
    missing_cells: float = np.nan  # its gaps in the whole study area, in raster cells


class Counts(NamedTuple):
    """One layer's area, in unit cells, and deposits per code. The last entry is the missing ground."""

    area: np.ndarray
    deposits: np.ndarray


@dataclass(frozen=True)
class Training:
    layers: Sequence[Layer]  # in name order, as in every batch
    deposits: Batch  # the evidence at each deposit
    sample: Batch  # cells on a lattice, for choosing cut-offs and starting values
    scan: Callable[[Callable[[Batch], Any]], Iterator[Any]]  # maps a pure, picklable function over every cell
    cells: float  # the training area, in raster cells
    cell_km2: float
    unit_km2: float
    check: Callable[[], None] = lambda: None  # raises once the user cancels; for long work between passes

    def __post_init__(self) -> None:
        if not self.deposit_count:
            raise InputError("No deposits lie in the training area. Check their CRS, selection and filter.")
        if self.area <= self.deposit_count:
            raise InputError(
                f"The training area holds {number(self.area)} unit cells of {number(self.unit_km2)} km² but "
                f"{self.deposit_count} deposits. Choose a smaller unit area or a finer grid."
            )

    @classmethod
    def in_memory(
        cls, layers: Sequence[Layer], cells: Batch, deposits: Batch, cell_km2: float = 1, unit_km2: float = 1
    ) -> Training:
        """`cells` are all the training cells, or a weighted sample of them."""
        return cls(layers, deposits, cells, lambda task: iter([task(cells)]), cells.total_area(), cell_km2, unit_km2)

    @property
    def units_per_cell(self) -> float:
        return self.cell_km2 / self.unit_km2

    @property
    def area(self) -> float:
        """N, in unit cells."""
        return self.cells * self.units_per_cell

    @property
    def deposit_count(self) -> int:
        """n."""
        return self.deposits.size

    def distribution(self, layer: int) -> Distribution:
        return Distribution(self.sample.layers[layer], self.sample.weights)

    def count(self, binnings: Sequence[Binning]) -> list[Counts]:
        """Exact counts for each layer, in one pass."""
        areas = [np.zeros(binning.size + 1) for binning in binnings]
        for part in self.scan(partial(_count, binnings)):
            for total, area in zip(areas, part):
                total += area
        return [Counts(area * self.units_per_cell, d) for area, d in zip(areas, _count(binnings, self.deposits))]

    def conditions(self, binnings: Sequence[Binning], limit: int = MAX_CONDITIONS) -> Conditions | None:
        """The unique conditions with their area in unit cells, in one pass. None beyond `limit` of them."""
        sizes = code_counts(binnings)
        if len(_conditions(binnings, self.sample).area) > limit:
            return None
        found = merge_conditions(self.scan(partial(_conditions, binnings)), sizes, limit)
        return None if found is None else Conditions(found.codes, found.area * self.units_per_cell)


def code_counts(binnings: Sequence[Binning]) -> list[int]:
    return [binning.size + 1 for binning in binnings]


def encode(binnings: Sequence[Binning], batch: Batch) -> list[np.ndarray]:
    return [binning.codes(cells) for binning, cells in zip(binnings, batch.layers)]


def _count(binnings: Sequence[Binning], batch: Batch) -> list[np.ndarray]:
    return [binning.tally(cells, batch.weights) for binning, cells in zip(binnings, batch.layers)]


def _conditions(binnings: Sequence[Binning], batch: Batch) -> Conditions:
    return unique_conditions(encode(binnings, batch), code_counts(binnings), batch.weights)
