"""Where cell values come from: a file that GDAL reads, or an array."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np
from osgeo import gdal

from ..errors import InputError
from .grid import Window
from .library import about_to_read, gdal_errors


class RasterFile:
    """Keeps one handle per thread, since GDAL's can't be shared. Pickles as its path."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._handles = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return RasterFile, (self.path,)

    @property
    def dataset(self) -> Any:
        if getattr(self._handles, "dataset", None) is None:
            with gdal_errors(f"Cannot open the raster {self.path}"):
                self._handles.dataset = gdal.OpenEx(self.path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
            if self._handles.dataset is None:
                raise InputError(f"Cannot open the raster {self.path}.")
        return self._handles.dataset

    def members(self) -> list[str]:
        """The files that hold the raster, such as a VRT's sources."""
        return [path for path in self.dataset.GetFileList() or [] if not path.endswith(".aux.xml")]

    def read(self, index: int, window: Window, mask: bool = False) -> np.ndarray:
        dataset = self.dataset
        about_to_read(dataset)
        with gdal_errors(f"Cannot read {self.path}, which may be damaged or incomplete"):
            band = dataset.GetRasterBand(index)
            band = band.GetMaskBand() if mask else band
            values = band.ReadAsArray(window.column, window.row, window.width, window.height)
            if mask:
                band.FlushCache()
        return values


class ArrayFile:
    def __init__(self, values: np.ndarray) -> None:
        self.path = ""
        self.values = values

    def members(self) -> list[str]:
        return []

    def read(self, index: int, window: Window, mask: bool = False) -> np.ndarray:
        part = self.values[window.within(Window(0, 0, *self.values.shape))]
        return ~np.ma.getmaskarray(part) if mask else np.array(part, np.uint8 if part.dtype == bool else None)
