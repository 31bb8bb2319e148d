"""One band of a raster as it is stored: its name, its place, and which of its cells are missing."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

from ..counting.cells import Cells
from ..errors import InputError
from ..numbers import as_stored
from .classnames import readable, stored_class_names
from .crs import crs_of_raster
from .files import ArrayFile, RasterFile
from .fills import Fills, Suspicion
from .grid import Grid, Window
from .gxf import with_gxf_rotation
from .library import release_cache
from .unpacking import Unpacked, needs_unpacking

HUGE = 1e30  # beyond any measurement, so always a fill value
SEARCH_CELLS, SEARCH_WIDTH = 1 << 19, 2048  # at a time, when looking for fill values
METADATA_KEY = "PROSPECTIVITY"
UNNAMED = r"((band|layer)[ _]?\d*)?"  # descriptions that say nothing
COLOURS = (gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand)


@dataclass(frozen=True, eq=False)
class Band:
    name: str
    file: RasterFile | ArrayFile
    index: int
    transform: tuple[float, ...]  # GDAL's geotransform, which may be rotated or south-up
    width: int
    height: int
    crs: str = ""
    nodata: float | None = None
    excluded: tuple[tuple[float, float], ...] = ()  # more ranges that count as missing, after scaling
    masked: bool = False
    alpha: int | None = None  # the index of a transparency band
    scale: float = 1.0
    offset: float = 0.0
    block: tuple[int, int] = (1, 1)  # rows and columns that must be decoded together
    encoded: bool = False  # whether reading it again costs more than reading raw values
    class_names: Mapping[float, str] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)  # as given to `RasterOutput`
    unit: str = ""  # of its values, such as m or nT, if the raster says
    raster_name: str = ""  # of the layer or file that it is a band of
    is_colour: bool = False  # whether it is the unnamed red, green or blue of a picture
    fills: Fills = field(default_factory=Fills)

    @classmethod
    def from_array(cls, name: str, values: np.ndarray, grid: Grid) -> Band:
        """NaN or a numpy mask marks missing cells."""
        if values.shape != grid.whole.shape:
            raise InputError(f"'{name}' has the shape {values.shape}, but its grid has {grid.whole.shape}.")
        masked = np.ma.is_masked(values)
        return cls(name, ArrayFile(values), 1, grid.transform(), grid.width, grid.height, grid.crs, masked=masked)

    @cached_property
    def grid(self) -> Grid:
        """The north-up grid that covers the band with cells of the same size."""
        x, x_per_column, x_per_row, y, y_per_column, y_per_row = self.transform
        columns, rows = np.array([0, self.width, 0, self.width]), np.array([0, 0, self.height, self.height])
        xs, ys = x + columns * x_per_column + rows * x_per_row, y + columns * y_per_column + rows * y_per_row
        sizes = math.hypot(x_per_column, y_per_column), math.hypot(x_per_row, y_per_row)
        bounds = float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max())
        return Grid(bounds[0], bounds[3], *sizes, 1, 1, self.crs).covering(bounds)

    @property
    def source(self) -> tuple[Any, int]:
        """Equal for two bands that are one and the same, however often it was opened."""
        return self.file.path or id(self.file), self.index

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def fills_found(self) -> set[float]:
        """Undeclared fill values met so far, for the log."""
        return self.fills.met

    @property
    def kind(self) -> str:
        """'categorical' or 'continuous' if the raster or its user has said so, and otherwise empty."""
        return self.metadata.get("kind", "")

    def taken_as(self, kind: str) -> Band:
        return replace(self, metadata={**self.metadata, "kind": kind})

    def unpacked(self) -> Band:
        """For reading in windows that overlap: decoded once, into a temporary file."""
        if not (self.encoded and isinstance(self.file, RasterFile)):
            return self
        return replace(self, file=self.file.unpacked(), block=(1, 1), encoded=False)

    def read(self, window: Window) -> Cells:
        """A window within the band's own rows and columns."""
        if window in self._gapless:
            return Cells(self._scaled(self.file.read(self.index, window)))
        stored, ends = self._read_declared(window)
        known, missing = stored.known(), stored.missing
        if known.size:
            ends = ends or (float(known.min()), float(known.max()))
            for fill in self.fills.among(known, ends, self._suspicion, self._search_windows, self._search):
                is_fill = stored.values == stored.values.dtype.type(fill)
                if is_fill.any():
                    missing = is_fill if missing is None else missing | is_fill
        if missing is None:
            self._gapless.add(window)
        return Cells(self._scaled(stored.values), missing)

    @cached_property
    def _gapless(self) -> set[Window]:
        """The windows that were found to have no gaps, which a later pass need not search again."""
        return set()

    def _read_declared(self, window: Window) -> tuple[Cells, tuple[float, float] | None]:
        """The values as stored, with the gaps that need no judgement; and their extremes, if there are no gaps."""
        values, masks = self.file.read(self.index, window), []
        # The extremes cost little to find, and spare most comparisons.
        low, high = float(values.min()), float(values.max())
        nodata = math.nan if self.nodata is None else float(as_stored(self.nodata, values.dtype))
        if not -HUGE < low <= high < HUGE:
            masks.append(~(np.abs(values) < HUGE))
            low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
            self.fills.met.update(end for end in (low, high) if abs(end) >= HUGE and end != nodata)
        if low <= nodata <= high and abs(nodata) < HUGE and (values.dtype.kind == "f" or nodata.is_integer()):
            masks.append(values == values.dtype.type(nodata))
        if self.masked:
            masks.append(self.file.read(self.index, window, mask=True) == 0)
        if self.alpha:
            masks.append(self.file.read(self.alpha, window) == 0)
        for limits in self.excluded:
            scaled = self._scaled(values)
            first, last = as_stored(limits, scaled.dtype).tolist()
            masks.append((scaled >= first) & (scaled <= last))
        if masks := [mask for mask in masks if mask.any()]:
            return Cells(values, reduce(np.logical_or, masks)), None
        return Cells(values), (low, high)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        if (self.scale, self.offset) == (1, 0):
            return values
        with np.errstate(over="ignore"):
            return values.astype(float) * self.scale + self.offset

    @cached_property
    def _suspicion(self) -> Suspicion:
        classes = self.kind == "categorical" or bool(self.class_names)
        declares_gaps = self.nodata is not None or bool(self.excluded or self.masked or self.alpha)
        return Suspicion(not classes and not declares_gaps, classes, frozenset(self.class_names))

    def _search_windows(self) -> list[Window]:
        """Of whole blocks, so that none is decoded twice."""
        rows, columns = self.block
        width = min(columns * math.ceil(SEARCH_WIDTH / columns), self.width)
        return Grid(0, 0, 1, 1, self.width, self.height).tiles(rows * math.ceil(SEARCH_CELLS / width / rows), width)

    def _search(self, window: Window) -> np.ndarray:
        known = self._read_declared(window)[0].known()
        release_cache()
        return known


