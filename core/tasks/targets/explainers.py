"""What each layer contributes to a map at given cells. No reason is given unless it reproduces the map there."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ...belief.fuzzy import Overlay
from ...belief.masses import Masses, combine
from ...counting.cells import Batch
from ...errors import InputError
from ...learning.ground import Ground
from ...learning.model import Model
from ...raster.align import align
from ...raster.areas import footprint
from ...raster.band import Band
from ...raster.crs import transform_points
from ...raster.job import Job
from ...raster.lineage import EDGE_UNIT, EDGES
from ...raster.matching import NOT_SURVEYED
from ...raster.overview import ground_of
from ...raster.recoding import stack_for
from ...raster.stack import Stack
from ...wording import number, quantity
from ..origin import Origin, Part
from .scores import read_places

CELLS_AT_ONCE = 4096
MOST_DESCRIBED = 2000  # cells whose surroundings are put into words, which is done one by one
# The same model gives slightly other scores on another processor, which now and then tips a cell over a step.
TOLERANCE, STRAY_SHARE = 1e-3, 0.01


class Factor(NamedTuple):
    """A layer, as reasons name it."""

    name: str
    unit: str = ""
    classes: Mapping[float, str] | None = None  # None for a measurement
    branch: str = ""  # of a network

    def text(self, value: float) -> str:
        if np.isnan(value):
            return "no data"
        return quantity(value, self.unit) if self.classes is None else self.classes.get(value) or f"{value:.10g}"


class Readings(NamedTuple):
    """A row for each factor, and a column for each cell."""

    values: np.ndarray
    contributions: np.ndarray


class Explainer(ABC):
    factors: Sequence[Factor]
    meaning: str  # of a contribution

    def __init__(self, band: Band) -> None:
        self.band = band

    def at(self, job: Job, rows: np.ndarray, columns: np.ndarray) -> Readings:
        """Cells of the map's grid. Those at −1, and those without a score, come out as NaN."""
        readings = Readings(*np.full((2, len(self.factors), len(rows)), np.nan))
        wanted = np.flatnonzero(rows >= 0)
        if not wanted.size:
            return readings
        reader = align(self.band, self.band.grid, categorical=True)
        mapped = read_places(job, [reader], rows[wanted], columns[wanted]).layers[0].floats(float)
        wanted, mapped = wanted[~np.isnan(mapped)], mapped[~np.isnan(mapped)]
        if wanted.size:
            scores, part = self._explain(job, rows[wanted], columns[wanted])
            self._check(scores, mapped, rows[wanted], columns[wanted])
            readings.values[:, wanted], readings.contributions[:, wanted] = part
        return readings

    def surroundings(self, job: Job, rows: np.ndarray, columns: np.ndarray) -> list[Sequence[str]]:
        """For each cell and factor, what stands out round about, if the model looks there."""
        return [[""] * len(self.factors)] * len(rows)

    @abstractmethod
    def _explain(self, job: Job, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, Readings]:
        """The scores that the map should have, and why."""

    def _check(self, scores: np.ndarray, mapped: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        differing = np.flatnonzero(~np.isclose(scores, mapped, TOLERANCE, 1e-30))
        if len(differing) > STRAY_SHARE * len(scores):
            first = differing[0]
            x, y = (f"{axis:.8g}" for axis in self.band.grid.centres(rows[first], columns[first]))
            raise InputError(
                f"The model and evidence do not give the map '{self.band.name}', so they cannot explain it: at "
                f"{x}, {y} the map has {number(mapped[first])} and they give {number(scores[first])}."
            )


class ModelExplainer(Explainer):
    meaning = "The longer a red bar, the more that layer speaks for the place. Blue speaks against it."

    def __init__(self, band: Band, model: Model, stack: Stack, ground: Ground) -> None:
        super().__init__(band)
        self.model, self.stack, self.ground = model.on(ground), stack, ground
        bands = {layer.name: layer.band for layer in stack.layers}
        self.factors = []
        for name, known in zip(model.names, model.classes()):
            classes = bands[name].class_names or (None if known is None else known.names)
            metadata = bands[name].metadata
            if classes and EDGES in metadata and EDGE_UNIT in metadata:
                classes = {code: f"{label} {metadata[EDGE_UNIT]}" for code, label in classes.items()}
            self.factors.append(Factor(name, bands[name].unit, classes))
        results = list(model.map_bands)
        self._result = results[band.index - 1] if 1 < band.index <= len(results) else model.score

    @classmethod
    def of(
        cls, job: Job, band: Band, model: Model, evidence: Sequence[Band], mapping: Mapping[str, str]
    ) -> ModelExplainer:
        """With the evidence laid on the map's grid, and the map's ground as the study area."""
        stack = replace(stack_for(job, model, evidence, mapping, band), study_area=footprint(band))
        return cls(band, model, stack, ground_of(job, stack))

    def read(self, job: Job, rows: np.ndarray, columns: np.ndarray) -> Batch:
        return read_places(job, [layer.reader for layer in self.stack.layers], rows, columns)

    def surroundings(self, job: Job, rows: np.ndarray, columns: np.ndarray) -> list[Sequence[str]]:
        texts, wanted = super().surroundings(job, rows, columns), np.flatnonzero(rows >= 0)[:MOST_DESCRIBED]
        if self.model.uses_places and wanted.size:
            batch = self.model.select(self.read(job, rows[wanted], columns[wanted]), self.stack.names)
            for position, index in enumerate(wanted):
                job.check()
                texts[index] = self.model.describe_surroundings(batch.take([position]))
        return texts

    def _explain(self, job: Job, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, Readings]:
        batch = self.model.select(self.read(job, rows, columns), self.stack.names)
        pieces = [batch.take(slice(start, start + CELLS_AT_ONCE)) for start in range(0, batch.size, CELLS_AT_ONCE)]
        scores, contributions = zip(*job.map(self._explain_piece, pieces, local=True))
        values = np.array([cells.floats(float) for cells in batch.layers])
        return np.concatenate(scores), Readings(values, np.hstack(contributions))

    def _explain_piece(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        return self.model.predict(batch, [self._result])[self._result], self.model.contributions(batch)


class NetworkExplainer(Explainer):
    """A map that a rule made of other maps. Each of those is explained in turn, down to the evidence."""

    def __init__(self, job: Job, band: Band, rule: Mapping[str, Any], parts: Sequence[Part]) -> None:
        super().__init__(band)
        self._rule, self._is_belief = rule, rule["kind"] == "belief"
        measure = "belief (Bel)" if self._is_belief else "membership"
        self.meaning = f"Each is a layer's {measure}, from 0 to 1. Under AND the lowest holds a place back."
        self._readers = [[align(each, band.grid, self._is_belief) for each in part.bands] for part in parts]
        self._inner = [part.origin and explainer_of(job, part.bands[0], part.origin) for part in parts]
        self.factors = []
        for part, inner in zip(parts, self._inner):
            factors = inner.factors if inner else [Factor(part.name)]
            # A part that nobody named is called after its layers, which would only repeat them.
            self.factors += [each if each.name in part.name else each._replace(branch=part.name) for each in factors]

    def _explain(self, job: Job, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, Readings]:
        centres = np.column_stack(self.band.grid.centres(rows, columns))
        parts, readings = [], []
        for readers, inner in zip(self._readers, self._inner):
            values = np.array([cells.floats(float) for cells in read_places(job, readers, rows, columns).layers])
            parts.append(values)
            if inner is None:
                readings.append(Readings(values[:1], values[:1]))
            else:
                grid = inner.band.grid
                readings.append(inner.at(job, *grid.cells_at(transform_points(centres, self.band.crs, grid.crs))))
        values, contributions = map(np.vstack, zip(*readings))
        return self._combined(parts), Readings(values, np.nan_to_num(contributions))

    def _combined(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        rule = self._rule
        if not self._is_belief:
            return Overlay(rule["operator"], rule["gamma"], rule["weights"]).combine(
                [part[0].clip(0, 1) for part in parts]
            )
        ignorance = [[0], [0], [1]]
        masses = (Masses(*np.where(np.isnan(part).any(axis=0), ignorance, np.maximum(part, 0))) for part in parts)
        return list(reduce(partial(combine, operator=rule["operator"]), masses).results().values())[self.band.index - 1]


def explainer_of(job: Job, band: Band, origin: Origin) -> Explainer:
    if origin.model is None:
        return NetworkExplainer(job, band, origin.rule, origin.parts)
    return ModelExplainer.of(job, band, origin.model, *recorded_evidence(origin))


def recorded_evidence(origin: Origin) -> tuple[list[Band], dict[str, str]]:
    """The bands, and the matches for those that the map was made without."""
    lacking = {name: NOT_SURVEYED for name, band in origin.evidence.items() if band is None}
    return [band for band in origin.evidence.values() if band is not None], lacking
