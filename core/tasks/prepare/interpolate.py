"""Samples as a raster on the study grid."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from ...errors import InputError, check_choice
from ...gridding.coverage import SampledGround, sampled_ground
from ...gridding.variogram import MODELS, Variogram
from ...raster.areas import footprint
from ...raster.costly import tiles_at_cost
from ...raster.crs import crs_name
from ...raster.features import Features
from ...raster.grid import Grid
from ...raster.job import Job, working
from ...raster.reach import cell_size, require_reach
from ...raster.writing import RasterOutput, RasterWriter, Written, write_pass
from ...wording import number
from ..anomalies.fields import fields_named
from ..rasters import FilePath, Raster, as_band, destination
from ..result import Result
from ..samples import as_samples
from ..vectors import Table
from .estimators import Estimators, Gridding
from .places import Places, sampled_places
from .surfaces import Gridder, Surface, sharing_weights

METHODS = ("idw", "kriging")
VARIOGRAMS = ("auto", *MODELS)
BYTES_PER_VALUE = 16  # of a tile, while it is worked out


@dataclass(frozen=True)
class Interpolated(Result):
    """Serves wherever a raster's path does."""

    REPORT = "interpolation"

    job: Job
    written: Written
    deviations: Written | None
    elements: Sequence[Estimators]
    method: str
    log: bool

    def __fspath__(self) -> str:
        return self.written.path

    @property
    def rmse(self) -> float:
        """The first field's leave-one-out error, in its unit or as a natural logarithm."""
        return self.elements[0].error(self.elements[0].by(self.method))


def interpolate(
    samples: Table,
    grid: Raster,
    output: FilePath | None = None,
    *,
    fields: str | Sequence[str],
    method: str = "idw",
    max_distance: float | None = None,
    log: bool = False,
    power: float = 2,
    neighbours: int = 12,
    variogram: Variogram | str = "auto",
    anisotropy: bool = False,
    std: FilePath | None = None,
    name: str | Sequence[str] = "",
    job: Job | None = None,
) -> Interpolated:
    """Grid points, with one band for each of `fields`. Samples at one spot are averaged first.

    method: 'idw' for inverse distance, Σ value/dᵖ ÷ Σ 1/dᵖ with p = `power`; or 'kriging' for ordinary kriging.
    max_distance: in metres; cells with no sample this near are nodata. None gives each sample 1.5 times the spacing
        in its part of the survey.
    log: interpolate logarithms, which gives a geometric mean, still in the assays' unit.
    neighbours: how many of the nearest samples each cell uses.
    variogram: your own `Variogram`, or the model to fit: 'spherical', 'exponential', or 'auto' for the better.
    anisotropy: fit a range that depends on direction.
    std: where to write kriging's standard deviation, if anywhere. With `log` it is that of the natural logarithm.
    name: of the band, or what goes before each field's name; or a name for each field.
    """
    _check_options(method, variogram, anisotropy, std)
    with working(job) as job:
        band, table = as_band(job, grid), as_samples(job, samples)
        cells, mask, fields = band.grid, footprint(band), fields_named(table.features, fields)
        if not fields:
            raise InputError("There is nothing to interpolate. Choose at least one field for the elements.")
        if max_distance is not None:
            require_reach(cells, max_distance, "The maximum distance")
        if isinstance(variogram, Variogram) and len(fields) > 1:
            job.warn("The same variogram is used for every element. Run each alone to give it its own.")
        places = sampled_places(job, table, fields, cells, log)
        grounds = _sampled_ground(job, places, cells, max_distance)
        elements, surfaces = [], []
        for band_index, (element, ground) in enumerate(zip(places, grounds)):
            job.check()
            _require_near_grid(table.features, element, cells, ground.longest)
            elements.append(
                Estimators(element, cells, ground.longest, Gridding(power, neighbours, variogram, anisotropy))
            )
            limit = None if max_distance and method == "idw" else ground
            surfaces.append(Surface(elements[-1].by(method), limit, [band_index]))
            if method == "kriging":
                job.info(f"The variogram of {element.field} is {elements[-1].kriging.variogram}.")

        names = _band_names(name, fields)
        units = [{"unit": element.unit} if element.unit else {} for element in places]
        outputs = [RasterOutput(destination(output, "interpolated"), names, band_metadata=units)]
        if std:
            names = [f"Standard deviation of {'ln ' if log else ''}{name}" for name in names]
            outputs.append(RasterOutput(os.fspath(std), names, band_metadata=() if log else units))
        if method == "idw":
            surfaces = sharing_weights(surfaces)
        # Where there is a sample to every cell, each cell costs a search of its own.
        density = min(len(table.features) / (cells.width * cells.height), 1)
        cost = len(surfaces) * neighbours * (2 + 30 * density if method == "idw" else neighbours)
        cost = max(cost, BYTES_PER_VALUE * len(fields))
        written = _write(job, Gridder(cells, mask, surfaces, log, bool(std)), outputs, cost)
        return Interpolated(job, written[0], written[1] if std else None, elements, method, log)


