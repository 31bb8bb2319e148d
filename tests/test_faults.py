"""Whatever goes wrong, the message names the cause and nothing is lost."""

import importlib
import os
import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback, QgsRasterLayer
from support import PLUGINS, box, profile_with, read_raster, read_table, read_text, write_features

from prospectivity.core.errors import MissingLibrary
from prospectivity.core.raster.grid import Grid
from prospectivity.core.raster.job import Job
from prospectivity.core.raster.staging import PREFIX

EARLIER = b"an earlier result"


@pytest.fixture
def earlier(tmp_path):
    """A file in the way of the run's output, which must survive."""

    def place(name):
        placed.append(tmp_path / name)
        placed[-1].write_bytes(EARLIER)
        return placed[-1]

    placed = []
    yield place
    assert [path.read_bytes() for path in placed] == [EARLIER] * len(placed)


@pytest.mark.parametrize("options", [[], ["COMPRESS=DEFLATE", "TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16"]])
def test_truncated_raster(district, earlier, options):
    path = district.folder / "cut.tif"
    gdal.Translate(str(path), district.survey, creationOptions=options).FlushCache()
    os.truncate(path, path.stat().st_size // 2)
    inputs = district.inputs(CONTINUOUS=[path], OUTPUT=earlier("map.tif"))
    district.run.fails("cut.tif, which may be damaged or incomplete", "weightsofevidence", **inputs)


def test_a_layer_that_fails_to_load_is_never_skipped(district):
    inputs = district.inputs(CONTINUOUS=[district.survey, district.folder / "typo.tif"])
    district.run.fails("typo.tif|CONTINUOUS", "weightsofevidence", **inputs)


@pytest.mark.parametrize(
    ("output", "name", "room"),
    [("OUTPUT", "a.tif", 3000), ("TABLE", "a.csv", 9000), ("TABLE", "a.gpkg", 70_000), ("REPORT", "a.html", 30_000)],
)
def test_full_disk(district, earlier, output, name, room):
    weighting = "graded" if output == "OUTPUT" else "classic"
    inputs = district.inputs(**{output: earlier(name)}, WEIGHTING=weighting)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        district.run.fails("Cannot write|Could not create|write a file", "weightsofevidence", **inputs)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_unwritable_folder_is_found_before_the_work(district, earlier):
    district.run.fails(
        "Cannot write to the folder", "weightsofevidence", **district.inputs(STD=earlier("file") / "std.tif")
    )
    assert "The grid has" not in district.run.log


@pytest.mark.parametrize("at", [1, 40, 80, 95])
def test_cancel(district, earlier, small_tiles, at):
    small_tiles()
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda progress: progress >= at and feedback.cancel())
    inputs = district.inputs(OUTPUT=earlier("map.tif"), TABLE=earlier("table.csv"), STD=True, REPORT=True)
    district.run.fails("Cancelled", "weightsofevidence", feedback=feedback, **inputs)
    assert feedback.progress() < at + 3


def test_kill_midway_keeps_the_earlier_result_and_a_later_run_sweeps_up(run, murchison, earlier, tmp_path):
    arguments = [f"AREA={murchison['study_area']}", "CELL_SIZE=10", f"OUTPUT={earlier('grid.tif')}"]
    command = ["qgis_process", "run", "prospectivity:studygrid", "--", *arguments]
    with subprocess.Popen(command, env=profile_with(PLUGINS), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob(f"{PREFIX}*/grid.tif")):
            time.sleep(0.02)
        process.kill()
    (leftover,) = tmp_path.glob(f"{PREFIX}*")
    run("studygrid", AREA=murchison["study_area"], CELL_SIZE=5000)
    assert leftover.exists()  # for all that a run can tell, it is another's work in progress
    for path in (*leftover.iterdir(), leftover):
        os.utime(path, (0, 0))
    run("studygrid", AREA=murchison["study_area"], CELL_SIZE=5000)
    assert not leftover.exists()


def test_an_output_named_like_an_input(district):
    folder, before = district.folder, Path(district.survey).read_bytes()
    (folder / "link.tif").symlink_to(district.survey)
    gdal.Translate(str(folder / "view.vrt"), district.survey).FlushCache()
    gdal.VectorTranslate(str(folder / "mines.shp"), district.deposits).FlushCache()
    for changes in (
        {"OUTPUT": district.survey},
        {"STD": folder / "link.tif"},
        {"TABLE": district.deposits},
        {"CONTINUOUS": [folder / "view.vrt"], "OUTPUT": district.survey},
        {"DEPOSITS": folder / "mines.shp", "TABLE": folder / "mines.dbf"},
        {"DEPOSITS": folder / "mines.shp", "OUTPUT": folder / "mines.asc"},
    ):
        district.run.fails("is also an input", "weightsofevidence", **district.inputs(**changes))
    assert Path(district.survey).read_bytes() == before
    district.run.fails(
        "Two outputs", "weightsofevidence", **district.inputs(OUTPUT=folder / "a.tif", STD=folder / "a.tif")
    )


def test_a_table_added_to_a_geopackage_spares_its_other_layers(district):
    path = shutil.copy(district.deposits, district.folder / "project.gpkg")
    district.wofe(TABLE=f"ogr:dbname='{path}' table=\"weights\"")
    source = gdal.OpenEx(str(path))
    assert source.GetLayer("deposits").GetFeatureCount() == 60
    assert source.GetLayer("weights").GetFeatureCount() > 3


