"""What the favourable ground looks like, in each layer's own units."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..counting.binning import Binning, Classes, Distribution, Ranges
from ..counting.cells import Cells
from ..learning.training import Training
from ..wording import distinct_numbers, listed, percent
from .encoding import CELLS_FOR_SCORES, even_sample
from .model import ScoringModel

BEST = 0.05  # of the training area: the favourable ground
CELLS_EXPLAINED = 200
RANGES = 8
COLUMNS = {
    "layer": str,
    "contribution": float,  # to the logit of the favourable ground, on average
    "favourable": str,
    "surroundings": str,
    "low": float,  # the middle 80 % of the favourable ground lies from `low` to `high`
    "median": float,
    "high": float,
    "ground_median": float,
    "deposit_median": float,
}


class LayerProfile(NamedTuple):
    row: dict[str, Any]
    binning: Binning
    ground: np.ndarray  # the share of all the ground in each range or class, and then of that without data
    favourable: np.ndarray
    deposits: np.ndarray


Profile = list[LayerProfile]


def profile_of(model: ScoringModel, training: Training) -> Profile:
    """The layers, with the greatest contribution first."""
    ground = even_sample(training.sample, CELLS_FOR_SCORES)
    scores = model.scores(ground)
    favourable = ground.take(scores >= np.quantile(scores, 1 - BEST))
    explained = even_sample(favourable, CELLS_EXPLAINED)
    contributions, surroundings = model.contributions(explained).mean(axis=1), model.describe_surroundings(explained)

    profile = []
    for index, layer in enumerate(training.layers):
        cells = [batch.layers[index] for batch in (ground, favourable, training.deposits)]
        binning = layer.classes or Ranges(Distribution(cells[0]).cutoffs(RANGES)[:-1])
        shares = [binning.tally(part) / part.values.size for part in cells]
        row = dict.fromkeys(COLUMNS) | {"layer": layer.name, "contribution": float(contributions[index])}
        row |= _measured(*cells) if layer.classes is None else _classed(layer.classes, *shares[:2])
        profile.append(LayerProfile(row | {"surroundings": surroundings[index]}, binning, *shares))
    return sorted(profile, key=lambda layer: -layer.row["contribution"])


def _measured(ground: Cells, favourable: Cells, deposits: Cells) -> dict[str, Any]:
    row: dict[str, Any] = {"ground_median": _median(ground), "deposit_median": _median(deposits)}
    if not favourable.known().size:
        return row | {"favourable": "no data"}
    low, median, high = Distribution(favourable).quantiles(np.array([0.1, 0.5, 0.9])).tolist()
    text = " to ".join(distinct_numbers(sorted({low, high})))
    return row | {"favourable": text, "low": low, "median": median, "high": high}


def _median(cells: Cells) -> float | None:
    return float(np.median(cells.known())) if cells.known().size else None


def _classed(classes: Classes, ground: np.ndarray, favourable: np.ndarray) -> dict[str, Any]:
    labels, excess = classes.labels(), (favourable - ground)[:-1]
    named = [
        f"{labels[code]} ({percent(favourable[code], 2)} of it, {percent(ground[code], 2)} of all)"
        for code in np.argsort(-excess, kind="stable")[:3]
        if excess[code] > 0.02
    ]
    return {"favourable": listed(named) or "no class stands out"}
