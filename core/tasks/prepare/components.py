"""Principal components of rasters: one pass for their moments and one for the scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...multivariate.components import Components, Moments, fit_components
from ...raster.band import Band
from ...raster.costly import tiles_at_cost
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.scene import without_border
from ...raster.stack import Stack, align_bands
from ...raster.writing import RasterOutput, Written, write_tiles
from ...wording import counted, number

VALUES_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Variables:
    """The layers, or their natural logarithms, in the cells where all of them have data."""

    layers: Stack
    log: bool

    @classmethod
    def of(cls, job: Job, bands: Sequence[Band], log: bool = False, grid: Band | None = None) -> Variables:
        if len(bands) < 2:
            raise InputError("Principal components need at least two bands. Choose an image, or several rasters.")
        return cls(align_bands(job, without_border(job, bands), grid), log)

    def tiles(self, job: Job) -> list[Window]:
        return tiles_at_cost(job, self.layers.grid, self.layers.sources, 4 * len(self.layers.names))

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray, int]:
        """One flat row per layer; the cells to leave out; and how many of those only lack a logarithm."""
        layers, missing = self.layers.read_whole(window)
        precision = np.result_type(np.float32, *{cells.values.dtype for cells in layers})
        values, missing = np.array([cells.values.ravel() for cells in layers], precision), missing.ravel()
        np.copyto(values, 1, where=missing)
        if not self.log:
            return values, missing, 0
        for name, lowest in zip(self.layers.names, values.min(axis=1).tolist()):
            if lowest < 0:
                raise InputError(f"'{name}' holds {number(lowest)}, which has no logarithm. Untick the log transform.")
        zero = (values == 0).any(axis=0)
        np.copyto(values, 1, where=zero)
        return np.log(values, out=values), missing | zero, int(zero.sum())


def find_components(job: Job, variables: Variables, matrix: str = "correlation") -> Components:
    count = len(variables.layers.names)
    total, zeros = Moments.of(np.empty((count, 0))), 0
    for moments, more in job.map(partial(_moments, variables), variables.tiles(job)):
        total, zeros = total.merged(moments), zeros + more
    if zeros:
        job.warn(f"{counted(zeros, 'cell')} held 0, which has no logarithm, and became nodata.")
    return fit_components(variables.layers.names, total, matrix)


def write_scores(
    job: Job, variables: Variables, components: Components, names: dict[int, str], path: str | Path
) -> Written:
    """One band for each component in `names`, which counts them from 0."""
    task = partial(_scores, variables, components, list(names))
    return write_tiles(job, variables.layers.grid, RasterOutput(path, list(names.values())), task, variables.tiles(job))


def _moments(variables: Variables, window: Window) -> tuple[Moments, int]:
    values, missing, zeros = variables.read(window)
    known = values.compress(~missing, axis=1) if missing.any() else values
    parts = np.array_split(known, known.size // VALUES_AT_ONCE + 1, axis=1)
    return reduce(Moments.merged, map(Moments.of, parts)), zeros


def _scores(variables: Variables, components: Components, wanted: Sequence[int], window: Window) -> np.ndarray:
    values, missing, _ = variables.read(window)
    values -= components.mean.astype(values.dtype)[:, None]
    scores = components.scores(values, wanted).astype(np.float32, copy=False)
    np.copyto(scores, np.nan, where=missing)
    return scores.reshape(len(wanted), *window.shape)
