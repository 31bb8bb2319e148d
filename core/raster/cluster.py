"""Running the passes on a Dask cluster whose workers see the same files."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, Callable

from ..errors import InputError, require

PACKAGE = "prospectivity"
PATIENCE = 3  # seconds, for the scheduler to answer and for a first worker


class _Cluster(Executor):
    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        return self._executor.submit(_on_worker, task, *arguments, **options)


def _on_worker(task: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return task(*arguments)
    except InputError as error:
        raise InputError(f"On a Dask worker, which must see every input at the same path: {error}") from None


@contextmanager
def connect(address: str) -> Iterator[tuple[Executor, int]]:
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
        yield _Cluster(client), sum(client.nthreads().values())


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
