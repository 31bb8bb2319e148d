"""The mineralised stretches of drill holes, best first."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...drilling.intervals import SAME_DEPTH, Stretch, find_intercepts, without_overlaps
from ...errors import InputError
from ...raster.features import Features
from ...raster.job import Job, working
from ...raster.wkb import line_ends, line_wkb
from ...samples.assays import Assays
from ...wording import counted, number
from ..result import Result
from ..samples import as_samples
from ..vectors import Table
from .collars import named_holes
from .drilltables import Intervals, grades_and_cutoff

COLUMNS = {
    "rank": int,
    "hole": str,
    **dict.fromkeys(("depth_from", "depth_to", "length", "grade", "grade_len", "peak", "dilution"), float),
    "over_limit": int,
    "element": str,
    "unit": str,
}
PLACE_COLUMNS = dict.fromkeys(("mid_x", "mid_y", "mid_z"), float)


@dataclass(frozen=True)
class Intercepts(Result):
    REPORT = "intercepts"

    job: Job
    features: Features
    assays: Assays
    cutoff: float
    is_threshold: bool  # whether the cut-off was found from the data
    min_length: float
    max_dilution: float
    holes: int  # that have results


def intercepts(
    intervals: Table,
    field: str,
    *,
    cutoff: float | None = None,
    min_length: float = 0,
    max_dilution: float = 0,
    hole_field: str = "",
    from_field: str = "",
    to_field: str = "",
    job: Job | None = None,
) -> Intercepts:
    """Join samples into intercepts, with the grade Σ grade × length ÷ Σ length, ranked by grade times length.

    intervals: the result of `drill_holes`, which gives lines, or a plain table of assays.
    cutoff: the least grade that counts, in the assays' unit. None takes the anomaly threshold, weighted by length.
    min_length: of an intercept, in the depths' unit. Lengths are down the hole, and are not true widths.
    max_dilution: the longest run of waste that an intercept may cross, provided that it still makes the cut-off.

    Core without a result counts as a grade of 0, and core with several as their mean.
    """
    if min(min_length, max_dilution) < 0:
        raise InputError("The least length and the internal dilution can't be negative.")
    with working(job) as job:
        samples = as_samples(job, intervals, with_places=False)
        table = samples.features
        depths = Intervals.of(table, hole_field, from_field, to_field)
        assays, least = grades_and_cutoff(job, samples, depths, field, cutoff)
        if faulty := np.sum(assays.sampled & ~depths.valid):
            job.warn(f"Left out {counted(faulty, 'result')} of '{table.name}' without a hole or a length.")
        # An old method's '<1' says nothing of whether a sample makes a cut-off of 0.3.
        grades = np.where(assays.below_detection & (assays.values >= least), 0, assays.values)
        holes, overlapping = depths.by_hole(assays.sampled), []
        rows: list[dict[str, Any]] = []
        has_lines = "LineString" in table.geometry_type
        for hole in holes:
            job.check()
            core: tuple[np.ndarray, ...] = depths.tops[hole], depths.bottoms[hole], grades[hole]
            if np.any(core[0][1:] < core[1][:-1] - SAME_DEPTH):
                overlapping.append(depths.names[depths.holes[hole[0]]])
                core = without_overlaps(*core)
            stretches = find_intercepts(core[0], core[1], core[2], least, max_dilution)
            long_enough = [stretch for stretch in stretches if stretch.length >= min_length - SAME_DEPTH]
            rows += _rows(long_enough, hole, depths, assays, table if has_lines else None)

        rows.sort(key=lambda row: (-round(row["grade_len"], 9), row["hole"], row["depth_from"]))
        for rank, row in enumerate(rows, 1):
            row["rank"] = rank
        _mention(job, rows, overlapping, assays, least)
        columns = {**COLUMNS, **PLACE_COLUMNS} if has_lines else COLUMNS
        geometry_type, crs = ("LineStringZ", table.crs) if has_lines else ("", "")
        features = Features.of_rows(f"{assays.field} intercepts", columns, rows, geometry_type, crs)
        return Intercepts(job, features, assays, least, cutoff is None, min_length, max_dilution, len(holes))


def _rows(
    stretches: list[Stretch], hole: np.ndarray, depths: Intervals, assays: Assays, lines: Features | None
) -> Iterator[dict[str, Any]]:
    """`hole` is the rows of one hole, from the top down."""
    tops, bottoms, values = depths.tops[hole], depths.bottoms[hole], assays.values[hole]
    is_over = assays.take(hole).above_limit
    if lines is not None and lines.geometries and stretches:
        ends, first = np.unique([tops, bottoms], return_index=True)
        vertices = np.concatenate(line_ends([lines.geometries[row] for row in hole.tolist()]))[first]
    for stretch in stretches:
        inside = (tops < stretch.bottom - SAME_DEPTH / 2) & (bottoms > stretch.top + SAME_DEPTH / 2)
        row = {
            "hole": depths.names[depths.holes[hole[0]]],
            "depth_from": stretch.top,
            "depth_to": stretch.bottom,
            "length": round(stretch.length, 9),
            "grade": stretch.grade,
            "grade_len": stretch.metal,
            "peak": values[inside].max(initial=stretch.grade),
            "dilution": round(stretch.waste, 9),
            "over_limit": int(is_over[inside].sum()),
            "element": assays.field,
            "unit": assays.unit,
        }
        if lines is not None:
            middle = [np.interp((stretch.top + stretch.bottom) / 2, ends, axis) for axis in vertices.T]
            path = vertices[(ends >= stretch.top) & (ends <= stretch.bottom)]
            row |= {**dict(zip(PLACE_COLUMNS, middle)), "geometry": line_wkb(path) if np.isfinite(path).all() else None}
        yield row


def _mention(job: Job, rows: list[dict[str, Any]], overlapping: list[str], assays: Assays, cutoff: float) -> None:
    if overlapping:
        job.warn(f"Samples overlap in {named_holes(overlapping)}. Core with several results has their mean.")
    if capped := sum(row["over_limit"] > 0 for row in rows):
        job.warn(f"The grade is a minimum in {counted(capped, 'intercept')} with a result above the upper limit.")
    if not rows:
        job.warn(
            f"There is no intercept of that length at a cut-off of {number(cutoff)}. The highest result for "
            f"{assays.field} is {number(np.nanmax(assays.values))}; the cut-off must be in the same unit."
        )
