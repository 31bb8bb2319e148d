"""A whole method in one file: ground is the better, the nearer each layer is to its mean at the deposits."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import prospectivity as pm


@dataclass
class LikenessModel(pm.Model):
    method = "likeness"
    score = "likeness"
    results = ("likeness",)
    map_bands: ClassVar = {"likeness": "Likeness"}

    names: list
    means: list
    spreads: list
    unit_km2: float

    def classes(self):
        return [None] * len(self.names)

    def contributions(self, batch):
        values = np.array([cells.floats(float) for cells in batch.layers]).T
        return -np.nan_to_num(np.abs(values - self.means) / self.spreads).T

    def predict(self, batch, wanted=()):
        return {"likeness": np.exp(self.contributions(batch).mean(axis=0))}

    def to_json(self):
        return vars(self)

    @classmethod
    def from_json(cls, stored):
        return cls(stored["names"], stored["means"], stored["spreads"], stored["unit_km2"])


@dataclass
class LikenessFit(pm.Fit):
    columns: ClassVar = {"layer": str, "mean": float}
    model: LikenessModel

    def table(self):
        return [{"layer": name, "mean": mean} for name, mean in zip(self.model.names, self.model.means)]


@pm.register
@dataclass(frozen=True)
class Likeness(pm.Learner):
    id, title, model_type = "likeness", "Likeness to the deposits", LikenessModel

    def fit(self, training):
        means = [float(cells.known().mean()) for cells in training.deposits.layers]
        spreads = [float(cells.known().std()) for cells in training.sample.layers]
        return LikenessFit(LikenessModel(training.names, means, spreads, training.unit_km2))
