"""Setting deposits aside, to test a map that is made from the others."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from osgeo import ogr

from ...errors import InputError, check_choice
from ...raster.areas import Area
from ...raster.band import Band
from ...raster.features import Features
from ...raster.job import Job, working
from ...raster.shapes import Points
from ...validation.blocks import flat
from ...validation.camps import FEWEST_CAMPS, count_camps, square_side
from ...validation.split import split_camps, split_singly, thin
from ...wording import counted, number
from ..vectors import AreaSource, Table, as_area, as_shapes, deposit_features
from .ground import positions_of

SPLIT_METHODS = ("random", "blocks")


class DepositSplit(NamedTuple):
    training: Features
    test: Features


def split_deposits(
    deposits: Table,
    *,
    test_share: float = 25,
    method: str = "blocks",
    min_distance: float = 0,
    study_area: AreaSource | None = None,
    block_size: float | None = None,
    seed: int = 1,
    job: Job | None = None,
) -> DepositSplit:
    """Divide deposits into a training and a test set, with their attributes.

    test_share: in per cent.
    method: 'blocks' sets whole squares of ground aside, and drops the deposits within a third of a side of theirs.
        'random' draws single deposits, which flatters a map wherever they cluster.
    min_distance: in metres. First, deposits are dropped at random until no two are closer.
    block_size: the squares' side in metres. By default an eighth of the width of `study_area`, or of the deposits'.
    """
    check_choice(method, SPLIT_METHODS)
    if not 1 <= test_share <= 99:
        raise InputError(f"The share to set aside is {test_share:g}, but must be from 1 to 99 per cent.")
    with working(job) as job:
        features = one_deposit_a_row(deposit_features(job, deposits))
        points, random = as_shapes(job, features).points(), np.random.default_rng(seed)
        positions = positions_of(points)[0]
        kept = thin(positions, min_distance, random, job.check) if min_distance > 0 else np.arange(len(positions))
        if not np.ptp(positions[kept], axis=0).any():
            which = "deposits left by thinning" if len(kept) < len(positions) else "deposits"
            raise InputError(
                f"The {which} lie in one place, so they cannot be split. Check the selection and filter, and that "
                "distances are in metres."
            )
        if method == "random":
            split = split_singly(positions[kept], test_share / 100, random)
        else:
            side = block_size or square_side(_outline(points, as_area(job, study_area)))
            places = flat(list(positions.T))[kept]
            _require_camps(places, side)
            split = split_camps(places, test_share / 100, side, random)
            too_near = counted(np.sum(~split.training & ~split.test), "deposit")
            job.info(f"The squares are {number(side)} m wide. Left out {too_near} too near a test deposit.")
        training, test = (features.take(np.asarray(points.owners)[kept][chosen]) for chosen in split)
        job.info(f"{len(training)} for training, {len(test)} to test, {len(positions) - len(kept)} thinned out.")
        return DepositSplit(replace(training, name="Training deposits"), replace(test, name="Test deposits"))


def one_deposit_a_row(features: Features) -> Features:
    """Every point of a multipoint is a deposit, and gets a row of its own."""
    if features.geometries is None or not features.geometry_type.startswith(("MultiPoint", "GeometryCollection")):
        return features
    rows: list[int] = []
    geometries: list[bytes | None] = []
    for row, wkb in enumerate(features.geometries):
        whole = ogr.CreateGeometryFromWkb(wkb) if wkb else []
        parts = [bytes(part.ExportToIsoWkb()) for part in whole]
        rows += [row] * max(len(parts), 1)
        geometries += parts or [None]
    kind = features.geometry_type.replace("MultiPoint", "Point").replace("GeometryCollection", "Unknown")
    return replace(features.take(np.array(rows)), geometries=geometries, geometry_type=kind)


def _outline(points: Points, area: Area | None) -> np.ndarray:
    """Places, in metres, that span the study area or else the deposits."""
    if area is not None:
        bounds = area.grid.bounds_in(points.crs) if isinstance(area, Band) else area.in_crs(points.crs).bounds
        if bounds is not None:
            points = points._replace(xy=np.array([(x, y) for x in bounds[::2] for y in bounds[1::2]]))
    return flat(list(positions_of(points)[0].T))


def _require_camps(places: np.ndarray, side: float) -> None:
    if (camps := count_camps(places, side)) < FEWEST_CAMPS:
        raise InputError(
            f"There are too few camps to set some aside: the deposits fit in {counted(camps, 'square')} of "
            f"{number(side)} m, and a test needs {FEWEST_CAMPS}. The method 'random' can still test finding more ore "
            "in a known camp."
        )
