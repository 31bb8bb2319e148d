"""Extending mapped units beneath cover, as classes of their own (Carranza et al., 2008, section 4.3)."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...raster.band import Band
from ...raster.grid import Window
from ...raster.job import Job, working
from ...raster.lineage import inherited
from ...raster.shapes import Points
from ...raster.writing import Written, write_raster
from ...wording import counted, listed, number
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import Deposits, as_deposits
from .classmap import ClassMap, class_output, read_classes
from .nearestunit import MAX_REACH, SLACK, NearestUnit, shortest_side
from .regroup import regroup_classes

SEARCHES = (8, 32, 128, MAX_REACH)  # cells around a deposit, each for those that the last left without a unit


class Buffered(NamedTuple):
    written: Written
    distance: float  # metres

    def __fspath__(self) -> str:
        return self.written.path


def buffer_classes(
    raster: Raster,
    output: FilePath | None = None,
    *,
    cover: str,
    classes: str = "",
    distance: float | None = None,
    deposits: Deposits | None = None,
    apply: bool = True,
    name: str = "",
    job: Job | None = None,
) -> Buffered:
    """Extend mapped units beneath cover. Cover near a unit becomes the class 'NAME buffer', and the nearest unit wins.

    cover, classes: names or codes of the cover and of the units to buffer, such as 'alluvium, colluvium'.
    distance: in metres between cell centres, from one cell to 500.
    deposits: they propose what is left out: the units that host one or lie nearest to one in cover, and the whole
        number of cells that reaches them all. Without deposits or `classes`, every unit is buffered.
    apply: False copies the classes unchanged, to compare maps with and without the treatment.
    """
    if not apply:
        return Buffered(regroup_classes(raster, output, apply=False, name=name, job=job), 0.0)
    if classes and distance is not None:
        deposits = None  # nothing is left to propose
    with working(job, steps=2 if deposits is None else 3) as job:
        band, points = as_band(job, raster), None if deposits is None else as_deposits(job, deposits)
        _check(band, cover, distance, points)
        source = read_classes(job, band, points)
        is_cover, units = _choose(source, cover, classes)
        if points is not None:
            nearest, reach = _nearest_to_deposits(job, source, is_cover, units)
            units = units if classes else np.union1d(units[source.deposit_counts()[units] > 0], nearest)
            distance = reach if distance is None else distance
        distance = distance or 0.0
        units = units if distance else units[:0]

        labels, codes = source.classes.labels(), [row["class"] for row in source.classes.describe()]
        buffers = {code: f"{labels[unit]} buffer" for code, unit in enumerate(units, max(codes) + 1)}
        if buffers:
            job.info(f"Buffered {listed([labels[unit] for unit in units], 25)} by {number(distance)} m.")
        else:
            job.warn(f"No deposit lies in the cover of '{band.name}' within reach of a unit, so nothing was buffered.")
        names, metadata = {**dict(zip(codes, labels)), **buffers}, inherited([band], points is not None)
        result = class_output(destination(output, "buffered"), name or f"{band.name} (buffered)", names, metadata)
        search = _search(source, units, distance)
        kept, added = np.array([*codes, result.nodata], result.dtype), np.array(list(buffers), result.dtype)
        task = partial(_buffer_tile, search, is_cover, kept, added)
        return Buffered(write_raster(job, search.grid, result, task, [search.reader, search]), distance)


def _check(band: Band, cover: str, distance: float | None, deposits: Points | None) -> None:
    side = shortest_side(band.grid)
    if not cover.strip():
        raise InputError(f"Name the classes of '{band.name}' that are cover, such as alluvium.")
    if distance is None and deposits is None:
        raise InputError("Give a buffer distance, or deposits from which to propose one.")
    if distance is not None and not side / SLACK <= distance <= MAX_REACH * side:
        raise InputError(
            f"The buffer distance is {number(distance)} m, but on '{band.name}' it must be from {number(side)} m (one "
            f"cell) to {number(MAX_REACH * side)} m ({MAX_REACH} cells). Check that it is in metres, not kilometres."
        )


def _choose(source: ClassMap, cover: str, classes: str) -> tuple[np.ndarray, np.ndarray]:
    """Whether each code is cover, missing included, and the positions of the units that may be buffered."""
    finder = source.finder()
    is_cover = np.isin(np.arange(source.classes.size + 1), finder.find(cover))
    units = np.array(finder.find(classes), np.intp) if classes else np.flatnonzero(source.present & ~is_cover[:-1])
    if both := [finder.labels[unit] for unit in units if is_cover[unit]]:
        raise InputError(f"'{both[0]}' is given both as cover and as a unit to buffer. It can be only one.")
    if not units.size:
        raise InputError(f"'{source.band.name}' has no class but cover, so there is nothing to buffer.")
    return is_cover, units


def _search(source: ClassMap, units: np.ndarray, reach: float) -> NearestUnit:
    stack = source.survey.stack
    return NearestUnit(stack.layers[0].reader, stack.grid, source.classes, units, reach)


def _nearest_to_deposits(
    job: Job, source: ClassMap, is_cover: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, float]:
    """The units nearest to the deposits in cover, and the distance that reaches those deposits."""
    sites, side = source.survey.deposits, shortest_side(source.survey.stack.grid)
    waiting = np.column_stack([sites.rows, sites.columns])[is_cover[source.at_deposits()]]
    nearest, farthest = np.empty(0, np.intp), 0.0
    for cells in SEARCHES:
        if not len(waiting):
            break
        search = _search(source, units, cells * side)
        _, tile = np.unique(waiting // job.tile_shape(search.grid.width, [search]), axis=0, return_inverse=True)
        waiting = waiting[np.argsort(tile.ravel(), kind="stable")]
        batches = np.split(waiting, np.cumsum(np.bincount(tile.ravel()))[:-1])
        keys = np.concatenate(list(job.map(partial(_keys_at, search), batches)))
        reached = keys < search.out_of_reach
        nearest = np.union1d(nearest, units[search.unit(keys[reached])])
        farthest, waiting = search.metres(keys[reached]).max(initial=farthest), waiting[~reached]
    if len(waiting):
        job.warn(f"Left out {counted(len(waiting), 'deposit')} over {number(MAX_REACH * side)} m from every unit.")
    return nearest, math.ceil(farthest / side / SLACK) * side


def _keys_at(search: NearestUnit, cells: np.ndarray) -> np.ndarray:
    corner = cells.min(axis=0)
    _, keys = search.around(Window(*corner.tolist(), *(cells.max(axis=0) - corner + 1).tolist()))
    return keys[tuple((cells - corner).T)]


def _buffer_tile(
    search: NearestUnit, is_cover: np.ndarray, kept: np.ndarray, added: np.ndarray, window: Window
) -> np.ndarray:
    codes, keys = search.around(window)
    result = kept.take(codes, mode="clip")
    buffered = is_cover.take(codes, mode="clip") & (keys < search.out_of_reach)
    result[buffered] = added[search.unit(keys[buffered])]
    return result
