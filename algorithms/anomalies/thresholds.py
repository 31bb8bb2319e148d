"""What the two anomaly tools share: their options, table, log lines and number outputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...core.errors import InputError
from ...core.extremes.analysis import METHODS, Options
from ...core.extremes.finding import Finding, Refusal
from ...core.extremes.fitting import ESTIMATORS
from ...core.report.anomalies import headline
from .. import parameters as p
from ..run import Run
from ..tables import Columns

RESULT_COLUMNS = {
    **dict.fromkeys(("method", "estimator"), str),
    **dict.fromkeys(("threshold", "tail_start", "stable_top"), float),
    **dict.fromkeys(("exceedances", "possible"), int),
    **dict.fromkeys(("shape", "s_shape", "scale", "s_scale", "ad_statistic", "ad_p_value"), float),
    **dict.fromkeys(("mean_2sd", "median_2mad", "tukey_fence", "percentile_95", "percentile_98"), float),
}
NUMBERS = {
    "ANOMALY_THRESHOLD": "Anomaly threshold",
    "TAIL_START": "Threshold of possible anomalies",
    "SHAPE": "Shape ξ",
    "SCALE": "Scale σ",
    "EXCEEDANCES": "Number above the anomaly threshold",
}


def threshold_inputs() -> Iterator[Any]:
    method = (
        "stability takes the top of the range over which the fitted tail stays the same. eqd takes the threshold whose "
        "fit is closest to the data, and usually flags much more. manual takes your own threshold."
    )
    interval = "Empty searches the 80th to 99th percentile. Or give the straight part of the report's mean excess plot."
    estimator = "mle is maximum likelihood. moments can't use results such as '>10', and understate heavy tails."
    yield p.choice("METHOD", "How to choose the threshold", method, METHODS)
    yield p.number("THRESHOLD", "Your own threshold (in the values' unit)", "Values above it are anomalous.")
    yield p.advanced(p.number("SEARCH_FROM", "Search from (in the values' unit)", interval))
    yield p.advanced(p.number("SEARCH_TO", "Search to (in the values' unit)", interval))
    yield p.advanced(p.choice("ESTIMATOR", "How to fit the tail", estimator, ESTIMATORS))


def threshold_outputs() -> Iterator[Any]:
    yield p.features_output("TABLE", "Thresholds", "The threshold, fitted tail and tests, beside customary thresholds.")
    yield p.report()
    for name, label in NUMBERS.items():
        yield p.number_output(name, label)


def read_options(run: Run) -> Options:
    method, threshold = run.choice("METHOD"), run.optional_number("THRESHOLD")
    if threshold is not None and method == METHODS[0]:
        run.job.info("A threshold is given, so the method is manual.")
        method = "manual"
    if run.given("SEARCH_FROM") != run.given("SEARCH_TO"):
        raise InputError("A search interval needs both ends, SEARCH_FROM and SEARCH_TO. Give both or neither.")
    interval = (run.number("SEARCH_FROM"), run.number("SEARCH_TO")) if run.given("SEARCH_TO") else None
    return Options(method, run.choice("ESTIMATOR"), threshold, interval)


def conclude(run: Run, outcomes: Sequence[Finding | Refusal], noun: str, columns: Columns) -> dict[str, Any]:
    """Logs each outcome and writes the table, with `columns` added. Returns the first outcome's numbers."""
    for outcome in outcomes:
        if isinstance(outcome, Refusal):
            run.job.warn(str(outcome))
            continue
        # Straight to the log, as the report has its own place for these.
        run.job.feedback.info(headline(outcome, noun))
        for caution in outcome.cautions:
            run.job.feedback.warn(f"{outcome.name}: {caution}")
    every_column = {"field": str, "samples": int, **RESULT_COLUMNS, **columns, "note": str}
    run.write_table("TABLE", every_column, (outcome.row() for outcome in outcomes))
    first = outcomes[0]
    if isinstance(first, Refusal):
        return dict.fromkeys(NUMBERS)
    fit = first.tail.fit
    return dict(zip(NUMBERS, (fit.threshold, first.tail.start, fit.shape, fit.scale, first.tier_counts[2])))
