"""Whatever a task is given as samples: their assays, their places, and which rows only check the laboratory."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..raster.features import Features
from ..raster.job import Job
from ..raster.wkb import centres
from ..samples.assay_text import Kind
from ..samples.assays import Assays, read_assays, read_numbers
from ..samples.controls import control_kinds
from ..samples.headings import LIMIT_SUFFIX, PPM_IN_UNIT, UNIT_SUFFIX, coordinate_fields, element_of, unit_of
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
        assays = read_assays(self.features.values[field], field, controls=left_out)
        return self._in_one_unit(self._with_limits(assays))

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
            return True
        filled = [cell for cell in dict.fromkeys(self.features.values[field]) if cell][:200]
        return 2 * sum(str(cell).lstrip("<>≤≥=-−+., ")[:1].isdigit() for cell in filled) >= max(len(filled), 1)

    def _companion(self, field: str, suffix: str) -> list[str]:
        for name in (field + suffix, (field + suffix)[:SHAPEFILE_NAME]):
            if len(name) > len(field) + 1 and self.features.columns.get(name) is str:
                return self.features.texts(name)
        return []

    def _with_limits(self, assays: Assays) -> Assays:
        texts = self._companion(assays.field, LIMIT_SUFFIX)
        if not texts:
            return assays
        signs, kinds = np.array(texts, "U1"), assays.kinds.copy()
        below, above = (signs == "<") & assays.sampled, (signs == ">") & assays.sampled
        stated = read_numbers([text.lstrip("<>") + "e0" if text[1:] else "" for text in texts], assays.field)
        kinds[below], kinds[above] = Kind.BELOW_LIMIT, Kind.ABOVE_LIMIT
        return replace(assays, kinds=kinds, limits=np.where(below, stated, np.asarray(assays.limits)))

    def _in_one_unit(self, assays: Assays) -> Assays:
        """Batches that were merged may differ in their unit. They are converted to the commonest."""
        texts = self._companion(assays.field, UNIT_SUFFIX)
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


def as_samples(job: Job, source: Table | Samples) -> Samples:
    """A table with x and y columns becomes points."""
    if isinstance(source, Samples):
        return source
    features = without_summaries(job, as_features(job, source))
    if not len(features):
        raise InputError(f"'{features.name}' has no rows. Check its selection and filter.")
    try:
        features = with_points(job, features)
    except InputError as error:  # thresholds need no places
        job.warn(f"'{features.name}' stays a table without points. {error}")
    texts = {field: features.values[field] for field, kind in features.columns.items() if kind is str}
    return Samples(features, control_kinds(texts, len(features)), job)
