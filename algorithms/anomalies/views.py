"""Which pictures of the samples' positions a run can draw."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ...core.errors import InputError
from ...core.report.anomaly_places import View
from ...core.samples.assays import read_numbers
from .samples import Samples


def views_of(samples: Samples, axes: Sequence[str], order_by: Sequence[str]) -> list[View]:
    """From two coordinate fields or else the geometry, and by hole and depth if the order has those."""
    views = []
    if axes:
        x, y = (read_numbers(samples.columns[field], field) for field in axes)
        views.append(View(x, y, axes[0], axes[1]))
    elif len(samples.centres):
        views.append(View(samples.centres[:, 0], samples.centres[:, 1], "", ""))
    if len(order_by) > 1:
        hole, depth = order_by[:2]
        with suppress(InputError):  # The second field is text, so no depth.
            depths = read_numbers(samples.columns[depth], depth)
            holes, index = np.unique(np.array(samples.columns[hole], dtype=str), return_inverse=True)
            views.append(View(index, depths, hole, depth, holes.tolist()))
    return [view for view in views if np.isfinite(view.x + view.y).any()]
