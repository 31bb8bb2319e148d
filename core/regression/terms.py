"""The three ways in which a layer enters a regression."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Union

import numpy as np

from ..counting.binning import Binning, Classes
from ..counting.cells import Cells
from ..wofe.fit import LayerFit


@dataclass(frozen=True)
class Measured:
    """A measurement, with one slope."""

    name: str
    centre: float  # subtracted, so that values near 1e6 keep their digits
    fill: float  # stands in where the layer is missing
    low: float  # the range in training
    high: float
    slots: ClassVar[int] = 1

    def write(self, cells: Cells, column: np.ndarray) -> None:
        with np.errstate(invalid="ignore"):
            np.copyto(column, cells.values)
        column -= self.centre
        if cells.missing is not None:
            np.copyto(column, self.fill - self.centre, where=cells.missing)

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "centre": self.centre, "fill": self.fill, "low": self.low, "high": self.high}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Measured:
        return cls(str(stored["name"]), *(float(stored[key]) for key in ("centre", "fill", "low", "high")))


@dataclass(frozen=True)
class Weighted:
    """A layer's weights of evidence, 0 where it is missing, with one slope."""

    name: str
    binning: Binning
    weight: np.ndarray
    slots: ClassVar[int] = 1

    def __post_init__(self) -> None:
        if self.weight.shape != (self.binning.size,):
            raise ValueError(f"{self.name} needs one weight per class")

    @cached_property
    def by_code(self) -> np.ndarray:
        return np.append(self.weight, 0)

    def write(self, cells: Cells, column: np.ndarray) -> None:
        self.by_code.take(self.binning.codes(cells), out=column, mode="clip")

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, **self.binning.to_json(), "weight": self.weight.tolist()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Weighted:
        return cls(str(stored["name"]), Binning.from_json(stored), np.array(stored["weight"], float))


@dataclass(frozen=True)
class Classed:
    """Classes, with an effect each and a last one for missing ground."""

    name: str
    binning: Binning

    @property
    def slots(self) -> int:
        return self.binning.size + 1

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, **self.binning.to_json()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Classed:
        return cls(str(stored["name"]), Binning.from_json(stored))


Term = Union[Measured, Weighted, Classed]


def classes_of(term: Term) -> Classes | None:
    return None if isinstance(term, Measured) or not isinstance(term.binning, Classes) else term.binning


def weighted_term(layer: LayerFit) -> Weighted:
    weights, known = layer.weights, layer.weights.known_classes()
    if known is None:
        return Weighted(weights.name, weights.binning, weights.weight)
    return Weighted(weights.name, known, weights.weight[weights.share > 0])
