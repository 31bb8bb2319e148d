"""Reading a layer of samples column by column, and writing it again with its flags."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeatureRequest,
    QgsFields,
    QgsProcessingUtils,
    QgsRendererCategory,
    QgsSymbol,
    QgsWkbTypes,
)
from qgis.PyQt.QtGui import QColor

from ...core.errors import InputError
from ...core.extremes.finding import Finding, Flags
from ...core.extremes.rule import TIERS
from ...core.report.anomaly_places import TIER_COLOURS
from ..layers import features_of, plain
from ..run import Run
from ..tables import make_fields

ROWS_PER_CHECK = 2048


class Samples(NamedTuple):
    ids: list[int]
    columns: dict[str, list[Any]]
    centres: np.ndarray  # x and y of each row, NaN without a geometry; empty if not asked for or a plain table


def read_samples(run: Run, source: Any, fields: Sequence[str], with_centres: bool) -> Samples:
    indices = {field: run.field_index(source, field) for field in fields}
    request = QgsFeatureRequest().setSubsetOfAttributes(list(indices.values()))
    with_centres = with_centres and source.wkbType() != QgsWkbTypes.Type.NoGeometry
    if not with_centres:
        request.setFlags(request.flags() | QgsFeatureRequest.Flag.NoGeometry)
    ids: list[int] = []
    centres: list[float] = []
    columns: dict[int, list[Any]] = {index: [] for index in indices.values()}
    for feature in _with_progress(run, features_of(source, request), source.featureCount(), 0, 0.3):
        ids.append(feature.id())
        for index, cells in columns.items():
            cells.append(feature.attribute(index))
        if with_centres:
            centres += _centre(feature)
    if not ids:
        raise InputError(f"'{source.sourceName()}' has no rows. Check its selection and filter.")
    by_name = {field: _plain_cells(columns[index]) for field, index in indices.items()}
    return Samples(ids, by_name, np.reshape(centres, (-1, 2)))


def write_flagged(run: Run, source: Any, samples: Samples, flags: Sequence[Flags]) -> None:
    """OUTPUT: the source with two more fields for each element, coloured by the first that has a threshold."""
    added = QgsFields()
    for element in flags:
        added.extend(make_fields({f"{element.outcome.name}_tier": str, f"{element.outcome.name}_prob": float}))
    fields = QgsProcessingUtils.combineFields(source.fields(), added)
    run.write_features("OUTPUT", fields, _flagged(run, source, samples, flags), source.wkbType(), source.sourceCrs())
    shown = next(index for index, element in enumerate(flags) if isinstance(element.outcome, Finding))
    run.on_load("OUTPUT", partial(_colour_by_tier, 2 * (len(flags) - shown)))


def _flagged(run: Run, source: Any, samples: Samples, flags: Sequence[Flags]) -> Iterator[Any]:
    row_of = {identifier: row for row, identifier in enumerate(samples.ids)}
    for feature in _with_progress(run, features_of(source), len(samples.ids), 0.5, 0.9):
        row, attributes = row_of[feature.id()], feature.attributes()
        for element in flags:
            tier = element.tiers.item(row)
            attributes += (TIERS[tier], element.exceedance.item(row)) if tier < len(TIERS) else (None, None)
        feature.setAttributes(attributes)
        yield feature


def _with_progress(run: Run, features: Iterator[Any], count: int, start: float, end: float) -> Iterator[Any]:
    for done, feature in enumerate(features):
        if done % ROWS_PER_CHECK == 0:
            run.job.check()
            run.job.feedback.progress(start + (end - start) * done / max(count, done + 1))
        yield feature


def _plain_cells(cells: list[Any]) -> list[Any]:
    return [cell if type(cell) in (str, float, int) else plain(cell) for cell in cells]


def _centre(feature: Any) -> tuple[float, float]:
    if not feature.hasGeometry():
        return math.nan, math.nan
    centre = feature.geometry().boundingBox().center()
    return centre.x(), centre.y()


def _colour_by_tier(from_end: int, layer: Any) -> None:
    """The field is found by its place, since a shapefile shortens names."""
    if not layer.isSpatial():
        return
    categories = []
    for rank, (tier, colour) in enumerate(zip(TIERS, TIER_COLOURS)):
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        symbol.symbolLayer(0).setRenderingPass(rank)  # anomalies on top
        if hasattr(symbol, "setSize"):
            symbol.setSize(1.2 + 0.7 * rank)
            symbol.symbolLayer(0).setStrokeColor(QColor(colour).darker(130))
        categories.append(QgsRendererCategory(tier, symbol, tier))
    renderer = QgsCategorizedSymbolRenderer(layer.fields().names()[-from_end], categories[::-1])
    renderer.setUsingSymbolLevels(True)
    layer.setRenderer(renderer)
