"""What makes a picture a map: a scale bar, a north arrow, and labels that keep clear of each other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..raster.crs import transform_points
from ..raster.grid import Grid
from ..wording import quantity

INK = "#1f2933"
BACKING = {"boxstyle": "square,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85}
LETTER_WIDTH, LINE_HEIGHT = 0.64, 1.5  # of the font's size, with the label's frame
GAPS = (5, 12, 20, 29, 39, 50, 62, 75, 90)  # points from a place to its label, in the order tried
BEARINGS = np.radians([45, 135, 315, 225, 0, 180, 90, 270, 22, 158, 338, 202, 68, 112, 292, 248])


def add_scale_and_north(axes: Any, grid: Grid) -> None:
    """Both are true at the middle of the map."""
    across = float(grid.cell_metres[1][grid.height // 2]) * grid.width
    power = 10 ** math.floor(math.log10(across / 4))
    metres = max(step * power for step in (1, 2, 5) if step * power <= across / 4)
    ends, on_frame = [0.03, 0.03 + metres / across], {"transform": axes.transAxes, "zorder": 9}
    axes.plot(ends, [0.03, 0.03], color="white", linewidth=5, **on_frame)
    axes.plot(ends, [0.03, 0.03], color=INK, linewidth=2.5, solid_capstyle="butt", **on_frame)
    text = {"xycoords": "axes fraction", "textcoords": "offset points", "fontsize": 8, "bbox": BACKING, "zorder": 9}
    axes.annotate(quantity(metres, "m"), (ends[0], 0.03), (0, 5), va="bottom", **text)
    arrow = {"rotation": _north(grid), "ha": "center", "va": "center", "linespacing": 0.9}
    axes.annotate("▲\nN", (1, 1), (-13, -16), **arrow, **{**text, "fontsize": 10})


def _north(grid: Grid) -> float:
    """Degrees anticlockwise from the top of the grid."""
    if grid.crs and grid.is_planar:
        with suppress(InputError):  # a mine's own grid has no latitudes
            middle = np.array([grid.centres(np.array(grid.height / 2), np.array(grid.width / 2))])
            degrees = transform_points(middle, grid.crs, "EPSG:4326") - np.array([[0, 0.01], [0, 0]])
            if np.isfinite(degrees).all():
                east, north = np.diff(transform_points(degrees, "EPSG:4326", grid.crs), axis=0)[0]
                return math.degrees(math.atan2(-east, north))
    return 0


class Label(NamedTuple):
    text: str
    x: float
    y: float
    colour: str = "white"
    size: float = 8


def add_labels(axes: Any, labels: Sequence[Label]) -> None:
    """Each with a line to its place. The axes must have their final size."""
    if not labels:
        return
    per_pixel = 72 / axes.figure.dpi
    places = (axes.transData.transform([(label.x, label.y) for label in labels]) - axes.bbox.p0) * per_pixel
    sizes = np.array(
        [((len(label.text) * LETTER_WIDTH + 0.6) * label.size, LINE_HEIGHT * label.size) for label in labels]
    )
    centres = arrange_labels(places, sizes, axes.bbox.size * per_pixel)
    leaders = []
    for label, centre in zip(labels, centres):
        if not np.isnan(centre).any():
            x, y = axes.transData.inverted().transform(centre / per_pixel + axes.bbox.p0)
            frame = {"boxstyle": "square,pad=0.15", "fc": label.colour, "ec": INK, "lw": 0.4}
            axes.text(x, y, label.text, fontsize=label.size, ha="center", va="center", bbox=frame, zorder=8)
            leaders += [(label.x, label.y), (x, y), (np.nan, np.nan)]
    axes.plot(*np.reshape(leaders, (-1, 2)).T, color=INK, linewidth=0.6, zorder=7)


def arrange_labels(places: np.ndarray, sizes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """The centre of each label, or NaN if there is no room. The first have first choice. All lengths are in points."""
    width, height = frame
    furniture = [(0, 0, 0.3 * width, 0.03 * height + 20), (width - 26, height - 32, width, height)]
    taken = np.vstack([furniture, np.hstack([places - 2, places + 2])])
    directions = np.tile(np.column_stack([np.cos(BEARINGS), np.sin(BEARINGS)]), (len(GAPS), 1))
    gaps = np.repeat(GAPS, len(BEARINGS))[:, None]
    centres = np.full(places.shape, np.nan)
    for index, (place, size) in enumerate(zip(places, sizes)):
        tried = place + directions * (gaps + size / 2)
        low, high = tried - size / 2, tried + size / 2
        collides = ((low[:, None] < taken[:, 2:]) & (high[:, None] > taken[:, :2])).all(axis=2).any(axis=1)
        free = np.flatnonzero(~collides & (low > 0).all(axis=1) & (high < frame).all(axis=1))
        if free.size:
            centres[index] = tried[free[0]]
            taken = np.vstack([taken, [*low[free[0]], *high[free[0]]]])
    return centres
