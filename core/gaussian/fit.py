"""Fitting the Gaussian process: a logistic fit on Nyström features (Williams and Seeger, 2001)."""

from __future__ import annotations

import numpy as np

from ..learning.training import Training
from ..supervised.algebra import fit_logit
from ..supervised.encoding import CELLS_FOR_SCORES, Encoder, even_sample
from ..supervised.examples import Examples
from .kernel import Kernel
from .model import GaussianModel, Posterior, trend_terms
from .surroundings import Surroundings

CELLS, GROUND_RATIO = 1500, 3
LANDMARKS = 32  # among the deposits, and as many among the cells
LEAST_EIGENVALUE = 0.01  # landmarks that are all but the same add nothing
MOST_TRENDS, TREND_VARIANCE = 64, 3.0


def train_gaussian(training: Training, with_surroundings: bool) -> GaussianModel:
    encoder, examples, ground = Encoder.of(training), Examples.of(training, CELLS), training.ground
    batches = examples.deposits, examples.ground
    views, surroundings = [[encoder.features(batch) for batch in batches]], None  # the evidence, then its surroundings
    if with_surroundings:
        if ground is None:
            raise ValueError("Surroundings need the training's ground, and the places of its cells.")
        surroundings = Surroundings.learn(ground).only(training.names)
        blocks = surroundings.on(ground)
        views.append([blocks.at(blocks.grid.holding(np.asarray(batch.places))) for batch in batches])

    landmarks = _landmarks(examples)
    kernels = [Kernel.of(deposits, examples.deposit_weights, cells, landmarks) for deposits, cells in views]
    similarity = np.sum([kernel(np.hstack(view)) for kernel, view in zip(kernels, views)], axis=0, dtype=float)
    posterior = _posterior(examples, similarity, landmarks, np.hstack(views[0]), kernels[0])
    model = GaussianModel(encoder, surroundings, kernels, posterior, training.unit_km2)
    if not training.ranks_only:
        ready = model if ground is None else model.on(ground)
        model.posterior = ready.accustomed_to(even_sample(training.sample, CELLS_FOR_SCORES))
    return model


def _landmarks(examples: Examples) -> np.ndarray:
    """Their indices among the examples. Those are in the grid's order, so even steps spread them over the ground."""

    def spread(weights: np.ndarray) -> np.ndarray:
        if len(weights) <= LANDMARKS:
            return np.arange(len(weights))
        return np.unique(np.searchsorted(np.cumsum(weights), (np.arange(LANDMARKS) + 0.5) / LANDMARKS * weights.sum()))

    return np.append(spread(examples.deposit_weights), examples.deposits.size + spread(np.ones(examples.ground.size)))


def _posterior(
    examples: Examples, similarity: np.ndarray, landmarks: np.ndarray, features: np.ndarray, kernel: Kernel
) -> Posterior:
    """Laplace's approximation, with a unit Gaussian prior on coefficients of terms scaled to suit it."""
    from scipy.linalg import block_diag

    eigenvalues, eigenvectors = np.linalg.eigh(similarity[:, landmarks])
    kept = eigenvalues > LEAST_EIGENVALUE
    whitening = (eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])).T
    # A kernel fades far from its landmarks. Trends let the score keep rising with the evidence.
    trended = np.sort(np.argsort(-(kernel.scales**2) * kernel.variance, kind="stable")[:MOST_TRENDS])
    trend_scales = np.tile(np.sqrt(TREND_VARIANCE) * kernel.scales[trended], 2)

    design = np.vstack([whitening @ similarity, trend_scales[:, None] * trend_terms(features[trended])])
    weights = examples.weights(GROUND_RATIO)
    fit = fit_logit(design, weights * examples.labels(), weights)

    to_design = block_diag(1, whitening, np.diag(trend_scales))
    spread = np.linalg.solve(np.linalg.cholesky(fit.hessian), to_design)
    return Posterior(trended, fit.point @ to_design, spread.round(7), whitening.round(7))
