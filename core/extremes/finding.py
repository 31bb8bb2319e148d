"""What a run found for one element, group or raster, as its table and report tell it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..errors import MissingLibrary
from ..wording import counted, number, percent
from .analysis import Tail
from .cautions import cautions
from .customary import CUSTOMARY_METHODS, customary_thresholds
from .serial import ADF_LEVELS, SerialTests, serial_tests

# Of the table. Some follow that only samples or only rasters have, and then a note.
COLUMNS = {
    "field": str,
    "samples": int,
    **dict.fromkeys(("method", "estimator"), str),
    **dict.fromkeys(("threshold", "tail_start", "stable_top"), float),
    **dict.fromkeys(("exceedances", "possible"), int),
    **dict.fromkeys(("shape", "s_shape", "scale", "s_scale", "ad_statistic", "ad_p_value"), float),
    **dict.fromkeys(("mean_2sd", "median_2mad", "tukey_fence", *CUSTOMARY_METHODS), float),
    **dict.fromkeys(("threshold_low", "threshold_high"), float),
    "unit": str,
}
SERIAL_COLUMNS = {
    "adf_lags": int,
    **dict.fromkeys(("adf_statistic", "adf_p_value", *(f"adf_critical_{level}" for level in ADF_LEVELS)), float),
}


class Subject(NamedTuple):
    """What a threshold is for."""

    field: str
    unit: str = ""
    group: str | None = None

    def __str__(self) -> str:
        return self.field if self.group is None else f"{self.field} in {self.group}"

    def amount(self, value: float) -> str:
        return f"{number(value)} {self.unit}".strip()


@dataclass(frozen=True)
class Refusal:
    subject: Subject
    reason: str

    def __str__(self) -> str:
        return f"No threshold for '{self.subject}': {self.reason}"

    def row(self) -> dict[str, Any]:
        return {**self.subject._asdict(), "note": f"No threshold: {self.reason}"}


@dataclass(frozen=True)
class Finding:
    subject: Subject
    tail: Tail
    interval: tuple[float, float] | None  # of the threshold, by resampling
    values: np.ndarray  # finite, and in sampling order if `ordered`
    tier_counts: Sequence[int]  # over all samples or cells, of which `values` may be a part
    ordered: bool = False
    extra: Mapping[str, int] = field(default_factory=dict)  # more columns for the table

    @property
    def threshold(self) -> float:
        return self.tail.threshold

    @cached_property
    def cautions(self) -> list[str]:
        return cautions(self.tail)

    @cached_property
    def customary(self) -> dict[str, float]:
        return {} if self.tail.sample.is_constant else customary_thresholds(self.tail.sample)

    @cached_property
    def serial(self) -> SerialTests | str:
        """The stationarity and autocorrelation tests, or why there are none."""
        if not self.ordered:
            return "Cells have no sampling order, so there are no ADF, ACF, PACF or Ljung-Box tests."
        try:
            return serial_tests(self.values) or "The series is too short or too even for the ADF and Ljung-Box tests."
        except MissingLibrary as error:
            return f"The ADF, ACF, PACF and Ljung-Box tests were left out. {error}"

    def headline(self, noun: str) -> str:
        """`noun` is what was counted: sample or cell."""
        _, possible, anomalous = self.tier_counts
        text = f"{self.subject} is anomalous above {self.subject.amount(self.threshold)}"
        if self.interval:
            text += f" (90 % interval {number(self.interval[0], 3)} to {number(self.interval[1], 3)})"
        text += f": {counted(anomalous, noun)}, or {percent(anomalous / sum(self.tier_counts), 2)}."
        if possible and self.tail.start < self.threshold:
            text += f" Above {number(self.tail.start)} lie {number(possible)} more, possible anomalies."
        return text

    def row(self) -> dict[str, Any]:
        tail, fit, serial = self.tail, self.tail.fit, self.serial
        row = {
            **self.subject._asdict(),
            "samples": sum(self.tier_counts),
            **self.extra,
            "method": tail.options.method,
            "estimator": tail.options.estimator,
            "threshold": tail.threshold,
            **dict(zip(("threshold_low", "threshold_high"), self.interval or ())),
            "tail_start": tail.start,
            "stable_top": tail.top if tail.stable else None,
            "exceedances": self.tier_counts[2],
            "possible": self.tier_counts[1],
            **self.customary,
            "note": " ".join(self.cautions if fit else [*self.cautions, f"No tail was fitted: {tail.unfitted}."]),
        }
        if fit:
            row.update(shape=fit.shape, s_shape=fit.shape_error, scale=fit.scale, s_scale=fit.scale_error)
            row.update(ad_statistic=tail.goodness.statistic, ad_p_value=tail.goodness.p_value)
        if isinstance(serial, SerialTests):
            row.update(
                zip(SERIAL_COLUMNS, (serial.adf_lags, serial.adf_statistic, serial.adf_p_value, *serial.adf_critical))
            )
        return row
