"""QGIS layers as the engine's plain data."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QVariant

from ..core.errors import InputError
from ..core.raster.crs import defined


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    return defined(crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)) if crs.isValid() else ""


def file_of(layer: Any) -> str:
    """The file behind a layer, or an empty string."""
    return _source_part(layer, "path")


def name_of(layer: Any) -> str:
    """Processing calls a layer that it opens after the file, even if that holds several."""
    named_after_file = Path(file_of(layer)).name.startswith(f"{layer.name()}.")
    return (named_after_file and _source_part(layer, "layerName")) or layer.name() or Path(file_of(layer)).stem


def _source_part(layer: Any, part: str) -> str:
    return plain(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get(part)) or ""


def features_of(source: Any, request: QgsFeatureRequest | None = None) -> Iterator[QgsFeature]:
    """Invalid geometries included: rasterizing and measuring cope with them."""
    request = request or QgsFeatureRequest()
    if isinstance(source, QgsProcessingFeatureSource):
        return source.getFeatures(request, QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)
    return source.getFeatures(request)


def require_geometry(source: Any) -> None:
    if source.wkbType() == QgsWkbTypes.Type.NoGeometry:
        raise InputError(
            f"'{source.sourceName()}' is a table without geometry. Add it as a delimited text layer with X and Y "
            "fields, or run 'Create points layer from table'. Its first row must be the header, with no title above, "
            "and X and Y must be plain numbers, without thousands separators."
        )


def plain(value: Any) -> Any:
    """An attribute as a Python value, with None for NULL and text for dates."""
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODate) or None
    return None if isinstance(value, QVariant) else value
