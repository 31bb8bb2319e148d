"""Class names that other software stored with a raster."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from osgeo import gdal, ogr

from .library import gdal_errors

ROW_NUMBERS = ("oid", "oid_", "objectid", "fid", "rowid", "row", "id", "index", "count", "histogram")
CODES = ("code", "gridcode", "grid_code", "class", "classvalue", "dn", "pixelvalue", "pixel value")

# GDAL hands on each byte that isn't UTF-8 as a lone surrogate. ESRI's grids hold Windows-1252 without saying so.
WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def readable(text: str | bytes) -> str:
    """From whichever of the two GDAL gives."""
    text = text.decode("utf-8", "surrogateescape") if isinstance(text, bytes) else text
    return text.translate(WINDOWS_1252).strip()


def stored_class_names(band: Any, path: str) -> dict[float, str]:
    """From ArcGIS's .vat.dbf, GDAL's attribute table or its category names."""
    esri_table = Path(f"{path}.vat.dbf")
    names = _esri_names(esri_table) if esri_table.is_file() else _attribute_names(band.GetDefaultRAT())
    names = names or {float(code): name for code, name in enumerate(band.GetCategoryNames() or [])}
    return {code: readable(name) for code, name in names.items() if readable(name)}


def _attribute_names(table: Any) -> dict[float, str]:
    columns = range(table.GetColumnCount() if table else 0)
    value = _value_column(table, columns)
    texts = [column for column in columns if table.GetTypeOfCol(column) == gdal.GFT_String and column != value]
    if not texts:
        return {}
    name = next((column for column in texts if table.GetUsageOfCol(column) == gdal.GFU_Name), texts[0])
    rows = range(table.GetRowCount())
    if value is None:
        is_binned, first, step = table.GetLinearBinning()
        codes = [first + row * step if is_binned else float(row) for row in rows]
    else:
        codes = [table.GetValueAsDouble(row, value) for row in rows]
    return {code: table.GetValueAsString(row, name) for row, code in zip(rows, codes)}


def _value_column(table: Any, columns: range) -> int | None:
    """The heading says more than the usage, since some programs mark every column as the pixel's value."""
    headings = {column: table.GetNameOfCol(column).strip().lower() for column in columns}
    numeric = [column for column in columns if table.GetTypeOfCol(column) != gdal.GFT_String]
    marked = [column for column in numeric if table.GetUsageOfCol(column) in (gdal.GFU_MinMax, gdal.GFU_Min)]
    likeliest_first = [
        *(column for column in columns if headings[column] == "value"),
        *(column for column in marked if headings[column] not in ROW_NUMBERS),
        *marked,
        *(column for column in numeric if headings[column] in CODES),
    ]
    return likeliest_first[0] if likeliest_first else None


def _esri_names(path: Path) -> dict[float, str]:
    with gdal_errors(f"Cannot read the attribute table {path}"):
        # QGIS turns off OGR's recoding, so ask for it by name. Latin-1 is what programs claim without looking.
        source = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        declared = source.GetLayer().GetMetadata("SHAPEFILE")
        encoding = declared.get("ENCODING_FROM_CPG") or declared.get("ENCODING_FROM_LDID", "").replace("ISO-8859-1", "")
        source = gdal.OpenEx(str(path), gdal.OF_VECTOR, open_options=[f"ENCODING={encoding}"])
        rows = source.GetLayer()
        name = next((index for index, field in enumerate(rows.schema) if field.GetType() == ogr.OFTString), None)
        if name is None or rows.GetLayerDefn().GetFieldIndex("Value") < 0:
            return {}
        return {row.GetFieldAsDouble("Value"): row.GetFieldAsString(name) for row in rows}
