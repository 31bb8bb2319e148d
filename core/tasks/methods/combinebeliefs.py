"""Combining belief maps by Dempster's rule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...belief.fit import zeroed_by_and
from ...belief.masses import Masses, check_operator, combine
from ...counting.cells import area_where
from ...errors import InputError
from ...raster.align import Reader
from ...raster.band import Band
from ...raster.beliefmaps import MISSING_KM2, BeliefMap, belief_output
from ...raster.costly import tiles_at_cost
from ...raster.grid import Grid, Window
from ...raster.job import Job
from ...raster.stack import MAX_LAYERS, reader_on, working_grid
from ...raster.writing import RasterWriter, Written
from ...wording import number

TOLERANCE = 2e-3  # on the sum of the masses, which other software may have rounded
BYTES_PER_CELL = 56  # three bands in and four out, all Float64
PIECE = 1 << 15  # cells that fit the processor's cache


class Combined(NamedTuple):
    written: Written
    conflict_km2: float


class _Input(NamedTuple):
    name: str
    readers: Sequence[Reader]


def combine_beliefs(job: Job, maps: Sequence[BeliefMap], path: str | Path, name: str, operator: str = "OR") -> Combined:
    """From first to last, on the finest map's grid. A map is wholly uncertain where it has no data.

    The result is nodata where every map is, and where they are in total conflict.
    """
    if not 2 <= len(maps) <= MAX_LAYERS:
        raise InputError(f"Choose from two to {MAX_LAYERS} belief maps to combine, not {len(maps)}.")
    if check_operator(operator) == "OR":  # so that not even rounding depends on the order
        maps = sorted(maps, key=lambda found: (found.name, found.bands[0].file.path))
    firsts = [found.bands[0] for found in maps]
    _check_overlap(firsts)
    grid = working_grid(firsts)
    # Nearest cells, as for classes: a blend of two classes' masses belongs to neither.
    inputs = [_Input(found.name, [reader_on(job, band, grid, True) for band in found.bands]) for found in maps]
    tiles = tiles_at_cost(job, grid, [reader for found in inputs for reader in found.readers], BYTES_PER_CELL)
    areas = np.zeros((len(maps) + 1, 2))
    with RasterWriter(job, grid, belief_output(path, name, firsts), tiles) as writer:
        for window, (bands, part) in zip(tiles, job.map(partial(_combine_tile, grid, inputs, operator), tiles)):
            writer.write(window, bands)
            areas += part * grid.cell_km2
    return Combined(writer.written, _account(job, maps, operator, areas))


def _check_overlap(bands: Sequence[Band]) -> None:
    boxes = np.array([band.grid.bounds_in(bands[0].crs) or [np.nan] * 4 for band in bands])
    for band, box in zip(bands, boxes):
        if np.all((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2]), axis=1).sum() < 2:
            raise InputError(f"'{band.name}' overlaps none of the other belief maps. Check its extent and CRS.")


def _account(job: Job, maps: Sequence[BeliefMap], operator: str, areas: np.ndarray) -> float:
    mapped, conflict = areas[-1]
    for found, (zero, present) in zip(maps, areas):
        unsurveyed = found.bands[0].metadata.get(MISSING_KM2)
        if unsurveyed is None:
            zeroed = {"without belief": zero, "missing": mapped - present}
        else:
            zeroed = {"barren": zero - unsurveyed, "missing": mapped - present + min(unsurveyed, zero)}
        for sentence in zeroed_by_and(found.name, zeroed, mapped) if operator == "AND" else []:
            job.warn(sentence)
    if conflict:
        job.warn(f"On {number(conflict)} km² one map is certain of a deposit and another of none. That is left nodata.")
    return conflict


def _combine_tile(grid: Grid, inputs: Sequence[_Input], operator: str, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """The four bands; then per input the area with Bel 0 and with data, and last the area mapped and in conflict."""
    area = partial(area_where, weights=grid.weights(window))
    bands = np.empty((4, window.height * window.width))
    mapped, areas = np.zeros(bands.shape[1], bool), []
    for index, found in enumerate(inputs):
        masses, present = _read(found, window)
        mapped |= present
        areas.append((area(present & (masses.bel == 0)), area(present)))
        for start in range(0, len(mapped), PIECE):
            piece = slice(start, start + PIECE)
            own = _checked(found.name, Masses(*(mass[piece] for mass in masses)))
            for band, mass in zip(bands, combine(Masses(*bands[:3, piece]), own, operator) if index else own):
                band[piece] = mass
    areas.append((area(mapped), area(np.isnan(bands[0]))))
    np.subtract(1, bands[1], out=bands[3])
    if not mapped.all():
        np.copyto(bands, np.nan, where=~mapped)
    return bands.reshape(4, *window.shape), np.array(areas)


def _read(found: _Input, window: Window) -> tuple[Masses, np.ndarray]:
    bands = [reader.read(window).ravel() for reader in found.readers]
    present = bands[0].present() & bands[1].present() & bands[2].present()
    values = [cells.values.astype(float, copy=False) for cells in bands]
    if not present.all():
        values = [np.where(present, mass, ignorance) for mass, ignorance in zip(values, (0, 0, 1))]
    return Masses(*values), present


def _checked(name: str, masses: Masses) -> Masses:
    total = masses.bel + masses.dis + masses.unc
    lowest = min(mass.min() for mass in masses)
    if lowest < -TOLERANCE or total.min() < 1 - TOLERANCE or total.max() > 1 + TOLERANCE:
        worst = np.argmax(np.maximum(np.abs(total - 1), -np.min(masses, axis=0)))
        bel, dis, unc = (number(mass[worst]) for mass in masses)
        raise InputError(
            f"'{name}' is no belief map: one cell has Bel {bel}, Dis {dis} and Unc {unc}, but each must be from 0 "
            "to 1 and their sum must be 1."
        )
    return masses if lowest >= 0 else Masses(*np.maximum(masses, 0))
