"""The contacts of a geological map as lines."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from osgeo import ogr

from ...belief.classlist import ClassList
from ...counting.binning import Classes
from ...errors import InputError
from ...geometry.contacts import Contacts, features_beside, joined, without_steps
from ...geometry.network import build_network
from ...raster.align import Shifted
from ...raster.band import Band
from ...raster.crs import map_length, require_metres
from ...raster.features import Features
from ...raster.files import holds_raster
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.wkb import line_wkb
from ...wording import counted, listed
from ..rasters import Raster, as_band
from ..treat.classmap import read_classes
from ..vectors import Table, as_features, as_shapes
from .rasterize import class_codes

SAME_EDGE = 0.001  # metres
STRAIGHTENING = 0.6  # of a cell
MOST_CELL_EDGES = 2_000_000


class _Wanted(NamedTuple):
    """Which contacts to keep. Both masks have an entry for each unit, and a last one, false, for unmapped ground."""

    labels: Sequence[str]
    one_side: np.ndarray
    other_side: np.ndarray

    @classmethod
    def of(cls, finder: ClassList, units: str, against: str) -> _Wanted:
        positions = np.arange(len(finder.labels) + 1)
        masks = (np.isin(positions, finder.find(text) if text else positions[:-1]) for text in (units, against))
        return cls(finder.labels, *masks)

    def keeps(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        one, other = self.one_side, self.other_side
        return (first != second) & ((one[first] & other[second]) | (one[second] & other[first]))


def contacts(
    geology: Table | Raster,
    *,
    field: str = "",
    units: str = "",
    against: str = "",
    gap: float = 5,
    job: Job | None = None,
) -> Features:
    """Lines where two different units meet, with their names in `unit_1` and `unit_2`. Never the map's outer edge.

    geology: polygons, of which later ones cover earlier ones, or a raster of classes.
    field: the polygons' units. Without one, each polygon is a unit.
    units: names or codes, such as 'granite, 7'. Only their contacts are kept.
    against: likewise for the other side. By default any other unit.
    gap: polygons that are fewer metres apart are taken to touch.

    A raster's contacts are straightened to within a cell, so that they have true lengths and strikes.
    """
    with working(job, steps=2) as job:
        if _is_raster(job, geology):
            band = as_band(job, geology).taken_as("categorical")  # type: ignore[arg-type]
            name, crs, classes = band.name, band.crs, read_classes(job, band)
            wanted = _Wanted.of(classes.finder(), units, against)
            lines, sides = _between_cells(job, band, classes.classes, wanted)
        else:
            table = as_features(job, geology)  # type: ignore[arg-type]
            name, crs, (classes_in_field, unit_of_feature) = (
                table.name,
                table.crs,
                _units(table, field, units or against),
            )
            if not field:
                job.warn(f"No unit field was chosen, so every edge between two polygons of '{name}' is a contact.")
            wanted = _Wanted.of(ClassList(name, classes_in_field), units, against)
            lines, sides = _between_polygons(job, table, unit_of_feature, wanted, gap)
        if not lines:
            which = f"{units or 'any unit'} and {against or 'any other'}" if units or against else "different units"
            raise InputError(
                f"'{name}' has no contact between {which}. For the outlines of bodies that touch nothing, give the "
                "polygons themselves to Distance to features, and measure to their boundaries."
            )
        job.info(f"'{name}' has {counted(len(lines), 'contact')}.")
        swapped = ~(wanted.one_side[sides[:, 0]] & wanted.other_side[sides[:, 1]])
        sides[swapped] = sides[swapped, ::-1]
        values = {f"unit_{side + 1}": [wanted.labels[unit] for unit in sides[:, side].tolist()] for side in (0, 1)}
        title = f"{listed([text for text in (units, against) if text]) or name} contacts"
        return Features(title, dict.fromkeys(values, str), values, list(map(line_wkb, lines)), "LineString", crs)


def _is_raster(job: Job, source: Table | Raster) -> bool:
    if not isinstance(source, (str, os.PathLike)):
        return isinstance(source, Band)
    return bool(job.files.pending(os.fspath(source))) or holds_raster(os.fspath(source))


def _units(table: Features, field: str, chosen: str) -> tuple[Classes, np.ndarray]:
    """The units, and each feature's position among them. One without a value is unmapped ground."""
    if not field:
        if chosen:
            raise InputError(f"To find '{chosen}' in '{table.name}', choose the field that holds the units.")
        return Classes(np.arange(len(table)) + 1), np.arange(len(table))
    values, names = class_codes(table, field)
    codes = sorted(set(values) - {None})
    positions = {code: position for position, code in enumerate(codes)}
    return Classes(codes, names), np.array([positions.get(value, -1) for value in values])


