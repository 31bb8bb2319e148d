"""Gaps that count neither for nor against the ground.

A gap is neutral when the layer's term there is ln of the mean of e^(b·x) over the training area, as a weight of 0 is in
weights of evidence. The mean value of x is not neutral: most ground is poor.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..counting.cells import Batch
from ..learning.training import Counts, Training
from .estimate import Regression, TermPlan, estimate
from .terms import Measured, Term

SETTLED = 1e-4  # the change in a gap's logit from one round to the next
MOST_ROUNDS, ROUNDS_FOR_RANKS = 30, 2
CELLS_TO_START = 20_000


def estimate_with_neutral_gaps(training: Training, plans: Sequence[TermPlan], counts: Sequence[Counts]) -> Regression:
    """What is neutral depends on the coefficients, so the two are found in turn: on a sample, then on every cell."""
    has_gaps = [bool(layer.area[-1] or layer.deposits[-1]) for layer in counts]
    grounds = [training]
    if any(has_gaps) and not training.ranks_only and training.sample.size > CELLS_TO_START:
        grounds.insert(0, training.on_sample(most_cells=CELLS_TO_START))
    for ground in grounds:
        for _ in range(ROUNDS_FOR_RANKS if training.ranks_only else MOST_ROUNDS):
            regression = estimate(ground, plans)
            updates = _neutral_plans(regression, plans, counts)
            plans = [plan for plan, _ in updates]
            if all(change < SETTLED for (_, change), gaps in zip(updates, has_gaps) if gaps):
                break
    return _with_unmet_gaps(regression, plans, counts, has_gaps)


def _neutral_plans(
    regression: Regression, plans: Sequence[TermPlan], counts: Sequence[Counts]
) -> list[tuple[TermPlan, float]]:
    """Each plan with its gaps neutral at these coefficients, and how far that moves their logit."""
    effects = [regression.effects[slots] for slots in regression.likelihood.design.slots]
    fills = _neutral_fills(regression.likelihood.training, [plan.term for plan in plans], effects)
    updates = []
    for plan, effect, fill, layer in zip(plans, effects, fills, counts):
        if not effect.any():
            updates.append((plan, 0.0))
        elif isinstance(plan.term, Measured):
            updates.append(
                (plan._replace(term=replace(plan.term, fill=fill)), abs(effect[0] * (fill - plan.term.fill)))
            )
        else:
            blend = _neutral_blend(effect[:-1], layer.area[:-1])
            basis = np.vstack([plan.basis[:-1], blend @ plan.basis[:-1]])
            updates.append((plan._replace(basis=basis), abs(blend @ effect[:-1] - effect[-1])))
    return updates


def _neutral_blend(effects: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Shares of the classes whose mean effect is neutral: between their shares of the area and of the odds."""
    of_area = area / area.sum()
    odds = of_area * np.exp(effects - effects.max())
    of_odds, neutral = odds / odds.sum(), effects.max() + math.log(odds.sum())
    spread = (of_odds - of_area) @ effects
    towards_odds = (neutral - of_area @ effects) / spread if spread > 1e-12 else 0.5
    return of_area + towards_odds * (of_odds - of_area)


def _neutral_fills(training: Training, terms: Sequence[Term], effects: Sequence[np.ndarray]) -> list[float]:
    """For each measurement with a slope, the value that is neutral."""
    sloped = {
        index: (float(effect[0]), term.high if effect[0] > 0 else term.low)
        for index, (term, effect) in enumerate(zip(terms, effects))
        if isinstance(term, Measured) and effect[0]
    }
    sum_odds = partial(_sum_odds, sloped)
    # A layer that is complete in this study has a fill only for other ground, which is not worth a pass.
    is_needed_here = any(training.layers[index].missing_share != 0 for index in sloped)
    sums = sum(training.scan(sum_odds)) if is_needed_here else sum_odds(training.sample)
    fills = [term.fill if isinstance(term, Measured) else math.nan for term in terms]
    for (index, (slope, best)), (odds, area) in zip(sloped.items(), np.reshape(sums, (-1, 2))):
        if odds > 0:
            fills[index] = best + math.log(odds / area) / slope
    return fills


def _sum_odds(sloped: dict[int, tuple[float, float]], batch: Batch) -> np.ndarray:
    """Per layer, Σ a·e^(b·(x − best)) and Σ a over its known cells. Measuring from the best value avoids overflow."""
    sums = []
    for index, (slope, best) in sloped.items():
        cells = batch.layers[index]
        areas = batch.areas()[cells.present()]
        odds = np.exp(np.clip(slope * (cells.known().astype(float) - best), -700, 0))
        sums.append((np.sum(areas * odds), areas.sum()))
    return np.array(sums)


def _with_unmet_gaps(
    regression: Regression, plans: Sequence[TermPlan], counts: Sequence[Counts], has_gaps: Sequence[bool]
) -> Regression:
    """A layer without gaps in training may have them elsewhere. Making those neutral changes nothing in the fit."""
    design, basis = regression.likelihood.design, regression.free.basis.copy()
    terms = list(design.terms)
    for index, (plan, slots, layer) in enumerate(zip(plans, design.slots, counts)):
        effects = regression.effects[slots]
        if has_gaps[index] or not effects.any():
            continue
        terms[index] = plan.term
        if not isinstance(plan.term, Measured):
            basis[slots][-1] = _neutral_blend(effects[:-1], layer.area[:-1]) @ basis[slots][:-1]
    design.terms = terms
    return replace(regression, free=regression.free._replace(basis=basis))
