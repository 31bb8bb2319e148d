"""How much a raster's cells are worth as independent observations of its tail."""

from __future__ import annotations

import numpy as np

from .sample import Sample

_TAIL_SHARE = 0.1


def sample_of_cells(cells: np.ndarray) -> Sample:
    """The values of a 2-D lattice (NaN where there are none), weighted for their dependence on their neighbours.

    An estimate's error is the sum of its cells' influences, so correlation between those multiplies its variance by
    Σρ over all offsets. The weight is 1/Σρ, for whichever of the scale and the shape is affected more. A grid resampled
    to cells ten times smaller thus gets a hundredth of the weight, and the same errors and tests as before.
    """
    sample = Sample.of(cells.ravel())
    if len(sample) == 0:
        return sample
    inflation = max(_summed_correlation(influence) for influence in _influences(cells, sample))
    return Sample(sample.values, sample.censored, 1 / inflation)


def _influences(cells: np.ndarray, sample: Sample) -> np.ndarray:
    """Each cell's pull on the scale and on the shape of an exponential tail, from its rank: no fit is needed."""
    in_tail = cells > sample.quantiles(np.array(1 - _TAIL_SHARE))
    influences = np.zeros((2, *cells.shape), np.float32)
    if in_tail.any():
        _, position, counts = np.unique(cells[in_tail], return_inverse=True, return_counts=True)
        excess = -np.log1p(-(np.cumsum(counts) - counts / 2) / counts.sum())[position]
        scores = np.array([excess - 1, excess**2 / 2 - 2 * excess + 1])
        influences[:, in_tail] = scores - scores.mean(axis=1, keepdims=True)
    return influences


def _summed_correlation(field: np.ndarray) -> float:
    """Σρ over a square of offsets that grows for as long as the sum does: beyond that there is only noise."""
    reaches = [size // 4 for size in field.shape]
    # Padding keeps opposite edges apart, and a multiple of 64 keeps the FFT fast.
    padded = [size + reach if size < 64 else -(-(size + reach) // 64) * 64 for size, reach in zip(field.shape, reaches)]
    products = np.fft.irfft2(np.abs(np.fft.rfft2(field, padded)) ** 2, padded)
    if not products[0, 0] > 0:
        return 1.0
    rows, columns = (np.arange(-reach, reach + 1) for reach in reaches)
    distances = np.maximum(np.abs(rows)[:, None], np.abs(columns))
    rings = np.bincount(distances.ravel(), products[np.ix_(rows, columns)].ravel()) / products[0, 0]
    return float(rings[np.logical_and.accumulate(rings > 0)].sum())
