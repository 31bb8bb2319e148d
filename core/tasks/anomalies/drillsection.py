"""Drill holes near a line, projected onto a vertical section."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace

import numpy as np

from ...drilling.section import along_intervals, gridded, line_through, projected, usual_spacing
from ...errors import InputError
from ...raster.crs import units_of
from ...raster.features import Features
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.shapes import LINE
from ...raster.wkb import line_ends, points_wkb
from ...raster.writing import RasterOutput, Written, write_tiles
from ...samples.assays import Assays
from ...wording import counted, number
from ..rasters import FilePath
from ..result import Result
from ..samples import as_samples
from ..vectors import Table, Vector, as_shapes
from .drilltables import Intervals, grades_and_cutoff

CELLS = 100_000  # about, in the section's grid
REACH = 0.75  # of the wider gaps between holes


@dataclass(frozen=True)
class Section(Result):
    """Places on the section are rows of the distance along it and the elevation."""

    REPORT = "section"

    job: Job
    features: Features  # a point for each interval near the line
    assays: Assays  # of those intervals
    anomalous: np.ndarray
    cutoff: float
    is_threshold: bool
    starts: np.ndarray  # of those intervals, on the section
    ends: np.ndarray
    traces: dict[str, np.ndarray]  # by hole, from the top down
    line: np.ndarray  # in plan
    width: float
    plan: np.ndarray  # the top of every hole
    grid: Grid
    grades: np.ndarray  # on the grid
    written: Written | None


def drill_section(
    intervals: Table,
    field: str,
    line: Vector | None = None,
    output: FilePath | None = None,
    *,
    width: float | None = None,
    cutoff: float | None = None,
    job: Job | None = None,
) -> Section:
    """Project intervals at right angles onto a vertical section, and grid their grades by inverse distance.

    intervals: the result of `drill_holes`.
    line: one line in plan, which may bend. None passes through the hole with the most grade times length above the
        cut-off, the way the holes were drilled.
    output: a raster for the gridded grades.
    width: how far to either side intervals are taken from, in the unit of their coordinates. None is half the usual
        distance between holes.
    cutoff: the least grade that is anomalous. None takes the anomaly threshold of all the holes, weighted by length.

    The results have no CRS: x is the distance along the line, and y the elevation.
    """
    if width is not None and not width > 0:
        raise InputError(f"The distance to either side of the line must be above 0, but is {width:g}.")
    with working(job) as job:
        samples = as_samples(job, intervals, with_places=False)
        table = samples.features
        starts, ends = line_ends(table.geometries or [None] * len(table))
        if np.isnan(starts[:, 2]).all() or units_of(table.crs).kind == "geographic":
            raise InputError(f"'{table.name}' has no 3-D lines in a projected CRS. Give the result of 'Drill holes'.")
        depths = Intervals.of(table)
        assays, least = grades_and_cutoff(job, samples, depths, field, cutoff)
        holes = depths.by_hole(np.isfinite(starts + ends).all(axis=1) & (samples.controls == ""))
        tops, toes = starts[[rows[0] for rows in holes]], ends[[rows[-1] for rows in holes]]
        middles, is_anomalous = (starts + ends) / 2, (assays.values >= least) & ~assays.below_detection

        width = width or _usual_width(tops, toes)
        if line is None:
            counted_in = is_anomalous if is_anomalous.any() else assays.sampled
            metal = np.where(counted_in, np.abs(assays.values) * (depths.bottoms - depths.tops) + 1e-12, 0)
            best = max(holes, key=lambda rows: metal[rows].sum())
            vertices = line_through(np.average(middles[best, :2], axis=0, weights=metal[best]), tops, toes, width)
            vertices = _across_holes(vertices, np.concatenate([starts, ends])[:, :2], width)
        else:
            vertices = _vertices(job, line, table.crs)
        along, offsets = projected(vertices, middles[:, :2])
        length = np.hypot(*np.diff(vertices, axis=0).T).sum()
        is_near = (np.abs(offsets) <= width) & (along >= -1e-6) & (along <= length + 1e-6)
        if not np.any(is_near & assays.sampled & depths.valid):
            raise InputError(
                f"No result for {assays.field} lies within {number(width)} of the line, between its ends. "
                "Widen the section or move the line, and check its CRS."
            )

        holes = [rows[is_near[rows]] for rows in holes if is_near[rows].any()]
        near = np.concatenate(holes)
        job.info(f"The section is {number(length)} long, and has {counted(len(holes), 'hole')} within {number(width)}.")
        first, last = (np.column_stack([projected(vertices, xyz[near, :2])[0], xyz[near, 2]]) for xyz in (starts, ends))
        parts = np.split(np.stack([first, last], axis=1), np.cumsum([len(rows) for rows in holes])[:-1])
        traces = {depths.names[depths.holes[rows[0]]]: part.reshape(-1, 2) for rows, part in zip(holes, parts)}
        grid, grades = _grid_grades(first, last, assays.values[near], list(traces.values()))
        written = None
        if output is not None:
            written = _write(job, grid, grades, RasterOutput(os.fspath(output), [assays.field]))
        places = np.column_stack([along[near], middles[near, 2]])
        return Section(
            job=job,
            features=_points(table.take(near), places, offsets[near], assays.sampled[near], is_anomalous[near]),
            assays=assays.take(near),
            anomalous=is_anomalous[near],
            cutoff=least,
            is_threshold=cutoff is None,
            starts=first,
            ends=last,
            traces=traces,
            line=vertices,
            width=width,
            plan=tops[:, :2],
            grid=grid,
            grades=grades,
            written=written,
        )


def _usual_width(tops: np.ndarray, toes: np.ndarray) -> float:
    """A single hole, or a fan from one collar, has no spacing and is shown whole."""
    lengths, spacing = np.linalg.norm(toes - tops, axis=1), usual_spacing(tops[:, :2])
    return float(lengths.max() if math.isnan(spacing) else max(spacing / 2, np.median(lengths) / 20))


def _points(
    table: Features, places: np.ndarray, offsets: np.ndarray, sampled: np.ndarray, anomalous: np.ndarray
) -> Features:
    tiers = np.full(len(table), None)
    tiers[sampled], tiers[anomalous] = "background", "anomalous"
    numbers = {"along": places[:, 0], "elevation": places[:, 1], "offset": offsets}
    points = replace(table, name="Section", geometries=points_wkb(places), geometry_type="Point", crs="")
    return points.with_columns({**dict.fromkeys(numbers, float), "tier": str}, {**numbers, "tier": tiers.tolist()})


def _vertices(job: Job, line: Vector, crs: str) -> np.ndarray:
    shapes = as_shapes(job, line).in_crs(crs)
    if len(shapes.parts) != 1 or shapes.dimensions[0] != LINE:
        raise InputError(
            f"A section needs one line, but '{shapes.name}' has {counted(len(shapes.parts), 'shape')}. "
            "Select one line, and tick 'Selected features only'."
        )
    vertices = shapes.paths()[0]
    vertices = vertices[np.append(True, np.diff(vertices, axis=0).any(axis=1))]
    if len(vertices) < 2:
        raise InputError(f"The line of '{shapes.name}' has no length. Draw it again.")
    return vertices


def _across_holes(line: np.ndarray, xy: np.ndarray, width: float) -> np.ndarray:
    """A line of length 1, stretched past everything near it."""
    along, offsets = projected(line, xy)
    near = along[(np.abs(offsets) <= width) & np.isfinite(along) & np.isfinite(xy).all(axis=1)]
    limits = np.array([near.min(initial=0) - width, near.max(initial=0) + width])
    return line[0] + limits[:, None] * (line[1] - line[0])


def _grid_grades(
    starts: np.ndarray, ends: np.ndarray, grades: np.ndarray, traces: list[np.ndarray]
) -> tuple[Grid, np.ndarray]:
    low, high = np.minimum(starts, ends).min(axis=0), np.maximum(starts, ends).max(axis=0)
    gaps = np.diff(np.sort([trace[:, 0].mean() for trace in traces]))
    reach = max(REACH * np.quantile(gaps, 0.8) if len(gaps) else 0, (high - low).max() / 40, 1e-3)
    margin = np.array([reach, reach / 4])
    (left, bottom), (right, top) = (low - margin).tolist(), (high + margin).tolist()
    cell = math.sqrt((right - left) * (top - bottom) / CELLS)
    grid = Grid(left, top, cell, cell, math.ceil((right - left) / cell), math.ceil((top - bottom) / cell))
    places, owners = along_intervals(starts, ends, cell)
    # An unsampled place beyond each end of a hole keeps its grades from spreading where nothing was drilled.
    beyond = []
    for trace in traces:
        step = (trace[-1] - trace[0]) * cell / max(np.linalg.norm(trace[-1] - trace[0]), cell)
        beyond += [trace[0] - step, trace[-1] + step]
    places, values = np.vstack([places, beyond]), np.append(grades[owners], np.full(len(beyond), np.nan))
    x, z = left + cell * (np.arange(grid.width) + 0.5), top - cell * (np.arange(grid.height) + 0.5)
    return grid, gridded(places, values, x, z, reach)


def _write(job: Job, grid: Grid, grades: np.ndarray, output: RasterOutput) -> Written:
    def tile(window: Window) -> np.ndarray:
        return grades[window.within(grid.whole)].astype(np.float32)[None]

    return write_tiles(job, grid, output, tile, job.tiles(grid))
