"""A report's content, and its rendering as one HTML file. All text is escaped."""

from __future__ import annotations

import base64
import io
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple, Union

from ..about import TITLE, version
from ..errors import MissingLibrary, require
from ..raster.job import Job
from ..wording import number, signed

DOTS_PER_INCH = 110
MAX_ROWS = 300


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    folded: str = ""  # if given, the table starts closed under this line
    compact: bool = False  # one line a row, however long its text

    @classmethod
    def of(cls, headings: Mapping[str, str], rows: Iterable[Mapping[str, Any]], folded: str = "") -> Table:
        """`headings` maps the rows' keys to what the reader sees."""
        return cls(list(headings.values()), [[row.get(key) for key in headings] for row in rows], folded)


class Plot(NamedTuple):
    draw: Callable[[Any], Any]  # fills a matplotlib Figure. Users' text goes through `plots.literal`.
    caption: str
    size: tuple[float, float] = (8.6, 3.4)  # inches
    laid_out: bool = False  # whether `draw` places its own axes, which is several times quicker


class Bars(NamedTuple):
    headings: Sequence[str]  # of the label, the remark and the amount
    rows: Sequence[tuple[str, str, float]]

    def drawn(self) -> list[tuple[str, str, float, float, float]]:
        """Each row, with where its bar starts and how long it is, in per cent."""
        amounts = [0, *(amount for _, _, amount in self.rows)]
        low, scale = min(amounts), 100 / (max(amounts) - min(amounts) or 1)
        return [(*row, (min(row[2], 0) - low) * scale, abs(row[2]) * scale) for row in self.rows]


class Figures(NamedTuple):
    numbers: Mapping[str, str]  # by label


class Key(NamedTuple):
    """A map's legend."""

    entries: Sequence[tuple[str, str, str]]  # a shape (area, outline, line or point), its colour and its label


class Caution(NamedTuple):
    text: str


Block = Union[str, Table, Plot, Bars, Figures, Key, Caution]


@dataclass
class Report:
    title: str
    verdict: Sequence[str | Caution]  # in plain words, before anything else
    figures: Mapping[str, str] = field(default_factory=dict)  # headline numbers by label
    sections: list[tuple[str, Sequence[Block]]] = field(default_factory=list)
    page_starts: set[str] = field(default_factory=set)  # the headings that begin a printed page

    def add(self, heading: str, *blocks: Block) -> None:
        self.sections.append((heading, blocks))

    def add_page(self, heading: str, *blocks: Block) -> None:
        self.page_starts.add(heading)
        self.add(heading, *blocks)

    def conclude(self, *verdict: str | Caution) -> None:
        """Add to the verdict."""
        self.verdict = [*self.verdict, *verdict]

    def shows(self, caution: str) -> bool:
        blocks = [*self.verdict, *(block for _, section in self.sections for block in section)]
        return any(isinstance(block, Caution) and block.text == caution for block in blocks)

    def html(self, job: Job, parameters: Table | None = None, command: str = "") -> str:
        job.mention_fills()
        jinja2 = require("jinja2", "reports")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters.update(cell=_cell, signed=signed, kind=lambda block: type(block).__name__)
        environment.filters["picture"] = lambda plot: _picture(job, plot)
        template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
        footer = f"{TITLE} {version()}"
        warnings = [text for text in job.warnings if not self.shows(text)]
        log = {"warnings": warnings, "notes": job.notes, "parameters": parameters, "command": command}
        return template.render(report=self, footer=footer, max_rows=MAX_ROWS, **log)


def _cell(value: Any) -> str:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return number(float(value)) if math.isfinite(value) else ""
    return "" if value is None else str(value)


def _picture(job: Job, plot: Plot) -> str:
    """A PNG in base64, or nothing without matplotlib."""
    job.check()
    try:
        figures = require("matplotlib.figure", "the plots in reports")
    except MissingLibrary as error:
        job.warn(str(error))
        return ""
    figure = figures.Figure(plot.size, DOTS_PER_INCH, constrained_layout=not plot.laid_out)
    plot.draw(figure)
    png = io.BytesIO()
    cropping = {} if plot.laid_out else {"bbox_inches": "tight"}
    figure.savefig(png, format="png", dpi=DOTS_PER_INCH, **cropping, pil_kwargs={"compress_level": 3})
    return base64.b64encode(png.getvalue()).decode()
