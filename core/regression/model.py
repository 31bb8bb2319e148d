"""The probability and its uncertainty, from a regression's effects."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Batch
from ..learning.model import PROBABILITY, BinnedModel, Model, logistic
from .condensing import examples
from .design import Design, VarianceTables
from .terms import Classed, Measured, Term, Weighted, classes_of


class RegressionModel(Model):
    """P = logistic(xᵀb), with s(P) = P(1 − P) · sqrt(xᵀΣx)."""

    results = (PROBABILITY, "std", "confidence")

    def __init__(self, terms: Sequence[Term], effects: np.ndarray, covariance: np.ndarray, unit_km2: float) -> None:
        self.design, self.effects, self.covariance, self.unit_km2 = Design(terms), effects, covariance, unit_km2
        self.names = [term.name for term in terms]
        size = self.design.size
        if effects.shape != (size,) or covariance.shape != (size, size) or np.any(covariance.diagonal() < 0):
            raise ValueError(f"the layers need {size} effects and their covariance")

    def classes(self) -> list[Classes | None]:
        return [classes_of(term) for term in self.design.terms]

    def predict(self, batch: Batch, wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        uncertain = "std" in wanted or "confidence" in wanted
        logit, variance, stop = np.empty(batch.size), np.empty(batch.size), 0
        for rows in self.design.pieces(batch):
            start, stop = stop, stop + rows.columns.shape[1]
            logit[start:stop] = self.design.logit(self.effects, rows)
            if uncertain:
                variance[start:stop] = self.design.variance(self._variance_tables, rows)
        probability, slope = logistic(logit)
        results = {PROBABILITY: probability}
        if uncertain:
            results["std"] = slope * np.sqrt(np.maximum(variance, 1e-30))
        if "confidence" in wanted:  # far outside the training range it would overflow a Float32 raster
            results["confidence"] = probability / np.maximum(results["std"], np.maximum(1e-20 * probability, 1e-308))
        return results

    @cached_property
    def _variance_tables(self) -> VarianceTables:
        return self.design.variance_tables(self.covariance)

    def contributions(self, batch: Batch) -> np.ndarray:
        """To the logit, against the layer's average ground."""
        result = np.empty((len(self.names), batch.size))
        for row, term, slots, cells in zip(result, self.design.terms, self.design.slots, batch.layers):
            if isinstance(term, Classed):
                row[:] = self.effects[slots][term.binning.codes(cells)]
            else:
                term.write(cells, row)
                row *= self.effects[slots]
        return result

    def to_json(self) -> dict[str, Any]:
        return {
            "unit_km2": self.unit_km2,
            "layers": [term.to_json() for term in self.design.terms],
            "effects": self.effects.tolist(),
            "covariance": self.covariance.tolist(),
        }


def _numbers(stored: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray, float]:
    return np.array(stored["effects"], float), np.array(stored["covariance"], float), float(stored["unit_km2"])


class LogisticModel(RegressionModel):
    method = "logisticregression"

    def __init__(
        self, terms: Sequence[Term], effects: np.ndarray, covariance: np.ndarray, unit_km2: float, drop_cells: bool
    ) -> None:
        super().__init__(terms, effects, covariance, unit_km2)
        self.drop_cells = drop_cells  # whether a cell that lacks any layer has no result

    def predict(self, batch: Batch, wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        results = super().predict(batch, wanted)
        if self.drop_cells:
            dropped = ~complete(self.classes(), batch)
            for values in results.values():
                values[dropped] = np.nan
        return results

    def ranges(self) -> list[tuple[float, float] | None]:
        """Per layer with a slope, the values that it was fitted to."""
        return [
            (term.low, term.high) if isinstance(term, Measured) and self.effects[slots].any() else None
            for term, slots in zip(self.design.terms, self.design.slots)
        ]

    def to_json(self) -> dict[str, Any]:
        return {"drop_cells": self.drop_cells, **super().to_json()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> LogisticModel:
        terms: list[Term] = [
            Classed.from_json(layer) if "classes" in layer else Measured.from_json(layer) for layer in stored["layers"]
        ]
        return cls(terms, *_numbers(stored), bool(stored["drop_cells"]))


class ModifiedModel(RegressionModel, BinnedModel):
    method = "modifiedwofe"

    def __init__(self, terms: Sequence[Weighted], effects: np.ndarray, covariance: np.ndarray, unit_km2: float) -> None:
        super().__init__(terms, effects, covariance, unit_km2)
        self.binnings = [term.binning for term in terms]

    def predict_codes(self, codes: Sequence[np.ndarray], wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        return self.predict(examples(self.binnings, codes), wanted)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> ModifiedModel:
        return cls([Weighted.from_json(layer) for layer in stored["layers"]], *_numbers(stored))


def complete(classes: Sequence[Classes | None], batch: Batch) -> np.ndarray:
    """The cells that have every layer, in a known class if it has classes."""
    has_all = np.ones(batch.size, bool)
    for known, cells in zip(classes, batch.layers):
        has_all &= cells.present() if known is None else known.codes(cells) < known.size
    return has_all
