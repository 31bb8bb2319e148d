"""What a method is fitted to. The same class serves rasters on disk and a sample in memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Callable, NamedTuple

import numpy as np

from ..counting.binning import Binning, Classes, Distribution, Ranges
from ..counting.cells import Batch
from ..counting.conditions import MAX_CONDITIONS, Conditions, merge_conditions, unique_conditions
from ..counting.histogram import ENTRIES
from ..errors import InputError
from ..wording import number
from .ground import Ground


class Layer(NamedTuple):
    name: str
    classes: Classes | None = None  # those of the whole study area; None for measurements
    low: float = np.nan  # the range within the training area
    high: float = np.nan
    missing_share: float = np.nan  # of the whole study area
    missing_km2: float = np.nan
    ranges: Ranges | None = None  # what the codes 1, 2, 3… of a classified measurement stand for


class Counts(NamedTuple):
    """One layer's area, in unit cells, and deposits per code. The last entry is the missing ground."""

    area: np.ndarray
    deposits: np.ndarray


@dataclass(frozen=True)
class Training:
    layers: Sequence[Layer]  # in name order, as in every batch
    deposits: Batch  # the evidence at each deposit
    sample: Batch  # cells on a lattice, for choosing cut-offs and starting values
    scan: Callable[..., Iterator[Any]]  # maps a pure, picklable function over every cell; `placed=True` adds places
    cells: float  # the training area, in raster cells
    cell_km2: float
    unit_km2: float
    check: Callable[[], None] = lambda: None  # raises once the user cancels; for long work between passes
    ground: Ground | None = None  # with it, the deposits and the sample have their `places`
    deposit_weights: np.ndarray | None = None  # for the learners that take them
    histograms: Mapping[str, np.ndarray] = field(default_factory=dict)  # by name, of the cells that `scan` covers
    ranks_only: bool = False  # whether only the order of the ground is wanted, so that calibration can be skipped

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

        def scan(task: Callable[[Batch], Any], placed: bool = False) -> Iterator[Any]:
            yield task(cells)

        return cls(layers, deposits, cells, scan, cells.total_area(), cell_km2, unit_km2)

    def on_sample(self, deposits: Any = slice(None), most_cells: int | None = None) -> Training:
        """The same ground as a sample in memory, with the deposits at that index: for folds and other refits."""
        sample = self.sample
        if most_cells is not None and sample.size > most_cells:
            sample = sample.take(np.sort(np.random.default_rng(0).permutation(sample.size)[:most_cells]))
        if not np.ptp(sample.areas()):  # cells that stand for equal areas are counted much quicker without weights
            sample = sample._replace(weights=None)
        cell_km2 = self.cells * self.cell_km2 / sample.total_area()
        held = Training.in_memory(self.layers, sample, self.deposits.take(deposits), cell_km2, self.unit_km2)
        weights = None if self.deposit_weights is None else self.deposit_weights[deposits]
        return replace(held, check=self.check, ground=self.ground, deposit_weights=weights, ranks_only=True)

    @property
    def names(self) -> list[str]:
        return [layer.name for layer in self.layers]

    @property
    def units_per_cell(self) -> float:
        return self.cell_km2 / self.unit_km2

    @property
    def area(self) -> float:
        """The training area in unit cells, which the equations call N."""
        return self.cells * self.units_per_cell

    @property
    def deposit_count(self) -> int:
        """The deposits in the training area, which the equations call n."""
        return self.deposits.size

    def distribution(self, layer: int) -> Distribution:
        return Distribution(self.sample.layers[layer], self.sample.weights)

    def count(self, binnings: Sequence[Binning]) -> list[Counts]:
        """Exact counts for each layer, in one pass at most."""
        areas, to_scan = [], {}
        for index, (name, binning) in enumerate(zip(self.names, binnings)):
            if name in self.histograms:
                areas.append(binning.tally(ENTRIES, self.histograms[name]))
            else:
                areas.append(np.zeros(binning.size + 1))
                to_scan[index] = binning
        for part in self.scan(partial(_count, to_scan)) if to_scan else ():
            for index, area in part.items():
                areas[index] += area
        deposits = _count(dict(enumerate(binnings)), self.deposits)
        return [Counts(area * self.units_per_cell, deposits[index]) for index, area in enumerate(areas)]

    def conditions(self, binnings: Sequence[Binning], limit: int = MAX_CONDITIONS) -> Conditions | None:
        """The unique conditions with their area in unit cells, in one pass. None beyond `limit` of them."""
        sizes = code_counts(binnings)
        if len(_conditions(binnings, self.sample).area) > limit:
            return None
        merged = merge_conditions(self.scan(partial(_conditions, binnings)), sizes, limit)
        return None if merged is None else Conditions(merged.codes, merged.area * self.units_per_cell)


def code_counts(binnings: Sequence[Binning]) -> list[int]:
    return [binning.size + 1 for binning in binnings]


def encode(binnings: Sequence[Binning], batch: Batch) -> list[np.ndarray]:
    return [binning.codes(cells) for binning, cells in zip(binnings, batch.layers)]


def _count(binnings: Mapping[int, Binning], batch: Batch) -> dict[int, np.ndarray]:
    return {layer: binning.tally(batch.layers[layer], batch.weights) for layer, binning in binnings.items()}


def _conditions(binnings: Sequence[Binning], batch: Batch) -> Conditions:
    return unique_conditions(encode(binnings, batch), code_counts(binnings), batch.weights)
