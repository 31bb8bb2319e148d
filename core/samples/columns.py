"""Columns of text as numbers, where nothing is lost by it."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

import numpy as np

from .assay_text import infer_marks

CELLS_TO_JUDGE = 2000
_NOT_IN_A_NUMBER = re.compile(r"[^-+\d.eE\n ]")
_NOT_WHOLE = re.compile(r"[.eE]")


def typed(cells: list[str], is_name: bool = False) -> tuple[type, Any]:
    """The column's type, and its values. Whatever needs judgement, such as '<5' or '1,234', stays text.

    So do names such as 12E3 and 1.10.
    """
    distinct = dict.fromkeys(cells)
    whole = "\n" + "\n".join(distinct)
    if whole.strip() and not _NOT_IN_A_NUMBER.search(whole) and not _has_codes(distinct, whole):
        try:
            if not _NOT_WHOLE.search(whole):
                return int, _converted(cells, distinct, int)
            if not is_name and infer_marks(list(islice(distinct, CELLS_TO_JUDGE))).point:
                return float, np.array(_converted(cells, distinct, float), float)
        except ValueError:  # such as 1-2
            pass
    return str, _converted(cells, distinct, str.strip)


def _has_codes(distinct: dict[str, None], whole: str) -> bool:
    return "." not in whole and (re.search(r"\n *0\d", whole) is not None or max(map(len, distinct)) > 15)


def _converted(cells: list[str], distinct: dict[str, None], convert: Any) -> list[Any]:
    if "" not in distinct and not any(map(str.isspace, distinct)):
        return list(map(convert, cells))
    values = {cell: convert(cell) if cell.strip() else None for cell in distinct}
    return list(map(values.__getitem__, cells))
