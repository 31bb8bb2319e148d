"""Points and straight lines to and from WKB, many at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from osgeo import ogr

POINT, LINE, WITH_Z = 1, 2, 1000  # WKB's type codes
LITTLE_ENDIAN = 1


def points_wkb(coordinates: np.ndarray) -> list[bytes | None]:
    """From rows of x and y, or of x, y and z. None where x or y is unknown."""
    axes = coordinates.shape[1]
    records = np.empty(len(coordinates), _point_layout(axes))
    records["order"], records["type"], records["at"] = LITTLE_ENDIAN, POINT + WITH_Z * (axes - 2), coordinates
    return _as_bytes(records, np.isfinite(coordinates[:, :2]).all(axis=1))


def segments_wkb(starts: np.ndarray, ends: np.ndarray) -> list[bytes | None]:
    """Lines of two vertices, in two or three dimensions."""
    axes = starts.shape[1]
    records = np.empty(len(starts), [("order", "u1"), ("type", "<u4"), ("count", "<u4"), ("at", "<f8", (2, axes))])
    records["order"], records["type"], records["count"] = LITTLE_ENDIAN, LINE + WITH_Z * (axes - 2), 2
    records["at"] = np.stack([starts, ends], axis=1)
    return _as_bytes(records, np.isfinite(starts + ends).all(axis=1))


def line_wkb(vertices: np.ndarray) -> bytes:
    header = np.array([LINE + WITH_Z * (vertices.shape[1] - 2), len(vertices)], "<u4")
    return bytes([LITTLE_ENDIAN]) + header.tobytes() + vertices.astype("<f8").tobytes()


def centres(geometries: Sequence[bytes | None]) -> np.ndarray:
    """Rows of x, y and z: each point, or the middle of any other geometry's box. NaN for what is unknown."""
    xyz = np.full((len(geometries), 3), np.nan)
    sizes = np.array([len(wkb) if wkb else 0 for wkb in geometries], int)
    remaining = sizes > 0
    for axes in (2, 3):
        layout = _point_layout(axes)
        rows = np.flatnonzero(sizes == layout.itemsize)
        records = np.frombuffer(b"".join([geometries[row] or b"" for row in rows.tolist()]), layout)
        is_point = records["type"] == POINT + WITH_Z * (axes - 2)
        xyz[rows[is_point], :axes], remaining[rows[is_point]] = records["at"][is_point], False
    for row in np.flatnonzero(remaining).tolist():
        geometry = ogr.CreateGeometryFromWkb(geometries[row])
        if not geometry.IsEmpty():
            axes = 3 if geometry.Is3D() else 2
            xyz[row, :axes] = np.reshape(geometry.GetEnvelope3D(), (3, 2)).mean(axis=1)[:axes]
    return xyz


def _point_layout(axes: int) -> np.dtype:
    return np.dtype([("order", "u1"), ("type", "<u4"), ("at", "<f8", (axes,))])


def _as_bytes(records: np.ndarray, known: np.ndarray) -> list[bytes | None]:
    geometries = records.view(f"V{records.itemsize}").tolist()
    for row in np.flatnonzero(~known).tolist():
        geometries[row] = None
    return geometries
