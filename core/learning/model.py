"""What every fitted method offers to prediction, validation and model files."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ..counting.binning import Binning, Classes
from ..counting.cells import Batch
from ..errors import InputError
from ..wording import listed
from .ground import Ground
from .training import encode

PROBABILITY = "probability"
UNFAMILIAR = "unfamiliar"  # a result: whether the ground is unlike any that the model was trained on


class Model(ABC):
    """Holds only what prediction needs, and pickles."""

    method: ClassVar[str]  # its learner's id, and its name in model files
    score: ClassVar[str] = PROBABILITY  # the result that ranks the ground
    results: ClassVar[Sequence[str]] = (PROBABILITY,)  # all that `predict` can give
    map_bands: ClassVar[Mapping[str, str]] = {PROBABILITY: "Posterior probability"}  # results in the map, by label
    map_type: ClassVar[Any] = np.float32
    uses_places = False  # whether its batches must say where their cells lie
    names: Sequence[str]  # of the layers, in the order that batches have them
    unit_km2: float

    @abstractmethod
    def classes(self) -> list[Classes | None]:
        """Per layer, the classes that the model knows, or None for measurements."""

    def ranges(self) -> list[tuple[float, float] | None]:
        """Per layer, the values beyond which the model would be guessing, if there are such."""
        return [None] * len(self.names)

    def map_name(self) -> str:
        return self.map_bands[self.score]

    def on(self, ground: Ground) -> Model:
        """The model ready for that ground. One that looks at a cell's surroundings derives them here."""
        return self

    def cautions(self) -> list[str]:
        """What it can't do on the ground that it is ready for."""
        return []

    def select(self, batch: Batch, names: Sequence[str]) -> Batch:
        """The model's own layers, from a batch whose layers have those names."""
        if lacking := [f"'{name}'" for name in self.names if name not in names]:
            given = listed([f"'{name}'" for name in names])
            raise InputError(f"The model needs {listed(lacking)}, but the layers given are {given}.")
        return batch.only([names.index(name) for name in self.names])

    @abstractmethod
    def predict(self, batch: Batch, wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        """The score for each cell, and the other results that are `wanted`. NaN where there is none."""

    @abstractmethod
    def contributions(self, batch: Batch) -> np.ndarray:
        """How much each layer (rows) speaks for each cell (columns). Higher is better."""

    def describe_surroundings(self, batch: Batch) -> list[str]:
        """Per layer, what is unusual about the surroundings of those cells."""
        return [""] * len(self.names)

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Model: ...


class BinnedModel(Model):
    """A model that sees only each layer's code, so that its results can be tabulated per unique condition."""

    binnings: Sequence[Binning]

    @abstractmethod
    def predict_codes(self, codes: Sequence[np.ndarray], wanted: Collection[str] = ()) -> dict[str, np.ndarray]: ...

    def predict(self, batch: Batch, wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        return self.predict_codes(encode(self.binnings, batch), wanted)

    def classes(self) -> list[Classes | None]:
        return [binning if isinstance(binning, Classes) else None for binning in self.binnings]


def logistic(logit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P and its slope P(1 − P), which stays accurate where P is close to 1."""
    odds_against = np.exp(-np.clip(logit, -700, 700))
    probability = 1 / (1 + odds_against)
    odds_against *= probability
    odds_against *= probability
    return probability, odds_against
