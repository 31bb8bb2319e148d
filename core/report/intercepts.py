"""The report of a list of intercepts."""

from __future__ import annotations

from functools import partial
from itertools import islice
from typing import Any

from ..tasks.anomalies.intercepts import Intercepts
from ..wording import counted, number
from .page import Caution, Plot, Report, Table
from .plots import RED, literal, tidy

MOST_BARS, MOST_ROWS = 20, 50
HEADINGS = {
    "rank": "Rank",
    "hole": "Hole",
    "depth_from": "From",
    "depth_to": "To",
    "length": "Length",
    "grade": "Grade",
    "grade_len": "Grade × length",
    "peak": "Highest sample",
    "dilution": "Waste inside",
}


def describe(result: Intercepts) -> Report:
    element = f"{result.assays.unit} {result.assays.field}".strip()
    rows, holes = list(islice(result.features.rows(), MOST_ROWS)), len(set(result.features.values["hole"]))
    cutoff = "the anomaly threshold" if result.is_threshold else "your cut-off"
    verdict = (
        f"At {cutoff} of {number(result.cutoff)} {element}, {number(holes)} of {counted(result.holes, 'hole')} "
        f"give {counted(len(result.features), 'intercept')}."
    )
    if rows:
        best = rows[0]
        verdict += (
            f" The best is in {best['hole']}: a length of {number(best['length'])} at {number(best['grade'], 3)} "
            f"{element}, from a depth of {number(best['depth_from'], 6)}."
        )
    figures = {
        "intercepts": number(len(result.features)),
        "cut-off": number(result.cutoff),
        "least length": number(result.min_length),
        "longest run of waste": number(result.max_dilution),
    }
    report = Report("Drill intercepts", [verdict, *map(Caution, result.job.warnings)], figures)
    if rows:
        bars = rows[:MOST_BARS]
        plot = Plot(partial(_draw, bars, element), "The best intercepts.", (8.6, 0.9 + 0.2 * len(bars)))
        note = "Lengths are down the hole, in the depths' own unit, and are not true widths. No high grade was cut."
        with_decimals = [row | {depth: f"{row[depth]:,.2f}" for depth in ("depth_from", "depth_to")} for row in rows]
        report.add("Ranking", plot, note, Table.of(HEADINGS, with_decimals))
    return report


def _draw(rows: list[dict[str, Any]], element: str, figure: Any) -> None:
    axes, places = figure.subplots(), range(len(rows))
    axes.barh(places, [row["grade_len"] for row in rows], color=RED)
    axes.set_yticks(places)
    axes.set_yticklabels(
        [literal(f"{row['hole']}: {number(row['length'])} at {number(row['grade'], 3)}") for row in rows]
    )
    axes.set_ylim(len(rows) - 0.4, -0.6)
    tidy(axes, literal(f"Grade × length ({element})"))
