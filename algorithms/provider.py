"""The Processing provider: every tool in the group folders, and the shipped models."""

from __future__ import annotations

import pkgutil
import traceback
from collections.abc import Iterator

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import Qgis, QgsApplication, QgsMessageLog, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core.about import PLUGIN_FOLDER, TITLE, version
from ..core.raster.saving import TABLE_FORMATS
from ..core.raster.writing import RASTER_FORMATS
from .readymodel import ReadyModel
from .run import SCHEDULER_SETTING
from .tool import GROUPS, Tool


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "prospectivity"

    def name(self) -> str:
        return TITLE

    def versionInfo(self) -> str:
        return version()

    def svgIconPath(self) -> str:
        return str(PLUGIN_FOLDER / "icons" / "plugin.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return list(RASTER_FORMATS)

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return list(TABLE_FORMATS)

    def load(self) -> bool:
        ProcessingConfig.settingIcons[TITLE] = self.icon()
        setting = Setting(TITLE, SCHEDULER_SETTING, "Dask scheduler address (empty: work on this computer)", "")
        ProcessingConfig.addSetting(setting)
        setting.read()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(SCHEDULER_SETTING)
        ProcessingConfig.settingIcons.pop(TITLE, None)

    def loadAlgorithms(self) -> None:
        for tool in tool_classes():
            self.addAlgorithm(tool())
        if QgsApplication.processingRegistry().providerById(self.id()):
            self._add_models()

    def _add_models(self) -> None:
        for path in sorted((PLUGIN_FOLDER / "algorithms" / "models").glob("*.model3")):
            model = ReadyModel()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)
            else:
                _log(f"Cannot read the model {path}.")


def tool_classes() -> Iterator[type[Tool]]:
    """A module that fails to import costs only its own tool."""
    for group in GROUPS:
        for listed in pkgutil.iter_modules([str(PLUGIN_FOLDER / "algorithms" / group)]):
            try:
                # QGIS watches __import__, and not importlib, for what to forget when the plugin is updated.
                module = __import__(f"{__package__}.{group}.{listed.name}", fromlist=["__name__"])
            except Exception:
                _log(traceback.format_exc())
                continue
            for value in vars(module).values():
                if isinstance(value, type) and value.__module__ == module.__name__ and "ID" in vars(value):
                    yield value


def _log(text: str) -> None:
    QgsMessageLog.logMessage(text, TITLE, Qgis.MessageLevel.Critical)
