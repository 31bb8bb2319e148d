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
from ..samples.assays import read_numbers
from ..samples.headings import usual_field
from ..wording import counted, number
from .rasters import FilePath, as_band

Table = Union[FilePath, Features]  # a path may end in |layername=name
Vector = Union[Table, Shapes]
Deposits = Union[Vector, Points]
AreaSource = Union[Vector, Band]

DEPOSIT_NAMES = (
    r"(deposit|dep|mine|site|occurrence|occ|prospect|showing|minocc)(name|nam|nm)",
    r"name|nombre|nome?|title|shortname|label",
    r"deposit|mine|site|occurrence|prospect|showing",
)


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


def as_deposits(job: Job, source: Deposits, weight_field: str = "", name_field: str = "") -> Points:
    """With `labels` from `name_field`, or from a field with a usual name, and with `weights` if a field is chosen."""
    if isinstance(source, (Points, Shapes)):
        return source if isinstance(source, Points) else source.points()
    features = as_features(job, source)
    points = as_shapes(job, features).points()
    name_field = name_field or usual_field(list(features.columns), *DEPOSIT_NAMES)
    if name_field:
        names = features.texts(name_field)
        points = points._replace(labels=[names[owner] for owner in np.asarray(points.owners).tolist()])
    if weight_field:
        points = points._replace(weights=_weights(job, features, weight_field)[points.owners])
    return points


def _weights(job: Job, features: Features, field: str) -> np.ndarray:
    """All above 0. An occurrence without a size is seldom a large one, so it counts as the smallest."""
    field = features.field_named(field)
    weights = read_numbers(features.values[field], field)
    if np.any(weights < 0):
        row = int(np.argmax(weights < 0))
        raise InputError(
            f"'{features.name}', field '{field}', row {row + 1}: a weight can't be negative, but is {weights[row]:g}. "
            "Leave the cell empty where the size is unknown."
        )
    known = weights > 0
    if not known.any():
        raise InputError(f"Field '{field}' of '{features.name}' has no number above 0. Choose another for the weights.")
    if not known.all():
        job.warn(
            f"'{features.name}' has {counted(np.sum(~known), 'deposit')} whose '{field}' is empty or 0. "
            f"Each counts as much as the smallest of the others, {number(weights[known].min())}."
        )
    return np.where(known, weights, weights[known].min())


def as_area(job: Job, source: AreaSource | None) -> Area | None:
    """Polygons or a raster."""
    if source is None:
        return None
    if isinstance(source, (Features, Shapes)):
        return as_shapes(job, source).polygons()
    if isinstance(source, Band) or job.files.pending(os.fspath(source)) or holds_raster(os.fspath(source)):
        return as_band(job, source)
    return as_shapes(job, source).polygons()
