"""Graded weights: a smooth curve of weight against a layer's area rank, with no cut-off and no direction."""

from __future__ import annotations

import numpy as np

from ..counting.binning import Ranges
from ..learning.training import Counts
from .weights import expected_by_chance

BINS = 100
USUAL_BANDWIDTH = 0.12
NARROW_BANDWIDTHS = (0.03, 0.01)
GAIN_TO_NARROW = 3.0  # in the deposits' leave-one-out log-likelihood


def mid_ranks(area: np.ndarray) -> np.ndarray:
    return (np.cumsum(area) - area / 2) / area.sum()


def equal_areas(fine: Ranges, counts: Counts) -> tuple[Ranges, Counts]:
    """Merge neighbouring ranges into at most 100 of about equal area, none of them empty."""
    occupied = np.flatnonzero(counts.area[:-1])
    if not occupied.size:
        return Ranges([]), Counts(*(np.array([0, values[-1]]) for values in counts))
    share = np.floor(mid_ranks(counts.area[occupied]) * BINS)
    ends = occupied[:-1][share[1:] != share[:-1]]
    starts = np.concatenate([[0], ends + 1, [fine.size]])
    return Ranges(fine.edges[ends]), Counts(*(np.add.reduceat(values, starts) for values in counts))


def graded_weights(area: np.ndarray, deposits: np.ndarray, bandwidth: float | None) -> tuple[np.ndarray, np.ndarray]:
    """W = ln((D + 1) / (E + 1)) and s² = (K²·d + 1) / (D + 1)², with D = K·d and E = K·e.

    K is a Gaussian kernel on area ranks, or the identity where `bandwidth` is None.
    """
    by_chance = expected_by_chance(area, deposits, area.sum(), deposits.sum())
    observed = spread = deposits
    if bandwidth is not None:
        kernel = _kernel(area, bandwidth)
        observed, by_chance, spread = kernel @ deposits, kernel @ by_chance, kernel**2 @ deposits
    return np.log((observed + 1) / (by_chance + 1)), (spread + 1) / (observed + 1) ** 2


def choose_bandwidth(area: np.ndarray, deposits: np.ndarray) -> float:
    """The usual one, unless a narrow one predicts left-out deposits clearly better."""
    if deposits.sum() < 2:
        return USUAL_BANDWIDTH
    fit = {width: _leave_one_out(area, deposits, width) for width in (USUAL_BANDWIDTH, *NARROW_BANDWIDTHS)}
    narrow = max(NARROW_BANDWIDTHS, key=fit.__getitem__)
    return narrow if fit[narrow] > fit[USUAL_BANDWIDTH] + GAIN_TO_NARROW else USUAL_BANDWIDTH


def _kernel(area: np.ndarray, bandwidth: float) -> np.ndarray:
    ranks = mid_ranks(area)
    return np.exp(-np.minimum(((ranks[:, None] - ranks) / bandwidth) ** 2 / 2, 300))


def _leave_one_out(area: np.ndarray, deposits: np.ndarray, bandwidth: float) -> float:
    kernel, hosts = _kernel(area, bandwidth), np.flatnonzero(deposits)
    by_chance = kernel @ expected_by_chance(area, deposits, area.sum(), deposits.sum() - 1)
    density = (kernel @ deposits - kernel[hosts] + 1) / (by_chance + 1)  # one row per bin that loses a deposit
    return float(deposits[hosts] @ np.log(density[np.arange(len(hosts)), hosts] / (density @ area)))
