"""Associations of elements in a table of samples, as scores that are ready to grid."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...multivariate.components import Components
from ...multivariate.imputation import imputed
from ...multivariate.logratios import (
    FEWEST_REFERENCES,
    centred_log_ratios,
    correlations,
    pathfinder_score,
    robust_components,
)
from ...raster.features import Features
from ...raster.job import Job, working
from ...samples.assays import Assays
from ...samples.headings import distinct_names, element_of
from ...wording import counted, listed
from ..result import Result
from ..samples import Samples, as_samples
from ..vectors import Table
from .fields import fields_named

FEWEST_SAMPLES = 10
MOST_ELEMENTS = 200
LEAST_MEASURED = 0.25  # of the samples; an element with fewer would be mostly invented
PATHFINDER_FIELD = "pathfinder"


@dataclass(frozen=True)
class Associations(Result):
    """`features` are the samples with the fields PC1, PC2 … and, if there are `pathfinders`, their score."""

    REPORT = "associations"

    job: Job
    features: Features
    main_field: str  # the pathfinder score's, or else the first component's
    components: Components
    scores: np.ndarray  # a row for each component that was kept, and a column for each sample that has scores
    pathfinders: Sequence[str]

    def loadings(self) -> Features:
        """A row for each element."""
        return self._by_element("Loadings", _component_fields(len(self.scores)), self.components.loadings)

    def correlations(self) -> Features:
        """Between the elements' centred log-ratios."""
        return self._by_element("Correlations", self.components.names, correlations(self.components))

    def _by_element(self, name: str, fields: Sequence[str], columns: np.ndarray) -> Features:
        label, *fields = distinct_names(["element", *fields])
        values = {label: list(self.components.names), **dict(zip(fields, columns))}
        return Features(name, {label: str, **dict.fromkeys(fields, float)}, values)


class _Element(NamedTuple):
    field: str
    logs: np.ndarray  # NaN where the result is missing or below detection
    ceilings: np.ndarray  # the logarithm of the detection limit where a result is below it, and else infinity

    @property
    def assayed(self) -> np.ndarray:
        return ~np.isnan(self.logs) | np.isfinite(self.ceilings)


def associations(
    samples: Table,
    fields: Sequence[str] = (),
    *,
    pathfinders: str | Sequence[str] = (),
    components: int = 4,
    log_ratios: bool = False,
    job: Job | None = None,
) -> Associations:
    """Robust principal components of the centred log-ratios ln(x / g), where g is a sample's geometric mean.

    fields: the elements, in any units. None takes every field that is named after one.
    pathfinders: elements for a score: the mean robust z-score of their log-ratios to the other elements.
    components: how many to keep, as the fields PC1, PC2 and so on.
    log_ratios: also add each element's centred log-ratio, as Cu_clr.

    Results below detection are imputed from the sample's other elements. It takes 10 samples and 2 to 200 elements.
    """
    with working(job) as job:
        table = as_samples(job, samples)
        pathfinders = fields_named(table.features, pathfinders)
        chosen = list(dict.fromkeys([*fields_named(table.features, fields), *pathfinders]))
        elements = _read_elements(job, table, chosen, [] if fields else _other_elements(table, pathfinders))
        elements, rows = _usable(job, table.features, elements, pathfinders)
        names = [element.field for element in elements]
        logs = imputed(
            np.column_stack([element.logs[rows] for element in elements]),
            np.column_stack([element.ceilings[rows] for element in elements]),
        )
        job.check()
        ratios = centred_log_ratios(logs)
        fitted = robust_components(names, ratios)
        scores = fitted.scores((ratios - fitted.mean).T, range(min(max(components, 1), len(names) - 1)))

        added = dict(zip(_component_fields(len(scores)), scores))
        if pathfinders:
            if len(names) - len(pathfinders) < FEWEST_REFERENCES:
                job.info(f"With under {FEWEST_REFERENCES} other elements, the pathfinder score is of plain logarithms.")
            added = {PATHFINDER_FIELD: pathfinder_score(logs, np.isin(names, pathfinders)), **added}
        if log_ratios:
            added.update({f"{name}_clr": ratio for name, ratio in zip(names, ratios.T)})
        columns = np.full((len(added), len(rows)), np.nan)
        columns[:, rows] = list(added.values())
        features = table.features.with_columns(dict.fromkeys(added, float), dict(zip(added, columns)))
        return Associations(job, features, list(features.columns)[-len(added)], fitted, scores, pathfinders)


