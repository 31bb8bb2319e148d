"""Where each element was sampled, and its value there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...raster.crs import crs_name
from ...raster.features import Features
from ...raster.grid import Grid
from ...raster.job import Job
from ...raster.shapes import POINT, Points
from ...samples.assays import Assays, read_assays
from ...wording import counted, listed, number


class Places(NamedTuple):
    """The distinct places where one element was sampled."""

    field: str
    unit: str
    xy: np.ndarray  # in the grid's CRS
    values: np.ndarray  # the mean value or logarithm at each


def sampled_places(job: Job, samples: Features, fields: Sequence[str], grid: Grid, log: bool) -> list[Places]:
    shapes = samples.shapes()
    if np.any(shapes.dimensions != POINT):
        raise InputError(f"'{samples.name}' holds lines or polygons, not points. Run 'Centroids' on it first.")
    points = shapes.points()
    xy = points.in_crs(grid.crs)
    elements = []
    for field in fields:
        job.check()
        if field not in samples.columns:
            raise InputError(f"'{samples.name}' has no field '{field}'. It has {listed(list(samples.columns))}.")
        assays = read_assays(samples.values[field], field)
        job.info(assays.summary())
        elements.append(_places(job, points, xy, assays, log))
    return elements


def _places(job: Job, points: Points, xy: np.ndarray, assays: Assays, log: bool) -> Places:
    """The points of a multipoint share one row of assays."""
    if not assays.sampled.any():
        raise InputError(f"The field '{assays.field}' of '{points.name}' holds no result. {assays.summary()}")
    usable = assays.sampled[points.owners] & np.isfinite(xy).all(axis=1)
    if not usable.any():
        raise InputError(
            f"No sample of '{points.name}' has valid coordinates in {crs_name(points.crs)}. Check its CRS."
        )
    rows = np.asarray(points.owners)[usable]
    if lost := np.count_nonzero(assays.sampled) - len(np.unique(rows)):
        job.warn(f"Left out {counted(lost, 'sample')} of '{points.name}' without valid coordinates.")
    values = _logarithms(job, assays.field, assays.values[rows]) if log else assays.values[rows]
    places, place = np.unique(xy[usable, 0] + 1j * xy[usable, 1], return_inverse=True)
    if len(places) < len(values):
        job.info(f"{counted(len(values), 'sample')} lie at {counted(len(places), 'place')}, and were averaged there.")
    means = np.bincount(place, values) / np.bincount(place)
    return Places(assays.field, "", np.column_stack([places.real, places.imag]), means)


def _logarithms(job: Job, field: str, values: np.ndarray) -> np.ndarray:
    if values.min() < 0 or values.max() == 0:
        raise InputError(
            f"'{field}' holds {number(values.min())}, which has no logarithm. Interpolate it without logs."
        )
    floor = values[values > 0].min() / 2
    if zeros := int(np.sum(values == 0)):
        job.info(f"For logarithms, {counted(zeros, 'result')} of 0 became {number(floor)}, half the lowest other one.")
    return np.log(np.maximum(values, floor))
