"""Reading tables and vector layers without QGIS."""

from __future__ import annotations

from osgeo import gdal, ogr

from ..errors import InputError
from .crs import defined
from .features import Features
from .library import gdal_errors

COLUMN_TYPES = {ogr.OFTInteger: int, ogr.OFTInteger64: int, ogr.OFTReal: float}


def read_features(source: str) -> Features:
    """From a path, or from 'path|layername=name' as QGIS writes it."""
    path, _, name = source.partition("|layername=")
    with gdal_errors(f"Cannot read {path}"):
        dataset = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        layer = dataset.GetLayer(name or 0)
    if layer is None:
        raise InputError(f"{path} has no layer '{name}'.")
    columns = {field.GetName(): COLUMN_TYPES.get(field.GetType(), str) for field in layer.schema}
    rows = []
    for feature in layer:
        geometry = feature.GetGeometryRef()
        rows.append({**feature.items(), "geometry": geometry and bytes(geometry.ExportToIsoWkb())})
    crs = layer.GetSpatialRef()
    geometry_type = "" if layer.GetGeomType() == ogr.wkbNone else ogr.GeometryTypeToName(layer.GetGeomType())
    wkt = defined(crs.ExportToWkt()) if crs else ""
    return Features.of_rows(layer.GetName(), columns, rows, geometry_type.replace(" ", ""), wkt)
