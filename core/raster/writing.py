"""Writing rasters tile by tile."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np
from osgeo import gdal, gdal_array

from ..counting.cells import Cells
from ..errors import InputError
from ..wording import listed
from .band import METADATA_KEY
from .crs import as_wkt
from .grid import Grid, Window
from .job import Blocked, Job
from .library import errors_ignored, gdal_errors
from .sources import driver_for, tables_in

BLOCK = 256
PREVIEW_SIDE = 900
FLOAT_NODATA = -1e32
# Those that keep values, nodata and place. From grd on they hold only one band.
RASTER_FORMATS = ("tif", "img", "bil", "grd", "asc", "sdat", "nc", "gpkg")


@dataclass(frozen=True)
class RasterOutput:
    path: str | Path
    bands: Sequence[str]  # their names
    dtype: Any = np.float32
    class_names: Mapping[Any, str] = field(default_factory=dict)  # by code
    metadata: Mapping[str, Any] = field(default_factory=dict)  # anything JSON; comes back as `Band.metadata`
    band_metadata: Sequence[Mapping[str, Any]] = ()  # more for each band, such as its unit, kind or class_names

    @property
    def nodata(self) -> float:
        """NaN for floats, the largest value of an unsigned type and the smallest of a signed one."""
        dtype = np.dtype(self.dtype)
        return math.nan if dtype.kind == "f" else np.iinfo(dtype).max if dtype.kind == "u" else np.iinfo(dtype).min


class Written(NamedTuple):
    output: RasterOutput
    grid: Grid
    preview: np.ndarray  # the first band on a coarser lattice, with NaN for nodata: for styles and report maps

    @property
    def path(self) -> str:
        return str(self.output.path)

    def __fspath__(self) -> str:
        """So that it serves wherever a raster's path does."""
        return self.path


def class_type(codes: Sequence[int] | np.ndarray) -> Any:
    """The smallest type that holds these class codes and nodata."""
    low, high = min(codes, default=0), max(codes, default=0)
    return np.int32 if low < 0 or high >= 65535 else np.uint8 if high < 255 else np.uint16


def creation_options(threads: int, block_height: int = BLOCK) -> list[str]:
    return [
        *("TILED=YES", f"BLOCKXSIZE={BLOCK}", f"BLOCKYSIZE={block_height}", "INTERLEAVE=BAND"),
        *("COMPRESS=DEFLATE", "ZLEVEL=1", f"NUM_THREADS={threads}", "BIGTIFF=IF_SAFER", "PHOTOMETRIC=MINISBLACK"),
    ]


def check_raster_destination(path: str | Path) -> None:
    suffix = Path(path).suffix.lower()
    if suffix == ".vrt":
        raise InputError(f"Cannot write {path}: a VRT holds no values of its own. Use .tif.")
    if suffix not in (".tif", "") and not driver_for(path, gdal.DCAP_RASTER):
        raise InputError(f"Cannot write {path}: {suffix} is no format for rasters. Use .tif.")
    if others := [table for table in tables_in(Path(path)) if table != Path(path).stem]:
        raise InputError(f"{path} holds {listed(others)}, which a raster would replace. Choose another name.")


