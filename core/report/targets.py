"""The report of the Rank targets tool: an overview, the list, and a page for each of the first targets."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from heapq import nlargest
from typing import Any

import numpy as np

from ..raster.crs import crs_name
from ..raster.job import Job
from ..raster.shapes import Shapes
from ..raster.writing import Written
from ..tasks.targets.preview import preview
from ..tasks.targets.targets import Target, Targets
from ..wording import counted, listed, number, percent
from . import styles
from .page import Block, Plot, Report, Table
from .plots import draw_map, map_plot

MOST_DRIVERS = 3
MOST_NUMBERED, MOST_UNTESTED = 20, 10
MOST_RINGS = 500
LEAST_MARGIN = 12  # cells
UNTESTED = "#00c8e6"
HEADINGS = {
    "rank": "Rank",
    "area_km2": "Area (km²)",
    "peak_score": "Peak score",
    "mean_score": "Mean score",
    "x": "Peak x",
    "y": "Peak y",
}


def drivers(target: Target, separator: str = "; ") -> str | None:
    """The layers that speak most for the target, with their contributions."""
    strongest = [reason for reason in target.reasons[:MOST_DRIVERS] if reason.contribution > 0]
    return separator.join(f"{reason.layer} (+{number(reason.contribution, 2)})" for reason in strongest) or None


def targets_report(job: Job, found: Targets, rank_by: str, pages: int) -> Report:
    scores, targets, grid = found.scores, found.targets, found.scores.band.grid
    area = sum(target.area_km2 for target in targets)
    report = Report("Targets", _verdict(found, rank_by))
    report.figures = {
        "targets": number(len(targets)),
        "km² in targets": number(area),
        "of the map's area": percent(area / grid.cell_km2 / found.cut.cells),
    }
    if found.deposits is not None:
        report.figures["known deposits inside"] = number(sum(target.deposits or 0 for target in targets))

    whole = preview(job, scores.reader, grid, grid.bounds())
    style = styles.prospectivity(whole) if scores.sign > 0 else styles.measurements(whole, styles.COLD_TO_HOT[::-1])
    overview = map_plot(
        whole,
        style,
        f"The first targets, numbered at their peaks, in blue if untested. Coordinates: {crs_name(grid.crs)}.",
    )
    report.add("Map", overview._replace(draw=partial(_draw_overview, whole, style, found.deposits, targets)))
    report.add("The first targets", _table(found, targets[:MOST_NUMBERED]))
    if untested := [target for target in targets if target.status == "untested"]:
        report.add("The first untested targets", _table(found, untested[:MOST_UNTESTED]))
    for target in targets[:pages]:
        report.add(
            f"Target {target.rank}", _table(found, [target]), _close_up(job, found, style, target), *_reasons(target)
        )
    return report


def _close_up(job: Job, found: Targets, style: styles.Style, target: Target) -> Plot:
    grid, shapes = found.scores.band.grid, Shapes.from_wkb("", "", [target.wkb])
    left, bottom, right, top = shapes.bounds
    margin = max((right - left) / 4, (top - bottom) / 4, LEAST_MARGIN * grid.cell_width)
    ground = preview(job, found.scores.reader, grid, (left - margin, bottom - margin, right + margin, top + margin))
    plot = map_plot(ground, style, "The target's outline, with a star at its peak.")
    draw = partial(_draw_target, ground, style, found.deposits, target, nlargest(MOST_RINGS, shapes.paths(), len))
    return Plot(draw, plot.caption, (8.6, min(plot.size[1], 5)))


def _verdict(found: Targets, rank_by: str) -> list[str]:
    scores, targets = found.scores, found.targets
    verdict = [
        f"The best {percent(found.cut.share)} of '{scores.band.name}' gives {counted(len(targets), 'target')}, "
        f"ranked by {HEADINGS.get(f'{rank_by}_score', rank_by).lower()}."
    ]
    if untested := [str(target.rank) for target in targets if target.status == "untested"]:
        verdict.append(f"Untested, with no known deposit inside: {listed(untested)}.")
    return [*verdict, "Targets are only as good as the map. Validate it on deposits that it has not seen."]


def _table(found: Targets, targets: Sequence[Target]) -> Table:
    decimals = 5 if found.scores.band.grid.units.kind == "geographic" else 0
    headings = HEADINGS | ({} if found.deposits is None else {"deposits": "Deposits", "nearest_m": "Nearest (m)"})
    headings |= {"drivers": "Made by"} if any(target.reasons for target in targets) else {}
    rows = [
        {
            **vars(target),
            "x": f"{target.peak_x:.{decimals}f}",
            "y": f"{target.peak_y:.{decimals}f}",
            "drivers": drivers(target, "\n"),
        }
        for target in targets
    ]
    return Table.of(headings, rows)


def _reasons(target: Target) -> list[Block]:
    headings = ["Layer", "Mean contribution (above 0 speaks for the target)", "At the peak"]
    return [Table(headings, target.reasons)] if target.reasons else []


def _draw_ground(figure: Any, written: Written, style: styles.Style, deposits: Any) -> Any:
    axes = figure.subplots()
    draw_map(axes, written, style, None if deposits is None else deposits.T)
    left, bottom, right, top = written.grid.bounds()
    axes.set(xlim=(left, right), ylim=(bottom, top))
    return axes


def _draw_overview(
    written: Written, style: styles.Style, deposits: Any, targets: Sequence[Target], figure: Any
) -> None:
    axes = _draw_ground(figure, written, style, deposits)
    for target in targets[:MOST_NUMBERED][::-1]:
        box = {"boxstyle": "round,pad=0.15", "fc": UNTESTED if target.status == "untested" else "white", "lw": 0.5}
        place, line = (target.peak_x, target.peak_y), {"arrowstyle": "-", "lw": 0.7, "shrinkA": 0, "shrinkB": 0}
        axes.annotate(target.rank, place, (9, 9), textcoords="offset points", fontsize=8, bbox=box, arrowprops=line)


def _draw_target(written: Written, style: styles.Style, deposits: Any, target: Target, rings: Any, figure: Any) -> None:
    axes, pen_up = _draw_ground(figure, written, style, deposits), np.full((1, 2), np.nan)
    axes.plot(*np.concatenate([part for ring in rings for part in (ring, pen_up)]).T, color="black", linewidth=1.2)
    axes.plot(target.peak_x, target.peak_y, "*", markersize=15, color=UNTESTED, mec="black")
