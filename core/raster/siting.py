"""The cell in which each deposit counts."""

from __future__ import annotations

from functools import partial
from typing import Callable

import numpy as np

from .areas import Mask
from .burning import Burner
from .shapes import Points
from .stack import Stack

RIM_REACH = 3  # cells
ON_THE_LINE = 1e-6  # of a cell


def deposit_cells(stack: Stack, deposits: Points) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns, both −1 for a deposit beyond the grid or the study polygons.

    Polygons decide which deposits are in a study or training area, whatever the cell size. One on the rim, whose cell's
    centre lies on the other side, counts in the nearest cell on its own side. Adding its own cell to the area instead
    would make a rim that held nothing but ore.
    """
    xy = deposits.on(stack.grid)
    cells, places = np.column_stack(stack.grid.cells_at(xy)[::-1]), stack.grid.in_cells(xy)
    if not any(isinstance(area, Burner) for area in (stack.study_area, stack.training_area)):
        return cells[:, 1], cells[:, 0]
    in_study = np.isfinite(xy).all(axis=1) if isinstance(stack.study_area, Burner) else cells[:, 0] >= 0
    in_study[in_study] = _holds(stack.study_area, places[in_study])
    cells[~in_study] = -1
    counting = np.flatnonzero(in_study)
    in_training = _holds(stack.training_area, places[counting])
    for side in (True, False):
        group, suits = counting[in_training == side], partial(_suits, stack, side)
        if len(misplaced := group[~suits(cells[group])]):
            cells[misplaced] = _nearest_cells(suits, places[misplaced], cells[misplaced], cells)
    return cells[:, 1], cells[:, 0]


def _holds(area: Mask | None, places: np.ndarray) -> np.ndarray:
    """A place on the very boundary is inside. Only polygons have a say."""
    inside = np.full(len(places), not isinstance(area, Burner))
    if isinstance(area, Burner):
        for nudge in ((1, 2), (-1, -2), (2, -1), (-2, 1)):
            inside[~inside] = area.holds(places[~inside] + np.multiply(nudge, ON_THE_LINE))
    return inside


def _suits(stack: Stack, in_training: bool, cells: np.ndarray) -> np.ndarray:
    """Whether each cell is in the study polygons, and on that side of the training polygons."""
    suits = stack.grid.whole.holds(cells[:, 1], cells[:, 0])
    for area, side in ((stack.study_area, True), (stack.training_area, in_training)):
        if isinstance(area, Burner):
            suits &= area.holds(cells + 0.5) == side
    return suits


def _nearest_cells(
    suits: Callable[[np.ndarray], np.ndarray], places: np.ndarray, home: np.ndarray, occupied: np.ndarray
) -> np.ndarray:
    """Deposits that shared a cell stay together. Others take a free cell if one is about as near, to stay apart."""
    steps = np.indices((2 * RIM_REACH + 1,) * 2).reshape(2, -1).T - RIM_REACH
    origins, first, group = np.unique(np.floor(places).astype(np.int64), axis=0, return_index=True, return_inverse=True)
    candidates = origins[:, None] + steps
    distances = np.linalg.norm(candidates + 0.5 - places[first, None], axis=2)
    distances[~suits(candidates.reshape(-1, 2)).reshape(distances.shape)] = np.inf
    taken, chosen = set(map(tuple, occupied.tolist())), home[first]
    for index in np.flatnonzero(np.isfinite(distances).any(axis=1)).tolist():
        nearest_first = np.argsort(distances[index], kind="stable")
        about_as_near = nearest_first[distances[index, nearest_first] <= distances[index].min() + 1]
        options = list(map(tuple, candidates[index, about_as_near].tolist()))
        chosen[index] = cell = next((option for option in options if option not in taken), options[0])
        taken.add(cell)
    return chosen[group.ravel()]
