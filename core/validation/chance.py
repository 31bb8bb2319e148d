"""How far an AUC strays by chance, given how smooth the map is and how the deposits cluster."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

Z_95 = 1.959964
# Where two camps resemble each other by chance, each one's map finds the other, so luck counts more in a
# cross-validation. On smooth noise the variance is 1.5 times a fixed map's for a belt, and 3 for scattered deposits.
SHARED_LUCK = 1.5
BINS = 64  # along the ground's longer side


class Chance(NamedTuple):
    variance: float  # of the AUC, where the deposits have nothing to do with the map
    lowest: float  # the area ranks of the map's worst and best ground, between which any AUC lies
    highest: float

    @classmethod
    def of(
        cls,
        deposits: np.ndarray,
        deposit_ranks: np.ndarray,
        cells: np.ndarray,
        ranks: np.ndarray,
        held_out: bool = False,
    ) -> Chance:
        """From the places, in metres, and the area ranks of the deposits and of an even sample of cells."""
        every = np.append(ranks, deposit_ranks)  # the sample may miss a tiny class that holds deposits
        independent = np.mean(np.square(every - 0.5)) / len(deposits)
        variance = max(extension_variance(deposits, cells, ranks), float(independent))
        if held_out:
            variance = SHARED_LUCK * (variance + independent)
        return cls(float(variance), float(every.min()), float(every.max()))

    def interval(self, auc: float) -> tuple[float, float]:
        """Wilson's 95 % interval: every true AUC from which `auc` lies within 1.96 standard deviations.

        The variance at a true AUC θ is proportional to (θ − lowest)·(highest − θ). That is exact for a binary map.
        """
        low, high = min(self.lowest, auc), max(self.highest, auc)
        room = (0.5 - low) * (high - 0.5)
        if room <= 1e-12:  # a constant map
            return auc, auc
        spread = Z_95**2 * self.variance / room
        centre = auc + spread * (low + high) / 2
        reach = math.sqrt(spread * (auc - low) * (high - auc) + (spread * (high - low) / 2) ** 2)
        return (centre - reach) / (1 + spread), (centre + reach) / (1 + spread)


def extension_variance(deposits: np.ndarray, cells: np.ndarray, ranks: np.ndarray) -> float:
    """The variance of the deposits' mean rank, were they laid on the map without regard to it.

    It is Matheron's −ΣΣ w_i·w_j·γ(h_ij). γ is the variogram of the `ranks` at an even sample of
    `cells`, and w is each place's share of the deposits less its share of the ground. On a smooth map a whole belt of
    deposits is thus worth one or two observations, which no resampling of the deposits alone can reveal.
    """
    places = np.concatenate([deposits, cells])
    corner, extent = places.min(axis=0), float(np.ptp(places, axis=0).max()) or 1.0
    rows, columns = ((places - corner) / extent * (BINS - 0.5)).astype(int).T
    # Twice as wide as the ground, so that no pair wraps round.
    deposit_bins, cell_bins = np.split(rows * 2 * BINS + columns, [len(deposits)])
    steps = np.fft.fftfreq(2 * BINS, 1 / (2 * BINS))
    lags = np.rint(np.hypot(steps[:, None], steps)).astype(int).ravel()

    def spectrum(bins: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.fft.rfft2(np.bincount(bins, values, lags.size).reshape(2 * BINS, -1))

    def sums_by_lag(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.bincount(lags, np.fft.irfft2(first * second.conj()).ravel())

    counts, sums, squares = (spectrum(cell_bins, values) for values in (None, ranks, np.square(ranks, dtype=float)))
    pairs = sums_by_lag(counts, counts)
    pairs[0] -= len(cells)  # a cell and itself are no pair
    variogram = (sums_by_lag(squares, counts) - sums_by_lag(sums, sums)) / np.maximum(pairs, 1)
    excess = spectrum(deposit_bins) / len(deposits) - counts / len(cells)
    weights = sums_by_lag(excess, excess)
    weights[0] -= 1 / len(deposits) + 1 / len(cells)
    return -float(weights @ variogram)
