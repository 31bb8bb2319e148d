"""Rows of Python values as QGIS fields and features."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsFeature, QgsField, QgsFields
from qgis.PyQt.QtCore import QMetaType, QVariant

Columns = Mapping[str, type]  # str, int or float

# What a spreadsheet would run: anything that starts like a formula and is no plain number
FORMULA = re.compile(r"(?![+-]?[\d.,]*(e[+-]?\d+)?\s*$)\s*[=+\-@]", re.IGNORECASE)


def make_field(name: str, kind: type) -> QgsField:
    if Qgis.QGIS_VERSION_INT >= 33800:
        types = {str: QMetaType.Type.QString, int: QMetaType.Type.LongLong, float: QMetaType.Type.Double}
    else:
        types = {str: QVariant.String, int: QVariant.LongLong, float: QVariant.Double}
    return QgsField(name, types[kind])


def make_fields(columns: Columns) -> QgsFields:
    fields = QgsFields()
    for name, kind in columns.items():
        fields.append(make_field(name, kind))
    return fields


def python_value(value: Any) -> Any:
    """QGIS silently rejects numpy's scalars. What is undefined becomes NULL."""
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def make_feature(columns: Columns, row: Mapping[str, Any]) -> QgsFeature:
    """Absent columns are NULL. A QgsGeometry may stand under 'geometry'."""
    feature = QgsFeature()
    values = (python_value(row.get(name)) for name in columns)
    feature.setAttributes([None if value is None else kind(value) for value, kind in zip(values, columns.values())])
    if "geometry" in row:
        feature.setGeometry(row["geometry"])
    return feature


def as_inert_text(value: Any) -> Any:
    """For a CSV file: a leading apostrophe keeps a spreadsheet from running the text."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def with_inert_names(fields: QgsFields) -> QgsFields:
    inert = QgsFields()
    for field in fields:
        field.setName(as_inert_text(field.name()))
        inert.append(field)
    return inert
