"""A QGIS vector layer as `Features`: straight from its file where that gives the same, and else one by one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from qgis.core import QgsFeatureRequest, QgsProcessingFeatureSource, QgsWkbTypes

from ..core.raster.features import Features
from ..core.raster.job import Job
from ..core.raster.vectors import ROWS_PER_CHECK, needed_fields, read_features
from ..core.wording import counted
from .delimited import is_plain_table, stated_encoding
from .layers import file_of, name_of, plain

PLAIN_SOURCE = re.compile(r"[^|]+(\|layer(name|id)=[^|]*)*(\|subset=(?!\s*select\b).*)?", re.IGNORECASE | re.DOTALL)
# By Qt's numbers, which unlike their names are the same in every version
QT_TYPES = {1: bool, 2: int, 3: int, 4: int, 5: int, 6: float, 14: date, 16: datetime}


def read_file(job: Job, layer: Any, fields: Sequence[str] | None, skips_invalid: bool) -> Features | None:
    """None if the layer may differ from its file, by edits, joins, virtual fields or the way that QGIS opened it."""
    provider = layer.dataProvider()
    is_points = QgsWkbTypes.flatType(layer.wkbType()) in (QgsWkbTypes.Type.Point, QgsWkbTypes.Type.NoGeometry)
    if layer.isEditable() or layer.fields().names() != provider.fields().names() or (skips_invalid and not is_points):
        return None
    if is_plain_table(layer):
        sheet = re.search(r"\|layername=[^|]*", layer.source())
        table = read_features(file_of(layer) + (sheet[0] if sheet else ""), job, encoding=stated_encoding(layer))
        return None if layer.isSpatial() and table.geometries is None else table
    if layer.providerType() != "ogr" or not PLAIN_SOURCE.fullmatch(layer.source()):
        return None
    if provider.storageType() == "GPKG":
        source = (
            layer.source()
            if "|layer" in layer.source()
            else layer.source().replace(file_of(layer), f"{file_of(layer)}|layerid=0", 1)
        )
        return replace(read_features(source, job, fields), codes=_coded_values(layer))
    # QGIS presents a shapefile's lines and polygons as multipart ones.
    if provider.storageType() == "ESRI Shapefile" and is_points and provider.encoding() != "System":
        return read_features(layer.source(), job, fields, provider.encoding())
    return None


def read_source(job: Job, source: Any, layer: Any, fields: Sequence[str] | None, skips_invalid: bool) -> Features:
    """`source` is the layer, or Processing's view of it with the user's selection, filter and limit."""
    names = source.fields().names()
    indices = [names.index(name) for name in needed_fields(names, fields)]
    request = QgsFeatureRequest().setSubsetOfAttributes(indices)
    cells: list[list[Any]] = [[] for _ in indices]
    geometries, invalid = [], 0
    is_view = isinstance(source, QgsProcessingFeatureSource)
    unchecked = [QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks] if is_view else []
    # An error's traceback would keep the iterator open, and a few open ones block a GeoPackage's next reader.
    with closing(source.getFeatures(request, *unchecked)) as iterator:
        for row, feature in enumerate(iterator):
            if row % ROWS_PER_CHECK == 0:
                job.check()
            geometry, attributes = feature.geometry(), feature.attributes()
            if skips_invalid and not geometry.isNull() and not geometry.isGeosValid():
                invalid += 1
                continue
            geometries.append(bytes(geometry.asWkb()) or None)
            for column, index in zip(cells, indices):
                column.append(attributes[index])
    if invalid:
        job.warn(f"Skipped {counted(invalid, 'feature')} of '{name_of(layer)}' with an invalid geometry, as you chose.")
    columns = {names[index]: _column_type(source.fields().at(index)) for index in indices}
    values = {name: _plain_cells(column) for name, column in zip(columns, cells)}
    if source.wkbType() == QgsWkbTypes.Type.NoGeometry:
        return Features(name_of(layer), columns, values, codes=_coded_values(layer))
    geometry_type = QgsWkbTypes.displayString(source.wkbType()).replace("25D", "Z")
    return Features(name_of(layer), columns, values, geometries, geometry_type, codes=_coded_values(layer))


def _column_type(field: Any) -> type:
    kind = field.type()
    return QT_TYPES.get(int(getattr(kind, "value", kind)), str)


def _plain_cells(cells: list[Any]) -> list[Any]:
    return [cell if type(cell) in (str, float, int, bool) else _plain_cell(cell) for cell in cells]


def _plain_cell(cell: Any) -> Any:
    cell = plain(cell)
    return None if cell is None else str(cell)


def _coded_values(layer: Any) -> dict[str, dict[Any, str]]:
    """QGIS's providers turn a field's coded-value domain into a value map."""
    codes = {}
    for field in layer.dataProvider().fields():
        setup = field.editorWidgetSetup()
        if setup.type() == "ValueMap":
            entries = setup.config().get("map") or []
            pairs = [pair for entry in ([entries] if isinstance(entries, dict) else entries) for pair in entry.items()]
            codes[field.name()] = {_column_type(field)(code): name for name, code in pairs if plain(code) is not None}
    return codes
