"""Cutting a measurement into named ranges."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...belief.fit import MOST_RANGES, PERCENTILE_CLASSES
from ...belief.numbers import as_stored
from ...counting.binning import Distribution, Ranges
from ...errors import InputError, check_choice
from ...raster.areas import Area
from ...raster.band import Band
from ...raster.job import Job
from ...raster.lineage import inherited
from ...raster.stack import build_stack
from ...raster.survey import Survey, survey_stack
from ...raster.writing import Written
from ...wording import counted, listed, number
from .classmap import class_output, recode, stored_type

METHODS = ("percentile", "equal", "manual")


def classify(
    job: Job,
    band: Band,
    path: str | Path,
    name: str,
    method: str = METHODS[0],
    classes: int = PERCENTILE_CLASSES,
    breaks: Sequence[float] = (),
    study_area: Area | None = None,
) -> Written:
    """Codes 1, 2, 3… for ranges of equal area, of equal width, or between `breaks`. Each includes its upper end."""
    _check(method, len(breaks) + 1 if len(breaks) else classes, breaks)
    stack = build_stack(job, continuous=[band], study_area=study_area)
    survey = survey_stack(job, stack)
    low, high = survey.layers[0].low, survey.layers[0].high
    if method == "manual":
        edges = as_stored(breaks, stored_type(band))
        if not np.any((edges >= low) & (edges < high)):
            raise InputError(
                f"'{band.name}' runs from {number(low)} to {number(high)}, so the breaks "
                f"{listed([number(edge) for edge in breaks])} divide nothing. Check their unit."
            )
    elif method == "equal":
        edges = as_stored(np.linspace(low, high, classes + 1)[1:-1], stored_type(band)) if low < high else np.empty(0)
    else:
        edges = _percentiles(survey, classes)
    ranges = Ranges(np.unique(edges))
    if method != "manual" and ranges.size < classes:
        job.info(f"'{band.name}' gives {counted(ranges.size, 'class', 'classes')}, since equal values stay together.")
    names = dict(enumerate(ranges.labels(), 1))
    return recode(job, stack, ranges, list(names), class_output(path, name, names, inherited([band]), ranges))


def _check(method: str, classes: int, breaks: Sequence[float]) -> None:
    check_choice(method, METHODS)
    if method == "manual" and not len(breaks):
        raise InputError("The manual method needs breaks, such as 100, 250, 500.")
    if method != "manual" and len(breaks):
        raise InputError(f"Breaks are given, but the method is {method}. Choose manual, or leave the breaks empty.")
    if not 1 <= classes <= MOST_RANGES:
        raise InputError(f"There would be {classes:,} classes, but there must be from 1 to {MOST_RANGES:,}.")


def _percentiles(survey: Survey, classes: int) -> np.ndarray:
    sample = survey.sample.batch
    return Distribution(sample.layers[0], sample.weights).cutoffs(classes)[:-1]
