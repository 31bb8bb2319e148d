"""Unique conditions in place of cells, so that a regression on classes iterates in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ..counting.binning import Binning, Classes, Ranges
from ..counting.cells import Batch, Cells
from ..learning.training import Training


def condensed(training: Training, binnings: Sequence[Binning]) -> Training:
    """The same training area with one weighted row per unique condition, or as it was if there are too many."""
    conditions = training.conditions(binnings)
    if conditions is None:
        return training
    rows = Batch(examples(binnings, conditions.codes).layers, conditions.area / training.units_per_cell)
    held = Training.in_memory(training.layers, rows, training.deposits, training.cell_km2, training.unit_km2)
    return replace(held, check=training.check)


def condensed_if_classed(training: Training) -> Training:
    binnings = [layer.classes for layer in training.layers if layer.classes is not None]
    return condensed(training, binnings) if len(binnings) == len(training.layers) else training


def examples(binnings: Sequence[Binning], codes: Sequence[np.ndarray]) -> Batch:
    """Cells that have these codes."""
    return Batch(
        [
            Cells(_values(binning).take(layer_codes), layer_codes == binning.size)
            for binning, layer_codes in zip(binnings, codes)
        ]
    )


def _values(binning: Binning) -> np.ndarray:
    if isinstance(binning, Classes):
        return np.append(binning.values, 0)
    edges = cast(Ranges, binning).edges
    return np.append(edges, [np.nextafter(edges.max(initial=0) + 1, np.inf), 0])
