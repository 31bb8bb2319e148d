"""A belief map from each layer's masses per class."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, ClassVar

import numpy as np

from ..counting.binning import Binning, Classes
from ..counting.cells import Batch
from ..counting.conditions import every_combination, joint_codes, runs_of_layers
from ..learning.model import BinnedModel
from ..learning.training import code_counts, encode
from .masses import RESULTS, Masses, check_operator, combine, joined_name

ROUNDING = 1e-9
MISSING_KM2 = "missing_km2"  # in a belief map's metadata


@dataclass(frozen=True)
class LayerBeliefs:
    """Per class or range: Bel, Dis, and whether the training area held it."""

    name: str
    binning: Binning
    bel: np.ndarray
    dis: np.ndarray
    seen: np.ndarray

    def __post_init__(self) -> None:
        if any(values.shape != (self.binning.size,) for values in (self.bel, self.dis, self.seen)):
            raise ValueError(f"{self.name} needs one Bel and one Dis per class")
        if not np.all((self.bel >= 0) & (self.dis >= 0) & (self.bel + self.dis <= 1 + ROUNDING)):
            raise ValueError(f"{self.name} has a Bel or Dis below 0, or the two add up to more than 1")

    @cached_property
    def by_code(self) -> Masses:
        """Missing ground, the last code, is wholly uncertain."""
        return Masses.of(np.append(self.bel, 0), np.append(self.dis, 0))

    def known_classes(self) -> Classes | None:
        if not isinstance(self.binning, Classes):
            return None
        return Classes(self.binning.values[self.seen], self.binning.names)

    def to_json(self) -> dict[str, Any]:
        numbers = {"bel": self.bel.tolist(), "dis": self.dis.tolist(), "seen": self.seen.tolist()}
        return {"name": self.name, **self.binning.to_json(), **numbers}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> LayerBeliefs:
        bel, dis, seen = np.array(stored["bel"], float), np.array(stored["dis"], float), np.array(stored["seen"], bool)
        return cls(str(stored["name"]), Binning.from_json(stored), bel, dis, seen)


class BeliefModel(BinnedModel):
    """Combines its layers from first to last with one operator. Bel is a rank, not a probability."""

    method = "evidentialbelief"
    score = "bel"
    results = RESULTS
    map_bands: ClassVar = {result: result.capitalize() for result in RESULTS}
    map_type = np.float64  # single precision would tie the best ground at 1 after a few ORs, and at 0 after many ANDs

    def __init__(self, layers: Sequence[LayerBeliefs], operator: str, unit_km2: float) -> None:
        self.layers, self.operator, self.unit_km2 = layers, check_operator(operator), unit_km2
        self.names = [layer.name for layer in layers]
        self.binnings = [layer.binning for layer in layers]

    def classes(self) -> list[Classes | None]:
        return [layer.known_classes() for layer in self.layers]

    def map_name(self) -> str:
        return joined_name(self.names, self.operator)

    def predict_codes(self, codes: Sequence[np.ndarray], wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        masses = (table.take(joint_codes(codes[run], sizes).astype(np.intp)) for run, sizes, table in self._tables)
        return self._combined(masses).results()

    def _combined(self, masses: Iterable[Masses]) -> Masses:
        return reduce(partial(combine, operator=self.operator), masses)

    @cached_property
    def _tables(self) -> list[tuple[slice, list[int], Masses]]:
        """Runs of layers, combined beforehand. AND is not associative, so that is allowed for its first run only."""
        sizes = code_counts(self.binnings)
        runs, tables = runs_of_layers(sizes), []
        if self.operator == "AND":
            runs[1:] = [slice(layer, layer + 1) for layer in range(runs[0].stop, len(sizes))]
        for run in runs:
            parts = zip(self.layers[run], every_combination(sizes[run]))
            tables.append((run, sizes[run], self._combined(layer.by_code.take(codes) for layer, codes in parts)))
        return tables

    def contributions(self, batch: Batch) -> np.ndarray:
        return np.array([layer.by_code.bel[codes] for layer, codes in zip(self.layers, encode(self.binnings, batch))])

    def to_json(self) -> dict[str, Any]:
        layers = [layer.to_json() for layer in self.layers]
        return {"unit_km2": self.unit_km2, "operator": self.operator, "layers": layers}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> BeliefModel:
        layers = [LayerBeliefs.from_json(layer) for layer in stored["layers"]]
        return cls(layers, stored["operator"], float(stored["unit_km2"]))
