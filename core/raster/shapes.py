"""Vector features as plain data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from osgeo import ogr

from ..errors import InputError
from ..geometry.network import Network, build_network
from ..geometry.parts import LINE, POINT, POLYGON, Part, may_curve, read_parts, write_part
from ..geometry.polygons import Edges
from ..geometry.segments import piece_counts, ranges
from ..geometry.wrapping import gathering, turns_onto, turns_to
from .crs import crs_name, map_length, require_fitting, same_crs, transform_points, units_of
from .grid import Bounds, Grid, bounds_of
from .library import gdal_errors
from .wkb import centres

STRAIGHT_ENOUGH = 5000  # metres; longer edges are divided before reprojection, which bends them
POINT_SIZES = {21, 29}  # bytes of WKB, without and with Z
SAME_SPOT = 0.01  # metres
ACROSS_THE_EDGE = 1 / 12  # of a turn: an edge from 170° to −170° is taken to cross 180°, but not one from 100° to −100°


class Points(NamedTuple):
    xy: np.ndarray  # one row each
    crs: str = ""
    name: str = "deposits"
    weights: np.ndarray | None = None  # how much each counts, such as its tonnage
    labels: Sequence[str] | None = None  # the name of each
    owners: np.ndarray | None = None  # the index of the feature that each comes from

    def in_crs(self, crs: str) -> np.ndarray:
        if crs and not self.crs:
            require_fitting(self.name, bounds_of(self.xy), crs)
        return transform_points(self.xy, self.crs, crs)

    def on(self, grid: Grid) -> np.ndarray:
        """In the grid's CRS, with longitudes counted as it counts them."""
        return grid.wrapped(self.in_crs(grid.crs))


