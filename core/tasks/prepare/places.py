"""Where each element was sampled, and its value there."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...drilling.names import FROM_NAMES
from ...errors import InputError
from ...gridding.stacking import STEEPER_THAN_GROUND, are_stacked
from ...raster.crs import crs_name
from ...raster.grid import Grid
from ...raster.job import Job
from ...raster.shapes import POINT, Points
from ...samples.assays import Assays
from ...samples.headings import axis_columns, usual_field
from ...wording import counted, number
from ..samples import Samples
from ..vectors import with_points

MOSTLY_REPEATS = 1.5  # samples to a place: more than duplicates explain, so depths or fractions are being mixed


class Places(NamedTuple):
    """The distinct places where one element was sampled."""

    field: str
    unit: str
    xy: np.ndarray  # in the grid's CRS
    positions: np.ndarray  # in metres
    values: np.ndarray  # the mean value or logarithm at each


def sampled_places(job: Job, samples: Samples, fields: Sequence[str], grid: Grid, log: bool) -> list[Places]:
    features = with_points(job, samples.features)  # if it has none, this says which coordinate is at fault
    shapes = features.shapes()
    if np.any(shapes.dimensions != POINT):
        raise InputError(f"'{features.name}' holds lines or polygons, not points. Run 'Centroids' on it first.")
    points = shapes.points()
    xy = points.on(grid)
    elements = [_places(job, points, xy, samples.assays(field), grid, log) for field in fields]
    # On a section, where y is the elevation, samples down a hole rise by exactly their distance.
    slope = STEEPER_THAN_GROUND if grid.crs else 1.1
    if are_stacked(np.column_stack([*grid.ground(xy), _elevations(samples)[points.owners]]), slope):
        job.warn(
            f"Samples of '{features.name}' lie above one another, as in drill holes, and this plan averages their "
            "different elevations. Filter the layer to one level, or draw a section with 'Drill section'."
        )
    return elements


def _elevations(samples: Samples) -> np.ndarray:
    """From the geometries, or else from a field of elevations or depths. NaN if there is none."""
    elevations, fields = samples.xyz[:, 2], list(samples.features.columns)
    candidates = [fields[index] for index in axis_columns(fields, "z")] + [usual_field(fields, *FROM_NAMES, "depth")]
    for field in filter(None, candidates):
        if not np.any(np.abs(elevations) > 0):
            with suppress(InputError):  # It holds words.
                elevations = samples.numbers(field)
    return elevations


def _places(job: Job, points: Points, xy: np.ndarray, assays: Assays, grid: Grid, log: bool) -> Places:
    """The points of a multipoint share one row of assays."""
    if not assays.sampled.any():
        raise InputError(f"The field '{assays.field}' of '{points.name}' holds no result. {assays.summary()}")
    usable = assays.sampled[points.owners] & np.isfinite(xy).all(axis=1)
    if not usable.any():
        raise InputError(
            f"No sample of '{points.name}' has valid coordinates in {crs_name(points.crs)}. Check its CRS."
        )
    rows = np.asarray(points.owners)[usable]
    if lost := int(assays.sampled.sum()) - len(np.unique(rows)):
        job.warn(f"Left out {counted(lost, 'sample')} of '{points.name}' without valid coordinates.")
    values = _logarithms(job, assays.field, assays.values[rows]) if log else assays.values[rows]
    places, place = np.unique(xy[usable, 0] + 1j * xy[usable, 1], return_inverse=True)
    if len(places) < len(values):
        say = job.warn if len(values) > MOSTLY_REPEATS * len(places) else job.info
        say(f"{counted(len(values), 'sample')} lie at {counted(len(places), 'place')}, and were averaged there.")
    means = np.bincount(place, values) / np.bincount(place)
    xy = np.column_stack([places.real, places.imag])
    return Places(assays.field, assays.unit, xy, np.column_stack(grid.ground(xy)), means)


def _logarithms(job: Job, field: str, values: np.ndarray) -> np.ndarray:
    if values.min() < 0 or values.max() == 0:
        raise InputError(
            f"'{field}' holds {number(values.min())}, which has no logarithm. Interpolate it without logs."
        )
    floor = values[values > 0].min() / 2
    if zeros := int(np.sum(values == 0)):
        job.info(f"For logarithms, {counted(zeros, 'result')} of 0 became {number(floor)}, half the lowest other one.")
    return np.log(np.maximum(values, floor))
