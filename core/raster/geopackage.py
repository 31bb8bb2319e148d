"""Writing a table into a GeoPackage in bulk, and bringing it over into one that holds other things."""

from __future__ import annotations

import json
import secrets
import sqlite3
import struct
import traceback
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from osgeo import gdal, ogr

from ..errors import InputError
from ..samples.headings import distinct_names
from .band import METADATA_KEY
from .job import Job
from .library import gdal_errors, spatial_reference
from .rows import column_chunks
from .sources import STYLES_TABLE, layers_in

if TYPE_CHECKING:
    from .features import Features

FIELD_TYPES = {
    str: ogr.OFTString,
    int: ogr.OFTInteger64,
    float: ogr.OFTReal,
    bool: ogr.OFTInteger,
    date: ogr.OFTDate,
    datetime: ogr.OFTDateTime,
}
# As QGIS makes it
STYLE_COLUMNS = {
    **dict.fromkeys(("f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column"), str),
    **dict.fromkeys(("styleName", "styleQML", "styleSLD"), str),
    "useAsDefault": bool,
    **dict.fromkeys(("description", "owner", "ui"), str),
    "update_time": datetime,
}
STYLE_NAME = "Prospectivity Mapping"


def write_table(job: Job, features: Features, path: Path, table: str, indexed: bool = True) -> None:
    """GDAL lays the table out and SQLite fills it, several times faster than feature by feature."""
    names = dict(zip(features.columns, distinct_names(list(features.columns))))
    key = next((column for column in features.columns if _can_be_key(features, column)), None)
    key_name, geometry_name = distinct_names([*(names[other] for other in names if other != key), "fid", "geom"])[-2:]
    dataset = _open_for_writing(path)
    layer = dataset.CreateLayer(
        table,
        spatial_reference(features.crs) if features.crs else None,
        _geometry_code(features.geometry_type),
        [f"FID={key_name}", f"GEOMETRY_NAME={geometry_name}", "SPATIAL_INDEX=NO"],
    )
    _add_fields(layer, {names[column]: kind for column, kind in features.columns.items() if column != key})
    if features.metadata:
        layer.SetMetadataItem(METADATA_KEY, json.dumps(dict(features.metadata)))
    layer.SyncToDisk()
    del layer, dataset  # closes the file

    targets = [key_name if column == key else names[column] for column in features.columns]
    _fill(job, features, path, table, [*targets, geometry_name] if features.geometry_type else targets)
    if features.geometry_type and indexed:
        dataset = _open_for_writing(path)
        _execute(dataset, f"SELECT CreateSpatialIndex({_text(table)}, {_text(geometry_name)})")
        _execute(dataset, f"RECOMPUTE EXTENT ON {table}")
        dataset.FlushCache()  # closing reports no errors


def _can_be_key(features: Features, column: str) -> bool:
    """A layer read from a GeoPackage brings its fid along. One that repeats or is out of order becomes plain data."""
    if column.lower() != "fid" or features.columns[column] is not int:
        return False
    numbers = np.array(features.values[column], float)
    return bool(np.all(np.diff(numbers, prepend=0) > 0))


def _geometry_code(name: str) -> int:
    """From a name such as PointZ or MultiPolygon."""
    if not name:
        return ogr.wkbNone
    flat = name.removesuffix("25D").rstrip("ZM")
    code = getattr(ogr, f"wkb{flat}", ogr.wkbUnknown)
    return ogr.GT_SetModifier(code, name.endswith(("Z", "ZM", "25D")), name.endswith("M"))


def _add_fields(layer: Any, columns: dict[str, type]) -> None:
    for name, kind in columns.items():
        definition = ogr.FieldDefn(name, FIELD_TYPES[kind])
        if kind is bool:
            definition.SetSubType(ogr.OFSTBoolean)
        layer.CreateField(definition)


