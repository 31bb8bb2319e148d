"""The whole method for one element: its threshold in each group of samples, and every sample's tier."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..samples.assays import Assays, read_numbers
from .analysis import Check, ThresholdOptions, analyse, require_usable, threshold_by_formula
from .background import Axis
from .customary import levelled_scores
from .finding import Finding, Refusal, Subject
from .resampling import resampled_interval
from .rule import NO_TIER, TIERS, Rule
from .sample import NoTail, Sample, ranking_values


@dataclass(frozen=True)
class Flags:
    """One element's result, with an entry for every row in each array."""

    field: str
    outcomes: Sequence[Finding | Refusal]  # one for each group
    tiers: np.ndarray  # an index into TIERS, or NO_TIER
    exceedance: np.ndarray
    scores: np.ndarray | None = None  # levelled by group


def anomaly_threshold(assays: Assays, lengths: np.ndarray | None = None) -> float:
    """The auto method's threshold alone, with each result weighted by its length if those are given."""
    try:
        sample = Sample.of_assays(assays, lengths)
        require_usable(sample, ThresholdOptions())
        return threshold_by_formula(sample, ThresholdOptions())
    except NoTail as reason:
        raise NoTail(str(Refusal(Subject(assays.field), str(reason)))) from None


def flag_assays(
    assays: Assays,
    options: ThresholdOptions,
    lengths: np.ndarray | None = None,
    order: np.ndarray | None = None,
    check: Check = lambda: None,
    group: str | None = None,
) -> Flags:
    """`order` lists the rows in sampling order, for the serial tests."""
    subject = Subject(assays.field, assays.unit, group)
    try:
        tail = analyse(Sample.of_assays(assays, lengths), options, check)
    except NoTail as reason:
        count = len(assays.values)
        refusal = Refusal(subject, str(reason))
        return Flags(assays.field, [refusal], np.full(count, NO_TIER, np.uint8), np.full(count, np.nan))
    rule, sampled = tail.rule, assays.sampled
    tiers = _tiers(assays, rule)
    series = assays.values if order is None else assays.values[order]
    extra = {"below_detection": assays.below_detection, "above_limit": assays.above_limit, "no_sample": ~sampled}
    finding = Finding(
        subject,
        tail,
        resampled_interval(tail, check),
        series[~np.isnan(series)],
        np.bincount(tiers[sampled], minlength=len(TIERS)).tolist(),
        ordered=True,
        extra={name: int(rows.sum()) for name, rows in extra.items()},
    )
    return Flags(assays.field, [finding], tiers, rule.exceedance(ranking_values(assays)))


def _tiers(assays: Assays, rule: Rule) -> np.ndarray:
    tiers = rule.tiers(ranking_values(assays))
    # A result above a limit that lies below the threshold may or may not pass it.
    tiers[assays.above_limit] = 1 + (assays.values[assays.above_limit] >= rule.threshold)
    tiers[~assays.sampled] = NO_TIER
    return tiers


def flag_groups(
    assays: Assays,
    groups: Mapping[str, np.ndarray],
    options: ThresholdOptions,
    lengths: np.ndarray | None = None,
    check: Check = lambda: None,
) -> Flags:
    """`groups` hold their rows in sampling order. One that gives no threshold is judged against all the samples."""
    parts = {
        name: flag_assays(assays.take(rows), options, None if lengths is None else lengths[rows], None, check, name)
        for name, rows in groups.items()
        if assays.sampled[rows].any()
    }
    outcomes = [part.outcomes[0] for part in parts.values()]
    tiers, exceedance = np.full(len(assays.values), NO_TIER, np.uint8), np.full(len(assays.values), np.nan)
    if not outcomes or any(isinstance(outcome, Refusal) for outcome in outcomes):
        whole = flag_assays(assays, options, lengths, None, check)
        if isinstance(whole.outcomes[0], Refusal):
            return whole
        tiers, exceedance = whole.tiers, whole.exceedance
        outcomes += whole.outcomes
    axis = Axis.of(Sample.of_assays(assays))
    places = assays.values if axis.width else axis.place(assays.values)
    scores = levelled_scores(places, places[assays.sampled])
    for name, part in parts.items():
        if isinstance(part.outcomes[0], Finding):
            rows = groups[name][assays.sampled[groups[name]]]
            tiers[groups[name]], exceedance[groups[name]] = part.tiers, part.exceedance
            scores[rows] = levelled_scores(places[rows], places[rows])
    return Flags(assays.field, outcomes, tiers, exceedance, scores)


def sampling_order(columns: Sequence[Sequence[object]]) -> np.ndarray:
    """The rows sorted by the first column, then the second and so on. Numbers stored as text sort as numbers."""
    return np.lexsort([_sort_key(cells) for cells in reversed(columns)])


def _sort_key(cells: Sequence[object]) -> np.ndarray:
    try:
        return read_numbers(cells, "")
    except InputError:
        return np.unique(np.array(cells, dtype=str), return_inverse=True)[1]
