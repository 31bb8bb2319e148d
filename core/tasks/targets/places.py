"""Why a map scores as it does at given places, and which known deposits they resemble."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...learning.model import Model
from ...raster.features import Features
from ...raster.job import Job, working
from ...raster.shapes import Points
from ...raster.wkb import points_wkb
from ...wording import counted, percent
from ..rasters import FilePath, Rasters
from ..vectors import Deposits, as_deposits
from .known import KnownDeposits, names_of, place_on_map
from .knownmap import KnownMap, no_reasons, open_map
from .reasons import Reason, drivers_text, reasons_of
from .scores import read_places

MOST_SIMILAR = 3
MOST_COMPARED = 5000  # deposits
MOST_REASONS = 2_000_000  # places × layers

COLUMNS: dict[str, type] = {
    "place": int,
    "name": str,
    "score": float,
    "best_pct": float,
    "drivers": str,
    "similar": str,
}
REASON_COLUMNS: dict[str, type] = {
    "place": int,
    "name": str,
    "layer": str,
    "contribution": float,
    "value": str,
    "around": str,
}


class Likeness(NamedTuple):
    deposit: str
    similarity: float  # 1 for the same contributions; 0 if they differ as much as those of two places picked at random
    metres: float  # away
    x: float
    y: float


class Place(NamedTuple):
    x: float
    y: float
    score: float  # NaN where the map has none
    best_pct: float  # of the ground, that scores as well or better
    reasons: Sequence[Reason] = ()  # the strongest first
    similar: Sequence[Likeness] = ()  # the most alike first


class Guide:
    """Does the slow work once, so that a question about a place is then answered at once."""

    def __init__(self, job: Job, known: KnownMap, deposits: Points | None) -> None:
        self.job, self.known, self.grid = job, known, known.scores.band.grid
        self.deposits = None if deposits is None else KnownDeposits(job, deposits, self.grid)
        self._tree = None
        if known.explainer is None or self.deposits is None:
            return
        from scipy.spatial import cKDTree

        on_map = np.flatnonzero(self.deposits.rows >= 0)
        if len(on_map) > MOST_COMPARED:
            job.info(f"Places are compared with {MOST_COMPARED:,} of the {len(on_map):,} deposits, picked at random.")
            on_map = np.sort(np.random.default_rng(0).permutation(on_map)[:MOST_COMPARED])
        cells = np.hstack([[self.deposits.rows[on_map], self.deposits.columns[on_map]], known.census.spots])
        profiles = known.explainer.at(job, *cells).contributions.T
        scored = np.flatnonzero(~np.isnan(profiles[: len(on_map)]).any(axis=1))
        if scored.size:
            self._compared, self._tree = on_map[scored], cKDTree(profiles[scored])
            self._usual_gap = math.sqrt(2 * np.nanvar(profiles, axis=0).sum()) or 1

    def at(self, xy: np.ndarray) -> list[Place]:
        """Rows of x and y, in the map's CRS."""
        scores, explainer = self.known.scores, self.known.explainer
        rows, columns = self.grid.cells_at(xy)
        values, on_map = np.full(len(xy), np.nan), rows >= 0
        with working(self.job, steps=5) as job:
            if on_map.any():
                (cells,) = read_places(job, [scores.reader], rows[on_map], columns[on_map]).layers
                values[on_map] = cells.floats(float)
            best_pct = 100 * self.known.census.ranks.as_good(scores.sign * values)
            places = [Place(*figures) for figures in np.column_stack([xy, values, best_pct]).tolist()]
            if explainer is None:
                return places
            readings, around = explainer.at(job, rows, columns), explainer.surroundings(job, rows, columns)
            for index in np.flatnonzero(~np.isnan(values)):
                job.check()
                profile = readings.contributions[:, index]
                reasons = reasons_of(explainer.factors, profile, readings.values[:, index], around[index])
                similar = self._similar(profile, xy[index], rows[index], columns[index])
                places[index] = places[index]._replace(reasons=reasons, similar=similar)
        return places

    def _similar(self, profile: np.ndarray, xy: np.ndarray, row: int, column: int) -> list[Likeness]:
        """By the layers' contributions, so that what the model ignores makes no difference. Ties go to the nearer."""
        if self._tree is None or self.deposits is None:
            return []
        gaps, nearest = map(np.atleast_1d, self._tree.query(profile, min(self._tree.n, 10 * MOST_SIMILAR)))
        deposits = self._compared[nearest]
        metres = self.deposits.metres(deposits, xy[None])
        # A deposit in this very cell is alike for no reason worth knowing.
        elsewhere = (self.deposits.rows[deposits] != row) | (self.deposits.columns[deposits] != column)
        order = np.lexsort((metres, gaps))
        return [
            Likeness(
                self.deposits.names[deposits[index]],
                max(1 - float(gaps[index]) / self._usual_gap, 0),
                float(metres[index]),
                *self.deposits.xy[deposits[index]].tolist(),
            )
            for index in order[elsewhere[order]][:MOST_SIMILAR]
        ]


