"""Reading vector layers without QGIS, in bulk where GDAL can."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np
from osgeo import gdal, ogr

from ..errors import InputError
from ..samples.controls import is_row_label
from ..samples.headings import coordinate_fields, is_companion
from ..wording import listed
from .crs import defined
from .features import Features
from .job import Job
from .library import gdal_errors
from .tables import geometry_name, is_table_file, read_table

COLUMN_TYPES = {ogr.OFTInteger: int, ogr.OFTInteger64: int, ogr.OFTReal: float}
DATE_TYPES = {ogr.OFTDate: date, ogr.OFTDateTime: datetime}
BULK_TYPES = (*COLUMN_TYPES, ogr.OFTString)
BULK_SINCE = 3_080_000  # GDAL's earlier batches mishandle empty cells and filters
ROWS_PER_CHECK = 4096


def read_features(
    source: str, job: Job | None = None, fields: Sequence[str] | None = None, encoding: str = ""
) -> Features:
    """From a path, which may end in '|layername=name' and '|subset=filter' as QGIS writes them.

    The result has at least `fields`. None stands for all. `encoding` is that of a text file or a shapefile.
    """
    job = job or Job()
    address, _, subset = source.partition("|subset=")
    path, *parts = address.split("|")
    options = dict(part.partition("=")[::2] for part in parts)
    name = options.get("layername", "")
    if is_table_file(path) and not subset:
        return read_table(job, path, name, encoding)
    stated = [f"ENCODING={encoding}"] if encoding else []
    with gdal_errors(f"Cannot read {path}"):
        dataset = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR, open_options=stated)
        names = [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
        layer = dataset.GetLayer(name or int(options.get("layerid", 0)))
        if layer is None:
            raise InputError(f"{path} has no layer '{name}'. It has {listed(names, 30) or 'none'}.")
        # Within QGIS, GDAL is told to leave a shapefile's text undecoded unless an encoding is stated.
        declared = layer.GetMetadata("SHAPEFILE")
        if not encoding and (encoding := declared.get("ENCODING_FROM_CPG") or declared.get("ENCODING_FROM_LDID", "")):
            return read_features(source, job, fields, encoding)
        if len(names) > 1 and not options:
            job.warn(f"{path} has several layers, and '{names[0]}' was read. Add |layername=… to choose another.")
        layer.SetAttributeFilter(subset or None)
        return _read_layer(job, dataset, layer, None if subset else fields)


def needed_fields(available: Sequence[str], wanted: Sequence[str] | None) -> list[str]:
    """Those wanted, with those that tell their units, the controls and the places. All, if one is not plainly there."""
    if wanted is None or not set(filter(None, wanted)) <= set(available):
        return list(available)
    places = [*coordinate_fields(available), *coordinate_fields(available, degrees=True)]
    return [
        name
        for name in available
        if name in wanted
        or name in places
        or is_companion(name)
        or name.lower() in ("unit", "units")
        or is_row_label(name)
    ]


def _coded_values(dataset: Any, layer: Any) -> dict[str, dict[Any, str]]:
    """The names in each field's coded-value domain."""
    codes = {}
    for field in layer.schema:
        domain = dataset.GetFieldDomain(field.GetDomainName()) if field.GetDomainName() else None
        if domain is not None and domain.GetDomainType() == ogr.OFDT_CODED:
            kind = COLUMN_TYPES.get(field.GetType(), str)
            codes[field.GetName()] = {kind(code): name for code, name in domain.GetEnumeration().items() if name}
    return codes


def _read_layer(job: Job, dataset: Any, layer: Any, wanted: Sequence[str] | None) -> Features:
    types = {field.GetName(): field.GetType() for field in layer.schema}
    needed = needed_fields(list(types), wanted)
    layer.SetIgnoredFields([name for name in types if name not in needed])
    columns = {field.GetName(): _column_type(field) for field in layer.schema if field.GetName() in needed}
    in_bulk = int(gdal.VersionInfo()) >= BULK_SINCE and all(types[name] in BULK_TYPES for name in needed)
    ids, values, geometries = (_in_batches if in_bulk else _one_by_one)(job, layer, columns)
    key = layer.GetFIDColumn()
    if key and key not in types:  # a field to QGIS, but not to GDAL
        columns, values = {key: int, **columns}, {key: ids, **values}
    reference, kind = layer.GetSpatialRef(), geometry_name(layer.GetGeomType())
    crs = defined(reference.ExportToWkt(["FORMAT=WKT2_2018"])) if reference else ""
    codes = _coded_values(dataset, layer)
    return Features(layer.GetName(), columns, values, geometries if kind else None, kind, crs, codes=codes)


def _column_type(field: Any) -> type:
    if field.GetType() == ogr.OFTInteger and field.GetSubType() == ogr.OFSTBoolean:
        return bool
    return {**COLUMN_TYPES, **DATE_TYPES}.get(field.GetType(), str)


def _one_by_one(job: Job, layer: Any, columns: Collection[str]) -> tuple[list[int], dict[str, Any], list[Any]]:
    definition = layer.GetLayerDefn()
    values: dict[str, Any] = {name: [] for name in columns}
    readers = []
    for name in columns:
        index = definition.GetFieldIndex(name)
        readers.append((values[name], index, _reader(definition.GetFieldDefn(index).GetType())))
    ids, geometries = [], []
    for row, feature in enumerate(layer):
        if row % ROWS_PER_CHECK == 0:
            job.check()
        ids.append(feature.GetFID())
        geometry = feature.GetGeometryRef()
        geometries.append(None if geometry is None else bytes(geometry.ExportToIsoWkb()))
        for cells, index, read in readers:
            cells.append(read(feature, index) if feature.IsFieldSetAndNotNull(index) else None)
    return ids, values, geometries


def _reader(field_type: int) -> Any:
    if field_type in DATE_TYPES:
        return lambda feature, index: feature.GetFieldAsString(index).replace("/", "-").replace(" ", "T")
    kind = COLUMN_TYPES.get(field_type)
    if kind is None:
        return lambda feature, index: _text(feature.GetFieldAsString(index).encode(errors="surrogateescape"))
    return ogr.Feature.GetFieldAsDouble if kind is float else ogr.Feature.GetFieldAsInteger64


def _in_batches(job: Job, layer: Any, columns: dict[str, type]) -> tuple[list[int], dict[str, Any], list[Any]]:
    """Each batch is copied, since GDAL reuses its memory."""
    key, shape = layer.GetFIDColumn() or "OGC_FID", layer.GetGeometryColumn() or "wkb_geometry"
    values: dict[str, Any] = {name: [] for name in columns}
    ids, geometries = [], []
    for batch in layer.GetArrowStreamAsNumPy():
        job.check()
        ids += batch[key].tolist()
        if shape in batch:
            geometries += [None if wkb is None else bytes(wkb) for wkb in batch[shape].tolist()]
        for name, kind in columns.items():
            cells = batch[name].tolist()  # with None where masked
            if kind is str:
                texts = {cell: _text(cell) for cell in set(cells)}
                cells = map(texts.__getitem__, cells)
            values[name] += cells
    for name, kind in columns.items():
        if kind is float:
            values[name] = np.array(values[name], float)
    return ids, values, geometries


def _text(cell: bytes | str | None) -> str | None:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else cell
