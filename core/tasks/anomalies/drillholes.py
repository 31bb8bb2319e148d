"""Collars, surveys and assays joined into intervals in three dimensions."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from ...drilling.desurvey import Paths
from ...drilling.intervals import overlaps_and_gaps
from ...errors import InputError, check_choice
from ...raster.crs import units_of
from ...raster.features import Features
from ...raster.job import Job, working
from ...raster.wkb import line_wkb, segments_wkb
from ...wording import counted, listed, number
from ..samples import as_samples, with_assays
from ..vectors import Table, as_features
from .collars import DIP_SIGNS, Collars, DrillColumns, named_holes, read_collars, read_paths
from .drilltables import Intervals

DEPTH_UNITS = ("auto", "metres", "feet")
METRES_IN = {"metres": 1.0, "feet": 0.3048}
ROWS_AT_ONCE = 100_000
PROBLEM_COLUMNS = {"hole": str, "problem": str, "depth_from": float, "depth_to": float}

Problem = tuple[str, str, float, float]  # as PROBLEM_COLUMNS


@dataclass(frozen=True)
class DrillHoles:
    """Serves wherever a table of intervals does."""

    features: Features  # a line for each interval
    traces: Features  # a line for each hole
    problems: Features  # every overlap, gap and interval that was left out


@dataclass(frozen=True)
class _Holes:
    collars: Collars
    paths: Paths
    scale: float  # map units in a unit of depth

    def at(self, holes: np.ndarray, depths: np.ndarray) -> np.ndarray:
        return self.collars.xyz[holes] + self.scale * self.paths.at(holes, depths)

    def lines(self, holes: np.ndarray, tops: np.ndarray, bottoms: np.ndarray) -> list[bytes | None]:
        """With a vertex at each survey station on the way."""
        starts, ends = self.at(holes, tops), self.at(holes, bottoms)
        lines = segments_wkb(starts, ends)
        firsts, lasts = self.paths.station_below(holes, tops), self.paths.station_below(holes, bottoms, "left")
        for row in np.flatnonzero(lasts > firsts).tolist():
            stations = self.collars.xyz[holes[row]] + self.scale * self.paths.offsets[firsts[row] : lasts[row]]
            lines[row] = line_wkb(np.vstack([starts[row], stations, ends[row]]))
        return lines


def drill_holes(
    collars: Table,
    surveys: Table | None,
    assays: Table,
    *,
    crs: str = "",
    dip_sign: str = "auto",
    depth_unit: str = "auto",
    columns: DrillColumns | None = None,
    job: Job | None = None,
) -> DrillHoles:
    """Place each assayed interval by minimum curvature, which joins a hole's surveys by circular arcs.

    surveys: None takes each hole's azimuth and dip from the collars. Azimuths are from the grid's north.
    crs: of the collars, if they have none.
    dip_sign: 'auto' takes the sign of most holes to mean down; or 'negative_down', 'positive_down' or 'all_down'.
    depth_unit: 'metres' or 'feet'. 'auto' is what the heading says, as in From_ft, or else the coordinates' unit.
        Depths stay in that unit; elevations are in the coordinates' unit.
    columns: the fields that have no usual names.

    The intervals have hole, depth_from, depth_to, length, mid_x, mid_y and mid_z, and then the assays as numbers.
    """
    check_choice(dip_sign, DIP_SIGNS)
    check_choice(depth_unit, DEPTH_UNITS)
    columns = columns or DrillColumns()
    with working(job) as job:
        heads = read_collars(job, as_features(job, collars), columns, crs)
        paths = read_paths(job, heads, None if surveys is None else as_features(job, surveys), columns, dip_sign)
        samples = as_samples(job, assays, with_places=False)
        table = samples.features
        intervals = Intervals.of(table, columns.assay_hole, columns.depth_from, columns.depth_to)
        owners = heads.find(intervals.names)[intervals.holes]
        placed = intervals.valid & (owners >= 0)
        if not placed.any():
            raise InputError(
                f"No interval of '{table.name}' can be placed. Its holes are {listed(intervals.names, 3)}, and those "
                f"of '{heads.table.name}' are {listed(heads.names, 3)}. Check that the names match, and that "
                f"'{intervals.fields[2]}' is deeper than '{intervals.fields[1]}'."
            )
        problems = _problems(intervals, owners >= 0, samples.controls == "")
        _mention(job, table.name, problems)
        holes = _Holes(heads, paths, _scale(job, heads.crs, depth_unit, intervals.fields[1]))
        results = with_assays(samples, samples.elements())
        return DrillHoles(
            _placed(job, holes, owners[placed], intervals, placed, results),
            _traces(holes, owners[placed], intervals.bottoms[placed]),
            Features.of_rows("Problems", PROBLEM_COLUMNS, (dict(zip(PROBLEM_COLUMNS, row)) for row in problems)),
        )


def _scale(job: Job, crs: str, depth_unit: str, heading: str) -> float:
    if depth_unit == "auto":
        stated = re.search(r"(?<![a-z])(?:(?P<feet>ft|feet)|(?P<metres>m|metres|meters))(?![a-z])", heading.lower())
        if not (stated and crs):
            job.info("Depths and elevations are taken to be in the unit of the collars' coordinates.")
            return 1.0
        depth_unit = str(stated.lastgroup)
    job.info(f"Depths are in {depth_unit}" + ("." if crs else ", and the coordinates are taken to be in metres."))
    return METRES_IN[depth_unit] / units_of(crs).metres


def _problems(intervals: Intervals, has_collar: np.ndarray, is_sample: np.ndarray) -> list[Problem]:
    """A standard has no depths, and a duplicate shares those of its original, so neither is a problem."""
    names, holes, tops, bottoms = intervals.names, intervals.holes, intervals.tops, intervals.bottoms
    faulty = np.flatnonzero(is_sample & ~intervals.valid)
    problems = [(names[holes[row]], "no interval", tops[row], bottoms[row]) for row in faulty]
    for rows in intervals.by_hole(is_sample):
        name = names[holes[rows[0]]]
        if has_collar[rows[0]]:
            problems += [(name, *problem) for problem in overlaps_and_gaps(tops[rows], bottoms[rows])]
        else:
            problems.append((name, "no collar", tops[rows].min(), bottoms[rows].max()))
    return problems


def _mention(job: Job, table: str, problems: list[Problem]) -> None:
    def places(kind: str) -> list[str]:
        return [
            f"{hole or 'no hole'} from {number(top, 6)} to {number(bottom, 6)}".replace("nan", "nothing")
            for hole, problem, top, bottom in problems
            if problem == kind
        ]

    if orphans := [hole for hole, problem, _, _ in problems if problem == "no collar"]:
        job.warn(f"Left out the assays of {named_holes(orphans)} without a collar.")
    if rows := places("no interval"):
        job.warn(f"Left out {counted(len(rows), 'row')} of '{table}' without a hole or a length: {listed(rows, 5)}.")
    for kind in ("overlap", "gap"):
        if rows := places(kind):
            job.warn(f"The intervals of '{table}' have {counted(len(rows), kind)}: {listed(rows, 5)}.")


def _placed(
    job: Job, holes: _Holes, owners: np.ndarray, intervals: Intervals, placed: np.ndarray, results: Features
) -> Features:
    tops, bottoms = intervals.tops[placed], intervals.bottoms[placed]
    lines, middles = [], np.empty((len(tops), 3))
    for start in range(0, len(tops), ROWS_AT_ONCE):
        job.check()
        part = slice(start, start + ROWS_AT_ONCE)
        lines += holes.lines(owners[part], tops[part], bottoms[part])
        middles[part] = holes.at(owners[part], (tops[part] + bottoms[part]) / 2)
    numeric = {"depth_from": tops, "depth_to": bottoms, "length": (bottoms - tops).round(9)}
    numeric |= dict(zip(("mid_x", "mid_y", "mid_z"), middles.T))
    values = {"hole": [holes.collars.names[owner] for owner in owners.tolist()], **numeric}
    columns = {"hole": str, **dict.fromkeys(numeric, float)}
    features = Features("Drill intervals", columns, values, lines, "LineStringZ", holes.collars.crs)
    others = {field: kind for field, kind in results.columns.items() if field not in (*intervals.fields, "fid")}
    results = replace(results, values={field: results.values[field] for field in others}, geometries=None)
    return features.with_columns(others, results.values if placed.all() or not others else results.take(placed).values)


def _traces(holes: _Holes, owners: np.ndarray, bottoms: np.ndarray) -> Features:
    """Down to the last assay. Surveys are no guide, since some tables end with one at a depth such as 90,000."""
    depths = np.zeros(len(holes.collars.names))
    np.maximum.at(depths, owners, bottoms)
    drilled = np.flatnonzero(depths)
    values = {"hole": [holes.collars.names[hole] for hole in drilled], "depth": depths[drilled]}
    lines = holes.lines(drilled, np.zeros(len(drilled)), depths[drilled])
    return Features("Drill traces", {"hole": str, "depth": float}, values, lines, "LineStringZ", holes.collars.crs)
