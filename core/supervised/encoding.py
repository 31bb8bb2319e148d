"""A layer as numbers that any learner can compare: normal scores for a measurement, indicators for classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..counting.binning import Binning, Classes, Distribution, Ranges
from ..counting.cells import Batch, Cells
from ..learning.training import Training, encode

LARGEST_SCORE = 3.5  # of the highest 0.02 % of the ground
STEPS = 112  # of a sixteenth of a standard deviation
LEAST_SHARE = 0.003  # of the area, for a class to have an indicator
LEAST_DEPOSITS = 3  # that earn a smaller class one
CELLS_FOR_SCORES = 20_000


class Encoding:
    """`shares` are those of the layer's area in each range or class, and `indicated` the classes with a feature."""

    def __init__(self, binning: Binning, shares: np.ndarray, indicated: Sequence[int] = ()) -> None:
        if shares.shape != (binning.size,) or not np.all((shares >= 0) & (shares <= 1)):
            raise ValueError("each range or class needs its share of the area")
        if not all(0 <= code < binning.size for code in indicated):
            raise ValueError("an indicator names no class")
        self.binning, self.shares, self.indicated = binning, shares, list(indicated)
        self.classes = binning if isinstance(binning, Classes) else None
        self.size = 1 if self.classes is None else len(self.indicated)  # features

    @classmethod
    def of_measurement(cls, cells: Cells, weights: np.ndarray | None = None) -> Encoding:
        """Ranges are narrowest in the tails, where the anomalies are."""
        from scipy.special import ndtr

        distribution = Distribution(cells, weights)
        edges = distribution.values
        if len(edges) > STEPS:
            edges = np.unique(distribution.quantiles(ndtr(np.linspace(-LARGEST_SCORE, LARGEST_SCORE, STEPS))))
        ranges = Ranges(edges[edges < distribution.values.max(initial=-np.inf)])
        areas = np.bincount(np.searchsorted(ranges.edges, distribution.values), distribution.areas, ranges.size)
        return cls(ranges, _shares(areas))

    @classmethod
    def of_classes(cls, classes: Classes, cells: Cells, weights: np.ndarray | None, deposits: Cells) -> Encoding:
        hosted = classes.tally(deposits)[:-1]
        # The sample can miss a tiny class that holds deposits.
        shares = _shares(np.maximum(classes.tally(cells, weights)[:-1], hosted > 0))
        return cls(classes, shares, np.flatnonzero((shares > LEAST_SHARE) | (hosted >= LEAST_DEPOSITS)).tolist())

    @cached_property
    def table(self) -> np.ndarray:
        """Each feature (rows) for each code (columns). What is missing, or was never seen, is 0: average ground."""
        from scipy.special import ndtri

        if self.classes is None:
            ranks = np.clip(np.cumsum(self.shares) - self.shares / 2, 0, 1)
            table = np.clip(ndtri(ranks), -LARGEST_SCORE, LARGEST_SCORE)[None]
        else:
            indicated = np.array(self.indicated, int)[:, None]
            table = (indicated == np.arange(self.binning.size)) - self.shares[indicated]
        return np.pad(np.where(self.shares > 0, table, 0), [(0, 0), (0, 1)]).astype(np.float32)

    def features(self, cells: Cells) -> np.ndarray:
        return self.table.take(self.binning.codes(cells), axis=1, mode="clip")

    def to_json(self) -> dict[str, Any]:
        return {**self.binning.to_json(), "shares": self.shares.tolist(), "indicated": self.indicated}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Encoding:
        indicated = [int(code) for code in stored["indicated"]]
        return cls(Binning.from_json(stored), np.array(stored["shares"], float), indicated)


def _shares(areas: np.ndarray) -> np.ndarray:
    """Rounded, which halves a model file."""
    return np.round(areas / (areas.sum() or 1), 8)


class Encoder:
    """All the layers of a model."""

    def __init__(self, names: Sequence[str], encodings: Sequence[Encoding], ranges: np.ndarray) -> None:
        self.names, self.encodings, self.ranges = names, encodings, ranges  # lowest and highest value in training
        self.owners = np.repeat(np.arange(len(names)), [encoding.size for encoding in encodings])  # of each feature

    @classmethod
    def of(cls, training: Training) -> Encoder:
        sample, encodings = training.sample, []
        # A measurement's scores don't depend on the deposits, so all the folds on one sample share them.
        measurements: dict[str, Encoding] = {}
        if training.ground is not None and sample.places is not None:
            measurements = training.ground.derived.setdefault((cls, hash(sample.places.tobytes())), {})
        chosen = _even_indices(sample, CELLS_FOR_SCORES)
        for layer, cells, at_deposits in zip(training.layers, sample.layers, training.deposits.layers):
            if layer.classes is not None:
                encodings.append(Encoding.of_classes(layer.classes, cells, sample.weights, at_deposits))
                continue
            if layer.name not in measurements:
                measurements[layer.name] = Encoding.of_measurement(cells.take(chosen))
            encodings.append(measurements[layer.name])
        return cls(training.names, encodings, np.array([(layer.low, layer.high) for layer in training.layers]))

    def codes(self, batch: Batch) -> list[np.ndarray]:
        return encode([encoding.binning for encoding in self.encodings], batch)

    def features(self, batch: Batch) -> np.ndarray:
        """Float32, with a row for each feature and a column for each cell."""
        return self.features_of_codes(self.codes(batch))

    def features_of_codes(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        tables = (encoding.table for encoding in self.encodings)
        return np.concatenate([table.take(layer, axis=1, mode="clip") for table, layer in zip(tables, codes)])

    def mean_sizes(self) -> np.ndarray:
        """The mean of each feature's absolute value, over the training ground."""
        return np.concatenate([np.abs(encoding.table[:, :-1]) @ encoding.shares for encoding in self.encodings])

    def unseen(self, batch: Batch) -> np.ndarray:
        """The cells with a value beyond its training range, or a class that training lacked."""
        unseen = np.zeros(batch.size, bool)
        for encoding, (low, high), cells in zip(self.encodings, self.ranges.tolist(), batch.layers):
            if encoding.classes is None:
                strange = (cells.values < low) | (cells.values > high)
            else:
                strange = np.append(encoding.shares == 0, True).take(encoding.classes.codes(cells))
            unseen |= strange if cells.missing is None else strange & ~cells.missing
        return unseen

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "range": None if np.isnan(extent).any() else extent.tolist(), **encoding.to_json()}
            for name, encoding, extent in zip(self.names, self.encodings, self.ranges)
        ]

    @classmethod
    def from_json(cls, stored: Sequence[Mapping[str, Any]]) -> Encoder:
        ranges = np.array([layer["range"] or (np.nan, np.nan) for layer in stored], float).reshape(len(stored), 2)
        return cls([str(layer["name"]) for layer in stored], [Encoding.from_json(layer) for layer in stored], ranges)


def even_sample(cells: Batch, count: int) -> Batch:
    """At most `count` cells that stand for equal areas: one at random from each of as many runs of the cells."""
    return cells.take(_even_indices(cells, count))._replace(weights=None)


def _even_indices(cells: Batch, count: int) -> np.ndarray:
    count, reached = min(count, cells.size), np.cumsum(cells.areas())
    shares = (np.arange(count) + np.random.default_rng(0).random(count)) / count
    return np.searchsorted(reached, shares * reached[-1])
