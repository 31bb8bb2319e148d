"""Forests, boosting and networks as one learner."""

from __future__ import annotations

from dataclasses import dataclass

from ..learning.ground import Ground
from ..learning.learner import Learner, Option
from ..learning.registry import register
from ..learning.training import Training
from ..supervised.fit import ScoringLearner
from .fit import scikit_learn, train_machine
from .model import TITLES, MachineModel


@register
@dataclass(frozen=True)
class MachineLearning(ScoringLearner):
    """A classifier of deposits against a sample of all the ground. Fitting needs scikit-learn; applying doesn't.

    logit P = a + b·score. Hidden camps give b, and a makes the map sum to the known deposits. It learns from at
    most 4,000 deposits.

    learner: 'forest' (Breiman, 2001; Geurts et al., 2006), 'boosting' (Friedman, 2002) or 'network'.
    """

    id = MachineModel.method
    title = "Machine learning"
    model_type = MachineModel
    compared_by_default = False
    shifts = 1

    learner: str = Option(
        "Learner",
        "forest: the mean of 100 random trees. boosting: 100 small trees, each mending the errors of those before. "
        "network: a neural network with 16 hidden units.",
        tuple(TITLES),
    ).with_default("forest")

    @classmethod
    def variants(cls) -> dict[str, Learner]:
        return {name: cls(name) for name in TITLES}

    def describe(self) -> str:
        return TITLES[self.learner]

    def prepare(self, ground: Ground) -> None:
        scikit_learn("tree")  # without it, stop before any fold is fitted

    def train(self, training: Training) -> MachineModel:
        return train_machine(training, self.learner)