def _between_polygons(job: Job, table: Features, unit_of_feature: np.ndarray, wanted: _Wanted, gap: float) -> Contacts:
    shapes = as_shapes(job, table).polygons().gathered()
    if not shapes.crs:
        require_metres(shapes.name, shapes.bounds)
    same_edge = map_length(SAME_EDGE, shapes.crs)
    network = build_network(shapes.segments(), same_edge, job.check)
    features = features_beside(network, shapes.owners_at, 1.5 * same_edge, map_length(gap, shapes.crs))
    units = np.append(unit_of_feature, -1)[features]
    kept = wanted.keeps(*units.T)
    return joined(network.nodes, network.edges[kept], units[kept])


def _between_cells(job: Job, band: Band, classes: Classes, wanted: _Wanted) -> Contacts:
    """On the band's own rows and columns, which may be rotated."""
    tiles, parts = job.tiles(Grid(0, 0, 1, 1, band.width, band.height), [band]), []
    for part in job.map(partial(_cell_edges, band, classes, wanted), tiles):
        parts.append(part)
        if sum(map(len, parts)) > MOST_CELL_EDGES:
            raise InputError(
                f"The contacts of '{band.name}' run along over {MOST_CELL_EDGES:,} edges of cells, which is the limit. "
                "Choose the units that matter, or remove specks with GDAL's Sieve tool."
            )
    rows = np.concatenate(parts)
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]  # whatever the tiles were
    corners, edges = np.unique(rows[:, :2], return_inverse=True)
    nodes = np.column_stack(np.divmod(corners, band.width + 1)[::-1])
    paths, units = joined(nodes, edges.reshape(-1, 2), rows[:, 2:])
    origin, turn = np.reshape(band.transform, (2, 3))[:, 0], np.reshape(band.transform, (2, 3))[:, 1:].T
    return [origin + _straightened(job, path) @ turn for path in paths], units


def _cell_edges(band: Band, classes: Classes, wanted: _Wanted, window: Window) -> np.ndarray:
    """Rows of two corners, numbered row after row, and two units, for the right and lower edges of the cells."""
    codes = classes.codes(Shifted(band, 0, 0).read(window._replace(height=window.height + 1, width=window.width + 1)))
    here, stride, parts = codes[:-1, :-1], band.width + 1, []
    for beyond, start in ((codes[:-1, 1:], 1), (codes[1:, :-1], stride)):
        rows, columns = np.nonzero(here != beyond)
        units = np.column_stack([here[rows, columns], beyond[rows, columns]])
        corner = (rows + window.row) * stride + columns + window.column
        parts.append(np.column_stack([corner + start, corner + stride + 1, units])[wanted.keeps(*units.T)])
    return np.concatenate(parts)


def _straightened(job: Job, path: np.ndarray) -> np.ndarray:
    job.check()
    if len(path) <= 2:
        return path
    line = ogr.CreateGeometryFromWkb(line_wkb(without_steps(path)))
    return np.array(line.SimplifyPreserveTopology(STRAIGHTENING).GetPoints())
