"""Where each hole starts and which way it runs, from tables of collars and surveys."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...drilling.desurvey import Paths, directions
from ...drilling.names import AZIMUTH_NAMES, DEPTH_NAMES, DIP_NAMES
from ...errors import InputError
from ...raster.crs import as_wkt, crs_name, transform_points, units_of
from ...raster.features import Features
from ...raster.job import Job
from ...raster.wkb import centres
from ...samples.headings import axis_columns, usual_field
from ...wording import counted, listed, number
from ..vectors import with_points
from .drilltables import column, hole_key, hole_names, numbers

DIP_SIGNS = ("auto", "negative_down", "positive_down", "all_down")
SHARP_TURN, IMPOSSIBLE_TURN = 30, 150  # degrees between two stations
FLAT = 10  # degrees


@dataclass(frozen=True)
class DrillColumns:
    """The fields that have no usual names."""

    collar_hole: str = ""
    x: str = ""
    y: str = ""
    z: str = ""
    survey_hole: str = ""
    depth: str = ""
    azimuth: str = ""
    dip: str = ""
    assay_hole: str = ""
    depth_from: str = ""
    depth_to: str = ""


@dataclass(frozen=True)
class Collars:
    table: Features  # one row for each hole
    names: list[str]
    xyz: np.ndarray
    crs: str

    def find(self, names: list[str]) -> np.ndarray:
        """The index of each hole, or −1."""
        places = {hole_key(name): place for place, name in enumerate(self.names)}
        return np.array([places.get(hole_key(name), -1) for name in names], np.intp)


def named_holes(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return f"{counted(len(distinct), 'hole')} ({listed(distinct)})"


def read_collars(job: Job, table: Features, columns: DrillColumns, crs: str) -> Collars:
    table = with_points(job, replace(table, crs=as_wkt(crs) or table.crs), columns.x, columns.y)
    if table.geometries is None:
        column(table, "", (), "the collars' easting and northing")
    names, xyz = hole_names(table, columns.collar_hole)[1], centres(table.geometries or [])
    fields = list(table.columns)
    if elevation := columns.z or next((fields[index] for index in axis_columns(fields, "z")), ""):
        xyz[:, 2] = numbers(table, table.field_named(elevation))

    rows: dict[str, int] = {}
    for row in np.flatnonzero(np.isfinite(xyz[:, :2]).all(axis=1)).tolist():
        first = rows.setdefault(hole_key(names[row]), row) if names[row] else row
        if first != row and not np.allclose(xyz[first], xyz[row], rtol=1e-9, atol=0, equal_nan=True):
            raise InputError(
                f"'{table.name}' has two collars for the hole {names[row]}, in different places. Keep one."
            )
    if not rows:
        raise InputError(f"'{table.name}' has no collar with a name and coordinates. Check its selection and filter.")
    kept = np.array(list(rows.values()))
    names, xyz = [names[row] for row in kept], xyz[kept]
    if np.any(unknown := np.isnan(xyz[:, 2])):
        level = 0.0 if unknown.all() else float(np.median(xyz[~unknown, 2]))
        holes = named_holes(names[row] for row in np.flatnonzero(unknown))
        job.warn(f"'{table.name}' gives no elevation for {holes}, so {number(level)} was used.")
        xyz[unknown, 2] = level
    return _on_a_plane(job, Collars(table.take(kept), names, xyz, table.crs))


def _on_a_plane(job: Job, collars: Collars) -> Collars:
    """Depths can't be added to degrees, nor to Mercator's stretched metres."""
    if units_of(collars.crs).kind == "planar":
        return collars
    longitude, latitude = transform_points(collars.xyz[:1, :2], collars.crs, as_wkt("EPSG:4326"))[0]
    if not (np.isfinite(longitude) and abs(latitude) <= 90):
        raise InputError(f"The collars of '{collars.table.name}' can't be in {crs_name(collars.crs)}. Check their CRS.")
    utm = as_wkt(f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) % 360 // 6)}")
    job.info(f"The collars are in {crs_name(collars.crs)}, so the holes are given in {crs_name(utm)}.")
    xy = transform_points(collars.xyz[:, :2], collars.crs, utm)
    return replace(collars, xyz=np.column_stack([xy, collars.xyz[:, 2]]), crs=utm)


def read_paths(job: Job, collars: Collars, surveys: Features | None, columns: DrillColumns, dip_sign: str) -> Paths:
    """A hole without a survey follows the azimuth and dip in the collar table, or else is vertical."""
    stations = []
    if surveys is not None:
        names = hole_names(surveys, columns.survey_hole)[1]
        holes = collars.find(names)
        if orphans := [name for name, hole in zip(names, holes) if hole < 0 and name]:
            job.warn(f"'{surveys.name}' has surveys of {named_holes(orphans)} without a collar.")
        depths = numbers(surveys, column(surveys, columns.depth, DEPTH_NAMES, "the depth of a survey"))
        stations.append(_stations(job, surveys, names, holes, depths, columns, dip_sign))

    def unsurveyed() -> np.ndarray:
        surveyed = [holes for holes, _, _ in stations]
        return ~np.isin(np.arange(len(collars.names)), np.concatenate([[], *surveyed]))

    angles = columns if surveys is None else DrillColumns()
    if unsurveyed().any() and (angles.dip or usual_field(list(collars.table.columns), *DIP_NAMES)):
        holes = np.where(unsurveyed(), np.arange(len(collars.names)), -1)
        stations.append(_stations(job, collars.table, collars.names, holes, np.zeros(len(holes)), angles, dip_sign))
    if len(vertical := np.flatnonzero(unsurveyed())):
        job.warn(
            f"There is no survey of {named_holes(collars.names[hole] for hole in vertical)}, taken to be vertical."
        )
        stations.append((vertical, np.zeros(len(vertical)), np.tile([0.0, 0, -1], (len(vertical), 1))))
    paths = Paths.of(*map(np.concatenate, zip(*stations)))
    _check_turns(job, paths, collars.names)
    return paths


def _stations(
    job: Job,
    table: Features,
    names: list[str],
    holes: np.ndarray,
    depths: np.ndarray,
    columns: DrillColumns,
    dip_sign: str,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The holes, depths and directions of the rows that can be used."""
    azimuths = numbers(table, column(table, columns.azimuth, AZIMUTH_NAMES, "the azimuth"))
    dips = numbers(table, column(table, columns.dip, DIP_NAMES, "the dip"))
    azimuths[np.isnan(azimuths) & (np.abs(dips) == 90)] = 0
    usable = (holes >= 0) & (depths >= 0) & (np.abs(dips) <= 90) & (np.abs(azimuths) <= 360)
    if len(faulty := np.flatnonzero((holes >= 0) & ~usable)):
        job.warn(
            f"Left out {counted(len(faulty), 'row')} of '{table.name}' whose depth, azimuth or dip is missing or "
            f"impossible, in {named_holes(names[row] for row in faulty)}."
        )
    if not usable.any():
        return holes[usable], depths[usable], np.empty((0, 3))
    if dip_sign == "auto":
        # Each hole has one vote, however often it was surveyed.
        votes = np.sign(np.bincount(holes[usable], np.sign(dips[usable])))
        dip_sign = "positive_down" if votes.sum() > 0 else "negative_down"
        job.info(f"Most dips of '{table.name}' are {dip_sign.partition('_')[0]}, so that is taken to mean down.")
        if len(rising := np.flatnonzero(usable & (_downward(dips, dip_sign) < 0))):
            job.warn(
                f"The dips of {named_holes(names[row] for row in rising)} have the other sign, so they point up. "
                "If all holes go down, set the sign of dips to all_down."
            )
    if np.median(np.abs(dips[usable])) < FLAT:
        job.warn(f"Most holes of '{table.name}' are nearly flat. Dips must be measured from the horizontal.")
    return holes[usable], depths[usable], directions(azimuths[usable], _downward(dips, dip_sign)[usable])


def _downward(dips: np.ndarray, dip_sign: str) -> np.ndarray:
    return {"negative_down": -dips, "positive_down": dips, "all_down": np.abs(dips)}[dip_sign]


def _check_turns(job: Job, paths: Paths, names: list[str]) -> None:
    turns = paths.doglegs()
    worst = int(np.argmax(turns))
    turn = f"{names[paths.holes[worst]]} turns by {turns[worst]:.0f}° above the depth {number(paths.depths[worst])}"
    if turns[worst] > IMPOSSIBLE_TURN:
        raise InputError(f"The hole {turn}. Correct that survey, or set the sign of dips to all_down.")
    if turns[worst] > SHARP_TURN:
        holes = named_holes(names[hole] for hole in paths.holes[turns > SHARP_TURN])
        job.warn(f"Check the surveys of {holes} for a slip of the pen: {turn}.")
