"""Where cell values come from: a file that GDAL reads, or an array."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

from ..errors import InputError
from .grid import Window
from .library import about_to_read, errors_ignored, gdal_errors


class RasterFile:
    """Keeps one handle per thread, since GDAL's can't be shared. Pickles as its path."""

    def __init__(self, path: str, staged: Path | None = None) -> None:
        self.path = path
        self._staged = staged  # where an earlier step's result lies until the job ends
        self._handles = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return RasterFile, (self.path, self._staged)

    def close(self) -> None:
        """Reading opens it again."""
        self._handles = threading.local()

    @property
    def dataset(self) -> Any:
        if getattr(self._handles, "dataset", None) is None:
            location = str(self._staged) if self._staged and self._staged.exists() else self.path
            with gdal_errors(f"Cannot open the raster {self.path}"):
                self._handles.dataset = gdal.OpenEx(location, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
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

    def close(self) -> None:
        pass

    def members(self) -> list[str]:
        return []

    def read(self, index: int, window: Window, mask: bool = False) -> np.ndarray:
        part = self.values[window.within(Window(0, 0, *self.values.shape))]
        return ~np.ma.getmaskarray(part) if mask else np.array(part, np.uint8 if part.dtype == bool else None)


def holds_raster(path: str) -> bool:
    with errors_ignored():
        return "|layername=" not in path and gdal.IdentifyDriverEx(path, gdal.OF_RASTER) is not None
