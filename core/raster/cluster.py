"""Running the passes on a Dask cluster whose workers see the same files."""

from __future__ import annotations

import asyncio
import pickle  # nosec B403
import threading
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Callable

from ..errors import InputError, require
from .scratch import Scratch, receiving

PACKAGE = "prospectivity"
PATIENCE = 3  # seconds, for the scheduler to answer and for a first worker
PATIENCE_IN_A_RUN = 30  # seconds, for a busy scheduler and for workers to restart
MOST_PER_MESSAGE = 4  # tiles. Dask takes a few milliseconds over each message, which is as long as a tile may take.
FORGOTTEN_AFTER = 3600  # seconds, by a worker whose client went away without a word
LOST = (CancelledError, asyncio.CancelledError, asyncio.TimeoutError)


def in_order(futures: Iterator[Future[Any]], in_flight: int, check: Callable[[], None]) -> Generator[Any, None, None]:
    """The results of futures that are submitted as they are drawn. `check` may raise to stop the waiting."""
    flying: deque[Future[Any]] = deque()
    try:
        while True:
            flying.extend(islice(futures, in_flight - len(flying)))
            if not flying:
                return
            check()
            while not wait([flying[0]], timeout=0.1).done:
                check()
            yield flying.popleft().result()
    finally:
        for future in flying:
            future.cancel()


class Cluster:
    """A job's executor. A tile goes to the same worker in every pass, which still has it decoded."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._key = client, address, uuid.uuid4().hex
        self._last_look = self._last_worker = time.monotonic()

    def one_pass(
        self, task: Callable[[Any], Any], items: Sequence[Any], check: Callable[[], None], warn: Callable[[str], None]
    ) -> Generator[Any, None, None]:
        def watch() -> None:
            check()
            if time.monotonic() > self._last_look + 1:
                self._threads(warn)

        try:
            while not (threads := self._threads(warn)):
                check()
                time.sleep(0.2)
            size = min(max(len(items) // (4 * len(threads)), 1), MOST_PER_MESSAGE)
            # The task, with its model and shapes, leaves this computer once, and not with every tile.
            packed = self._client.submit(bytes, require("cloudpickle", "a Dask cluster").dumps(task), pure=False)
            futures = (
                self._near(threads[number % len(threads)]).submit(
                    _work, self._key, packed.key + " task", packed, _Items(items[start : start + size])
                )
                for number, start in enumerate(range(0, len(items), size))
            )
            for results in in_order(futures, 2 * len(threads), watch):
                for result in results.items:
                    check()
                    yield result
        except LOST:
            raise self._lost() from None
        except require("distributed", "a Dask cluster").KilledWorker:
            raise InputError("Dask workers keep dying on this job. Give them more memory, or work locally.") from None
        except Exception:
            if self._client.status != "running":
                raise self._lost() from None
            raise

    def _near(self, worker: str) -> Any:
        return self._client.get_executor(pure=False, workers=[worker], allow_other_workers=True)

    def _threads(self, warn: Callable[[str], None]) -> list[str]:
        """Each thread's worker. Dask itself would wait for a worker for ever."""
        try:
            workers = self._client.nthreads(callback_timeout=PATIENCE_IN_A_RUN)
        except OSError:
            raise self._lost() from None
        self._last_look = time.monotonic()
        if workers:
            self._last_worker = self._last_look
        elif self._last_look > self._last_worker + PATIENCE_IN_A_RUN:
            raise InputError(f"The Dask scheduler at {self._address} has no workers left. Start some and run again.")
        else:
            warn(f"The Dask cluster lost all its workers. The run waits {PATIENCE_IN_A_RUN} s for one.")
        return [worker for worker in sorted(workers) for _ in range(workers[worker])]

    def _lost(self) -> InputError:
        return InputError(f"The Dask scheduler at {self._address} was lost during the run. Start it and run again.")

    def ask(self, question: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Each worker's answer."""
        with suppress(Exception, *LOST):  # a cluster that is gone has none
            if self._client.status == "running":
                return list(self._client.run(question, *arguments, callback_timeout=PATIENCE).values())
        return []

    def release(self) -> None:
        """The workers close the job's files, and drop its tiles."""
        self.ask(_release, self._key)
        self._key = uuid.uuid4().hex


class _Items:
    """Dask would search a plain list for tasks, and turn windows into tuples."""

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items


class _Kept:
    """What a worker keeps of one job: its decoded tiles, and the task of its current pass."""

    def __init__(self) -> None:
        self.scratch, self.used = Scratch(), time.monotonic()
        self.name, self.task = "", None

    def unpack(self, name: str, packed: bytes) -> Any:
        self.used = time.monotonic()
        if name != self.name:
            token = receiving.set(self.scratch)
            try:
                # From our own client, whose tasks Dask itself pickles
                self.task, self.name = pickle.loads(packed), name  # nosec B301
            finally:
                receiving.reset(token)
        return self.task


_jobs: dict[str, _Kept] = {}
_jobs_lock = threading.Lock()


def _work(job: str, name: str, packed: bytes, group: _Items) -> _Items:
    try:
        for idle in [key for key, kept in list(_jobs.items()) if time.monotonic() > kept.used + FORGOTTEN_AFTER]:
            _release(idle)
        with _jobs_lock:
            if job not in _jobs:
                _jobs[job] = _Kept()
            task = _jobs[job].unpack(name, packed)
        return _Items([task(item) for item in group.items])
    except InputError as error:
        raise InputError(f"On a Dask worker, which must see every file at the same path: {error}") from None


def _release(job: str) -> None:
    if kept := _jobs.pop(job, None):
        kept.scratch.close()


@contextmanager
def connect(address: str) -> Iterator[tuple[Cluster, int]]:
    """An executor and its number of threads, for a `Job`. This only dials out: it opens no port."""
    distributed = require("distributed", "running on a Dask cluster")
    if __name__.partition(".")[0] != PACKAGE:
        raise InputError(f"To use a Dask cluster the plugin's folder must be called '{PACKAGE}', as on the workers.")
    try:
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start it, or clear the address to work locally."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except distributed.TimeoutError:
            raise InputError(f"The Dask scheduler at {address} has no workers. Start at least one.") from None
        _check_workers(client)
        yield Cluster(client, address), sum(client.nthreads().values())


def _check_workers(client: Any) -> None:
    def problem(module: str) -> str:  # nested, so that it travels whole to a worker that lacks this package
        import importlib

        try:
            importlib.import_module(module)
        except ImportError as error:
            return str(error)
        return ""

    for worker, error in client.run(problem, f"{__package__}.job").items():
        if error:
            raise InputError(
                f"The Dask worker {worker} needs GDAL, and the {PACKAGE} package installed by pip: {error}."
            )
