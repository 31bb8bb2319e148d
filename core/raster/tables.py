"""Reading delimited text and workbooks as people really save them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from osgeo import gdal, ogr

from ..errors import InputError
from ..samples.columns import typed
from ..samples.controls import HOLE_NAMES, SAMPLE_NAMES
from ..samples.delimited import Cells, by_column, split_rows
from ..samples.headings import UNIT_SUFFIX, element_of, usual_field
from ..samples.sheet import Block, Heading, find_blocks
from ..wording import counted, listed
from .features import Features
from .job import Job
from .library import gdal_errors

TEXT_FILES = (".csv", ".tsv", ".tab", ".psv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SHEET_FIELD = "sheet"
UNREADABLE_LETTER = "\ufffd"


def is_table_file(path: str) -> bool:
    return Path(path).suffix.lower() in TEXT_FILES + WORKBOOKS and Path(path).is_file()


def read_table(job: Job, path: str, sheet: str = "", encoding: str = "", strict: bool = False) -> Features:
    """The rows under the header, without titles, limits, totals and notes. Sheets with like columns are joined.

    Text is UTF-8, unless the file has a byte-order mark or `encoding` is stated. Letters that can't be decoded are
    an error if `strict`, and otherwise a warning. `metadata` has the `headings` and the rows `set_aside`.
    """
    file = Path(path)
    if file.suffix.lower() in WORKBOOKS:
        sheets = _workbook_cells(job, file, sheet)
    else:
        sheets = {file.stem: by_column(split_rows(read_text(job, file, encoding, strict)), job.check)}
    blocks = [(name, block) for name, cells in sheets.items() for block in find_blocks(cells, name)]
    if not blocks:
        raise InputError(f"'{file.name}' is empty.")
    blocks = _alike(job, file.name, blocks)
    features = _joined(sheet or file.stem, blocks)
    if set_aside := features.metadata["set_aside"]:
        rows = listed([f'{row.row} ("{row.text[:40]}")' for _, row in set_aside], 5)
        job.info(f"Set aside {counted(len(set_aside), 'row')} of '{file.name}' with no sample: {rows}.")
    return _with_geometry(features, file)


def read_text(job: Job, file: Path, encoding: str = "", strict: bool = False) -> str:
    data = file.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"'{file.name}' is a workbook, not text. Give it its own extension, such as .xlsx.")
    encoding = encoding or json.detect_encoding(data)
    try:
        text = data.decode(encoding, "replace").replace("\0", "").rstrip("\x1a")
    except LookupError:
        raise InputError(f"There is no encoding '{encoding}'. Give one such as UTF-8 or Windows-1252.") from None
    if (place := text.find(UNREADABLE_LETTER)) >= 0 and UNREADABLE_LETTER.encode() not in data:
        line = text.count("\n", 0, place) + 1
        problem = (
            f"'{file.name}' is not in the encoding {encoding.upper()}: line {line} has a letter that can't be read. "
            "Save it as 'CSV UTF-8', or state its encoding, which for Excel's plain CSV is often Windows-1252"
        )
        if strict:
            raise InputError(f"{problem}.")
        job.warn(f"{problem}, in the layer's properties. Until then such letters appear as {UNREADABLE_LETTER}.")
    return text


def _workbook_cells(job: Job, file: Path, sheet: str) -> dict[str, Cells]:
    with gdal_errors(f"Cannot read {file}"), _cells_as_written():
        workbook = gdal.OpenEx(str(file), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        layers = {layer.GetName(): layer for layer in map(workbook.GetLayer, range(workbook.GetLayerCount()))}
        if sheet and sheet not in layers:
            raise InputError(f"'{file.name}' has no sheet '{sheet}'. It has {listed(list(layers), 30)}.")
        if sheet and len(layers) > 1:
            others = listed([f"'{name}'" for name in layers if name != sheet])
            job.info(f"Read the sheet '{sheet}' of '{file.name}', and not {others}.")
        return {name: by_column(_rows(layers[name]), job.check) for name in ([sheet] if sheet else layers)}


@contextmanager
def _cells_as_written() -> Iterator[None]:
    """Keeps GDAL from guessing at a header, on this thread alone."""
    options = {f"OGR_{driver}_HEADERS": "DISABLE" for driver in ("XLSX", "XLS", "ODS")}
    before = {option: gdal.GetThreadLocalConfigOption(option) for option in options}
    for option, value in options.items():
        gdal.SetThreadLocalConfigOption(option, value)
    try:
        yield
    finally:
        for option, value in before.items():
            gdal.SetThreadLocalConfigOption(option, value)


def _rows(layer: Any) -> Iterator[list[str]]:
    columns = range(layer.GetLayerDefn().GetFieldCount())
    for feature in layer:
        yield [feature.GetFieldAsString(column) for column in columns]


def _alike(job: Job, file: str, blocks: list[tuple[str, Block]]) -> list[tuple[str, Block]]:
    """The sheet with the most results, and those that share most of its columns."""

    def results(block: Block) -> tuple[int, int]:
        return len(block) * sum(bool(element_of(name)) for name in block.columns), len(block) * len(block.columns)

    main_sheet, main = max(blocks, key=lambda named: results(named[1]))
    wanted = {name.lower() for name in main.columns}
    kept = []
    for sheet, block in blocks:
        shared = wanted & {name.lower() for name in block.columns}
        if sheet == main_sheet or 2 * len(shared) > max(len(wanted), len(block.columns)):
            kept.append((sheet, block))
    read = dict.fromkeys(f"'{sheet}'" for sheet, _ in kept)
    if left_out := list(dict.fromkeys(f"'{sheet}'" for sheet, _ in blocks if f"'{sheet}'" not in read)):
        job.warn(
            f"Read {listed(list(read))} of '{file}', and left out {listed(left_out)}, with other columns. "
            "To read another sheet, choose it by name."
        )
    elif len(read) > 1:
        job.info(f"Joined the sheets {listed(list(read))} of '{file}'.")
    return kept


def _joined(name: str, blocks: Sequence[tuple[str, Block]]) -> Features:
    """A unit from a header row goes into a field of its own, where it survives in any format."""
    headings: dict[str, Heading] = {}
    spellings: dict[str, str] = {}
    texts: dict[str, list[str]] = {}
    done = 0
    for sheet, block in blocks:
        added = dict(block.columns)
        for field, heading in block.headings.items():
            headings.setdefault(field, heading)
            if heading.unit:
                added.setdefault(field + UNIT_SUFFIX, [heading.unit] * len(block))
        if any(other != sheet for other, _ in blocks):
            added.setdefault(SHEET_FIELD, [sheet] * len(block))
        for field, cells in added.items():
            texts.setdefault(spellings.setdefault(field.lower(), field), [""] * done).extend(cells)
        done += len(block)
        for cells in texts.values():
            cells.extend([""] * (done - len(cells)))
    columns, values = {}, {}
    for field, cells in texts.items():
        columns[field], values[field] = typed(cells, is_name=bool(usual_field([field], *SAMPLE_NAMES, *HOLE_NAMES)))
    set_aside = [(sheet, row) for sheet, block in blocks for row in block.set_aside]
    first = blocks[0][1]
    aliases = {heading.text: field for field, heading in reversed(first.headings.items())}
    # What QGIS's dialogs offer where the first row is a title
    aliases |= {f"{stem}{place + 1}": field for field, place in first.places.items() for stem in ("field_", "Field")}
    return Features(name, columns, values, metadata={"headings": headings, "set_aside": set_aside}, aliases=aliases)


def _with_geometry(features: Features, file: Path) -> Features:
    """From a column of WKT and a .prj file, as GDAL and QGIS write them."""
    projection = file.with_suffix(".prj")
    if file.suffix.lower() in TEXT_FILES and projection.is_file() and not file.with_suffix(".shp").exists():
        features = replace(features, crs=projection.read_text(errors="replace").strip())
    field = usual_field(list(features.columns), "wkt(geom)?|(the)?geom(etry)?")
    texts = features.values[field] if field and features.columns[field] is str else []
    if "(" not in next(filter(None, texts), ""):
        return features
    with gdal_errors(f"Cannot read the geometries in the field '{field}' of '{file.name}'"):
        shapes = [ogr.CreateGeometryFromWkt(text) if text else None for text in texts]
    kinds = {shape.GetGeometryType() for shape in shapes if shape is not None}
    geometries = [None if shape is None else bytes(shape.ExportToIsoWkb()) for shape in shapes]
    kind = kinds.pop() if len(kinds) == 1 else ogr.wkbUnknown
    return replace(features, geometries=geometries, geometry_type=geometry_name(kind))


def geometry_name(kind: int) -> str:
    """OGR's geometry type as QGIS spells it, such as MultiPolygonZ; an empty string for none."""
    if kind == ogr.wkbNone:
        return ""
    flat = ogr.GeometryTypeToName(ogr.GT_Flatten(kind)).replace(" (any)", "").replace(" ", "")
    return flat + ("Z" if ogr.GT_HasZ(kind) else "") + ("M" if ogr.GT_HasM(kind) else "")