def _fill(job: Job, features: Features, path: Path, table: str, targets: Sequence[str]) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA journal_mode = OFF")  # a failed file is thrown away whole
        database.execute("PRAGMA synchronous = OFF")
        # GDAL's triggers count rows one by one, so they are set aside.
        triggers = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
        counters = database.execute(triggers, [table]).fetchall()
        for name, _ in counters:
            database.execute(f"DROP TRIGGER {_name(name)}")
        (system,) = database.execute("SELECT srs_id FROM gpkg_contents WHERE table_name = ?", [table]).fetchone()
        header = struct.pack("<2sBBi", b"GP", 0, 1, system or 0)  # version 0, little-endian, no envelope
        # Names are quoted, and values are bound.
        insert = f"INSERT INTO {_name(table)} ({', '.join(map(_name, targets))}) VALUES "  # nosec B608
        row = f"({', '.join('?' * len(targets))})"
        for columns, geometries in column_chunks(job, features):
            if features.geometry_type:
                columns.append([header + wkb if wkb else None for wkb in geometries])
            database.executemany(insert + row, zip(*columns))
        database.execute("UPDATE gpkg_ogr_contents SET feature_count = ? WHERE table_name = ?", [len(features), table])
        for _, sql in counters:
            database.execute(sql)


def stored_styles(path: Path) -> dict[str, str]:
    """QML by table."""
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    return {style["f_table_name"]: style["styleQML"] for style in dataset.GetLayerByName(STYLES_TABLE) or ()}


def write_style(path: Path, table: str, qml: str) -> None:
    _set_style(_open_for_writing(path), table, qml)


def _set_style(dataset: Any, table: str, qml: str) -> None:
    """As the table's default. Styles that the user saved for it stay on offer."""
    styles = dataset.GetLayerByName(STYLES_TABLE)
    if styles is None:
        styles = dataset.CreateLayer(STYLES_TABLE, None, ogr.wkbNone, ["FID=id"])
        _add_fields(styles, STYLE_COLUMNS)
        styles.SyncToDisk()
    of_table = f"WHERE f_table_name = {_text(table)}"
    _execute(dataset, f"DELETE FROM {STYLES_TABLE} {of_table} AND styleName = {_text(STYLE_NAME)}")  # nosec B608
    _execute(dataset, f"UPDATE {STYLES_TABLE} SET useAsDefault = 0 {of_table}")  # nosec B608
    row = ogr.Feature(styles.GetLayerDefn())
    row["f_table_catalog"], row["f_table_schema"], row["f_table_name"] = "", "", table
    row["f_geometry_column"] = dataset.GetLayerByName(table).GetGeometryColumn()
    row["styleName"], row["styleQML"], row["useAsDefault"] = STYLE_NAME, qml, 1
    styles.CreateFeature(row)


@contextmanager
def merged(staged: Path, destination: Path) -> Iterator[None]:
    """Replaces the staged file's tables in the destination, in one transaction that ends with the block.

    GDAL's copying commits as it goes, so the tables are copied under other names first, and only swapped in it.
    """
    failure = f"Cannot write into {destination}, whose layers are as they were"
    copies = {table: f"partial_{secrets.token_hex(4)}" for table in layers_in(staged) if table != STYLES_TABLE}
    target = None
    try:
        with gdal_errors(failure):
            for table, copy in copies.items():
                options = ["-update", "-preserve_fid", "-nln", copy]
                gdal.VectorTranslate(str(destination), str(staged), options=options, layers=[table]).FlushCache()
            styles, target = stored_styles(staged), _open_for_writing(destination)
            target.StartTransaction()
            for table, copy in copies.items():
                _drop(target, table)
                _execute(target, f"ALTER TABLE {copy} RENAME TO {_name(table)}")
            for table, qml in styles.items():
                _set_style(target, table, qml)
        yield
        with gdal_errors(failure):
            target.CommitTransaction()
            target = None  # closes it
    except BaseException as error:
        if error.__context__:  # GDAL's own exception, whose frames would keep the file open and locked
            traceback.clear_frames(error.__context__.__traceback__)
        with suppress(InputError), gdal_errors(failure):
            target = None  # closing rolls back
            for copy in copies.values():
                _drop(_open_for_writing(destination), copy)
        raise


def _drop(dataset: Any, table: str) -> None:
    for index in range(dataset.GetLayerCount()):
        if dataset.GetLayer(index).GetName().lower() == table.lower():
            dataset.DeleteLayer(index)
            return


def _open_for_writing(path: Path) -> Any:
    if path.exists():
        return gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR)
    return gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, gdal.GDT_Unknown)


def _execute(dataset: Any, sql: str) -> None:
    if (rows := dataset.ExecuteSQL(sql)) is not None:
        dataset.ReleaseResultSet(rows)


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
