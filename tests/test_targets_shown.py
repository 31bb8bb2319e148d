"""Targets as people see them: the report's maps, the atlas and the 'Why here?' panel."""

import itertools
import time
from unittest.mock import Mock

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QMainWindow
from support import CELL, LEFT, TOP, read_raster, read_table, write_deposits, write_raster

from prospectivity.algorithms.atlas import add_atlas
from prospectivity.core.raster.grid import Grid
from prospectivity.core.raster.writing import RasterOutput, Written
from prospectivity.core.report import styles
from prospectivity.core.report.furniture import arrange_labels
from prospectivity.core.report.plots import draw_map
from prospectivity.core.wording import number, quantity
from prospectivity.plugin import Plugin


def test_crowded_labels_keep_clear_of_each_other_and_of_the_frame():
    places, sizes = np.random.default_rng(0).normal([280, 100], 15, (25, 2)), np.tile([16, 12], (25, 1))
    centres = arrange_labels(places, sizes, np.array([300, 200]))
    placed = centres[~np.isnan(centres[:, 0])]
    assert len(placed) == 25
    assert ((placed > [8, 6]) & (placed < [292, 194])).all()
    assert all((abs(first - second) >= [16, 12]).any() for first, second in itertools.combinations(placed, 2))


@pytest.mark.parametrize(
    ("grid", "bar", "share", "north"),
    [
        (Grid(0, 0, 1000, 1000, 100, 100), "20 km", 0.2, 0),
        (Grid(120, -59.5, 0.01, 0.01, 100, 100, "EPSG:4326"), "10 km", 10 / 55.8, 0),
        (Grid(950_000, 50_000, 1000, 1000, 100, 100, "EPSG:3031"), "20 km", 0.2, 270),  # the pole lies to the left
    ],
)
def test_the_scale_bar_and_north_arrow_are_true(grid, bar, share, north):
    written, axes = Written(RasterOutput("", []), grid, np.arange(1e4).reshape(100, 100)), Figure().subplots()
    draw_map(axes, written, styles.prospectivity(written), (np.array([1e7]), np.array([1e7])))
    scale, arrow = axes.texts
    assert (scale.get_text(), np.ptp(axes.lines[1].get_xdata())) == (bar, approx(share, rel=0.01))
    assert axes.get_xlim() == approx(grid.bounds()[::2])
    assert arrow.get_rotation() == approx(north, abs=0.1)


def test_legends_and_values_read_plainly():
    grid, values = Grid(0, 0, 1, 1, 100, 100), np.arange(1e4).reshape(100, 100)
    assert styles.prospectivity(Written(RasterOutput("", []), grid, values * 3e-10)).labels[-1] == "Best 1 %"
    assert styles.prospectivity(Written(RasterOutput("", []), grid, values / 1e4)).labels[-1] == "Best 1 % (from 0.99)"
    assert (
        styles.measurements(Written(RasterOutput("", [], metadata={"unit": "nT"}), grid, values)).labels[0][-2:] == "nT"
    )
    assert (number(3.101e-6), quantity(12_345, "m"), quantity(0.25, "ppm")) == ("3.101 × 10⁻⁶", "12.3 km", "0.25 ppm")


def test_the_atlas_has_a_page_for_each_target(district):
    fit = district.wofe(WEIGHTING="graded")["OUTPUT"]
    path = district.run("targets", INPUT=fit, MAX_TARGETS=3)["OUTPUT"]
    project, file = QgsProject(), str(district.folder / "study.qgz")
    targets, raster = project.addMapLayers([QgsVectorLayer(path, "Targets"), QgsRasterLayer(fit, "Map")])
    add_atlas(project, targets, [raster])
    assert project.write(file)
    assert project.read(file)
    (layout,) = project.layoutManager().layouts()
    atlas = layout.atlas()
    assert atlas.beginRender()
    assert atlas.count() == 3
    for index, row in enumerate(read_table(path)):
        assert atlas.seekTo(index)
        text = " ".join(item.currentText() for item in layout.items() if isinstance(item, QgsLayoutItemLabel))
        for expected in (f"Target {row['rank']}: {row['status']}", row["nearest"], row["drivers"].split("; ")[0]):
            assert expected in text
        assert "[%" not in text
        assert layout.referenceMap().extent().contains(QgsPointXY(row["peak_x"], row["peak_y"]))
        assert layout.referenceMap().sizeWithUnits().height() == approx(170)
    assert not QgsLayoutExporter(layout).renderPageToImage(0, dpi=20).isNull()
    atlas.endRender()


