"""The parts of any geometry, from well-known binary to vertices and back. Through OGR it takes many times longer."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np

POINT, LINE, POLYGON = range(3)
DIMENSIONS = {1: POINT, 2: LINE, 3: POLYGON, 17: POLYGON}  # by type; 17 is a triangle, and the rest are collections
MAY_CURVE = range(7, 15)
HAS_Z, HAS_M = 1 << 31, 1 << 30  # the older way to say so; the newer adds 1000 and 2000

Part = tuple[int, list[np.ndarray]]  # its dimension, and the vertices of each ring or of its one path


def may_curve(wkb: bytes) -> bool:
    return _header(wkb, 0)[1] in MAY_CURVE


def read_parts(wkb: bytes) -> list[Part]:
    """Of a geometry without curves, in two dimensions. Empty parts are left out."""
    parts: list[Part] = []
    _read(wkb, 0, parts)
    return parts


def write_part(dimension: int, paths: Sequence[np.ndarray]) -> bytes:
    header = struct.pack("<BI", 1, dimension + 1)
    if dimension == POINT:
        return header + paths[0].astype("<f8").tobytes()
    counted = b"".join(struct.pack("<I", len(path)) + path.astype("<f8").tobytes() for path in paths)
    return header + (struct.pack("<I", len(paths)) if dimension == POLYGON else b"") + counted


def _header(wkb: bytes, at: int) -> tuple[str, int, int]:
    """The byte order, the type, and the numbers to a vertex."""
    order = "<" if wkb[at] else ">"
    (code,) = struct.unpack_from(f"{order}I", wkb, at + 1)
    thousands, kind = divmod(code & ~(HAS_Z | HAS_M), 1000)
    return order, kind, 2 + (0, 1, 1, 2)[thousands] + bool(code & HAS_Z) + bool(code & HAS_M)


def _read(wkb: bytes, at: int, parts: list[Part]) -> int:
    """Adds to `parts`, and gives the position after the geometry."""
    order, kind, axes = _header(wkb, at)
    dimension, members, at = DIMENSIONS.get(kind), 1, at + 5
    if dimension not in (POINT, LINE):
        (members,), at = struct.unpack_from(f"{order}I", wkb, at), at + 4
    if dimension is None:
        for _ in range(members):
            at = _read(wkb, at, parts)
        return at
    paths = []
    for _ in range(members):
        count = 1
        if dimension != POINT:
            (count,), at = struct.unpack_from(f"{order}I", wkb, at), at + 4
        path = np.frombuffer(wkb, f"{order}f8", count * axes, at).reshape(count, axes)[:, :2]
        at += 8 * count * axes
        if count:
            is_open_ring = dimension == POLYGON and path[0].tolist() != path[-1].tolist()
            paths.append(np.vstack([path, path[:1]]) if is_open_ring else path)
    if paths:
        parts.append((dimension, paths))
    return at
