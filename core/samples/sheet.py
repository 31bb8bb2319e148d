"""Find the table in a sheet of cells: its header among the titles, and its samples among the other rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError
from .assay_text import is_result
from .controls import HOLE_NAMES, SAMPLE_NAMES, SECTION_FIELD, is_section
from .delimited import Cells
from .headings import coordinate_columns, distinct_names, element_of, is_unit, unit_of, usual_field
from .summaries import is_caption, summary_rows

ROWS_TO_JUDGE = 300
SURELY_DATA = 8  # after this many rows of results together, no header can follow
_UNNAMED = re.compile(r"unnamed[:_ ].*|\.\.\.\d+", re.IGNORECASE)  # as pandas and R write an empty heading
_METHOD = re.compile(r"ICP|XRF|INAA|LECO|(?<![A-Z])(AAS?|FA|AR|MS|OES|AES)(?![A-Za-z])")


class SetAside(NamedTuple):
    row: int  # counted from 1, as a spreadsheet does
    reason: str
    text: str


class Heading(NamedTuple):
    text: str  # as written
    unit: str  # from a header row of its own
    method: str


@dataclass(frozen=True)
class Block:
    """Rows under one header."""

    headings: dict[str, Heading]  # by distinct name
    columns: dict[str, list[str]]
    places: dict[str, int]  # of each column in the sheet, counted from 0
    set_aside: list[SetAside]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


class _Header(NamedTuple):
    main: int  # the row with the names; −1 if there is none
    start: int
    end: int  # the first row after it
    numeric: list[int]  # the columns that hold numbers


def find_blocks(cells: Cells, name: str) -> Iterator[Block]:
    """One block, or several where certificates with different headers were pasted under each other."""
    offset = 0
    while any(map(any, cells.columns)):
        header = _find_header(cells)
        end = _next_header(cells, header)
        yield _block(cells if end is None else cells.part(0, end), header, name, offset)
        if end is None:
            return
        cells, offset = cells.part(end), offset + end


def _find_header(cells: Cells) -> _Header:
    rows = [cells.row(index) for index in range(min(len(cells.widths), ROWS_TO_JUDGE))]
    numeric = [index for index, column in enumerate(zip(*rows)) if _holds_numbers(column)]
    main = _main_row(rows, numeric)
    if main < 0:
        return _Header(main, 0, 0, numeric)
    start, end = main, main + 1
    while start > max(main - 3, 0) and _continues_header(rows[start - 1], numeric):
        start -= 1
    while end < len(rows) and (_continues_header(rows[end], numeric) or not any(rows[end])):
        end += 1
    # Numbers straight under a row of units are limits, if they lack the name that every sample has.
    nameless = [row for row in rows[end:] if not row[0] and any(is_result(row[column]) for column in numeric)]
    if end - start > 1 and len(rows) > end + 2 and nameless and all(row == rows[end] for row in nameless):
        end += 1
    return _Header(main, start, end, numeric)


def _holds_numbers(column: tuple[str, ...]) -> bool:
    """Judged by the lower rows, since a short table may have more titles than samples."""
    filled = [cell for cell in column if cell]
    lower = filled[len(filled) // 2 :]
    results = list(filter(is_result, lower))
    others = {cell for cell in lower if _is_word(cell) and not is_unit(cell) and not element_of(cell)}
    return 3 * len(results) >= len(lower) and len(results) > len(others) and _has_digit("".join(results))


@lru_cache(4096)
def _is_word(cell: str) -> bool:
    return bool(cell) and (not is_result(cell) or cell in ("Na", "Nd", "In"))  # which also spell NA, n.d. and so on


def _main_row(rows: list[list[str]], numeric: list[int]) -> int:
    """The row that best names the columns of numbers. An element's symbol counts more than a method, a unit nothing."""
    scores, run = [], 0
    for row in rows:
        words = [row[column] for column in numeric if _is_word(row[column]) and not _UNNAMED.fullmatch(row[column])]
        names = {word for word in words if not is_unit(word)}
        # A method's code, such as Au-AA23, names an element too, but less plainly.
        elements = sum(2 + word.isalpha() for word in words if element_of(word))
        score = len(names) + elements + bool(usual_field(row, *SAMPLE_NAMES)) - is_caption(row[0]) / 2
        scores.append(score if words and 2 * sum(bool(row[column]) for column in numeric) >= len(numeric) else 0)
        run = run + 1 if not words and any(row[column] for column in numeric) else 0
        if run == SURELY_DATA:
            break
    if max(scores) > 0:
        return scores.index(max(scores))
    filled = [sum(map(bool, row)) for row in rows]
    first = next(index for index, count in enumerate(filled) if 2 * count > max(filled) or not any(filled))
    return -1 if numeric and not any(map(_is_word, rows[first])) else first


