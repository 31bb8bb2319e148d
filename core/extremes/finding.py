"""What a run found for one element or raster, as its table and report tell it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError, MissingLibrary
from ..samples.assays import Assays, read_numbers
from .analysis import Options, Progress, Tail, analyse
from .cautions import cautions
from .description import customary_thresholds
from .rule import TIERS
from .sample import NoTail, Sample, ranking_values
from .serial import SerialTests, serial_tests

NO_TIER = 255


@dataclass(frozen=True)
class Refusal:
    name: str
    reason: str

    def __str__(self) -> str:
        return f"No threshold for '{self.name}': {self.reason}"

    def row(self) -> dict[str, Any]:
        return {"field": self.name, "note": f"No threshold: {self.reason}"}


@dataclass(frozen=True)
class Finding:
    name: str
    tail: Tail
    values: np.ndarray  # finite, and in sampling order if `ordered`
    tier_counts: Sequence[int]  # over all samples or cells, of which `values` may be a part
    ordered: bool = False
    extra: Mapping[str, int] = field(default_factory=dict)  # more columns for the table

    @cached_property
    def cautions(self) -> list[str]:
        return cautions(self.tail)

    @cached_property
    def customary(self) -> dict[str, float]:
        return customary_thresholds(self.values)

    @cached_property
    def serial(self) -> SerialTests | str:
        """The stationarity and autocorrelation tests, or why there are none."""
        if not self.ordered:
            return "Cells have no sampling order, so there are no ADF, ACF, PACF or Ljung-Box tests."
        try:
            return serial_tests(self.values) or "The series is too short or too even for the ADF and Ljung-Box tests."
        except MissingLibrary as error:
            return f"The ADF, ACF, PACF and Ljung-Box tests were left out. {error}"

    def row(self) -> dict[str, Any]:
        tail, fit = self.tail, self.tail.fit
        row = {
            "field": self.name,
            "samples": sum(self.tier_counts),
            **self.extra,
            "method": tail.options.method,
            "estimator": tail.options.estimator,
            "threshold": tail.threshold,
            "tail_start": tail.start,
            "stable_top": tail.top if tail.stable else None,
            "exceedances": self.tier_counts[2],
            "possible": self.tier_counts[1],
            "shape": fit.shape,
            "s_shape": fit.shape_error,
            "scale": fit.scale,
            "s_scale": fit.scale_error,
            "ad_statistic": tail.goodness.statistic,
            "ad_p_value": tail.goodness.p_value,
            **self.customary,
            "note": " ".join(self.cautions),
        }
        if isinstance(self.serial, SerialTests):
            row.update({name: getattr(self.serial, name) for name in ("adf_statistic", "adf_p_value", "adf_lags")})
        return row


@dataclass(frozen=True)
class Flags:
    """One element's result for every row: an index into TIERS or NO_TIER, and the exceedance probability or NaN."""

    outcome: Finding | Refusal
    tiers: np.ndarray
    exceedance: np.ndarray


def flag_assays(
    assays: Assays,
    options: Options | None = None,
    order: np.ndarray | None = None,
    progress: Progress = lambda share: None,
) -> Flags:
    """The whole method for one element. `order` lists the rows in sampling order, for the serial tests."""
    tiers = np.full(len(assays.values), NO_TIER, np.uint8)
    try:
        tail = analyse(Sample.of_assays(assays), options, progress)
    except NoTail as reason:
        return Flags(Refusal(assays.field, str(reason)), tiers, np.full(len(tiers), np.nan))
    values, sampled, rule = ranking_values(assays), assays.sampled, tail.rule
    tiers[sampled] = rule.tiers(values[sampled])  # Every upper limit lies above the threshold.
    series = assays.values if order is None else assays.values[order]
    extra = {"below_detection": assays.below_detection, "above_limit": assays.above_limit, "no_sample": ~sampled}
    finding = Finding(
        assays.field,
        tail,
        series[~np.isnan(series)],
        np.bincount(tiers[sampled], minlength=len(TIERS)).tolist(),
        ordered=True,
        extra={name: int(rows.sum()) for name, rows in extra.items()},
    )
    return Flags(finding, tiers, rule.exceedance(values))


def sampling_order(columns: Sequence[Sequence[object]]) -> np.ndarray:
    """The rows sorted by the first column, then the second and so on. Numbers stored as text sort as numbers."""
    return np.lexsort([_sort_key(cells) for cells in reversed(columns)])


def _sort_key(cells: Sequence[object]) -> np.ndarray:
    try:
        return read_numbers(cells, "")
    except InputError:
        return np.unique(np.array(cells, dtype=str), return_inverse=True)[1]
