"""A print layout with a page for each target."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsCentroidFillSymbolLayer,
    QgsFillSymbol,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLegendStyle,
    QgsMapLayerLegendUtils,
    QgsMarkerSymbol,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsScaleBarSettings,
    QgsSimpleLegendNode,
    QgsTextFormat,
    QgsUnitTypes,
)
from qgis.PyQt.QtGui import QColor

NAME = "Targets atlas"
NORTH_ARROW = ":/images/north_arrows/layout_default_north_arrow.svg"
SURROUNDINGS = 1.2  # how much larger than its target a map is, as a share

# QGIS's expressions. `||` gives NULL, and so leaves a line out, if a value is NULL.
TITLE = "[% 'Target ' || rank || coalesce(': ' || status, '') %]"
FACTS = """[% concat(
    format_number(area_km2, if(area_km2 < 1, 3, if(area_km2 < 100, 1, 0))) || ' km². Its peak is in the best '
        || format_number(max(best_pct, 0.01), if(best_pct < 1, 2, 1)) || ' % of the ground.\\n',
    'Best cell: ' || round(peak_x, {decimals}) || ', ' || round(peak_y, {decimals}) || '\\n',
    if(deposits > 0, 'Known deposits inside: ' || deposits || ', nearest its peak ' || nearest,
        'Nearest known deposit: ' || nearest || ', ' || format_number(nearest_m / 1000, 2) || ' km away') || '\\n',
    'Stays a target in ' || round(100 * stability) || ' % of the tests without some camps.\\n',
    '\\nStrongest evidence:\\n' || replace(drivers, '); ', ')\\n')
) %]"""


def add_atlas(project: QgsProject, targets: Any, layers: Sequence[Any] = ()) -> QgsPrintLayout:
    """`layers` lie under the layer of `targets`, from the top down: by default those that show."""
    layers = [layer for layer in layers or project.layerTreeRoot().checkedLayers() if layer is not targets]
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName(NAME)
    layout.pageCollection().page(0).setPageSize("A4", QgsLayoutItemPage.Orientation.Portrait)

    atlas = layout.atlas()
    atlas.setCoverageLayer(targets)
    atlas.setEnabled(True)
    atlas.setSortFeatures(True)
    atlas.setSortExpression("rank")
    atlas.setPageNameExpression("'Target ' || rank")
    atlas.setFilenameExpression("'target_' || rank")

    close_up = _add_map(layout, [targets, *layers], (12, 24, 186, 170))
    close_up.setAtlasDriven(True)
    close_up.setAtlasScalingMode(QgsLayoutItemMap.AtlasScalingMode.Auto)
    close_up.setAtlasMargin(SURROUNDINGS)
    layout.setReferenceMap(close_up)
    rasters = [layer for layer in layers if isinstance(layer, QgsRasterLayer)]
    locator = _add_map(layout, rasters[:1] or layers or [targets], (140, 198, 58, 44))
    locator.overview().setLinkedMap(close_up)
    star = QgsCentroidFillSymbolLayer()  # the close-up's frame would often be too small to see
    star.setSubSymbol(QgsMarkerSymbol.createSimple({"name": "star", "color": "white", "size": "5"}))
    frame = QgsFillSymbol()
    frame.changeSymbolLayer(0, star)  # the constructor would not take it over from Python, and QGIS would crash
    locator.overview().setFrameSymbol(frame)

    _add_label(layout, TITLE, 18, (12, 11, 186, 11))
    _add_label(layout, FACTS.format(decimals=5 if targets.crs().isGeographic() else 0), 10, (12, 198, 124, 46))
    _add_scale_and_north(layout, close_up)
    _add_legend(layout, close_up, [targets, *layers])
    project.layoutManager().addLayout(layout)
    return layout


def _placed(layout: QgsPrintLayout, item: Any, place: Sequence[float]) -> Any:
    """Left, top, width and height, in millimetres."""
    layout.addLayoutItem(item)
    item.attemptMove(QgsLayoutPoint(*place[:2]))
    item.attemptResize(QgsLayoutSize(*place[2:]))
    return item


def _text_format(points: float) -> QgsTextFormat:
    text_format = QgsTextFormat()
    text_format.setSize(points)
    return text_format


def _add_map(layout: QgsPrintLayout, layers: Sequence[Any], place: Sequence[float]) -> QgsLayoutItemMap:
    item = QgsLayoutItemMap(layout)
    item.setLayers(list(layers))
    item.setKeepLayerSet(True)
    item.setCrs(layers[0].crs())
    extent = layers[0].extent()
    # QGIS 3.22 keeps a map's shape only if its extent has that shape from the start.
    width = max(extent.width(), extent.height() * place[2] / place[3]) or 1
    _placed(layout, item, place).setExtent(
        QgsRectangle.fromCenterAndSize(extent.center(), width, width * place[3] / place[2])
    )
    item.setFrameEnabled(True)
    return item


def _add_label(layout: QgsPrintLayout, text: str, points: float, place: Sequence[float]) -> None:
    label = _placed(layout, QgsLayoutItemLabel(layout), place)
    label.setText(text)
    if hasattr(label, "setTextFormat"):  # from QGIS 3.24
        label.setTextFormat(_text_format(points))
    else:
        label.setFont(_text_format(points).toQFont())


def _add_scale_and_north(layout: QgsPrintLayout, close_up: QgsLayoutItemMap) -> None:
    scale, north = QgsLayoutItemScaleBar(layout), QgsLayoutItemPicture(layout)
    scale.setLinkedMap(close_up)
    scale.setUnits(QgsUnitTypes.DistanceUnit.DistanceKilometers)
    scale.setUnitLabel("km")
    scale.setNumberOfSegments(2)
    scale.setSegmentSizeMode(QgsScaleBarSettings.SegmentSizeMode.SegmentSizeFitWidth)
    scale.setMinimumBarWidth(25)
    scale.setMaximumBarWidth(60)
    scale.setHeight(1.5)
    scale.setTextFormat(_text_format(9))
    north.setPicturePath(NORTH_ARROW)
    north.setLinkedMap(close_up)
    north.setNorthMode(QgsLayoutItemPicture.NorthMode.TrueNorth)
    for item, place in ((scale, (14, 182, 40, 10)), (north, (186, 26, 10, 13))):
        _placed(layout, item, place)
        item.setBackgroundEnabled(True)
        item.setBackgroundColor(QColor(255, 255, 255, 200))


def _add_legend(layout: QgsPrintLayout, close_up: QgsLayoutItemMap, layers: Sequence[Any]) -> None:
    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(close_up)
    legend.setAutoUpdateModel(False)
    entries = legend.model().rootGroup()
    entries.removeAllChildren()
    for layer in layers:
        entry = entries.addLayer(layer)
        # A raster's legend opens with a line such as 'Band 1 (Gray)'.
        nodes = legend.model().layerLegendNodes(entry)
        if len(nodes) > 1 and isinstance(nodes[0], QgsSimpleLegendNode):
            QgsMapLayerLegendUtils.setLegendNodeOrder(entry, list(range(len(nodes) - 1, 0, -1)))
            legend.model().refreshLayerLegend(entry)
    legend.setColumnCount(4)
    legend.setSplitLayer(True)
    legend.setColumnSpace(8)
    legend.setSymbolHeight(3)
    for part in (QgsLegendStyle.Style.Subgroup, QgsLegendStyle.Style.SymbolLabel):
        style = legend.rstyle(part)
        if hasattr(style, "setTextFormat"):  # from QGIS 3.30
            style.setTextFormat(_text_format(8))
        else:
            style.setFont(_text_format(8).toQFont())
    _placed(layout, legend, (10, 246, 186, 40))
