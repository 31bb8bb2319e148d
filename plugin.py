"""Adds the Processing provider and the 'Why here?' button to QGIS, and takes them away again."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication, QgsProcessingProvider


class Plugin:
    def __init__(self, iface: Any = None) -> None:
        self.iface = iface
        self.why_here: Any = None
        self.provider: QgsProcessingProvider | None = None

    def initProcessing(self) -> None:
        from .algorithms.provider import Provider

        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.refreshAlgorithms()  # the shipped models can find their tools only now

    def initGui(self) -> None:
        self.initProcessing()
        if self.iface is not None:
            from .algorithms.gui.action import WhyHereAction

            self.why_here = WhyHereAction(self.iface)

    def unload(self) -> None:
        if self.why_here is not None:
            self.why_here.remove()
            self.why_here = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
