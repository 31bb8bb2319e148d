"""The ground that a model is fitted or applied to, for methods that look beyond each single cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Callable, NamedTuple

import numpy as np


class Overview(NamedTuple):
    """The ground in square blocks of `step` cells a side, counted from the grid's corner."""

    step: int
    layers: np.ndarray  # Float32 by layer, row and column: a block's mean or its central class. NaN where missing.
    inside: np.ndarray  # the blocks that hold any of the study area


@dataclass(frozen=True, eq=False)
class Ground:
    names: Sequence[str]  # of the layers, in the order that batches have them
    categorical: Sequence[bool]  # for each of them
    shape: tuple[int, int]  # rows and columns
    cell_metres: tuple[float, float]  # height and width
    overview: Callable[[int], Overview]  # one pass, at that step. Not to be called from within another pass.
    check: Callable[[], None] = lambda: None  # raises once the user cancels
    derived: dict[Any, Any] = field(default_factory=dict)  # what methods made of it, shared between their fits

    def metres(self, places: np.ndarray) -> np.ndarray:
        """Rows and columns as metres south and east of the grid's corner."""
        return (places + 0.5) * self.cell_metres
