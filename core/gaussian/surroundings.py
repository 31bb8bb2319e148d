"""Each layer's surroundings as normal scores, held in memory for blocks of cells.

They vary smoothly, so a few hundred blocks a side describe them, however many cells the rasters have.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..counting.binning import Classes, Distribution
from ..counting.cells import Cells
from ..learning.ground import Ground, Overview
from ..supervised.encoding import CELLS_FOR_SCORES, Encoder, Encoding
from .blocks import BlockFeatures, BlockGrid, in_bytes
from .neighbourhood import CLASS_FEATURES, MEASUREMENT_FEATURES, Lengths, Neighbourhood

NEAR, FAR = 1 / 150, 1 / 45  # of the root of the study area
LEAST_NEAR = 2  # cells
BLOCKS_PER_NEAR = 2.2
LARGEST_UNITS = 12
MOST_BLOCKS, MOST_BLOCK_VALUES = 1_500_000, 9_000_000  # the second over all layers
CLASS_MAP_COST = 3  # the memory of a class map's surroundings, against a measurement's


class LayerSurroundings:
    """A measurement has `scores`, in which its surroundings are measured. A class map has its largest `units`."""

    def __init__(self, scores: Encoding | None, units: Sequence[float], features: Sequence[Encoding] = ()) -> None:
        self.scores, self.units, self.features = scores, units, features

    @classmethod
    def learn(
        cls, values: np.ndarray, categorical: bool, inside: np.ndarray, around: Neighbourhood
    ) -> tuple[LayerSurroundings, np.ndarray]:
        """Also gives what `describe` would."""
        known = np.flatnonzero(~np.isnan(values))
        sample = np.random.default_rng(0).choice(known, min(len(known), CELLS_FOR_SCORES), replace=False)
        if categorical:
            units = Distribution(Cells(values.ravel()[known]))
            layer = cls(None, units.values[np.argsort(-units.areas, kind="stable")[:LARGEST_UNITS]].tolist())
        else:
            layer = cls(Encoding.of_measurement(Cells(values.ravel()[sample])), [])
        maps = list(layer._measure(values, around))
        layer.features = [Encoding.of_measurement(Cells.of(feature.ravel()[sample])) for feature in maps]
        return layer, layer._encode(maps, inside)

    def describe(self, values: np.ndarray, inside: np.ndarray, around: Neighbourhood) -> np.ndarray:
        """Each feature (rows) of each block inside the study area (columns), from the layer's overview."""
        return self._encode(self._measure(values, around), inside)

    def _measure(self, values: np.ndarray, around: Neighbourhood) -> Iterator[np.ndarray]:
        present = ~np.isnan(values)
        if self.scores is None:
            maps = around.of_classes(values, present, self.units)
        else:
            maps = around.of_measurement(_scores(self.scores, values)[0], present)
        return (np.where(present, feature, np.float32(np.nan)) for feature in maps)

    def _encode(self, maps: Iterable[np.ndarray], inside: np.ndarray) -> np.ndarray:
        pairs = zip(self.features, maps)
        return np.concatenate([in_bytes(_scores(encoding, feature[inside])) for encoding, feature in pairs])

    def labels(self, classes: Classes | None) -> list[str]:
        """Of the features."""
        if classes is None:
            return list(MEASUREMENT_FEATURES)
        names = dict(zip(classes.values.astype(np.float32).tolist(), classes.labels()))
        return [*CLASS_FEATURES, *(f"distance to '{names.get(unit, unit)}'" for unit in self.units)]

    @cached_property
    def identity(self) -> str:
        """Equal for layers that describe any ground alike."""
        return json.dumps(self.to_json())

    def to_json(self) -> dict[str, Any]:
        scores = None if self.scores is None else self.scores.to_json()
        return {"scores": scores, "units": self.units, "features": [feature.to_json() for feature in self.features]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> LayerSurroundings:
        scores = None if stored["scores"] is None else Encoding.from_json(stored["scores"])
        units, features = [float(unit) for unit in stored["units"]], list(map(Encoding.from_json, stored["features"]))
        expected = len(CLASS_FEATURES) + len(units) if scores is None else len(MEASUREMENT_FEATURES)
        if len(features) != expected or any(part and part.classes for part in (scores, *features)):
            raise ValueError(f"a layer's surroundings need {expected} measured features")
        return cls(scores, units, features)


class Surroundings(NamedTuple):
    lengths: Lengths
    layers: Mapping[str, LayerSurroundings]

    @classmethod
    def learn(cls, ground: Ground) -> Surroundings:
        """From the evidence alone, so that all the fits on one ground share the work."""
        if cls not in ground.derived:
            overview, lengths = _overview_and_lengths(ground)
            around, layers = _begin(ground, lengths, overview), {}
            for name, values, categorical in zip(ground.names, overview.layers, ground.categorical):
                ground.check()
                layers[name], features = LayerSurroundings.learn(values, categorical, overview.inside, around)
                ground.derived[lengths, name, layers[name].identity] = features
            ground.derived[cls] = cls(lengths, layers)
        return ground.derived[cls]

    def only(self, names: Sequence[str]) -> Surroundings:
        return self._replace(layers={name: self.layers[name] for name in names})

    @property
    def owners(self) -> np.ndarray:
        """The layer of each feature."""
        return np.repeat(np.arange(len(self.layers)), [len(layer.features) for layer in self.layers.values()])

    def on(self, ground: Ground) -> BlockFeatures:
        """The same lengths in metres, whatever the size of this ground and of its cells."""
        keys = {name: (self.lengths, name, layer.identity) for name, layer in self.layers.items()}
        if lacking := [name for name, key in keys.items() if key not in ground.derived]:
            step = self.lengths.block / math.sqrt(math.prod(ground.cell_metres))
            overview = ground.overview(_affordable(ground, _power_of_two(step)))
            around = _begin(ground, self.lengths, overview)
            for name in lacking:
                ground.check()
                values = overview.layers[ground.names.index(name)]
                ground.derived[keys[name]] = self.layers[name].describe(values, overview.inside, around)
        blocks, resolved = ground.derived[self.lengths]
        return BlockFeatures(blocks, [ground.derived[key] for key in keys.values()], resolved)

    def to_json(self) -> dict[str, Any]:
        return {"metres": self.lengths._asdict(), "layers": [layer.to_json() for layer in self.layers.values()]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], encoder: Encoder) -> Surroundings:
        lengths = Lengths(*(float(stored["metres"][name]) for name in Lengths._fields))
        layers = [LayerSurroundings.from_json(layer) for layer in stored["layers"]]
        if not all(0 < length < math.inf for length in lengths):
            raise ValueError("the surroundings need lengths above 0")
        if [layer.scores is None for layer in layers] != [each.classes is not None for each in encoder.encodings]:
            raise ValueError("the surroundings don't match the layers")
        return cls(lengths, dict(zip(encoder.names, layers)))


