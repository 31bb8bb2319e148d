"""The rotation of a Geosoft GXF grid, which GDAL reads past."""

from __future__ import annotations

import math
import re

from osgeo import gdal

HEADER_BYTES = 1 << 16


def with_gxf_rotation(path: str, transform: tuple[float, ...]) -> tuple[float, ...]:
    """GDAL's geotransform, turned anticlockwise about the grid's origin."""
    file = gdal.VSIFOpenL(path, "rb")  # which also reads inside archives
    header = bytes(gdal.VSIFReadL(1, HEADER_BYTES, file)).upper()
    gdal.VSIFCloseL(file)

    def entry(keyword: bytes) -> float:
        match = re.search(rb"^#" + keyword + rb"\w*\s+([-+]?[\d.]+(E[-+]?\d+)?)", header, re.MULTILINE)
        return float(match[1]) if match else 0.0

    angle, origin = math.radians(entry(b"ROTA")), complex(entry(b"XORI"), entry(b"YORI"))
    x, x_per_column, x_per_row, y, y_per_column, y_per_row = transform
    if not angle or x_per_row or y_per_column:
        return transform
    turn = complex(math.cos(angle), math.sin(angle))
    corner, column, row = origin + (complex(x, y) - origin) * turn, x_per_column * turn, 1j * y_per_row * turn
    return corner.real, column.real, row.real, corner.imag, column.imag, row.imag
