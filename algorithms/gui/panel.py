"""The 'Why here?' panel, and the map tool that asks it."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsApplication, QgsMapLayerProxyModel, QgsPointXY, QgsProject
from qgis.gui import QgsDockWidget, QgsFileWidget, QgsMapLayerComboBox, QgsMapToolEmitPoint, QgsVertexMarker
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QFormLayout, QVBoxLayout, QWidget

from ...core.errors import InputError
from ...core.raster.crs import transform_points
from ...core.tasks.targets.places import Guide
from ..layers import file_of, wkt_of
from ..parameters import JSON_FILES
from .answer import DATA, Answer, plain_label
from .preparing import Preparation, records_origin

NO_ORIGIN = "For its reasons, make it again, or add its evidence to the project and choose its model file."


class WhyHerePanel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("Why here?", iface.mainWindow())
        self.setObjectName("prospectivityWhyHerePanel")
        self.iface, self.canvas = iface, iface.mapCanvas()
        self.tool = QgsMapToolEmitPoint(self.canvas)
        self.marker = QgsVertexMarker(self.canvas)
        self.marker.setColor(QColor("#00d26a"))  # like no colour of the map
        self.marker.setIconSize(14)
        self.marker.setPenWidth(3)
        self.marker.hide()
        self.guide: Guide | None = None
        self._preparation: Preparation | None = None
        self._prepared_for: Any = None
        self._asked: tuple[float, float, str] | None = None  # x, y and their CRS

        self.maps, self.deposits, self.model = QgsMapLayerComboBox(), QgsMapLayerComboBox(), QgsFileWidget()
        self._lay_out()
        self.tool.canvasClicked.connect(self.ask)
        self.maps.layerChanged.connect(self._choose_map)
        self.deposits.layerChanged.connect(self.refresh)
        self.model.fileChanged.connect(self.refresh)
        self.answer.similar.itemDoubleClicked.connect(self._go_to)
        self.closed.connect(self._stop)

    def _lay_out(self) -> None:
        kinds = QgsMapLayerProxyModel.Filter
        with warnings.catch_warnings():  # QGIS 3.34 wants the same filters under a name that 3.22 lacks
            warnings.simplefilter("ignore", DeprecationWarning)
            self.maps.setFilters(kinds.RasterLayer)
            self.deposits.setFilters(kinds.PointLayer | kinds.PolygonLayer)
        self.deposits.setAllowEmptyLayer(True, "Those that the map was made with")
        self.deposits.setCurrentIndex(0)
        self.model.setFilter(JSON_FILES)
        self.answer, self.notice, self._model_label = Answer(), plain_label(), plain_label("Model file")
        choices = QFormLayout()
        choices.addRow("Map", self.maps)
        choices.addRow("Deposits", self.deposits)
        choices.addRow(self._model_label, self.model)
        self.setWidget(QWidget())
        self.widget().setMinimumWidth(68 * self.fontMetrics().averageCharWidth())
        layout = QVBoxLayout(self.widget())
        layout.addLayout(choices)
        layout.addWidget(self.notice)
        layout.addWidget(self.answer)
        self._notify("")

    def start(self) -> None:
        """On the active layer if that is a map of ours, or else on the one that shows on top."""
        layers = [self.iface.activeLayer(), *self.canvas.layers(), *QgsProject.instance().mapLayers().values()]
        if (ours := next(filter(records_origin, layers), None)) is not None:
            self.maps.setLayer(ours)
        self.setUserVisible(True)
        self.canvas.setMapTool(self.tool)
        self.refresh()

    def ask(self, point: QgsPointXY, *_: Any) -> None:
        """A point in the canvas's CRS. If the map is still being read, the answer follows."""
        self._asked = point.x(), point.y(), wkt_of(self.canvas.mapSettings().destinationCrs())
        self.marker.setCenter(point)
        self.marker.show()
        self.refresh()

    def refresh(self, *_: Any) -> None:
        if not self.isVisible():
            return
        layer = self.maps.currentLayer()
        choices = self._choices(layer)
        if choices != self._prepared_for:
            self._forget()
            self._prepared_for = choices
            self._prepare(layer)
        elif self.guide is not None:
            self._reply(self.guide)

    def _choices(self, layer: Any) -> Any:
        """All that the answers depend on. A map may be made again under the same name."""
        if layer is None:
            return ()
        file, deposits = Path(file_of(layer)), self.deposits.currentLayer()
        chosen = None if deposits is None else (deposits.id(), deposits.subsetString(), deposits.featureCount())
        return layer.id(), layer.crs(), file, file.is_file() and file.stat().st_mtime_ns, chosen, self.model.filePath()

    def _choose_map(self) -> None:
        self.model.setFilePath("")
        self.refresh()

    def _prepare(self, layer: Any) -> None:
        self._notify("")
        if layer is None:
            self.answer.say("There is no map yet", "Make one with 'Find targets' in the Processing toolbox.")
            return
        others = [other for other in QgsProject.instance().mapLayers().values() if other is not layer]
        try:
            self._preparation = Preparation(layer, self.deposits.currentLayer(), self.model.filePath(), others)
        except InputError as error:
            self.answer.say("This map cannot be explained", str(error))
            return
        self.answer.say("Reading the map…")
        self._preparation.taskCompleted.connect(self._prepared)
        self._preparation.taskTerminated.connect(self._prepared)
        QgsApplication.taskManager().addTask(self._preparation)

    def _prepared(self) -> None:
        done, self._preparation = self._preparation, None
        if done is None or done.guide is None:
            self._prepared_for = None  # so that the next click tries again
            self.answer.say("This map cannot be explained", (done and done.problem) or "Cancelled.")
            return
        self.guide = done.guide
        if done.guide.known.explainer is None:
            self._notify(f"{done.guide.known.unexplained} {NO_ORIGIN}", asks_for_model=True)
        else:
            self._notify(" ".join(done.job.warnings))
        self._reply(done.guide)

    def _reply(self, guide: Guide) -> None:
        if self._asked is None:
            self.answer.say("Click anywhere on the map")
            return
        x, y, crs = self._asked
        try:
            (place,) = guide.at(guide.grid.wrapped(transform_points(np.array([[x, y]]), crs, guide.grid.crs)))
        except InputError as error:
            self.answer.say("This place cannot be explained", str(error))
        else:
            self.answer.show_place(place, guide.known.explainer.meaning if guide.known.explainer else "")

    def _notify(self, text: str, asks_for_model: bool = False) -> None:
        self.notice.setText(text)
        self.notice.setVisible(bool(text))
        for widget in (self._model_label, self.model):
            widget.setVisible(asks_for_model or bool(self.model.filePath()))

    def _go_to(self, item: Any) -> None:
        point = self.canvas.mapSettings().layerToMapCoordinates(
            self.maps.currentLayer(), QgsPointXY(*item.data(0, DATA))
        )
        self.canvas.setCenter(point)
        self.canvas.refresh()
        self.ask(point)

    def _forget(self) -> None:
        task, self._preparation, self.guide, self._prepared_for = self._preparation, None, None, None
        if task is not None and not sip.isdeleted(task):
            task.taskCompleted.disconnect(self._prepared)
            task.taskTerminated.disconnect(self._prepared)
            task.cancel()

    def _stop(self) -> None:
        self._forget()
        self._asked = None
        self.marker.hide()
        self.canvas.unsetMapTool(self.tool)

    def dispose(self) -> None:
        self._stop()
        self.canvas.scene().removeItem(self.marker)
        self.tool.deleteLater()
