"""Which classes a layer holds."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..wording import number
from .cells import Cells, tally

MAX_CLASSES = 5_000
MAX_FRACTIONAL_CLASSES = 100


def check_classes(name: str, values: np.ndarray) -> None:
    """Refuse measurements that were given as classes."""
    fractions = values[values != np.round(values)]
    limit = MAX_FRACTIONAL_CLASSES if fractions.size else MAX_CLASSES
    if len(values) > limit:
        example = number((fractions if fractions.size else values)[-1], 7)
        raise InputError(
            f"'{name}' has over {limit:,} different values, such as {example}, so it holds measurements and not "
            "classes. Give it as a continuous layer, or classify it first."
        )


def distinct_values(cells: Cells) -> np.ndarray:
    known = cells.known()
    changes = known[1:] != known[:-1]
    if np.count_nonzero(changes) < known.size // 4:  # maps of classes are mostly long runs
        known = np.append(known[:1], known[1:][changes])
    if known.size and known.dtype == np.uint8:
        return np.flatnonzero(tally(known, int(known.max()) + 1)).astype(float)
    if known.size and known.dtype.kind != "f" and int(known.max()) - int(known.min()) < 1 << 20:
        return np.flatnonzero(np.bincount(known.astype(np.intp) - int(known.min()))) + float(known.min())
    return np.unique(known).astype(float)
