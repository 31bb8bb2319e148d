"""The consensus as a learner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from ..errors import InputError
from ..learning.ground import Ground
from ..learning.learner import Fit, Learner
from ..learning.registry import register
from ..learning.training import Training
from ..validation.skill import Skill
from ..validation.trial import Trial
from .candidates import by_name
from .choice import choose_members, held_out_consensus
from .model import CONSENSUS, ConsensusModel, Member


@dataclass
class ConsensusFit(Fit):
    columns: ClassVar = {"method": str, "layers": int}

    model: ConsensusModel
    refusals: Mapping[str, str] = field(default_factory=dict)  # by the name of each learner that could not be fitted
    held_out: Skill | None = None

    def table(self) -> list[dict[str, Any]]:
        return [{"method": member.name, "layers": len(member.model.names)} for member in self.model.members]

    def warnings(self) -> list[str]:
        return [f"{name} is left out of the consensus. {reason}" for name, reason in self.refusals.items()]

    def tested_auc(self) -> float | None:
        return None if self.held_out is None else self.held_out.auc


@register
@dataclass(frozen=True)
class Consensus(Learner):
    """The mean of several methods' area ranks, from 0 to 1 for the best ground. It is no probability.

    learners: the candidates, as learners or by their names in a comparison. By default, those that need no more
        than numpy and scipy.
    choose: whether to keep only the candidate that best finds hidden camps, and those within one standard error of
        it. Where there are too few camps to tell, all stay.
    """

    id = CONSENSUS
    title = "Consensus"
    model_type = ConsensusModel
    takes_deposit_weights = True
    passes = 4

    learners: Sequence[Learner | str] = ()
    choose: bool = True

    @classmethod
    def variants(cls) -> dict[str, Learner]:
        """It is no candidate itself."""
        return {}

    def prepare(self, ground: Ground) -> None:
        for learner in by_name(self.learners).values():
            learner.prepare(ground)

    def fit(self, training: Training) -> ConsensusFit:
        learners, held_out = by_name(self.learners), None
        if self.choose and training.ground is not None:
            trial = Trial(training)
            maps = {name: trial.fold_maps(learner) for name, learner in learners.items()}
            if not training.ranks_only:
                held_out = held_out_consensus(trial, learners, maps).skill
            learners = {name: learners[name] for name in choose_members(trial, learners, maps)}

        members, refusals = [], {}
        for name, learner in learners.items():
            try:
                members.append(Member.of(name, learner.fit(replace(training, ranks_only=True)).model, training))
            except InputError as error:
                refusals[name] = str(error)
        if not members:
            raise InputError(next(iter(refusals.values())))
        return ConsensusFit(ConsensusModel(members), refusals, held_out)
