"""The end of a report: the run's parameters, and the command that repeats it or the reasons why none can."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..core.report.page import Table
from ..core.shell import command_line, fits_cmd
from ..core.wording import counted, listed, number
from .destinations import TEMPORARY
from .inputs import LAYER_TYPES
from .layers import name_of
from .outputs import Outputs


def how_to_repeat(run: Outputs, leave_out: str) -> tuple[Table, str]:
    rows, arguments, obstacles = [], [], []
    for definition in run.tool.parameterDefinitions():
        name = definition.name()
        values = [] if name == leave_out else _as_text(run, definition)
        settings = list(_settings(run, definition))
        arguments += [f"{name}={value}" for value in values]
        if settings or (sys.platform == "win32" and not all(map(fits_cmd, values))):
            obstacles.append(f"{name} ({'; '.join(settings) or 'cmd.exe passes no line breaks or %'})")
        if settings or (values and not definition.isDestination()):
            rows.append([definition.description(), name, "\n".join([*values, *settings])])
    if obstacles:
        command = f"No command can repeat this run, because of {listed(obstacles, len(obstacles))}. Use the dialog."
    else:
        command = command_line(f"{_program()} run prospectivity:{run.tool.name()} --", arguments)
    return Table(["Parameter", "Name", "Value"], rows), command


def _program() -> str:
    """Only on Linux is it on the PATH."""
    prefix = Path(QgsApplication.prefixPath())  # such as C:/OSGeo4W/apps/qgis-ltr
    if sys.platform == "win32":
        return f'"{prefix.parent.parent / "bin" / f"qgis_process-{prefix.name}.bat"}"'
    if sys.platform == "darwin":
        return shlex.quote(str(next(Path(QgsApplication.applicationDirPath()).rglob("qgis_process"), "qgis_process")))
    return "qgis_process"


def _as_text(run: Outputs, definition: Any) -> list[str]:
    name = definition.name()
    if definition.isDestination():
        destination = run.destinations.get(name)
        return [str(destination.place or TEMPORARY)] if destination else []
    if definition.type() in LAYER_TYPES:
        return [_source(layer) for layer in run.layers(name)]
    if definition.type() == "enum":
        return [",".join(run.choices(name)) if definition.allowMultiple() else run.choice(name)]
    if definition.type() == "boolean":
        return [str(run.switch(name)).lower()]
    value = run.value(name)
    if definition.type() == "crs" and value is not None:
        crs = run.tool.parameterAsCrs(run.parameters, name, run.context)
        return [crs.authid() or crs.toWkt()] if crs.isValid() else []
    if definition.type() == "matrix" and isinstance(value, list):
        return [",".join(map(str, value))] if len(value) > 1 else []
    return [] if value is None else [str(item) for item in (value if isinstance(value, list) else [value])]


def _source(layer: Any) -> str:
    """Without passwords. A filter on the layer is part of it."""
    provider = layer.providerType()
    return layer.publicSource() if provider in ("gdal", "ogr", "memory") else f"{provider}://{layer.publicSource()}"


def _settings(run: Outputs, definition: Any) -> Iterator[str]:
    """What shapes the run but is not in a layer's source, and so can't be given on the command line."""
    name = definition.name()
    if destination := run.destinations.get(name):
        if destination.remapping is not None:
            yield "appended to a layer"
        elif not (destination.place or destination.in_memory):
            yield "written to a database"
    if definition.type() not in LAYER_TYPES:
        return
    for layer in run.layers(name):
        if isinstance(layer, QgsVectorLayer):
            yield from _vector_settings(layer, run.value(name), run.context)
        elif isinstance(layer, QgsRasterLayer):
            yield from _raster_settings(layer)
        if layer.crs() != layer.dataProvider().crs() and layer.isSpatial():
            yield f"the CRS of '{name_of(layer)}' set to {layer.crs().authid() or 'a custom one'}"


def _vector_settings(layer: Any, value: Any, context: Any) -> Iterator[str]:
    check = context.invalidGeometryCheck()
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        if value.selectedFeaturesOnly:
            yield f"only {counted(layer.selectedFeatureCount(), 'selected feature')}"
        if expression := getattr(value, "filterExpression", ""):  # from QGIS 3.32
            yield f"only features where {expression}"
        if value.featureLimit >= 0:
            yield f"only the first {counted(value.featureLimit, 'feature')}"
        if value.flags & QgsProcessingFeatureSourceDefinition.Flag.FlagOverrideDefaultGeometryCheck:
            check = value.geometryCheck
    if check == QgsFeatureRequest.InvalidGeometryCheck.GeometrySkipInvalid and layer.isSpatial():
        yield "invalid features skipped"
    if layer.providerType() == "memory":
        yield "a temporary layer"
    if layer.isModified():
        yield "unsaved edits"
    if layer.fields().count() > layer.dataProvider().fields().count():
        yield "joined or virtual fields"


def _raster_settings(layer: Any) -> Iterator[str]:
    provider = layer.dataProvider()
    for band in range(1, layer.bandCount() + 1):
        for values in provider.userNoDataValues(band):
            ends = dict.fromkeys([number(values.min()), number(values.max())])
            yield f"{' to '.join(ends)} set as nodata on '{name_of(layer)}'"
        if provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band):
            yield f"the nodata value of '{name_of(layer)}' turned off"