def open_bands(path: str | Path, name: str | None = None, staged: Path | None = None) -> list[Band]:
    """Every band but a transparency band. Each is named by its description, or else by `name` or the file."""
    dataset = RasterFile(str(path), staged).dataset
    unpacked = Unpacked() if dataset.RasterCount and needs_unpacking(dataset) else None
    file = RasterFile(str(path), staged, unpacked)
    name = name or Path(file.path).stem
    stored = [dataset.GetRasterBand(index + 1) for index in range(dataset.RasterCount)]
    if not stored:
        raise InputError(f"'{name}' has no bands of its own. If it holds several rasters, add the one that you need.")
    alpha = len(stored) if len(stored) > 1 and stored[-1].GetColorInterpretation() == gdal.GCI_AlphaBand else None
    stored = stored[:-1] if alpha else stored
    encoded = dataset.GetDriver().ShortName != "GTiff" or "COMPRESSION" in dataset.GetMetadata("IMAGE_STRUCTURE")
    transform = tuple(dataset.GetGeoTransform(can_return_null=True) or (0, 1, 0, 0, 0, -1))
    if dataset.GetDriver().ShortName == "GXF":
        transform = with_gxf_rotation(file.path, transform)
    bands = []
    for index, band in enumerate(stored, 1):
        if gdal.DataTypeIsComplex(band.DataType):
            raise InputError(f"'{name}' holds complex numbers. Convert it to amplitude or another real value.")
        description = readable(band.GetDescription())
        is_colour = band.DataType == gdal.GDT_Byte and band.GetColorInterpretation() in COLOURS
        is_colour &= bool(re.fullmatch(rf"{UNNAMED}|red|green|blue", description, re.IGNORECASE))
        if re.fullmatch(UNNAMED, description, re.IGNORECASE):
            description = name if len(stored) == 1 else f"{name} band {index}"
        flags = band.GetMaskFlags()
        metadata = json.loads(band.GetMetadataItem(METADATA_KEY) or "{}")
        names = {float(code): label for code, label in metadata.pop("class_names", {}).items()}
        bands.append(
            Band(
                description,
                file,
                index,
                transform,
                dataset.RasterXSize,
                dataset.RasterYSize,
                crs_of_raster(dataset),
                band.GetNoDataValue(),
                masked=flags in (0, gdal.GMF_PER_DATASET, gdal.GMF_PER_DATASET | gdal.GMF_NODATA),
                alpha=alpha,
                scale=band.GetScale() or 1.0,
                offset=band.GetOffset() or 0.0,
                block=(1, 1) if unpacked else tuple(reversed(band.GetBlockSize())),
                encoded=encoded and not unpacked,
                class_names=names or stored_class_names(band, file.path),
                metadata=metadata,
                unit=metadata.get("unit") or readable(band.GetUnitType()),
                raster_name=name,
                is_colour=is_colour,
            )
        )
    return bands
