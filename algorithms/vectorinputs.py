"""Reading a run's vector layers and tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..core.errors import InputError
from ..core.raster.areas import Area
from ..core.raster.features import Features
from ..core.raster.shapes import Points, Shapes
from ..core.wording import counted, listed
from .delimited import UNREADABLE, lost_rows
from .inputs import Inputs, flattened
from .layers import features_of, name_of, plain, require_geometry, wkt_of


class VectorInputs(Inputs):
    def source(self, name: str) -> Any:
        """Features, with the user's selection and filter."""
        source = self.tool.parameterAsSource(self.parameters, name, self.context)
        if source is None:
            raise InputError(f"Choose a vector layer for {self.label(name)}.")
        layer = self.layers(name)[0]
        if lost := lost_rows(layer):
            self.job.warn(
                f"QGIS could not read {counted(lost, 'row')} of '{name_of(layer)}'. {UNREADABLE} "
                "Mixed line ends also lose rows: save the file again."
            )
        return source

    def field_index(self, source: Any, field: str) -> int:
        index = source.fields().lookupField(field)
        if index < 0:
            names = listed(source.fields().names(), 30) or "none"
            raise InputError(
                f"'{source.sourceName()}' has no field '{field}'. It has {names}. "
                "If those are not your headings, remove any title above them, and check the separator."
            )
        return index

    def fields(self, source: Any, name: str) -> list[str]:
        """As the layer spells them, each once. The command line separates several with semicolons."""
        given = [part for item in flattened(self.value(name)) for part in str(item).split(";") if part]
        return list(dict.fromkeys(source.fields().at(self.field_index(source, field)).name() for field in given))

    def field_names(self, name: str) -> list[str]:
        """As given, each once. The command line separates several with semicolons."""
        return list(
            dict.fromkeys(part for item in flattened(self.value(name)) for part in str(item).split(";") if part)
        )

    def features(self, name: str, fields: Sequence[str] | None = None) -> Features:
        """The geometries, and at least these fields. None stands for all."""
        source = self.source(name)
        columns = {field.name(): _column_type(field) for field in source.fields()}
        rows = []
        for feature in features_of(source):
            self.job.check()
            row = dict(zip(columns, map(plain, feature.attributes())))
            rows.append({**row, "geometry": bytes(feature.geometry().asWkb())})
        has_geometry = source.wkbType() != QgsWkbTypes.Type.NoGeometry
        geometry_type = QgsWkbTypes.displayString(source.wkbType()) if has_geometry else ""
        return Features.of_rows(name_of(self.layers(name)[0]), columns, rows, geometry_type, wkt_of(source.sourceCrs()))

    def shapes(self, name: str) -> Shapes:
        return self.shapes_with(name, "")[0]

    def shapes_with(self, name: str, field: str) -> tuple[Shapes, list[Any]]:
        """The geometries, and each feature's value of `field` if one is named."""
        source = self.source(name)
        require_geometry(source)
        indices = [self.field_index(source, field)] if field else []
        geometries, values = [], []
        for feature in features_of(source, QgsFeatureRequest().setSubsetOfAttributes(indices)):
            self.job.check()
            geometries.append(bytes(feature.geometry().asWkb()))
            values += [plain(feature.attribute(index)) for index in indices]
        shapes = Shapes.from_wkb(name_of(self.layers(name)[0]), wkt_of(source.sourceCrs()), geometries)
        if empty := len(geometries) - len(set(shapes.owners.tolist())):
            self.job.warn(f"Left out {counted(empty, 'feature')} of '{shapes.name}' with no geometry.")
        return shapes, values

    def points(self, name: str) -> Points:
        return self.shapes(name).points()

    def area(self, name: str) -> Area | None:
        if not self.given(name):
            return None
        return self.shapes(name).polygons() if isinstance(self.layers(name)[0], QgsVectorLayer) else self.band(name)


def _column_type(field: Any) -> type:
    if not field.isNumeric():
        return str
    return int if "int" in field.typeName().lower() else float
