"""Outputs are written beside their destination and moved into place together, once all of them are whole."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError

PREFIX = ".prospectivity-partial-"
ABANDONED_AFTER = 24 * 3600  # seconds
# What software keeps beside a file, and would wrongly apply to its replacement
STALE_SUFFIXES = (".aux.xml", ".ovr", ".msk", ".vat.dbf", ".vat.cpg", "-wal", "-shm")
SHAPEFILE_PARTS = (".dbf", ".shx", ".prj", ".cpg")


class Staging:
    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}  # by destination
        self._inputs: list[Path] = []

    def protect(self, inputs: Iterable[str | Path]) -> None:
        """Refuse these files as outputs."""
        for path in (Path(path) for path in inputs if path and os.path.exists(path)):  # noqa: PTH110 (any URI is safe)
            parts = [path.with_suffix(suffix) for suffix in SHAPEFILE_PARTS] if path.suffix.lower() == ".shp" else []
            self._inputs += [file for file in (path, *parts) if file.exists()]
        for destination in self._folders:
            self._refuse_input(destination)

    def _refuse_input(self, destination: Path) -> None:
        if destination.exists() and any(destination.samefile(source) for source in self._inputs):
            raise InputError(f"The output {destination} is also an input, and would replace it. Choose another name.")

    def reserve(self, path: str | Path) -> None:
        """Check, before the long work, that an output can be written there and that no other is."""
        if Path(path).resolve() in self._folders:
            raise InputError(f"Two outputs would both be written to {path}. Give each its own name.")
        self.stage(path)

    def stage(self, path: str | Path) -> Path:
        """Where to write the file for now. Anything written beside it, such as a style, is moved with it."""
        destination = Path(path).resolve()
        if destination not in self._folders:
            if destination.is_dir():
                raise InputError(f"The output {path} is a folder. Give a file name.")
            self._refuse_input(destination)
            try:
                destination.parent.mkdir(parents=True, exist_ok=True)
                self._folders[destination] = Path(tempfile.mkdtemp(prefix=PREFIX, dir=destination.parent))
            except OSError as error:
                raise InputError(f"Cannot write to the folder {destination.parent}: {error.strerror}.") from error
            _sweep(destination.parent)
        return self._folders[destination] / destination.name

    def pending(self, path: str | Path) -> Path | None:
        """Where a file that this job has written lies until the commit, so that a later step can read it."""
        destination = Path(path).resolve()
        if destination not in self._folders:
            return None
        staged = self._folders[destination] / destination.name
        return staged if staged.exists() else None

    def commit(self) -> None:
        for destination, folder in self._folders.items():
            for file in folder.iterdir():  # such as the .prj that an ASCII grid would share with a shapefile
                self._refuse_input(destination.with_name(file.name))
        for destination, folder in self._folders.items():
            written = sorted(folder.iterdir(), key=lambda file: file.name != destination.name)
            try:
                for file in written:
                    file.replace(destination.with_name(file.name))
                    if file.name == destination.name:
                        for suffix in STALE_SUFFIXES:
                            destination.with_name(destination.name + suffix).unlink(missing_ok=True)
            except OSError as error:
                raise InputError(
                    f"Cannot replace {destination}: {error.strerror}. If it is open, close it or choose another name."
                ) from error

    def clean(self) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)
        self._folders.clear()


def _sweep(folder: Path) -> None:
    """Remove what killed runs left behind."""
    for leftover in folder.glob(f"{PREFIX}*"):
        with suppress(OSError):  # another run may be finishing with it
            if time.time() - max(file.stat().st_mtime for file in [leftover, *leftover.iterdir()]) > ABANDONED_AFTER:
                shutil.rmtree(leftover)
