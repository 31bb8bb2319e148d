"""The Murchison sample as layers of a project."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from ..core.about import PLUGIN_FOLDER
from ..core.errors import InputError

SAMPLE = PLUGIN_FOLDER / "help" / "sample" / "murchison.gpkg"
# From the top down: the layer, its title and its symbol
SAMPLE_LAYERS = (
    ("gold", "Gold deposits", QgsMarkerSymbol, {"color": "white", "outline_color": "black", "size": "1.4"}),
    ("faults", "Faults", QgsLineSymbol, {"color": "60,60,60,150", "width": "0.15"}),
    ("greenstone", "Greenstone", QgsFillSymbol, {"style": "no", "outline_color": "#2e8b57"}),
    ("study_area", "Study area", QgsFillSymbol, {"style": "no", "outline_color": "#1f2933"}),
)

Files = Mapping[str, Path]  # by title, from the top down


def add_sample(project: QgsProject, sample: Path = SAMPLE) -> None:
    """Adds the sample's layers as a group. An empty project takes their CRS and extent."""
    layers = []
    for name, title, symbol, properties in SAMPLE_LAYERS:
        layers.append(opened(QgsVectorLayer(f"{sample}|layername={name}", title)))
        layers[-1].renderer().setSymbol(symbol.createSimple(properties))
    if not project.count():  # before the first layer, or QGIS asks for a datum transformation
        project.setCrs(layers[-1].crs())
        project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(layers[-1].extent(), layers[-1].crs()))
    group = project.layerTreeRoot().addGroup("Murchison sample")
    for layer in layers:
        group.addLayer(project.addMapLayer(layer, False))


def add_files(project: QgsProject, heading: str, files: Files) -> None:
    """As a group in which the first one shows. Rasters bring their own styles."""
    group = project.layerTreeRoot().addGroup(heading)
    for title, file in files.items():
        group.addLayer(project.addMapLayer(opened(QgsRasterLayer(str(file), title)), False))
    for node in group.children()[1:]:
        node.setItemVisibilityChecked(False)
        node.setExpanded(False)


def opened(layer: Any) -> Any:
    if not layer.isValid():
        raise InputError(f"Cannot open {layer.source()}. It may be missing or damaged.")
    return layer
