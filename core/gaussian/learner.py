"""The Gaussian process as a learner."""

from __future__ import annotations

from dataclasses import dataclass

from ..learning.ground import Ground
from ..learning.learner import Option
from ..learning.registry import register
from ..learning.training import Training
from ..supervised.fit import ScoringLearner
from .fit import train_gaussian
from .model import GaussianModel
from .surroundings import Surroundings


@register
@dataclass(frozen=True)
class GaussianProcess(ScoringLearner):
    """Ground is prospective where it resembles the deposits' ground, in the evidence and in its surroundings.

    logit P = a + b·f(x), where f is a Gaussian process with the covariance 4·exp(−‖x − x′‖) on the evidence, the
    same on its surroundings, and a trend on either side of each layer's median. Features are normal scores, scaled
    by how much the deposits differ from the ground. Hidden camps give b, and a makes the map sum to the known
    deposits. It learns from at most 4,000 deposits. See Rasmussen and Williams (2006), chapters 3 and 8.

    surroundings: whether to look at each layer's level, roughness and contacts around a cell, as well as at the cell.
    """

    id = GaussianModel.method
    title = "Gaussian process"
    model_type = GaussianModel
    recommended = True
    passes = 2

    surroundings: bool = Option(
        "Use each layer's surroundings",
        "Also compares what lies around each cell: the level and roughness of measurements, and the contacts and "
        "units of class maps.",
    ).with_default(True)

    def prepare(self, ground: Ground) -> None:
        if self.surroundings:
            Surroundings.learn(ground)

    def train(self, training: Training) -> GaussianModel:
        return train_gaussian(training, self.surroundings)
