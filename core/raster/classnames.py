"""Class names that other software stored with a raster."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from osgeo import gdal, ogr

from .library import gdal_errors


def stored_class_names(band: Any, path: str) -> dict[float, str]:
    """From ArcGIS's .vat.dbf, GDAL's attribute table or its category names."""
    esri_table = Path(f"{path}.vat.dbf")
    names = _esri_names(esri_table) if esri_table.is_file() else _attribute_names(band.GetDefaultRAT())
    return names or {float(code): name for code, name in enumerate(band.GetCategoryNames() or []) if name}


def _attribute_names(table: Any) -> dict[float, str]:
    columns = range(table.GetColumnCount() if table else 0)
    texts = [column for column in columns if table.GetTypeOfCol(column) == gdal.GFT_String]
    if not texts:
        return {}
    name = next((column for column in texts if table.GetUsageOfCol(column) == gdal.GFU_Name), texts[0])
    is_value = [table.GetUsageOfCol(c) == gdal.GFU_MinMax or table.GetNameOfCol(c).lower() == "value" for c in columns]
    value = is_value.index(True) if any(is_value) else None
    return {
        float(row) if value is None else table.GetValueAsDouble(row, value): table.GetValueAsString(row, name)
        for row in range(table.GetRowCount())
    }


def _esri_names(path: Path) -> dict[float, str]:
    with gdal_errors(f"Cannot read the attribute table {path}"):
        source = ogr.Open(str(path))
        rows = source.GetLayer()
        name = next((field.GetName() for field in rows.schema if field.GetType() == ogr.OFTString), None)
        if name is None or rows.GetLayerDefn().GetFieldIndex("Value") < 0:
            return {}
        return {row.GetFieldAsDouble("Value"): row.GetFieldAsString(name) for row in rows}
