"""The last pass: a model's results as rasters, and how they match the deposits."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np

from ..counting.cells import PIECE, Batch, area_where, tally
from ..counting.conditions import Conditions, can_tabulate, every_combination, joint_codes, tabulated_conditions
from ..learning.model import UNFAMILIAR, BinnedModel, Model
from ..learning.success import Ranking, SuccessCurve
from ..learning.training import code_counts, encode
from ..wording import percent
from .band import Band
from .grid import Window
from .job import Job
from .lineage import inherited
from .overview import ground_of
from .stack import Stack, Tile
from .survey import Survey
from .writing import RasterOutput, RasterWriter, Written, write_pass

Results = tuple[str, ...]  # the model's results that make up one raster's bands
Inspect = Callable[[Batch], Any]

NOTABLY_UNFAMILIAR = 0.01  # of the area


class Zone(NamedTuple):
    """The training area, or the rest of the study area."""

    area_km2: float  # with a score
    deposits: int  # on that ground
    expected: float  # T, the score summed over unit cells: deposits, if the score is a probability
    curve: SuccessCurve | None  # None without deposits


class Prediction(NamedTuple):
    rasters: dict[Results, Written]
    training: Zone
    elsewhere: Zone
    conditions: Conditions | None  # of the training area, where they came at no cost
    inspected: list[Any]
    unfamiliar_share: float  # of the mapped area; 0 if the model can't tell


def map_output(
    path: str | Path, model_type: type[Model], name: str, sources: Iterable[Band], **metadata: Any
) -> RasterOutput:
    """How that kind of model's map is stored. A map of several bands keeps its name in its metadata."""
    bands, metadata = list(model_type.map_bands.values()), {**metadata, **inherited(sources)}
    if len(bands) == 1:
        return RasterOutput(path, [name], model_type.map_type, metadata=metadata)
    return RasterOutput(path, bands, model_type.map_type, metadata={"name": name, **metadata})


def predict(
    job: Job,
    evidence: Survey | Stack,
    model: Model,
    outputs: Mapping[Results, RasterOutput],
    inspect: Inspect | None = None,
) -> Prediction:
    """The model finds its layers by name. With a survey, the map is also matched against its deposits.

    `inspect` is a pure, picklable task that rides along on each tile's cells, to spare a pass of its own.
    """
    stack = evidence.stack if isinstance(evidence, Survey) else evidence
    model = model.on(evidence.ground if isinstance(evidence, Survey) else ground_of(job, stack))
    for text in model.cautions():
        job.warn(text)
    types = {name: output.dtype for results, output in outputs.items() for name in results}
    types.setdefault(model.score, model.map_type)
    if UNFAMILIAR in model.results:
        types.setdefault(UNFAMILIAR, np.float32)
    scores, in_training = np.empty(0), np.empty(0, bool)
    if isinstance(evidence, Survey):
        at_deposits = model.select(evidence.deposits.placed(), stack.names)
        scores = model.predict(at_deposits)[model.score].astype(types[model.score])
        in_training = evidence.deposits.in_training
    rankings = [Ranking(scores[zone & ~np.isnan(scores)]) for zone in (in_training, ~in_training)]
    tabulated = isinstance(model, BinnedModel) and can_tabulate(code_counts(model.binnings))
    predictor = (_ByCondition if tabulated else _ByCell)(model, types, rankings)

    tiles = job.tiles(stack.grid, stack.sources)
    totals: list[Any] = [0.0, 0.0, 0.0]  # the summary of each zone, and the unfamiliar area
    inspected = []
    with ExitStack() as files:
        writers = {key: files.enter_context(RasterWriter(job, stack.grid, out, tiles)) for key, out in outputs.items()}
        task = partial(_predict_tile, stack, predictor, list(outputs), inspect)
        for sums, seen in write_pass(job, writers.values(), task, tiles):
            totals = [total + part for total, part in zip(totals, sums)]
            inspected += seen

    cell_km2 = stack.grid.cell_km2
    units = cell_km2 / model.unit_km2
    zones = []
    for ranking, total in zip(rankings, totals):
        blocks, score_sum = predictor.ranked(ranking, total) if np.ndim(total) else (np.zeros(1), 0.0)
        count = len(ranking.deposit_scores)
        zones.append(Zone(blocks.sum() * cell_km2, count, score_sum * units, ranking.curve(blocks) if count else None))
    conditions = predictor.conditions(totals[0] * units)
    rasters = {key: writer.written for key, writer in writers.items()}
    unfamiliar = totals[2] * cell_km2 / (sum(zone.area_km2 for zone in zones) or 1)
    if unfamiliar >= NOTABLY_UNFAMILIAR:
        job.warn(
            f"{percent(unfamiliar, 2)} of the area is unlike any ground that the model was trained on, and the map is "
            "a guess there. The output 'Unfamiliar ground' shows where."
        )
    return Prediction(rasters, zones[0], zones[1], conditions, inspected, unfamiliar)


