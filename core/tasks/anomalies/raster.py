"""Anomaly tiers for a raster of any size: one pass to sample its cells, and one to flag them all."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...extremes.analysis import Options, Tail, analyse
from ...extremes.dependence import sample_of_cells
from ...extremes.finding import NO_TIER, Finding, Refusal
from ...extremes.rule import TIERS, Rule
from ...extremes.sample import NoTail
from ...raster.areas import Area
from ...raster.band import Band
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.stack import Stack, build_stack
from ...raster.survey import survey_stack
from ...raster.writing import RasterOutput, RasterWriter, Written
from ...wording import counted, number


def map_anomalies(
    job: Job,
    band: Band,
    path: str | Path,
    name: str,
    options: Options | None = None,
    study_area: Area | None = None,
    probability_path: str | Path | None = None,
) -> tuple[Finding, list[Written]]:
    """Writes each cell's index into TIERS and, if asked, its exceedance probability."""
    stack = build_stack(job, continuous=[band], study_area=study_area)
    tail, values = _fit_sample(job, stack, options or Options())
    outputs = [RasterOutput(path, [name], np.uint8, dict(enumerate(TIERS)))]
    if probability_path:
        outputs.append(RasterOutput(probability_path, [f"Exceedance probability of {band.name}"]))
    task = partial(_flag_tile, stack, tail.rule, bool(probability_path))
    tiles, counts = job.tiles(stack.grid, stack.sources), np.zeros(len(TIERS), np.int64)
    with ExitStack() as files:
        writers = [files.enter_context(RasterWriter(job, stack.grid, output, tiles)) for output in outputs]
        for window, (found, results) in zip(tiles, job.map(task, tiles)):
            counts += found
            for writer, result in zip(writers, results):
                writer.write(window, result)
    extra = {"independent": round(len(values) * tail.sample.weight)}
    return Finding(band.name, tail, values, counts.tolist(), extra=extra), [writer.written for writer in writers]


def _fit_sample(job: Job, stack: Stack, options: Options) -> tuple[Tail, np.ndarray]:
    sites = survey_stack(job, stack).sample
    sites = sites.take(sites.batch.layers[0].present())
    stored = sites.batch.layers[0].values
    if options.threshold is not None and stored.dtype == np.float32:
        # Or cells that show as 0.3 would pass a threshold of 0.3.
        options = replace(options, threshold=float(np.float32(np.clip(options.threshold, -3e38, 3e38))))
    values = stored.astype(float)
    sample = sample_of_cells(values, sites.rows, sites.columns)
    job.info(
        f"The fit uses {counted(len(sample), 'cell')}, evenly spread. As neighbours resemble each other, they count "
        f"as {number(round(len(sample) * sample.weight))} independent samples."
    )
    try:
        return analyse(sample, options, lambda share: job.check()), values
    except NoTail as reason:
        raise InputError(str(Refusal(stack.layers[0].name, str(reason)))) from None


def _flag_tile(stack: Stack, rule: Rule, with_probability: bool, window: Window) -> tuple[np.ndarray, list[np.ndarray]]:
    tile = stack.read(window)
    cells = tile.batch.layers[0]
    values = cells.floats(float)
    tiers = rule.tiers(values)
    if cells.missing is not None:
        tiers[cells.missing] = NO_TIER
    results = [tile.spread(tiers, NO_TIER)]
    if with_probability:
        results.append(tile.spread(rule.exceedance(values).astype(np.float32)))
    return np.array([np.count_nonzero(tiers == tier) for tier in range(len(TIERS))]), results