class RasterWriter:
    """A context manager that takes the given tiles, in the thread that made it."""

    def __init__(self, job: Job, grid: Grid, output: RasterOutput, tiles: Sequence[Window]) -> None:
        self._job, self._failure = job, f"Cannot write {output.path}"
        self._staged = job.files.stage(output.path)
        check_raster_destination(output.path)
        is_tiff = self._staged.suffix.lower() in (".tif", ".tiff", "")
        self._tiff = self._staged if is_tiff else self._staged.with_name(f"{self._staged.name}.tif")
        self._stride = math.ceil(max(grid.width, grid.height) / PREVIEW_SIDE)
        shape = math.ceil(grid.height / self._stride), math.ceil(grid.width / self._stride)
        self.written = Written(output, grid, np.full(shape, np.nan, np.result_type(output.dtype, np.float32)))
        if not is_tiff:
            self._check_format()
        # Blocks no taller than a tile are each compressed once.
        self._dataset = self._create(str(self._tiff), grid.whole, min(BLOCK, -(-tiles[0].height // 16) * 16))

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(self, error_type: Any, *_: Any) -> None:
        if error_type is None:
            self._finish()
        else:
            with errors_ignored():
                self._dataset = None

    def write(self, window: Window, values: np.ndarray | Sequence[np.ndarray]) -> None:
        """One two-dimensional array, or one per band, holding the output's `nodata` where there is none."""
        bands = [values] if isinstance(values, np.ndarray) and values.ndim == 2 else values
        with gdal_errors(self._failure):
            for index, band in enumerate(bands, 1):
                self._dataset.GetRasterBand(index).WriteArray(band, window.column, window.row)
            self._dataset.FlushCache()
        stride = self._stride
        coarse = bands[0][-window.row % stride :: stride, -window.column % stride :: stride]
        place = Window(-(-window.row // stride), -(-window.column // stride), *coarse.shape)
        whole = Window(0, 0, *self.written.preview.shape)
        self.written.preview[place.within(whole)] = Cells(coarse, coarse == self.written.output.nodata).floats()

    def _create(self, path: str, size: Window, block_height: int) -> Any:
        output, grid, _ = self.written
        data_type = gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(output.dtype))
        options = creation_options(self._job.threads, block_height)
        names = {str(code): name for code, name in output.class_names.items()}
        metadata = {**output.metadata, **({"class_names": names} if names else {})}
        with gdal_errors(self._failure):
            driver = gdal.GetDriverByName("GTiff")
            dataset = driver.Create(path, size.width, size.height, len(output.bands), data_type, options)
            dataset.SetGeoTransform(grid.transform())
            if grid.crs:
                dataset.SetProjection(as_wkt(grid.crs))
            for index, name in enumerate(output.bands, 1):
                band = dataset.GetRasterBand(index)
                band.SetDescription(name)
                band.SetNoDataValue(float(output.nodata))
                stored = {**metadata, **(output.band_metadata[index - 1] if output.band_metadata else {})}
                if stored:
                    band.SetMetadataItem(METADATA_KEY, json.dumps(stored))
                if stored.get("unit"):
                    band.SetUnitType(stored["unit"])
        return dataset

    def _check_format(self) -> None:
        """Try the format on a tiny raster, so that a refusal comes before the long work."""
        self._convert(self._create(str(self._tiff), Window(0, 0, 2, 2), 16))
        for file in self._staged.parent.iterdir():
            file.unlink()

    def _finish(self) -> None:
        with gdal_errors(self._failure):
            self._dataset = None  # closes it
            # GDAL can lose the error of its last buffered write, so read the end back.
            tiff = gdal.Open(str(self._tiff))
            tiff.ReadAsArray(tiff.RasterXSize - 1, tiff.RasterYSize - 1, 1, 1)
        if self._tiff != self._staged:
            self._convert(tiff)
            del tiff
            self._tiff.unlink()

    def _convert(self, tiff: Any) -> None:
        """To the format that the extension names. Many have no NaN, so floats get a number for nodata."""

        def carry_on(*_: Any) -> bool:
            source.FlushCache()
            tiff.FlushCache()
            return not self._job.feedback.cancelled()

        with gdal_errors(f"{self._failure} in that format (.tif always works)"):
            source = tiff
            if math.isnan(self.written.output.nodata):
                size = {"width": tiff.RasterXSize, "height": tiff.RasterYSize}
                source = gdal.Warp("", tiff, format="VRT", dstNodata=FLOAT_NODATA, **size)
            if not gdal.Translate(str(self._staged), source, strict=True, callback=carry_on):
                self._job.check()
                raise RuntimeError("GDAL did not create it")


def write_raster(
    job: Job, grid: Grid, output: RasterOutput, task: Callable[[Window], Any], sources: Sequence[Blocked] = ()
) -> Written:
    """One pass that writes `task(window)` for every tile. `sources` are what the task reads, to shape the tiles."""
    return write_tiles(job, grid, output, task, job.tiles(grid, sources))


def write_tiles(
    job: Job, grid: Grid, output: RasterOutput, task: Callable[[Window], Any], tiles: Sequence[Window]
) -> Written:
    with RasterWriter(job, grid, output, tiles) as writer:
        for window, values in zip(tiles, job.map(task, tiles)):
            writer.write(window, values)
    return writer.written
