"""Valid polygons round patches of cells. Joining GDAL's pieces tile by tile takes minutes on a speckled map.

An edge is one side of a cell, directed so that the cell lies on its right. It is held as one number:
4 × its first vertex, counted along the rows of vertices, + its direction. Each patch has a page of vertices of its own,
below that of the patch before, so that patches which touch are traced apart.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from typing import Callable

import numpy as np

from .patches import connect

EAST, SOUTH, WEST, NORTH = range(4)
STEPS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])  # in rows and columns
STARTS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])  # from the cell's top left vertex
EDGES_AT_ONCE = 1 << 18
LITTLE_ENDIAN, POLYGON, MULTIPOLYGON = 1, 3, 6

Edges = tuple[np.ndarray, np.ndarray]  # and the patch of each
Check = Callable[[], None]


def open_edges(labels: np.ndarray, row: int, column: int, shape: tuple[int, int]) -> tuple[Edges, np.ndarray]:
    """The sides that a cell shares with no other of its patch, and which cells have such a side.

    `labels` are −1 beyond the patches, and begin at that row and column of a grid of that shape.
    """
    height, width = shape
    framed = np.pad(labels, 1, constant_values=-1)
    rows, columns = np.nonzero(labels >= 0)
    patch, outwards = labels[rows, columns], np.roll(STEPS, 1, axis=0)
    exposed = np.array([framed[rows + 1 + down, columns + 1 + across] != patch for down, across in outwards])
    direction, cell = np.nonzero(exposed)
    page_rows = patch[cell].astype(np.int64) * (height + 1) + rows[cell] + row
    vertices = page_rows * (width + 1) + columns[cell] + column + (STARTS @ [width + 1, 1])[direction]
    return (4 * vertices + direction, patch[cell]), np.array([rows, columns])[:, exposed.any(axis=0)]


def outlines(
    tiles: Sequence[Edges], shape: tuple[int, int], transform: Sequence[float], check: Check
) -> Iterator[bytes]:
    """The WKB multipolygon of each patch, from 0 up. `transform` is the north-up geotransform."""
    count = max(patch.max(initial=0) for _, patch in tiles) + 1
    batch_of = np.cumsum(sum(np.bincount(patch, minlength=count) for _, patch in tiles)) // EDGES_AT_ONCE
    for batch in np.unique(batch_of):
        first, end = np.searchsorted(batch_of, [batch, batch + 1]).tolist()
        chosen = ((tile, (tile[1] >= first) & (tile[1] < end)) for tile in tiles)
        edges, patch = map(np.concatenate, zip(*((edges[kept], patch[kept]) for (edges, patch), kept in chosen)))
        order = np.argsort(edges)
        edges, patch = edges[order], patch[order]
        outer = ~_among(4 * _ends(edges, shape[1]) + (edges + 2) % 4, edges)  # two tiles' edges along a seam cancel
        yield from _trace(edges[outer], patch[outer] - first, shape, transform, check)


def _ends(edges: np.ndarray, width: int) -> np.ndarray:
    return edges // 4 + (STEPS @ [width + 1, 1])[edges % 4]


def _among(wanted: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return ordered.take(np.searchsorted(ordered, wanted), mode="clip") == wanted


def _trace(
    edges: np.ndarray, patch: np.ndarray, shape: tuple[int, int], transform: Sequence[float], check: Check
) -> list[bytes]:
    height, width = shape
    following, ring = _rings(edges, width, check)
    direction, heads = (edges % 4).astype(np.uint8), np.unique(ring, return_index=True)[1]
    # Each run of cells along a row has one edge at each end, and both bound the same polygon.
    polygon = connect(len(heads), ring[direction == NORTH], ring[direction == SOUTH])
    corners = following[direction[following] != direction]
    corners = corners[np.lexsort((-_steps_to(heads, following, check)[corners], ring[corners]))]
    rows, columns = np.divmod(edges[corners] // 4, width + 1)
    left, cell_width, _, top, _, cell_height = transform
    xy = np.column_stack([left + columns * cell_width, top + rows % (height + 1) * cell_height]).astype("<f8").tobytes()

    stops = (16 * np.cumsum(np.bincount(ring[corners]))).tolist()
    patches: list[dict[int, list[bytes]]] = [{} for _ in range(patch.max() + 1)]
    for start, stop, owner, part in zip([0, *stops], stops, patch[heads].tolist(), polygon.tolist()):
        closed = struct.pack("<I", (stop - start) // 16 + 1) + xy[start:stop] + xy[start : start + 16]
        patches[owner].setdefault(part, []).append(closed)  # the shell begins above its holes, and so comes first
    return [_wkb(MULTIPOLYGON, [_wkb(POLYGON, rings) for rings in parts.values()]) for parts in patches]


def _rings(edges: np.ndarray, width: int, check: Check) -> tuple[np.ndarray, np.ndarray]:
    """The edge that follows each, and its ring.

    Where two cells meet at a corner only, a ring keeps to its own cell, unless it would then touch itself.
    """
    ends, every = _ends(edges, width), np.arange(len(edges))
    following = np.searchsorted(edges, 4 * ends)
    forks = np.flatnonzero(np.append(edges[1:] // 4, -1)[following] == ends)
    both = 2 * following[forks] + 1
    following[forks] += edges[following[forks]] % 4 != (edges[forks] + 1) % 4
    check()
    ring, other = connect(len(edges), every, following), both - following[forks]
    following[forks] = np.where(ring[other] == ring[forks], other, following[forks])
    check()
    return following, connect(len(edges), every, following)


def _steps_to(heads: np.ndarray, following: np.ndarray, check: Check) -> np.ndarray:
    """How far each edge lies before its ring's head, found by doubling the stride."""
    steps, reached = np.ones(len(following), np.int32), following.copy()
    steps[heads], reached[heads] = 0, heads
    while (further := steps[reached]).any():
        check()
        steps, reached = steps + further, reached[reached]
    return steps


def _wkb(kind: int, parts: Sequence[bytes]) -> bytes:
    return struct.pack("<BII", LITTLE_ENDIAN, kind, len(parts)) + b"".join(parts)
