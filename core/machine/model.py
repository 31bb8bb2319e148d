"""A fitted forest, boosted trees or network."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..counting.cells import Batch
from ..errors import check_choice
from ..supervised.encoding import Encoder, Encoding
from ..supervised.model import ScoringModel
from .network import Network
from .trees import TreeSum

TITLES = {"forest": "Random forest", "boosting": "Gradient boosting", "network": "Neural network"}
LEAST_VOTE = 0.01  # added on both sides of a forest's vote, to keep its logit finite
STAND_INS = 12


class MachineModel(ScoringModel):
    method = "machinelearning"

    def __init__(self, kind: str, encoder: Encoder, function: TreeSum | Network, unit_km2: float) -> None:
        super().__init__(encoder, unit_km2)
        self.kind, self.function = kind, function

    def score_piece(self, piece: Batch) -> np.ndarray:
        return self._score(self.encoder.codes(piece))

    def _score(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        scores = self.function(codes)
        if self.kind != "forest":
            return scores
        votes = np.clip(scores, 0, 1)
        return np.log((votes + LEAST_VOTE) / (1 - votes + LEAST_VOTE))

    def contributions(self, batch: Batch) -> np.ndarray:
        """How far the logit falls, on average, if that layer alone takes values from anywhere in the training area."""
        codes = self.encoder.codes(batch)
        scores, repeated = self._score(codes), [np.tile(layer, STAND_INS) for layer in codes]
        falls = np.empty((len(codes), batch.size))
        for index, encoding in enumerate(self.encoder.encodings):
            swapped = [*repeated[:index], np.repeat(_stand_ins(encoding), batch.size), *repeated[index + 1 :]]
            falls[index] = (scores - self._score(swapped).reshape(STAND_INS, batch.size)).mean(axis=0)
        return self.calibration.slope * falls

    def to_json(self) -> dict[str, Any]:
        return {"learner": self.kind, **super().to_json(), **self.function.to_json()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> MachineModel:
        kind, encoder = stored["learner"], Encoder.from_json(stored["layers"])
        check_choice(kind, list(TITLES))
        function = Network.from_json(stored, encoder) if kind == "network" else TreeSum.from_json(stored, encoder)
        model = cls(kind, encoder, function, float(stored["unit_km2"]))
        model.load_calibration(stored)
        return model


def _stand_ins(encoding: Encoding) -> np.ndarray:
    """Codes that each stand for an equal share of the layer's area."""
    return np.searchsorted(np.cumsum(encoding.shares), (np.arange(STAND_INS) + 0.5) / STAND_INS)
