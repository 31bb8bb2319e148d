"""Weights of evidence as a learner."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from ..learning.learner import Learner, Option
from ..learning.registry import register
from ..learning.training import Training
from .cutoffs import CUTOFF_RULES
from .fit import WEIGHTINGS, Settings, WofeFit, fit_wofe
from .model import WofeModel


@dataclass(frozen=True)
class Weighing(Learner):
    """The options that plain and modified weights share."""

    weighting: str = Option(
        "Weighting",
        "classic splits each measurement into a favourable pattern and the rest. graded gives it a smooth curve of "
        "weights, with no cut-off.",
        WEIGHTINGS,
    ).with_default("classic")
    cutoff_rule: str = Option(
        "Cut-off rule",
        "For classic weights. youden: the share of deposits most exceeds the share of area. likelihood: the best "
        "fit. studentized: the largest C / s(C). contrast: the largest C, as in ArcSDM. capture: the least area that "
        "holds a given share of the deposits.",
        CUTOFF_RULES,
        advanced=True,
    ).with_default("youden")
    capture_share: float = Option(
        "Deposits to capture (%)", "For the capture rule.", low=1, high=100, advanced=True
    ).with_default(75)
    min_confidence: float = Option(
        "Minimum studentized contrast",
        "Classes whose |C / s(C)| is lower are pooled, and weaker cut-offs are passed over. 0 keeps all.",
        low=0,
        advanced=True,
    ).with_default(0)

    def settings(self) -> Settings:
        return Settings(self.weighting, self.cutoff_rule, self.min_confidence, self.capture_share / 100)

    def describe(self) -> str:
        return f"{self.title} ({self.weighting})"


@register
@dataclass(frozen=True)
class WeightsOfEvidence(Weighing):
    """logit P = logit(n/N) + ΣW, with one weight W per layer (Bonham-Carter, Agterberg and Wright, 1989).

    weighting: 'classic' (a cut-off per measurement) or 'graded' (a smooth curve).
    cutoff_rule: 'youden', 'likelihood', 'studentized', 'contrast' or 'capture'.
    capture_share: the deposits that the capture rule takes in, in per cent.
    min_confidence: the studentized contrast that a class or cut-off must reach.
    """

    id = WofeModel.method
    title = "Weights of evidence"
    model_type = WofeModel
    report = "wofe"
    figures: ClassVar = {"ci_ratio": "Expected deposits per known one", "ci_p_value": "Agterberg–Cheng p-value"}

    @classmethod
    def variants(cls) -> dict[str, Learner]:
        return {f"wofe_{weighting}": cls(weighting) for weighting in WEIGHTINGS}

    def fit(self, training: Training) -> WofeFit:
        return fit_wofe(training, self.settings())
