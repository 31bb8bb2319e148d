"""Decompressing and warping cost more than all the arithmetic, so later passes reread tiles from a temporary file."""

from __future__ import annotations

import shutil
import tempfile
import threading
import uuid
from contextlib import suppress
from contextvars import ContextVar
from typing import IO, Any, NamedTuple

import numpy as np

from ..counting.cells import Cells
from .align import Reader
from .grid import Window

MOST_BYTES = 8 << 30
SHARE_OF_FREE_SPACE = 0.25

# On a cluster's worker: the space that it has set aside for the job whose task it is unpacking
receiving: ContextVar[Scratch | None] = ContextVar("receiving", default=None)


class Scratch:
    """One job's allowance of temporary space. Tiles beyond it are simply decoded again."""

    def __init__(self) -> None:
        self._left = _allowance()
        self.readers: dict[str, Remembered] = {}  # those that came from another process, by their key
        self._files: list[IO[bytes]] = []
        self._lock = threading.Lock()

    def claim(self, size: int) -> bool:
        with self._lock:
            granted = size <= self._left
            if granted:
                self._left -= size
        return granted

    def new_file(self) -> IO[bytes]:
        """The system removes it even if the process is killed."""
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed with the job)
        self._files.append(file)
        return file

    def close(self) -> None:
        for file in self._files:
            file.close()
        self.readers, self._files, self._left = {}, [], _allowance()


def _allowance() -> float:
    return min(MOST_BYTES, shutil.disk_usage(tempfile.gettempdir()).free * SHARE_OF_FREE_SPACE)


class _Place(NamedTuple):
    start: int
    dtype: np.dtype
    stored_as: np.dtype
    has_gaps: bool


class Remembered:
    """A reader that decodes each window once. Each worker of a cluster keeps the windows that it has decoded."""

    def __init__(self, reader: Reader, scratch: Scratch) -> None:
        self.reader, self.block = reader, reader.block
        self._scratch, self._lock = scratch, threading.Lock()
        self._key = uuid.uuid4().hex
        self._file: Any = None
        self._places: dict[Window, _Place] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self._key, self.reader)

    def read(self, window: Window) -> Cells:
        with self._lock:
            kept = window in self._places and not self._file.closed
        if kept:
            return self._recall(window)
        cells = self.reader.read(window)
        if self._scratch.claim(cells.values.nbytes + cells.values.size // 8):
            with suppress(OSError):  # a full disk only costs the time to decode it again
                self._keep(window, cells)
        return cells

    def _keep(self, window: Window, cells: Cells) -> None:
        values = np.ascontiguousarray(cells.values, _narrowest(cells.values))
        parts = [values, *([] if cells.missing is None else [np.packbits(cells.missing)])]
        with self._lock:
            if self._file is None or self._file.closed:
                self._places = {}
                self._file = self._scratch.new_file()
            start = self._file.seek(0, 2)
            if all(self._file.write(part) == part.nbytes for part in parts):
                self._places[window] = _Place(start, cells.values.dtype, values.dtype, cells.missing is not None)

    def _recall(self, window: Window) -> Cells:
        start, dtype, stored_as, has_gaps = self._places[window]
        values = np.empty(window.shape, stored_as)
        bits = np.empty(-(-values.size // 8) * has_gaps, np.uint8)
        with self._lock:
            self._file.seek(start)
            if self._file.readinto(values) + self._file.readinto(bits) != values.nbytes + bits.nbytes:
                raise OSError("a temporary file was cut short")
        missing = np.unpackbits(bits, count=values.size).view(bool).reshape(window.shape) if has_gaps else None
        return Cells(values.astype(dtype, copy=False), missing)


def _narrowest(values: np.ndarray) -> np.dtype:
    """Class codes often come as Int32, but fit a byte."""
    if values.dtype.kind == "f" or values.itemsize == 1:
        return values.dtype
    fits = np.result_type(np.min_scalar_type(values.min()), np.min_scalar_type(values.max()))
    return fits if fits.itemsize < values.itemsize else values.dtype


def _received(key: str, reader: Reader) -> Reader:
    scratch = receiving.get()
    return reader if scratch is None else scratch.readers.setdefault(key, Remembered(reader, scratch))
