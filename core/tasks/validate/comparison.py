"""All the methods on one survey: cross-validated on its sample, then fitted and mapped on every cell."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...learning.model import Model
from ...learning.success import Ranking
from ...learning.training import Training
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.stack import Stack
from ...raster.survey import Survey
from ...raster.writing import RasterOutput, RasterWriter, Written
from ...validation.blocks import flat
from ...validation.consensus import DISAGREEMENT, METHODS, Consensus, Options
from ...validation.crossvalidation import Trial
from ...validation.folds import SCHEMES, Folds, block_folds, single_folds
from ...validation.skill import Evaluation, Skill, bootstrap_blocks
from ...wording import counted, number
from .validation import TEST, TRAINING, one_per_cell

MOST_LAYERS_TO_LEAVE_OUT = 50


class Plan(NamedTuple):
    folds: int = 5
    seed: int = 1
    scheme: str = SCHEMES[0]
    with_gains: bool = False
    options: Options = Options()


class Comparison(NamedTuple):
    folds: Folds
    held_out: Mapping[str, Skill]  # by method, best first
    fit: Mapping[str, Skill]
    gains: list[dict[str, Any]]
    rasters: Mapping[str, Written]

    def table(self) -> list[dict[str, Any]]:
        return [
            {"method": method, "set": kind, "rank": rank, **skills[method].row()}
            for kind, skills in ((TEST, self.held_out), (TRAINING, self.fit))
            for rank, method in enumerate(self.held_out, 1)
        ]


def compare_methods(job: Job, survey: Survey, outputs: Mapping[str, RasterOutput], plan: Plan) -> Comparison:
    """`outputs` may hold `CONSENSUS` and `DISAGREEMENT`."""
    training = survey.training(job)
    deposits, cells = _places(survey)
    blocked = block_folds(deposits, cells, plan.folds, plan.seed)
    folds = blocked if plan.scheme == "blocks" else single_folds(deposits, cells)
    job.info(describe(folds))
    models, blocks = _fit_all(job, training, plan.options), bootstrap_blocks(deposits)

    held_out = Trial(training, folds, blocks, list(models), plan.options).skills(job.map)
    gains = []
    if plan.with_gains and len(training.layers) > MOST_LAYERS_TO_LEAVE_OUT:
        job.warn(f"What each layer adds is found only for up to {MOST_LAYERS_TO_LEAVE_OUT} layers.")
    elif plan.with_gains:
        gains = Trial(training, blocked, blocks, list(models), plan.options).gains(plan.seed, job.map)
    fit, rasters = _map_all(job, survey, Consensus(models, survey.sample.batch), blocks, outputs)
    ranked = dict(sorted(held_out.items(), key=lambda item: -round(item[1].auc, 9)))
    return Comparison(folds, ranked, fit, gains, rasters)


def describe(folds: Folds) -> str:
    held = "one deposit" if folds.block_size is None else f"blocks of {number(folds.block_size / 1000, 3)} km"
    return f"Cross-validation has {counted(folds.rounds, 'fold')}, each holding out {held}."


def _places(survey: Survey) -> list[np.ndarray]:
    """East and north of the training area's deposits, and of its sampled cells."""
    sites = [own.take(own.in_training) for own in (survey.deposits, survey.sample)]
    rows, columns = np.concatenate([own.rows for own in sites]), np.concatenate([own.columns for own in sites])
    return np.split(flat(survey.stack.grid.ground_of_cells(rows, columns)), [len(sites[0].rows)])


def _fit_all(job: Job, training: Training, options: Options) -> dict[str, Model]:
    models, refusals = {}, []
    for method, fit in METHODS.items():
        try:
            models[method] = fit(training, options)
        except InputError as error:
            refusals.append(error)
            job.warn(f"{method} is left out of the comparison and the consensus. {error}")
    if not models:
        raise refusals[0]
    return models


def _map_all(
    job: Job, survey: Survey, consensus: Consensus, blocks: np.ndarray, outputs: Mapping[str, RasterOutput]
) -> tuple[dict[str, Skill], dict[str, Written]]:
    """The last pass: writes the maps, and finds how well each method fits."""
    stack, deposits = survey.stack, survey.deposits.take(survey.deposits.in_training)
    rankings = {name: Ranking(scores) for name, scores in consensus.predict(deposits.batch).items()}
    areas = {name: np.zeros(ranking.size) for name, ranking in rankings.items()}
    tiles, task = job.tiles(stack.grid, stack.sources), partial(_map_tile, stack, consensus, rankings, list(outputs))
    with ExitStack() as files:
        writers = {key: files.enter_context(RasterWriter(job, stack.grid, out, tiles)) for key, out in outputs.items()}
        for window, (maps, tallies) in zip(tiles, job.map(task, tiles)):
            for name, writer in writers.items():
                writer.write(window, maps[name])
            for name, tally in tallies.items():
                areas[name] += tally

    hosts, fit = one_per_cell(deposits, stack.grid), {}
    for name, scores in consensus.predict(hosts.batch).items():
        hosting = rankings[name].tally(scores, stack.grid.row_weights(hosts.rows))
        fit[name] = Evaluation.of(rankings[name], areas[name], hosting, blocks).skill
    return fit, {name: writer.written for name, writer in writers.items()}


def _map_tile(
    stack: Stack, consensus: Consensus, rankings: Mapping[str, Ranking], wanted: list[str], window: Window
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    tile = stack.read(window)
    results = consensus.predict(tile.batch, DISAGREEMENT in wanted)
    zone = slice(None) if tile.in_training is None else tile.in_training
    weights = None if tile.batch.weights is None else tile.batch.weights[zone]
    tallies = {name: ranking.tally(results[name][zone], weights) for name, ranking in rankings.items()}
    return {name: tile.spread(results[name]) for name in wanted}, tallies
