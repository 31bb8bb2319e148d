"""Which rows are a laboratory's blanks, standards and duplicates."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..drilling.names import FROM_NAMES
from .headings import squeezed, usual_field

CONTROL_FIELD = "qaqc"
SECTION_FIELD = "qc_section"
SAMPLE_NAMES = (r"(field|client|lab)?samp(le)?(id|no|nr|num|numbers?|name|code|description)?", r"id|muestra|amostra")
HOLE_NAMES = (
    r"(drill|bore|dh|bh|d|b)?hole(id|no|nr|num|number|name|code)?|(bh|dh|ddh)(id|no|name)?",
    r"sondeo|sondaje|furo|well(id|name)?",
)
FEWEST_DISTINCT = 0.75  # of the rows

_WORDS = {
    "duplicate": (
        "duplicate",
        "dup",
        "dupl",
        "fdup",
        "pdup",
        "cdup",
        "ldup",
        "repeat",
        "replicate",
        "rep",
        "rpt",
        "check",
    ),
    "standard": ("standard", "std", "crm", "srm", "oreas", "gbm", "cdn", "amis", "reference material"),
    "blank": ("blank", "blk", "blnk"),
}
# As part of a name, these mark a standard's measured and certified rows, and a sample that is listed again.
_NAME_WORDS = {"duplicate": ("orig",), "standard": ("meas", "cert"), "blank": ()}
_SECTIONS = re.compile(r"(\w+ )?(duplicates|repeats|replicates|checks|standards|reference materials|blanks):?", re.I)
_KIND_FIELDS = re.compile(r"(qaqc|qc|control)(type|code|category|section)?|(samp|sample)?(type|category|class|kind)")


def control_kinds(texts: Mapping[str, Sequence[Any]], rows: int) -> np.ndarray:
    """'blank', 'standard', 'duplicate' or an empty string for each row, from a table's text columns.

    A field `qaqc` is taken at its word, so that users can correct it. Otherwise the samples' names and types tell.
    """
    kinds = np.full(rows, "", object)
    stated = CONTROL_FIELD if CONTROL_FIELD in texts else ""
    names = usual_field(list(texts), *SAMPLE_NAMES)
    fields = (
        [stated] if stated else [field for field in texts if field == names or _KIND_FIELDS.fullmatch(squeezed(field))]
    )
    for field in sorted(fields, key=lambda field: field != SECTION_FIELD):  # later ones overrule
        for kind, words in _WORDS.items():
            marked = rows_with(texts[field], words + _NAME_WORDS[kind] if field == names else words)
            # Where most samples are 'standard', or are named REP001 and so on, the word means something else.
            if field in (stated, SECTION_FIELD) or len(marked) < rows / 2:
                kinds[marked] = kind
    return kinds


def is_section(cell: str) -> bool:
    """Whether it is a title such as 'Pulp Duplicates', under which a certificate lists its controls."""
    return _SECTIONS.fullmatch(cell) is not None


def repeats(names: Sequence[str], places: Sequence[Sequence[Any]]) -> list[int]:
    """The rows that assay an earlier sample again: under its name, or as 1234R or 1234D beside 1234.

    `places` are columns, such as the coordinates, in which the two agree unless the later row is empty.
    """
    listing = "\n".join([*names, ""])
    if len(set(names)) == len(names) and "R\n" not in listing and "D\n" not in listing:
        return []
    first_rows = dict(zip(reversed(names), range(len(names) - 1, -1, -1)))
    if len(first_rows) < FEWEST_DISTINCT * len(names):  # then they name something else, such as a site
        return []
    rows = []
    for row, name in enumerate(names):
        original = first_rows[name]
        if name[-1:] in ("R", "D") and (stem := name[:-1].rstrip(" -_"))[-1:].isdigit():
            original = row if name[:-1] + "C" in first_rows else first_rows.get(stem, row)
        if name and original != row and all(cells[row] in ("", cells[original]) for cells in places):
            rows.append(row)
    return rows


def is_row_label(field: str) -> bool:
    """Whether this field may tell that a row is a blank, a standard or a duplicate."""
    return bool(
        usual_field([field], *SAMPLE_NAMES, *HOLE_NAMES, *FROM_NAMES) or _KIND_FIELDS.fullmatch(squeezed(field))
    )


def rows_with(cells: Sequence[Any], words: Sequence[str]) -> list[int]:
    """The rows that hold any of these lower-case words, not as part of a longer one."""
    whole = "\n".join(map(str, filter(None, cells))).lower()
    present = [word for word in words if word in whole]  # spares searching each of a million rows
    if not present:
        return []
    pattern = re.compile(rf"(?<![a-z])(?:{'|'.join(present)})s?(?![a-z])", re.IGNORECASE)
    matching = {cell for cell in set(cells) if cell and pattern.search(str(cell))}
    return [row for row, cell in enumerate(cells) if cell in matching]
