"""Cutting a measurement into named ranges."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...belief.fit import MOST_RANGES, PERCENTILE_CLASSES
from ...counting.binning import Distribution, Ranges
from ...errors import InputError, check_choice
from ...numbers import as_stored, read_numbers
from ...raster.band import Band
from ...raster.evidence import require_measurements
from ...raster.job import Job, working
from ...raster.lineage import edge_unit, inherited
from ...raster.stack import build_stack
from ...raster.survey import Survey, survey_stack
from ...raster.writing import Written
from ...wording import counted, listed, number
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import AreaSource, as_area
from .classmap import class_output, recode, stored_type

METHODS = ("percentile", "equal", "manual")


def classify(
    raster: Raster,
    output: FilePath | None = None,
    *,
    method: str = METHODS[0],
    classes: int = PERCENTILE_CLASSES,
    breaks: Sequence[float] | str = (),
    study_area: AreaSource | None = None,
    band: int = 1,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Cut measurements into ranges, coded 1, 2, 3… and named like '131–155'. Each includes its upper end.

    method: 'percentile' for `classes` ranges of equal area, 'equal' for equal width, or 'manual' to cut at `breaks`.
    breaks: in the raster's unit. Text such as '100, 250, 500' serves too.
    study_area: polygons or a raster. Only this ground is classified, and sets the percentiles.
    """
    breaks = read_numbers(breaks, "break") if isinstance(breaks, str) else breaks
    _check(method, len(breaks) + 1 if len(breaks) else classes, breaks)
    with working(job, steps=2) as job:
        source = as_band(job, raster, band)
        if classes > 1 or method == "manual":  # one class is the ground that any map covers
            require_measurements(source)
        source = source.taken_as("continuous") if source.class_names else source
        survey = survey_stack(job, build_stack(job, continuous=[source], study_area=as_area(job, study_area)))
        ranges = Ranges(np.unique(_edges(source, survey, method, classes, breaks)))
        if method != "manual" and ranges.size < classes:
            fewer = counted(ranges.size, "class", "classes")
            job.info(f"'{source.name}' gives {fewer}, since equal values stay together.")
        names = dict(enumerate(ranges.labels(), 1))
        name = name or f"{source.name} (classes)"
        metadata = inherited([source]) | edge_unit(source)
        result = class_output(destination(output, "classes"), name, names, metadata, ranges)
        return recode(job, survey.stack, ranges, list(names), result)


def _edges(band: Band, survey: Survey, method: str, classes: int, breaks: Sequence[float]) -> np.ndarray:
    low, high = survey.layers[0].low, survey.layers[0].high
    if method == "percentile":
        sample = survey.sample.batch
        return Distribution(sample.layers[0], sample.weights).cutoffs(classes)[:-1]
    if method == "equal":
        return as_stored(np.linspace(low, high, classes + 1)[1:-1], stored_type(band)) if low < high else np.empty(0)
    edges = as_stored(breaks, stored_type(band))
    if not np.any((edges >= low) & (edges < high)):
        raise InputError(
            f"'{band.name}' runs from {number(low)} to {number(high)}, so the breaks "
            f"{listed([number(edge) for edge in breaks])} divide nothing. Check their unit."
        )
    return edges


def _check(method: str, classes: int, breaks: Sequence[float]) -> None:
    check_choice(method, METHODS)
    if method == "manual" and not len(breaks):
        raise InputError("The manual method needs breaks, such as 100, 250, 500.")
    if method != "manual" and len(breaks):
        raise InputError(f"Breaks are given, but the method is {method}. Choose manual, or leave the breaks empty.")
    if not 1 <= classes <= MOST_RANGES:
        raise InputError(f"There would be {classes:,} classes, but there must be from 1 to {MOST_RANGES:,}.")