def _continues_header(row: list[str], numeric: list[int]) -> bool:
    """A row of units or methods, or a labelled row of limits. A first sample that was 'lost' is none."""
    cells = [row[column] for column in numeric if column and row[column].strip("-–")]
    if not cells:
        return bool(usual_field(row[:1], SAMPLE_NAMES[0])) or is_unit(row[0]) or set("".join(row)) in ({"-"}, {"–"})
    if is_caption(next(filter(None, row))):
        return True
    if not all(map(_is_word, cells)):
        return False
    is_labelled = not row[0] or _UNNAMED.fullmatch(row[0]) or usual_field(row[:1], *SAMPLE_NAMES, *HOLE_NAMES)
    return bool(is_labelled) or any(is_unit(cell) or element_of(cell) or _METHOD.search(cell) for cell in cells)


def _next_header(cells: Cells, header: _Header) -> int | None:
    """Where a header starts that is no mere repetition of this one."""
    if header.main < 0 or not header.numeric:
        return None
    rows = [cells.row(index) for index in range(header.start, header.end)]
    above, names = header.main - header.start, cells.row(header.main)
    key = next(column for column, name in enumerate(names) if name)
    column, row = cells.columns[key], header.end + above
    while True:
        try:
            row = column.index(column[header.main], row + 1)
        except ValueError:
            return None
        again = [cells.row(index) for index in range(row - above, min(row - above + len(rows), len(column)))]
        is_header = not any(is_result(cell) and _has_digit(cell) for cell in again[above])
        others_differ = any(new != old and _continues_header(new, header.numeric) for new, old in zip(again, rows))
        if is_header and (again[above] != names or others_differ):
            return row - above


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _block(cells: Cells, header: _Header, name: str, offset: int) -> Block:
    reasons = dict.fromkeys(range(header.start), "title")
    reasons |= {row: "limits" for row in range(header.start, header.end) if _has_limits(cells.row(row), header, row)}
    rows = [cells.row(row) for row in range(header.start, header.end) if row not in reasons and row != header.main]
    names = cells.row(header.main) if header.main >= 0 else [""] * len(cells.columns)
    headings = [_heading(text, [row[column] for row in rows]) for column, text in enumerate(names)]

    body = cells.part(header.end)
    others = _other_rows(body, header, [cells.row(row) for row in range(header.end)])
    _refuse_extra_cells(
        body, max(cells.widths[header.start : header.end], default=len(names)), others, name, header.end + offset
    )
    reasons |= {header.end + row: reason for row, reason in others.items()}
    kept = [row for row in range(len(body.widths)) if row not in others] if others else None
    columns = body.columns if kept is None else [list(map(column.__getitem__, kept)) for column in body.columns]

    used = [index for index, column in enumerate(columns) if headings[index].text or any(map(str.strip, column))]
    texts = [headings[index].text or f"field_{index + 1}" for index in used]
    coordinates = coordinate_columns(texts)
    places = dict(zip(distinct_names(texts, coordinates[1] if coordinates else None), used))
    shown = ((row, reason, ", ".join(filter(None, cells.row(row)))) for row, reason in sorted(reasons.items()))
    cells_by_field = {field: columns[index] for field, index in places.items()}
    if "section" in others.values():
        cells_by_field.setdefault(SECTION_FIELD, _sections(body, others))
    return Block(
        {field: headings[index] for field, index in places.items()},
        cells_by_field,
        places,
        [SetAside(offset + row + 1, reason, text[:120]) for row, reason, text in shown if text],
    )


