"""Reading a run's parameters, in ways that avoid QGIS's silent defaults."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ..core.errors import InputError
from ..core.raster.band import Band
from ..core.raster.geosoft import refuse_geosoft
from ..core.raster.job import Job
from ..core.tasks.rasters import as_bands
from ..core.wording import counted
from .layers import plain
from .rasterlayers import bands_of

LAYER_TYPES = ("raster", "vector", "source", "layer", "multilayer")

_opening = threading.Lock()  # QGIS can deadlock when two runs open one GeoPackage at once


class Inputs:
    job: Job

    def __init__(self, tool: Any, parameters: dict[str, Any], context: Any) -> None:
        self.tool, self.parameters, self.context = tool, parameters, context

    def label(self, name: str) -> str:
        return f"{self.tool.parameterDefinition(name).description()} ({name})"

    def value(self, name: str) -> Any:
        """As given, or the default. None if there is neither."""
        value = self.parameters.get(name)
        if isinstance(value, QgsProperty):
            value, _ = value.value(self.context.expressionContext())
        if plain(value) is None or (isinstance(value, (str, list)) and not value):
            return plain(self.tool.parameterDefinition(name).defaultValue())
        return value

    def given(self, name: str) -> bool:
        return self.value(name) is not None

    def number(self, name: str) -> float:
        """Within the parameter's limits, which QGIS does not check inside a model."""
        value, definition = self.value(name), self.tool.parameterDefinition(name)
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{self.label(name)} needs a number, such as 2.5, but is '{value or ''}'.")
        if not definition.minimum() <= number <= definition.maximum():
            bound = f"at least {definition.minimum():g}" if number < definition.minimum() else ""
            raise InputError(
                f"{self.label(name)} is {number:g}, but must be {bound or f'at most {definition.maximum():g}'}."
            )
        return number

    def optional_number(self, name: str) -> float | None:
        return self.number(name) if self.given(name) else None

    def integer(self, name: str) -> int:
        return round(self.number(name))

    def switch(self, name: str) -> bool:
        return self.tool.parameterAsBoolean({name: self.value(name)}, name, self.context)

    def text(self, name: str) -> str:
        return self.tool.parameterAsString(self.parameters, name, self.context).strip()

    def choice(self, name: str) -> str:
        """By name or by index."""
        return self._option(name, self.value(name))

    def choices(self, name: str) -> list[str]:
        """Of a list with several ticks, which the command line separates by commas."""
        parts = (part.strip() for item in flattened(self.value(name)) for part in str(item).split(","))
        return [self._option(name, part) for part in parts]

    def _option(self, name: str, value: Any) -> str:
        options = self.tool.parameterDefinition(name).options()
        for index, option in enumerate(options):
            if str(value).lower() in (option.lower(), str(index), str(float(index))):
                return option
        raise InputError(f"{self.label(name)} is '{value}', but must be one of {', '.join(options)}.")

    def strike(self) -> tuple[float, float] | None:
        if self.given("STRIKE_FROM") != self.given("STRIKE_TO"):
            raise InputError("A strike range needs both ends, STRIKE_FROM and STRIKE_TO. Give both or neither.")
        return (self.number("STRIKE_FROM"), self.number("STRIKE_TO")) if self.given("STRIKE_TO") else None

    def layers(self, name: str) -> list[QgsMapLayer]:
        """Every layer that the parameter names. QGIS's own readers drop those that fail to load."""
        value, kind = self.value(name), self.tool.parameterDefinition(name).type()
        hints = QgsProcessingUtils.LayerHint
        hint = {"raster": hints.Raster, "source": hints.Vector, "vector": hints.Vector}.get(kind, hints.UnknownType)
        layers = []
        for item in flattened(value):
            item = getattr(item, "sink", item)  # another step's output
            item = item.source if isinstance(item, QgsProcessingFeatureSourceDefinition) else item
            item = item.valueAsString(self.context.expressionContext())[0] if isinstance(item, QgsProperty) else item
            layer = item
            if not isinstance(item, QgsMapLayer):
                with _opening:
                    layer = QgsProcessingUtils.mapLayerFromString(str(item), self.context, True, hint)
            if layer is None or not layer.isValid():
                source = item if layer is None else layer.publicSource()
                refuse_geosoft(str(source))
                raise InputError(f"Cannot open '{source}' for {self.label(name)}. It may be missing or damaged.")
            layers.append(layer)
        return layers

    def every_layer(self) -> list[QgsMapLayer]:
        """Of all parameters, with the layers that they draw on through joins and virtual layers."""
        names = [item.name() for item in self.tool.parameterDefinitions() if item.type() in LAYER_TYPES]
        layers = [layer for name in names for layer in self.layers(name)]
        for layer in layers:  # which grows meanwhile
            layers += [other for other in self._drawn_on_by(layer) if other is not None and other not in layers]
        return layers

    def _drawn_on_by(self, layer: QgsMapLayer) -> Iterator[QgsMapLayer | None]:
        if isinstance(layer, QgsVectorLayer):
            yield from (join.joinLayer() for join in layer.vectorJoins())
        if project := self.context.project():
            yield from (project.mapLayer(dependency.layerId()) for dependency in layer.dependencies())
        if layer.providerType() == "virtual":
            for source in QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(layer.source().encode())).sourceLayers():
                yield QgsProcessingUtils.mapLayerFromString(source.reference() or source.source(), self.context)

    def bands(self, name: str) -> list[Band]:
        """Every band of every raster."""
        bands = []
        for layer in self.layers(name):
            if not isinstance(layer, QgsRasterLayer):
                raise InputError(f"'{layer.name()}' is no raster, which {self.label(name)} needs. Rasterize it first.")
            bands += bands_of(layer)
        return as_bands(self.job, bands)

    def band(self, name: str, index: int = 1) -> Band:
        bands = self.bands(name)
        if not bands:
            raise InputError(f"Choose a raster for {self.label(name)}.")
        if not 1 <= index <= len(bands):
            raise InputError(f"{self.label(name)} has {counted(len(bands), 'band')}, so there is no band {index}.")
        return bands[index - 1]


def flattened(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return [item for part in value for item in flattened(part)]
    return [] if plain(value) is None or (isinstance(value, str) and not value) else [value]
