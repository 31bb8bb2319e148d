"""The outlines of labelled cells. They are traced in rows and columns, where the pieces of two tiles meet exactly."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np
from osgeo import gdal, ogr

from .grid import Grid, Window
from .library import gdal_errors, wrap_array

LITTLE_ENDIAN = 1


def trace(labels: np.ndarray, window: Window) -> list[tuple[int, bytes]]:
    """The label and WKB of each piece. Cells with a negative label are in none."""
    transform = (window.column, 1, 0, window.row, 0, 1)
    with gdal_errors("Cannot trace the targets"):
        source = (gdal.GetDriverByName("Memory") or gdal.GetDriverByName("MEM")).Create("", 0, 0, 0, 0)
        layer = source.CreateLayer("pieces")
        layer.CreateField(ogr.FieldDefn("label", ogr.OFTInteger))
        inside = (labels >= 0).view(np.uint8)
        values, mask = wrap_array(labels, transform), wrap_array(inside, transform)
        gdal.Polygonize(values.GetRasterBand(1), mask.GetRasterBand(1), layer, 0)
        return [(piece.GetFieldAsInteger(0), bytes(piece.GetGeometryRef().ExportToWkb())) for piece in layer]


def outline(pieces: Sequence[bytes], grid: Grid) -> tuple[bytes, Window]:
    """The pieces as one valid multipolygon in the grid's CRS, and the window that holds it."""
    with gdal_errors("Cannot join the pieces of a target"):
        whole = ogr.CreateGeometryFromWkb(_header(ogr.wkbMultiPolygon, len(pieces)) + b"".join(pieces))
        whole = ogr.ForceToMultiPolygon(whole.Buffer(0).Simplify(0))
    wkb = [_header(ogr.wkbMultiPolygon, whole.GetGeometryCount())]
    corner, step = np.array([grid.left, grid.top]), np.array([grid.cell_width, -grid.cell_height])
    for polygon in whole:
        wkb.append(_header(ogr.wkbPolygon, polygon.GetGeometryCount()))
        for ring in polygon:
            vertices = corner + np.array(ring.GetPoints()) * step
            wkb += [struct.pack("<I", len(vertices)), vertices.astype("<f8").tobytes()]
    left, right, top, bottom = map(round, whole.GetEnvelope())
    return b"".join(wkb), Window(top, left, bottom - top, right - left)


def _header(kind: int, parts: int) -> bytes:
    return struct.pack("<BII", LITTLE_ENDIAN, kind, parts)
