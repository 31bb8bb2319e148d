"""The best ground of a map as ranked targets, with their known deposits and the evidence that makes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...counting.cells import Batch
from ...errors import InputError
from ...learning.model import Model
from ...raster.crs import crs_name
from ...raster.grid import Grid, Window
from ...raster.job import Job
from ...raster.shapes import Points
from ...raster.stack import Evidence
from ...targets.outlines import Edges, open_edges, outlines
from ...targets.patches import Listing, least_of_each
from ...validation.neighbours import nearest_points
from ...wording import counted, number, percent
from .bestground import Cut, Scores, best_ground
from .patching import BestCells, Found, find_patches

LONGEST_OUTLINE = 10_000_000  # cell sides, of all targets together


class Explanation(NamedTuple):
    model: Model
    layers: Sequence[Evidence]  # the model's, on the map's grid


class Reason(NamedTuple):
    layer: str
    contribution: float  # its mean over the target
    at_peak: str  # the layer's class or value


@dataclass(frozen=True)
class Target:
    rank: int
    area_km2: float
    peak_score: float
    mean_score: float
    peak_x: float  # of several cells with the peak score, the one nearest their middle
    peak_y: float
    deposits: int | None  # None if none were given
    nearest_m: float | None  # from the outline; 0 with a deposit inside
    reasons: Sequence[Reason]  # the strongest first
    wkb: bytes

    @property
    def status(self) -> str | None:
        return None if self.deposits is None else "known" if self.deposits else "untested"


class Targets(NamedTuple):
    scores: Scores
    cut: Cut
    targets: list[Target]
    deposits: np.ndarray | None  # x and y in the map's CRS


def find_targets(
    job: Job,
    scores: Scores,
    share: float,
    listing: Listing,
    deposits: Points | None = None,
    explanation: Explanation | None = None,
) -> Targets:
    """The best `share` of the area, from 0 to 1. Cells that touch at an edge or a corner are one target."""
    grid = scores.band.grid
    if share <= 0:
        raise InputError("The share of the area is 0, but must be above 0. Give it in per cent, such as 5.")
    known = None if deposits is None else _Known.of(job, deposits, grid)
    cut = best_ground(job, scores, share)
    found = find_patches(job, scores, cut.score, listing)
    _account_for(job, share, cut, found)
    targets = _describe(job, _Detailer(scores, cut.score, found, known, explanation)) if found.large else []
    return Targets(scores, cut, targets, None if known is None else known.xy)


def _account_for(job: Job, share: float, cut: Cut, found: Found) -> None:
    patches = counted(found.large + found.small, "patch", "patches")
    job.info(f"The best {percent(cut.share)} of the area forms {patches}, {number(found.small)} below the least area.")
    if abs(cut.share - share) > 0.1 * share:
        job.warn(f"Cells with equal scores stay together, so the cut takes {percent(cut.share)}, not {percent(share)}.")
    if not found.large:
        job.warn("No patch reaches the least area, so there are no targets. Check that it is in km².")
    if found.large > len(found.patches.first):
        job.warn(f"Only the best {len(found.patches.first):,} of {found.large:,} targets are listed.")


class _Known(NamedTuple):
    """The deposits."""

    xy: np.ndarray
    cells: np.ndarray  # of those on the map, counted along its rows
    places: np.ndarray  # distinct x and y
    ground: np.ndarray  # of the places

    @classmethod
    def of(cls, job: Job, deposits: Points, grid: Grid) -> _Known:
        xy = deposits.in_crs(grid.crs)
        xy = xy[np.isfinite(xy).all(axis=1)]
        rows, columns = grid.cells_at(xy)
        if not np.any(rows >= 0):
            problem = (
                f"No point of '{deposits.name}' ({crs_name(deposits.crs)}) lies on the map ({crs_name(grid.crs)}). "
                "Check its CRS, and that X and Y are not swapped."
            )
            if not len(xy):
                raise InputError(problem)
            job.warn(problem)
        places = np.unique(xy, axis=0)
        return cls(xy, (rows * grid.width + columns)[rows >= 0], places, np.column_stack(grid.ground(places)))

    def distances(self, grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """From each cell's edge to the deposit nearest its centre."""
        nearest = nearest_points(self.ground, np.column_stack(grid.ground_of_cells(rows, columns)))
        centres, half = np.column_stack(grid.centres(rows, columns)), np.array([grid.cell_width, grid.cell_height]) / 2
        closest = np.clip(self.places[nearest], centres - half, centres + half)
        return grid.along_ground(np.linalg.norm(np.column_stack(grid.ground(closest)) - self.ground[nearest], axis=1))


class _Details(NamedTuple):
    """Each array has one entry for each target that has cells in the tile."""

    target: np.ndarray
    summit: np.ndarray  # its best cell here
    off_centre: np.ndarray  # from the middle of its peak cells; infinite if it is none of them
    deposits: np.ndarray
    nearest: np.ndarray
    contributions: np.ndarray  # a row of area-weighted sums
    at_summit: np.ndarray  # a row of the layers' values


