"""The fitted Gaussian process."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from ..counting.cells import Batch
from ..learning.ground import Ground
from ..learning.model import PROBABILITY, UNFAMILIAR, logistic
from ..supervised.algebra import product, weighted_sum
from ..supervised.encoding import Encoder
from ..supervised.model import ScoringModel, numbers
from ..wording import number
from .blocks import BlockFeatures
from .kernel import VARIANCE, Kernel
from .surroundings import Surroundings

RAREST = 0.001  # of the training ground, which counts as unfamiliar
STANDS_OUT = 0.6  # the mean normal score of a feature that is worth a mention


class Posterior(NamedTuple):
    """The score is effectsᵀu, and u = (1, the sum of the kernels at each landmark, the trend terms).

    ‖spread·u‖² is the variance that comes from the effects. `whitening` gives the Nyström features, and what their
    squares lack of the kernels' variance is what the landmarks don't explain.
    """

    trended: np.ndarray  # the features of the evidence that have trend terms
    effects: np.ndarray
    spread: np.ndarray
    whitening: np.ndarray
    usual_unexplained: float = 0.0  # its median over the training ground
    least_familiarity: float = 0.0  # of all but the rarest training ground


def trend_terms(features: np.ndarray) -> np.ndarray:
    """x and |x|: a slope on either side of the median."""
    return np.vstack([features, np.abs(features)])


def _squared_lengths(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return weighted_sum(np.ones(len(matrix)), product(matrix, columns) ** 2)


class _Resemblance(NamedTuple):
    """Of some cells to the landmarks, in the evidence and in the surroundings."""

    features: np.ndarray
    evidence: np.ndarray  # by landmark and cell
    surroundings: np.ndarray  # by landmark and block
    to_cells: Any  # a sparse matrix, by cell and block

    def kernels(self) -> np.ndarray:
        """Their sum, by landmark and cell."""
        return self.evidence + (self.to_cells @ self.surroundings.T).T

    def familiarity(self) -> np.ndarray:
        """Each cell's resemblance to its nearest landmarks."""
        return self.evidence.max(axis=0) + self.to_cells @ self.surroundings.max(axis=0)


