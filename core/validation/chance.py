"""How far an unrelated map's AUC strays from 0.5, given how smooth the map is and how the deposits cluster."""

from __future__ import annotations

import numpy as np

BINS = 64  # along the ground's longer side


def chance_variance(deposits: np.ndarray, cells: np.ndarray, ranks: np.ndarray) -> float:
    """The variance of the deposits' mean rank, were they laid on the map without regard to it.

    It is Matheron's extension variance, −ΣΣ w_i·w_j·γ(h_ij). γ is the variogram of the `ranks` at an even sample of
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
    return max(-float(weights @ variogram), 0.0)
