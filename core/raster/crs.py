"""Coordinate reference systems, held as WKT. An empty one means metres, in the same system as everything else."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from osgeo import osr

from ..errors import InputError
from .library import errors_ignored, gdal_errors, spatial_reference


class Units(NamedTuple):
    kind: str  # planar, geographic or mercator
    metres: float = 1.0  # per map unit, if not geographic
    radians: float = 0.0  # per unit of longitude
    major_axis: float = 0.0
    eccentricity2: float = 0.0


def defined(crs: str) -> str:
    """A GeoPackage without a CRS reports a placeholder, which may even claim degrees."""
    return "" if re.match(r'\w+\["Undefined (geographic|Cartesian|) ?SRS"', crs, re.IGNORECASE) else crs


@lru_cache
def as_wkt(crs: str) -> str:
    return spatial_reference(crs).ExportToWkt(["FORMAT=WKT2_2018"]) if crs else ""


@lru_cache
def units_of(crs: str) -> Units:
    if not crs:
        return Units("planar")
    reference = spatial_reference(crs)
    projection = (reference.GetAttrValue("PROJECTION") or "") if reference.IsProjected() else ""
    is_mercator = projection.startswith("Mercator") or "Pseudo_Mercator" in projection
    if not (reference.IsGeographic() or is_mercator):
        return Units("planar", reference.GetLinearUnits())
    major, minor = reference.GetSemiMajor(), reference.GetSemiMinor()
    kind = "mercator" if is_mercator else "geographic"
    return Units(kind, reference.GetLinearUnits(), reference.GetAngularUnits(), major, 1 - (minor / major) ** 2)


@lru_cache
def same_crs(first: str, second: str) -> bool:
    if not first or not second or first == second:
        return True
    options = ["IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS"]
    return bool(spatial_reference(first).IsSame(spatial_reference(second), options))


def crs_name(crs: str) -> str:
    return spatial_reference(crs).GetName() if crs else "no CRS"


def transformation(source: str, target: str) -> Any:
    failure = f"Cannot convert coordinates from {crs_name(source)} to {crs_name(target)}"
    with gdal_errors(failure):
        found = osr.CreateCoordinateTransformation(spatial_reference(source), spatial_reference(target))
    if found is None:
        raise InputError(f"{failure}.")
    return found


def transform_points(points: np.ndarray, source: str, target: str) -> np.ndarray:
    """Rows of x and y. Those that the target can't express come out infinite."""
    if same_crs(source, target) or not len(points):
        return points
    convert = transformation(source, target)
    with errors_ignored():
        return np.array(convert.TransformPoints(points.tolist()))[:, :2]


def longitude_latitude(points: np.ndarray, crs: str) -> np.ndarray:
    """In radians, for a geographic or Mercator CRS."""
    units = units_of(crs)
    if units.kind == "mercator":
        points = transform_points(points, crs, spatial_reference(crs).CloneGeogCS().ExportToWkt())
    return points * units.radians


def geocentric(longitude: np.ndarray, latitude: np.ndarray, units: Units) -> list[np.ndarray]:
    """Positions in space, in metres from the Earth's centre."""
    sine = np.sin(latitude)
    normal = units.major_axis / np.sqrt(1 - units.eccentricity2 * sine**2)
    parallel = normal * np.cos(latitude)
    return [parallel * np.cos(longitude), parallel * np.sin(longitude), normal * (1 - units.eccentricity2) * sine]