def _component_fields(count: int) -> list[str]:
    return [f"PC{index + 1}" for index in range(count)]


def _other_elements(samples: Samples, pathfinders: Sequence[str]) -> list[str]:
    """The first field of each element, so that one assayed by several methods or as an oxide counts once."""
    by_symbol: dict[str, str] = {}
    for field in [*pathfinders, *samples.elements()]:
        symbol = re.match(r"LOI|TREO|[A-Z][a-z]?", element_of(field))
        by_symbol.setdefault(symbol[0] if symbol else field, field)
    return [field for field in by_symbol.values() if field not in pathfinders]


def _read_elements(job: Job, samples: Samples, chosen: Sequence[str], others: Sequence[str]) -> list[_Element]:
    """A field that the user did not choose is left out if it can't be read."""
    if len(chosen) + len(others) > MOST_ELEMENTS:
        raise InputError(f"There are {len(chosen) + len(others)} elements, and the limit is {MOST_ELEMENTS}.")
    elements = [_element(samples.assays(field)) for field in chosen]
    for field in others:
        try:
            elements.append(_element(samples.assays(field)))
        except InputError as reason:
            job.warn(f"Left out '{field}'. {reason}")
    return elements


def _element(assays: Assays) -> _Element:
    """Zeros count as below detection. So do many ties at half the next result, as when limits were replaced."""
    if assays.signed:
        raise InputError(
            f"'{assays.field}' holds negative measurements, which have no log-ratio. Choose concentrations."
        )
    values, below = assays.values, assays.below_detection | (assays.values <= 0)
    levels, counts = np.unique(values[assays.sampled & ~below], return_counts=True)
    if len(levels) > 2 and counts[0] > max(2, 0.02 * counts.sum()) and levels[1] >= 2 * levels[0]:
        below, levels = below | (values == levels[0]), levels[1:]
    limits = np.where(np.asarray(assays.limits) > 0, np.asarray(assays.limits), levels[0] if len(levels) else 1)
    return _Element(assays.field, np.log(np.where(below, np.nan, values)), np.where(below, np.log(limits), np.inf))


def _usable(
    job: Job, features: Features, elements: Sequence[_Element], pathfinders: Sequence[str]
) -> tuple[list[_Element], np.ndarray]:
    """The elements with enough results, and the rows that were assayed for at least half of those."""
    sample_count = np.count_nonzero(np.any([element.assayed for element in elements], axis=0))
    kept = []
    for element in elements:
        measured = element.logs[~np.isnan(element.logs)]
        varies = len(measured) > 1 and np.ptp(measured) > 0
        if varies and (element.field in pathfinders or len(measured) >= LEAST_MEASURED * sample_count):
            kept.append(element)
        elif element.field in pathfinders:
            raise InputError(f"The pathfinder '{element.field}' has no two different results. Leave it out.")
    names = [element.field for element in kept]
    if sparse := [element.field for element in elements if element.field not in names]:
        job.warn(f"Left out {listed(sparse, 30)}: constant, or below detection or missing in over 75 % of the samples.")
    if len(kept) < 2:
        raise InputError(
            f"Log-ratios take two elements or more, and '{features.name}' has {listed(names) or 'none'} with enough "
            "results. Choose the elements' fields."
        )
    assayed = np.mean([element.assayed for element in kept], axis=0)
    rows = assayed >= 0.5
    if incomplete := int(np.sum((assayed > 0) & ~rows)):
        job.warn(f"Gave no scores to {counted(incomplete, 'sample')} with results for under half of the elements.")
    if rows.sum() < FEWEST_SAMPLES:
        raise InputError(
            f"'{features.name}' has {counted(rows.sum(), 'usable sample')}, and it takes {FEWEST_SAMPLES}."
        )
    if unmeasured := [element.field for element in kept if np.isnan(element.logs[rows]).all()]:
        raise InputError(f"{listed(unmeasured)} was measured in none of the samples that the rest were. Leave it out.")
    job.info(f"The associations rest on {counted(rows.sum(), 'sample')} and {listed(names, MOST_ELEMENTS)}.")
    return kept, rows
