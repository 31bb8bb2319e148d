"""A raw copy of a file that can only be decoded whole or from its start, such as a compressed TIFF of one strip."""

from __future__ import annotations

import tempfile
import threading
import weakref
from typing import Any, Callable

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
        self._file: Any = None
        self._bands: dict[int, tuple[int, np.dtype, int]] = {}  # where each starts, its type and its width

    def __reduce__(self) -> tuple[Any, ...]:
        return Unpacked, ()

    def read(
        self, index: int, window: Window, open_dataset: Callable[[], Any], check: Callable[[], None]
    ) -> np.ndarray:
        with _one_at_a_time:
            if self._file is None:
                self._unpack(open_dataset(), check)
        start, dtype, width = self._bands[index]
        rows = np.memmap(self._file, dtype, "r", start + window.row * width * dtype.itemsize, (window.height, width))
        return np.array(rows[:, window.column : window.column + window.width])

    def _unpack(self, dataset: Any, check: Callable[[], None]) -> None:
        file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, file.close)
        width, height = dataset.RasterXSize, dataset.RasterYSize
        step = max(CELLS_AT_ONCE // width, 1)
        for index in range(1, dataset.RasterCount + 1):
            band, start = dataset.GetRasterBand(index), file.tell()
            block_rows = band.GetBlockSize()[1]
            for row in range(0, height, step):
                check()
                values = band.ReadAsArray(0, row, width, min(step, height - row))
                file.write(values.data)
                if (row + step) // block_rows > row // block_rows:  # it is past a block
                    band.FlushCache()
            band.FlushCache()
            self._bands[index] = start, values.dtype, width
        file.flush()
        self._file = file
