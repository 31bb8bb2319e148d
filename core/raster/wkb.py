"""Points and straight lines to and from WKB, many at once."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np
from osgeo import ogr

POINT, LINE, WITH_Z = 1, 2, 1000  # WKB's type codes
LITTLE_ENDIAN = 1
LINE_Z = struct.pack("<BI", LITTLE_ENDIAN, LINE + WITH_Z)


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
    rows = np.flatnonzero(sizes == 57)  # a drill interval, if it starts so
    rows = rows[[(geometries[row] or b"").startswith(LINE_Z) for row in rows.tolist()]] if len(rows) else rows
    xyz[rows], remaining[rows] = np.mean(line_ends([geometries[row] for row in rows.tolist()]), axis=0), False
    for row in np.flatnonzero(remaining).tolist():
        geometry = ogr.CreateGeometryFromWkb(geometries[row])
        if not geometry.IsEmpty():
            axes = 3 if geometry.Is3D() else 2
            xyz[row, :axes] = np.reshape(geometry.GetEnvelope3D(), (3, 2)).mean(axis=1)[:axes]
    return xyz


def line_ends(geometries: Sequence[bytes | None]) -> tuple[np.ndarray, np.ndarray]:
    """Rows of x, y and z at the start of each line, and at its end. NaN for what is unknown."""
    packed = [
        wkb[9:33] + wkb[-24:] if wkb and wkb.startswith(LINE_Z) and len(wkb) > 9 else _ends(wkb) for wkb in geometries
    ]
    ends = np.frombuffer(b"".join(packed), "<f8").reshape(-1, 2, 3)
    return ends[:, 0], ends[:, 1]


def _ends(wkb: bytes | None) -> bytes:
    ends = np.full((2, 3), np.nan, "<f8")
    line = ogr.ForceToLineString(ogr.CreateGeometryFromWkb(wkb)) if wkb else None
    if line is not None and line.GetDimension() < 2 and not line.GetGeometryCount() and (vertices := line.GetPoints()):
        ends[:, : len(vertices[0])] = vertices[0], vertices[-1]
    return ends.tobytes()


def _point_layout(axes: int) -> np.dtype:
    return np.dtype([("order", "u1"), ("type", "<u4"), ("at", "<f8", (axes,))])


def _as_bytes(records: np.ndarray, known: np.ndarray) -> list[bytes | None]:
    geometries = records.view(f"V{records.itemsize}").tolist()
    for row in np.flatnonzero(~known).tolist():
        geometries[row] = None
    return geometries
