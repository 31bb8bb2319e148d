"""Writing a run's results. They are staged, and appear only if the whole run succeeds."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.raster.features import Features
from ..core.raster.saving import save_features
from ..core.raster.writing import Written
from ..core.report.styles import Style
from .destinations import Destination, read_destination, reserve
from .layers import file_of
from .loaded import EarlierResults, load_on_completion
from .sinks import appended, layer_to_append_to, write_sink, written_to_server
from .vectorinputs import VectorInputs


class Outputs(VectorInputs):
    def __init__(self, tool: Any, parameters: dict[str, Any], context: Any) -> None:
        super().__init__(tool, parameters, context)
        self.destinations: dict[str, Destination] = {}  # of the outputs that are wanted

    def reserve_outputs(self) -> None:
        for definition in self.tool.destinationParameterDefinitions():
            if destination := read_destination(self, definition):
                self.destinations[definition.name()] = destination
        earlier = EarlierResults(self.context, list(self.destinations.values()))
        self.job.files.held_open, self.job.files.while_committing = earlier.hold, earlier.released
        for destination in self.destinations.values():
            reserve(self, destination)
            if destination.remapping is not None:
                layer_to_append_to(destination)

    def wants(self, name: str) -> bool:
        return name in self.destinations

    def path(self, name: str) -> str:
        """A file's final path. The engine's writers stage it; anything else writes to `staged`."""
        return str(self.destinations[name].place.path)  # type: ignore

    def optional_path(self, name: str) -> str | None:
        return self.path(name) if self.wants(name) else None

    def staged(self, name: str) -> Path:
        return self.job.files.stage(self.path(name))

    def readable(self, output: str | os.PathLike[str]) -> str:
        """The source by which a layer can open an output now, given its name or its path. '' if it is in no file."""
        source = os.fspath(output)
        if destination := self.destinations.get(source):
            if destination.place is None or destination.remapping is not None:
                return ""
            source = destination.result or self.path(source)
        path, bar, options = source.partition("|")
        return f"{self.job.files.pending(path) or path}{bar}{options}"

    def style(self, name: str, written: Written, style: Style) -> None:
        """For when Processing loads the raster and, in a .qml beside it, for when the user does."""
        bands = written.output.bands
        self.style_as(name, style.qml(), bands[0] if len(bands) == 1 else written.output.metadata.get("name", ""))

    def style_as(self, name: str, qml: str, title: str) -> None:
        self.destinations[name].style, self.destinations[name].title = qml, title
        if qml and not self.job.files.stage_style(self.path(name), qml, is_raster=True):
            self.job.info(f"No style was saved beside {self.path(name)}, since another layer has the same name.")

    def write(self, name: str, features: Features, style: str = "") -> None:
        """`style` is QML, for the layer now and whenever its file is opened. Does nothing if the output is skipped."""
        if not self.wants(name):
            return
        destination = self.destinations[name]
        has_map = features.geometry_type and not str(destination.place).lower().endswith(".csv")
        destination.style = style if has_map and destination.remapping is None else ""
        arguments = self.job, self.context, destination, features
        if destination.in_memory:
            write_sink(*arguments)
        elif destination.remapping is not None:
            self.job.files.also(partial(appended, *arguments))
        elif destination.place is None:
            self.job.files.also(partial(written_to_server, *arguments))
        else:
            destination.result = save_features(self.job, features, str(destination.place), style)

    def write_project(self, name: str, project: Any) -> None:
        """A QGIS project whose layers were opened at `readable` sources. It is emptied, to close their files."""
        folder = Path(self.path(name)).resolve().parent

        def point_to_final_place(layer: Any, element: Any, _: Any) -> None:
            file = file_of(layer)
            if file and layer.source().startswith(file):
                final = self.job.files.final(file).resolve()
                path = f"./{os.path.relpath(final, folder)}" if final.anchor == folder.anchor else str(final)
                source = layer.source().replace(file, path.replace(os.sep, "/"), 1)
                element.firstChildElement("datasource").firstChild().setNodeValue(source)

        project.writeMapLayer.connect(point_to_final_place)
        try:
            if not project.write(str(self.staged(name))):
                raise InputError(f"Cannot write {self.path(name)}: {project.error()}")
        finally:
            project.clear()

    def results(self, numbers: Mapping[str, Any]) -> dict[str, Any]:
        """After the commit. Also asks Processing to load the layers that the user wants loaded."""
        results = {name: _python_value(value) for name, value in numbers.items()}
        for name, destination in self.destinations.items():
            if destination.kind != "sink" and Path(self.path(name)).exists():
                destination.result = self.path(name)
            if destination.result:
                results[name] = destination.result
                if destination.project and destination.kind != "fileDestination":
                    load_on_completion(self.context, self.tool.parameterDefinition(name), destination)
        return results


def _python_value(value: Any) -> Any:
    """QGIS silently rejects numpy's scalars. What is undefined becomes NULL."""
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
