"""Coordinate reference systems, held as WKT. An empty one means metres, in the same system as everything else."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from osgeo import osr

from ..errors import InputError
from ..geometry.wrapping import turns_to
from ..wording import number
from .library import errors_ignored, gdal_errors, spatial_reference

# Projections whose rows are parallels and whose columns are meridians, so that their scale changes from row to row
CYLINDRICAL = re.compile(r"^Mercator|Pseudo.Mercator|Equirectangular|Plate.Carr|Cylindrical|^Gall", re.IGNORECASE)
POINTS_AT_ONCE = 1 << 16
FINEST_METRES = 0.25  # a smaller cell in a raster without a CRS is a fraction of a degree

_per_thread = threading.local()  # a transformation can't be shared, and takes milliseconds to make


class Units(NamedTuple):
    kind: str  # planar, geographic or cylindrical
    metres: float = 1.0  # per map unit, if not geographic
    radians: float = 0.0  # per unit of longitude
    major_axis: float = 0.0
    eccentricity2: float = 0.0
    turn: float = 0.0  # the x that goes once round the Earth, if not planar
    middle: float = 0.0  # the x of the world map's middle


def defined(crs: str) -> str:
    """A GeoPackage without a CRS reports a placeholder, which may even claim degrees."""
    return "" if re.match(r'\w+\["Undefined (geographic|Cartesian|) ?SRS"', crs, re.IGNORECASE) else crs


@lru_cache
def as_wkt(crs: str) -> str:
    return spatial_reference(crs).ExportToWkt(["FORMAT=WKT2_2018"]) if crs else ""


def crs_of_raster(dataset: Any) -> str:
    """The declared CRS or else, if the file says that its axes are degrees east and north, WGS 84."""
    if crs := defined(dataset.GetProjection()):
        return crs
    units = " ".join(value for key, value in dataset.GetMetadata().items() if key.endswith("#units"))
    in_degrees = all(re.search(rf"degrees?_?{way}", units, re.IGNORECASE) for way in "EN")
    return as_wkt("EPSG:4326") if in_degrees and dataset.GetGeoTransform(can_return_null=True) else ""


def could_be_degrees(bounds: Sequence[float] | None) -> bool:
    """With room for the outer half of a world grid's outermost cells."""
    return bounds is not None and bounds[0] >= -183 and bounds[2] <= 363 and bounds[1] >= -93 and bounds[3] <= 93


def require_metres(name: str, bounds: Sequence[float] | None) -> None:
    """For a layer without a CRS that is about to be measured. Degrees would pass for a few metres."""
    if bounds is not None and could_be_degrees(bounds):
        raise InputError(
            f"'{name}' has no CRS, and its coordinates look like degrees (x = {number(bounds[0])}, y = "
            f"{number(bounds[1])}). Set its CRS in the layer's properties, or with 'Assign projection'."
        )


def require_fitting(name: str, bounds: Sequence[float] | None, crs: str) -> None:
    """A layer without a CRS is taken to be in that of the others, unless its coordinates say otherwise."""
    if units_of(crs).kind != "geographic":
        if _geographic_base(crs):  # a mine's own grid may well have small coordinates
            require_metres(name, bounds)
    elif bounds is not None and not could_be_degrees(bounds):
        raise InputError(
            f"'{name}' has no CRS, and its coordinates are not the degrees of {crs_name(crs)}. "
            "Set its CRS in the layer's properties, or with 'Assign projection'."
        )


@lru_cache
def units_of(crs: str) -> Units:
    if not _geographic_base(crs):
        return Units("planar", spatial_reference(crs).GetLinearUnits() if crs else 1.0)
    reference = spatial_reference(crs)
    major, minor, radians = reference.GetSemiMajor(), reference.GetSemiMinor(), reference.GetAngularUnits()
    units = Units("planar", reference.GetLinearUnits(), radians, major, 1 - (minor / major) ** 2)
    turn = round(2 * math.pi / radians, 6)
    if reference.IsGeographic():
        return units._replace(kind="geographic", turn=turn)
    if not CYLINDRICAL.search(reference.GetAttrValue("PROJECTION") or ""):
        return units
    middle, step = reference.GetProjParm("false_easting"), 1e6 / units.metres
    west, east = transform_points(np.array([[middle, 0], [middle + step, 0]]), crs, _geographic_base(crs))[:, 0]
    return units._replace(kind="cylindrical", turn=float(step * turn / ((east - west) % turn)), middle=middle)


