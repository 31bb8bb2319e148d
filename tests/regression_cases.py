"""Seeded training data for the regression tests, and statsmodels as their oracle."""

from dataclasses import replace

import numpy as np
import support  # noqa: F401 (makes the package importable)

from prospectivity.core.counting.binning import Classes
from prospectivity.core.counting.cells import Batch, Cells
from prospectivity.core.learning.training import Layer, Training


def training_of(deposits, categorical=None, continuous=None, weights=None, unit_km2=1, sample_every=1):
    """`deposits` is a count per cell, the layers are arrays by name, and NaN is missing."""
    given = {**(categorical or {}), **(continuous or {})}
    cells = Batch([Cells.of(np.asarray(given[name], float)) for name in sorted(given)], weights)
    layers = []
    for name, own in zip(sorted(given), cells.layers):
        classes = Classes(np.unique(own.known())) if name in (categorical or {}) else None
        layers.append(Layer(name, classes, *(np.sort(own.known())[[0, -1]] if own.known().size else ())))
    at_deposits = Batch(cells.take(np.repeat(np.arange(cells.size), np.asarray(deposits, int))).layers)
    training = Training.in_memory(layers, cells, at_deposits, 1, unit_km2)
    return replace(training, sample=cells.take(slice(None, None, sample_every)))


def planted(random, logit):
    return random.random(len(logit)) < 1 / (1 + np.exp(-logit))


def glm(deposits, columns, area=None):
    """The oracle's fit, with an intercept first."""
    import statsmodels.api as sm

    area = np.ones(len(deposits)) if area is None else area
    design = np.column_stack([np.ones(len(deposits)), *columns])
    return sm.GLM(np.column_stack([deposits, area - deposits]), design, sm.families.Binomial()).fit(tol=1e-13)


def indicators(values, area=None):
    """A column for each class but the largest, NaN where missing."""
    classes = np.unique(values[~np.isnan(values)])
    largest = np.argmax([np.sum((values == value) * (1 if area is None else area)) for value in classes])
    return [np.where(np.isnan(values), np.nan, values == value) for value in np.delete(classes, largest)]


def probabilities(fit, training):
    """Of every training cell."""
    return next(training.scan(fit.model.predict))["probability"]
