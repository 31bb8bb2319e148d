"""Writing tables and vector layers to files, for Python and Processing alike."""

from __future__ import annotations

import csv
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from osgeo import gdal

from ..errors import InputError
from ..wording import listed
from .geopackage import merged, write_style, write_table
from .job import Job
from .library import gdal_errors
from .rows import column_chunks
from .sources import DATABASES, STYLES_TABLE, driver_for, is_database, layers_in, tables_in
from .staging import Merge, Place

if TYPE_CHECKING:
    from .features import Features

# Those that keep the rows and their fields, with the options that they need for it
TABLE_FORMATS: dict[str, list[str]] = {
    "gpkg": [],
    "shp": ["ENCODING=UTF-8"],
    "csv": [],
    "xlsx": [],
    "ods": [],
    "geojson": [],
    "fgb": ["SPATIAL_INDEX=NO"],  # which would reorder the rows
    "gml": [],
    "kml": [],
    "tab": [],
    "sqlite": ["LAUNDER=NO"],
}
# What a spreadsheet would run: anything that starts like a formula and is no plain number
FORMULA = re.compile(r"(?![+-]?[\d.,]*(e[+-]?\d+)?\s*$)\s*[=+\-@]", re.IGNORECASE)


def table_place(destination: str | os.PathLike[str]) -> Place:
    """From a path, which for a GeoPackage or SQLite file may end in |layername=name."""
    path, _, table = os.fspath(destination).partition("|layername=")
    return Place(Path(path), table.partition("|")[0] if Path(path).suffix.lower() in DATABASES else "")


def reserve_table(job: Job, place: Place) -> None:
    """Refuses, before the long work, a destination that would cost the user anything but its own earlier table."""
    job.files.reserve(place.path, place.table, _merge_for(place.path))
    _check(place)


def _merge_for(path: Path) -> Merge | None:
    """A database that is there, or by the commit will be, is changed in place: QGIS may have its other layers open."""
    suffix = path.suffix.lower()
    if suffix not in DATABASES or (path.exists() and not is_database(path)):
        return None
    return merged if suffix == ".gpkg" else _overwritten


@contextmanager
def _overwritten(staged: Path, destination: Path) -> Iterator[None]:
    """GDAL can't swap the tables of an SQLite file, so they are written once all else is in place."""
    yield
    with gdal_errors(f"Cannot write into {destination}"):
        options = {"accessMode": "overwrite", "layerCreationOptions": TABLE_FORMATS["sqlite"]}
        gdal.VectorTranslate(str(destination), str(staged), **options).FlushCache()


def _check(place: Place) -> None:
    path, table = place.path, place.table or place.path.stem
    if not driver_for(path, gdal.DCAP_VECTOR):
        raise InputError(f"Cannot write {path}: '{path.suffix}' is no format for tables. Use .gpkg or .csv.")
    if path.suffix.lower() in DATABASES:
        if table.lower().startswith(("gpkg", "sqlite_")):
            raise InputError(f"A table in {path} can't be called '{table}'. Choose another name.")
        is_no_layer = {name.lower() for name in tables_in(path)} - {name.lower() for name in layers_in(path)}
        if table.lower() in is_no_layer:
            raise InputError(f"{path} holds '{table}', which is no vector layer. Choose another name.")
    elif path.suffix.lower() not in (".csv", ".shp") and len(layers := layers_in(path)) > 1:
        raise InputError(f"{path} holds {listed(layers)}, which would all be replaced. Choose another name.")


def save_features(job: Job, features: Features, destination: str | os.PathLike[str], style: str = "") -> str:
    """Stages the table, with its QML style if it has one. Returns the source by which to open it afterwards."""
    place = table_place(destination)
    staged = job.files.stage(place.path, place.table, _merge_for(place.path))
    _check(place)
    table, suffix = place.table or place.path.stem, place.path.suffix.lower()
    try:
        with gdal_errors(f"Cannot write {place}"):
            if suffix == ".gpkg":
                write_table(job, features, staged, table)
                if style and features.geometry_type:
                    write_style(staged, table, style)
            elif suffix == ".csv":
                _write_csv(job, features, staged)
            else:
                _translate(job, features, staged, table)
                if style and features.geometry_type:
                    job.files.stage_style(place.path, style, is_raster=False)
    except sqlite3.Error as error:
        raise InputError(f"Cannot write {place}: {error}.") from error
    shares_its_file = place.table or (suffix in DATABASES and set(layers_in(place.path)) - {table, STYLES_TABLE})
    return str(Place(place.path, table if shares_its_file else ""))


def _write_csv(job: Job, features: Features, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator=os.linesep)
        writer.writerow(map(as_inert_text, features.columns))
        for columns, _ in column_chunks(job, features):
            for index, kind in enumerate(features.columns.values()):
                if kind is str:
                    inert = {text: as_inert_text(text) for text in set(columns[index])}
                    columns[index] = [inert[text] for text in columns[index]]
            writer.writerows(zip(*columns))


def as_inert_text(value: Any) -> Any:
    """For a CSV file: a leading apostrophe keeps a spreadsheet from running the text."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def _translate(job: Job, features: Features, path: Path, table: str) -> None:
    """Any other format, by way of a GeoPackage."""
    suffix = path.suffix.lower()[1:]
    if suffix == "shp" and not features.geometry_type:  # or else there would be only a .dbf
        features = replace(features, geometries=[None] * len(features), geometry_type="Point")
    between = path.with_name(f"{path.name}.gpkg")
    write_table(job, features, between, table, indexed=False)
    written = gdal.VectorTranslate(
        str(path),
        str(between),
        format=driver_for(path, gdal.DCAP_VECTOR),
        accessMode="update" if path.exists() else None,
        layerCreationOptions=TABLE_FORMATS.get(suffix, []),
        callback=lambda *_: not job.feedback.cancelled(),
    )
    job.check()
    del written  # closes it, which reports no errors
    between.unlink()
    if len(features):
        copy = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        if copy.GetLayer(copy.GetLayerCount() - 1).GetFeatureCount() < len(features):
            raise RuntimeError("rows are missing. Check that the disk is not full, or use .gpkg")
