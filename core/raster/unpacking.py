"""A raw copy of a file that can only be decoded whole or from its start, such as a compressed TIFF of one strip."""

from __future__ import annotations

import tempfile
import threading
import weakref
from typing import IO, Any, Callable

import numpy as np

from .grid import Window

LARGEST_BLOCK = 1 << 21  # cells that are worth decoding again for each tile that needs them
CELLS_AT_ONCE = 1 << 20

_one_at_a_time = threading.Lock()  # GDAL holds a whole strip in memory


def needs_unpacking(dataset: Any) -> bool:
    band, driver = dataset.GetRasterBand(1), dataset.GetDriver().ShortName
    columns, rows = band.GetBlockSize()
    if dataset.RasterXSize * dataset.RasterYSize <= LARGEST_BLOCK:
        return False
    # GDAL presents one strip of bytes as single rows, but goes back to its start to reach an earlier one.
    compressed_tiff = driver == "GTiff" and "COMPRESSION" in dataset.GetMetadata("IMAGE_STRUCTURE")
    split_strip = compressed_tiff and rows == 1 and not band.GetMetadataItem("BLOCK_OFFSET_0_1", "TIFF")
    return columns * rows > LARGEST_BLOCK or split_strip or driver in ("PNG", "JPEG")


class Unpacked:
    """Made at the first read, and shared by all threads. Each worker of a cluster makes its own."""

    def __init__(self) -> None:
        self._bands: dict[int, tuple[IO[bytes], np.dtype, int]] = {}  # each one's file, type and width

    def __reduce__(self) -> tuple[Any, ...]:
        return Unpacked, ()

    def read(
        self, index: int, window: Window, open_dataset: Callable[[], Any], check: Callable[[], None]
    ) -> np.ndarray:
        if index not in self._bands:
            self._unpack(index, open_dataset, check)
        file, dtype, width = self._bands[index]
        rows = np.memmap(file, dtype, "r", window.row * width * dtype.itemsize, (window.height, width))
        return np.array(rows[:, window.column : window.column + window.width])

    def _unpack(self, index: int, open_dataset: Callable[[], Any], check: Callable[[], None]) -> None:
        with _one_at_a_time:
            if index in self._bands:  # another thread came first
                return
            dataset = open_dataset()
            # Where one block holds all the bands, the others come at little cost while it is decoded.
            together = dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE") == "PIXEL"
            for each in range(1, dataset.RasterCount + 1) if together else [index]:
                self._bands[each] = self._copy(dataset.GetRasterBand(each), check)

    def _copy(self, band: Any, check: Callable[[], None]) -> tuple[IO[bytes], np.dtype, int]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, file.close)
        step, block_rows = max(CELLS_AT_ONCE // band.XSize, 1), band.GetBlockSize()[1]
        for first in range(0, band.YSize, max(step, block_rows)):
            last = min(first + max(step, block_rows), band.YSize)
            for row in range(first, last, step):
                check()
                values = band.ReadAsArray(0, row, band.XSize, min(step, last - row))
                file.write(values.data)
            band.FlushCache()  # only between blocks, or they would be decoded again
        file.flush()
        return file, values.dtype, band.XSize