def test_a_vector_layers_style_is_not_overwritten(district):
    style = district.folder / "faults.qml"
    style.write_text("<qgis><renderer-v2/></qgis>")
    district.wofe(OUTPUT=district.folder / "faults.tif")
    assert style.read_text() == "<qgis><renderer-v2/></qgis>"


def test_replacing_a_result_drops_its_stale_statistics(district):
    path = district.wofe()["OUTPUT"]
    Path(f"{path}.aux.xml").write_text("<PAMDataset/>")
    district.wofe(OUTPUT=path, WEIGHTING="graded")
    assert not Path(f"{path}.aux.xml").exists()


def test_two_runs_at_once(district, small_tiles):
    small_tiles()
    expected = [district.posterior(WEIGHTING=weighting) for weighting in ("classic", "graded")]

    def run(weighting):
        tool = QgsApplication.processingRegistry().createAlgorithmById("prospectivity:weightsofevidence")
        inputs = district.inputs(WEIGHTING=weighting, OUTPUT=str(district.folder / f"{weighting}.tif"))
        return read_raster(tool.run(inputs, QgsProcessingContext(), QgsProcessingFeedback())[0]["OUTPUT"])

    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(list(pool.map(run, ["classic", "graded"])), expected)


@pytest.mark.parametrize("suffix", ["asc", "img", "ers", "gpkg", "nc"])
def test_other_output_formats(district, suffix):
    written = district.posterior(CATEGORICAL=[], OUTPUT=district.folder / f"map.{suffix}")
    np.testing.assert_allclose(written, district.posterior(CATEGORICAL=[]), rtol=1e-6)
    assert not list(district.folder.glob("map.*.tif"))


@pytest.mark.parametrize("suffix", ["png", "doc"])
def test_a_format_that_would_lose_the_values_is_refused(district, suffix):
    inputs = district.inputs(OUTPUT=district.folder / f"map.{suffix}")
    district.run.fails(r"\.tif|not supported", "weightsofevidence", **inputs)


def test_a_mosaic_is_replaced_with_all_its_parts_unless_one_is_an_input(district, small_tiles):
    mosaic, parts = district.folder / "map.vrt", district.folder / "map.vrt.parts"
    expected = district.posterior()
    small_tiles()
    np.testing.assert_array_equal(district.posterior(OUTPUT=mosaic), expected)
    small_tiles((64, 64))
    np.testing.assert_array_equal(district.posterior(OUTPUT=mosaic), expected)
    assert len(list(parts.iterdir())) == 4
    district.run.fails("also an input", "classify", INPUT=parts / "0_0.tif", OUTPUT=mosaic)


def test_many_threads_share_one_allowance_of_memory():
    busy, most = set(), []

    def task(window):
        busy.add(window)
        time.sleep(0.005)
        most.append(len(busy))
        busy.remove(window)

    with Job(threads=16) as job:
        list(job.map(task, job.tiles(Grid(0, 0, 1, 1, 2048, 2048), [SimpleNamespace(block=(256, 256))] * 60)))
    assert 1 < max(most) <= 4


def test_a_missing_scipy_is_named_with_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.ndimage", None)
    with pytest.raises(MissingLibrary, match="pip install scipy"), Job() as job:
        list(job.map(importlib.import_module, ["scipy.ndimage"]))


def test_limits(district):
    many = district.raster("many", np.zeros((501, 2, 2), np.uint8))
    district.run.fails("The limit is 500", "weightsofevidence", **district.inputs(CONTINUOUS=[many]))
    codes = district.raster("codes", np.arange(district.gap.size).reshape(district.gap.shape))
    district.run.fails("over 5,000 different values", "weightsofevidence", **district.inputs(CATEGORICAL=[codes]))
    district.run.fails("smaller unit area", "weightsofevidence", **district.inputs(UNIT_AREA=1000))
    district.run.fails("There is no evidence", "weightsofevidence", DEPOSITS=district.deposits)


def test_users_text_stays_text(district):
    names = ['<b>x</b> & "y"', "$x^$", "=SUM(1)"]
    geology = write_features(
        district.folder / "geology.gpkg", [box(0, 0, 70, 40), box(0, 40, 70, 30), box(0, 70, 70, 40)], unit=names
    )
    classes = district.run("rasterize", INPUT=geology, FIELD="unit", GRID=district.rocks, NAME="@<i>$a_$")["OUTPUT"]
    layer = QgsRasterLayer(classes)
    assert {entry.label for entry in layer.renderer().classes()} == set(names)

    result = district.wofe(CATEGORICAL=[classes], CONTINUOUS=[], REPORT=True, TABLE=district.folder / "table.csv")
    report = read_text(result["REPORT"])
    assert "&lt;b&gt;x" in report
    assert "<b>x" not in report
    assert "<i>" not in report
    rows = read_table(result["TABLE"])
    assert {(row["layer"], row["label"]) for row in rows} == {
        ("'@<i>$a_$", label) for label in (*names[:2], "'=SUM(1)")
    }
    assert min(float(row["w_minus"]) for row in rows) < 0
