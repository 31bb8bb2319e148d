"""How well a learner would fit deposits that have nothing to do with the evidence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from .ground import Ground
from .learner import Learner
from .success import Ranking
from .training import Training

TRIALS = 8
CELLS = 10_000


def chance_auc(learner: Learner, training: Training, ground: Ground, moved: np.ndarray) -> float:
    """The AUC of a fit to the sample's cells at `moved`, on those same cells. NaN if no fit is possible."""
    trial = replace(training.on_sample(most_cells=CELLS), deposits=training.sample.take(moved)._replace(weights=None))
    try:
        model = learner.fit(trial).model.on(ground)
    except InputError:
        return np.nan
    at_deposits, at_cells = (
        np.nan_to_num(model.predict(model.select(batch, trial.names))[model.score])
        for batch in (trial.deposits, trial.sample)
    )
    ranking = Ranking(at_deposits)
    return ranking.curve(ranking.tally(at_cells, trial.sample.weights)).auc


def moved_deposits(deposits: Any, cells: Any) -> Iterator[np.ndarray]:
    """For each trial, the cell that each deposit moves to. Both are rows and columns.

    The whole pattern slides, wrapping round, so that camps stay camps. Those that land outside the area slide again.
    """
    from scipy.spatial import cKDTree

    tree, generator = cKDTree(cells, balanced_tree=False), np.random.default_rng(0)
    corner, extent = cells.min(axis=0), np.ptp(cells, axis=0) + 1
    spacing = np.median(tree.query(cells[:: len(cells) // 200 + 1], k=2)[0][:, 1])
    for _ in range(TRIALS):
        moved = generator.integers(len(cells), size=len(deposits))  # for any that never land inside
        waiting = np.arange(len(deposits))
        for _ in range(30):
            places = corner + (deposits[waiting] + generator.integers(extent)) % extent
            distance, nearest = tree.query(places, distance_upper_bound=2 * spacing)
            landed = np.isfinite(distance)
            moved[waiting[landed]], waiting = nearest[landed], waiting[~landed]
            if not waiting.size:
                break
        yield moved
