"""A laboratory's file as points or a table, with a numeric field for each element."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...raster.crs import as_wkt
from ...raster.features import Features
from ...raster.job import Job, working
from ...raster.tables import is_table_file, read_table
from ...samples.assay_text import Kind
from ...samples.assays import Assays
from ...samples.controls import HOLE_NAMES
from ...samples.headings import coordinate_columns, distinct_names, element_of, usual_field
from ...samples.steps import BATCH_NAMES, Step, steps_between_batches, steps_in_order
from ...wording import counted, listed, number
from ..rasters import FilePath
from ..result import Result
from ..samples import Samples, as_samples, with_assays
from ..vectors import as_features, with_points

MOST_STEPS_NAMED = 8


@dataclass(frozen=True)
class ImportedSamples(Result):
    """Serves wherever a table of samples does."""

    REPORT = "imported"

    job: Job
    features: Features
    source: Samples  # as it was read
    assays: Mapping[str, Assays]  # by their field in `features`; without blanks, standards and duplicates
    steps: Mapping[str, list[Step]]


def import_samples(
    path: FilePath,
    *,
    x_field: str = "",
    y_field: str = "",
    crs: str = "",
    sheet: str = "",
    encoding: str = "",
    job: Job | None = None,
) -> ImportedSamples:
    """Read a CSV file or a workbook as the laboratory sent it.

    x_field, y_field: the coordinates' headings, if they have no usual names. Without coordinates the result is a table.
    crs: theirs, such as 'EPSG:28350'.
    sheet: the one to read. Empty joins all that have like columns.
    encoding: of a text file that is not UTF-8, such as 'Windows-1252'.

    Each element's field is named by its symbol. A result below detection is half the limit, and one above the upper
    limit is that limit; `Cu_lim` then holds '<0.5' or '>10000'. `Cu_unit` holds the unit, and `qaqc` marks blanks,
    standards and duplicates. The other tasks read all three.
    """
    with working(job) as job:
        if is_table_file(os.fspath(path)):
            job.files.protect([os.fspath(path)])
            table = replace(read_table(job, os.fspath(path), sheet, encoding, strict=True), source=os.fspath(path))
        else:
            table = as_features(job, path)
        table = with_points(job, replace(table, crs=as_wkt(crs) or table.crs), x_field, y_field)
        samples = as_samples(job, table)
        chosen = [table.field_named(field) for field in (x_field, y_field) if field]
        fields = [field for field in samples.elements() if field not in chosen]
        if not fields:
            job.warn(
                f"No column of '{Path(path).name}' is named after an element, as 'Cu' or 'Au_ppb' are. "
                f"It has {listed(list(table.columns), 12)}, which were kept as they are."
            )
        names = _names(samples.features, fields)
        assays = {names[field]: samples.assays(field) for field in fields}
        steps = _find_steps(job, samples, assays)
        features = with_assays(samples, fields, names)
        if features.geometries is not None and (unplaced := features.geometries.count(None)):
            job.warn(f"Kept {counted(unplaced, 'row')} without coordinates, and so without a point.")
        return ImportedSamples(job, features, samples, assays, steps)


def _names(table: Features, elements: list[str]) -> dict[str, str]:
    """What each column will be called. A plain 'Au' keeps that name, even after 'Au repeat'."""
    elements = sorted(elements, key=lambda field: bool(usual_field([field], r".*(rep|rpt|dup|check).*")))
    others = [field for field in table.columns if field not in elements]
    axes = coordinate_columns(others)
    northing = len(elements) + axes[1] if axes else None
    return dict(zip([*elements, *others], distinct_names([*map(element_of, elements), *others], northing)))


def _find_steps(job: Job, samples: Samples, assays: Mapping[str, Assays]) -> dict[str, list[Step]]:
    table = samples.features
    batch_field = usual_field(list(table.columns), *BATCH_NAMES)
    batches = table.texts(batch_field) if batch_field else []
    order = {batch: index for index, batch in enumerate(dict.fromkeys(batches))}
    # Down a hole, the level steps wherever it enters ore.
    is_drilling = bool(usual_field(list(table.columns), *HOLE_NAMES))
    steps = {}
    for name, results in assays.items():
        job.check()
        values = np.where(results.kinds == Kind.MEASURED, results.values, np.nan)
        between = steps_between_batches(values, np.array([order[batch] for batch in batches])) if batches else []
        steps[name] = between or ([] if is_drilling else steps_in_order(values))
    named = sorted(((name, step) for name in steps for step in steps[name]), key=lambda pair: -pair[1].factor)
    for name, step in named[:MOST_STEPS_NAMED]:
        batch = f" ({batch_field} '{batches[step.row]}')" if batches else ""
        job.warn(
            f"The level of {name} {'drops' if step.after < step.before else 'rises'} {number(step.factor, 2)}-fold "
            f"from row {step.row + 1:,} of the samples{batch}: its median goes from {number(step.before, 3)} to "
            f"{number(step.after, 3)}. Unless the geology changes there, check that batch for another unit or method, "
            "or for shifted columns."
        )
    if len(named) > MOST_STEPS_NAMED:
        job.warn(f"The report lists {counted(len(named) - MOST_STEPS_NAMED, 'smaller step')} in level.")
    return {name: element_steps for name, element_steps in steps.items() if element_steps}
