"""From scores to probabilities. Hidden deposits say how steeply they rise, and the known ones how high they stand."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ..counting.cells import Batch, tally
from ..learning.model import logistic
from ..learning.training import Training
from ..validation.trial import HeldOut
from .algebra import fit_logit
from .encoding import CELLS_FOR_SCORES, even_sample
from .examples import tempered
from .model import Calibration, ScoringModel

UNTESTED_SLOPE, UNTESTED_VARIANCE = 0.7, 0.1
LEAST_SLOPE = 0.05  # so that even a map without skill keeps its order
MOST_CELLS = 4_000_000  # that are scored for the intercept. More would hardly move it, at twice the run's time.
LARGEST_SCORE, BINS_PER_SCORE = 64, 1024


def calibrate(model: ScoringModel, training: Training, held_out: HeldOut | None) -> Calibration:
    """For a model that is on the training's ground. One pass, after which the map sums to the known deposits: T = n."""
    slope, variance = UNTESTED_SLOPE, UNTESTED_VARIANCE
    if held_out is not None and held_out.maps:
        slope, variance = _tested_slope(model, training, held_out)
    every = math.ceil(training.cells / MOST_CELLS)
    cells = np.asarray(sum(training.scan(partial(_score_histogram, model, every), placed=True)))
    occupied = np.flatnonzero(cells)
    scores, area = occupied / BINS_PER_SCORE - LARGEST_SCORE, cells[occupied] * training.area / cells.sum()
    intercept = _intercept(slope * scores, area, training.deposit_count)
    centre = float(np.average(scores, weights=area * logistic(intercept + slope * scores)[0]))
    return Calibration(intercept + slope * centre, slope, centre, 1 / training.deposit_count, variance)


def _tested_slope(model: ScoringModel, training: Training, held_out: HeldOut) -> tuple[float, float]:
    """Each hidden deposit takes the score that its rank has on the final map, and a logistic fit gives the slope."""
    ground = model.scores(even_sample(training.sample, CELLS_FOR_SCORES)).astype(float)
    ranks = np.concatenate([fold_map.hidden_ranks for fold_map in held_out.maps])
    hidden = np.concatenate([fold.hidden for fold in held_out.folds.each])
    weights = None if training.deposit_weights is None else tempered(training.deposit_weights)[hidden]
    typical = np.average(np.quantile(ground, np.clip(ranks, 0, 1)), weights=weights)

    # The likelihood depends on the deposits only through their number and their mean score.
    hits = np.append(training.deposit_count, np.zeros(len(ground)))
    trials = np.append(0, np.full(len(ground), training.area / len(ground)))
    fit = fit_logit(np.append(typical, ground)[None] - ground.mean(), hits, trials)
    deposits_per_camp = training.deposit_count / held_out.folds.camps  # a camp is one observation
    return max(float(fit.point[1]), LEAST_SLOPE), float(np.linalg.inv(fit.hessian)[1, 1] * deposits_per_camp)


def _score_histogram(model: ScoringModel, every: int, batch: Batch) -> np.ndarray:
    if every > 1 and batch.places is not None:
        batch = batch.take(np.flatnonzero((batch.places[:, 0] + batch.places[:, 1]) % every == 0))
    scores = np.clip(model.scores(batch), -LARGEST_SCORE, LARGEST_SCORE)
    bins = np.rint((scores + LARGEST_SCORE) * BINS_PER_SCORE).astype(np.intp)
    return tally(bins, 2 * LARGEST_SCORE * BINS_PER_SCORE + 1, batch.weights)


def _intercept(logits: np.ndarray, area: np.ndarray, deposits: int) -> float:
    """By bisection, between what the best and the worst ground would need if all were like it."""
    prior = math.log(deposits / (area.sum() - deposits))
    low, high = prior - logits.max(), prior - logits.min()
    while high - low > 1e-9:
        middle = (low + high) / 2
        if np.sum(area * logistic(middle + logits)[0]) < deposits:
            low = middle
        else:
            high = middle
    return float(low + high) / 2
