"""Evidential belief as a learner."""

from __future__ import annotations

from dataclasses import dataclass

from ..learning.learner import Learner, Option
from ..learning.registry import register
from ..learning.training import Training
from .fit import MOST_RANGES, BeliefFit, fit_belief
from .masses import OPERATORS
from .model import BeliefModel


@register
@dataclass(frozen=True)
class EvidentialBelief(Learner):
    """Belief, disbelief and uncertainty per class, joined by Dempster's rule (Carranza et al., 2008).

    classes: how many ranges of equal area each measurement is cut into. By default it suits the deposits.
    operator: 'OR' or 'AND'.
    screen: whether to leave out layers that are no better than chance.
    """

    id = BeliefModel.method
    title = "Evidential belief"
    model_type = BeliefModel
    report = "belief"

    classes: int | None = Option(
        "Classes per continuous layer",
        "Each continuous layer is cut into this many ranges of equal area. Empty suits it to the number of deposits, "
        "or takes 20 for a layer alone.",
        low=2,
        high=MOST_RANGES,
    ).with_default(None)
    operator: str = Option(
        "Combine with",
        "OR: any one piece of evidence is enough. AND: all must agree, which filters out false anomalies, but gives "
        "no belief at all wherever one of them is barren or missing.",
        OPERATORS,
    ).with_default("OR")
    screen: bool = Option(
        "Leave out layers that are no better than chance",
        "Every layer gets an equal say, so one of noise can spoil the map. Those left out are named.",
        advanced=True,
    ).with_default(True)

    def describe(self) -> str:
        return f"{self.title} ({self.operator})"

    def fit(self, training: Training) -> BeliefFit:
        return fit_belief(training, self.classes, self.operator, self.screen)
