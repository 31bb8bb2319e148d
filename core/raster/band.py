"""One band of a raster as it is stored: its name, its place, and which of its cells are missing."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

from ..counting.cells import Cells
from ..errors import InputError
from ..numbers import as_stored
from .classnames import stored_class_names
from .crs import defined
from .files import ArrayFile, RasterFile
from .grid import Grid, Window
from .library import release_cache

HUGE = 1e30  # beyond any measurement, so always a fill value
USUAL_FILLS = (-99, -999, -9999, -99999, -999999, -9999999, -32767, -32768, -2147483647, -2147483648, 32767, 65535)
PROBES, PROBE_SIDE = 5, 32
METADATA_KEY = "PROSPECTIVITY"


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
    fills_found: set[float] = field(default_factory=set)  # undeclared fill values met so far, for the log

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

    def read(self, window: Window) -> Cells:
        """A window within the band's own rows and columns."""
        values = self.file.read(self.index, window)
        missing = self._unusable(values)
        if self.masked:
            missing.append(self.file.read(self.index, window, mask=True) == 0)
        if self.alpha:
            missing.append(self.file.read(self.alpha, window) == 0)
        if (self.scale, self.offset) != (1, 0):
            with np.errstate(over="ignore"):
                values = values.astype(float) * self.scale + self.offset
        for low, high in self.excluded:
            missing.append((values >= as_stored(low, values.dtype)) & (values <= as_stored(high, values.dtype)))
        missing = [mask for mask in missing if mask.any()]
        return Cells(values, reduce(np.logical_or, missing) if missing else None)

    def _unusable(self, values: np.ndarray) -> list[np.ndarray]:
        """Masks of nodata and fill values. The extremes cost little to find, and spare most comparisons."""
        masks = []
        low, high = float(values.min()), float(values.max())
        nodata = math.nan if self.nodata is None else float(as_stored(self.nodata, values.dtype))
        if not -HUGE < low <= high < HUGE:
            masks.append(~(np.abs(values) < HUGE))
            low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
            self.fills_found.update(end for end in (low, high) if abs(end) >= HUGE and end != nodata)
        if low <= nodata <= high and abs(nodata) < HUGE and (values.dtype.kind == "f" or nodata.is_integer()):
            masks.append(values == values.dtype.type(nodata))
        for fill in USUAL_FILLS:
            if low <= fill <= high and fill != nodata and self._is_far_from_data(fill):
                masks.append(values == values.dtype.type(fill))
                if masks[-1].any():
                    self.fills_found.add(fill)
        return masks

    def _is_far_from_data(self, fill: float) -> bool:
        """Whether −9999 or its like is a gap, and not a value that the measurements really pass through."""
        low, high, largest_possible = self._usual_range
        if fill > 0:
            return fill == largest_possible and fill > 2 * high - min(low, 0)
        return low >= 0 or fill < 2 * low - max(high, 0)

    @cached_property
    def _usual_range(self) -> tuple[float, float, float]:
        """From patches at fixed places, so that the verdict is the same in every tile."""
        corners = [
            np.unique(np.linspace(0, max(size - PROBE_SIDE, 0), PROBES).astype(int)) for size in self.whole.shape
        ]
        shape = min(PROBE_SIDE, self.height), min(PROBE_SIDE, self.width)
        patches = []
        for row in corners[0].tolist():
            patches += [self.file.read(self.index, Window(row, column, *shape)) for column in corners[1].tolist()]
            release_cache()
        values = np.concatenate(patches).ravel()
        suspects = [*USUAL_FILLS, math.nan if self.nodata is None else as_stored(self.nodata, values.dtype)]
        real = values[(np.abs(values) < HUGE) & ~np.isin(values, suspects)]
        largest = np.iinfo(values.dtype).max if values.dtype.kind in "iu" else math.inf
        return (float(real.min()), float(real.max()), largest) if real.size else (0, 0, largest)


def open_bands(path: str | Path, name: str | None = None, staged: Path | None = None) -> list[Band]:
    """Every band but a transparency band. Each is named by its description, or else by `name` or the file."""
    dataset = RasterFile(str(path), staged).dataset
    file, name = RasterFile(str(path), staged), name or Path(path).stem
    stored = [dataset.GetRasterBand(index + 1) for index in range(dataset.RasterCount)]
    if not stored:
        raise InputError(f"'{name}' has no bands of its own. If it holds several rasters, add the one that you need.")
    alpha = len(stored) if len(stored) > 1 and stored[-1].GetColorInterpretation() == gdal.GCI_AlphaBand else None
    stored = stored[:-1] if alpha else stored
    encoded = dataset.GetDriver().ShortName != "GTiff" or "COMPRESSION" in dataset.GetMetadata("IMAGE_STRUCTURE")
    bands = []
    for index, band in enumerate(stored, 1):
        if gdal.DataTypeIsComplex(band.DataType):
            raise InputError(f"'{name}' holds complex numbers. Convert it to amplitude or another real value.")
        description = band.GetDescription().strip()
        if re.fullmatch(r"((band|layer)[ _]?\d*)?", description, re.IGNORECASE):
            description = name if len(stored) == 1 else f"{name} band {index}"
        flags = band.GetMaskFlags()
        metadata = json.loads(band.GetMetadataItem(METADATA_KEY) or "{}")
        names = {float(code): label for code, label in metadata.pop("class_names", {}).items()}
        bands.append(
            Band(
                description,
                file,
                index,
                tuple(dataset.GetGeoTransform(can_return_null=True) or (0, 1, 0, 0, 0, -1)),
                dataset.RasterXSize,
                dataset.RasterYSize,
                defined(dataset.GetProjection()),
                band.GetNoDataValue(),
                masked=flags in (0, gdal.GMF_PER_DATASET, gdal.GMF_PER_DATASET | gdal.GMF_NODATA),
                alpha=alpha,
                scale=band.GetScale() or 1.0,
                offset=band.GetOffset() or 0.0,
                block=tuple(reversed(band.GetBlockSize())),
                encoded=encoded,
                class_names=names or stored_class_names(band, str(path)),
                metadata=metadata,
                unit=metadata.get("unit") or band.GetUnitType() or "",
                raster_name=name,
            )
        )
    return bands
