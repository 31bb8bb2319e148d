"""The thresholds that geochemists customarily use, and scores that level one group of samples with another."""

from __future__ import annotations

import numpy as np

from .background import Axis
from .sample import Sample

MAD_TO_SD = 1.4826
ON_LOGARITHMS = ("log_mean_2sd", "log_median_2mad", "log_tukey_fence")
CUSTOMARY_METHODS = (*ON_LOGARITHMS, "percentile_95", "percentile_98")


def customary_thresholds(sample: Sample) -> dict[str, float]:
    """By their column in the table. Signed values have no logarithms, so theirs are left out."""
    values, axis = sample.filled, Axis.of(sample)
    thresholds = _spread_rules(values)
    if not axis.width:
        thresholds.update({f"log_{rule}": axis.value(at) for rule, at in _spread_rules(axis.place(values)).items()})
    thresholds["percentile_95"], thresholds["percentile_98"] = np.quantile(values, [0.95, 0.98]).tolist()
    return thresholds


def _spread_rules(values: np.ndarray) -> dict[str, float]:
    """The MAD is scaled to estimate a normal SD. Tukey's fence is Q3 + 1.5 (Q3 − Q1)."""
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    return {
        "mean_2sd": float(values.mean() + 2 * values.std(ddof=1)),
        "median_2mad": median + 2 * MAD_TO_SD * float(np.median(np.abs(values - median))),
        "tukey_fence": upper + 1.5 * (upper - lower),
    }


def levelled_scores(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(x − median) / (1.4826 MAD), with the median and MAD of `reference`. Where most of that ties, its SD serves."""
    median = np.median(reference)
    deviation = MAD_TO_SD * np.median(np.abs(reference - median)) or reference.std() or 1.0
    return (values - median) / deviation
