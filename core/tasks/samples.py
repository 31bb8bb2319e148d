"""Whatever a task is given as samples: their assays, their places, and which rows only check the laboratory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..drilling.names import FROM_NAMES
from ..errors import InputError
from ..raster.features import Features
from ..raster.job import Job
from ..raster.wkb import centres
from ..samples.assay_text import Kind
from ..samples.assays import Assays, read_assays, read_numbers
from ..samples.controls import CONTROL_FIELD, HOLE_NAMES, SAMPLE_NAMES, control_kinds, repeats
from ..samples.headings import (
    LIMIT_SUFFIX,
    PPM_IN_UNIT,
    UNIT_SUFFIX,
    coordinate_fields,
    element_of,
    unit_of,
    usual_field,
)
from ..wording import listed
from .vectors import Table, as_features, with_points, without_summaries

SHAPEFILE_NAME = 10  # characters


@dataclass(frozen=True)
class Samples:
    """Every array has one entry for each row of `features`."""

    features: Features
    controls: np.ndarray  # 'blank', 'standard', 'duplicate', or an empty string for a true sample
    job: Job

    def elements(self) -> list[str]:
        """The fields that are named after an element or an oxide, and hold results."""
        fields = list(self.features.columns)
        coordinates = coordinate_fields(fields)
        return [
            field for field in fields if element_of(field) and field not in coordinates and self._has_results(field)
        ]

    def assays(self, field: str) -> Assays:
        """One field's results with their unit and censoring. Blanks, standards and duplicates are NaN."""
        assays = self.as_reported(field, self._is_control)
        self.job.info(assays.summary())
        return assays

    def as_reported(self, field: str, left_out: np.ndarray | None = None) -> Assays:
        """As `assays`, but with the results of blanks, standards and duplicates."""
        self.job.check()
        field = self.features.field_named(field)
        cells, limits = self.features.values[field], self._companion(field, LIMIT_SUFFIX)
        if not limits:
            return self._in_one_unit(read_assays(cells, field, controls=left_out))
        # A censored row's number is ours, so it must not be judged again: 9999 for '>9999' is no sentinel.
        signs = np.array(limits, "U1")
        left_out = np.zeros(len(signs), bool) if left_out is None else left_out
        below, above = (signs == "<") & ~left_out, (signs == ">") & ~left_out
        assays = read_assays(cells, field, controls=left_out | below | above)
        assays.kinds[below], assays.kinds[above] = Kind.BELOW_LIMIT, Kind.ABOVE_LIMIT
        assays.values[below | above] = read_numbers(cells, field)[below | above]
        stated = [limits[row][1:] and f"{limits[row][1:]}e0" for row in np.flatnonzero(below)]  # 1.234e0 is no thousand
        np.asarray(assays.limits)[below] = read_numbers(stated, field + LIMIT_SUFFIX)
        return self._in_one_unit(assays)

    def numbers(self, field: str) -> np.ndarray:
        """A field of depths, lengths or coordinates. NaN where it has no number."""
        field = self.features.field_named(field)
        return read_numbers(self.features.values[field], field)

    @cached_property
    def xyz(self) -> np.ndarray:
        """In `features.crs`: each point, or the middle of a drill interval. NaN for what is unknown."""
        return centres(self.features.geometries or [None] * len(self.features))

    @cached_property
    def _is_control(self) -> np.ndarray:
        return self.controls != ""

    def _has_results(self, field: str) -> bool:
        if self.features.columns[field] is not str:
            return self.features.columns[field] in (int, float)
        filled = [cell for cell in dict.fromkeys(self.features.values[field]) if cell][:200]
        return 2 * sum(str(cell).lstrip("<>≤≥=-−+., ")[:1].isdigit() for cell in filled) >= max(len(filled), 1)

    def _companion(self, field: str, suffix: str) -> list[str]:
        for name in (field + suffix, (field + suffix)[:SHAPEFILE_NAME]):
            if len(name) > len(field) + 1 and self.features.columns.get(name) is str:
                return self.features.texts(name)
        return []

    def _in_one_unit(self, assays: Assays) -> Assays:
        """Batches that were merged may differ in their unit. They are converted to the commonest."""
        texts = self._companion(assays.field, UNIT_SUFFIX)
        if not texts and (shared := usual_field(list(self.features.columns), "units?")):  # as portable XRF gives it
            texts = self.features.texts(shared)
            texts = texts if all(map(unit_of, filter(None, set(texts)))) and not unit_of(assays.field) else []
        units = {text: unit_of(text) or text for text, _ in Counter(texts).most_common() if text}
        unit = next(iter(units.values()), unit_of(assays.field))
        if len(set(units.values())) < 2:
            return replace(assays, unit=unit)
        mixed = f"'{assays.field}' is given in {listed(sorted(set(units.values())))}"
        if not set(units.values()) <= set(PPM_IN_UNIT):
            raise InputError(f"{mixed} in '{self.features.name}'. Filter the layer to the rows with one unit.")
        self.job.info(f"{mixed}. All was converted to {unit}.")
        factors = np.array([PPM_IN_UNIT[units.get(text, unit)] for text in texts]) / PPM_IN_UNIT[unit]
        return replace(assays, unit=unit, values=assays.values * factors, limits=assays.limits * factors)


