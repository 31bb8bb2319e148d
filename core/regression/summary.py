"""What logistic regression must know of each layer before it can fit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ..counting.cells import Batch, Cells, tally
from ..learning.training import Layer, Training


class Summary(NamedTuple):
    area: np.ndarray  # in raster cells: per class, or of all measured ground, and then of the missing ground
    mean: float = 0.0  # of the measurements, by area
    low: float = np.nan
    high: float = np.nan

    def plus(self, other: Summary) -> Summary:
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        area = self.area + other.area
        mean = self.mean + (other.mean - self.mean) * (other.area[0] / (area[0] or 1))
        return Summary(area, float(mean), float(low), float(high))


def summarise(training: Training) -> list[Summary]:
    """In one pass. Measurements without gaps need none, since their mean is then only a convenient origin."""
    layers = training.layers
    if training.sample.size and all(layer.classes is None and layer.missing_share == 0 for layer in layers):
        sampled = _summaries(layers, training.sample)
        return [summary._replace(low=layer.low, high=layer.high) for summary, layer in zip(sampled, layers)]
    return reduce(
        lambda so_far, part: list(map(Summary.plus, so_far, part)), training.scan(partial(_summaries, layers))
    )


def _summaries(layers: Sequence[Layer], batch: Batch) -> list[Summary]:
    return [
        _measurements(cells, batch)
        if layer.classes is None
        else Summary(tally(layer.classes.codes(cells), layer.classes.size + 1, batch.weights))
        for layer, cells in zip(layers, batch.layers)
    ]


def _measurements(cells: Cells, batch: Batch) -> Summary:
    known = cells.known()
    if batch.weights is None:
        area, total = np.array([known.size, batch.size - known.size], float), known.sum(dtype=float)
    else:
        present = cells.present()
        area, total = tally(~present, 2, batch.weights), np.sum(batch.weights[present] * known)
    return Summary(area, total / area[0], float(known.min()), float(known.max())) if known.size else Summary(area)
