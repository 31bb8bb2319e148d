"""Whatever a task is given as features, deposits or an area."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Protocol, Union

import numpy as np

from ..errors import InputError
from ..raster.areas import Area
from ..raster.band import Band
from ..raster.crs import as_wkt, units_of
from ..raster.features import Features
from ..raster.files import holds_raster
from ..raster.job import Job
from ..raster.shapes import Points, Shapes
from ..raster.vectors import read_features
from ..raster.wkb import points_wkb
from ..samples.assays import read_numbers
from ..samples.headings import coordinate_fields, usual_field
from ..samples.labels import ABSENCE_NAMES, DEPOSIT_NAMES, PRESENCE_NAMES, yes_and_no
from ..samples.summaries import summary_rows
from ..wording import counted, listed, number
from .rasters import FilePath, as_band


class HasFeatures(Protocol):
    """A task's result, such as imported samples or drill holes."""

    @property
    def features(self) -> Features: ...


Table = Union[FilePath, Features, HasFeatures]  # a path may end in |layername=name
Vector = Union[Table, Shapes]
Deposits = Union[Vector, Points]
AreaSource = Union[Vector, Band]

FEW_FIELDS = 6


def as_features(job: Job, source: Table) -> Features:
    if isinstance(source, Features):
        return source
    if not isinstance(source, (str, os.PathLike)):
        return source.features
    job.files.protect([source])
    return replace(read_features(os.fspath(source), job), source=os.fspath(source))


def without_summaries(job: Job, features: Features) -> Features:
    """For a laboratory's table that was read by other means than ours, and so still has its limits and totals."""
    label = next((field for field in features.columns if field != "fid"), "")
    if "set_aside" in features.metadata or features.geometries or features.columns.get(label) is not str:
        return features
    rows = summary_rows(features.values[label])
    if not rows:
        return features
    labels = listed([f"'{features.values[label][row]}'" for row in rows])
    job.info(f"Set aside {counted(len(rows), 'row')} of '{features.name}' with no sample: {labels}.")
    return features.take(np.delete(np.arange(len(features)), rows))


def with_points(job: Job, features: Features, x_field: str = "", y_field: str = "") -> Features:
    """A table with coordinates as points. Those fields that are not chosen are found by their usual names."""
    if bool(x_field) != bool(y_field):
        raise InputError("Points need both coordinates, X_FIELD and Y_FIELD. Give both or neither.")
    if features.geometries is not None and not x_field:
        return features
    fields = list(features.columns)
    planar, degrees = coordinate_fields(fields), coordinate_fields(fields, degrees=True)
    # Longitude and latitude tell their own CRS, so they are better unless another is known.
    usual = planar or degrees if features.crs and units_of(features.crs).kind != "geographic" else degrees or planar
    axes = [features.field_named(field) for field in (x_field, y_field)] if x_field else usual
    if f"{y_field}_coord" in fields:  # it shared its heading with yttrium
        axes[1] = f"{y_field}_coord"
    if not (axes and len(features)):
        return features
    coordinates = np.column_stack([read_numbers(features.values[axis], axis) for axis in axes])
    if not np.isfinite(coordinates).all(axis=1).any():
        raise InputError(f"No row of '{features.name}' has numbers in both '{axes[0]}' and '{axes[1]}'.")
    crs, read = features.crs, f"'{features.name}' was read as points, from '{axes[0]}' and '{axes[1]}'"
    if crs:
        job.info(f"{read}.")
    elif axes == degrees and np.all(np.nanmax(np.abs(coordinates), axis=0) <= (360, 90)):
        crs = as_wkt("EPSG:4326")
        job.info(f"{read}, which are taken to be in WGS 84.")
    else:
        job.warn(
            f"{read}. Its CRS can't be told, so it is taken to be that of the other layers. "
            "'Import samples' and 'Drill holes' let you state it."
        )
    return replace(features, geometries=points_wkb(coordinates), geometry_type="Point", crs=crs)


def as_shapes(job: Job, source: Vector) -> Shapes:
    if isinstance(source, Shapes):
        return source
    features = with_points(job, as_features(job, source))
    shapes = features.shapes()
    if empty := len(features) - np.unique(shapes.owners).size:
        job.warn(f"Left out {counted(empty, 'feature')} of '{shapes.name}' with no geometry.")
    return shapes


def deposit_features(job: Job, source: Table) -> Features:
    """The rows that `as_deposits` reads and its `owners` count: without those that a 0/1 column marks as barren."""
    features = with_points(job, as_features(job, source))
    if re.search("String|Curve(?!Polygon)", features.geometry_type):
        raise InputError(
            f"'{features.name}' holds lines, but deposits are points or polygons. Choose another layer or, if these "
            "are veins, run 'Centroids' on it first."
        )
    flags = {field: answers for field in features.columns if (answers := yes_and_no(features.cells(field)))}
    presence, absence = usual_field(list(flags), *PRESENCE_NAMES), usual_field(list(flags), *ABSENCE_NAMES)
    if presence or absence:
        barren = flags[presence][1] if presence else flags[absence][0]
        said = features.texts(presence or absence)[int(np.argmax(barren))]
        job.warn(
            f"Left out {counted(barren.sum(), 'row')} of '{features.name}' whose '{presence or absence}' is {said}, "
            "which marks them as no deposits. If they are deposits too, rename that field."
        )
        return features.take(~barren)
    if len(flags) == 1 and len(features.columns) <= FEW_FIELDS:
        job.warn(
            f"Every row of '{features.name}' counts as a deposit, though its field '{next(iter(flags))}' parts them "
            "in two. If that tells deposits from barren sites, filter the layer by it."
        )
    return features


def as_deposits(job: Job, source: Deposits, weight_field: str = "", name_field: str = "") -> Points:
    """With `labels` from `name_field`, or from a field with a usual name, and with `weights` if a field is chosen."""
    if isinstance(source, (Points, Shapes)):
        return source if isinstance(source, Points) else source.points()
    features = deposit_features(job, source)
    points = as_shapes(job, features).points()
    texts = [field for field, kind in features.columns.items() if kind is str]
    name_field = name_field or usual_field(texts, *DEPOSIT_NAMES)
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
            f"'{features.name}' has {counted(int(np.sum(~known)), 'deposit')} whose '{field}' is empty or 0. "
            f"Each counts as much as the smallest of the others, {number(weights[known].min())}."
        )
    return np.where(known, weights, weights[known].min())


def as_area(job: Job, source: AreaSource | None) -> Area | None:
    """Polygons or a raster."""
    if source is None:
        return None
    if not isinstance(source, (Band, str, os.PathLike)):
        return as_shapes(job, source).polygons()
    if isinstance(source, Band) or job.files.pending(os.fspath(source)) or holds_raster(os.fspath(source)):
        return as_band(job, source)
    return as_shapes(job, source).polygons()
