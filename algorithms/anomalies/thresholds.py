"""What the two anomaly tools share: their options, table, report and number outputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...core.errors import InputError
from ...core.extremes.finding import Refusal
from ...core.extremes.fitting import ESTIMATORS
from ...core.tasks.anomalies.thresholds import Thresholds
from .. import parameters as p
from ..run import Run

NUMBERS = {
    "ANOMALY_THRESHOLD": "Anomaly threshold",
    "TAIL_START": "Threshold of possible anomalies",
    "SHAPE": "Shape ξ",
    "SCALE": "Scale σ",
    "EXCEEDANCES": "Number above the anomaly threshold",
}


def threshold_inputs(methods: Sequence[str]) -> Iterator[Any]:
    method = (
        "auto cuts below a separate upper population, or else where the background ends. stability takes the top of "
        "the range over which the fitted tail stays the same. eqd takes the closest fit, and flags much more. manual "
        "takes your own threshold. The rest are the customary rules."
    )
    interval = (
        "For stability and eqd. Empty searches the 80th to 99th percentile. Or give the straight part of the report's "
        "mean excess plot."
    )
    estimator = "mle is maximum likelihood. moments can't use results such as '>10', and understate heavy tails."
    yield p.choice("METHOD", "How to choose the threshold", method, methods, "auto")
    yield p.number("THRESHOLD", "Your own threshold (in the values' unit)", "Values above it are anomalous.")
    yield p.advanced(p.number("SEARCH_FROM", "Search from (in the values' unit)", interval))
    yield p.advanced(p.number("SEARCH_TO", "Search to (in the values' unit)", interval))
    yield p.advanced(p.choice("ESTIMATOR", "How to fit the tail", estimator, ESTIMATORS))


def threshold_outputs() -> Iterator[Any]:
    yield p.features_output("TABLE", "Thresholds", "The threshold, fitted tail and tests, beside customary thresholds.")
    yield p.report()
    for name, label in NUMBERS.items():
        yield p.number_output(name, label)


def read_options(run: Run) -> dict[str, Any]:
    if run.given("SEARCH_FROM") != run.given("SEARCH_TO"):
        raise InputError("A search interval needs both ends, SEARCH_FROM and SEARCH_TO. Give both or neither.")
    return {
        "method": run.choice("METHOD"),
        "threshold": run.optional_number("THRESHOLD"),
        "interval": (run.number("SEARCH_FROM"), run.number("SEARCH_TO")) if run.given("SEARCH_TO") else None,
        "estimator": run.choice("ESTIMATOR"),
    }


def conclude(run: Run, result: Thresholds) -> dict[str, Any]:
    """Writes the table and the report, and gives the first outcome's numbers."""
    if run.wants("TABLE"):
        run.write("TABLE", result.table())
    run.write_report(result.describe)
    first = result.outcomes[0]
    if isinstance(first, Refusal):
        return dict.fromkeys(NUMBERS)
    fit = first.tail.fit
    shape, scale = (fit.shape, fit.scale) if fit else (None, None)
    return dict(zip(NUMBERS, (first.threshold, first.tail.start, shape, scale, first.tier_counts[2])))
