"""Whatever a task is given as features, deposits or an area."""

from __future__ import annotations

import os
from typing import Union

import numpy as np

from ..errors import InputError
from ..raster.areas import Area
from ..raster.band import Band
from ..raster.features import Features
from ..raster.files import holds_raster
from ..raster.job import Job
from ..raster.shapes import Points, Shapes
from ..raster.vectors import read_features
from ..wording import counted, listed
from .rasters import FilePath, as_band

Table = Union[FilePath, Features]  # a path may end in |layername=name
Vector = Union[Table, Shapes]
Deposits = Union[Vector, Points]
AreaSource = Union[Vector, Band]


def as_features(job: Job, source: Table) -> Features:
    if isinstance(source, Features):
        return source
    job.files.protect([os.fspath(source).partition("|")[0]])
    return read_features(os.fspath(source))


def as_shapes(job: Job, source: Vector) -> Shapes:
    if isinstance(source, Shapes):
        return source
    features = as_features(job, source)
    shapes = features.shapes()
    if empty := len(features) - len(set(shapes.owners.tolist())):
        job.warn(f"Left out {counted(empty, 'feature')} of '{shapes.name}' with no geometry.")
    return shapes


def as_deposits(job: Job, source: Deposits, weight_field: str = "") -> Points:
    if isinstance(source, Points):
        return source
    if not weight_field or isinstance(source, Shapes):
        return as_shapes(job, source).points()
    features = as_features(job, source)
    if weight_field not in features.columns:
        raise InputError(f"'{features.name}' has no field '{weight_field}'. It has {listed(list(features.columns))}.")
    points = as_shapes(job, features).points()
    return points._replace(weights=np.array(features.values[weight_field], float)[points.owners])


def as_area(job: Job, source: AreaSource | None) -> Area | None:
    """Polygons or a raster."""
    if source is None:
        return None
    if isinstance(source, (Features, Shapes)):
        return as_shapes(job, source).polygons()
    if isinstance(source, Band) or job.files.pending(os.fspath(source)) or holds_raster(os.fspath(source)):
        return as_band(job, source)
    return as_shapes(job, source).polygons()
