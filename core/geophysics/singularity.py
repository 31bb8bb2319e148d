"""The local singularity index (Cheng, 2007, Ore Geology Reviews 32, 314–324)."""

from __future__ import annotations

import numpy as np

WINDOWS = 6  # sizes of square, evenly spaced on a logarithmic scale


def singularity_index(values: np.ndarray, reach: tuple[int, int]) -> np.ndarray:
    """α in mean ∝ size^(α − 2), fitted by least squares to the logarithms of the means in squares around each cell.

    `values` have NaN for gaps, which take no part in a mean, and a margin of `reach` rows and columns, which the
    result loses. It is NaN where the cell itself is a gap or 0.
    """
    rows, columns = reach
    height, width = values.shape[0] - 2 * rows, values.shape[1] - 2 * columns
    sides = np.geomspace(1, 2 * np.array(reach) + 1, WINDOWS)
    halves = np.unique(np.round((sides - 1) / 2).astype(int), axis=0)
    log_sizes = np.log(2 * halves + 1).mean(axis=1)
    deviations = log_sizes - log_sizes.mean()
    slope_weights = (deviations / (deviations @ deviations)).tolist()

    def in_squares(running: np.ndarray, down: int, across: int) -> np.ndarray:
        strips = running[rows + down + 1 :][:height] - running[rows - down :][:height]
        return strips[:, columns + across + 1 :][:, :width] - strips[:, columns - across :][:, :width]

    present = ~np.isnan(values)
    sums, counts = _running_sums(np.where(present, values, 0)), None if present.all() else _running_sums(present)
    with np.errstate(divide="ignore", invalid="ignore"):
        index = 2 + slope_weights[0] * np.log(values[rows:-rows, columns:-columns], dtype=np.float32)
        for (down, across), weight in zip(halves[1:].tolist(), slope_weights[1:]):
            cells = (2 * down + 1) * (2 * across + 1) if counts is None else in_squares(counts, down, across)
            index += weight * np.log(in_squares(sums, down, across) / cells, dtype=np.float32)
    index[np.isinf(index)] = np.nan
    return index


def _running_sums(values: np.ndarray) -> np.ndarray:
    """Of everything above and left of each corner between cells."""
    return np.pad(values, ((1, 0), (1, 0))).cumsum(axis=0, dtype=float).cumsum(axis=1)
