"""The cell in which each deposit counts."""

from __future__ import annotations

import numpy as np

from .areas import Mask
from .burning import Burner
from .shapes import Points
from .stack import Stack

RIM_REACH = 3  # cells


def deposit_cells(stack: Stack, deposits: Points) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns, both −1 beyond the grid.

    A deposit on the rim of a study or training polygon may be inside it while its cell's centre is not. It then counts
    in the nearest cell that is. Adding its own cell to the area instead would make a rim that held nothing but ore.
    """
    xy = deposits.on(stack.grid)
    cells, places = np.column_stack(stack.grid.cells_at(xy)[::-1]), stack.grid.in_cells(xy)
    study, training = (_polygons(area) for area in (stack.study_area, stack.training_area))
    waiting = np.flatnonzero(np.isfinite(places).all(axis=1))
    for areas in (study, study + training if training else []):
        if areas:
            beyond = waiting[~_held(areas, cells[waiting] + 0.5)]
            on_rim = beyond[_held(areas, places[beyond])]
            _move_inside(areas, cells, on_rim, places[on_rim])
    return cells[:, 1], cells[:, 0]


def _polygons(area: Mask | None) -> list[Burner]:
    return [area] if isinstance(area, Burner) else []


def _held(areas: list[Burner], places: np.ndarray) -> np.ndarray:
    on_grid = areas[0].grid.whole.holds(places[:, 1], places[:, 0])
    return np.all([on_grid, *(area.holds(places) for area in areas)], axis=0)


def _move_inside(areas: list[Burner], cells: np.ndarray, moving: np.ndarray, places: np.ndarray) -> None:
    """Those that shared a cell stay together. Others take a free cell if one is about as near, so as not to merge."""
    steps = np.indices((2 * RIM_REACH + 1,) * 2).reshape(2, -1).T - RIM_REACH
    own, first, group = np.unique(np.floor(places).astype(np.int64), axis=0, return_index=True, return_inverse=True)
    candidates = own[:, None] + steps
    distances = np.linalg.norm(candidates + 0.5 - places[first, None], axis=2)
    distances[~_held(areas, candidates.reshape(-1, 2) + 0.5).reshape(distances.shape)] = np.inf
    taken, chosen = set(map(tuple, cells.tolist())), cells[moving[first]]
    for index in np.flatnonzero(np.isfinite(distances).any(axis=1)).tolist():
        nearest_first = np.argsort(distances[index], kind="stable")
        about_as_near = nearest_first[distances[index, nearest_first] <= distances[index].min() + 1]
        options = list(map(tuple, candidates[index, about_as_near].tolist()))
        chosen[index] = cell = next((option for option in options if option not in taken), options[0])
        taken.add(cell)
    cells[moving] = chosen[group.ravel()]
