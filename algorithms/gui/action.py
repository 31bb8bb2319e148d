"""The 'Why here?' button. All else waits for its first use, so that QGIS starts quickly."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ...core.about import PLUGIN_FOLDER, TITLE


class WhyHereAction(QAction):
    def __init__(self, iface: Any) -> None:
        super().__init__(QIcon(str(PLUGIN_FOLDER / "icons" / "explainplaces.svg")), "Why here?", iface.mainWindow())
        self.iface = iface
        self.panel: Any = None
        self.setObjectName("prospectivityWhyHere")
        self.setToolTip("Why here? Click a prospectivity map to see what makes its score.")
        self.setCheckable(True)
        self.triggered.connect(self._choose)
        iface.addToolBarIcon(self)
        iface.addPluginToMenu(TITLE, self)

    def _choose(self) -> None:
        if self.panel is None:
            from .panel import WhyHerePanel

            self.panel = WhyHerePanel(self.iface)
            self.panel.tool.setAction(self)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel)
        self.setChecked(True)  # like QGIS's own tools, it stays on until another is chosen
        self.panel.start()

    def remove(self) -> None:
        if self.panel is not None:
            self.panel.dispose()
            self.iface.removeDockWidget(self.panel)
            self.panel.deleteLater()
        self.iface.removeToolBarIcon(self)
        self.iface.removePluginMenu(TITLE, self)
        self.deleteLater()
