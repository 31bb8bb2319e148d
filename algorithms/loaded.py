"""Results in the project: loading new ones styled, and letting go of earlier ones while their files are replaced."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable

from qgis.core import (
    QgsApplication,
    QgsDataProvider,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot
from qgis.PyQt.QtXml import QDomDocument

from ..core.errors import InputError
from ..core.raster.sources import DATABASES, is_database
from ..core.raster.staging import Place
from .destinations import Destination
from .layers import file_of

PATIENCE = 30  # seconds, for QGIS's window to answer

_post_processors: list[Any] = []  # QGIS owns them, but loses their Python half without a reference


def apply_style(layer: Any, qml: str) -> None:
    document = QDomDocument()
    document.setContent(qml)
    layer.importNamedStyle(document)
    layer.triggerRepaint()


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Processing's loader ignores the style that is saved with a file."""

    def __init__(self, qml: str) -> None:
        super().__init__()
        self.qml = qml

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        apply_style(layer, self.qml)


def load_on_completion(context: Any, definition: Any, destination: Destination) -> None:
    name, label = definition.name(), definition.description()
    title = destination.layer_name
    if title in ("", label, name, name.partition(":")[2]):  # a model would call it OUTPUT or TABLE
        title = destination.title or label
    hints = QgsProcessingUtils.LayerHint
    hint = hints.Vector if destination.kind == "sink" else hints.Raster
    details = QgsProcessingContext.LayerDetails(title, destination.project, name, hint)
    # From QGIS 3.32, features then lie over the main result, and that over the others.
    details.layerSortKey = 2 if destination.kind == "sink" else int(name.endswith("OUTPUT"))
    context.addLayerToLoadOnCompletion(destination.result, details)
    if destination.style:
        _post_processors.append(_Styler(destination.style))
        context.layerToLoadOnCompletionDetails(destination.result).setPostProcessor(_post_processors[-1])


class EarlierResults:
    """The project's layers that a run is about to replace. Windows can't replace a file that a layer holds open."""

    def __init__(self, context: Any, destinations: Sequence[Destination]) -> None:
        project = context.project() or QgsProject.instance()
        tables = [destination.place for destination in destinations if destination.kind == "sink"]
        self._databases = {str(place.path) for place in tables if place and is_database(place.path)}
        self._layers = [
            (layer, destination)
            for destination in destinations
            if destination.place and destination.place.path.exists()
            for layer in project.mapLayers().values()
            if _shows(layer, destination)
        ]
        for layer, destination in self._layers:
            if layer.isEditable():
                raise InputError(
                    f"The output {destination.place} is the layer '{layer.name()}', which is being edited. "
                    "Stop editing it, or choose another name."
                )

    def hold(self, path: Path) -> bool:
        return any(destination.place.is_in(path) for _, destination in self._layers)  # type: ignore

    @contextmanager
    def released(self) -> Iterator[None]:
        """Afterwards the layers show the new results, or after a failure the old ones."""
        # QGIS shares one handle among a GeoPackage's layers, and that knows no new table until one of them reloads.
        watchers = [QgsVectorLayer(path, "", "ogr", QgsVectorLayer.LayerOptions(False)) for path in self._databases]
        released = in_main_thread(self._release) if self._layers else []
        replaced = False
        try:
            yield
            replaced = True
        finally:
            while watchers:
                watchers.pop().reload()
            if released:
                in_main_thread(lambda: [layer.reopen(replaced) for layer in released])

    def _release(self) -> list[_Released]:
        return [_Released(layer, destination) for layer, destination in self._layers if not sip.isdeleted(layer)]


def _shows(layer: Any, destination: Destination) -> bool:
    place: Any = destination.place
    if not file_of(layer) or not place.is_in(Path(file_of(layer))):
        return False
    if destination.kind != "sink" or place.path.suffix.lower() not in DATABASES:
        return True
    table = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("layerName")
    return Place(place.path, place.table or place.path.stem).overlaps(Place(place.path, table or ""))


class _Released:
    def __init__(self, layer: Any, destination: Destination) -> None:
        self.layer, self.destination = layer, destination
        self.source, self.style = layer.source(), QDomDocument()
        layer.exportNamedStyle(self.style)
        self._open("")

    def reopen(self, replaced: bool) -> None:
        if not sip.isdeleted(self.layer):
            self._open(self.source)
            # The legend of a result holds its figures, so the old one would mislead.
            apply_style(self.layer, (replaced and self.destination.style) or self.style.toString())

    def _open(self, source: str) -> None:
        layer = self.layer
        layer.setDataSource(source, layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions())


class _Errand(QObject):
    """Qt runs the slot in the thread that the object lives in: at once, if that is the caller's."""

    asked = pyqtSignal()

    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__()
        self.work = work
        self.outcome: Future[Any] = Future()
        self.moveToThread(QgsApplication.instance().thread())
        self.asked.connect(self.run)

    @pyqtSlot()
    def run(self) -> None:
        if self.outcome.set_running_or_notify_cancel():
            try:
                self.outcome.set_result(self.work())
            except Exception as error:
                self.outcome.set_exception(error)


def in_main_thread(work: Callable[[], Any]) -> Any:
    """Runs go on in the background, but only the main thread may change the project's layers."""
    errand = _Errand(work)
    errand.asked.emit()
    wait([errand.outcome], PATIENCE)
    if errand.outcome.cancel():
        raise InputError("QGIS is too busy to let go of the earlier result. Remove its layer or choose another name.")
    return errand.outcome.result()