def as_samples(job: Job, source: Table | Samples, with_places: bool = True) -> Samples:
    """`with_places` makes points of a table with x and y columns."""
    if isinstance(source, Samples):
        return source
    features = without_summaries(job, as_features(job, source))
    if not len(features):
        raise InputError(f"'{features.name}' has no rows. Check its selection and filter.")
    try:
        features = with_points(job, features) if with_places else features
    except InputError as error:  # thresholds need no places
        job.warn(f"'{features.name}' stays a table without points. {error}")
    return Samples(features, _controls(features), job)


def _controls(table: Features) -> np.ndarray:
    fields = list(table.columns)
    kinds = control_kinds({field: table.values[field] for field in fields if table.columns[field] is str}, len(table))
    names = usual_field(fields, SAMPLE_NAMES[0])
    if names and CONTROL_FIELD not in fields:
        places: list[Sequence[Any]] = [[wkb or "" for wkb in table.geometries]] if table.geometries else []
        places += [table.texts(field) for field in fields if usual_field([field], *HOLE_NAMES, *FROM_NAMES)]
        again = np.array(repeats(table.texts(names), places), np.intp)
        kinds[again[kinds[again] == ""]] = "duplicate"
    return kinds


def with_assays(samples: Samples, elements: Sequence[str], names: Mapping[str, str] | None = None) -> Features:
    """The table with those fields as numbers, and at its end what `Samples` needs to read them back.

    `names` renames columns.
    """
    table, names = samples.features, names or {}
    replaced = {field + suffix for field in elements for suffix in (LIMIT_SUFFIX, UNIT_SUFFIX)}
    kept = {field: names.get(field, field) for field in table.columns if field not in replaced}
    # The laboratory's own QAQC column would clash with ours.
    kept |= {field: f"{field}_lab" for field in kept if field.lower() == CONTROL_FIELD and field != CONTROL_FIELD}
    columns = {name: table.columns[field] for field, name in kept.items()}
    values = {name: table.values[field] for field, name in kept.items()}
    added: dict[str, list[str | None]] = {}
    if CONTROL_FIELD not in kept and np.any(samples.controls != ""):
        added[CONTROL_FIELD] = [kind or None for kind in samples.controls]
    for field in elements:
        assays, name = samples.as_reported(field), kept[field]
        columns[name], values[name] = float, assays.values
        if np.any(assays.below_detection | assays.above_limit):
            added[name + LIMIT_SUFFIX] = _limit_texts(assays)
        if assays.unit and assays.unit != unit_of(name):
            added[name + UNIT_SUFFIX] = [assays.unit] * len(table)
    table = replace(table, columns=columns, values=values, metadata={"set_aside": []}, aliases={})
    return table.with_columns(dict.fromkeys(added, str), added)


def _limit_texts(assays: Assays) -> list[str | None]:
    texts = np.full(len(assays.values), None)
    for sign, rows, limits in (("<", assays.below_detection, assays.limits), (">", assays.above_limit, assays.values)):
        distinct, places = np.unique(np.nan_to_num(np.asarray(limits)[rows]), return_inverse=True)
        texts[rows] = np.array([f"{sign}{limit:.12g}" if limit else sign for limit in distinct], object)[places]
    return texts.tolist()
