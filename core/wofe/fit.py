"""From counts to each layer's weights."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from ..counting.binning import Binning, Classes, Ranges, just_below
from ..counting.conditions import MAX_CONDITIONS, Conditions
from ..errors import check_choice
from ..learning.learner import Fit, Review
from ..learning.training import Counts, Training
from ..wording import number
from .cutoffs import CUTOFF_RULES, Candidates, Cumulative, best_cutoff, cumulate
from .graded import choose_bandwidth, equal_areas, graded_weights
from .independence import SUSPECT_RATIO, agterberg_cheng
from .model import LayerWeights, WofeModel
from .weights import class_contrasts

WEIGHTINGS = ("classic", "graded")


@dataclass(frozen=True)
class Settings:
    weighting: str = WEIGHTINGS[0]
    cutoff_rule: str = CUTOFF_RULES[0]
    min_confidence: float = 0.0  # the studentized contrast that a class or cut-off must reach
    capture_share: float = 0.75

    def __post_init__(self) -> None:
        check_choice(self.weighting, WEIGHTINGS)
        check_choice(self.cutoff_rule, CUTOFF_RULES)


@dataclass(frozen=True)
class LayerFit:
    """One layer's weights, and the counts that they came from."""

    weights: LayerWeights
    counts: Counts  # per code of `weights.binning`
    note: str = ""
    pooled: frozenset[int] = field(default_factory=frozenset)
    cumulative: Cumulative | None = None  # classic weights of a measurement
    chosen: int | None = None  # its best cut-off
    bandwidth: float | None = None  # graded weights of a measurement

    def class_rows(self, unit_km2: float) -> list[dict[str, Any]]:
        """One table row per code, with the weight that the map uses."""
        classes = self.weights.binning.describe()
        if self.cumulative is not None and self.chosen is not None:
            inside = 0 if self.cumulative.ascending[self.chosen] else 1
            cutoff = float(self.cumulative.cutoff[self.chosen])
            classes[0]["upper"] = classes[1]["lower"] = cutoff
            for code, row in enumerate(classes):
                row["label"] = self.cumulative.labels(code == inside)[self.chosen]
                row["kind"] = "pattern" if code == inside else "rest"
        rows = class_contrasts(self.counts.area[:-1], self.counts.deposits[:-1]).rows(unit_km2)
        for code, (row, described) in enumerate(zip(rows, classes)):
            notes = [row["note"], "pooled: below the confidence level" if code in self.pooled else "", self.note]
            row.update({"layer": self.weights.name, "kind": "class", **described})
            row.update(weight=self.weights.weight[code], s_weight=np.sqrt(self.weights.variance[code]))
            row["note"] = "; ".join(filter(None, notes))
        return rows

    def rows(self, unit_km2: float) -> list[dict[str, Any]]:
        """The class rows, then any candidate cut-offs, which carry no weight."""
        candidates = [] if self.cumulative is None else self.cumulative.rows(unit_km2)
        return self.class_rows(unit_km2) + [{"layer": self.weights.name, **row} for row in candidates]


@dataclass(frozen=True)
class WofeFit(Fit):
    columns: ClassVar = {
        "layer": str,
        "class": int,
        "label": str,
        **dict.fromkeys(("lower", "upper", "area_km2"), float),
        "deposits": int,
        **dict.fromkeys(("w_plus", "s_w_plus", "w_minus", "s_w_minus", "contrast", "s_contrast"), float),
        **dict.fromkeys(("studentized", "weight", "s_weight"), float),
        "note": str,
        "kind": str,
    }

    model: WofeModel
    layers: list[LayerFit]
    settings: Settings

    def table(self) -> list[dict[str, Any]]:
        return [row for layer in self.layers for row in layer.rows(self.model.unit_km2)]

    def review(self, training: Training, expected: float, conditions: Conditions | None) -> Review:
        """Tests conditional independence."""
        ratio = expected / training.deposit_count
        warnings = []
        if ratio > SUSPECT_RATIO and len(self.layers) > 1:
            warnings.append(f"The map expects {number(ratio, 3)} times the known deposits: its layers overlap.")
        if self.settings.weighting != "classic":
            untested = "There is no Agterberg–Cheng test, which is for classic weights only."
            return Review({"ci_ratio": ratio}, [untested], warnings)
        conditions = conditions or training.conditions(self.model.binnings)
        if conditions is None or len(conditions.area) > MAX_CONDITIONS:
            untested = f"There is no Agterberg–Cheng test: the layers make over {MAX_CONDITIONS:,} unique conditions."
            return Review({"ci_ratio": ratio}, [untested], warnings)
        test = agterberg_cheng(self.model, conditions)
        return Review({"ci_ratio": ratio, "ci_z": test.z, "ci_p_value": test.p_value}, [], warnings)


