"""Rows that a delimited text layer drops, which QGIS mentions only in its own log, or not at all."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from .layers import file_of, plain

UNREADABLE = (
    "In a delimited text layer, check the separator and the decimal sign, that the first row is the header with no "
    "title above it, and that X and Y hold plain numbers."
)


def lost_rows(layer: Any) -> int:
    """How many more rows GDAL finds in the file."""
    if layer.providerType() != "delimitedtext":
        return 0
    if layer.subsetString():
        layer = layer.clone()
        layer.setSubsetString("")
    skipped = int(QUrlQuery(QUrl(layer.source())).queryItemValue("skipLines") or 0)
    table, known = QgsVectorLayer(f"CSV:{file_of(layer)}"), layer.featureCount() + skipped
    if table.featureCount() <= known:
        return 0
    filled = sum(any(str(plain(cell) or "").strip() for cell in row.attributes()) for row in table.getFeatures())
    return max(filled - known, 0)
