"""Sums within a radius of every node of a lattice, at a cost that doesn't depend on the radius."""

from __future__ import annotations

import numpy as np

NOISE = 3e-6  # of the largest sum: what is left of a single-precision transform where the sum is 0


def spread(places: np.ndarray, amounts: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Share each amount among the four nodes around its place, which is a column and a row, by nearness."""
    height, width = shape
    x, y = places.T
    on_lattice = (x >= 0) & (x < width - 1) & (y >= 0) & (y < height - 1)
    x, y, amounts = x[on_lattice], y[on_lattice], amounts[on_lattice]
    column, row = x.astype(np.intp), y.astype(np.intp)
    right, below, node = x - column, amounts * (y - row), row * width + column
    nodes = np.concatenate([node, node + 1, node + width, node + width + 1])
    shares = [part * side for part in (amounts - below, below) for side in (1 - right, right)]
    return np.bincount(nodes, np.concatenate(shares), height * width).reshape(shape).astype(np.float32)


def soft_disc(distances: np.ndarray, radius: float) -> np.ndarray:
    """How much of each node's ground lies within the radius, from the nodes' distances to the centre."""
    per_node = np.maximum(np.hypot(*np.gradient(distances)), 1e-9)
    return np.clip((radius - distances) / per_node + 0.5, 0, 1).astype(np.float32)


def disc_sums(amounts: np.ndarray, disc: np.ndarray) -> np.ndarray:
    """For the nodes whose whole disc lies on the lattice."""
    from scipy import fft

    height, width = (fft.next_fast_len(size, real=True) for size in amounts.shape)
    spectrum = fft.rfft2(amounts, (height, width))
    spectrum *= fft.fft(fft.rfft(disc[::-1, ::-1], width), height, axis=0)  # its empty rows need no transform
    rows = fft.ifft(spectrum, axis=0, overwrite_x=True)[disc.shape[0] - 1 : amounts.shape[0]]
    sums = fft.irfft(rows, width)[:, disc.shape[1] - 1 : amounts.shape[1]]
    return np.where(sums > NOISE * max(sums.max(), amounts.sum() / 10), sums, np.float32(0))


def between_nodes(values: np.ndarray, positions: np.ndarray, axis: int) -> np.ndarray:
    """Linear interpolation along one axis, at positions counted in nodes."""
    before = positions.astype(np.intp)
    result = values.take(before, axis)
    if np.any(positions != before):
        share = np.expand_dims((positions - before).astype(values.dtype), 1 - axis)
        result += (values.take(before + 1, axis) - result) * share
    return result
