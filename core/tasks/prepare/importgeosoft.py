"""A Geosoft grid as a raster that QGIS can read."""

from __future__ import annotations

import math
import os
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from ...errors import InputError
from ...raster.crs import as_wkt, crs_name
from ...raster.files import holds_raster
from ...raster.geosoft import COLOUR, HEADER_BYTES, GeosoftHeader, crs_beside, decompressed_blocks, read_header
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.writing import RasterOutput, RasterWriter, Written
from ...wording import number
from ..rasters import FilePath, destination

TILE = 512  # cells along a side: square, since vectors may run either way


@dataclass(frozen=True)
class _PlacedGrid(Grid):
    """Only for writing: its rows may run at any angle."""

    placement: tuple[float, ...] = ()

    def transform(self, window: Window | None = None) -> tuple[float, ...]:
        return self.placement


def import_geosoft(
    path: FilePath, output: FilePath | None = None, *, crs: str = "", name: str = "", job: Job | None = None
) -> Written:
    """Convert a Geosoft binary grid (.grd, version 2) of any value type, in either order, compressed or not.

    crs: such as 'EPSG:28350'. The grid itself holds none. By default, the one in a .grd.xml file beside it.

    Each node becomes the centre of a cell, with its value unchanged. A rotated grid stays rotated.
    """
    path = os.fspath(path)
    with working(job) as job:
        header = _checked_header(path)
        job.files.protect([path])
        crs = as_wkt(crs or crs_beside(path))
        if crs:
            job.info(f"The grid is in {crs_name(crs)}.")
        else:
            job.warn(f"Nothing says which CRS {path} is in. Find it in the survey's report, and give it as CRS.")
        if header.rotation:
            job.info(f"It is rotated by {number(header.rotation)}° anticlockwise.")
        placement, (height, width) = header.transform(), header.shape
        grid = _PlacedGrid(placement[0], placement[3], *header.spacing, width, height, crs, placement)
        dtype = np.result_type(header.dtype, np.float32)
        result = RasterOutput(destination(output, "grid"), [name or Path(path).stem], dtype)
        tiles = grid.tiles(TILE, TILE)
        with _raw_values(job, path, header) as (file, start), RasterWriter(job, grid, result, tiles) as writer:

            def read(window: Window) -> np.ndarray:
                stored = np.memmap(file, header.dtype, "r", start, (header.vectors, header.per_vector))
                return header.values(stored, window).astype(dtype)

            for window, values in zip(tiles, job.map(read, tiles, local=True)):
                writer.write(window, values)
        return writer.written


def _checked_header(path: str) -> GeosoftHeader:
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    header = read_header(path)
    if header is None:
        remedy = (
            "QGIS reads it as it is." if holds_raster(path) else "Choose the .grd file itself, not its .gi or .xml."
        )
        raise InputError(f"{path} is no Geosoft grid, or is cut short. {remedy}")
    if header.kind == COLOUR:
        raise InputError(f"{path} is a colour grid: a picture, without the survey's values. Ask for the data grid.")
    if not (all(map(math.isfinite, header)) and min(header.spacing) > 0 and header.multiplier):
        raise InputError(f"The header of {path} is damaged: its spacing, origin or scale makes no sense.")
    return header


@contextmanager
def _raw_values(job: Job, path: str, header: GeosoftHeader) -> Iterator[tuple[IO[bytes], int]]:
    """A file that holds the vectors one after another, and where they start."""
    damaged = InputError(f"{path} is truncated or damaged: it lacks some of its values. Download or copy it again.")
    with Path(path).open("rb") as file, tempfile.TemporaryFile() as unpacked:
        if header.compressed:
            try:
                for block in decompressed_blocks(file):
                    job.check()
                    unpacked.write(block)
            except (struct.error, zlib.error):
                raise damaged from None
        raw, start = (unpacked, 0) if header.compressed else (file, HEADER_BYTES)
        if raw.seek(0, 2) < start + header.data_bytes:
            raise damaged
        yield raw, start