@pytest.fixture
def why_here(qgis):
    """Opens the panel on a map, and gives a function that clicks a cell on a canvas in degrees."""
    window, project = QMainWindow(), QgsProject.instance()
    canvas = QgsMapCanvas(window)
    canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    iface = Mock(mainWindow=lambda: window, mapCanvas=lambda: canvas, activeLayer=lambda: None)
    iface.addDockWidget, iface.removeDockWidget = window.addDockWidget, window.removeDockWidget
    plugin = Plugin(iface)
    plugin.initProcessing = lambda: None  # the provider is loaded already
    plugin.initGui()
    window.show()

    def click(row, column):
        plugin.why_here.trigger()
        panel = plugin.why_here.panel
        to_canvas = QgsCoordinateTransform(
            panel.maps.currentLayer().crs(), canvas.mapSettings().destinationCrs(), project
        )
        panel.ask(to_canvas.transform(QgsPointXY(LEFT + (column + 0.5) * CELL, TOP - (row + 0.5) * CELL)))
        deadline = time.monotonic() + 60
        while panel.answer.headline.text().startswith("Reading") and time.monotonic() < deadline:
            qgis.processEvents()
            time.sleep(0.01)
        assert canvas.mapTool() is panel.tool
        return panel

    yield click
    plugin.unload()
    window.hide()
    project.clear()


def rows_of(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(column) for column in range(3)] for item in items]


def test_a_click_shows_what_explainplaces_gives(district, why_here):
    path = district.wofe(WEIGHTING="graded")["OUTPUT"]
    QgsProject.instance().addMapLayers([QgsRasterLayer(district.survey, "survey"), QgsRasterLayer(path, "Map")])
    cell = np.unravel_index(np.nanargmax(read_raster(path)), district.values.shape)
    points = write_deposits(district.folder / "here.gpkg", [cell[0]], [cell[1]])
    result = district.run("explainplaces", INPUT=path, POINTS=points, TABLE=True)
    (place,), answer = read_table(result["OUTPUT"]), why_here(*cell).answer
    assert answer.headline.text() == f"In the best {number(place['best_pct'], 2)} % of the map"
    expected = [
        [row["layer"], row["value"], f"+{round(row['contribution'], 2):g}"] for row in read_table(result["TABLE"])
    ]
    assert rows_of(answer.reasons) == expected
    assert [row[0] for row in rows_of(answer.similar)] == [each.split(" (")[0] for each in place["similar"].split("; ")]
    assert why_here(500, 500).answer.headline.text() == "The map has no value here"


def test_a_map_without_its_origin_takes_a_model_file(district, why_here):
    fit = district.wofe(MODEL=True)
    bare = write_raster(district.folder / "old.tif", read_raster(fit["OUTPUT"]).astype(np.float32))
    evidence = [QgsRasterLayer(district.survey, "survey"), QgsRasterLayer(district.rocks, "rocks")]
    layer, *_ = QgsProject.instance().addMapLayers([QgsRasterLayer(bare, "Old map"), *evidence])
    why_here(3, 4).maps.setLayer(layer)
    panel = why_here(3, 4)
    assert (rows_of(panel.answer.reasons), panel.model.isVisible()) == ([], True)
    panel.model.setFilePath(district.run("logisticregression", **district.inputs(), MODEL=True)["MODEL"])
    assert "do not give the map" in why_here(3, 4).answer.detail.text()
    panel.model.setFilePath(fit["MODEL"])
    assert {row[0] for row in rows_of(why_here(3, 4).answer.reasons)} == {"survey", "rocks"}
