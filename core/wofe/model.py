"""The posterior probability and its uncertainty, from each layer's weights."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..counting.binning import Binning, Classes
from ..counting.cells import Batch
from ..counting.conditions import every_combination, joint_codes, runs_of_layers
from ..learning.model import PROBABILITY, BinnedModel, logistic
from ..learning.training import code_counts, encode

UNCERTAINTIES = ("std", "missing_std", "confidence")
LOGIT_LIMIT = 30
LOGIT_STEPS = 64  # per unit


@dataclass(frozen=True)
class LayerWeights:
    """Per class or range: the weight, its variance, and the share of the layer's training area."""

    name: str
    binning: Binning
    weight: np.ndarray
    variance: np.ndarray
    share: np.ndarray  # 0 for a class outside the training area, which counts as missing

    def __post_init__(self) -> None:
        for values in (self.weight, self.variance, self.share):
            if values.shape != (self.binning.size,) or not np.isfinite(values).all():
                raise ValueError(f"{self.name} needs one finite weight, variance and share per class")
        if np.any(self.variance < 0) or np.any(self.share < 0):
            raise ValueError(f"{self.name} has a negative variance or share")

    @property
    def weight_by_code(self) -> np.ndarray:
        return np.append(self.weight, 0)

    def missing_at(self, codes: np.ndarray) -> np.ndarray:
        if self.share.all():
            return codes == self.binning.size
        return np.append(self.share == 0, True).take(codes)

    def missing_variance(self, logit: np.ndarray) -> np.ndarray:
        """Σ (P_c − P)² · a_c/N over the classes that the cell might be in, as a multiple of (P(1 − P))².

        It depends on the logit alone and smoothly, so a parabola through three tabulated points gives it to 1e-6.
        """
        position = (np.clip(logit, -LOGIT_LIMIT, LOGIT_LIMIT) + LOGIT_LIMIT) * LOGIT_STEPS
        nearest = (position + 0.5).astype(np.intp)
        position -= nearest
        value, slope, bend = self._parabolas
        return value.take(nearest) + position * (slope.take(nearest) + position * bend.take(nearest))

    @cached_property
    def _parabolas(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        reach = LOGIT_LIMIT * LOGIT_STEPS + 1
        probability, _ = logistic(np.arange(-reach, reach + 1) / LOGIT_STEPS)
        table = np.zeros_like(probability)
        for gain, share in zip(np.expm1(self.weight), self.share):
            table += share * (gain / (1 + probability * gain)) ** 2
        return table[1:-1], (table[2:] - table[:-2]) / 2, np.diff(table, 2) / 2

    def to_json(self) -> dict[str, Any]:
        numbers = {"weight": self.weight.tolist(), "variance": self.variance.tolist(), "share": self.share.tolist()}
        return {"name": self.name, **self.binning.to_json(), **numbers}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> LayerWeights:
        numbers = (np.array(stored[key], float) for key in ("weight", "variance", "share"))
        return cls(str(stored["name"]), Binning.from_json(stored), *numbers)

    def known_classes(self) -> Classes | None:
        if not isinstance(self.binning, Classes):
            return None
        return Classes(self.binning.values[self.share > 0], self.binning.names)


class WofeModel(BinnedModel):
    """P = logistic(logit(n/N) + ΣW), with s(P) = P(1 − P) · sqrt(1/n + 1/(N − n) + Σs²(W))."""

    method = "weightsofevidence"
    results = (PROBABILITY, *UNCERTAINTIES)

    def __init__(self, layers: Sequence[LayerWeights], area: float, deposits: int, unit_km2: float) -> None:
        self.layers, self.area, self.deposits, self.unit_km2 = layers, area, deposits, unit_km2
        self.names = [layer.name for layer in layers]
        self.binnings = [layer.binning for layer in layers]
        self.prior_logit = math.log(deposits / (area - deposits))
        self.prior_variance = 1 / deposits + 1 / (area - deposits)

    def classes(self) -> list[Classes | None]:
        return [layer.known_classes() for layer in self.layers]

    def predict_codes(self, codes: Sequence[np.ndarray], wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        """Also gives `weights_std`, the standard deviation that leaves missing data aside."""
        needs_variance = any(name in wanted for name in (*UNCERTAINTIES, "weights_std"))
        logit, variance = np.full(codes[0].shape, self.prior_logit), np.full(codes[0].shape, self.prior_variance)
        for run, sizes, weights, variances in self._tables:
            joint = joint_codes(codes[run], sizes).astype(np.intp)
            logit += weights.take(joint, mode="clip")
            if needs_variance:
                variance += variances.take(joint, mode="clip")
        probability, slope = logistic(logit)
        results = {PROBABILITY: probability}
        if "weights_std" in wanted:
            results["weights_std"] = slope * np.sqrt(variance)
        if any(name in wanted for name in UNCERTAINTIES):
            from_missing = self._missing_variance(codes, logit)
            results["std"] = slope * np.sqrt(variance + from_missing)
            if "missing_std" in wanted:
                results["missing_std"] = slope * np.sqrt(from_missing)
            if "confidence" in wanted:
                results["confidence"] = probability / results["std"]
        return results

    @cached_property
    def _tables(self) -> list[tuple[slice, list[int], np.ndarray, np.ndarray]]:
        """Weights and variances summed over runs of layers, so that several layers share a look-up."""
        sizes, tables = code_counts(self.binnings), []
        for run in runs_of_layers(sizes):
            parts = list(zip(self.layers[run], every_combination(sizes[run])))
            weights = np.sum([layer.weight_by_code[codes] for layer, codes in parts], axis=0)
            variances = np.sum([np.append(layer.variance, 0)[codes] for layer, codes in parts], axis=0)
            tables.append((run, sizes[run], weights, variances))
        return tables

    def _missing_variance(self, codes: Sequence[np.ndarray], logit: np.ndarray) -> np.ndarray:
        variance = np.zeros(logit.shape)
        for layer, layer_codes in zip(self.layers, codes):
            missing = np.flatnonzero(layer.missing_at(layer_codes))
            if missing.size:
                variance[missing] += layer.missing_variance(logit[missing])
        return variance

    def contributions(self, batch: Batch) -> np.ndarray:
        codes = encode(self.binnings, batch)
        return np.array([layer.weight_by_code[layer_codes] for layer, layer_codes in zip(self.layers, codes)])

    def to_json(self) -> dict[str, Any]:
        layers = [layer.to_json() for layer in self.layers]
        return {"unit_km2": self.unit_km2, "area": self.area, "deposits": self.deposits, "layers": layers}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> WofeModel:
        layers = [LayerWeights.from_json(layer) for layer in stored["layers"]]
        return cls(layers, float(stored["area"]), int(stored["deposits"]), float(stored["unit_km2"]))
