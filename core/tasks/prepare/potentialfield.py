"""Derivatives and other transforms of a magnetic or gravity grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...errors import InputError, check_choice
from ...geophysics.potential import LOW_INCLINATION, TRANSFORMS, FieldFilter
from ...raster.band import Band
from ...raster.crs import azimuths
from ...raster.evidence import require_measurements
from ...raster.extent import require_overlap
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.reach import cell_size
from ...raster.stack import Stack, align_bands
from ...raster.wavelengths import MOST_THREADS, TILE, SplitField, block_side
from ...raster.writing import RasterOutput, Written, write_raster, write_tiles
from ...wording import number
from ..rasters import FilePath, Raster, as_band, as_bands, destination

USUAL_HEIGHT = 10  # cells
FEWEST_CELLS = 8  # along a side
MOST_DISTORTION = 2  # the widest cell over the narrowest


def potential_field(
    raster: Raster,
    output: FilePath | None = None,
    *,
    transform: Sequence[str] | str = "vertical_derivative",
    height: float | None = None,
    inclination: float | None = None,
    declination: float | None = None,
    grid: Raster | None = None,
    band: int = 1,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Transform a magnetic or gravity survey, with one band for each transform of the field T as it is given.

    transform: one or several of these, where k is the wavenumber and z points down:
        'reduction_to_pole'    T / (sin I + i cos I cos(azimuth of k − D))², for induced magnetisation
        'vertical_derivative'  ∂T/∂z = |k| T, per metre, positive over a source
        'horizontal_gradient'  √((∂T/∂x)² + (∂T/∂y)²), per metre
        'analytic_signal'      √((∂T/∂x)² + (∂T/∂y)² + (∂T/∂z)²), per metre
        'tilt'                 arctan(vertical derivative / horizontal gradient), in radians
        'upward'               exp(−|k| height) T
    height: in metres above the survey. By default ten cells.
    inclination, declination: I and D of the Earth's field when the survey was flown, in degrees. I is negative in the
        southern hemisphere, and D is clockwise from true north. Below 20° the amplitudes are those of 20°.
    grid: a raster whose cells the result takes. The transforms are made on the survey's own cells first.

    Gaps are filled for the calculation, and are nodata again in the result. The survey is taken to be level.
    Blakely (1995), Potential theory in gravity and magnetic applications, chapter 12.
    """
    transforms = list(dict.fromkeys([transform] if isinstance(transform, str) else transform))
    with working(job, steps=2 if grid is None else 3) as job, job.at_most(MOST_THREADS):
        source = require_measurements(as_band(job, raster, band))
        target = None if grid is None else as_band(job, grid)
        if target is not None:
            require_overlap(source, [target])
        _check_grid(source)
        field_filter = _filter(job, source, transforms, height, inclination, declination)
        # Tiles overlap, so that a compressed file would be decoded four times.
        survey = align_bands(job, [source.unpacked() if block_side(source.grid) > 1 else source])
        field = SplitField.of(job, survey.layers[0], survey.grid, field_filter)
        result = _output(destination(output, "field"), source, field_filter, name)
        tiles = survey.grid.tiles(TILE, TILE)
        if target is None:
            return write_tiles(job, survey.grid, result, field.transformed, tiles)
        temporary = replace(result, path=destination(None, "field"))
        on_survey_cells = write_tiles(job, survey.grid, temporary, field.transformed, tiles)
        aligned = align_bands(job, as_bands(job, on_survey_cells), target)
        return write_raster(job, aligned.grid, result, partial(_resampled, aligned), aligned.sources)


def _check_grid(band: Band) -> None:
    if min(band.width, band.height) < FEWEST_CELLS:
        raise InputError(f"'{band.name}' has {band.width} × {band.height} cells, but needs {FEWEST_CELLS} a side.")
    widths = band.grid.cell_metres[1]
    if widths.max() > MOST_DISTORTION * widths.min():
        raise InputError(
            f"'{band.name}' spans so many latitudes that its cells are from {number(widths.min())} to "
            f"{number(widths.max())} m wide. Clip it to the district, or reproject it."
        )


def _filter(
    job: Job,
    band: Band,
    transforms: list[str],
    height: float | None,
    inclination: float | None,
    declination: float | None,
) -> FieldFilter:
    if not transforms:
        raise InputError(f"Choose at least one transform: {', '.join(TRANSFORMS)}.")
    for transform in transforms:
        check_choice(transform, TRANSFORMS)
    height = USUAL_HEIGHT * cell_size(band.grid) if height is None else height
    if "upward" in transforms:
        if not 0 < height < np.inf:
            raise InputError(f"The height is {number(height)} m, but must be above 0. Fields continue only upward.")
        if height < cell_size(band.grid) / 10:
            job.warn(
                f"A height of {number(height)} m hardly changes '{band.name}'. Check that it is not in kilometres."
            )
    if "reduction_to_pole" not in transforms:
        return FieldFilter(transforms, height)
    if inclination is None or declination is None:
        raise InputError(
            "Reduction to the pole needs the inclination and declination of the Earth's field when the survey was "
            "flown. Take them from the survey's report, or from an IGRF calculator."
        )
    if not (abs(inclination) <= 90 and abs(declination) <= 360):
        raise InputError(
            f"The inclination is {number(inclination)}° and the declination {number(declination)}°, but they must lie "
            "within ±90° and ±360°."
        )
    if abs(inclination) < LOW_INCLINATION:
        job.warn(
            f"At an inclination of {number(inclination)}°, bodies that strike along the field hardly show, and the "
            "reduction to the pole leaves them too weak. Compare it with the analytic signal."
        )
    return FieldFilter(transforms, height, inclination, declination - _grid_north(band.grid))


def _grid_north(grid: Grid) -> float:
    """In degrees clockwise from true north, at the grid's centre."""
    x, y = grid.centres(np.array(grid.height / 2), np.array(grid.width / 2))
    return float(azimuths(np.array([[x, y, x, y + grid.cell_height]]), grid.crs)[0])


def _output(path: str, source: Band, field_filter: FieldFilter, name: str) -> RasterOutput:
    """One transform takes the name as it is, and several put it before their own."""
    titles = {transform: transform.replace("_", " ") for transform in TRANSFORMS}
    titles.update(reduction_to_pole="reduced to the pole", upward=f"continued up {number(field_filter.height)} m")
    units = {"reduction_to_pole": source.unit, "upward": source.unit, "tilt": "rad"}
    transforms, stem = field_filter.transforms, name or source.name
    bands = [name] if name and len(transforms) == 1 else [f"{stem}, {titles[transform]}" for transform in transforms]
    per_metre = f"{source.unit}/m" if source.unit else "per m"
    details = [{"unit": units.get(transform, per_metre)} for transform in transforms]
    return RasterOutput(path, bands, metadata={"name": f"{stem}, transformed"}, band_metadata=details)


def _resampled(bands: Stack, window: Window) -> list[np.ndarray]:
    layers, missing = bands.read_whole(window)
    return [np.where(missing, np.float32(np.nan), cells.values) for cells in layers]
