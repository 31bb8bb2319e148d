"""How much a raster's cells are worth as independent observations of its tail."""

from __future__ import annotations

import numpy as np

from .sample import Sample

_TAIL_SHARE = 0.1
_BLOCKS_A_SIDE = 512


def sample_of_cells(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Sample:
    """The values of the cells at `rows` and `columns`, weighted for their dependence on their neighbours.

    An estimate's error is the sum of its cells' influences, so correlation between those multiplies its variance by
    Σρ over all offsets. The weight is 1/Σρ, for whichever of the scale and the shape is affected more. A grid resampled
    to cells ten times smaller thus gets a hundredth of the weight, and the same errors and tests as before.
    """
    sample = Sample.of(values)
    in_tail = values > sample.quantiles(np.array(1 - _TAIL_SHARE))
    if not in_tail.any():
        return sample
    places = _blocks(rows[in_tail]), _blocks(columns[in_tail])
    inflation = max(1.0, *(_summed_correlation(influence, places) for influence in _influences(values[in_tail])))
    return Sample(sample.values, sample.censored, 1 / inflation)


def _blocks(positions: np.ndarray) -> np.ndarray:
    return (positions - positions.min()) // (np.ptp(positions) // _BLOCKS_A_SIDE + 1)


def _influences(values: np.ndarray) -> np.ndarray:
    """Each value's pull on the scale and on the shape of an exponential tail, from its rank: no fit is needed."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    excess = -np.log1p(-(np.cumsum(counts) - counts / 2) / counts.sum())[position]
    scores = np.array([excess - 1, excess**2 / 2 - 2 * excess + 1])
    return scores - scores.mean(axis=1, keepdims=True)


def _summed_correlation(influence: np.ndarray, places: tuple[np.ndarray, np.ndarray]) -> float:
    """Σρ over a square of offsets that grows for as long as the sum does: beyond that there is only noise."""
    if not influence.any():
        return 1.0
    sides = [int(place.max()) + 1 for place in places]
    reaches = [side // 4 for side in sides]
    field = np.zeros([side + reach for side, reach in zip(sides, reaches)])  # The padding keeps opposite edges apart.
    np.add.at(field, places, influence)
    products = np.fft.irfft2(np.abs(np.fft.rfft2(field)) ** 2, field.shape)
    rows, columns = (np.arange(-reach, reach + 1) for reach in reaches)
    distances = np.maximum(np.abs(rows)[:, None], np.abs(columns))
    rings = np.bincount(distances.ravel(), products[np.ix_(rows, columns)].ravel())
    return float(rings[np.logical_and.accumulate(rings > 0)].sum() / np.sum(influence**2))
