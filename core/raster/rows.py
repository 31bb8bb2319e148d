"""A table's cells as plain Python values, a slice of rows at a time, for any writer."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .job import Job

if TYPE_CHECKING:
    from .features import Features

CELLS_PER_CHUNK = 200_000


def column_chunks(job: Job, features: Features) -> Iterator[tuple[list[list[Any]], Sequence[bytes | None]]]:
    """The columns and the geometries of each slice."""
    step = max(CELLS_PER_CHUNK // (len(features.columns) + 1), 1)
    for start in range(0, len(features), step):
        job.check()
        rows = slice(start, start + step)
        columns = [_plain(features.values[column][rows], kind) for column, kind in features.columns.items()]
        yield columns, () if features.geometries is None else features.geometries[rows]


def _plain(cells: Any, kind: type) -> list[Any]:
    """None for whatever is undefined. Neither SQLite nor QGIS takes numpy's scalars. Dates are ISO text."""
    if kind is float:
        numbers = np.asarray(cells, float)
        finite = np.isfinite(numbers)
        return numbers.tolist() if finite.all() else np.where(finite, numbers, None).tolist()  # type: ignore
    kind = kind if kind in (int, bool) else str
    cells = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
    if set(map(type, cells)) <= {kind, type(None)}:
        return cells
    return [None if _is_undefined(cell) else kind(cell) for cell in cells]


def _is_undefined(cell: Any) -> bool:
    return cell is None or (isinstance(cell, (float, np.floating)) and not math.isfinite(cell))
