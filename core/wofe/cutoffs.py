"""Cumulative weights of a measurement in both directions, and the choice of the best cut-off."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..counting.binning import Distribution, Ranges, just_below
from ..learning.training import Counts, Layer
from ..wording import distinct_numbers
from .weights import HALF, Contrasts, contrasts

CUTOFF_RULES = ("youden", "likelihood", "studentized", "contrast", "capture")
PERCENTILES = 100


class Candidates:
    """The cut-offs `x ≤ c` and `x ≥ c`. Each direction has its own, so that x and −x give mirrored results."""

    def __init__(self, layer: Layer, sample: Distribution) -> None:
        ends = [end for end in (layer.low, layer.high) if np.isfinite(end)]
        self.ascending = np.union1d(sample.cutoffs(PERCENTILES), ends)
        self.descending = np.union1d(sample.cutoffs(PERCENTILES, descending=True), ends)[::-1]
        edges = np.union1d(self.ascending, just_below(self.descending))
        self.binning = Ranges(edges)  # fine enough to count every candidate exactly


class Cumulative(NamedTuple):
    """Every candidate pattern: first those of low values, growing, then those of high values, growing."""

    cutoff: np.ndarray
    ascending: np.ndarray
    patterns: Contrasts

    def labels(self, inside: bool = True) -> list[str]:
        signs = ("≥", "≤") if inside else ("<", ">")
        texts = distinct_numbers(self.cutoff.tolist())
        return [f"{signs[low]} {text}" for low, text in zip(self.ascending.tolist(), texts)]

    def rows(self, unit_km2: float) -> list[dict[str, Any]]:
        return [
            {"label": label, "upper" if low else "lower": cutoff, "kind": "ascending" if low else "descending", **row}
            for label, cutoff, low, row in zip(
                self.labels(), self.cutoff.tolist(), self.ascending, self.patterns.rows(unit_km2)
            )
        ]


def cumulate(candidates: Candidates, counts: Counts) -> Cumulative:
    edges = candidates.binning.edges
    last_bin = np.searchsorted(edges, candidates.ascending)
    first_bin = np.searchsorted(edges, just_below(candidates.descending)) + 1
    area, deposits = (
        np.concatenate([np.cumsum(known)[last_bin], np.cumsum(known[::-1])[::-1][first_bin]])
        for known in (counts.area[:-1], counts.deposits[:-1])
    )
    cutoff = np.concatenate([candidates.ascending, candidates.descending])
    patterns = contrasts(area, deposits, float(counts.area[:-1].sum()), float(counts.deposits[:-1].sum()))
    return Cumulative(cutoff, np.arange(len(cutoff)) < len(last_bin), patterns)


def best_cutoff(patterns: Contrasts, rule: str, min_confidence: float, capture_share: float) -> int | None:
    """The best of the favourable patterns, the smallest of equals, or None if none qualifies."""
    area, deposits = patterns.area, patterns.deposits
    if not patterns.layer_deposits:
        return None
    gain = deposits / patterns.layer_deposits - area / patterns.layer_area
    eligible = (gain > 1e-12) & (patterns.contrast > 0) & (patterns.studentized >= min_confidence)
    if rule == "capture":
        eligible &= deposits >= capture_share * patterns.layer_deposits - 1e-9
    if rule == "contrast" and np.any(eligible & (deposits < patterns.layer_deposits)):
        # With every deposit inside, the contrast reflects the half-deposit correction and not the data.
        eligible &= deposits < patterns.layer_deposits
    if not eligible.any():
        return None
    merit = {
        "youden": gain,
        "likelihood": _log_likelihood(area, deposits)
        + _log_likelihood(patterns.layer_area - area, patterns.layer_deposits - deposits),
        "studentized": patterns.studentized,
        "contrast": patterns.contrast,
        "capture": -area,
    }[rule]
    merit = np.where(eligible, merit, -np.inf)
    best = np.flatnonzero(merit >= merit.max() - 1e-12 * abs(merit.max()))
    return int(best[np.argmin(area[best])])


def _log_likelihood(area: np.ndarray, deposits: np.ndarray) -> np.ndarray:
    barren = np.maximum(area - deposits, HALF)
    total = barren + deposits
    return deposits * np.log(np.maximum(deposits, HALF) / total) + barren * np.log(barren / total)
