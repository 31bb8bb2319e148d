"""Stationarity and autocorrelation of the values in sampling order. Needs statsmodels."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np

from ..errors import require

# The ADF regression holds some 60 numbers per value, and more values would not change its verdict.
LONGEST_SERIES = 50_000
_SHORTEST_SERIES = 30
_CORRELATION_LAGS = 36
ADF_LEVELS = (1, 5, 10)  # %


@dataclass(frozen=True)
class SerialTests:
    """The tests of `count` values. A small ADF p-value means stationary; a small Ljung-Box one, autocorrelated."""

    count: int
    adf_statistic: float
    adf_p_value: float
    adf_lags: int
    adf_critical: tuple[float, ...]  # the statistic must lie below these at each of ADF_LEVELS
    autocorrelations: np.ndarray
    partial_autocorrelations: np.ndarray
    ljung_box: np.ndarray  # Q over the lags up to each
    ljung_box_p_values: np.ndarray


def serial_tests(series: np.ndarray) -> SerialTests | None:
    """Augmented Dickey-Fuller (with a constant, lags by AIC), ACF, PACF and Ljung-Box, on the series' first 50,000.

    The correlations start at lag 1. None if the series is too short or constant.
    """
    stattools = require("statsmodels.tsa.stattools", "the stationarity and autocorrelation tests")
    series = series[:LONGEST_SERIES]
    if len(series) < _SHORTEST_SERIES or series.min() == series.max():
        return None
    series = (series - series.mean()) / series.std()
    lags = min(_CORRELATION_LAGS, len(series) // 4)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Notices about future return types would pop up in QGIS.
        adf_lags = _lags_by_aic(series)
        adf = stattools.adfuller(series, maxlag=adf_lags, autolag=None)
        correlations = stattools.acf(series, nlags=lags, fft=True)
        partial = stattools.levinson_durbin(correlations, nlags=lags, isacov=True)[2]
        box = stattools.q_stat(correlations[1:], len(series))
    critical = tuple(float(adf[4][f"{level}%"]) for level in ADF_LEVELS)
    return SerialTests(
        len(series), float(adf[0]), float(adf[1]), adf_lags, critical, correlations[1:], partial[1:], *box
    )


def _lags_by_aic(series: np.ndarray) -> int:
    """The lag order that adfuller would choose, from one QR decomposition in place of a regression per order."""
    most = min(int(np.ceil(12 * (len(series) / 100) ** 0.25)), len(series) // 2 - 3)
    changes = np.lib.stride_tricks.sliding_window_view(np.diff(series), most + 1)[:, ::-1]
    columns = np.column_stack([np.ones(len(changes)), series[most:-1], changes[:, 1:], changes[:, 0]])
    projections = np.asarray(np.linalg.qr(columns, mode="r"))[:, -1]
    residuals = np.cumsum(projections[::-1] ** 2)[::-1][2:]
    return int(np.argmin(len(changes) * np.log(residuals) + 2 * np.arange(most + 1)))
