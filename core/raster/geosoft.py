"""Geosoft's binary grids (.grd, version 2), which GDAL can't read."""

from __future__ import annotations

import math
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ..errors import InputError
from .grid import Window

HEADER_BYTES, HEADER_LAYOUT = 512, "<5i7d"
COMPRESSED = 1024  # added to the bytes per value
BLOCK_HEADER_BYTES = 16
UNSIGNED, SIGNED, FLOAT, COLOUR = range(4)
FLOAT_DUMMY = -1e31  # and below


class GeosoftHeader(NamedTuple):
    size_flag: int
    kind: int
    per_vector: int
    vectors: int
    order: int  # 1 if vectors run east, −1 if north
    along: float  # the spacing within a vector
    between: float
    x: float  # of the south-west node
    y: float
    rotation: float  # degrees anticlockwise
    base: float
    multiplier: float

    @property
    def compressed(self) -> bool:
        return self.size_flag > COMPRESSED

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(f"<{'uif'[self.kind]}{self.size_flag % COMPRESSED}")

    @property
    def data_bytes(self) -> int:
        return self.per_vector * self.vectors * self.dtype.itemsize

    @property
    def shape(self) -> tuple[int, int]:
        return (self.vectors, self.per_vector) if self.order == 1 else (self.per_vector, self.vectors)

    @property
    def spacing(self) -> tuple[float, float]:
        """Between columns, and between rows."""
        return (self.along, self.between) if self.order == 1 else (self.between, self.along)

    def transform(self) -> tuple[float, ...]:
        """GDAL's geotransform, for rows from north to south."""
        turn = complex(math.cos(math.radians(self.rotation)), math.sin(math.radians(self.rotation)))
        column, row = self.spacing[0] * turn, -1j * self.spacing[1] * turn
        corner = complex(self.x, self.y) - column / 2 - row * (self.shape[0] - 0.5)
        return corner.real, column.real, row.real, corner.imag, column.imag, row.imag

    def values(self, stored: np.ndarray, window: Window) -> np.ndarray:
        """A window of the stored vectors, with NaN for dummies."""
        north_up = (stored if self.order == 1 else stored.T)[::-1]
        part = np.array(north_up[window.within(Window(0, 0, *self.shape))])
        if self.kind == FLOAT:
            dummies = part <= FLOAT_DUMMY
        else:
            dummies = part == (1 if self.kind == UNSIGNED else -1) * np.iinfo(self.dtype).max
        return np.where(dummies, np.nan, part.astype(float) / self.multiplier + self.base)


def read_header(path: str) -> GeosoftHeader | None:
    """None for any other kind of file. The format has no signature, so its first numbers must make sense."""
    with Path(path).open("rb") as file:
        start = file.read(HEADER_BYTES)
    if len(start) < struct.calcsize(HEADER_LAYOUT):
        return None
    header = GeosoftHeader(*struct.unpack_from(HEADER_LAYOUT, start))
    sizes = {UNSIGNED: (1, 2, 4, 8), SIGNED: (1, 2, 4, 8), FLOAT: (4, 8), COLOUR: (4,)}.get(header.kind, ())
    has_size = header.size_flag in sizes or header.size_flag - COMPRESSED in sizes
    return header if has_size and header.order in (1, -1) and min(header.shape) > 0 else None


def refuse_geosoft(path: str) -> None:
    """For wherever a raster is about to be opened."""
    if path.lower().endswith(".grd") and Path(path).is_file() and read_header(path):
        raise InputError(
            f"{path} is a Geosoft grid, which QGIS can't read. Convert it with Prepare evidence > Import Geosoft grid "
            "(importgeosoft)."
        )


def decompressed_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Raises struct.error or zlib.error if the file is cut short or damaged."""
    file.seek(HEADER_BYTES)
    (count,) = struct.unpack("<8xI4x", file.read(16))
    if 12 * count > file.seek(0, 2):
        raise struct.error("more blocks than bytes")
    file.seek(HEADER_BYTES + 16)
    table = struct.unpack(f"<{count}Q{count}I", file.read(12 * count))
    for start, size in zip(table[:count], table[count:]):
        file.seek(min(start + BLOCK_HEADER_BYTES, file.seek(0, 2)))
        yield zlib.decompress(file.read(max(size - BLOCK_HEADER_BYTES, 0)))


def crs_beside(path: str) -> str:
    """From the .grd.xml that Oasis montaj writes with a grid, if it gives an EPSG code."""
    sidecar = Path(f"{path}.xml")
    text = sidecar.read_bytes() if sidecar.is_file() else b""
    code = re.search(rb'<georeference>(?:(?!</georeference>).)*?wellknown_epsg="(\d+)"', text, re.DOTALL)
    return f"EPSG:{int(code[1])}" if code else ""
