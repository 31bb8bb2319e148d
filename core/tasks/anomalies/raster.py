"""Anomaly tiers for a raster of any size: one pass to sample its cells, and one to flag them all."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...errors import InputError
from ...extremes.analysis import Tail, ThresholdOptions, analyse
from ...extremes.dependence import sample_of_cells
from ...extremes.finding import Finding, Refusal, Subject
from ...extremes.resampling import resampled_interval
from ...extremes.rule import NO_TIER, TIERS, Rule
from ...extremes.sample import NoTail
from ...numbers import as_stored
from ...raster.evidence import require_measurements
from ...raster.grid import Window
from ...raster.job import Job, working
from ...raster.stack import Stack, build_stack
from ...raster.survey import survey_stack
from ...raster.writing import RasterOutput, RasterWriter, Written, write_pass
from ...wording import counted, number
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import AreaSource, as_area
from .thresholds import Thresholds


@dataclass(frozen=True)
class AnomalyMap(Thresholds):
    """Serves wherever a raster's path does."""

    finding: Finding
    written: Written
    probability: Written | None

    def __fspath__(self) -> str:
        return self.written.path


def extreme_value_raster(
    raster: Raster,
    output: FilePath | None = None,
    *,
    method: str = "auto",
    threshold: float | None = None,
    interval: tuple[float, float] | None = None,
    estimator: str = "mle",
    study_area: AreaSource | None = None,
    probability: FilePath | None = None,
    name: str = "",
    job: Job | None = None,
) -> AnomalyMap:
    """Map a grid's cells as 0 for background, 1 for possible anomalies and 2 for anomalies.

    method, threshold, interval and estimator are those of `extreme_value`. 'concentration_area' is one more method.
    probability: where to write each cell's exceedance probability, if anywhere.

    The threshold comes from about 250,000 evenly spread cells, which count for as many independent samples as their
    spatial correlation allows.
    """
    options = ThresholdOptions.implied(method, estimator, threshold, interval)
    with working(job, steps=2) as job:
        band = require_measurements(as_band(job, raster))
        stack = build_stack(job, continuous=[band], study_area=as_area(job, study_area))
        subject = Subject(band.name, band.unit)
        tail, values = _fit_sample(job, stack, subject, options)
        names, tiers = [name or f"{band.name} anomalies"], dict(enumerate(TIERS))
        outputs = [RasterOutput(destination(output, "anomalies"), names, np.uint8, tiers)]
        if probability:
            outputs.append(RasterOutput(os.fspath(probability), [f"Exceedance probability of {band.name}"]))
        counts, written = _write_tiers(job, stack, tail.rule, outputs)
        extra = {"independent": round(len(values) * tail.sample.weight)}
        finding = Finding(subject, tail, resampled_interval(tail, job.check), values, counts, extra=extra)
        chances = written[1] if probability else None
        result = AnomalyMap(job, [finding], "cell", {"independent": int}, finding, written[0], chances)
        result.log()
        return result


def _write_tiers(
    job: Job, stack: Stack, rule: Rule, outputs: Sequence[RasterOutput]
) -> tuple[list[int], list[Written]]:
    task = partial(_flag_tile, stack, rule, len(outputs) > 1)
    tiles = job.tiles(stack.grid, stack.sources)
    with ExitStack() as files:
        writers = [files.enter_context(RasterWriter(job, stack.grid, output, tiles)) for output in outputs]
        counts = np.sum(list(write_pass(job, writers, task, tiles)), axis=0)
    return counts.tolist(), [writer.written for writer in writers]


def _fit_sample(job: Job, stack: Stack, subject: Subject, options: ThresholdOptions) -> tuple[Tail, np.ndarray]:
    sites = survey_stack(job, stack).sample
    sites = sites.take(sites.batch.layers[0].present())
    stored = sites.batch.layers[0].values
    if options.threshold is not None:
        options = replace(options, threshold=float(as_stored(options.threshold, stored.dtype)))
    values = stored.astype(float)
    sample = sample_of_cells(values, sites.rows, sites.columns)
    job.info(
        f"The fit uses {counted(len(sample), 'cell')}, evenly spread. As neighbours resemble each other, they count "
        f"as {number(round(len(sample) * sample.weight))} independent samples."
    )
    try:
        return analyse(sample, options, job.check), values
    except NoTail as reason:
        raise InputError(str(Refusal(subject, str(reason)))) from None


def _flag_tile(stack: Stack, rule: Rule, with_probability: bool, window: Window) -> tuple[list[np.ndarray], np.ndarray]:
    tile = stack.read(window)
    cells = tile.batch.layers[0]
    values = cells.floats(float)
    tiers = rule.tiers(values)
    if cells.missing is not None:
        tiers[cells.missing] = NO_TIER
    results = [tile.spread(tiers, NO_TIER)]
    if with_probability:
        results.append(tile.spread(rule.exceedance(values).astype(np.float32)))
    return results, np.array([np.count_nonzero(tiers == tier) for tier in range(len(TIERS))])
