"""Which rows are a laboratory's blanks, standards and duplicates."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .headings import squeezed, usual_field

CONTROL_FIELD = "qaqc"
SAMPLE_NAMES = (r"(field|client|lab)?samp(le)?(id|no|nr|num|number|name|code|description)?", r"id|muestra|amostra")
HOLE_NAMES = (
    r"(drill|bore|dh|bh|d|b)?hole(id|no|nr|num|number|name|code)?|(bh|dh|ddh)(id|no|name)?",
    r"sondeo|sondaje|furo|well(id|name)?",
)

_WORDS = {
    "duplicate": ("duplicate", "dup", "dupl", "fdup", "pdup", "cdup", "ldup", "repeat", "replicate", "rep", "rpt"),
    "standard": ("standard", "std", "crm", "srm", "oreas", "gbm", "cdn", "amis", "reference material"),
    "blank": ("blank", "blk", "blnk"),
}
_KIND_FIELDS = re.compile(r"(qaqc|qc|control)(type|code|category)?|(samp|sample)?(type|category|class|kind)")


def control_kinds(texts: Mapping[str, Sequence[Any]], rows: int) -> np.ndarray:
    """'blank', 'standard', 'duplicate' or an empty string for each row, from a table's text columns.

    A field `qaqc` is taken at its word, so that users can correct it. Otherwise the samples' names and types tell.
    """
    kinds = np.full(rows, "", object)
    stated = usual_field(list(texts), CONTROL_FIELD)
    names = usual_field(list(texts), *SAMPLE_NAMES)
    fields = (
        [stated] if stated else [field for field in texts if field == names or _KIND_FIELDS.fullmatch(squeezed(field))]
    )
    for field in fields:
        for kind, words in _WORDS.items():
            marked = rows_with(texts[field], words)
            # Where most samples are 'standard', or are named REP001 and so on, the word means something else.
            if field == stated or len(marked) < rows / 2:
                kinds[marked] = kind
    return kinds


def is_row_label(field: str) -> bool:
    """Whether `control_kinds` may look at this field."""
    return bool(usual_field([field], *SAMPLE_NAMES) or _KIND_FIELDS.fullmatch(squeezed(field)))


def rows_with(cells: Sequence[Any], words: Sequence[str]) -> list[int]:
    """The rows that hold any of these lower-case words, not as part of a longer one."""
    whole = "\n".join(map(str, filter(None, cells))).lower()
    present = [word for word in words if word in whole]  # spares searching each of a million rows
    if not present:
        return []
    pattern = re.compile(rf"(?<![a-z])(?:{'|'.join(present)})s?(?![a-z])", re.IGNORECASE)
    matching = {cell for cell in set(cells) if cell and pattern.search(str(cell))}
    return [row for row, cell in enumerate(cells) if cell in matching]
