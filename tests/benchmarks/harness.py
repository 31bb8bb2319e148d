"""What a benchmark case is, and how one measurement is taken."""

import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Callable, Optional

import support  # noqa: F401 (makes the package importable)
from osgeo import gdal

from prospectivity.core.raster.band import open_bands
from prospectivity.core.raster.crs import same_crs
from prospectivity.core.raster.job import Job, available_cores
from prospectivity.core.raster.writing import creation_options


@dataclass
class Case:
    """`data` is a `Data`, small or large, and `out` an empty folder.

    `api` and each peer are called untimed with (data, out) and return the function to time. A peer's function may
    return its own (seconds, megabytes), if it runs in another process.
    """

    name: str
    tool: str
    parameters: Callable  # (data, out) -> the tool's parameters
    api: Optional[Callable] = None  # the same job from plain Python
    peers: Mapping[str, Callable] = field(default_factory=dict)  # on the large input only
    floor: bool = True  # whether to compare with GDAL reading the raster inputs and writing the results
    sizes: tuple = ("small", "large")


def in_job(work):
    """An `api` from `work(job, data, out)`."""

    def timed(data, out):
        with Job() as job:
            work(job, data, out)

    return lambda data, out: partial(timed, data, out)


def measure(work):
    """Seconds, and the peak of megabytes above what the process held before."""
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _megabytes("VmRSS"), time.perf_counter()
    own = work()
    seconds = time.perf_counter() - start
    return own if type(own) is tuple else (seconds, _megabytes("VmHWM") - before)


def cancel_delay(run, out):
    """From a cancel halfway through the run, whose length `out` holds, to its end."""
    from qgis.core import QgsProcessingException, QgsProcessingFeedback

    feedback, halfway = QgsProcessingFeedback(), float((out / "seconds").read_text()) / 2
    threading.Timer(halfway, feedback.cancel).start()
    start = time.perf_counter()
    with suppress(QgsProcessingException):
        run(feedback)
    return max(time.perf_counter() - start - halfway, 0), 0


def _megabytes(key):
    return int(re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def floor(inputs, results, out):
    """GDAL reading each input once and writing the tool's own results, with the same options and threads.

    An input in another CRS than the results is warped to their grid.
    """
    threads = available_cores()
    sources = [gdal.Open(str(path)) for path in results]
    values = [source.ReadAsArray().reshape(source.RasterCount, source.RasterYSize, -1) for source in sources]
    for source in sources:
        source.FlushCache()

    grid = open_bands(results[0])[0].grid if results else None

    def read(path):
        dataset = stored = gdal.Open(path)
        if grid and not same_crs(stored.GetProjection(), grid.crs):
            place = {"dstSRS": grid.crs, "outputBounds": grid.bounds(), "width": grid.width, "height": grid.height}
            dataset = gdal.Warp("", stored, format="VRT", resampleAlg="bilinear", **place)
        for row in range(0, dataset.RasterYSize, 256):
            dataset.ReadAsArray(0, row, dataset.RasterXSize, min(256, dataset.RasterYSize - row))
            dataset.FlushCache()

    def work():
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(read, inputs))
        for index, (source, bands) in enumerate(zip(sources, values)):
            kind, path = source.GetRasterBand(1).DataType, str(out / f"floor{index}.tif")
            copy = gdal.GetDriverByName("GTiff").Create(path, *bands.shape[::-1], kind, creation_options(threads))
            for row in range(0, bands.shape[1], 256):
                for number, band in enumerate(bands, 1):
                    copy.GetRasterBand(number).WriteArray(band[row : row + 256], 0, row)
                copy.FlushCache()
            del copy

    return work
