"""One run of a tool: its passes over tiles, its progress and its output files."""

from __future__ import annotations

import logging
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, Callable, Protocol, TypeVar

import numpy as np

from ..errors import Cancelled, missing_library
from ..wording import listed, number
from .band import Band
from .cluster import Cluster, in_order
from .fills import met_by_worker
from .grid import Grid, Window
from .library import release_cache
from .progress import Progress
from .scratch import Scratch
from .sources import places_behind
from .staging import Staging

Item = TypeVar("Item")
Result = TypeVar("Result")

LARGEST_TILE, SMALLEST_TILE = 1 << 19, 1 << 16  # cells
WORKING_MEMORY = 200 << 20  # bytes, for all threads together
BYTES_PER_CELL, BYTES_PER_LAYER = 80, 10
MOST_FITS = 4  # at once, of folds and the like. They spend much of their time in Python, where more threads only wait.
BYTES_PER_THREAD = 5 << 20  # beside its tile: GDAL's handles, and the pieces that a model works on
TILE_HEIGHTS = (256, 512, 128, 64, 32, 16)  # in order of preference


class Blocked(Protocol):
    @property
    def block(self) -> tuple[int, int]: ...


class Feedback:
    """Reports to Python's logging. Subclass it to show progress or to cancel."""

    def info(self, text: str) -> None:
        logging.getLogger("prospectivity").info(text)

    def warn(self, text: str) -> None:
        logging.getLogger("prospectivity").warning(text)

    def progress(self, share: float) -> None:
        pass

    def cancelled(self) -> bool:
        return False


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Job:
    """A context manager. Files from `files.stage` appear when the block ends without an error, and not otherwise.

    Blocks may nest, and only the outermost delivers the files. A job that has ended can be entered again.
    """

    def __init__(
        self,
        feedback: Feedback | None = None,
        threads: int | None = None,
        executor: Executor | Cluster | None = None,
        workers: int | None = None,  # the executor's threads
        tile_shape: tuple[int, int] | None = None,
    ) -> None:
        self.feedback = feedback or Feedback()
        self.threads = threads or available_cores()
        self.files = Staging(places_behind)
        self.scratch = Scratch()  # outlives a block, since a study is fitted and mapped in later ones
        weakref.finalize(self, self.scratch.close)
        self.progress = Progress()
        self.notes: list[str] = []  # what was logged, for the report
        self.warnings: list[str] = []
        self.bands_read: list[Band] = []
        self._pools: dict[int, ThreadPoolExecutor] = {}  # by their number of threads
        self._executor = executor
        self._in_flight = 2 * (workers or self.threads)
        self._tile_shape = tile_shape
        self._bytes_per_cell = BYTES_PER_CELL  # of the latest tiles
        self._depth = 0

    def __enter__(self) -> Job:
        if not self._depth:
            self.progress = Progress()
            # Once glibc has freed a block this large it reuses tile-sized ones, instead of faulting in new pages.
            np.empty(31 << 20, np.uint8)
        self._depth += 1
        return self

    def __exit__(self, error_type: Any, error: BaseException | None, _: Any) -> None:
        self._depth -= 1
        if self._depth:
            return
        try:
            self._close_files()
            if error_type is None:
                self.check()
                self.mention_fills()
                self.files.commit()
                self.feedback.progress(1)
        finally:
            self.files.clean()
        # Tasks import scipy where they use it, so that QGIS starts quickly, and also without it.
        if isinstance(error, ImportError) and "scipy" in str(error):
            raise missing_library("scipy", "this tool") from error

    def _close_files(self) -> None:
        """Windows can't move or replace a file that is open. Each thread's handles go with the thread."""
        while self._pools:
            self._pools.popitem()[1].shutdown(cancel_futures=True)
        if isinstance(self._executor, Cluster):
            self._executor.release()
        release_cache()
        for band in self.bands_read:
            band.file.close()

    def mention_fills(self) -> None:
        if isinstance(self._executor, Cluster):
            for answer in self._executor.ask(met_by_worker, [band.fills.key for band in self.bands_read]):
                for band, met in zip(self.bands_read, answer):
                    band.fills.met |= met
        for band in self.bands_read:
            if band.fills_found:
                fills = listed([number(fill) for fill in sorted(band.fills_found)])
                self.warn(f"'{band.name}' holds {fills}, far from its other values. It was read as nodata.")

    def info(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            self.feedback.info(text)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
            self.feedback.warn(text)

    def check(self) -> None:
        if self.feedback.cancelled():
            raise Cancelled

    def tile_shape(self, width: int, sources: Sequence[Blocked]) -> tuple[int, int]:
        """The shape that decodes the sources' blocks least often: squarish for tiled files, flat for striped ones."""
        if self._tile_shape:
            return self._tile_shape
        self._bytes_per_cell = BYTES_PER_CELL + BYTES_PER_LAYER * len(sources)
        affordable = WORKING_MEMORY // (self.threads * self._bytes_per_cell)
        cells = min(max(1 << affordable.bit_length() - 1, SMALLEST_TILE), LARGEST_TILE)

        def decodes(height: int) -> float:
            blocks = (source.block for source in sources)
            return sum(max(rows / height, 1) * -(-min(columns, width) // (cells // height)) for rows, columns in blocks)

        height = min((height for height in TILE_HEIGHTS if cells // height >= 256), key=decodes)
        return height, cells // height

    def tiles(self, grid: Grid, sources: Sequence[Blocked] = ()) -> list[Window]:
        return grid.tiles(*self.tile_shape(grid.width, sources))

    def map(self, task: Callable[[Item], Result], items: Iterable[Item], local: bool = False) -> Iterator[Result]:
        """One pass: the results of a pure task, in order, with two items per thread in flight.

        The task must pickle, unless `local` keeps it on this computer's threads.
        """
        items = list(items)
        start, end = self.progress.done, self.progress.next_step()
        executor, in_flight = self._executor, self._in_flight
        if local or executor is None:
            threads = self._affordable(items, MOST_FITS if local else self.threads)
            executor = self._pools.setdefault(threads, ThreadPoolExecutor(threads, "prospectivity"))
            in_flight = 2 * threads
        if isinstance(executor, Cluster):
            results = executor.one_pass(partial(_run, task), items, self.check, self.warn)
        else:
            submit = executor.submit
            results = in_order((submit(_run, task, item) for item in items), in_flight, self.check)
        with closing(results):
            for done, result in enumerate(results, 1):
                self.progress.done = start + (end - start) * done / len(items)
                self.feedback.progress(self.progress.done)
                yield result

    def _affordable(self, items: Sequence[Any], unless_tiles: int) -> int:
        """Threads. Fewer, where even the smallest tiles would fill the memory: each keeps what it once used."""
        if not (items and isinstance(items[0], Window)):
            return min(unless_tiles, self.threads)
        each = items[0].height * items[0].width * self._bytes_per_cell + BYTES_PER_THREAD
        return min(max(WORKING_MEMORY // each, 2), self.threads)

    @contextmanager
    def at_most(self, threads: int) -> Iterator[None]:
        """Fewer threads, for passes whose tiles take far more memory than their size suggests."""
        usual, self.threads = self.threads, min(threads, self.threads)
        try:
            yield
        finally:
            self.threads = usual


@contextmanager
def working(job: Job | None, steps: int = 1) -> Iterator[Job]:
    """The caller's job, or a new one. `steps` are the passes and inner tasks to come, for the progress bar alone."""
    job = job or Job()
    with job, job.progress.divided(steps):
        yield job


def _run(task: Callable[[Item], Result], item: Item) -> Result:
    try:
        return task(item)
    finally:
        release_cache()
