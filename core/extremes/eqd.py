"""The expected quantile discrepancy (EQD) of Murphy, Tawn and Varty: how far a threshold's fit is from its data."""

from __future__ import annotations

import numpy as np

from . import gpd, likelihood
from .candidates import FEWEST_EXCESSES
from .fitting import TailFit
from .sample import Excesses, Sample

RESAMPLES = 100
PROBABILITIES = np.arange(1, 501) / 501
# A larger survey is resampled as if it were this size, which bounds time and memory.
_LARGEST_SURVEY = 100_000
_MOST_CELLS = 2_000_000


def discrepancy(sample: Sample, fit: TailFit, count: int = RESAMPLES) -> float:
    """The mean gap, in the values' unit, between the quantiles of resampled excesses and those of their own fits.

    Quantiles that an upper limit hides are left out, and so are resamples that can't be fitted.
    """
    excesses = sample.excesses(fit.threshold)
    picks = resamples(excesses, min(sample.weight, _LARGEST_SURVEY / len(sample)))[:count]
    amounts = excesses.amounts[picks]
    shape, scale = likelihood.maximise(amounts, excesses.censored[picks], start=fit.shape / fit.scale)
    below, fraction = np.divmod(PROBABILITIES * (amounts.shape[1] - 1), 1)
    lower, upper = amounts[:, below.astype(int)], amounts[:, below.astype(int) + 1]
    gaps = np.abs(gpd.quantile(PROBABILITIES, shape[:, None], scale[:, None]) - (lower + fraction * (upper - lower)))
    known = (upper < excesses.limit) & np.isfinite(gaps)
    return float(gaps[known].mean()) if known.any() else np.inf


def resamples(excesses: Excesses, share: float = 1.0) -> np.ndarray:
    """Rows of ascending indices into `excesses`, each `share` of their number; the same on every run."""
    size = int(np.clip(round(len(excesses) * share), FEWEST_EXCESSES, _MOST_CELLS // RESAMPLES))
    picks = np.random.default_rng(len(excesses)).integers(len(excesses), size=(RESAMPLES, size), dtype=np.int32)
    picks.sort(axis=1)
    return picks
