"""Train, test on hidden camps, and calibrate."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ..learning.learner import Fit, Learner
from ..learning.training import Training
from ..validation.camps import SHIFTS
from ..validation.trial import HeldOut, Trial
from .calibration import calibrate
from .model import ScoringModel
from .profile import COLUMNS, Profile, profile_of


@dataclass(frozen=True)
class ScoringLearner(Learner):
    """Its models only rank the ground, until their scores are calibrated on hidden camps."""

    takes_deposit_weights = True
    report = "supervised"
    shifts: ClassVar[int] = SHIFTS  # of the folds

    @abstractmethod
    def train(self, training: Training) -> ScoringModel: ...

    def fit(self, training: Training) -> ScoringFit:
        training.check()
        model = self.train(training)
        if training.ranks_only:
            return ScoringFit(model, training, None)
        held_out = None if training.ground is None else Trial(training, shifts=self.shifts).test(self)
        fit = ScoringFit(model, training, held_out)
        model.calibration = calibrate(fit.model_on_ground(), training, held_out)
        return fit


@dataclass
class ScoringFit(Fit):
    columns = COLUMNS

    model: ScoringModel
    training: Training
    held_out: HeldOut | None  # the test that calibrated it

    def model_on_ground(self) -> Any:
        return self.model if self.training.ground is None else self.model.on(self.training.ground)

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.model_on_ground(), self.training)

    def table(self) -> list[dict[str, Any]]:
        return [layer.row for layer in self.profile]

    def tested_auc(self) -> float | None:
        return None if self.held_out is None or self.held_out.skill is None else self.held_out.skill.auc

    def warnings(self) -> list[str]:
        if self.held_out is None:
            return []
        if self.held_out.skill is None:
            return [f"{self.held_out.folds.describe()} Untested, its probabilities are rough: trust only their order."]
        if not self.held_out.skill.interval()[0] > 0.5:
            return ["On hidden camps this evidence is not shown to beat chance. Don't drill on this map alone."]
        return []