def _sections(body: Cells, others: dict[int, str]) -> list[str]:
    """For each row that is kept, the title that it stands under. A repeated heading starts the samples again."""
    sections, title = [], ""
    for row, first_cell in enumerate(body.columns[0]):
        if row not in others:
            sections.append(title)
        elif others[row] in ("section", "repeated heading"):
            title = first_cell if others[row] == "section" else ""
    return sections


def _has_limits(row: list[str], header: _Header, index: int) -> bool:
    return index != header.main and any(row[column] and not _is_word(row[column]) for column in header.numeric)


def _heading(text: str, others: list[str]) -> Heading:
    """From the main header row's cell, and the cells above and below it."""
    others = [cell for cell in others if cell and not _UNNAMED.fullmatch(cell)]
    unit = next((unit_of(cell) for cell in others if unit_of(cell)), "")
    words = [cell for cell in others if not is_unit(cell) and not is_caption(cell)]
    text = "" if _UNNAMED.fullmatch(text) else " ".join(text.split())
    if is_caption(text) and any(map(is_caption, others)):  # the column of 'Analyte', 'Unit' and 'Method'
        return Heading(words[0] if words else "sample", "", "")
    if not text and words:
        text = words.pop()
    return Heading(text, unit, " ".join(words))


def _other_rows(body: Cells, header: _Header, top: list[list[str]]) -> dict[int, str]:
    """Why each row that is no sample is not."""
    count = len(body.widths)
    labels = [column for index, column in enumerate(body.columns[:3]) if index == 0 or index not in header.numeric]
    reasons = {row: "summary" for column in labels[:2] for row in summary_rows(column) if _is_label(body, row, column)}
    # Only a row without a number in the fullest column of numbers needs a closer look.
    numbers = [body.columns[index] for index in reversed(header.numeric[-4:])] or body.columns[:1]
    fullest = min(numbers, key=lambda column: column.count(""))
    blanks = {cell for cell in set(fullest) if not (header.numeric and cell[-1:].isdigit() and cell[0].isdigit())}
    suspects = [row for row in range(count) if fullest[row] in blanks] if blanks else []
    for index in header.numeric:
        if suspects and body.columns[index] is not fullest:
            column = body.columns[index]
            suspects = [row for row in suspects if not column[row].replace(".", "").isdigit()]
    for row in suspects:
        if reason := _why_no_sample(body.row(row), header.numeric, top):
            reasons[row] = reason
    return reasons


def _is_label(body: Cells, row: int, column: list[str]) -> bool:
    return next(filter(None, body.row(row))) == column[row].strip()


def _why_no_sample(row: list[str], numeric: list[int], top: list[list[str]]) -> str:
    filled = list(filter(None, row))
    if not filled:
        return "empty"
    if len(filled) == 1 and is_section(row[0]):
        return "section"
    if (len(filled) == 1 and usual_field(filled, SAMPLE_NAMES[0])) or row in top:
        return "repeated heading"
    if not numeric or any(row[column] and not _is_word(row[column]) for column in numeric):
        return ""
    if len(filled) == 1 and row[0] and (0 in numeric or len(row[0].split()) > 2 or not row[0][0].isalnum()):
        return "note" if len(row) > 1 else ""
    return "repeated heading" if is_caption(filled[0]) or all(map(is_unit, filled[1:] or filled)) else ""


def _refuse_extra_cells(body: Cells, width: int, others: dict[int, str], name: str, offset: int) -> None:
    """One separator too many would move every later result into the next element's column."""
    for column in body.columns[width:]:
        for row in (row for row, cell in enumerate(column) if cell.strip() and row not in others):
            raise InputError(
                f"Row {offset + row + 1} of '{name}' has {body.widths[row]} cells, but the header has {width}: "
                f"{', '.join(body.row(row))[:80]}. Put quotes around a cell that holds the separator, or add a heading."
            )
