"""What reports say about a regression: each layer's part in it, and how it compares with weights of evidence."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..wofe.fit import WofeFit
from ..wording import listed
from .design import Design, Sums
from .estimate import Regression
from .likelihood import Likelihood
from .newton import Loss, minimise
from .terms import weighted_term

HIGH_INFLATION = 5.0  # what a correlation of 0.9 between two layers gives
MOST_REFITS = 30


class LayerPart(NamedTuple):
    name: str
    coefficients: int
    gain: float  # the rise in deviance when the layer is left out and the rest refitted
    p_value: float
    inflation: float  # of its coefficients' variance by the other layers


class Deviances(NamedTuple):
    deviance: float  # −2ℓ
    coefficients: int
    wofe_deviance: float
    null_deviance: float  # with no evidence

    @property
    def aic(self) -> float:
        return self.deviance + 2 * self.coefficients

    @property
    def g(self) -> float:
        """Twice the log of the likelihood ratio against weights of evidence."""
        return self.wofe_deviance - self.deviance


def chi_square_p(statistic: float, degrees: int) -> float:
    """The upper tail."""
    from scipy.special import chdtrc

    return float(chdtrc(degrees, max(statistic, 0)))


def inflations(regression: Regression) -> dict[str, float]:
    """Each fitted layer's generalised variance inflation factor, per coefficient: 1 if it is unlike all others."""
    hessian, covariance = regression.minimum.hessian, np.linalg.inv(regression.minimum.hessian)
    alone = hessian - np.outer(hessian[0], hessian[0]) / hessian[0, 0]
    return {
        name: math.exp(
            sum(np.linalg.slogdet(m[np.ix_(in_layer, in_layer)])[1] for m in (alone, covariance)) / in_layer.sum()
        )
        for name, in_layer in _fitted_layers(regression).items()
    }


def collinearity(regression: Regression) -> list[str]:
    """A warning if layers overlap too much for their coefficients to be read one by one."""
    names = [f"'{name}'" for name, inflation in inflations(regression).items() if inflation > HIGH_INFLATION]
    text = (
        f"Collinearity: other layers say much the same as {listed(names)}, so do not read the size or sign of these "
        "coefficients one by one. The map is not harmed by it."
    )
    return [text] if names else []


def compare_with_wofe(regression: Regression, wofe: WofeFit) -> Deviances:
    """On the regression's own cells, in two passes."""
    training = regression.likelihood.training
    plain = Likelihood(training, Design([weighted_term(layer) for layer in wofe.layers]))
    unchanged = np.array([wofe.model.prior_logit, *[1.0] * len(wofe.layers)])
    wofe_deviance, null_deviance = plain.deviances([unchanged, unchanged * (np.arange(len(unchanged)) == 0)])
    deviance = regression.likelihood.deviances([regression.effects])[0]
    return Deviances(deviance, len(regression.free.layer), wofe_deviance, null_deviance)


def layer_parts(regression: Regression) -> list[LayerPart]:
    """Likelihood-ratio tests, largest gain first. Wald's statistic stands in beyond `MOST_REFITS` layers."""
    layers, inflation = _fitted_layers(regression), inflations(regression)
    point, covariance = regression.minimum.point, np.linalg.inv(regression.minimum.hessian)
    gains = {
        name: point[in_layer] @ np.linalg.solve(covariance[np.ix_(in_layer, in_layer)], point[in_layer])
        for name, in_layer in layers.items()
    }
    if len(layers) <= MOST_REFITS:
        refits = dict(_refits(regression))
        full, *reduced = regression.likelihood.deviances([regression.effects, *refits.values()])
        gains.update({name: max(deviance - full, 0) for name, deviance in zip(refits, reduced)})
    parts = [
        LayerPart(
            name, int(in_layer.sum()), gains[name], chi_square_p(gains[name], int(in_layer.sum())), inflation[name]
        )
        for name, in_layer in layers.items()
    ]
    return sorted(parts, key=lambda part: -part.gain)


def _refits(regression: Regression) -> Iterator[tuple[str, np.ndarray]]:
    """The effects without each layer in turn, from the sample tilted so that its own optimum is the exact one."""
    likelihood, free, point = regression.likelihood, regression.free, regression.minimum.point
    sums = likelihood.guide(free)
    tilt = likelihood.loss(sums, free)(point).gradient
    for name, in_layer in _fitted_layers(regression).items():
        rest = free.take(~in_layer)
        loss = partial(_tilted, likelihood.loss(sums, rest), tilt[~in_layer])
        if minimum := minimise(loss, likelihood.flat_start(rest), rest.reach, likelihood.training.deposit_count):
            yield name, rest.basis @ minimum.point


def _tilted(loss: Loss, tilt: np.ndarray, point: np.ndarray) -> Sums:
    value, gradient, hessian = loss(point)
    return Sums(value - tilt @ point, gradient - tilt, hessian)


def _fitted_layers(regression: Regression) -> dict[str, np.ndarray]:
    """Which coefficients are each layer's."""
    layer, terms = regression.free.layer, regression.likelihood.design.terms
    return {term.name: layer == index for index, term in enumerate(terms) if index in layer}