class GaussianModel(ScoringModel):
    """`kernels` are that of the evidence and, with `surroundings`, that of those."""

    method = "gaussianprocess"
    results = (PROBABILITY, "std", "confidence", UNFAMILIAR)

    def __init__(
        self,
        encoder: Encoder,
        surroundings: Surroundings | None,
        kernels: Sequence[Kernel],
        posterior: Posterior,
        unit_km2: float,
    ) -> None:
        super().__init__(encoder, unit_km2)
        self.surroundings, self.kernels, self.posterior = surroundings, kernels, posterior
        self.feature_count = sum(len(kernel.scales) for kernel in kernels)
        self.uses_places = surroundings is not None
        self._landmark_effects, self._trend_effects = np.split(posterior.effects[1:], [kernels[0].landmarks.shape[1]])
        self._blocks: BlockFeatures | None = None

    def on(self, ground: Ground) -> GaussianModel:
        ready = copy(self)
        ready._blocks = None if self.surroundings is None else self.surroundings.on(ground)
        return ready

    def cautions(self) -> list[str]:
        if self.surroundings is None or self._blocks is None or self._blocks.resolved:
            return []
        return [
            f"The model looks at surroundings within about {number(self.surroundings.lengths.near, 2)} m. These cells "
            "are too coarse for that, or this ground too large, so the finest features count as average. Use finer "
            "cells or a smaller study area."
        ]

    def _blocks_around(self, batch: Batch) -> tuple[np.ndarray, Any]:
        """The surroundings' features at the blocks around those cells, and the matrix that takes blocks to cells."""
        if self._blocks is None or batch.places is None:
            raise ValueError("A model with surroundings needs `on(ground)`, and the places of its cells.")
        blocks, to_cells = self._blocks.grid.around(batch.places)
        return self._blocks.at(blocks), to_cells

    def _resemblance(self, piece: Batch) -> _Resemblance:
        from scipy.sparse import csr_matrix

        features = self.encoder.features(piece)
        evidence = self.kernels[0](features)
        if self.surroundings is None:  # as if there were no blocks
            return _Resemblance(features, evidence, evidence[:, :0], csr_matrix((piece.size, 0), dtype=np.float32))
        around, to_cells = self._blocks_around(piece)
        return _Resemblance(features, evidence, self.kernels[1](around), to_cells)

    def _score(self, cells: _Resemblance) -> np.ndarray:
        scores = weighted_sum(self._landmark_effects, cells.evidence) + np.float32(self.posterior.effects[0])
        scores += weighted_sum(self._trend_effects, trend_terms(cells.features[self.posterior.trended]))
        return scores + cells.to_cells @ weighted_sum(self._landmark_effects, cells.surroundings)

    def _variance(self, cells: _Resemblance) -> np.ndarray:
        """Landmarks leave much unexplained even on the training ground, where the fit absorbs it. The excess counts."""
        kernels, posterior = cells.kernels(), self.posterior
        terms = np.vstack([np.ones_like(kernels[0]), kernels, trend_terms(cells.features[posterior.trended])])
        excess = np.maximum(self._unexplained(kernels) - posterior.usual_unexplained, 0)
        return _squared_lengths(posterior.spread, terms) + excess

    def _unexplained(self, kernels: np.ndarray) -> np.ndarray:
        return VARIANCE * len(self.kernels) - _squared_lengths(self.posterior.whitening, kernels)

    def score_piece(self, piece: Batch) -> np.ndarray:
        return self._score(self._resemblance(piece))

    def accustomed_to(self, ground: Batch) -> Posterior:
        """The posterior, with what is usual for that sample of the training ground."""
        parts = map(self._resemblance, self.pieces(ground))
        measures = [(self._unexplained(part.kernels()), part.familiarity()) for part in parts]
        unexplained, familiarity = np.hstack(measures)
        least = 0.999 * float(np.quantile(familiarity, RAREST))  # clear of ground that ties with it
        return self.posterior._replace(usual_unexplained=float(np.median(unexplained)), least_familiarity=least)

    def predict(self, batch: Batch, wanted: Collection[str] = ()) -> dict[str, np.ndarray]:
        parts = [self._predict_piece(piece, wanted) for piece in self.pieces(batch)]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _predict_piece(self, piece: Batch, wanted: Collection[str]) -> dict[str, np.ndarray]:
        cells = self._resemblance(piece)
        scores = self._score(cells)
        probability, slope = logistic(self.calibration.logit(scores))
        results = {PROBABILITY: probability}
        if "std" in wanted or "confidence" in wanted:
            results["std"] = slope * np.sqrt(self.calibration.variance(scores, self._variance(cells)))
            results["confidence"] = probability / np.maximum(results["std"], 1e-20 * probability)
        if UNFAMILIAR in wanted:
            results[UNFAMILIAR] = self.encoder.unseen(piece) | (cells.familiarity() < self.posterior.least_familiarity)
        return results

    def contributions(self, batch: Batch) -> np.ndarray:
        """To the logit, against average ground. Each layer's includes that of its surroundings."""
        return self.calibration.slope * np.hstack([self._contributions(piece) for piece in self.pieces(batch)])

    def _contributions(self, piece: Batch) -> np.ndarray:
        features, kernel, trended = self.encoder.features(piece), self.kernels[0], self.posterior.trended
        by_feature = kernel.contributions(features, self._landmark_effects)
        average = np.concatenate([kernel.mean[trended], self.encoder.mean_sizes()[trended]])
        trends = self._trend_effects[:, None] * (trend_terms(features[trended]) - average[:, None])
        by_feature[trended] += trends[: len(trended)] + trends[len(trended) :]
        layers = np.arange(len(self.names))[:, None]
        by_layer = (layers == self.encoder.owners) @ by_feature
        if self.surroundings is not None:
            around, to_cells = self._blocks_around(piece)
            by_block = (layers == self.surroundings.owners) @ self.kernels[1].contributions(
                around, self._landmark_effects
            )
            by_layer += (to_cells @ by_block.T).T
        return by_layer

    def describe_surroundings(self, batch: Batch) -> list[str]:
        if self.surroundings is None:
            return super().describe_surroundings(batch)
        around, to_cells = self._blocks_around(batch)
        means, owners, texts = (to_cells @ around.T).mean(axis=0), self.surroundings.owners, []
        for index, (layer, classes) in enumerate(zip(self.surroundings.layers.values(), self.classes())):
            features = sorted(zip(means[owners == index], layer.labels(classes)), key=lambda pair: -abs(pair[0]))
            notable = [f"{'high' if mean > 0 else 'low'} {label}" for mean, label in features if abs(mean) > STANDS_OUT]
            texts.append("; ".join(notable[:3]))
        return texts

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "surroundings": None if self.surroundings is None else self.surroundings.to_json(),
            "kernels": [kernel.to_json() for kernel in self.kernels],
            **{name: np.asarray(values).tolist() for name, values in self.posterior._asdict().items()},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> GaussianModel:
        encoder, surroundings = Encoder.from_json(stored["layers"]), None
        sizes = [len(encoder.owners)]
        if stored["surroundings"] is not None:
            surroundings = Surroundings.from_json(stored["surroundings"], encoder)
            sizes.append(len(surroundings.owners))
        trended, terms = np.array(stored["trended"], int).ravel(), len(stored["effects"])
        landmarks = terms - 1 - 2 * len(trended)
        if landmarks < 1 or not set(trended.tolist()) <= set(range(sizes[0])):
            raise ValueError("its effects don't match its landmarks and features")
        kernels = [Kernel.from_json(stored["kernels"][index], size, landmarks) for index, size in enumerate(sizes)]
        posterior = Posterior(
            trended,
            numbers(stored["effects"], terms),
            numbers(stored["spread"], len(stored["spread"]), terms),
            numbers(stored["whitening"], len(stored["whitening"]), landmarks),
            float(stored["usual_unexplained"]),
            float(stored["least_familiarity"]),
        )
        model = cls(encoder, surroundings, kernels, posterior, float(stored["unit_km2"]))
        model.load_calibration(stored)
        return model
