"""A shipped .model3 model, with a title in the toolbox and a Help button that opens the manual."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm

from .manual import page_url

# A model's own name is its id. By that: its title and its page.
MODELS = {
    "assay_anomalies": ("Assays to anomaly polygons", "workflows"),
    "aster_alteration": ("Alteration from an ASTER image", "workflows"),
    "epithermal_network": ("Epithermal belief network", "networks"),
    "geochemistry_mwofe": ("Geochemistry to modified weights", "workflows"),
    "greenstone_network": ("Greenstone belief network", "networks"),
    "structure_wofe_regression": ("Structure to weights and regression", "workflows"),
}


class ReadyModel(QgsProcessingModelAlgorithm):
    def displayName(self) -> str:
        return self._listing()[0]

    def page(self) -> str:
        return self._listing()[1]

    def helpUrl(self) -> str:
        return page_url(self.page())

    def createInstance(self) -> ReadyModel:
        """QGIS's own copy would be a plain model."""
        copy = ReadyModel()
        copy.loadVariant(self.toVariant())
        copy.setProvider(self.provider())
        copy.setSourceFilePath(self.sourceFilePath())
        return copy

    def _listing(self) -> tuple[str, str]:
        """A model that the user saved into the plugin's folder is not listed."""
        return MODELS.get(self.name(), (self.name(), "index"))
