"""Extending mapped units beneath cover, as classes of their own (Carranza et al., 2008, section 4.3)."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...raster.band import Band
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.lineage import inherited
from ...raster.shapes import Points
from ...raster.writing import Written, write_raster
from ...wording import counted, listed, number
from .classmap import ClassMap, class_output, read_classes
from .nearestunit import MAX_REACH, SLACK, NearestUnit, shortest_side

SEARCHES = (8, 32, 128, MAX_REACH)  # cells around a deposit, each for those that the last left without a unit


class Buffered(NamedTuple):
    written: Written
    distance: float  # metres


def buffer_classes(
    job: Job,
    band: Band,
    path: str | Path,
    name: str,
    cover: str,
    classes: str = "",
    distance: float | None = None,
    deposits: Points | None = None,
) -> Buffered:
    """Cover within `distance` metres of one of `classes` becomes the class 'NAME buffer' of the nearest.

    `cover` and `classes` list names or codes. Deposits propose what is left out: the units that host one or lie nearest
    to one in cover, and the whole number of cells that reaches them all. Without deposits, every unit is buffered.
    """
    deposits = None if classes and distance is not None else deposits
    _check(band, cover, distance, deposits)
    source = read_classes(job, band, deposits)
    is_cover, units = _choose(source, cover, classes)
    if deposits is not None:
        nearest, reach = _nearest_to_deposits(job, source, is_cover, units)
        units = units if classes else np.union1d(units[source.deposit_counts()[units] > 0], nearest)
        distance = reach if distance is None else distance

    labels, codes = source.classes.labels(), [row["class"] for row in source.classes.describe()]
    buffers = {code: f"{labels[unit]} buffer" for code, unit in enumerate(units, max(codes) + 1) if distance}
    if buffers:
        job.info(f"Buffered {listed([labels[unit] for unit in units], 25)} by {number(distance or 0)} m.")
    else:
        job.warn(f"No deposit lies in the cover of '{band.name}' within reach of a unit, so nothing was buffered.")
    output = class_output(path, name, {**dict(zip(codes, labels)), **buffers}, inherited([band], deposits is not None))
    search = _search(source, units[: len(buffers)], distance or 0)
    kept, added = np.array([*codes, output.nodata], output.dtype), np.array(list(buffers), output.dtype)
    task = partial(_buffer_tile, search, is_cover, kept, added)
    return Buffered(write_raster(job, search.grid, output, task, [search.reader, search]), distance or 0)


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
    own, keys = search.around(window)
    result = kept.take(own, mode="clip")
    buffered = is_cover.take(own, mode="clip") & (keys < search.out_of_reach)
    result[buffered] = added[search.unit(keys[buffered])]
    return result
