"""Reading a run's vector layers and tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qgis.core import QgsFeatureRequest, QgsProcessingFeatureSourceDefinition, QgsVectorLayer

from ..core.errors import InputError
from ..core.raster.areas import Area
from ..core.raster.features import Features
from ..core.tasks.vectors import as_area
from ..core.wording import counted
from .delimited import UNREADABLE, lost_rows
from .inputs import Inputs, flattened
from .layers import name_of, wkt_of
from .vectorlayers import read_file, read_source


class VectorInputs(Inputs):
    def source(self, name: str) -> Any:
        """Features, with the user's selection and filter."""
        source = self.tool.parameterAsSource(self.parameters, name, self.context)
        if source is None:
            raise InputError(f"Choose a vector layer for {self.label(name)}.")
        return source

    def field_names(self, name: str) -> list[str]:
        """As given, each once. The command line separates several with semicolons."""
        return list(
            dict.fromkeys(part for item in flattened(self.value(name)) for part in str(item).split(";") if part)
        )

    def features(self, name: str, fields: Sequence[str] | None = None) -> Features:
        """The geometries, and at least these fields. None stands for all."""
        source, layer = self.source(name), self.layers(name)[0]
        return self.features_of(layer, fields, source if self._is_part(name) else None, self._skips_invalid(name))

    def features_of(
        self, layer: Any, fields: Sequence[str] | None = None, source: Any = None, skips_invalid: bool = False
    ) -> Features:
        """`source` is the part of the layer that the user picked. None stands for all of it."""
        features = read_file(self.job, layer, fields, skips_invalid) if source is None else None
        if features is None:
            if lost := lost_rows(layer):
                self.job.warn(
                    f"QGIS could not read {counted(lost, 'row')} of '{name_of(layer)}'. {UNREADABLE} "
                    "A stray quote or mixed line ends also lose rows: give the file itself instead of the layer."
                )
            features = read_source(self.job, layer if source is None else source, layer, fields, skips_invalid)
        return replace(
            features, name=name_of(layer), crs=wkt_of(layer.crs()) or ("" if layer.isSpatial() else features.crs)
        )

    def area(self, name: str) -> Area | None:
        if not self.given(name):
            return None
        is_vector = isinstance(self.layers(name)[0], QgsVectorLayer)
        return as_area(self.job, self.features(name, [])) if is_vector else self.band(name)

    def stated_crs(self, name: str) -> str:
        """As WKT, or an empty string if none is given."""
        crs = self.tool.parameterAsCrs(self.parameters, name, self.context)
        if isinstance(self.value(name), str) and not crs.isValid():
            raise InputError(f"{self.label(name)} is '{self.value(name)}', but must be a CRS such as EPSG:28350.")
        return wkt_of(crs)

    def _is_part(self, name: str) -> bool:
        """Whether a selection, a filter or a limit picks from the layer."""
        given = self.value(name)
        return isinstance(given, QgsProcessingFeatureSourceDefinition) and bool(
            given.selectedFeaturesOnly or given.featureLimit >= 0 or getattr(given, "filterExpression", "")
        )

    def _skips_invalid(self, name: str) -> bool:
        """QGIS's default is to stop at an invalid geometry. We cope with those, and so heed only the choice to skip."""
        given, check = self.value(name), self.context.invalidGeometryCheck()
        overrides = QgsProcessingFeatureSourceDefinition.Flag.FlagOverrideDefaultGeometryCheck
        if isinstance(given, QgsProcessingFeatureSourceDefinition) and given.flags & overrides:
            check = given.geometryCheck
        return bool(check == QgsFeatureRequest.InvalidGeometryCheck.GeometrySkipInvalid)
