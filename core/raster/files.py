"""Where cell values come from: a file that GDAL reads, or an array."""

from __future__ import annotations

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable

import numpy as np
from osgeo import gdal

from ..errors import InputError
from .geosoft import refuse_geosoft
from .grid import Window
from .library import about_to_read, errors_ignored, gdal_errors
from .unpacking import Unpacked

OPEN_OPTION = "|option:"  # as in a QGIS layer's source: survey.xyz|option:COLUMN_ORDER=YXZ


def _carry_on() -> None:
    pass


class RasterFile:
    """Keeps one handle per thread, since GDAL's can't be shared. Pickles as its source."""

    def __init__(self, source: str, staged: Path | None = None, unpacked: Unpacked | None = None) -> None:
        self.source = source
        self.path, *self._options = source.split(OPEN_OPTION)
        self.check: Callable[[], None] = _carry_on  # a job's, so that a long read can be cancelled
        self._staged = staged  # where an earlier step's result lies until the job ends
        self._unpacked = unpacked
        self._handles = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return RasterFile, (self.source, self._staged, self._unpacked)

    def unpacked(self) -> RasterFile:
        copy = RasterFile(self.source, self._staged, Unpacked())
        copy.check = self.check
        return copy

    def close(self) -> None:
        """Reading opens it again."""
        self._handles = threading.local()

    @property
    def dataset(self) -> Any:
        if getattr(self._handles, "dataset", None) is None:
            self._handles.dataset = self._open()
        return self._handles.dataset

    def _open(self) -> Any:
        location = str(self._staged) if self._staged and self._staged.exists() else self.path
        refuse_geosoft(location)
        with gdal_errors(f"Cannot open the raster {self.path}"):
            dataset = gdal.OpenEx(location, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=self._options)
        if dataset is None:
            raise InputError(f"Cannot open the raster {self.path}.")
        return dataset

    def members(self) -> list[str]:
        """The files that hold the raster, such as a VRT's sources."""
        return [path for path in self.dataset.GetFileList() or [] if not path.endswith(".aux.xml")]

    def read(self, index: int, window: Window, mask: bool = False) -> np.ndarray:
        self.check()
        with gdal_errors(f"Cannot read {self.path}, which may be damaged or incomplete"):
            if self._unpacked and not mask:
                return self._unpacked.read(index, window, self._open, self.check)
            dataset = self.dataset
            about_to_read(dataset)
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
        self.check: Callable[[], None] = _carry_on

    def close(self) -> None:
        pass

    def members(self) -> list[str]:
        return []

    def read(self, index: int, window: Window, mask: bool = False) -> np.ndarray:
        part = self.values[window.within(Window(0, 0, *self.values.shape))]
        return ~np.ma.getmaskarray(part) if mask else np.array(part, np.uint8 if part.dtype == bool else None)


def holds_raster(path: str) -> bool:
    path = path.partition(OPEN_OPTION)[0]
    with errors_ignored():
        driver = None if "|layername=" in path else gdal.IdentifyDriverEx(path, gdal.OF_RASTER)
        if driver is None or not driver.GetMetadataItem(gdal.DCAP_VECTOR):
            return driver is not None
        with suppress(RuntimeError):  # a GeoPackage may hold either kind
            dataset = gdal.OpenEx(path, gdal.OF_RASTER)
            return bool(dataset and (dataset.RasterCount or dataset.GetSubDatasets()))
    return False
