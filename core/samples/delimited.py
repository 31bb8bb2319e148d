"""The cells of delimited text, column by column."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

SEPARATORS = "\t;|, "  # a comma may also be a decimal mark, and a space anything, so they come last
LINES_TO_JUDGE = 200
ROWS_AT_ONCE = 500  # few enough that Python's garbage collector leaves them alone


class Cells(NamedTuple):
    columns: list[list[str]]  # all of one length
    widths: list[int]  # how many cells each row had

    def row(self, index: int) -> list[str]:
        return [column[index].strip() for column in self.columns]

    def part(self, start: int, end: int | None = None) -> Cells:
        return Cells([column[start:end] for column in self.columns], self.widths[start:end])


def by_column(rows: Iterable[list[str]], check: Callable[[], None]) -> Cells:
    """Equal cells share one string, which keeps a million rows small. `check` may cancel."""
    cells, rows = Cells([], []), iter(rows)
    distinct: list[dict[str, str]] = []
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        check()
        parts = list(zip_longest(*batch, fillvalue=""))
        while len(cells.columns) < len(parts):
            cells.columns.append([""] * len(cells.widths))
            distinct.append({})
        for column, seen, part in zip_longest(cells.columns, distinct, parts, fillvalue=("",) * len(batch)):
            column.extend(map(seen.setdefault, part, part))  # type: ignore[attr-defined, union-attr]
        cells.widths.extend(map(len, batch))
    return cells


def split_rows(text: str) -> Iterator[list[str]]:
    """Rows of cells. A quote that is never properly closed is part of its cell, and swallows no other rows."""
    lines = io.StringIO(text, newline=None).readlines()
    separator, width = _separator(lines[:LINES_TO_JUDGE])
    if '"' not in text:
        return _reader(lines, separator)
    return _quoted_rows(lines, separator, width)


def _reader(lines: Iterable[str], separator: str, quoting: int = csv.QUOTE_MINIMAL):  # type: ignore[no-untyped-def]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)  # type: ignore[arg-type]


def _separator(lines: list[str]) -> tuple[str, int]:
    """The one that splits most lines into the same number of cells, and that number."""
    usual = {}
    for separator in SEPARATORS:
        widths = Counter(len(next(_reader([line], separator))) for line in lines if line.strip())
        split = Counter({width: count for width, count in widths.items() if width > 1})
        if 2 * sum(split.values()) > sum(widths.values()) or (separator != " " and widths[1] <= 20 * len(split)):
            usual[separator] = max(((count, width) for width, count in split.items()), default=(0, 1))
    if len(usual) > 1 and max(count for separator, (count, _) in usual.items() if separator != " ") > 1:
        usual.pop(" ", None)
    most = max((count for count, _ in usual.values()), default=0)
    return next(((mark, width) for mark, (count, width) in usual.items() if count > 0.7 * most), (",", 1))


def _quoted_rows(lines: list[str], separator: str, width: int) -> Iterator[list[str]]:
    done = 0
    while done < len(lines):
        start = done
        reader = _reader(map(lines.__getitem__, range(start, len(lines))), separator)
        try:
            for row in reader:
                end = start + reader.line_num
                if (end > done + 1 or end == len(lines)) and _swallows_rows(lines[done:end], row, separator, width):
                    break
                done = end
                yield row
            else:
                return
        except csv.Error:  # the open cell grew past the reader's limit
            pass
        yield _with_stray_quote(lines[done], separator, width)
        done += 1


def _swallows_rows(lines: list[str], row: list[str], separator: str, width: int) -> bool:
    """A cell may hold several lines, but then they don't each look like a row."""
    never_closed = sum(line.count('"') for line in lines) % 2 == 1 and row[-1].endswith("\n")
    return never_closed or (
        len(lines) > 1 and all(line.count(separator) >= width - 1 for line in lines if line.strip())
    )


def _with_stray_quote(line: str, separator: str, width: int) -> list[str]:
    """Other cells of the line may be properly quoted, so each quote is tried as the stray one."""
    line = line.rstrip("\n")
    for place in reversed([place for place, character in enumerate(line) if character == '"'][:100]):
        row = next(_reader([f"{line[:place]}\ue000{line[place + 1 :]}"], separator))
        if len(row) == width:
            return [cell.replace("\ue000", '"') for cell in row]
    return next(_reader([line], separator, csv.QUOTE_NONE))
