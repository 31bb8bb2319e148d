"""Where each output of a run goes, read from any of the forms that Processing passes and checked before the work."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsDataSourceUri, QgsProcessingOutputLayerDefinition, QgsProcessingUtils

from ..core.errors import InputError
from ..core.raster.geopackage import merged
from ..core.raster.saving import reserve_table, table_place
from ..core.raster.sources import DATABASES
from ..core.raster.staging import Place
from ..core.raster.writing import check_raster_destination
from .inputs import Inputs

TEMPORARY = "TEMPORARY_OUTPUT"
PROVIDER = re.compile(r"(\w{2,}):(?://)?(.*)", re.DOTALL)  # memory:, ogr:, postgres:// and so on, but not C:


@dataclass
class Destination:
    given: str
    kind: str  # rasterDestination, sink or fileDestination
    place: Place | None = None  # None in memory or on a database server
    project: Any = None  # to load the result into
    layer_name: str = ""
    remapping: Any = None  # how rows are appended, if they are
    # Filled in as the result is written
    result: str = ""
    title: str = ""
    style: str = ""

    @property
    def in_memory(self) -> bool:
        return self.kind == "sink" and (self.given == TEMPORARY or self.given.startswith("memory:"))

    def provider_and_uri(self) -> tuple[str, str]:
        if self.place:
            return "ogr", str(self.place)
        provider, uri = PROVIDER.match(self.given).groups()  # type: ignore
        return "postgres" if provider == "postgis" else provider, uri


def read_destination(inputs: Inputs, definition: Any) -> Destination | None:
    """None if the output is skipped."""
    name, value = definition.name(), inputs.value(definition.name())
    destination = Destination(str(value or ""), definition.type())
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        destination.given = value.sink.valueAsString(inputs.context.expressionContext())[0]
        destination.project, destination.layer_name = value.destinationProject, value.destinationName
        destination.remapping = value.remappingDefinition() if value.useRemapping() else None
    if not destination.given:
        if name == "OUTPUT":
            raise InputError(f"Give a destination for {inputs.label(name)}.")
        return None
    if not destination.in_memory:
        destination.place = _place(inputs, name, destination)
    return destination


def _place(inputs: Inputs, name: str, destination: Destination) -> Place | None:
    text = destination.given
    if with_provider := PROVIDER.match(text):
        provider, text = with_provider.groups()
        if destination.kind != "sink":
            raise InputError(f"{inputs.label(name)} needs the name of a file, but is '{provider}:…'.")
        uri = QgsDataSourceUri(text)
        if provider in ("ogr", "spatialite") and Path(uri.database()).suffix.lower() in DATABASES:
            return Place(Path(uri.database()), uri.table())  # Save to GeoPackage
        if provider != "ogr":
            return None
        text = uri.database() or text
    if destination.kind == "sink" and "|" in text:
        return table_place(text)
    is_layer = destination.kind != "fileDestination"
    resolve = inputs.tool.parameterAsOutputLayer if is_layer else inputs.tool.parameterAsFileOutput
    return Place(Path(resolve({name: text}, name, inputs.context)))  # with the default extension, if it has none


def reserve(inputs: Inputs, destination: Destination) -> None:
    job, place = inputs.job, destination.place
    if place is None:
        if not destination.in_memory:
            _refuse_input_table(inputs, destination)
    elif destination.remapping is not None:
        job.files.reserve(place.path, place.table, merged)
    elif destination.kind == "sink":
        reserve_table(job, place)
    else:
        job.files.reserve(place.path)
        if destination.kind == "rasterDestination":
            check_raster_destination(place.path)


def _refuse_input_table(inputs: Inputs, destination: Destination) -> None:
    """On a database server. One server goes by many names, so only the database and the table are compared."""

    def identity(text: str) -> tuple[str, ...]:
        uri = QgsDataSourceUri(text)
        return uri.database() or uri.service(), uri.schema() or "public", uri.table()

    target = identity(destination.provider_and_uri()[1])
    if target[-1] and any(identity(layer.source()) == target for layer in inputs.every_layer()):
        raise InputError(f"The output table {target[-1]} is also an input, and would change it. Choose another name.")


def draft_path(destination: Destination) -> Path:
    """A temporary file of the same name, and for a table in the format that loses nothing."""
    place = destination.place or Place(Path("table"))
    table = place.path.stem.replace(":", "_")  # QGIS would take what comes before a colon for a provider
    name = f"{table}.gpkg" if destination.kind == "sink" else place.path.name
    return Path(QgsProcessingUtils.generateTempFilename("draft")).with_name(name)