def _predict_tile(
    stack: Stack, predictor: _ByCell, outputs: list[Results], inspect: Inspect | None, window: Window
) -> tuple[list[list[np.ndarray]], tuple[list[Any], list[Any]]]:
    tile = stack.read(window)
    batch = predictor.model.select(tile.batch, stack.names)
    if predictor.model.uses_places:
        batch = batch._replace(places=tile.places())
    results, keys = predictor.evaluate(batch)
    sums = [
        0.0 if zone is None else predictor.summarise(ranking, keys[zone], _weights(tile, zone))
        for ranking, zone in zip(predictor.rankings, _zones(tile))
    ]
    sums.append(area_where(results[UNFAMILIAR] > 0 if UNFAMILIAR in results else None, batch.weights))
    seen = [inspect(batch)] if inspect and batch.size else []
    return [[tile.spread(results[name]) for name in names] for names in outputs], (sums, seen)


def _zones(tile: Tile) -> tuple[Any, Any]:
    return (slice(None), None) if tile.in_training is None else (tile.in_training, ~tile.in_training)


def _weights(tile: Tile, zone: Any) -> np.ndarray | None:
    return None if tile.batch.weights is None else tile.batch.weights[zone]


class _ByCell:
    """Runs the model on every cell, in pieces that fit the processor's cache."""

    def __init__(self, model: Any, types: Mapping[str, Any], rankings: list[Ranking]) -> None:
        self.model, self.types, self.rankings = model, types, rankings

    def evaluate(self, batch: Batch) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The results as they are stored, and what `summarise` needs of each cell."""
        results = {name: np.empty(batch.size, dtype) for name, dtype in self.types.items()}
        scores = np.empty(batch.size)
        for start in range(0, batch.size, PIECE):
            piece = slice(start, start + PIECE)
            predicted = self.model.predict(batch.take(piece), self.types)
            scores[piece] = predicted[self.model.score]
            for name, values in results.items():
                values[piece] = predicted[name]
        return results, scores

    def summarise(self, ranking: Ranking, scores: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """The area in each block of the ranking, then the sum of the scores. Summaries of tiles add up."""
        if np.isnan(scores.sum()):
            scored = ~np.isnan(scores)
            scores, weights = scores[scored], None if weights is None else weights[scored]
        blocks = ranking.tally(scores.astype(self.types[self.model.score]), weights)
        return np.append(blocks, np.sum(scores if weights is None else scores * weights))

    def ranked(self, ranking: Ranking, summary: np.ndarray) -> tuple[np.ndarray, float]:
        return summary[:-1], float(summary[-1])

    def conditions(self, summary: np.ndarray) -> Conditions | None:
        return None


class _ByCondition(_ByCell):
    """Runs the model once on every possible condition, so that a cell costs only a look-up."""

    def __init__(self, model: Any, types: Mapping[str, Any], rankings: list[Ranking]) -> None:
        super().__init__(model, types, rankings)
        self.sizes = code_counts(model.binnings)
        predicted = model.predict_codes(every_combination(self.sizes), types)
        self.scores = predicted[model.score]
        self.tables = {name: predicted[name].astype(dtype) for name, dtype in types.items()}

    def evaluate(self, batch: Batch) -> tuple[dict[str, np.ndarray], np.ndarray]:
        joint = joint_codes(encode(self.model.binnings, batch), self.sizes).astype(np.intp)
        return {name: table.take(joint, mode="clip") for name, table in self.tables.items()}, joint

    def summarise(self, ranking: Ranking, joint: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        return tally(joint, math.prod(self.sizes), weights)

    def ranked(self, ranking: Ranking, summary: np.ndarray) -> tuple[np.ndarray, float]:
        return super().ranked(ranking, super().summarise(ranking, self.scores, summary))

    def conditions(self, summary: np.ndarray) -> Conditions | None:
        return tabulated_conditions(summary, self.sizes)
