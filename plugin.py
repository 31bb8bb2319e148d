"""Adds the Processing provider to QGIS and takes it away again."""

from __future__ import annotations

from qgis.core import QgsApplication, QgsProcessingProvider


class Plugin:
    def __init__(self) -> None:
        self.provider: QgsProcessingProvider | None = None

    def initProcessing(self) -> None:
        from .algorithms.provider import Provider

        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.refreshAlgorithms()  # the shipped models can find their tools only now

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
