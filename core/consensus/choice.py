"""Choosing a consensus's members by how they find hidden camps, and testing that choice too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from ..learning.learner import Learner
from ..validation.skill import margin
from ..validation.trial import FoldMap, HeldOut, Mapper, Trial

ONE_STANDARD_ERROR = 0.68  # as a level of confidence
SMALLEST_AREA = 0.01  # added to every share of the ground, so that no lucky cell decides
ROUNDING = 1e-9
INNER_FOLDS, INNER_CELLS = 3, 2000

FoldMaps = Mapping[str, Sequence[FoldMap]]  # by learner


def choose_members(trial: Trial, learners: Mapping[str, Learner], maps: FoldMaps) -> list[str]:
    """The learner that needs the least ground per hidden deposit, by geometric mean, and those within a standard error.

    None stays that does worse than a recommended one. Where the camps are too few to tell, all stay.
    """
    if not trial.folds.each:
        return list(maps)
    costs = {}
    for name, fold_maps in maps.items():
        hidden, spans = trial.spans(fold_maps)
        costs[name] = np.log(spans.mean(axis=0) + SMALLEST_AREA)
    least = min(costs.values(), key=np.mean)
    bar = min((cost.mean() for name, cost in costs.items() if learners[name].recommended), default=np.inf)

    def is_behind(cost: np.ndarray) -> bool:
        error = margin(cost - least, trial.blocks[hidden], ONE_STANDARD_ERROR)  # NaN where there is no telling
        return cost.mean() > bar + ROUNDING or np.mean(cost - least) > error + ROUNDING

    return [name for name, cost in costs.items() if not is_behind(cost)]


def held_out_consensus(trial: Trial, learners: Mapping[str, Learner], maps: FoldMaps, mapper: Mapper = map) -> HeldOut:
    """Each fold chooses its own members, by hiding camps among its known deposits.

    The other folds' scores can't be reused for that. Their maps learned from this fold's hidden deposits, and
    choosing by them flatters nearly as much as choosing by the hidden deposits themselves.
    """
    members = mapper(partial(_members_in_fold, trial, learners), range(len(trial.folds.each)))
    return held_out_mean(trial, maps, list(members))


def _members_in_fold(trial: Trial, learners: Mapping[str, Learner], fold: int) -> list[str]:
    if len(learners) == 1:
        return list(learners)
    known = trial.training.on_sample(trial.folds.each[fold].known)
    inner = Trial(known, INNER_FOLDS, shifts=1, seed=fold, most_cells=INNER_CELLS)
    return choose_members(inner, learners, {name: inner.fold_maps(learner) for name, learner in learners.items()})


def held_out_mean(trial: Trial, maps: FoldMaps, members: Sequence[Sequence[str]]) -> HeldOut:
    """The skill of the mean area rank of each fold's `members`."""
    return trial.pool([_mean(trial, fold, [maps[name][fold] for name in names]) for fold, names in enumerate(members)])


def _mean(trial: Trial, fold: int, maps: list[FoldMap]) -> FoldMap:
    if len(maps) == 1:
        return maps[0]
    cell_ranks = np.mean([each.cell_ranks for each in maps], axis=0)
    return trial.rank(fold, cell_ranks, np.mean([each.hidden_ranks for each in maps], axis=0))
