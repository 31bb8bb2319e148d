"""Writing tables and vector layers without QGIS."""

from __future__ import annotations

import math
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from osgeo import gdal, ogr

from .job import Job
from .library import gdal_errors, spatial_reference

if TYPE_CHECKING:
    from .features import Features

FIELD_TYPES = {str: ogr.OFTString, int: ogr.OFTInteger64, float: ogr.OFTReal}


def save_features(job: Job, features: Features, path: str | PathLike[str]) -> None:
    with gdal_errors(f"Cannot write {path}"):
        memory = (gdal.GetDriverByName("Memory") or gdal.GetDriverByName("MEM")).Create("", 0, 0, 0, 0)
        crs = spatial_reference(features.crs) if features.crs else None
        layer = memory.CreateLayer(Path(path).stem, crs, ogr.wkbUnknown if features.geometry_type else ogr.wkbNone)
        for column, kind in features.columns.items():
            layer.CreateField(ogr.FieldDefn(column, FIELD_TYPES[kind]))
        for index, row in enumerate(features.rows()):
            feature = ogr.Feature(layer.GetLayerDefn())
            for column, value in row.items():
                if value is not None and not (isinstance(value, float) and math.isnan(value)):
                    feature[column] = features.columns[column](value)
            if features.geometries and features.geometries[index]:
                feature.SetGeometry(ogr.CreateGeometryFromWkb(features.geometries[index]))
            layer.CreateFeature(feature)
        gdal.VectorTranslate(str(job.files.stage(Path(path))), memory)