def _check_options(method: str, variogram: Variogram | str, anisotropy: bool, std: FilePath | None) -> None:
    check_choice(method, METHODS)
    if isinstance(variogram, str):
        check_choice(variogram, VARIOGRAMS)
    elif anisotropy:
        raise InputError("Anisotropy is not fitted to your own variogram. Give its azimuth and ratio, or clear it.")
    if method == "idw" and (std or anisotropy or isinstance(variogram, Variogram)):
        raise InputError("Only kriging has a standard deviation, a variogram and anisotropy. Choose that method.")


def _band_names(name: str | Sequence[str], fields: Sequence[str]) -> list[str]:
    if not isinstance(name, str):
        return list(name)
    return [name] if name and len(fields) == 1 else [f"{name} {field}".strip() for field in fields]


def _write(job: Job, gridder: Gridder, outputs: Sequence[RasterOutput], cost: float) -> list[Written]:
    tiles = tiles_at_cost(job, gridder.grid, [gridder.mask], cost)
    with ExitStack() as files:
        writers = [files.enter_context(RasterWriter(job, gridder.grid, output, tiles)) for output in outputs]
        for _ in write_pass(job, writers, gridder.tile, tiles):
            pass
    return [writer.written for writer in writers]


def _sampled_ground(job: Job, elements: Sequence[Places], grid: Grid, reach: float | None) -> list[SampledGround]:
    """Elements that were assayed at the same places share theirs."""
    by_places = {element.xy.tobytes(): element for element in elements}
    grounds = {
        key: SampledGround.of(element.positions, np.full(len(element.xy), reach))
        if reach
        else _by_spacing(job, element, grid)
        for key, element in by_places.items()
    }
    return [grounds[element.xy.tobytes()] for element in elements]


def _by_spacing(job: Job, places: Places, grid: Grid) -> SampledGround:
    job.check()
    ground = sampled_ground(places.xy, grid.ground, cell_size(grid))
    if ground is None:
        raise InputError(
            f"The samples of '{places.field}' lie in one line, so they show no spacing. Give a maximum distance."
        )
    shortest, longest = number(ground.radii.min(), 2), number(ground.longest, 2)
    reach = shortest if shortest == longest else f"from {shortest} to {longest}"
    job.info(f"A sample reaches {reach} m, by the local spacing. Cells that none reaches are nodata.")
    return ground


def _require_near_grid(samples: Features, places: Places, grid: Grid, reach: float) -> None:
    margin = [math.ceil(reach / float(sizes.min())) for sizes in grid.cell_metres]
    left, bottom, right, top = grid.bounds(grid.whole.grown(*margin))
    if not np.all((places.xy >= [left, bottom]) & (places.xy <= [right, top]), axis=1).any():
        raise InputError(
            f"No sample of '{samples.name}' ({crs_name(samples.crs)}) lies within {number(reach)} m of the grid "
            f"({crs_name(grid.crs)}). Check the CRS of both, and that X and Y are not swapped."
        )