def _scores(encoding: Encoding, values: np.ndarray) -> np.ndarray:
    """By way of a copy, so that hundreds of features don't each keep the large table that speeds their look-up."""
    return deepcopy(encoding).features(Cells.of(values))


def _begin(ground: Ground, lengths: Lengths, overview: Overview) -> Neighbourhood:
    around = Neighbourhood(lengths, overview.step * np.array(ground.cell_metres))
    ground.derived[lengths] = BlockGrid(overview.step, overview.inside), around.resolves(lengths.near)
    return around


def _overview_and_lengths(ground: Ground) -> tuple[Overview, Lengths]:
    def step_for(side: float) -> int:
        return _affordable(ground, _power_of_two(NEAR * side / BLOCKS_PER_NEAR))

    overview = ground.overview(step_for(math.sqrt(math.prod(ground.shape))))
    side = math.sqrt(overview.inside.sum()) * overview.step  # in cells
    if step_for(side) < overview.step:  # the study area fills little of its grid
        del overview
        overview = ground.overview(step_for(side))
    cell, near = math.sqrt(math.prod(ground.cell_metres)), max(NEAR * side, LEAST_NEAR, overview.step)
    return overview, Lengths(near * cell, max(FAR * side, 2 * near) * cell, overview.step * cell)


def _power_of_two(step: float) -> int:
    return 2 ** max(round(math.log2(step)), 0)


def _affordable(ground: Ground, step: int) -> int:
    """The step, doubled until the blocks fit in memory."""
    cost = sum(CLASS_MAP_COST if categorical else 1 for categorical in ground.categorical)
    while math.prod(-(-size // step) for size in ground.shape) > min(MOST_BLOCKS, MOST_BLOCK_VALUES / cost):
        step *= 2
    return step
