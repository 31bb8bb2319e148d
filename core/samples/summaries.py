"""Rows that describe a table's samples instead of being one: limits, units, totals and means."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from .controls import rows_with
from .headings import squeezed

ROWS_AT_AN_END = 30
_UNMISTAKABLE = re.compile(
    r"(grand|sub|batch)?totals?(samples|rows|count)?|mean|average|median|minimum|maximum|(st|std|standard)dev(iation)?"
    r"|(lower|upper|min|max|method|analysis)?(detection|det|reporting)?limits?(of)?(detection|reporting)?"
    r"|(lower|upper)?detection|(analysis|analytical|lab)?(units?(symbol)?|method(code)?)"
)
_SEARCH_WORDS = ("total", "subtotal", "mean", "average", "median", "minimum", "maximum", "limit", "detection", "unit")
# These could be a rock's or a state's code, so they count only at the top or the bottom of a table.
_AT_AN_END = re.compile(
    r"sum|avg|variance|\d+(th)?percentile|lo[dqr]|[lmu]?dl|[lu]ld|[lu]detection|scheme|analyte(symbol)?|elements?|digestion"
)
# And these could name a mine, so there they count only beside another.
_IN_COMPANY = re.compile(r"min|max|range|count|n|sd|cv|lower|upper")


def is_caption(cell: str) -> bool:
    """Whether a row that starts so belongs to the header or is a summary."""
    words = _words(cell)
    return bool(_UNMISTAKABLE.fullmatch(words) or _AT_AN_END.fullmatch(words))


def summary_rows(labels: Sequence[Any]) -> list[int]:
    """From the cells of a column that names the rows."""
    rows = {row for row in rows_with(labels, _SEARCH_WORDS) if _UNMISTAKABLE.fullmatch(_words(labels[row]))}
    # A word that is on many rows is a kind of sample, such as a 'total' digestion.
    counts = Counter(labels[row] for row in rows)
    rows = {row for row in rows if counts[labels[row]] <= max(2, len(labels) // 20)}

    def may_be_summary(row: int) -> bool:
        label = str(labels[row])
        return row in rows or bool(
            (is_caption(label) or _IN_COMPANY.fullmatch(_words(label))) and labels.count(label) == 1
        )

    for end in (range(len(labels)), range(len(labels))[::-1]):
        run = list(takewhile(may_be_summary, (row for row in end[:ROWS_AT_AN_END] if labels[row])))
        rows.update(row for row in run if len(run) > 1 or is_caption(labels[row]))
    return sorted(rows)


def _words(cell: Any) -> str:
    """Without a remark in brackets, as in 'Mean (ppm)'."""
    return squeezed(re.sub(r"\(.*\)", "", str(cell)))
