"""Principal components of rasters: one pass for their moments and one for the scores."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from ...errors import InputError, check_choice
from ...multivariate.components import MATRICES, Components, Moments, fit_components
from ...raster.band import Band
from ...raster.costly import tiles_at_cost
from ...raster.evidence import require_measurements
from ...raster.features import Features
from ...raster.grid import Window
from ...raster.job import Job, working
from ...raster.scene import without_border
from ...raster.stack import Stack, align_bands
from ...raster.writing import RasterOutput, Written, write_tiles
from ...wording import counted, listed, number, percent
from ..rasters import FilePath, Raster, Rasters, as_band, as_bands, destination
from ..result import Result

VALUES_AT_ONCE = 1 << 16
WEAK_CONTRAST = 0.1  # the product of the two loadings, which is 0.5 at best
COLUMNS: dict[str, type] = {
    "component": int,
    "layer": str,
    **dict.fromkeys(("loading", "eigenvalue", "variance_share", "cumulative_share"), float),
}


@dataclass
class ComponentScores(Result):
    REPORT = "components"

    job: Job
    written: Written
    components: Components
    first: int  # the component in band 1, counted from 0
    mineral: tuple[int, int] | None  # the layers in which it reflects and absorbs

    def __fspath__(self) -> str:
        return self.written.path

    def table(self) -> Features:
        """One row for each component and layer."""
        components, rows = self.components, []
        for index, loadings in enumerate(components.loadings):
            shares = components.shares[index], components.shares[: index + 1].sum()
            for name, loading in zip(components.names, loadings):
                rows.append(dict(zip(COLUMNS, (index + 1, name, loading, components.variances[index], *shares))))
        return Features.of_rows("Loadings", COLUMNS, rows)

    def summary(self) -> str:
        names, loadings = self.components.names, self.components.loadings[self.first]
        strongest = [f"{names[layer]} ({number(loadings[layer], 2)})" for layer in np.argsort(-abs(loadings))]
        share = percent(self.components.shares[self.first])
        return f"PC{self.first + 1} holds {share} of the variance. Its loadings are {listed(strongest, 6)}."


def principal_components(
    rasters: Rasters,
    output: FilePath | None = None,
    *,
    bands: Sequence[int] | str = (),
    matrix: str = MATRICES[0],
    log: bool = False,
    reflects: int | None = None,
    absorbs: int | None = None,
    component: int | None = None,
    grid: Raster | None = None,
    name: str = "",
    job: Job | None = None,
) -> ComponentScores:
    """Turn correlated layers into uncorrelated scores, Σ loading · (value − mean) / s, where all of them have data.

    bands: those to use, counted from 1 straight through the rasters. Text such as '1, 3-6' serves too.
    matrix: 'correlation', where s is each layer's standard deviation, or 'covariance', where it is 1.
    log: whether to take logarithms first. A cell that holds 0 then becomes nodata.
    reflects, absorbs: a mineral's bands, for the Crósta technique. The result is then the one component that sets
        them against each other, with the mineral bright.
    component: the only one to write, counted from 1.
    grid: a raster whose cells the result takes.
    """
    check_choice(matrix, MATRICES)
    with working(job, steps=2) as job:
        chosen = _chosen_bands(as_bands(job, rasters), bands)
        mineral = _mineral(list(chosen), reflects, absorbs)
        if component is not None and not 1 <= component <= len(chosen):
            raise InputError(f"The component is {component}, but {len(chosen)} bands have no more components.")
        layers = without_border(job, [require_measurements(band) for band in chosen.values()])
        variables = Variables(align_bands(job, layers, None if grid is None else as_band(job, grid)), log)

        components, only = _fit(job, variables, matrix), None if component is None else component - 1
        if mineral:
            only = components.for_mineral(*mineral) if only is None else only
            components = components.bright_for(only, *mineral)
            _check_contrast(job, components, only, *mineral)
        names = _names(name, components, only, mineral)
        scores = RasterOutput(destination(output, "components"), list(names.values()))
        task = partial(_scores, variables, components, list(names))
        written = write_tiles(job, variables.layers.grid, scores, task, variables.tiles(job))
        result = ComponentScores(job, written, components, only or 0, mineral)
        job.info(result.summary())
        return result


def _chosen_bands(bands: Sequence[Band], wanted: Sequence[int] | str) -> dict[int, Band]:
    """By their numbers."""
    text = wanted.strip() if isinstance(wanted, str) else ", ".join(map(str, wanted))
    span = r"(\d+)(?:\s*[-–]\s*(\d+))?"
    spans = [(int(first), int(last or first)) for first, last in re.findall(span, text)] if text else [(1, len(bands))]
    unread = re.sub(rf"{span}|[\s,;\[\]']|and", "", text)
    if text and (unread or not spans or not all(1 <= first <= last <= len(bands) for first, last in spans)):
        raise InputError(f"'Bands to use' is '{text}', but needs numbers from 1 to {len(bands)}, as in 1, 2.")
    chosen = {index: bands[index - 1] for first, last in spans for index in range(first, last + 1)}
    if len(chosen) < 2:
        raise InputError("Principal components need at least two bands. Choose an image, or several rasters.")
    return chosen


def _mineral(in_use: Sequence[int], reflects: int | None, absorbs: int | None) -> tuple[int, int] | None:
    """The places, among the bands in use, of those where it reflects and absorbs."""
    if reflects is None and absorbs is None:
        return None
    if reflects is None or absorbs is None or reflects == absorbs:
        raise InputError("A mineral needs two different bands, REFLECTS and ABSORBS. Give both or neither.")
    for band in (reflects, absorbs):
        if band not in in_use:
            raise InputError(
                f"The mineral's band {band} is not among those in use, which are {listed(list(map(str, in_use)))}. "
                "Bands are numbered straight through the rasters, in their order."
            )
    return in_use.index(reflects), in_use.index(absorbs)


def _check_contrast(job: Job, components: Components, index: int, reflects: int, absorbs: int) -> None:
    if -components.loadings[index, reflects] * components.loadings[index, absorbs] < WEAK_CONTRAST:
        job.warn(
            f"PC{index + 1} does not clearly set '{components.names[reflects]}' against '{components.names[absorbs]}', "
            "so it may not show the mineral. About four bands, with only one where it absorbs, work best."
        )


def _names(name: str, components: Components, only: int | None, mineral: tuple[int, int] | None) -> dict[int, str]:
    """Of the components to write, by their index."""
    if only is None:
        return {index: f"{name} PC{index + 1}".strip() for index in range(len(components.names))}
    contrast = f": {components.names[mineral[0]]} against {components.names[mineral[1]]}" if mineral else ""
    return {only: name or f"PC{only + 1}{contrast}"}


@dataclass(frozen=True)
class Variables:
    """The layers, or their natural logarithms, in the cells where all of them have data."""

    layers: Stack
    log: bool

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


def _fit(job: Job, variables: Variables, matrix: str) -> Components:
    count = len(variables.layers.names)
    total, zeros = Moments.of(np.empty((count, 0))), 0
    for moments, more in job.map(partial(_moments, variables), variables.tiles(job)):
        total, zeros = total.merged(moments), zeros + more
    if zeros:
        job.warn(f"{counted(zeros, 'cell')} held 0, which has no logarithm, and became nodata.")
    return fit_components(variables.layers.names, total, matrix)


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
