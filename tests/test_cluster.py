"""The same passes on a real Dask cluster, on loopback."""

import os
import socket
from contextlib import contextmanager

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from osgeo import gdal
from qgis.core import QgsProcessingFeedback, QgsSettings
from support import ROOT, read_raster, read_table

from prospectivity.algorithms.provider import tool_classes
from prospectivity.core.raster import writing
from prospectivity.core.raster.cluster import Cluster
from prospectivity.core.raster.job import Job


@contextmanager
def local_cluster(workers, **more):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=workers, threads_per_worker=1, silence_logs=50, **options, **more) as started:
        yield started


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as started:
        yield started


def test_results_equal_the_threaded_ones_even_if_a_worker_is_killed(district, cluster, small_tiles):
    small_tiles()
    coarse = district.raster("coarse", district.values, transform=(499_000, 170, 0, 7_001_000, 0, -170))
    options = {"CONTINUOUS": [district.survey, coarse], "WEIGHTING": "graded", "STD": True}
    threaded, feedback, victims = district.wofe(**options), QgsProcessingFeedback(), [cluster.workers[0].pid]
    feedback.progressChanged.connect(lambda progress: progress > 45 and victims and os.kill(victims.pop(), 9))
    remote = district.wofe(**options, SCHEDULER=cluster.scheduler_address, feedback=feedback)
    assert not victims
    for output in ("OUTPUT", "STD"):
        np.testing.assert_array_equal(read_raster(remote[output]), read_raster(threaded[output]))
    assert (remote["AUC"], remote["EXPECTED_DEPOSITS"]) == (threaded["AUC"], threaded["EXPECTED_DEPOSITS"])


def test_workers_decode_each_tile_once_and_write_the_parts_of_a_mosaic(district, cluster, small_tiles, monkeypatch):
    small_tiles()
    packed = district.raster("packed", district.values, options=["COMPRESS=DEFLATE"])
    expected, kept = district.posterior(CONTINUOUS=[packed], WEIGHTING="graded"), []

    def tiles_kept():
        from prospectivity.core.raster.cluster import _jobs

        return [window for job in _jobs.values() for own in job.scratch.readers.values() for window in own._places]

    with Client(cluster, set_as_default=False) as client:
        release = Cluster.release

        def look_then_release(executor):
            kept.extend(client.run(tiles_kept).values())
            release(executor)

        monkeypatch.setattr(Cluster, "release", look_then_release)
        monkeypatch.setattr(writing, "_create", None)  # this process writes no GeoTIFF
        inputs = {"CONTINUOUS": [packed], "WEIGHTING": "graded", "OUTPUT": district.folder / "map.vrt"}
        np.testing.assert_array_equal(district.posterior(**inputs, SCHEDULER=cluster.scheduler_address), expected)
        assert not any(client.run(tiles_kept).values())
    assert len(list((district.folder / "map.vrt.parts").iterdir())) == len(set().union(*kept)) == 15
    assert sum(map(len, kept)) < 30  # an idle worker may take on a few of the other's


@pytest.mark.parametrize(("part", "message"), [("scheduler", "was lost"), ("workers", "no workers left")])
def test_losing_the_cluster_ends_the_run(district, small_tiles, monkeypatch, part, message):
    small_tiles()
    monkeypatch.setattr("prospectivity.core.raster.cluster.PATIENCE_IN_A_RUN", 1)
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "0.5s"})  # or a bereft worker lingers
    with impatient, local_cluster(1, processes=False, protocol="tcp") as doomed:
        feedback, victims = QgsProcessingFeedback(), [doomed.scheduler if part == "scheduler" else doomed.workers[0]]
        feedback.progressChanged.connect(lambda progress: victims and doomed.sync(victims.pop().close))
        inputs = district.inputs(SCHEDULER=doomed.scheduler_address, feedback=feedback)
        district.run.fails(message, "weightsofevidence", **inputs)


def test_a_fill_that_only_workers_meet_is_mentioned(district, cluster):
    district.wofe(CONTINUOUS=[district.raster("filled", district.filled(-9999))], SCHEDULER=cluster.scheduler_address)
    assert "far from its other values" in district.run.log


def test_a_file_that_workers_cannot_see(district, cluster):
    gdal.Translate("/vsimem/only_here.tif", district.survey).FlushCache()
    gdal.Translate(str(district.folder / "view.vrt"), "/vsimem/only_here.tif").FlushCache()
    inputs = district.inputs(CONTINUOUS=[district.folder / "view.vrt"], SCHEDULER=cluster.scheduler_address)
    district.run.fails("Dask worker.*view.vrt", "weightsofevidence", **inputs)


def test_the_provider_setting_and_an_unreachable_scheduler(district):
    key = "Processing/Configuration/PROSPECTIVITY_SCHEDULER"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        QgsSettings().setValue(key, f"tcp://127.0.0.1:{silent.getsockname()[1]}")
        try:
            district.run.fails("No Dask scheduler answers", "weightsofevidence", **district.inputs())
        finally:
            QgsSettings().remove(key)


def test_a_scheduler_without_workers(district):
    with local_cluster(0) as empty:
        district.run.fails("has no workers", "weightsofevidence", **district.inputs(SCHEDULER=empty.scheduler_address))


def test_every_raster_tool_gives_the_same_on_the_cluster(run, cluster, monkeypatch, tmp_path):
    """The benchmarks know how to run each tool on the sample."""
    monkeypatch.syspath_prepend(ROOT / "tests" / "benchmarks")
    import data
    from run import all_cases

    monkeypatch.setattr(data, "FOLDER", tmp_path)
    monkeypatch.setattr(data.Small, "cell_size", 2000)
    cases = {case.tool: case for case in reversed(all_cases().values()) if "small" in case.sizes}
    tiled = {tool.ID for tool in tool_classes() if tool.TILED} - {"loadsample"}
    for tool in sorted(tiled):
        parameters = cases[tool].parameters(data.Small(), tmp_path)
        with monkeypatch.context() as patch:
            results = [contents(run(tool, **parameters))]
            patch.setattr(Job, "tile_shape", lambda *_: (112, 96))
            results.append(contents(run(tool, **parameters, SCHEDULER=cluster.scheduler_address)))
        for name, expected in results[0].items():
            assert results[1][name] == pytest.approx(expected, rel=1e-6, nan_ok=True), (tool, name)


def contents(results):
    """Rasters as arrays, tables as their numbers."""

    def content(value):
        if str(value).endswith(".tif"):
            return read_raster(value)[::3, ::3]
        if str(value).endswith((".gpkg", ".csv")):
            return [cell for row in read_table(value) for cell in row.values() if isinstance(cell, float)]
        return value

    return {name: content(value) for name, value in results.items()}
