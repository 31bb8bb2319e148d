"""Modified weights of evidence: a logistic regression on each layer's weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Cells
from ..learning.learner import Fit
from ..learning.training import Training
from ..wofe.fit import LayerFit, Settings, WofeFit, fit_wofe
from ..wording import listed
from .condensing import condensed, condensed_if_classed
from .diagnostics import collinearity
from .estimate import Regression, TermPlan, centred, estimate, one_sided
from .model import ModifiedModel
from .tables import modified_coefficients, modified_table
from .terms import Weighted, weighted_term


@dataclass(frozen=True)
class ModifiedFit(Fit):
    columns: ClassVar = {
        **{name: kind for name, kind in WofeFit.columns.items() if name not in ("note", "kind")},
        **dict.fromkeys(("modified_weight", "s_modified_weight", "coefficient", "s_coefficient"), float),
        "note": str,
        "kind": str,
    }

    model: ModifiedModel
    estimate: Regression
    original: WofeFit

    def table(self) -> list[dict[str, Any]]:
        return modified_table(self)

    def warnings(self) -> list[str]:
        warnings = [*self.estimate.warnings(), *collinearity(self.estimate)]
        if negative := [f"'{row['layer']}'" for row in modified_coefficients(self)[1:] if row["coefficient"] < 0]:
            warnings.append(
                f"The weights of {listed(negative)} are reversed: once the other layers are known, it points the "
                "other way."
            )
        return warnings


def fit_modified(training: Training, settings: Settings | None = None) -> ModifiedFit:
    """logit P = b₀ + Σ b·W, with W = 0 where a layer is missing (Zhang and Agterberg, 2018).

    The modified weight is b·W. The training area's expected deposits equal its known ones, however layers overlap.
    """
    training = condensed_if_classed(training)
    original = fit_wofe(training, settings)
    terms = [weighted_term(layer) for layer in original.layers]
    if any(layer.classes is None for layer in training.layers):
        training = condensed(training, original.model.binnings)
    regression = estimate(training, list(map(_plan, terms, original.layers, training.deposits.layers)))
    return ModifiedFit(
        ModifiedModel(terms, regression.effects, regression.covariance, training.unit_km2), regression, original
    )


def _plan(term: Weighted, layer: LayerFit, at_deposits: Cells) -> TermPlan:
    if not term.weight.any():
        why = layer.note.partition(":")[0] or "all its weights are 0"
        return TermPlan(term, np.zeros((1, 0)), 0, left_out=why)
    area = layer.counts.area
    possible = layer.weights.weight_by_code[area > 0]
    separation = one_sided(term.name, term.by_code[term.binning.codes(at_deposits)], possible)
    # Two classes take logistic regression's prior, so that the methods also agree under separation.
    binary = isinstance(term.binning, Classes) and term.binning.size == 2
    class_effects = centred(term.weight[:, None], area[:-1][area[:-1] > 0]) if binary else None
    return TermPlan(term, np.eye(1), np.ptp(possible), class_effects, separation)
