"""What a table of deposits says of each row: its name, and whether it is a deposit at all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

DEPOSIT_NAMES = (
    r"(deposit|dep|mine|site|occurrence|occ|prospect|showing|minocc)(name|nam|nm)",
    r"name|nombre|nome?|title|shortname|label",
    r"deposit|mine|site|occurrence|prospect|showing",
    r"(?!.*(file|map|sheet|company|owner|operator|host|rock|unit|state|layer)).*name",
)
PRESENCE_NAMES = (
    r"(is|has|known)?(deposits?|dep|occurrences?|minerali[sz](ed|ation)|ore|positive|presen(t|ce)|hit)"
    r"(flag|label|class|present|01|yn)?",
    r"labels?|class|target|response|outcome|presenceabsence|presabs|pa|ytrue",
)
ABSENCE_NAMES = (r"(is)?(barren|nondeposit|negative|absent|absence)",)

_YES, _NO = {"1", "1.0", "true", "yes", "y", "t"}, {"0", "0.0", "-1", "-1.0", "false", "no", "n", "f"}


def yes_and_no(cells: Sequence[Any]) -> tuple[np.ndarray, np.ndarray] | None:
    """Which rows say 1, true or yes, and which the opposite. None unless the column has both and nothing else."""
    distinct = set(cells[:100])
    if len(distinct) > 8:
        return None
    words = {cell: str(cell).strip().lower() for cell in set(cells) if cell not in (None, "")}
    said = set(words.values())
    if not (said <= _YES | _NO and said & _YES and said & _NO):
        return None
    yes, no = ({cell for cell, word in words.items() if word in answers} for answers in (_YES, _NO))
    return np.array([cell in yes for cell in cells]), np.array([cell in no for cell in cells])
