"""The maps of the targets' report. There may be fifty, so each does without ticks, legend and automatic layout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..raster.grid import Bounds, Grid
from ..raster.shapes import Shapes
from ..raster.writing import Written
from ..tasks.targets.preview import preview
from ..tasks.targets.targetlist import NEW, Target, TargetList
from . import styles
from .furniture import INK, Label, add_labels, add_scale_and_north
from .page import Key, Plot
from .plots import draw_deposits, draw_ground, literal, proportion

NEW_COLOUR = "#00c8e6"
LINE_COLOURS = ("#4a4a4a", "#7b52ab", "#2e8b57", "#8c564b")
WIDTH, OVERVIEW_HEIGHT, CLOSE_UP_HEIGHT = 7.6, 5.0, 4.1  # inches
CLOSE_UP_WIDTH = 0.76  # of the picture. The rest shows where on the map it is.
LEAST_MARGIN = 8  # cells
MOST_NUMBERED, MOST_NEIGHBOURS, MOST_NAMED = 25, 5, 4
LONGEST_NAME = 24


class TargetMaps:
    def __init__(self, result: TargetList, lines: Sequence[Shapes]) -> None:
        self.result, self.grid = result, result.scores.band.grid
        self.whole = self._ground(self.grid.bounds())
        good_is_high = result.scores.sign > 0
        self.style = (
            styles.prospectivity(self.whole)
            if good_is_high
            else styles.measurements(self.whole, styles.COLD_TO_HOT[::-1])
        )
        self.lines = [(shapes.name, shapes.on(self.grid).segments()) for shapes in lines]
        self.outlines = [Shapes.from_wkb("", "", [target.geometry]).segments() for target in result.targets[:1000]]

    def key(self) -> Key:
        entries = [("area", colour, label) for colour, label in zip(self.style.colours, self.style.labels)][::-1]
        if self.result.deposits is None:
            entries.append(("outline", INK, "Target"))
        else:
            entries.append(("outline", NEW_COLOUR, "Target with no known deposit"))
            entries += [("outline", INK, "Target at or near one"), ("point", INK, "Known deposit")]
        entries += [
            ("line", LINE_COLOURS[index % len(LINE_COLOURS)], name) for index, (name, _) in enumerate(self.lines)
        ]
        return Key(entries)

    def overview(self, caption: str) -> Plot:
        return Plot(
            self._draw_overview, caption, (WIDTH, min(OVERVIEW_HEIGHT, max(WIDTH * proportion(self.grid), 1.5))), True
        )

    def close_up(self, target: Target, caption: str) -> Plot:
        return Plot(partial(self._draw_close_up, target), caption, (WIDTH, CLOSE_UP_HEIGHT), True)

    def _ground(self, bounds: Bounds) -> Written:
        return preview(self.result.job, self.result.scores.reader, self.grid, bounds)

    def _draw_overview(self, figure: Any) -> None:
        axes = self._draw(figure, [0.002, 0.004, 0.996, 0.992], self.whole, 0.5)
        add_labels(axes, [_rank_label(target) for target in self.result.targets[:MOST_NUMBERED]])

    def _draw_close_up(self, target: Target, figure: Any) -> None:
        ground = self._ground(self._surroundings(target))
        axes = self._draw(figure, [0.002, 0.004, CLOSE_UP_WIDTH, 0.992], ground, 1)
        for colour, width in (("white", 4.2), (_colour(target), 2)):  # the best ground is dark
            axes.plot(*_strokes(self.outlines[target.rank - 1]), color=colour, linewidth=width, zorder=3)
        axes.plot(target.peak_x, target.peak_y, "*", markersize=13, color="white", mec=INK, zorder=6)
        others = [other for other in self.result.targets if other is not target]
        peaks = np.reshape([(other.peak_x, other.peak_y) for other in others], (-1, 2))
        labels = [_rank_label(target)._replace(size=11), *self._deposit_labels(target, ground.grid)]
        labels += [_rank_label(others[index]) for index in _in_view(peaks, ground.grid)[:MOST_NEIGHBOURS]]
        add_labels(axes, labels)

        locator = _frame(figure, [CLOSE_UP_WIDTH + 0.02, 0.5, 0.976 - CLOSE_UP_WIDTH, 0.496])
        step = max(self.whole.preview.shape) // 200 + 1
        draw_ground(locator, self.whole._replace(preview=self.whole.preview[::step, ::step]), self.style)
        locator.set_anchor("NW")
        locator.plot(target.peak_x, target.peak_y, "*", markersize=13, color="white", mec=INK, clip_on=False)

    def _surroundings(self, target: Target) -> Bounds:
        """In the proportions of the picture."""
        corners = self.outlines[target.rank - 1][:, :2]
        middle, size = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0)
        cell = np.array([self.grid.cell_width, self.grid.cell_height])
        one_cell = replace(self.grid, top=target.peak_y, width=1, height=1)
        shape = np.array([WIDTH * CLOSE_UP_WIDTH * proportion(one_cell), CLOSE_UP_HEIGHT]) * cell
        half = shape * np.max(np.maximum(size, size / 2 + LEAST_MARGIN * cell) / shape)
        (left, bottom), (right, top) = (middle - half).tolist(), (middle + half).tolist()
        return left, bottom, right, top

    def _draw(self, figure: Any, place: list[float], ground: Written, weight: float) -> Any:
        axes = _frame(figure, place)
        draw_ground(axes, ground, self.style)
        axes.apply_aspect()
        for index, (_, segments) in enumerate(self.lines):
            colour = LINE_COLOURS[index % len(LINE_COLOURS)]
            axes.plot(*_strokes(_crossing(segments, ground.grid)), color=colour, linewidth=0.8 * weight, alpha=0.8)
        for colour in (INK, NEW_COLOUR):
            outlines = [each for target, each in zip(self.result.targets, self.outlines) if _colour(target) == colour]
            if outlines:
                axes.plot(
                    *_strokes(_crossing(np.vstack(outlines), ground.grid)), color=colour, linewidth=0.3 + 0.8 * weight
                )
        if self.result.deposits is not None:
            xy = self.result.deposits.xy
            x, y = xy[_in_view(xy, ground.grid)].T
            draw_deposits(axes, x, y, 5.5 * weight)
        add_scale_and_north(axes, ground.grid)
        return axes

    def _deposit_labels(self, target: Target, view: Grid) -> list[Label]:
        deposits = self.result.deposits
        if deposits is None:
            return []
        shown = _in_view(deposits.xy, view)
        nearest = shown[np.argsort(np.hypot(*(deposits.xy[shown] - (target.peak_x, target.peak_y)).T))[:MOST_NAMED]]
        names = (literal(deposits.names[index], LONGEST_NAME) for index in nearest)
        return [Label(name, x, y, size=7) for name, (x, y) in zip(names, deposits.xy[nearest])]


def _frame(figure: Any, place: list[float]) -> Any:
    axes = figure.add_axes(place, xticks=[], yticks=[])
    axes.xaxis.set_visible(False)
    axes.yaxis.set_visible(False)
    return axes


def _colour(target: Target) -> str:
    return NEW_COLOUR if target.status == NEW else INK


def _rank_label(target: Target) -> Label:
    return Label(str(target.rank), target.peak_x, target.peak_y, NEW_COLOUR if target.status == NEW else "white")


def _in_view(xy: np.ndarray, view: Grid) -> np.ndarray:
    left, bottom, right, top = view.bounds()
    return np.flatnonzero(((xy >= (left, bottom)) & (xy <= (right, top))).all(axis=1))


def _crossing(segments: np.ndarray, view: Grid) -> np.ndarray:
    left, bottom, right, top = view.bounds()
    low, high = np.minimum(segments[:, :2], segments[:, 2:]), np.maximum(segments[:, :2], segments[:, 2:])
    return segments[((high >= (left, bottom)) & (low <= (right, top))).all(axis=1)]


def _strokes(segments: np.ndarray) -> np.ndarray:
    """x and y for one line, which lifts its pen at NaN."""
    return np.hstack([segments, np.full((len(segments), 2), np.nan)]).reshape(-1, 2).T
