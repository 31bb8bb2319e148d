"""A neural network with one hidden layer of rectified linear units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..supervised.algebra import product, weighted_sum
from ..supervised.encoding import Encoder
from ..supervised.model import numbers


class Network(NamedTuple):
    encoder: Encoder
    weights: np.ndarray  # by unit and feature
    biases: np.ndarray
    outputs: np.ndarray  # each unit's weight in the score

    def __call__(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        hidden = product(self.weights, self.encoder.features_of_codes(codes))
        hidden += self.biases.astype(np.float32)[:, None]
        return weighted_sum(self.outputs, np.maximum(hidden, 0, out=hidden))

    def to_json(self) -> dict[str, Any]:
        return {"weights": self.weights.tolist(), "biases": self.biases.tolist(), "outputs": self.outputs.tolist()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], encoder: Encoder) -> Network:
        units = len(stored["biases"])
        weights = numbers(stored["weights"], units, len(encoder.owners))
        return cls(encoder, weights, numbers(stored["biases"], units), numbers(stored["outputs"], units))
