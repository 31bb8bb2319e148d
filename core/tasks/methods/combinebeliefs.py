"""Combining belief maps by Dempster's rule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...belief.fit import zeroed_by_and
from ...belief.masses import Masses, check_operator, combine, joined_name
from ...belief.model import MISSING_KM2, BeliefModel
from ...counting.cells import area_where
from ...errors import InputError
from ...raster.align import Reader
from ...raster.beliefmaps import BeliefMap
from ...raster.costly import tiles_at_cost
from ...raster.evidence import check_layer_count
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.prediction import map_output
from ...raster.stack import reader_on, require_overlap, working_grid
from ...raster.writing import RasterWriter, Written, write_pass
from ...wording import number
from ..origin import Origin, mark, part_of, record_origin
from ..rasters import FilePath, Rasters, as_bands, destination

TOLERANCE = 2e-3  # on the sum of the masses, which other software may have rounded
BYTES_PER_CELL = 56  # three bands in and four out, all Float64
PIECE = 1 << 15  # cells that fit the processor's cache


class CombinedBeliefs(NamedTuple):
    """It serves wherever a raster's path does."""

    raster: Written
    conflict_km2: float

    def __fspath__(self) -> str:
        return self.raster.path


class _Input(NamedTuple):
    name: str
    readers: Sequence[Reader]


def combine_beliefs(
    maps: Sequence[Rasters],
    output: FilePath | None = None,
    *,
    operator: str = "OR",
    name: str = "",
    job: Job | None = None,
) -> CombinedBeliefs:
    """Join belief maps by Dempster's rule, from first to last, on the finest map's grid.

    operator: 'OR' where either piece of evidence is enough, or 'AND' where both are needed.

    A map is wholly uncertain where it has no data. The result is nodata where every map is, and in total conflict.
    """
    if len(maps) < 2:
        raise InputError(f"Choose at least two belief maps to combine, not {len(maps)}.")
    check_layer_count(len(maps))
    with working(job) as job:
        belief_maps = [BeliefMap.of(as_bands(job, raster)) for raster in maps]
        if check_operator(operator) == "OR":  # so that not even rounding depends on the order
            belief_maps.sort(key=lambda belief_map: (belief_map.name, belief_map.bands[0].file.path))
        name = name or joined_name([belief_map.name for belief_map in belief_maps], operator)
        return _combine(job, belief_maps, destination(output, "belief"), name, operator)


def _combine(job: Job, maps: Sequence[BeliefMap], path: str, name: str, operator: str) -> CombinedBeliefs:
    firsts = [source.bands[0] for source in maps]
    for band in firsts:
        require_overlap(band, [other for other in firsts if other is not band])
    grid = working_grid(firsts)
    # Nearest cells, as for classes: a blend of two classes' masses belongs to neither.
    inputs = [_Input(source.name, [reader_on(job, band, grid, True) for band in source.bands]) for source in maps]
    tiles = tiles_at_cost(job, grid, [reader for source in inputs for reader in source.readers], BYTES_PER_CELL)
    areas = np.zeros((len(maps) + 1, 2))
    with RasterWriter(job, grid, map_output(path, BeliefModel, name, firsts, **mark(path)), tiles) as writer:
        for part in write_pass(job, [writer], partial(_combine_tile, grid, inputs, operator), tiles):
            areas += part * grid.cell_km2
    parts = [part_of(job, *source) for source in maps]
    record_origin(job, path, Origin(rule={"kind": "belief", "operator": operator}, parts=parts))
    return CombinedBeliefs(writer.written, _account(job, maps, operator, areas))


def _account(job: Job, maps: Sequence[BeliefMap], operator: str, areas: np.ndarray) -> float:
    mapped, conflict = areas[-1]
    for source, (zero, present) in zip(maps, areas):
        unsurveyed = source.bands[0].metadata.get(MISSING_KM2)
        if unsurveyed is None:
            zeroed = {"without belief": zero, "missing": mapped - present}
        else:
            zeroed = {"barren": zero - unsurveyed, "missing": mapped - present + min(unsurveyed, zero)}
        for sentence in zeroed_by_and(source.name, zeroed, mapped) if operator == "AND" else []:
            job.warn(sentence)
    if conflict:
        job.warn(f"On {number(conflict)} km² one map is certain of a deposit and another of none. That is left nodata.")
    return conflict


def _combine_tile(
    grid: Grid, inputs: Sequence[_Input], operator: str, window: Window
) -> tuple[list[np.ndarray], np.ndarray]:
    """The four bands; then per input the area with Bel 0 and with data, and last the area mapped and in conflict."""
    area = partial(area_where, weights=grid.weights(window))
    bands = np.empty((4, window.height * window.width))
    mapped, areas = np.zeros(bands.shape[1], bool), []
    for index, source in enumerate(inputs):
        masses, present = _read(source, window)
        mapped |= present
        areas.append((area(present & (masses.bel == 0)), area(present)))
        for start in range(0, len(mapped), PIECE):
            piece = slice(start, start + PIECE)
            part = _checked(source.name, Masses(*(mass[piece] for mass in masses)))
            for band, mass in zip(bands, combine(Masses(*bands[:3, piece]), part, operator) if index else part):
                band[piece] = mass
    areas.append((area(mapped), area(np.isnan(bands[0]))))
    np.subtract(1, bands[1], out=bands[3])
    if not mapped.all():
        np.copyto(bands, np.nan, where=~mapped)
    return [bands.reshape(4, *window.shape)], np.array(areas)


def _read(source: _Input, window: Window) -> tuple[Masses, np.ndarray]:
    bands = [reader.read(window).ravel() for reader in source.readers]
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
