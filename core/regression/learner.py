"""Logistic regression and modified weights of evidence as learners."""

from __future__ import annotations

from dataclasses import dataclass

from ..learning.learner import Learner, Option
from ..learning.registry import register
from ..learning.training import Training
from ..wofe.learner import Weighing
from .logistic import MISSING_TREATMENTS, LogisticFit, fit_logistic
from .model import LogisticModel, ModifiedModel
from .modified import ModifiedFit, fit_modified


@register
@dataclass(frozen=True)
class LogisticRegression(Learner):
    """logit P = b₀ + Σ b·x, by maximum likelihood over every cell of the training area.

    missing: what stands in where a layer has no data: 'neutral', 'mean', 'zero', 'drop_cells' or 'drop_layer'.
    """

    id = LogisticModel.method
    title = "Logistic regression"
    model_type = LogisticModel
    report = "logistic"
    most_classes_to_refit = 300  # its time grows with their cube
    passes = 3

    missing: str = Option(
        "Where a layer has no data",
        "neutral: the gap counts neither for nor against the ground. mean: the layer's average stands in, which "
        "underrates it. zero: 0, or absence, stands in. drop_cells: cells that lack any layer are left out and stay "
        "blank. drop_layer: layers with gaps are left out.",
        MISSING_TREATMENTS,
    ).with_default("neutral")

    def fit(self, training: Training) -> LogisticFit:
        return fit_logistic(training, self.missing)


@register
@dataclass(frozen=True)
class ModifiedWeights(Weighing):
    """logit P = b₀ + Σ b·W: weights of evidence, corrected for layers that overlap (Zhang and Agterberg, 2018).

    Its options are those of `WeightsOfEvidence`.
    """

    id = ModifiedModel.method
    title = "Modified weights of evidence"
    model_type = ModifiedModel
    report = "modified"
    passes = 3

    def fit(self, training: Training) -> ModifiedFit:
        return fit_modified(training, self.settings())