class _Detailer(NamedTuple):
    """`details` is a pure, picklable task."""

    scores: Scores
    cut: float
    found: Found
    known: _Known | None
    explanation: Explanation | None

    def details(self, window: Window) -> tuple[_Details, Edges] | None:
        best, target = self._cells(window)
        if not len(target):
            return None
        rows, columns, cells, _ = best
        patches, within = self.found.patches, (rows - window.row, columns - window.column)
        here, label = np.unique(target, return_inverse=True)
        off_centre = np.abs(cells.summit_total - (patches.summit_total / patches.summit_cells)[target])
        off_centre[cells.peak < patches.peak[target]] = np.inf
        summit = least_of_each(label, off_centre)
        evidence = self._evidence(window, within, label, cells.area, summit)
        details = _Details(here, cells.first[summit], off_centre[summit], *self._deposits(best, label), *evidence)
        return details, open_edges(rows, columns, target, self.scores.band.grid.width)

    def _cells(self, window: Window) -> tuple[BestCells, np.ndarray]:
        """The tile's cells that belong to a listed target, and to which."""
        rows, columns, cells, labels = BestCells.of(self.scores, self.cut, window)
        _, at, seed = np.intersect1d(cells.first, self.found.seeds, assume_unique=True, return_indices=True)
        of_label = np.full(len(labels), -1, np.int32)
        of_label[labels[at]] = self.found.seed_patches[seed]
        kept = np.flatnonzero(of_label[labels] >= 0)
        return BestCells(rows[kept], columns[kept], cells.take(kept), labels[kept]), of_label[labels[kept]]

    def _deposits(self, best: BestCells, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = label.max() + 1
        if self.known is None:
            return np.zeros(count), np.zeros(count)
        inside = self.known.cells[np.isin(self.known.cells, best.cells.first)]
        nearest = np.full(count, np.inf)
        np.minimum.at(nearest, label, self.known.distances(self.scores.band.grid, best.rows, best.columns))
        return np.bincount(label[np.searchsorted(best.cells.first, inside)], minlength=count), nearest

    def _evidence(
        self, window: Window, within: Any, label: np.ndarray, area: np.ndarray, summit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.explanation is None:
            return np.empty((len(summit), 0)), np.empty((len(summit), 0))
        batch = Batch([layer.reader.read(window).take(within) for layer in self.explanation.layers])
        sums = [np.bincount(label, own * area) for own in self.explanation.model.contributions(batch)]
        return np.column_stack(sums), np.column_stack([cells.take(summit).floats(float) for cells in batch.layers])


def _gather(job: Job, detailer: _Detailer) -> tuple[_Details, list[Edges]]:
    """Over the tiles in which the seeds were found."""
    band, parts, edges, length = detailer.scores.band, [], [], 0
    for part, own in filter(None, job.map(detailer.details, job.tiles(band.grid, [detailer.scores.reader]))):
        parts.append(part)
        edges.append(own)
        length += len(own[0])
        if length > LONGEST_OUTLINE:
            raise InputError(
                f"'{band.name}' is so speckled that the outlines pass the limit of {LONGEST_OUTLINE:,} cell sides. "
                "Smooth it with a filter, take a smaller share of the area, or list fewer targets."
            )
    return _Details(*map(np.concatenate, zip(*parts))), edges


def _describe(job: Job, detailer: _Detailer) -> list[Target]:
    scores, _, found, known, explanation = detailer
    grid, patches = scores.band.grid, found.patches
    details, edges = _gather(job, detailer)
    shapes = outlines(edges, grid.width, grid.transform(), job.check)
    summit = least_of_each(details.target, details.off_centre, details.summit)
    x, y = grid.centres(*np.divmod(details.summit[summit], grid.width))
    deposits = np.bincount(details.target, details.deposits)
    nearest = details.nearest[least_of_each(details.target, details.nearest)]
    contributions = np.zeros((len(summit), details.contributions.shape[1]))
    np.add.at(contributions, details.target, details.contributions)

    targets = []
    for at, (area, total, peak) in enumerate(zip(patches.area, patches.total, patches.peak)):
        job.check()
        figures = area * grid.cell_km2, scores.sign * peak, scores.sign * total / area, x[at], y[at]
        inside, distance = (None, None) if known is None else (int(deposits[at]), float(nearest[at]))
        reasons = _reasons(explanation, contributions[at] / area, details.at_summit[summit[at]]) if explanation else []
        targets.append(Target(at + 1, *figures, inside, distance, reasons, next(shapes)))
    return targets


def _reasons(explanation: Explanation, contributions: np.ndarray, values: np.ndarray) -> list[Reason]:
    reasons = [
        Reason(layer.name, contribution, _value_text(layer, value))
        for layer, contribution, value in zip(explanation.layers, contributions.tolist(), values.tolist())
    ]
    return sorted(reasons, key=lambda reason: -reason.contribution)


def _value_text(layer: Evidence, value: float) -> str:
    if np.isnan(value):
        return "no data"
    return (layer.band.class_names.get(value) if layer.categorical else None) or number(value)
