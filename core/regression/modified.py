"""Modified weights of evidence: a logistic regression on each layer's weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Cells
from ..learning.training import Training
from ..wofe.fit import LayerFit, Settings, WofeFit, fit_wofe
from .condensing import condensed, condensed_if_classed
from .estimate import Estimate, Plan, centred, estimate, one_sided
from .model import ModifiedModel
from .terms import Weighted


@dataclass(frozen=True)
class ModifiedFit:
    model: ModifiedModel
    estimate: Estimate
    original: WofeFit


def fit_modified(training: Training, settings: Settings | None = None) -> ModifiedFit:
    """logit P = b₀ + Σ b·W, with W = 0 where a layer is missing (Zhang and Agterberg, 2018).

    The modified weight is b·W. The training area's expected deposits equal its known ones, however layers overlap.
    """
    training = condensed_if_classed(training)
    original = fit_wofe(training, settings)
    terms = [weighted_term(layer) for layer in original.layers]
    if any(layer.classes is None for layer in training.layers):
        training = condensed(training, original.model.binnings)
    found = estimate(training, list(map(_plan, terms, original.layers, training.deposits.layers)))
    return ModifiedFit(ModifiedModel(terms, found.effects, found.covariance, training.unit_km2), found, original)


def weighted_term(layer: LayerFit) -> Weighted:
    weights, known = layer.weights, layer.weights.known_classes()
    if known is None:
        return Weighted(weights.name, weights.binning, weights.weight)
    return Weighted(weights.name, known, weights.weight[weights.share > 0])


def _plan(term: Weighted, layer: LayerFit, at_deposits: Cells) -> Plan:
    if not term.weight.any():
        why = layer.note.partition(":")[0] or "all its weights are 0"
        return Plan(term, np.zeros((1, 0)), 0, left_out=why)
    area = layer.counts.area
    possible = layer.weights.weight_by_code[area > 0]
    separation = one_sided(term.name, term.by_code[term.binning.codes(at_deposits)], possible)
    # Two classes take logistic regression's prior, so that the methods also agree under separation.
    binary = isinstance(term.binning, Classes) and term.binning.size == 2
    class_effects = centred(term.weight[:, None], area[:-1][area[:-1] > 0]) if binary else None
    return Plan(term, np.eye(1), np.ptp(possible), class_effects, separation)
