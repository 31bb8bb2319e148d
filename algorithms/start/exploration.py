"""The results of Find targets as a grouped, styled project with an atlas."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from ...core.raster.features import Features
from ...core.raster.saving import save_features
from ...core.raster.writing import RasterOutput, Written
from ...core.report import styles
from ...core.tasks.find.findtargets import Exploration
from ..atlas import add_atlas
from ..loaded import apply_style, in_main_thread
from ..project import opened
from ..run import Run

DEPOSIT_SYMBOL = {"color": "white", "outline_color": "black", "size": "1.4"}
# For points, lines and polygons that bring no classes of their own
PLAIN_SYMBOLS = (
    (QgsMarkerSymbol, {"color": "#555555", "outline_style": "no", "size": "0.7"}),
    (QgsLineSymbol, {"color": "60,60,60,170", "width": "0.15"}),
    (QgsFillSymbol, {"style": "no", "outline_color": "#2e8b57"}),
)


def write_exploration(
    run: Run, result: Exploration, deposits: Features, target_style: str, renderers: Mapping[str, Any]
) -> None:
    """The vector layers are copied beside the project, so that it opens whole whatever they came from."""
    path = Path(run.path("PROJECT"))
    copies = run.job.files.unused(path.with_name(f"{path.stem}_layers.gpkg"))

    def copied(features: Features, table: str) -> str:
        return run.readable(save_features(run.job, features, f"{copies}|layername={table}"))

    sources = [copied(layer.features, f"layer_{number}") for number, layer in enumerate(result.layers, 1)]
    targets_source, deposits_source = copied(result.targets.features, "targets"), copied(deposits, "deposits")

    def build() -> None:
        project = QgsProject()
        prospectivity = _raster(run.readable("OUTPUT"), "Prospectivity", styles.prospectivity(result.map.raster), 1)
        project.setCrs(prospectivity.crs())
        project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(prospectivity.extent(), prospectivity.crs()))
        targets = opened(QgsVectorLayer(targets_source, "Targets"))
        apply_style(targets, target_style)
        known = opened(QgsVectorLayer(deposits_source, deposits.name))
        if known.geometryType() == targets.geometryType():
            known.renderer().setSymbol(QgsFillSymbol.createSimple(DEPOSIT_SYMBOL))
        else:
            known.renderer().setSymbol(QgsMarkerSymbol.createSimple(DEPOSIT_SYMBOL))
        given = [_vector(source, layer, renderers) for source, layer in zip(sources, result.layers)]
        lines = [layer for layer, raw in zip(given, result.layers) if raw.shapes.dimensions.max() == 1]

        _add_group(project, "Targets", [targets, known], [targets, known])
        _add_group(project, "Your layers", given, lines)
        _add_group(project, "Map", [prospectivity], [prospectivity])
        _add_group(project, "Evidence", _evidence(run.readable(result.stack), result), [])
        add_atlas(project, targets, [known, *lines, prospectivity])
        run.write_project("PROJECT", project)

    in_main_thread(build)  # a layout is a widget's scene


def stack_style(result: Exploration, band: int) -> styles.Style:
    """From the study's sample, since a raster's preview shows only its first band."""
    study = result.fit.study
    name = result.stack.raster.output.bands[band - 1]
    index = study.stack.names.index(name)
    layer, sample = study.stack.layers[index], study.survey.sample.batch.layers[index].floats()
    classes = study.survey.layers[index].classes
    names = {} if classes is None else dict(zip(classes.values.tolist(), classes.labels()))
    written = Written(RasterOutput("", [name], np.float32, names, {"unit": layer.band.unit}), study.stack.grid, sample)
    return styles.classes(written) if names else styles.measurements(written)


def _evidence(source: str, result: Exploration) -> list[Any]:
    names = result.stack.raster.output.bands
    return [_raster(source, name, stack_style(result, band), band) for band, name in enumerate(names, 1)]


def _raster(source: str, name: str, style: styles.Style, band: int) -> Any:
    options = QgsRasterLayer.LayerOptions(False)  # the default style would read the whole raster for its range
    layer = opened(QgsRasterLayer(source, name, "gdal", options))
    apply_style(layer, style.qml().replace('band="1"', f'band="{band}"', 1))
    return layer


def _vector(source: str, raw: Any, renderers: Mapping[str, Any]) -> Any:
    layer = opened(QgsVectorLayer(source, raw.features.name))
    if raw.features.name in renderers:
        layer.setRenderer(renderers[raw.features.name].clone())
    elif layer.renderer() is not None:
        symbol, properties = PLAIN_SYMBOLS[raw.shapes.dimensions.max()]
        layer.renderer().setSymbol(symbol.createSimple(properties))
    return layer


def _add_group(project: QgsProject, title: str, layers: list[Any], shown: list[Any]) -> None:
    if layers:
        group = project.layerTreeRoot().addGroup(title)
        group.setExpanded(bool(shown))
        for layer in layers:
            node = group.addLayer(project.addMapLayer(layer, False))
            node.setItemVisibilityChecked(layer in shown)
            node.setExpanded(layer in shown)
