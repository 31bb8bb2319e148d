"""Vector features as plain data, and burning them into cells."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..errors import InputError
from .align import FIXED_WINDOW, in_fixed_windows
from .crs import crs_name, defined, same_crs, transform_points, transformation, units_of
from .grid import Bounds, Grid, Window
from .library import gdal_errors, wrap_array

STRAIGHT_ENOUGH = 5000  # metres; longer edges are divided before reprojection, which bends them
POINT, LINE, POLYGON = range(3)
POINT_HEADERS = tuple(struct.pack("<BI", 1, kind) for kind in (1, 1001, 2001, 3001))  # plain, Z, M and ZM

_Part = tuple[bytes, int, tuple[float, ...]]  # WKB, dimension and box


class Points(NamedTuple):
    xy: np.ndarray  # one row each
    crs: str = ""
    name: str = "deposits"
    weights: np.ndarray | None = None  # how much each counts, such as its tonnage
    labels: Sequence[str] | None = None  # the name of each
    owners: np.ndarray | None = None  # the index of the feature that each comes from

    def in_crs(self, crs: str) -> np.ndarray:
        return transform_points(self.xy, self.crs, crs)


@dataclass(frozen=True)
class Shapes:
    """Single-part, straight-edged, two-dimensional geometries as WKB, in the order of their features."""

    name: str
    crs: str
    parts: Sequence[bytes]
    owners: np.ndarray  # the index of each part's feature
    dimensions: np.ndarray  # POINT, LINE or POLYGON
    boxes: np.ndarray  # left, right, bottom, top

    @classmethod
    def from_wkb(cls, name: str, crs: str, features: Sequence[bytes | None]) -> Shapes:
        """Features without a geometry are passed over."""
        with gdal_errors(f"Cannot read the geometries of '{name}'"):
            shapes = cls._of(name, crs, [(owner, part) for owner, wkb in enumerate(features) for part in _split(wkb)])
        if not shapes.parts:
            raise InputError(f"'{name}' has no features with a geometry. Check its selection and filter.")
        return shapes

    @classmethod
    def from_file(cls, path: str | Path, layer: str | int = 0) -> Shapes:
        with gdal_errors(f"Cannot read {path}"):
            source = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
            features = source.GetLayer(layer)
        if features is None:
            raise InputError(f"{path} has no layer '{layer}'.")
        crs = features.GetSpatialRef()
        wkb = [bytes(shape.ExportToIsoWkb()) if (shape := feature.GetGeometryRef()) else None for feature in features]
        return cls.from_wkb(features.GetName(), defined(crs.ExportToWkt()) if crs else "", wkb)

    @classmethod
    def _of(cls, name: str, crs: str, owned: Sequence[tuple[int, _Part]]) -> Shapes:
        owned = [(owner, part) for owner, part in owned if math.isfinite(sum(part[2]))]
        return cls(
            name,
            crs,
            [wkb for _, (wkb, _, _) in owned],
            np.array([owner for owner, _ in owned], np.intp),
            np.array([dimension for _, (_, dimension, _) in owned], np.uint8),
            np.array([box for _, (_, _, box) in owned]).reshape(-1, 4),
        )

    def geometries(self) -> Iterator[Any]:
        return map(ogr.CreateGeometryFromWkb, self.parts)

    def in_crs(self, crs: str) -> Shapes:
        if same_crs(self.crs, crs):
            return replace(self, crs=crs or self.crs)
        convert, longest = transformation(self.crs, crs), straight_length(self.crs)
        parts = list(zip(self.owners.tolist(), self.geometries()))
        failure = f"Cannot convert '{self.name}' from {crs_name(self.crs)} to {crs_name(crs)}; check its CRS"
        with gdal_errors(failure):
            # Coordinates that the CRS can't have fail here, before dividing their edges takes for ever.
            for _, part in parts:
                if part.Clone().Transform(convert):
                    raise InputError(f"{failure}.")
                part.Segmentize(longest)
                part.Transform(convert)
        return self._of(self.name, crs, [(owner, _described(part)) for owner, part in parts])

    def only(self, keep: np.ndarray) -> Shapes:
        parts = [self.parts[index] for index in np.flatnonzero(keep).tolist()]
        return Shapes(self.name, self.crs, parts, self.owners[keep], self.dimensions[keep], self.boxes[keep])

    def polygons(self) -> Shapes:
        """Refuses a layer with none."""
        if not np.any(self.dimensions == POLYGON):
            raise InputError(f"'{self.name}' has no polygons, so it encloses no area. Choose a polygon layer.")
        return self.only(self.dimensions == POLYGON)

    @property
    def bounds(self) -> Bounds:
        (left, _, bottom, _), (_, right, _, top) = self.boxes.min(axis=0).tolist(), self.boxes.max(axis=0).tolist()
        return left, bottom, right, top

    def paths(self) -> Iterator[np.ndarray]:
        """The vertices of each point, line and polygon ring."""
        for part, dimension in zip(self.geometries(), self.dimensions):
            for path in part if dimension == POLYGON else [part]:
                if path.GetPointCount():
                    yield np.array(path.GetPoints())

    def segments(self) -> np.ndarray:
        """Rows of x0, y0, x1, y1 along lines and polygon boundaries. A point is a segment of no length."""
        paths = [path if len(path) > 1 else path[[0, 0]] for path in self.paths()]
        vertices = np.concatenate(paths)
        bridges = np.cumsum([len(path) for path in paths])[:-1] - 1
        return np.delete(np.hstack([vertices[:-1], vertices[1:]]), bridges, axis=0)

    def points(self) -> Points:
        """Each point; for a feature of lines or polygons, one point on its largest part."""
        xy, others = self.boxes[:, [0, 2]], self.dimensions != POINT
        largest: dict[int, tuple[float, int, Any]] = {}
        for index, part in zip(np.flatnonzero(others).tolist(), self.only(others).geometries()):
            size = part.GetArea() if self.dimensions[index] == POLYGON else part.Length()
            if size > largest.get(self.owners[index], (-1,))[0]:
                largest[self.owners[index]] = size, index, part
        with gdal_errors(f"Cannot find a point inside a feature of '{self.name}'; repair it with Fix geometries"):
            for size, index, part in largest.values():
                inner = part.PointOnSurface() if self.dimensions[index] == POLYGON else part.Value(size / 2)
                xy[index], others[index] = inner.GetPoint_2D(), False
        return Points(xy[~others], self.crs, self.name, owners=self.owners[~others])


def straight_length(crs: str) -> float:
    """`STRAIGHT_ENOUGH` in map units."""
    units = units_of(crs)
    return STRAIGHT_ENOUGH / (units.major_axis * units.radians if units.kind == "geographic" else units.metres)


def _split(wkb: bytes | None) -> list[_Part]:
    if not wkb:
        return []
    if wkb.startswith(POINT_HEADERS):  # many times quicker without OGR, and there may be a million
        x, y = struct.unpack_from("<dd", wkb, 5)
        return [(POINT_HEADERS[0] + wkb[5:21], POINT, (x, x, y, y))]
    return [_described(part) for part in _parts(ogr.CreateGeometryFromWkb(wkb))]


def _described(part: Any) -> _Part:
    return bytes(part.ExportToWkb()), part.GetDimension(), part.GetEnvelope()


def _parts(geometry: Any) -> Iterator[Any]:
    if geometry.IsEmpty():
        return
    geometry.FlattenTo2D()
    if geometry.HasCurveGeometry():
        geometry = geometry.GetLinearGeometry(1)
    if geometry.GetGeometryType() in (ogr.wkbPoint, ogr.wkbLineString, ogr.wkbPolygon):
        yield geometry
    elif geometry.GetGeometryType() == ogr.wkbTriangle:
        yield ogr.ForceToPolygon(geometry)
    else:
        for part in geometry:
            yield from _parts(part.Clone())


@dataclass(frozen=True)
class Burner:
    """Polygons take the cells whose centre they hold, lines and points those they touch. Later features win."""

    shapes: Shapes  # in the grid's CRS
    grid: Grid
    block = FIXED_WINDOW

    def owners(self, window: Window) -> np.ndarray:
        """The index of the feature in each cell, or −1."""
        return in_fixed_windows(window, self.block, self.grid, self._burn, np.int32(-1))

    def inside(self, window: Window) -> np.ndarray:
        return self.owners(window) >= 0

    @cached_property
    def _touching(self) -> list[str]:
        return [] if np.any(self.shapes.dimensions == POLYGON) else ["ALL_TOUCHED=TRUE"]

    def _burn(self, window: Window) -> np.ndarray | None:
        left, bottom, right, top = self.grid.bounds(window)
        boxes = self.shapes.boxes
        near = (boxes[:, 0] <= right) & (boxes[:, 1] >= left) & (boxes[:, 2] <= top) & (boxes[:, 3] >= bottom)
        if not near.any():
            return None
        result = np.full(window.shape, -1, np.int32)
        with gdal_errors(f"Cannot rasterize '{self.shapes.name}'"):
            source = (gdal.GetDriverByName("Memory") or gdal.GetDriverByName("MEM")).Create("", 0, 0, 0, 0)
            layer = source.CreateLayer("parts")
            layer.CreateField(ogr.FieldDefn("owner", ogr.OFTInteger))
            for index in np.flatnonzero(near).tolist():
                feature = ogr.Feature(layer.GetLayerDefn())
                feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(self.shapes.parts[index]))
                feature.SetField(0, int(self.shapes.owners[index]))
                layer.CreateFeature(feature)
            target = wrap_array(result, self.grid.transform(window))
            gdal.RasterizeLayer(target, [1], layer, options=["ATTRIBUTE=owner", *self._touching])
            target.FlushCache()
        return result
