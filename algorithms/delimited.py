"""Text files and workbooks behind QGIS's layers, which we read better than its providers do."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ..core.raster.tables import TEXT_FILES, is_table_file
from ..core.samples.delimited import split_rows
from .layers import file_of

UNREADABLE = (
    "In a delimited text layer, check the separator and the decimal sign, that the first row is the header with no "
    "title above it, and that X and Y hold plain numbers."
)
OWN_READING = ("skipLines", "decimalPoint", "useHeader", "xField", "wktField", "field")  # of a delimited text layer


def with_openable_tables(tool: Any, parameters: dict[str, Any]) -> dict[str, Any]:
    """QGIS refuses the path of a text file with one column or a title, unless it is given as delimited text."""
    parameters = dict(parameters)
    for definition in tool.parameterDefinitions():
        path = parameters.get(definition.name())
        is_text = definition.type() == "source" and isinstance(path, str) and _is_text(path)
        if is_text and not QgsVectorLayer(path, "", "ogr", QgsVectorLayer.LayerOptions(False)).isValid():
            address = Path(str(path)).absolute().as_uri()
            parameters[definition.name()] = f"delimitedtext://{address}?geomType=none&detectTypes=no&quote="
    return parameters


def is_plain_table(layer: Any) -> bool:
    """Whether the user has said nothing of how to read the layer's text file or workbook."""
    if not is_table_file(file_of(layer)) or layer.subsetString():
        return False
    if layer.providerType() == "delimitedtext":
        options = QUrlQuery(QUrl(layer.source()))
        return options.queryItemValue("type") != "regexp" and not any(map(options.hasQueryItem, OWN_READING))
    return layer.providerType() == "ogr" and "|option:" not in layer.source()


def stated_encoding(layer: Any) -> str:
    """Of a text file. Empty for what QGIS gives it unless the user chooses."""
    is_ogr = layer.providerType() == "ogr"
    encoding = layer.dataProvider().encoding() if is_ogr else QUrlQuery(QUrl(layer.source())).queryItemValue("encoding")
    return "" if encoding in ("UTF-8", "System") else encoding


def lost_rows(layer: Any) -> int:
    """How many rows of a text file the layer lacks, which QGIS mentions only in its own log, or not at all."""
    if not _is_text(file_of(layer)):
        return 0
    if layer.subsetString():
        layer = layer.clone()
        layer.setSubsetString("")
    skipped = int(QUrlQuery(QUrl(layer.source())).queryItemValue("skipLines") or 0)
    known = layer.dataProvider().featureCount() + skipped + 1
    data = Path(file_of(layer)).read_bytes()
    if data.strip().count(b"\n") < known:
        return 0
    rows = split_rows(data.decode("latin-1").replace("\0", ""))  # only the separators matter
    return max(sum(any(map(str.strip, row)) for row in rows) - known, 0)


def _is_text(path: str) -> bool:
    return path.lower().endswith(TEXT_FILES) and is_table_file(path)
