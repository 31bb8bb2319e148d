"""The ground that a model is fitted or applied to, for methods that look beyond each single cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Callable, NamedTuple

import numpy as np

from ..counting.cells import Cells


class Overview(NamedTuple):
    """Every layer at each `step`-th row and column, starting from `step // 2`."""

    step: int
    layers: Sequence[Cells]  # two-dimensional
    inside: np.ndarray  # the study area


@dataclass(frozen=True, eq=False)
class Ground:
    names: Sequence[str]  # of the layers, in the order that batches have them
    shape: tuple[int, int]  # rows and columns
    cell_metres: tuple[float, float]  # height and width
    overview: Callable[[int], Overview]  # one pass, at that step. Not to be called from within another pass.
    derived: dict[Any, Any] = field(default_factory=dict)  # what methods made of it, shared between their fits

    def metres(self, places: np.ndarray) -> np.ndarray:
        """Rows and columns as metres south and east of the grid's corner."""
        return (places + 0.5) * self.cell_metres
