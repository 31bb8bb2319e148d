"""Carrying a survey smoothly across its gaps and beyond its edges, since a Fourier transform rings at every step."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

RIM = 4  # cells of a gap, next to the data, that are fitted at each scale
ROUNDS = 20

# The curvature ∇⁴ plus a quarter of the tension −∇², by offset in rows and columns. Tension stops slopes running on.
STENCIL = {
    (0, 0): 21.0,
    **dict.fromkeys([(0, 1), (0, -1), (1, 0), (-1, 0)], -8.25),
    **dict.fromkeys([(1, 1), (1, -1), (-1, 1), (-1, -1)], 2.0),
    **dict.fromkeys([(0, 2), (0, -2), (2, 0), (-2, 0)], 1.0),
}


class Plane(NamedTuple):
    level: float  # in row 0 and column 0
    per_row: float
    per_column: float

    @classmethod
    def through_outline(cls, values: np.ndarray) -> Plane:
        """Fitted to the first and last value of each row and column, which anomalies within the survey can't tilt."""
        present = ~np.isnan(values)
        outline = np.zeros_like(present)
        for cells, marks in ((present, outline), (present.T, outline.T)):
            lines = np.arange(len(cells))
            marks[lines, cells.argmax(axis=1)] = marks[lines, -1 - cells[:, ::-1].argmax(axis=1)] = True
        places = np.argwhere(outline & present)
        heights, centre = values[tuple(places.T)], places.mean(axis=0)
        slopes = np.linalg.lstsq(places - centre, heights - heights.mean(), rcond=None)[0]
        return cls(float(heights.mean() - slopes @ centre), *slopes.tolist())

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return (self.level + self.per_row * rows)[:, None] + self.per_column * columns


def filled(values: np.ndarray, halvings: int) -> np.ndarray:
    """With each NaN replaced, close to a surface of minimum curvature in tension (Smith and Wessel, 1990).

    The gaps are first filled on cells twice the size, and then only their rims are fitted to the data. After so many
    `halvings` they are simply 0, so the fill fades to 0 within about 2 · RIM · 2^halvings cells.
    """
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    guess = _doubled(filled(_halved(values), halvings - 1))[: len(values), : values.shape[1]] if halvings else 0
    return _with_smooth_rims(np.where(gaps, guess, values), gaps)


def _halved(values: np.ndarray) -> np.ndarray:
    even = np.pad(values, [(0, size % 2) for size in values.shape], mode="edge")
    corners = np.array([even[row::2, column::2] for row in (0, 1) for column in (0, 1)])
    present = ~np.isnan(corners)
    with np.errstate(invalid="ignore"):
        return np.where(present, corners, 0).sum(axis=0) / present.sum(axis=0, dtype=np.uint8)


def _doubled(values: np.ndarray) -> np.ndarray:
    """By linear interpolation between cell centres."""
    for _ in range(2):
        edged = np.pad(values.T, ((1, 1), (0, 0)), mode="edge")
        values = np.repeat(0.75 * edged[1:-1], 2, axis=0)
        values[0::2] += 0.25 * edged[:-2]
        values[1::2] += 0.25 * edged[2:]
    return values


def _with_smooth_rims(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    from scipy import ndimage, sparse
    from scipy.sparse.linalg import cg

    rim = np.flatnonzero(gaps & ndimage.maximum_filter(~gaps, 2 * RIM + 1))
    offsets = [rows * values.shape[1] + columns for rows, columns in STENCIL]
    neighbours = (rim[:, None] + offsets).ravel() % values.size  # around the edges, as the transform will see it
    weights = np.tile(np.array(list(STENCIL.values()), values.dtype), len(rim))
    bending = sparse.csr_matrix((weights, neighbours, np.arange(len(rim) + 1) * len(STENCIL)), (len(rim), values.size))
    flat = values.flatten()
    if (scale := np.abs(forces := bending @ flat).max(initial=0)) > 0:
        flat[rim] -= scale * cg(bending[:, rim], forces / scale, maxiter=ROUNDS, atol=0)[0]
    return flat.reshape(values.shape)


def tapered(values: np.ndarray, margins: tuple[int, int]) -> np.ndarray:
    """Faded to 0 by a cosine, over so many rows and columns along each edge."""

    def fade(size: int, margin: int) -> np.ndarray:
        from_edge = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5
        return (np.sin(np.pi / 2 * np.minimum(from_edge / margin, 1)) ** 2).astype(values.dtype)

    down, across = map(fade, values.shape, margins)
    return values * down[:, None] * across
