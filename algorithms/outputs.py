"""Writing a run's results. Files are staged, and appear only if the whole run succeeds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Callable

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsFields,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtXml import QDomDocument

from ..core.errors import InputError
from ..core.raster.features import Features
from ..core.raster.writing import Written
from ..core.report.styles import Style
from .tables import Columns, as_inert_text, make_feature, make_fields, python_value, with_inert_names
from .vectorinputs import VectorInputs

NO_FILE = re.compile(r"TEMPORARY_OUTPUT$|\w{2,}:")  # memory:, ogr:, postgres: and so on, but not C:

_post_processors: list[Any] = []  # QGIS owns them, but loses their Python half without a reference


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, apply: Callable[[QgsMapLayer], Any]) -> None:
        super().__init__()
        self.apply = apply

    def postProcessLayer(self, layer: QgsMapLayer, context: Any, feedback: Any) -> None:
        self.apply(layer)
        layer.triggerRepaint()


class Outputs(VectorInputs):
    def __init__(self, tool: Any, parameters: dict[str, Any], context: Any) -> None:
        super().__init__(tool, parameters, context)
        self._files: dict[str, str] = {}
        self._sinks: dict[str, str] = {}  # tables that go to memory or a database, by their id once written

    def reserve_outputs(self) -> None:
        for definition in self.tool.destinationParameterDefinitions():
            name, value = definition.name(), self.value(definition.name())
            if isinstance(value, QgsProcessingOutputLayerDefinition):
                value = value.sink.valueAsString(self.context.expressionContext())[0]
            if not value:
                if name == "OUTPUT":
                    raise InputError(f"Give a destination for {self.label(name)}.")
            elif definition.type() == "sink" and NO_FILE.match(str(value)):
                self._sinks[name] = ""
            else:
                is_layer = definition.type() != "fileDestination"
                resolve = self.tool.parameterAsOutputLayer if is_layer else self.tool.parameterAsFileOutput
                given = self.parameters[name]
                self._files[name] = resolve(
                    {name: str(given) if isinstance(given, Path) else given}, name, self.context
                )
                self.job.files.reserve(self._files[name])

    def wants(self, name: str) -> bool:
        return name in self._files or name in self._sinks

    def path(self, name: str) -> str:
        """A file's final path. The engine's writers stage it; anything else writes to `staged`."""
        return self._files[name]

    def optional_path(self, name: str) -> str | None:
        return self._files.get(name)

    def staged(self, name: str) -> Path:
        return self.job.files.stage(self._files[name])

    def results(self, numbers: Mapping[str, Any]) -> dict[str, Any]:
        files = {name: path for name, path in self._files.items() if Path(path).exists()}
        return {**files, **self._sinks, **{name: python_value(value) for name, value in numbers.items()}}

    def style(self, name: str, written: Written, style: Style) -> None:
        """For when Processing loads the raster and, in a .qml beside it, for when the user does."""
        qml, sidecar = style.qml(), Path(self.path(name)).with_suffix(".qml")
        # faults.qml may be the user's own style for faults.shp.
        if not sidecar.exists() or b"<rasterrenderer" in sidecar.read_bytes():
            self.staged(name).with_suffix(".qml").write_text(qml, encoding="utf-8")

        def apply(layer: QgsMapLayer) -> None:
            document = QDomDocument()
            document.setContent(qml)
            layer.importNamedStyle(document)

        bands = written.output.bands
        self.on_load(name, apply, bands[0] if len(bands) == 1 else written.output.metadata.get("name", ""))

    def on_load(self, name: str, apply: Callable[[QgsMapLayer], Any], title: str = "") -> None:
        """Call `apply` with the layer if Processing loads it. `title` replaces the parameter's label as its name."""
        if details := self._title_on_load(name, title):
            _post_processors.append(_Styler(apply))
            details.setPostProcessor(_post_processors[-1])

    def _title_on_load(self, name: str, title: str = "") -> Any:
        """How Processing will load the output, if it will. A model would call it OUTPUT or TABLE."""
        destination = self._files.get(name) or self._sinks.get(name)
        if not (destination and self.context.willLoadLayerOnCompletion(destination)):
            return None
        details = self.context.layerToLoadOnCompletionDetails(destination)
        label = self.tool.parameterDefinition(name).description()
        if details.name in (name, label):
            details.name = title or label
        return details

    def write(self, name: str, features: Features) -> None:
        """Does nothing if the output is skipped."""

        def converted() -> Iterable[QgsFeature]:
            for index, row in enumerate(features.rows()):
                feature = make_feature(features.columns, row)
                if features.geometries and features.geometries[index]:
                    geometry = QgsGeometry()
                    geometry.fromWkb(features.geometries[index])
                    feature.setGeometry(geometry)
                yield feature

        kind = QgsWkbTypes.parseType(features.geometry_type or "NoGeometry")
        crs = QgsCoordinateReferenceSystem(features.crs)
        self.write_features(name, make_fields(features.columns), converted(), kind, crs)

    def write_table(self, name: str, columns: Columns, rows: Iterable[Mapping[str, Any]]) -> None:
        self.write_features(name, make_fields(columns), (make_feature(columns, row) for row in rows))

    def write_features(
        self,
        name: str,
        fields: QgsFields,
        features: Iterable[QgsFeature],
        geometry_type: Any = QgsWkbTypes.Type.NoGeometry,
        crs: QgsCoordinateReferenceSystem | None = None,
    ) -> None:
        """Does nothing if the output is skipped."""
        if not self.wants(name):
            return
        destination = self.parameters[name]
        is_csv = self._files.get(name, "").lower().endswith(".csv")
        fields = with_inert_names(fields) if is_csv else fields
        if name in self._files:
            destination = QgsProcessingOutputLayerDefinition(str(self.staged(name)))
            destination.createOptions = {"fileEncoding": "UTF-8"}
        crs = crs or QgsCoordinateReferenceSystem()
        sink, identifier = self.tool.parameterAsSink(
            {name: destination},
            name,
            self.context,
            fields,
            geometry_type,
            crs,
            QgsFeatureSink.SinkFlag.RegeneratePrimaryKey,
        )
        count = 0
        try:
            for feature in features:
                count += 1
                self.job.check()
                if is_csv:
                    feature.setAttributes([as_inert_text(value) for value in feature.attributes()])
                if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                    raise InputError(f"Cannot write {self.label(name)}: {sink.lastError()}")
        finally:
            del sink  # closes the file
        if name in self._sinks:
            self._sinks[name] = identifier
        elif count and QgsVectorLayer(identifier).featureCount() != count:  # closing reports no errors
            raise InputError(f"Cannot write all of {self.path(name)}. Check that the disk is not full.")
        self._title_on_load(name)
