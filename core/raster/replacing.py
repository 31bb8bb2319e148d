"""Putting several files in place so that either all arrive or none does."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import InputError

PATIENCE = 2.0  # seconds. On Windows a virus scanner or a map being drawn holds a file for a moment.


def check_not_open(path: Path) -> None:
    """Windows refuses to rename an open file, even to its own name."""
    try:
        _move(path, path)
    except OSError as error:
        raise _cannot_replace(path, error) from error


@contextmanager
def replaced(old: Sequence[Path], new: Sequence[Path], folder: Path, keep_in: Path) -> Iterator[None]:
    """Moves the new files into the folder, and the old ones out of it. An error, also in the block, undoes both."""
    with ExitStack() as undo:
        keep_in.mkdir()
        undo.callback(keep_in.rmdir)
        moves = [(file, keep_in / file.name) for file in old] + [(file, folder / file.name) for file in new]
        for source, target in moves:
            try:
                if (keep_in / source.name).exists():
                    shutil.copymode(keep_in / source.name, source)  # who could read the old one can read the new
                _move(source, target)
            except OSError as error:
                raise _cannot_replace(folder / source.name, error) from error
            undo.callback(_move, target, source)
        yield
        undo.pop_all()


def _move(source: Path, target: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            source.replace(target)
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _cannot_replace(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot replace {path}: {error.strerror}. If another program has it open, close it or choose another name. "
        "No file was changed."
    )
