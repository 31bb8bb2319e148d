"""A QGIS project of the Murchison sample, styled, with any results made from it."""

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

from ..core.errors import InputError
from .about import PLUGIN_FOLDER
from .validate.targets import STYLE as TARGET_STYLE

SAMPLE = PLUGIN_FOLDER / "help" / "sample" / "murchison.gpkg"
# From the top down: the layer, its title and its symbol
SAMPLE_LAYERS = (
    ("gold", "Gold deposits", QgsMarkerSymbol, {"color": "white", "outline_color": "black", "size": "1.4"}),
    ("faults", "Faults", QgsLineSymbol, {"color": "60,60,60,150", "width": "0.15"}),
    ("greenstone", "Greenstone", QgsFillSymbol, {"style": "no", "outline_color": "#2e8b57"}),
    ("study_area", "Study area", QgsFillSymbol, {"style": "no", "outline_color": "#1f2933"}),
)

Files = Mapping[str, Path]  # by title, from the top down


def add_sample(project: QgsProject) -> None:
    """Adds the sample's layers as a group, and gives the project their CRS and extent."""
    group = project.layerTreeRoot().addGroup("Murchison sample")
    for name, title, symbol, properties in SAMPLE_LAYERS:
        layer = _add(project, group, QgsVectorLayer(f"{SAMPLE}|layername={name}", title))
        layer.renderer().setSymbol(symbol.createSimple(properties))
    project.setCrs(layer.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(layer.extent(), layer.crs()))


def write_project(
    path: Path, rasters: Files | None = None, tables: Files | None = None, targets: Path | None = None
) -> None:
    """Targets lie over the sample, and that over the rasters, which bring their own styles. The first one shows."""
    project = QgsProject()
    root = project.layerTreeRoot()
    if targets:
        _add(project, root, QgsVectorLayer(str(targets), "Targets")).loadNamedStyle(TARGET_STYLE)
    add_sample(project)
    for heading, files, kind in (("Maps", rasters, QgsRasterLayer), ("Tables", tables, QgsVectorLayer)):
        if files:
            group = root.addGroup(heading)
            for title, file in files.items():
                _add(project, group, kind(str(file), title))
            for node in group.children()[1:]:
                node.setItemVisibilityChecked(False)
                node.setExpanded(False)
    if not project.write(str(path)):
        raise InputError(f"Cannot write {path}: {project.error()}")


def _add(project: QgsProject, group: Any, layer: Any) -> Any:
    if not layer.isValid():
        raise InputError(f"Cannot open {layer.source()}. It may be missing or damaged.")
    project.addMapLayer(layer, False)
    group.addLayer(layer)
    return layer
