"""What was read from a laboratory's file, and what was set aside."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from ..raster.crs import crs_name
from ..samples.assay_text import Kind
from ..samples.assays import Assays
from ..samples.steps import Step
from ..tasks.anomalies.importsamples import ImportedSamples
from ..wording import counted, listed, number
from .page import Caution, Plot, Report, Table
from .plots import BLUE, RED, literal, tidy

MOST_PLOTS, MOST_DOTS = 6, 20_000


def describe(imported: ImportedSamples) -> Report:
    table, controls = imported.source.features, Counter(filter(None, imported.source.controls))
    count, set_aside = len(table) - sum(controls.values()), table.metadata.get("set_aside", [])
    form = f"points ({crs_name(table.crs)})" if table.geometry_type else "a table without coordinates"
    verdict = (
        f"'{table.name}' gave {counted(count, 'sample')} with {counted(len(imported.assays), 'element')}, as {form}."
    )
    if controls:
        kinds = listed([counted(rows, kind) for kind, rows in controls.items()])
        verdict += f" The field 'qaqc' marks {kinds}, which the other tools leave out."
    figures = {
        "samples": number(count),
        "elements": number(len(imported.assays)),
        "blanks, standards and duplicates": number(sum(controls.values())),
        "rows set aside": number(len(set_aside)),
    }
    report = Report("Imported samples", [verdict, *map(Caution, imported.job.warnings)], figures)
    if imported.assays:
        report.add("Elements", _elements(imported))
    if imported.steps:
        rows = [
            [name, step.row + 1, step.before, step.after] for name, steps in imported.steps.items() for step in steps
        ]
        plots = [
            Plot(partial(_draw_steps, name, imported.assays[name], steps), f"{name} in the file's order.", (8.6, 2.4))
            for name, steps in list(imported.steps.items())[:MOST_PLOTS]
        ]
        report.add("Steps in level", Table(["Element", "From row", "Median before", "Median after"], rows), *plots)
    if set_aside:
        report.add("Set aside", Table(["Sheet", "Row", "As", "Cells"], [[sheet, *row] for sheet, row in set_aside]))
    return report


def _elements(imported: ImportedSamples) -> Table:
    headings, rows = imported.source.features.metadata.get("headings", {}), []
    for name, assays in imported.assays.items():
        text, _, method = headings.get(assays.field, (assays.field, "", ""))
        counts, values = assays.counts(), assays.values[assays.sampled]
        missing = len(assays.values) - len(values) - counts[Kind.CONTROL]
        spread = [np.median(values), values.max()] if len(values) else [None, None]
        censored = [int(assays.below_detection.sum()), counts[Kind.ABOVE_LIMIT]]
        rows.append(
            [name, f"{text} {method}", assays.unit or "not stated", counts[Kind.MEASURED], *censored, missing, *spread]
        )
    columns = [
        "Field",
        "Heading",
        "Unit",
        "Measured",
        "Below detection",
        "Above limit",
        "No result",
        "Median",
        "Highest",
    ]
    return Table(columns, rows)


def _draw_steps(name: str, assays: Assays, steps: list[Step], figure: Any) -> None:
    axes, rows = figure.subplots(), np.flatnonzero(assays.values > 0)
    rows = rows[:: len(rows) // MOST_DOTS + 1]
    axes.semilogy(rows + 1, assays.values[rows], "o", markersize=2.5, mew=0, color=BLUE)
    for step in steps:
        axes.axvline(step.row + 0.5, color=RED, linewidth=1)
    tidy(axes, "Row", literal(f"{name} {assays.unit}"))
