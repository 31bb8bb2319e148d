"""Anomaly thresholds for the elements of a table of samples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError, check_choice
from ...extremes.analysis import METHODS, ThresholdOptions
from ...extremes.finding import SERIAL_COLUMNS, Finding, Refusal
from ...extremes.flagging import Flags, flag_assays, flag_groups, sampling_order
from ...extremes.rule import TIERS
from ...raster.features import Features
from ...raster.job import Job, working
from ...wording import counted, listed
from ..samples import Samples, as_samples
from ..vectors import Table
from .fields import fields_named
from .thresholds import Thresholds

MOST_GROUPS = 200
COLUMNS = {**dict.fromkeys(("below_detection", "above_limit", "no_sample"), int), **SERIAL_COLUMNS}


@dataclass(frozen=True)
class FlaggedSamples(Thresholds):
    """`features` are the samples with each element's tier and exceedance probability, and by group its score."""

    features: Features
    tier_field: str  # of the first element that has a threshold
    samples: Samples
    flags: Sequence[Flags]
    order_by: Sequence[str]
    axes: Sequence[str]


def extreme_value(
    samples: Table,
    fields: str | Sequence[str],
    *,
    method: str = "auto",
    threshold: float | None = None,
    cutoffs: Mapping[str, float] | None = None,
    group_by: str | Sequence[str] = (),
    weight_by: str | Sequence[str] = (),
    order_by: str | Sequence[str] = (),
    interval: tuple[float, float] | None = None,
    estimator: str = "mle",
    axes: Sequence[str] = (),
    job: Job | None = None,
) -> FlaggedSamples:
    """Find the value above which each of `fields` is anomalous, and flag the samples.

    method: 'auto', 'stability', 'eqd', 'log_mean_2sd', 'log_median_2mad', 'log_tukey_fence', 'percentile_95' or
        'percentile_98'.
    threshold: your own, in the assays' unit, for every element. cutoffs: your own for some, as {'Cu': 200}.
    group_by: fields such as rock type or batch. Each group gets its own threshold, and each sample a levelled score.
    weight_by: a field of lengths, or those of the depths from and to.
    order_by: such as hole and depth, for the tests of stationarity.
    interval: where 'stability' and 'eqd' search.
    estimator: 'mle' or 'moments', for the excesses y over the threshold: G(y) = 1 − (1 + ξy/σ)^(−1/ξ).
    axes: two fields of coordinates, for the report's plan or section.

    The auto method takes 20 samples, and a search 100. See the manual's page on anomalies for each rule.
    """
    check_choice(method, METHODS)
    if len(axes) not in (0, 2):
        raise InputError("A plan or section needs both coordinates, horizontal and vertical. Give both or neither.")
    with working(job) as job:
        table = as_samples(job, samples)
        fields, group_by, weight_by, order_by, axes = (
            fields_named(table.features, names) for names in (fields, group_by, weight_by, order_by, axes)
        )
        if not fields:
            raise InputError("Choose at least one field for the elements.")
        thresholds = _own_thresholds(job, table.features, fields, threshold, cutoffs or {})
        options = [
            ThresholdOptions("manual", estimator, thresholds[field])
            if field in thresholds
            else ThresholdOptions.implied(method, estimator, threshold, interval)
            for field in fields
        ]
        columns = [table.assays(field) for field in fields]
        order = sampling_order([table.features.values[field] for field in order_by]) if order_by else None
        lengths, groups = _lengths(job, table, weight_by), _groups(table.features, group_by, order)

        def flag(index: int) -> Flags:
            if groups:
                return flag_groups(columns[index], groups, options[index], lengths, job.check)
            return flag_assays(columns[index], options[index], lengths, order, job.check)

        flags = list(job.map(flag, range(len(fields)), local=True))
        outcomes = [outcome for element in flags for outcome in _explained(element.outcomes)]
        if all(isinstance(outcome, Refusal) for outcome in outcomes):
            raise InputError(" ".join(map(str, outcomes)))
        result = FlaggedSamples(
            job, outcomes, "sample", COLUMNS, *_flagged(table.features, flags), table, flags, order_by, axes
        )
        result.log()
        return result


def _own_thresholds(
    job: Job, features: Features, fields: Sequence[str], threshold: float | None, cutoffs: Mapping[str, float]
) -> dict[str, float]:
    thresholds = {features.field_named(name): value for name, value in cutoffs.items()}
    if unchosen := [field for field in thresholds if field not in fields]:
        raise InputError(f"There is a cut-off for {listed(unchosen)}, which is not among the elements. Add it to them.")
    if threshold is not None and len(fields) - len(thresholds) > 1:
        job.warn("The same threshold is used for several elements. Give each its own cut-off, as in Cu=200; Au=0.5.")
    return thresholds


def _lengths(job: Job, samples: Samples, fields: Sequence[str]) -> np.ndarray | None:
    if not fields:
        return None
    if len(fields) > 2:
        raise InputError(f"Weights come from one field of lengths, or from two of depths, not from {listed(fields)}.")
    numbers = [samples.numbers(field) for field in fields]
    lengths = numbers[0] if len(numbers) == 1 else np.abs(numbers[1] - numbers[0])
    if unknown := int(np.sum(~(lengths > 0))):
        job.warn(f"{listed(fields)} gives no length for {counted(unknown, 'row')}, which weigh nothing in thresholds.")
    job.info("Thresholds and fits are weighted by length. Counts are of samples.")
    return lengths


def _groups(features: Features, fields: Sequence[str], order: np.ndarray | None) -> dict[str, np.ndarray]:
    """Each group's rows, in sampling order. Names that differ only in case are one group."""
    if not fields:
        return {}
    rows: dict[str, list[int]] = {}
    names = [", ".join(parts) for parts in zip(*([text or "(blank)" for text in features.texts(f)] for f in fields))]
    for row in range(len(names)) if order is None else order.tolist():
        rows.setdefault(names[row].casefold(), []).append(row)
    if len(rows) > MOST_GROUPS:
        raise InputError(
            f"{listed(fields)} makes {counted(len(rows), 'group')}, and the limit is {MOST_GROUPS}. "
            "Group by a field such as rock type, batch or medium."
        )
    return {names[members[0]]: np.array(members) for _, members in sorted(rows.items())}


def _explained(outcomes: Sequence[Finding | Refusal]) -> list[Finding | Refusal]:
    """A group without a threshold says what stands in for it."""
    instead = " Its samples are judged against those of all groups together."
    return [
        replace(outcome, reason=outcome.reason + instead)
        if isinstance(outcome, Refusal) and outcome.subject.group is not None
        else outcome
        for outcome in outcomes
    ]


def _flagged(features: Features, flags: Sequence[Flags]) -> tuple[Features, str]:
    tier_names, tier_fields = np.array([*TIERS, None]), []
    for element in flags:
        values = {"tier": tier_names[np.minimum(element.tiers, len(TIERS))].tolist(), "prob": element.exceedance}
        if element.scores is not None:
            values["score"] = element.scores
        features = features.with_columns(
            {f"{element.field}_{suffix}": str if suffix == "tier" else float for suffix in values},
            {f"{element.field}_{suffix}": cells for suffix, cells in values.items()},
        )
        if any(isinstance(outcome, Finding) for outcome in element.outcomes):
            tier_fields.append(list(features.columns)[-len(values)])
    return features, tier_fields[0]
