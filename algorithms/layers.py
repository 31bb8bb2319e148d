"""QGIS layers as the engine's plain data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProviderRegistry,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QVariant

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


def plain(value: Any) -> Any:
    """An attribute as a Python value, with None for NULL and text for dates."""
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODate) or None
    return None if isinstance(value, QVariant) else value
