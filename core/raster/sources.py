"""What a source or a destination really holds: the files behind it, and the tables in it."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from osgeo import gdal

from .library import errors_ignored, gdal_errors
from .staging import Place

DATABASES = (".gpkg", ".sqlite", ".db")  # files whose tables can be replaced one by one
STYLES_TABLE = "layer_styles"
ARCHIVE = re.compile(r"/vsi(?:zip|tar|gzip|7z|rar)/\{?(.*?\.(?:zip|tar|tgz|gz|7z|rar))(?:[}/\\]|$)", re.IGNORECASE)


def places_behind(source: str) -> list[Place]:
    """The file or table that a source names, and all that GDAL reads through it, however deep."""
    path, _, options = source.partition("|")
    if Path(path).suffix.lower() in DATABASES and (table := _single_table(path, options)):
        return [Place(Path(path), table)]
    files, waiting = [], [path]
    while waiting:
        name = waiting.pop()
        if name not in files:
            files.append(name)
            waiting += _members(name)
    places = []
    for name in files:
        file = Path(archive[1] if (archive := ARCHIVE.match(name)) else name)
        with suppress(OSError):  # an address or a connection is no file
            if file.exists():
                places += [Place(file, table) for table in (_query(file, TABLES) if is_database(file) else [""])]
    return places


def _single_table(path: str, options: str) -> str:
    """The table that the source reads, or '' if it is a query, a view or a raster, which may draw on any."""
    dataset = _opened(path, gdal.OF_VECTOR)
    if dataset is None or re.search(r"subset=.*\bselect\b", options, re.IGNORECASE | re.DOTALL):
        return ""
    chosen = dict(option.partition("=")[::2] for option in options.split("|"))
    with errors_ignored():
        layer = dataset.GetLayer(chosen.get("layername") or int(chosen.get("layerid", 0)))
    is_table = layer is not None and layer.GetName() not in _query(Path(path), VIEWS)
    return layer.GetName() if is_table else ""


def _members(name: str) -> list[str]:
    dataset = _opened(name, gdal.OF_RASTER)
    if dataset is None:
        dataset = _opened(name, gdal.OF_VECTOR)
    with errors_ignored():
        return [] if dataset is None else dataset.GetFileList() or []


def _opened(name: str, kind: int) -> Any:
    with errors_ignored(), suppress(RuntimeError):
        return gdal.OpenEx(name, kind)
    return None


VIEWS = "SELECT name FROM sqlite_master WHERE type = 'view'"
TABLES = """
    SELECT name FROM sqlite_master WHERE type IN ('table', 'view')
    AND name NOT LIKE 'gpkg%' AND name NOT LIKE 'rtree%' AND name NOT LIKE 'sqlite%'
"""


def is_database(path: Path) -> bool:
    """Also if another program has it locked, so that it can't be opened just now."""
    with errors_ignored():
        return path.suffix.lower() in DATABASES and path.is_file() and gdal.IdentifyDriver(str(path)) is not None


def tables_in(destination: Path) -> list[str]:
    """All that a GeoPackage or SQLite file holds for the user: layers, rasters, styles and projects."""
    return _query(destination, TABLES, gdal.OF_UPDATE) if is_database(destination) else []  # an empty one opens only so


def _query(path: Path, sql: str, access: int = gdal.OF_READONLY) -> list[str]:
    """Through GDAL: closing the file in a second copy of SQLite would drop the locks that QGIS holds on it."""
    with gdal_errors(f"Cannot look into {path}, which may be damaged or locked by another program"):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR | access)
        rows = dataset.ExecuteSQL(" ".join(sql.split()))
        names = [row.GetField(0) for row in rows]
        dataset.ReleaseResultSet(rows)
    return names


def layers_in(path: Path) -> list[str]:
    """The vector layers or sheets of any file."""
    dataset: Any = _opened(str(path), gdal.OF_VECTOR) if path.is_file() else None
    count = 0 if dataset is None else dataset.GetLayerCount()
    return [dataset.GetLayer(index).GetName() for index in range(count)]


def driver_for(path: str | Path, capability: str) -> str:
    """The name of the first GDAL driver that writes such files, or ''."""
    extension = Path(path).suffix.lower()[1:]
    for driver in map(gdal.GetDriver, range(gdal.GetDriverCount())):
        about = driver.GetMetadata() or {}
        writes = gdal.DCAP_CREATE in about or gdal.DCAP_CREATECOPY in about
        if writes and capability in about and extension in about.get(gdal.DMD_EXTENSIONS, "").split():
            return driver.ShortName
    return ""
