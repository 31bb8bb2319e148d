"""A model that scores the ground, and turns its scores into probabilities."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Batch
from ..learning.model import PROBABILITY, Model, logistic
from .encoding import Encoder

CELLS_AT_ONCE = 1 << 13
FEATURE_VALUES_AT_ONCE = 1 << 20


class Calibration(NamedTuple):
    """logit P = intercept + slope · (score − centre). The centre is the mean score of the expected deposits."""

    intercept: float = 0.0
    slope: float = 1.0
    centre: float = 0.0
    intercept_variance: float = 0.0
    slope_variance: float = 0.0

    def logit(self, scores: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * (scores.astype(float) - self.centre)

    def variance(self, scores: np.ndarray, score_variance: np.ndarray) -> np.ndarray:
        """Of the logit."""
        of_line = self.intercept_variance + self.slope_variance * (scores - self.centre) ** 2
        return of_line + self.slope**2 * score_variance


class ScoringModel(Model):
    def __init__(self, encoder: Encoder, unit_km2: float) -> None:
        self.encoder, self.names, self.unit_km2 = encoder, encoder.names, unit_km2
        self.calibration = Calibration()
        self.feature_count = len(encoder.owners)

    def classes(self) -> list[Classes | None]:
        return [encoding.classes for encoding in self.encoder.encodings]

    def ranges(self) -> list[tuple[float, float] | None]:
        return [
            None if classes or np.isnan(low) else (low, high)
            for classes, (low, high) in zip(self.classes(), self.encoder.ranges.tolist())
        ]

    @abstractmethod
    def score_piece(self, piece: Batch) -> np.ndarray:
        """The uncalibrated logit of a few thousand cells."""

    def pieces(self, batch: Batch) -> list[Batch]:
        size = min(CELLS_AT_ONCE, 1 + FEATURE_VALUES_AT_ONCE // (self.feature_count or 1))
        return [batch.take(slice(start, start + size)) for start in range(0, max(batch.size, 1), size)]

    def scores(self, batch: Batch) -> np.ndarray:
        return np.concatenate([self.score_piece(piece) for piece in self.pieces(batch)])

    def predict(self, batch: Batch, wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        return {PROBABILITY: logistic(self.calibration.logit(self.scores(batch)))[0]}

    def to_json(self) -> dict[str, Any]:
        return {"unit_km2": self.unit_km2, "calibration": self.calibration._asdict(), "layers": self.encoder.to_json()}

    def load_calibration(self, stored: Mapping[str, Any]) -> None:
        self.calibration = Calibration(*(float(stored["calibration"][name]) for name in Calibration._fields))
        if self.calibration.slope <= 0 or min(self.calibration.intercept_variance, self.calibration.slope_variance) < 0:
            raise ValueError("its calibration needs a slope above 0, and no variance below 0")


def numbers(stored: Any, *shape: int) -> np.ndarray:
    """A model file's array, which must have that shape."""
    values = np.array(stored, float)
    if values.shape != shape and (values.size or np.prod(shape)):
        raise ValueError(f"an array has the shape {values.shape} in place of {shape}")
    if not np.all(np.abs(values) < 1e15):
        raise ValueError("it holds null, NaN or a huge value in place of a number")
    return values.reshape(shape)