@dataclass(frozen=True)
class Shapes:
    """Straight-edged, two-dimensional geometries, in the order of their features.

    A feature has parts: single points, lines or polygons. A part has paths: its rings, or else just one.
    """

    name: str
    crs: str
    vertices: np.ndarray  # rows of x and y, path after path
    sizes: np.ndarray  # the number of vertices in each path
    path_parts: np.ndarray  # the index of each path's part
    owners: np.ndarray  # the index of each part's feature
    dimensions: np.ndarray  # of each part: POINT, LINE or POLYGON

    @classmethod
    def from_wkb(cls, name: str, crs: str, features: Sequence[bytes | None]) -> Shapes:
        """Features without a geometry are passed over."""
        present = [wkb for wkb in features if wkb]
        owners = np.flatnonzero(np.fromiter(map(bool, features), bool))
        if present and set(map(len, present)) <= POINT_SIZES:  # all at once, since there may be a million
            shapes = replace(cls.of_paths(name, crs, centres(present)[:, None, :2], POINT), owners=owners)
        else:
            with gdal_errors(f"Cannot read the geometries of '{name}'"):
                split = [read_parts(_without_curves(wkb)) for wkb in present]
            shapes = cls.of_parts(name, crs, [part for parts in split for part in parts])
            shapes = replace(shapes, owners=np.repeat(owners, np.array([len(parts) for parts in split], np.intp)))
        shapes = shapes.only(shapes._finite_parts())
        if not len(shapes.owners):
            raise InputError(f"'{name}' has no features with a geometry. Check its selection and filter.")
        return shapes._unwrapped(ACROSS_THE_EDGE)

    @classmethod
    def from_file(cls, path: str | Path, layer: str = "") -> Shapes:
        from .vectors import read_features  # which is built on this module

        return read_features(f"{path}|layername={layer}" if layer else str(path), fields=[]).shapes()

    @classmethod
    def of_parts(cls, name: str, crs: str, parts: Sequence[Part]) -> Shapes:
        """Each a feature of its own."""
        paths = [path for _, paths in parts for path in paths]
        vertices, sizes = np.concatenate([np.empty((0, 2)), *paths]), np.array([len(path) for path in paths], np.intp)
        path_parts = np.array([index for index, (_, paths) in enumerate(parts) for _ in paths], np.intp)
        dimensions = np.array([dimension for dimension, _ in parts], np.uint8)
        return cls(name, crs, vertices, sizes, path_parts, np.arange(len(parts)), dimensions)

    @classmethod
    def of_paths(cls, name: str, crs: str, paths: np.ndarray, dimension: int) -> Shapes:
        """From an array of paths of one size, each a feature of its own."""
        count, size, _ = paths.shape
        each = np.arange(count)
        return cls(name, crs, paths.reshape(-1, 2), np.full(count, size), each, each, np.full(count, dimension))

    @cached_property
    def boxes(self) -> np.ndarray:
        """Of each part: left, right, bottom and top."""
        starts = self._starts[np.searchsorted(self.path_parts, np.arange(len(self.owners)))]
        return np.column_stack([end.reduceat(axis, starts) for axis in self.vertices.T for end in (np.fmin, np.fmax)])

    @property
    def bounds(self) -> Bounds:
        (left, _, bottom, _), (_, right, _, top) = self.boxes.min(axis=0).tolist(), self.boxes.max(axis=0).tolist()
        return left, bottom, right, top

    def paths(self) -> list[np.ndarray]:
        """The vertices of each point, line and polygon ring."""
        return [self.vertices[start : start + size] for start, size in zip(self._starts.tolist(), self.sizes.tolist())]

    @cached_property
    def parts(self) -> list[bytes]:
        """As WKB."""
        paths, firsts = self.paths(), np.searchsorted(self.path_parts, np.arange(len(self.owners) + 1)).tolist()
        return [write_part(kind, paths[a:b]) for kind, a, b in zip(self.dimensions.tolist(), firsts, firsts[1:])]

    def geometries(self) -> Iterator[Any]:
        return map(ogr.CreateGeometryFromWkb, self.parts)

    def segments(self) -> np.ndarray:
        """Rows of x0, y0, x1, y1 along lines and polygon boundaries. A point is a segment of no length."""
        return self.segments_and_parts()[0]

    def segments_and_parts(self) -> tuple[np.ndarray, np.ndarray]:
        path, first = ranges(self._starts, self._starts + np.maximum(self.sizes - 1, 1))
        ends = np.column_stack([first, first + (self.sizes > 1)[path]])
        return self.vertices.take(ends, axis=0).reshape(-1, 4), self.path_parts[path]

    def owners_at(self, points: np.ndarray) -> np.ndarray:
        """The last feature that holds each point, or −1. For polygons alone."""
        return np.append(self.owners, -1)[self._edges.polygons_at(points)]

    def network(self, check: Any = lambda: None, crossings: bool = True) -> Network:
        """The lines and boundaries, joined where they meet. `check` is called often, and may raise to cancel."""
        return build_network(self.segments(), map_length(SAME_SPOT, self.crs), check, crossings)

    def only(self, keep: np.ndarray) -> Shapes:
        """The parts that a mask keeps."""
        return self._take(np.flatnonzero(keep))

    def polygons(self) -> Shapes:
        """The polygons or, as CAD programs draw an area, the lines that close. Refuses a layer with neither."""
        if np.any(self.dimensions == POLYGON):
            return self.only(self.dimensions == POLYGON)
        rings = [path for path in self.paths() if _is_ring(path)]
        if not rings:
            network = self.network(crossings=False)
            rings = [path for path in network.chains().paths(network.nodes) if _is_ring(path)]
        if not rings:
            raise InputError(
                f"'{self.name}' has no polygons and no closed lines, so it encloses no area. Choose a polygon layer."
            )
        return self.of_parts(self.name, self.crs, [(POLYGON, [ring]) for ring in rings])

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
                inner = part.Value(size / 2) if self.dimensions[index] == LINE else part.PointOnSurface()
                xy[index], others[index] = inner.GetPoint_2D(), False
        return Points(xy[~others], self.crs, self.name, owners=self.owners[~others])

    def in_crs(self, crs: str) -> Shapes:
        """Lines and points on the far side of the Earth, which that CRS can't express, are left out."""
        if crs and not self.crs:
            require_fitting(self.name, bounds_of(self.vertices), crs)
            return replace(self, crs=crs)._unwrapped(ACROSS_THE_EDGE).gathered()
        if same_crs(self.crs, crs) or not len(self.owners):
            return replace(self, crs=crs or self.crs).gathered()
        # Coordinates that the CRS can't have fail first, before dividing their edges takes for ever.
        moved, possible = self._transformed(crs)
        divided = self.only(possible).divided(straight_length(self.crs))
        if len(divided.vertices) > len(moved.vertices):
            moved, _ = divided._transformed(crs)
        return moved._unwrapped(1 / 2).gathered()

    def on(self, grid: Grid) -> Shapes:
        """The parts that reach the grid's columns, in its CRS and with longitudes counted as it counts them."""
        shapes, (left, _, right, _) = self.in_crs(grid.crs), grid.bounds()
        parts, offsets = turns_onto(shapes.boxes[:, 0], shapes.boxes[:, 1], (left, right), grid.units.turn)
        shapes = shapes._take(parts)
        return shapes._moved_east(offsets[shapes.path_parts])

    def gathered(self) -> Shapes:
        """With the parts of a region that lies across 180° side by side, and not at both ends of the world."""
        turn, (west, east) = units_of(self.crs).turn, self.boxes[:, :2].T
        if not turn or not len(west) or east.max() - west.min() <= turn / 2:
            return self
        offsets = gathering(west, east, turn)
        is_region = (east + offsets).max() - (west + offsets).min() <= turn / 2
        return self._moved_east(offsets[self.path_parts]) if is_region else self

    def divided(self, longest: float) -> Shapes:
        """With more vertices, so that no edge is longer."""
        following = np.roll(self.vertices, -1, axis=0)
        lasts = self._starts + self.sizes - 1
        following[lasts] = self.vertices[lasts]
        counts = piece_counts(np.hstack([self.vertices, following]), longest)
        vertex, rank = ranges(np.zeros_like(counts), counts)
        vertices = self.vertices[vertex] + (following - self.vertices)[vertex] * (rank / counts[vertex])[:, None]
        return replace(self, vertices=vertices, sizes=np.add.reduceat(counts, self._starts))

    @cached_property
    def _starts(self) -> np.ndarray:
        """The first vertex of each path."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def _edges(self) -> Edges:
        return Edges.of(*self.segments_and_parts())

    def _take(self, parts: np.ndarray) -> Shapes:
        if np.array_equal(parts, np.arange(len(self.owners))):
            return self
        path_parts, paths = ranges(np.searchsorted(self.path_parts, parts), np.searchsorted(self.path_parts, parts + 1))
        _, vertices = ranges(self._starts[paths], (self._starts + self.sizes)[paths])
        taken = self.sizes[paths], path_parts, self.owners[parts], self.dimensions[parts]
        return Shapes(self.name, self.crs, self.vertices.take(vertices, axis=0), *taken)

    def _finite_parts(self) -> np.ndarray:
        finite = np.ones(len(self.owners), bool)
        finite[np.repeat(self.path_parts, self.sizes)[~np.isfinite(self.vertices[:, 0] + self.vertices[:, 1])]] = False
        return finite

    def _transformed(self, crs: str) -> tuple[Shapes, np.ndarray]:
        """The parts that the CRS can express, and which those are."""
        moved = replace(self, crs=crs, vertices=transform_points(self.vertices, self.crs, crs))
        possible = moved._finite_parts()
        if not possible.any() or np.any(self.dimensions[~possible] == POLYGON):
            raise InputError(
                f"Cannot convert '{self.name}' from {crs_name(self.crs)} to {crs_name(crs)}. Check the CRS of both, "
                "or clip the layer to the region."
            )
        return moved.only(possible), possible

    def _moved_east(self, by_path: np.ndarray) -> Shapes:
        if not by_path.any():
            return self
        return replace(self, vertices=self.vertices + np.repeat(by_path, self.sizes)[:, None] * [1, 0])

    def _unwrapped(self, longest: float) -> Shapes:
        """Edges that leap across the map go the other way round instead, if that is under `longest` of a turn."""
        turn, x = units_of(self.crs).turn, self.vertices[:, 0]
        if not turn or not len(x) or np.ptp(x) <= turn / 2:
            return self
        steps = np.diff(x, prepend=x[0])
        steps[self._starts] = 0
        other_way = np.abs(np.abs(steps) - turn)
        is_ring = np.repeat(self.dimensions[self.path_parts] == POLYGON, self.sizes)
        # A polygon of the whole world has edges of exactly one turn.
        leaps = (other_way < longest * turn) & ~(is_ring & (other_way < 1e-9 * turn))
        if not leaps.any():
            return self
        offsets = np.cumsum(np.where(leaps, -np.sign(steps) * turn, 0))
        x = x + offsets - np.repeat(offsets[self._starts], self.sizes)
        middles = (np.minimum.reduceat(x, self._starts) + np.maximum.reduceat(x, self._starts)) / 2
        outer_rings = np.searchsorted(self.path_parts, self.path_parts)
        unwrapped = replace(self, vertices=np.column_stack([x, self.vertices[:, 1]]))
        return unwrapped._moved_east(turns_to(middles[outer_rings], middles, turn))._closed_at_poles()

    def _closed_at_poles(self) -> Shapes:
        """A ring around a pole ends a turn from where it began. On the map it closes along the pole."""
        units, stops = units_of(self.crs), self._starts + self.sizes
        first, last = self.vertices[self._starts], self.vertices[stops - 1]
        is_open = (self.dimensions[self.path_parts] == POLYGON) & (np.abs(first - last)[:, 0] > units.turn / 2)
        first, last = first[is_open], last[is_open]
        pole = np.copysign(units.turn / 4 if units.kind == "geographic" else units.turn, first[:, 1])
        added = np.column_stack([last[:, 0], pole, first[:, 0], pole, first]).reshape(-1, 2)
        vertices = np.insert(self.vertices, np.repeat(stops[is_open], 3), added, axis=0)
        return replace(self, vertices=vertices, sizes=self.sizes + 3 * is_open)


def straight_length(crs: str) -> float:
    """`STRAIGHT_ENOUGH` in map units."""
    return map_length(STRAIGHT_ENOUGH, crs)


def _without_curves(wkb: bytes) -> bytes:
    return bytes(ogr.CreateGeometryFromWkb(wkb).GetLinearGeometry(1).ExportToIsoWkb()) if may_curve(wkb) else wkb


def _is_ring(path: np.ndarray) -> bool:
    return len(path) > 3 and np.array_equal(path[0], path[-1])