def fit_wofe(training: Training, settings: Settings | None = None) -> WofeFit:
    """Weigh every layer, in one pass over the training cells."""
    settings = settings or Settings()
    plans = [
        layer.classes or Candidates(layer, training.distribution(index)) for index, layer in enumerate(training.layers)
    ]
    counted = training.count([plan.binning if isinstance(plan, Candidates) else plan for plan in plans])
    fits = [
        _fit_layer(layer.name, plan, counts, settings) for layer, plan, counts in zip(training.layers, plans, counted)
    ]
    model = WofeModel([fit.weights for fit in fits], training.area, training.deposit_count, training.unit_km2)
    return WofeFit(model, fits, settings)


def _fit_layer(name: str, plan: Classes | Candidates, counts: Counts, settings: Settings) -> LayerFit:
    if isinstance(plan, Classes):
        return _fit_classes(name, plan, counts, settings)
    if settings.weighting == "graded":
        return _fit_curve(name, plan.binning, counts)
    return _fit_cutoff(name, cumulate(plan, counts), counts, settings)


def _fit_classes(name: str, classes: Classes, counts: Counts, settings: Settings) -> LayerFit:
    area, deposits = counts.area[:-1], counts.deposits[:-1]
    weak = np.abs(class_contrasts(area, deposits).studentized) < settings.min_confidence
    group = np.where(weak, classes.size, np.arange(classes.size))
    group_area, group_deposits = np.bincount(group, area), np.bincount(group, deposits)
    if settings.weighting == "graded":
        weight, variance = graded_weights(group_area, group_deposits, None)
    else:
        contrasts = class_contrasts(group_area, group_deposits)
        weight, variance = contrasts.w_plus, contrasts.s_w_plus**2
    pooled = frozenset(np.flatnonzero(weak).tolist())
    return LayerFit(_weights(name, classes, counts, weight[group], variance[group]), counts, _doubt(counts), pooled)


def _fit_curve(name: str, fine: Ranges, fine_counts: Counts) -> LayerFit:
    ranges, counts = equal_areas(fine, fine_counts)
    area, deposits = counts.area[:-1], counts.deposits[:-1]
    bandwidth = choose_bandwidth(area, deposits) if area.any() else None
    weights = _weights(name, ranges, counts, *graded_weights(area, deposits, bandwidth))
    return LayerFit(weights, counts, _doubt(counts), bandwidth=bandwidth)


def _fit_cutoff(name: str, cumulative: Cumulative, fine_counts: Counts, settings: Settings) -> LayerFit:
    patterns = cumulative.patterns
    whole = Counts(*(np.array([values[:-1].sum(), values[-1]]) for values in fine_counts))
    chosen = best_cutoff(patterns, settings.cutoff_rule, settings.min_confidence, settings.capture_share)
    if chosen is None:
        note = _doubt(fine_counts) or "no favourable cut-off qualifies: the layer has no weight"
        return LayerFit(_weights(name, Ranges([]), whole, np.zeros(1), np.zeros(1)), whole, note, cumulative=cumulative)

    ascending, cutoff = cumulative.ascending[chosen], cumulative.cutoff[[chosen]]
    order = [0, 1, 2] if ascending else [1, 0, 2]
    counts = Counts(
        *(
            np.array([inside[chosen], known - inside[chosen], missing])[order]
            for inside, (known, missing) in zip((patterns.area, patterns.deposits), whole)
        )
    )
    contrasts = class_contrasts(counts.area[:-1], counts.deposits[:-1])
    ranges = Ranges(cutoff if ascending else just_below(cutoff))
    weights = _weights(name, ranges, counts, contrasts.w_plus, contrasts.s_w_plus**2)
    return LayerFit(weights, counts, cumulative=cumulative, chosen=chosen)


def _doubt(counts: Counts) -> str:
    """Why a layer can say nothing, if so."""
    if not counts.area[:-1].any():
        return "no data in the training area: the layer has no weight"
    if not counts.deposits[:-1].any():
        return "no deposit lies where it has data: the layer has no weight"
    if np.count_nonzero(counts.area[:-1]) == 1:
        return "one value throughout the training area: the layer has no weight"
    return ""


def _weights(name: str, binning: Binning, counts: Counts, weight: np.ndarray, variance: np.ndarray) -> LayerWeights:
    area = counts.area[:-1]
    used = (area > 0) & (not _doubt(counts))
    share = area / area.sum() if area.any() else area
    return LayerWeights(name, binning, np.where(used, weight, 0), np.where(used, variance, 0), share)