@dataclass
class ExplainedPlaces:
    names: Sequence[str]
    places: Sequence[Place]  # in the order given
    crs: str

    @property
    def features(self) -> Features:
        """A point for each place, with its rank on the map."""
        points = points_wkb(np.array([(place.x, place.y) for place in self.places]))
        rows = [
            {
                "place": index,
                "name": name,
                "score": place.score,
                "best_pct": place.best_pct,
                "drivers": drivers_text(place.reasons),
                "similar": "; ".join(f"{each.deposit} ({percent(each.similarity, 2)})" for each in place.similar)
                or None,
                "geometry": point,
            }
            for index, (name, place, point) in enumerate(zip(self.names, self.places, points), 1)
        ]
        return Features.of_rows("Explained places", COLUMNS, rows, "Point", self.crs)

    def table(self) -> Features:
        """Each layer's value and contribution at each place."""
        rows = (
            {"place": index, "name": name, **reason._asdict()}
            for index, (name, place) in enumerate(zip(self.names, self.places), 1)
            for reason in place.reasons
        )
        return Features.of_rows("Evidence at the places", REASON_COLUMNS, rows)


def explain_places(
    prospectivity: Rasters,
    places: Deposits | None = None,
    *,
    deposits: Deposits | None = None,
    name_field: str = "",
    place_field: str = "",
    model: Model | FilePath | None = None,
    evidence: Rasters = (),
    mapping: Mapping[str, str] | str = "",
    low_is_good: bool = False,
    band: int = 1,
    job: Job | None = None,
) -> ExplainedPlaces:
    """Where each place ranks on a map, what each layer contributes there, and the known deposits most like it.

    places: points or polygons, named by `place_field` or by a field with a usual name. By default, the deposits.
    deposits: named by `name_field`. By default, those that the map was made with.
    model, evidence, mapping: as for `apply_model`, for a map that does not record them. They must give that map.

    Places × layers may be 2 million at most.
    """
    with working(job, steps=5) as job:
        known = open_map(job, prospectivity, band, low_is_good, model, evidence, mapping)
        mines, grid = known.deposits(job, deposits, name_field), known.scores.band.grid
        points = mines if places is None else as_deposits(job, places, name_field=place_field)
        if points is None:
            cause = known.unexplained or "The map was made without deposits."
            raise InputError(f"Choose the places to explain (POINTS) or the known deposits. {cause}")
        if known.explainer is None:
            job.warn(no_reasons(known.unexplained))
        elif len(points.xy) * len(known.explainer.factors) > MOST_REASONS:
            most = MOST_REASONS // len(known.explainer.factors)
            raise InputError(f"'{points.name}' has {len(points.xy):,} places, but this map's limit is {most:,}.")
        explained = Guide(job, known, mines).at(place_on_map(job, points, grid))
        if unscored := sum(math.isnan(place.score) for place in explained):
            job.warn(f"The map has no value at {counted(unscored, 'place')} of '{points.name}'.")
    return ExplainedPlaces(names_of(points), explained, grid.crs)
