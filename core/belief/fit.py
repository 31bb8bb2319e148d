"""From counts to each layer's beliefs, with the signs of spurious evidence."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..counting.binning import Ranges
from ..errors import InputError
from ..learning.learner import Fit
from ..learning.training import Counts, Training
from ..wording import counted, listed, number, percent
from .chance import beats_chance
from .estimate import ClassBeliefs, barren_between, estimate
from .masses import RESULTS, check_operator
from .model import MISSING_KM2, BeliefModel, LayerBeliefs

FEWEST_CLASSES, PERCENTILE_CLASSES = 3, 20
MOST_RANGES = 1000
LEFT_OUT = "layer left out: no better than chance"


@dataclass(frozen=True)
class LayerFit:
    beliefs: LayerBeliefs
    counts: Counts
    estimate: ClassBeliefs
    ranges: Ranges | None  # what the classes stand for, if they are ranges of a measurement
    missing_km2: float  # in the whole study area

    @property
    def single(self) -> np.ndarray:
        """The classes whose belief rests on one deposit."""
        return self.counts.deposits[:-1] == 1

    @property
    def alternating(self) -> np.ndarray:
        """The barren ranges between fertile ones. Unordered classes have none."""
        return barren_between(self.counts.area[:-1], self.counts.deposits[:-1]) & (self.ranges is not None)

    def labels(self, chosen: np.ndarray) -> list[str]:
        return [label for label, keep in zip(self.beliefs.binning.labels(), chosen) if keep]

    def doubts(self) -> list[str]:
        """A sentence for each sign of spurious or empty evidence."""
        name, doubts = self.beliefs.name, []
        if not self.beliefs.bel.any():
            doubts.append(f"No deposit lies where '{name}' has data, so it gives no belief anywhere.")
        elif np.count_nonzero(self.counts.area) == 1:
            doubts.append(f"'{name}' has one class throughout the training area, so it ranks nothing.")
        if gaps := self.labels(self.alternating):
            doubts.append(
                f"In '{name}', barren and fertile ranges alternate: no deposit lies in {listed(gaps, 5)}, but some "
                "lie on either side. That is more likely chance than geology. Regroup the classes, or use fewer."
            )
        if singles := self.labels(self.single):
            doubts.append(
                f"In '{name}', the belief of {counted(len(singles), 'class', 'classes')} rests on a single deposit: "
                f"{listed(singles, 5)}."
            )
        return doubts

    def rows(self, unit_km2: float, cell_km2: float) -> list[dict[str, Any]]:
        """One table row per class, and one for any missing ground."""
        rows = [*self._described(), {"label": "missing"}]
        area_km2 = self.counts.area * unit_km2
        columns = {"cells": np.round(area_km2 / cell_km2), "area_km2": area_km2, "deposits": self.counts.deposits}
        columns |= self.beliefs.by_code.results()
        for code, (row, note) in enumerate(zip(rows, [*self._notes(), "no data: wholly uncertain"])):
            row.update({key: values[code] for key, values in columns.items()}, layer=self.beliefs.name, note=note)
        return rows if area_km2[-1] else rows[:-1]

    def _described(self) -> list[dict[str, Any]]:
        rows = self.beliefs.binning.describe()
        if self.ranges is not None:
            ranges = self.ranges.describe()
            for row in rows:
                row.update({bound: ranges[row["class"] - 1][bound] for bound in ("lower", "upper")})
        return rows

    def _notes(self) -> list[str]:
        reasons = {
            "not in the training area: taken as missing": ~self.beliefs.seen,
            "barren between fertile ranges: they alternate": self.alternating,
            "belief rests on a single deposit": self.single,
            "the only class with deposits: Bel set to d/(d + 0.5)": self.estimate.alone,
            "area without deposits raised to half a unit cell": self.estimate.floored,
            "Dis lowered to 1 − Bel": self.estimate.lowered,
        }
        return ["; ".join(text for text, applies in zip(reasons, row) if applies) for row in zip(*reasons.values())]


@dataclass(frozen=True)
class BeliefFit(Fit):
    columns: ClassVar = {
        "layer": str,
        "class": int,
        "label": str,
        "lower": float,
        "upper": float,
        "cells": int,
        "area_km2": float,
        "deposits": int,
        **dict.fromkeys(RESULTS, float),
        "note": str,
    }

    model: BeliefModel
    layers: list[LayerFit]
    left_out: list[LayerFit]  # as no better than chance
    cell_km2: float

    def table(self) -> list[dict[str, Any]]:
        rows = [row for layer in self.layers for row in layer.rows(self.model.unit_km2, self.cell_km2)]
        for layer in self.left_out:
            rows += [{**row, "note": LEFT_OUT} for row in layer.rows(self.model.unit_km2, self.cell_km2)]
        return rows

    def warnings(self) -> list[str]:
        warnings = [*(doubt for layer in self.layers for doubt in layer.doubts()), *self.zeroed()]
        if self.left_out:
            names = listed([f"'{layer.beliefs.name}'" for layer in self.left_out], 60)
            warnings.insert(0, f"Left out as no better than chance: {names}.")
        return warnings

    def map_metadata(self) -> dict[str, Any]:
        """Missing and barren ground have the same masses, so a map of one layer keeps its missing area."""
        return {MISSING_KM2: self.layers[0].missing_km2} if len(self.layers) == 1 else {}

    def zeroed(self) -> list[str]:
        """A sentence for each layer that takes the belief from some of the training area through AND."""
        if self.model.operator != "AND" or len(self.layers) < 2:
            return []
        sentences = []
        for layer in self.layers:
            area = layer.counts.area * self.model.unit_km2
            zeroed = {"barren": area[:-1][layer.beliefs.bel == 0].sum(), "missing": area[-1]}
            sentences += zeroed_by_and(layer.beliefs.name, zeroed, area.sum())
        return sentences


def zeroed_by_and(name: str, km2: Mapping[str, float], total_km2: float) -> list[str]:
    """A sentence, or none if the input zeroes nothing. `km2` is by what the input is there, such as 'barren'."""
    parts = [
        f"{number(area)} km² ({percent(area / total_km2)}) where it is {state}"
        for state, area in km2.items()
        if area > 1e-9 * total_km2
    ]
    return [f"Through AND, '{name}' sets the belief to 0 on {listed(parts)}."] if parts else []


def fit_belief(training: Training, classes: int | None = None, operator: str = "OR", screen: bool = True) -> BeliefFit:
    """Estimate every layer's beliefs in one pass.

    Measurements are cut into `classes` ranges of equal area: by default the root of the number of deposits, from 3
    to 20, or the paper's 20 for a layer alone, which is there to be inspected. With `screen`, layers that are no better
    than chance are left out, unless all are.
    """
    check_operator(operator)
    if classes is None:
        affordable = max(round(math.sqrt(training.deposit_count)), FEWEST_CLASSES)
        classes = PERCENTILE_CLASSES if len(training.layers) == 1 else min(affordable, PERCENTILE_CLASSES)
    if not 2 <= classes <= MOST_RANGES:
        raise InputError(f"The number of classes is {classes}, but must be from 2 to {MOST_RANGES:,}.")
    binnings = [
        layer.classes or Ranges(training.distribution(index).cutoffs(classes)[:-1])
        for index, layer in enumerate(training.layers)
    ]
    fits = []
    for layer, binning, counts in zip(training.layers, binnings, training.count(binnings)):
        masses = estimate(counts)
        beliefs = LayerBeliefs(layer.name, binning, masses.bel, masses.dis, counts.area[:-1] > 0)
        ranges = binning if isinstance(binning, Ranges) else layer.ranges
        fits.append(LayerFit(beliefs, counts, masses, ranges, layer.missing_km2))
    kept = fits
    if screen and len(fits) > 1:
        kept = [fit for fit in fits if beats_chance(fit.counts)] or fits
    left_out = [fit for fit in fits if not any(fit is other for other in kept)]
    model = BeliefModel([fit.beliefs for fit in kept], operator, training.unit_km2)
    return BeliefFit(model, kept, left_out, training.cell_km2)
