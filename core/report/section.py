"""The drawing of a drill section, with the anomalies between its holes."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..tasks.anomalies.drillsection import Section
from ..wording import counted, number, percent
from .page import Caution, Plot, Report
from .plots import BLUE, GREY, RED, literal, tidy

GROUND_COLOURS = ("#e6eaee", "#fbe3b8", "#f2a79c")  # background, halo, anomaly
HALO = 0.5  # of the cut-off
MOST_ELONGATED = 3.5  # a longer section is exaggerated vertically
MOST_LABELS = 60


def describe(section: Section) -> Report:
    assays, lengths = section.assays, np.linalg.norm(section.ends - section.starts, axis=1)
    element, anomalous = f"{assays.unit} {assays.field}".strip(), section.anomalous
    (east, north), cutoff = section.line[-1] - section.line[0], number(section.cutoff)
    bearing = np.degrees(np.arctan2(east, north)) % 360
    kind = "the anomaly threshold" if section.is_threshold else "the cut-off"
    share = lengths[anomalous].sum() / max(lengths[assays.sampled].sum(), 1e-12)
    verdict = (
        f"The section runs towards {bearing:03.0f}° and shows {counted(len(section.traces), 'hole')} within "
        f"{number(section.width, 3)} of its line. Of their sampled length, {percent(share, 2)} makes {kind} of "
        f"{cutoff} {element}."
    )
    figures = {"holes": number(len(section.traces)), "samples": number(assays.sampled.sum()), "cut-off": cutoff}
    report = Report("Drill section", [verdict, *map(Caution, section.job.warnings)], figures)
    shape = section.grid.width / section.grid.height
    stretch = max(int(np.ceil(shape / MOST_ELONGATED)), 1)
    caption = (
        f"Looking towards {(bearing - 90) % 360:03.0f}°"
        + (f", with a vertical exaggeration of {stretch}. " if stretch > 1 else ". ")
        + "The shading between holes is by inverse distance and knows no geology; white is not sampled."
    )
    height = float(np.clip(9.0 * stretch / shape + 1.5, 3.5, 8))
    report.add("Section", Plot(partial(_draw_section, section, element, stretch), caption, (9.6, height)))
    report.add("Plan", Plot(partial(_draw_plan, section), "The line, from A to B, among the holes.", (6, 4)))
    return report


def _draw_section(section: Section, element: str, stretch: int, figure: Any) -> None:
    axes, cutoff = figure.subplots(), section.cutoff
    left, bottom, right, top = section.grid.bounds()
    grades, sampled = np.ma.masked_invalid(section.grades), section.assays.sampled
    halo = cutoff - abs(cutoff) * HALO - 1e-12
    if grades.count():
        levels = [min(grades.min(), halo) - 1, halo, cutoff, max(grades.max(), cutoff) + 1]
        axes.contourf(grades, levels, colors=GROUND_COLOURS, extent=(left, right, bottom, top), origin="upper")
    ranges = (
        f"below {number(halo, 3)}",
        f"{number(halo, 3)} to {number(cutoff, 3)}",
        f"{number(cutoff, 3)} {element} or more",
    )
    for colour, label in zip(GROUND_COLOURS, ranges):
        axes.plot([], [], "s", color=colour, markersize=9, label=literal(label))
    for rows, colour, width, label in (
        (np.ones(len(sampled), bool), GREY, 0.5, "not sampled"),
        (sampled, "#39434d", 1.0, "sampled"),
        (section.anomalous, RED, 3.0, "anomalous sample"),
    ):
        breaks = np.full_like(section.starts[rows], np.nan)
        x, z = np.stack([section.starts[rows], section.ends[rows], breaks], axis=1).reshape(-1, 2).T
        axes.plot(x, z, color=colour, linewidth=width, solid_capstyle="butt", label=label)
    labelled = -np.inf
    for hole, trace in sorted(section.traces.items(), key=lambda named: named[1][0, 0]):
        if trace[0, 0] - labelled > (right - left) / MOST_LABELS:
            labelled = trace[0, 0]
            axes.annotate(
                literal(hole),
                trace[0],
                (0, 3),
                textcoords="offset points",
                rotation=90,
                ha="center",
                va="bottom",
                fontsize=7,
            )
    tidy(axes, "Distance along the section, from A to B", "Elevation")
    axes.set(xlim=(left, right), ylim=(bottom, top + 0.14 * (top - bottom)), aspect=stretch)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=6, frameon=False, fontsize=8, columnspacing=1)


def _draw_plan(section: Section, figure: Any) -> None:
    axes = figure.subplots()
    axes.plot(*section.plan.T, "o", markersize=3, mew=0, color=BLUE)
    axes.plot(*section.line.T, color=RED)
    for letter, end in zip("AB", section.line[[0, -1]]):
        axes.annotate(letter, end, (4, 4), textcoords="offset points", color=RED, weight="bold")
    tidy(axes, "Easting", "Northing")
    axes.set_aspect("equal", "datalim")
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=5)
