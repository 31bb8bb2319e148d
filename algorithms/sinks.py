"""Tables that QGIS writes for us: in memory, on a database server, or onto the end of an existing layer."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureSink,
    QgsFeatureStore,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingUtils,
    QgsRemappingProxyFeatureSink,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt, QVariant

from ..core.errors import InputError
from ..core.raster.band import METADATA_KEY
from ..core.raster.features import Features
from ..core.raster.job import Job
from ..core.raster.rows import column_chunks
from .destinations import Destination

DATES = {date: QDate, datetime: QDateTime}


def _fields(features: Features) -> QgsFields:
    if Qgis.QGIS_VERSION_INT >= 33800:
        kinds, names = QMetaType.Type, ("QString", "LongLong", "Double", "Bool", "QDate", "QDateTime")
    else:
        kinds, names = QVariant, ("String", "LongLong", "Double", "Bool", "Date", "DateTime")
    types = dict(zip((str, int, float, bool, date, datetime), names))
    fields = QgsFields()
    for name, kind in features.columns.items():
        fields.append(QgsField(name, getattr(kinds, types[kind])))
    return fields


def _converted(job: Job, features: Features) -> Iterator[QgsFeature]:
    """One feature, filled anew for each row: whoever takes it must copy it, as sinks do."""
    feature = QgsFeature(_fields(features))
    for columns, geometries in column_chunks(job, features):
        for index, kind in enumerate(features.columns.values()):
            if kind in DATES:
                parse = DATES[kind].fromString
                columns[index] = [parse(text, Qt.DateFormat.ISODate) if text else None for text in columns[index]]
        for *attributes, wkb in zip(*columns, geometries if len(geometries) else [None] * len(columns[0])):
            feature.setAttributes(attributes)
            if features.geometry_type:
                geometry = QgsGeometry()
                if wkb:
                    geometry.fromWkb(wkb)
                feature.setGeometry(geometry)
            yield feature


def write_sink(job: Job, context: Any, destination: Destination, features: Features) -> None:
    kind = QgsWkbTypes.parseType(features.geometry_type or "NoGeometry")
    uri = "memory:" if destination.given == "TEMPORARY_OUTPUT" else destination.given
    sink, destination.result = QgsProcessingUtils.createFeatureSink(
        uri, context, _fields(features), kind, QgsCoordinateReferenceSystem(features.crs)
    )
    try:
        add, fast = sink.addFeature, QgsFeatureSink.Flag.FastInsert
        written = all(add(feature, fast) for feature in _converted(job, features))
        if not (written and sink.flushBuffer()):
            raise InputError(f"Cannot write {features.name}: {sink.lastError()}")
    finally:
        del sink, add  # closes it
    if destination.in_memory and features.metadata:
        context.getMapLayer(destination.result).setCustomProperty(METADATA_KEY, json.dumps(dict(features.metadata)))


@contextmanager
def written_to_server(job: Job, context: Any, destination: Destination, features: Features) -> Iterator[None]:
    """Part of the commit, so that a run which fails earlier leaves the server alone."""
    write_sink(job, context, destination, features)
    yield


def layer_to_append_to(destination: Destination) -> QgsVectorLayer:
    provider, uri = destination.provider_and_uri()
    layer = QgsVectorLayer(uri, "", provider)
    if not layer.isValid():
        raise InputError(f"Cannot open {layer.publicSource()} to append to it. It may be missing or damaged.")
    return layer


@contextmanager
def appended(job: Job, context: Any, destination: Destination, features: Features) -> Iterator[None]:
    """Adds the rows in one go, and takes them out again if the rest of the commit fails."""
    layer, remapping, rows = layer_to_append_to(destination), destination.remapping, QgsFeatureStore()
    remapping.setSourceCrs(QgsCoordinateReferenceSystem(features.crs))
    remapping.setDestinationCrs(layer.crs())
    remapping.setDestinationFields(layer.fields())
    remapping.setDestinationWkbType(layer.wkbType())
    remapper = QgsRemappingProxyFeatureSink(remapping, rows)
    expressions = QgsExpressionContext(context.expressionContext())
    expressions.setFields(_fields(features))
    remapper.setExpressionContext(expressions)
    remapper.setTransformContext(context.transformContext())
    for feature in _converted(job, features):
        remapper.addFeature(feature)
    provider, before = layer.dataProvider(), set(layer.allFeatureIds())
    try:
        if not provider.addFeatures(rows.features())[0]:
            raise InputError(f"Cannot append to {layer.publicSource()}: {' '.join(provider.errors()[:1])}")
        yield
    except BaseException:
        provider.deleteFeatures(list(set(layer.allFeatureIds()) - before))
        raise
    name, uri = destination.provider_and_uri()
    destination.result = uri if destination.place else QgsProcessingUtils.encodeProviderKeyAndUri(name, uri)
