"""The columns that drill tables share: the hole, and the depths of an interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...drilling.intervals import rows_by_hole
from ...drilling.names import FROM_NAMES, TO_NAMES
from ...errors import InputError
from ...extremes.flagging import anomaly_threshold
from ...raster.features import Features
from ...raster.job import Job
from ...samples.assays import Assays, read_numbers
from ...samples.controls import HOLE_NAMES
from ...samples.headings import usual_field
from ...wording import listed, number
from ..samples import Samples


def column(table: Features, chosen: str, usual: Sequence[str], what: str) -> str:
    """The field that was chosen, or else the one with a usual name."""
    field = table.field_named(chosen) if chosen else usual_field(list(table.columns), *usual)
    if not field:
        raise InputError(
            f"Cannot tell which field of '{table.name}' holds {what}. It has {listed(list(table.columns), 20)}. "
            "Choose it under the advanced parameters."
        )
    return field


def numbers(table: Features, field: str) -> np.ndarray:
    return read_numbers(table.values[field], field)


def hole_key(name: str) -> str:
    """Tables spell one hole as DDH 1 and ddh1, or as 007 and 7."""
    return "".join(name.split()).upper().lstrip("0") or name


def hole_names(table: Features, chosen: str) -> tuple[str, list[str]]:
    """The field, and each row's hole."""
    field = column(table, chosen, (*HOLE_NAMES, "name|id|collar(id)?"), "the hole's name")
    return field, table.texts(field)


@dataclass(frozen=True)
class Intervals:
    """Every array has one entry for each row of the table."""

    fields: tuple[str, str, str]  # of the hole and the two depths
    names: list[str]  # of the holes
    holes: np.ndarray  # an index into `names`
    tops: np.ndarray
    bottoms: np.ndarray

    @classmethod
    def of(cls, table: Features, hole_field: str = "", from_field: str = "", to_field: str = "") -> Intervals:
        hole_field, written = hole_names(table, hole_field)
        from_field = column(table, from_field, FROM_NAMES, "the depth where a sample starts")
        to_field = column(table, to_field, TO_NAMES, "the depth where a sample ends")
        spellings = list(dict.fromkeys(written))
        names = {hole_key(name): name for name in reversed(spellings)}
        places = {key: place for place, key in enumerate(dict.fromkeys(map(hole_key, spellings)))}
        indices = {name: places[hole_key(name)] for name in spellings}
        holes = np.fromiter(map(indices.__getitem__, written), np.intp, len(written))
        depths = numbers(table, from_field), numbers(table, to_field)
        return cls((hole_field, from_field, to_field), [names[key] for key in places], holes, *depths)

    @property
    def valid(self) -> np.ndarray:
        """Which rows name a hole, and have a length."""
        is_named = np.array([bool(name) for name in self.names])
        return is_named[self.holes] & (self.bottoms > self.tops) & (self.tops >= 0)

    def by_hole(self, wanted: np.ndarray) -> list[np.ndarray]:
        """The valid rows among those wanted: hole by hole, from the top down."""
        return rows_by_hole(self.holes, self.tops, np.flatnonzero(wanted & self.valid))


def grades_and_cutoff(
    job: Job, samples: Samples, intervals: Intervals, field: str, cutoff: float | None
) -> tuple[Assays, float]:
    """An element's results, and the least grade that counts: the user's, or the first above the anomaly threshold."""
    assays, valid = samples.assays(field), intervals.valid
    if not np.any(assays.sampled & valid):
        raise InputError(f"'{samples.features.name}' has no interval with a result for '{assays.field}'.")
    if cutoff is not None:
        return assays, cutoff
    threshold = anomaly_threshold(assays.take(valid), (intervals.bottoms - intervals.tops)[valid])
    job.info(f"The cut-off is the anomaly threshold of {assays.field}, {number(threshold)} {assays.unit}".strip() + ".")
    return assays, float(np.nextafter(threshold, np.inf))
