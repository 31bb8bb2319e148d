"""Writing rasters tile by tile."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Callable, NamedTuple, Union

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
from .sidecars import MOSAIC_PARTS
from .sources import driver_for, tables_in

BLOCK = 256
PREVIEW_SIDE = 900
FLOAT_NODATA = -1e32
MOST_COMPRESSING = 8  # threads for each file. A tile has no more blocks than that.
# Those that keep values, nodata and place. From grd on they hold only one band.
RASTER_FORMATS = ("tif", "img", "bil", "vrt", "grd", "asc", "sdat", "nc", "gpkg")

Values = Union[np.ndarray, Sequence[np.ndarray]]  # of one tile: one band, or several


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
    if suffix not in (".tif", "") and not driver_for(path, gdal.DCAP_RASTER):
        raise InputError(f"Cannot write {path}: {suffix} is no format for rasters. Use .tif.")
    if others := [table for table in tables_in(Path(path)) if table != Path(path).stem]:
        raise InputError(f"{path} holds {listed(others)}, which a raster would replace. Choose another name.")


def _create(path: Path, output: RasterOutput, grid: Grid, window: Window, options: list[str]) -> Any:
    """An empty GeoTIFF of that part of the grid."""
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(output.dtype))
    driver = gdal.GetDriverByName("GTiff")
    dataset = driver.Create(str(path), window.width, window.height, len(output.bands), data_type, options)
    dataset.SetGeoTransform(grid.transform(window))
    if grid.crs:
        dataset.SetProjection(as_wkt(grid.crs))
    _describe(dataset, output)
    return dataset


def _describe(dataset: Any, output: RasterOutput) -> None:
    names = {str(code): name for code, name in output.class_names.items()}
    metadata = {**output.metadata, **({"class_names": names} if names else {})}
    for index, name in enumerate(output.bands, 1):
        band = dataset.GetRasterBand(index)
        band.SetDescription(name)
        band.SetNoDataValue(float(output.nodata))
        stored = {**metadata, **(output.band_metadata[index - 1] if output.band_metadata else {})}
        if stored:
            band.SetMetadataItem(METADATA_KEY, json.dumps(stored))
        if stored.get("unit"):
            band.SetUnitType(stored["unit"])


def _block_height(tile: Window) -> int:
    """Blocks no taller than a tile are each compressed once."""
    return min(BLOCK, -(-tile.height // 16) * 16)


def _reopened(path: Path) -> Any:
    """GDAL can lose the error of its last buffered write, so read the end back."""
    tiff = gdal.Open(str(path))
    tiff.ReadAsArray(tiff.RasterXSize - 1, tiff.RasterYSize - 1, 1, 1)
    return tiff


class _Packed(NamedTuple):
    bands: Sequence[np.ndarray]  # none, if they are in a part of a mosaic
    coarse: np.ndarray  # the tile's share of the preview


class _Packer(NamedTuple):
    """The share of the writing that is done where a tile is computed, which may be on another computer."""

    output: RasterOutput
    grid: Grid
    stride: int
    parts: Path | None  # the folder of a mosaic

    def pack(self, window: Window, values: Values) -> _Packed:
        bands = [values] if isinstance(values, np.ndarray) and values.ndim == 2 else list(values)
        coarse = bands[0][-window.row % self.stride :: self.stride, -window.column % self.stride :: self.stride]
        if self.parts is None:
            return _Packed(bands, coarse)
        path = self.parts / f"{window.row}_{window.column}.tif"
        with gdal_errors(f"Cannot write a part of {self.output.path}"):
            part = _create(path, self.output, self.grid, window, creation_options(1, _block_height(window)))
            for index, band in enumerate(bands, 1):
                part.GetRasterBand(index).WriteArray(band)
            del part  # closes it
            _reopened(path)
        return _Packed([], coarse.copy())


class RasterWriter:
    """A context manager that takes the given tiles, in the thread that made it.

    A .vrt is a mosaic, with a GeoTIFF for each tile in a folder beside it.
    """

    def __init__(self, job: Job, grid: Grid, output: RasterOutput, tiles: Sequence[Window]) -> None:
        self._job, self._failure = job, f"Cannot write {output.path}"
        self._staged = job.files.stage(output.path)
        check_raster_destination(output.path)
        suffix = self._staged.suffix.lower()
        stride = math.ceil(max(grid.width, grid.height) / PREVIEW_SIDE)
        shape = math.ceil(grid.height / stride), math.ceil(grid.width / stride)
        self.written = Written(output, grid, np.full(shape, np.nan, np.result_type(output.dtype, np.float32)))
        parts = self._staged.with_name(self._staged.name + MOSAIC_PARTS) if suffix == ".vrt" else None
        self.packer = _Packer(output, grid, stride, parts)
        if parts:
            parts.mkdir()
            return
        is_tiff = suffix in (".tif", ".tiff", "")
        self._tiff = self._staged if is_tiff else self._staged.with_name(f"{self._staged.name}.tif")
        if not is_tiff:
            self._check_format()
        self._dataset = self._create(grid.whole, _block_height(tiles[0]))

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(self, error_type: Any, *_: Any) -> None:
        if error_type is not None:
            with errors_ignored():
                self._dataset = None
        elif self.packer.parts:
            self._join(self.packer.parts)
        else:
            self._finish()

    def write(self, window: Window, values: Values | _Packed) -> None:
        """One two-dimensional array, or one per band, holding the output's `nodata` where there is none."""
        bands, coarse = values if isinstance(values, _Packed) else self.packer.pack(window, values)
        if bands:
            with gdal_errors(self._failure):
                for index, band in enumerate(bands, 1):
                    self._dataset.GetRasterBand(index).WriteArray(band, window.column, window.row)
                self._dataset.FlushCache()
        stride = self.packer.stride
        place = Window(-(-window.row // stride), -(-window.column // stride), *coarse.shape)
        whole = Window(0, 0, *self.written.preview.shape)
        self.written.preview[place.within(whole)] = Cells(coarse, coarse == self.written.output.nodata).floats()

    def _create(self, size: Window, block_height: int) -> Any:
        with gdal_errors(self._failure):
            options = creation_options(min(self._job.threads, MOST_COMPRESSING), block_height)
            return _create(self._tiff, self.written.output, self.written.grid, size, options)

    def _join(self, parts: Path) -> None:
        output, grid, _ = self.written
        cells = {"outputBounds": grid.bounds(), "xRes": grid.cell_width, "yRes": grid.cell_height}
        with gdal_errors(self._failure):
            mosaic = gdal.BuildVRT(str(self._staged), sorted(map(str, parts.iterdir())), **cells)
            _describe(mosaic, output)
            mosaic.FlushCache()

    def _check_format(self) -> None:
        """Try the format on a tiny raster, so that a refusal comes before the long work."""
        self._convert(self._create(Window(0, 0, 2, 2), 16))
        for file in self._staged.parent.iterdir():
            file.unlink()

    def _finish(self) -> None:
        with gdal_errors(self._failure):
            self._dataset = None  # closes it
            tiff = _reopened(self._tiff)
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
        for _ in write_pass(job, [writer], partial(_only, task), tiles):
            pass
    return writer.written


def _only(task: Callable[[Window], Values], window: Window) -> tuple[list[Values], None]:
    return [task(window)], None


def write_pass(
    job: Job,
    writers: Collection[RasterWriter],
    task: Callable[[Window], tuple[Sequence[Values], Any]],
    tiles: Sequence[Window],
) -> Iterator[Any]:
    """`task(window)` gives the values for each writer, and anything else about the tile, which is yielded."""
    packing = partial(_packed, task, [writer.packer for writer in writers])
    for window, (packed, extra) in zip(tiles, job.map(packing, tiles)):
        for writer, values in zip(writers, packed):
            writer.write(window, values)
        yield extra


def _packed(task: Callable[[Window], Any], packers: Sequence[_Packer], window: Window) -> tuple[list[_Packed], Any]:
    results, extra = task(window)
    return [packer.pack(window, values) for packer, values in zip(packers, results)], extra