@lru_cache
def _geographic_base(crs: str) -> str:
    """The longitudes and latitudes that a CRS is built on. Empty if it has no place on the Earth."""
    reference = spatial_reference(crs) if crs else None
    if reference is None or not (reference.IsGeographic() or reference.IsProjected()):
        return ""
    return crs if reference.IsGeographic() else reference.CloneGeogCS().ExportToWkt(["FORMAT=WKT2_2018"])


def map_length(metres: float, crs: str) -> float:
    """In map units; in degrees, along a meridian."""
    units = units_of(crs)
    return metres / (units.major_axis * units.radians if units.kind == "geographic" else units.metres)


@lru_cache
def same_crs(first: str, second: str) -> bool:
    if not first or not second or first == second:
        return True
    options = ["IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS"]
    return bool(spatial_reference(first).IsSame(spatial_reference(second), options))


def crs_name(crs: str) -> str:
    return spatial_reference(crs).GetName() if crs else "no CRS"


def transformation(source: str, target: str) -> Any:
    made = vars(_per_thread).setdefault("transformations", {})
    if (source, target) not in made:
        failure = f"Cannot convert coordinates from {crs_name(source)} to {crs_name(target)}"
        with gdal_errors(failure):
            convert = osr.CreateCoordinateTransformation(spatial_reference(source), spatial_reference(target))
        if convert is None:
            raise InputError(f"{failure}.")
        made[source, target] = convert
    return made[source, target]


def transform_points(points: np.ndarray, source: str, target: str) -> np.ndarray:
    """Rows of x and y. Those that the target can't express come out infinite."""
    if same_crs(source, target) or not len(points):
        return points
    convert, batches = transformation(source, target), np.array_split(points, len(points) // POINTS_AT_ONCE + 1)
    with errors_ignored():
        return np.concatenate([np.array(convert.TransformPoints(batch.tolist()))[:, :2] for batch in batches])


def longitude_latitude(points: np.ndarray, crs: str) -> np.ndarray:
    """In radians, for a CRS that has a place on the Earth."""
    return transform_points(points, crs, _geographic_base(crs)) * units_of(crs).radians


def poles(crs: str) -> np.ndarray:
    """The south and north poles on the map. Either may be infinite."""
    base = _geographic_base(crs)
    if not base:
        return np.full((2, 2), np.inf)
    return transform_points(np.array([[0, -0.25], [0, 0.25]]) * units_of(base).turn, base, crs)


def azimuths(segments: np.ndarray, crs: str) -> np.ndarray:
    """Of each segment at its middle, in degrees clockwise from true north, or from the y axis without a CRS.

    A segment of no length has NaN.
    """
    middle, step = (segments[:, :2] + segments[:, 2:]) / 2, segments[:, 2:] - segments[:, :2]
    length = np.hypot(*step.T)
    east, north = step.T
    if _geographic_base(crs):
        step = step * (map_length(1, crs) / np.where(length > 0, length, 1))[:, None]
        behind, ahead = longitude_latitude(middle - step, crs), longitude_latitude(middle + step, crs)
        flattened, latitude = units_of(crs).eccentricity2, (behind[:, 1] + ahead[:, 1]) / 2
        with np.errstate(invalid="ignore"):  # where the CRS has no such place
            east, north = (ahead - behind).T
            east = (east + turns_to(0, east, 2 * np.pi)) * np.cos(latitude)
            north = north * (1 - flattened) / (1 - flattened * np.sin(latitude) ** 2)
    return np.where(length > 0, np.degrees(np.arctan2(east, north)), np.nan)


def scale_error(x: float, y: float, crs: str) -> float:
    """The most by which a planar map's lengths at that place differ from those on the ground, as a share of them."""
    if not _geographic_base(crs) or units_of(crs).kind != "planar":
        return 0.0
    places = longitude_latitude(np.array([x, y]) + map_length(1, crs) * np.array([[0, 0], [1, 0], [0, 1]]), crs)
    if not np.isfinite(places).all():
        return 0.0
    ground = np.column_stack(geocentric(places[:, 0], places[:, 1], units_of(crs)))
    return float(np.abs(1 / np.linalg.svd(ground[1:] - ground[0], compute_uv=False) - 1).max())


def geocentric(longitude: np.ndarray, latitude: np.ndarray, units: Units) -> list[np.ndarray]:
    """Positions in space, in metres from the Earth's centre."""
    sine = np.sin(latitude)
    normal = units.major_axis / np.sqrt(1 - units.eccentricity2 * sine**2)
    parallel = normal * np.cos(latitude)
    return [parallel * np.cos(longitude), parallel * np.sin(longitude), normal * (1 - units.eccentricity2) * sine]
