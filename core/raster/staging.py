"""Outputs are written beside their destination and moved into place together, once all of them are whole.

Every file that the plugin writes passes through here. It needs no GDAL, so that it can be tested on a bare Windows.
"""

from __future__ import annotations

import itertools
import os
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple

from ..errors import InputError
from . import sidecars
from .replacing import check_not_open, replaced

PREFIX = ".prospectivity-partial-"
REPLACED = ".replaced"  # in a staging folder: the earlier result, until the commit is over
ABANDONED_AFTER = 24 * 3600  # seconds
GDAL_FOLDERS = ("vsimem", "vsizip", "vsigzip", "vsis3", "vsigs", "vsiaz", "vsistdout")

Change = AbstractContextManager[Any]  # made on entering, and undone if the block fails
Merge = Callable[[Path, Path], Change]


class Place(NamedTuple):
    """A file, or one table of a database file."""

    path: Path
    table: str = ""

    def overlaps(self, other: Place) -> bool:
        same_table = not (self.table and other.table) or self.table.lower() == other.table.lower()
        return same_table and self.is_in(other.path)

    def is_in(self, path: Path) -> bool:
        try:
            return self.path.samefile(path)
        except OSError:  # not both are there
            return str(self.path).lower() == str(path).lower()  # as on Windows and macOS

    def __str__(self) -> str:
        return f"{self.path}|layername={self.table}" if self.table else str(self.path)


@dataclass
class _Output:
    folder: Path
    reserved: list[Place] = field(default_factory=list)
    checked: set[str] = field(default_factory=set)  # the tables asked for so far, with '' for the whole file
    merge: Merge | None = None


class Staging:
    """`behind` gives the files and tables that hold an input, such as a VRT's sources."""

    def __init__(self, behind: Callable[[str], Iterable[Place]] = lambda source: [Place(Path(source))]) -> None:
        self.held_open: Callable[[Path], bool] = lambda path: False  # by the caller, who lets go in `while_committing`
        self.while_committing: Callable[[], Change] = nullcontext
        self._behind = behind
        self._inputs: dict[str, list[Place] | None] = {}  # looked into only once an output could harm them
        self._outputs: dict[Path, _Output] = {}
        self._changes: list[Callable[[], Change]] = []
        self._styled: dict[Path, Path] = {}  # the destination that each .qml goes with
        self._new_folders: list[Path] = []
        self._delivered: set[Path] = set()

    def protect(self, inputs: Iterable[str | os.PathLike[str]]) -> None:
        """Refuse these as outputs, with all that lies behind them. A source may end in |layername=name."""
        new = {os.fspath(source) for source in inputs if source} - set(self._inputs)
        self._inputs.update(dict.fromkeys(new))
        for destination, output in self._outputs.items() if new else ():
            for table in output.checked:
                self.refuse_input(Place(destination, table))

    def reserve(self, path: str | Path, table: str = "", merge: Merge | None = None) -> None:
        """Check, before the long work, that an output can be written there and that no other is."""
        place = Place(Path(path).resolve(), table)
        taken = [other for output in self._outputs.values() for other in output.reserved]
        if any(place.overlaps(other) for other in taken):
            raise InputError(f"Two outputs would both be written to {place}. Give each its own name.")
        self.stage(path, table, merge)
        self._outputs[place.path].reserved.append(place)

    def stage(self, path: str | Path, table: str = "", merge: Merge | None = None) -> Path:
        """Where to write the file for now. Anything written beside it, such as a style, is moved with it.

        A database that exists is not replaced if there is a `merge(staged, destination)` to bring the tables over.
        """
        destination = Path(path).resolve()
        if destination not in self._outputs:
            self.refuse_input(Place(destination, table))
            self._check(destination, in_place=merge is not None)
            self._outputs[destination] = _Output(self._new_folder(destination.parent), checked={table}, merge=merge)
        output = self._outputs[destination]
        if table not in output.checked:
            self.refuse_input(Place(destination, table))
            output.checked.add(table)
        return output.folder / destination.name

    def pending(self, path: str | Path) -> Path | None:
        """Where a file that this job has written lies until the commit, so that a later step can read it."""
        destination = Path(path).resolve()
        if destination not in self._outputs:
            return None
        staged = self._outputs[destination].folder / destination.name
        return staged if staged.exists() else None

    def final(self, path: str | Path) -> Path:
        """Where a file will lie after the commit, whether it is staged or not."""
        folders = {output.folder: destination.parent for destination, output in self._outputs.items()}
        return folders.get(Path(path).parent, Path(path).parent) / Path(path).name

    def unused(self, path: str | Path) -> Path:
        """That path, or else name_2, name_3 and so on. What the user did not name must replace nothing."""
        path = Path(path).resolve()
        numbered = (path.with_name(f"{path.stem}_{number}{path.suffix}") for number in itertools.count(2))
        return next(
            free for free in itertools.chain([path], numbered) if not free.exists() and free not in self._outputs
        )

    def also(self, change: Callable[[], Change]) -> None:
        """Make a change that is no file's replacement, such as appending rows, part of the commit."""
        self._changes.append(change)

    def stage_style(self, path: str | Path, qml: str, is_raster: bool) -> bool:
        """Put a QGIS style beside an output, unless the name of its .qml is another layer's."""
        destination = Path(path).resolve()
        style = destination.with_suffix(sidecars.STYLE)
        owner = self._styled.setdefault(style, destination)
        if owner != destination or not sidecars.may_style(destination, is_raster):
            return False
        (self._outputs[destination].folder / style.name).write_text(qml, encoding="utf-8")
        return True

    def refuse_input(self, place: Place) -> None:
        if source := self._input_at(place):
            hint = ", or add a table to it with 'Save to GeoPackage'" if source.table and not place.table else ""
            raise InputError(f"The output {place} is also an input, and would change it. Choose another name{hint}.")

    def _input_at(self, place: Place) -> Place | None:
        for source, known in self._inputs.items() if place.path.exists() else ():
            places = self._inputs[source] = list(self._behind(source)) if known is None else known
            for other in places:
                if place.overlaps(other):
                    return other
        return None

    def _check(self, destination: Path, in_place: bool) -> None:
        if destination.is_dir():
            raise InputError(f"The output {destination} is a folder. Give a file name.")
        if destination.parts[1] in GDAL_FOLDERS or (destination.exists() and not destination.is_file()):
            raise InputError(f"The output {destination} is no ordinary file. Give a file on a disk.")
        planned = [other for other in self._outputs if other.parent == destination.parent]
        if clash := sidecars.contested(destination, [*sidecars.namesakes(destination), *planned]):
            file, owner = clash
            whose = "is already there" if file == owner else f"belongs to {owner.name}"
            whose += " and is also an input" if self._input_at(Place(owner)) else ""
            raise InputError(f"The output {destination} would write {file.name}, which {whose}. Choose another name.")
        if destination.exists() and not os.access(destination, os.W_OK):
            raise InputError(f"The output {destination} is read-only. Choose another name.")
        if destination.exists() and not in_place and not self.held_open(destination):
            check_not_open(destination)

    def _new_folder(self, parent: Path) -> Path:
        """Not by `mkdtemp`: on Windows that retries a refusal for ever, and makes the results private."""
        folder = parent / f"{PREFIX}{secrets.token_hex(4)}"
        try:
            for missing in reversed([path for path in folder.parents if not path.exists()]):
                missing.mkdir(exist_ok=True)
                self._new_folders.append(missing)
            folder.mkdir()
        except OSError as error:
            raise InputError(f"Cannot write to the folder {parent}: {error.strerror}.") from error
        _sweep(parent)
        return folder

    def commit(self) -> None:
        """All or nothing. Moves come first, since they can be undone whatever fails later."""
        moves, merges = [], []
        for destination, output in self._outputs.items():
            staged = output.folder / destination.name
            if output.merge and destination.exists():
                merges += [output.merge(staged, destination)] if staged.exists() else []
            elif new := list(output.folder.iterdir()):
                old = self._outdated(destination, new)
                moves.append(replaced(old, new, destination.parent, output.folder / REPLACED))
        with self.while_committing(), ExitStack() as changes:
            for change in (*moves, *(make() for make in self._changes), *merges):
                changes.enter_context(change)
        for output in self._outputs.values():
            shutil.rmtree(output.folder / REPLACED, ignore_errors=True)
        self._new_folders.clear()
        self._delivered |= {path for path, output in self._outputs.items() if output.checked == {""}}

    def _outdated(self, destination: Path, new: list[Path]) -> list[Path]:
        """The files that the new ones replace, and those that describe them. The data file goes last."""
        targets = [destination.with_name(file.name) for file in new]
        old = {*sidecars.stale(destination), *(file for file in targets if file.exists())}
        for file in old:
            for part in [file, *file.glob("*")] if file.is_dir() else [file]:
                self.refuse_input(Place(part))
            is_named = file.name.startswith(destination.name)
            expected = is_named or file in self._styled or sidecars.is_part_of(file, destination)
            if not expected and (file.is_dir() or not destination.exists()):
                raise InputError(f"The output {destination} would replace {file.name}. Choose another name.")
        return sorted(old, key=lambda file: file == destination)

    def clean(self) -> None:
        for output in self._outputs.values():
            if not (output.folder / REPLACED).exists():  # or else it holds the only copy of an earlier result
                shutil.rmtree(output.folder, ignore_errors=True)
        for folder in reversed(self._new_folders):
            with suppress(OSError):  # another run has written there since
                folder.rmdir()
        # A job that is entered again may replace its own results, even if a later step has read them.
        files = {source: Path(os.path.realpath(source.partition("|")[0])) for source in self._inputs}
        self._inputs = {source: None for source, file in files.items() if file not in self._delivered}
        self._outputs, self._styled, self._changes, self._new_folders = {}, {}, [], []


def _sweep(folder: Path) -> None:
    """Remove what killed runs left behind."""
    for leftover in folder.glob(f"{PREFIX}*"):
        with suppress(OSError):  # another run may be finishing with it
            age = time.time() - max(file.stat().st_mtime for file in [leftover, *leftover.iterdir()])
            if age > ABANDONED_AFTER and not (leftover / REPLACED).exists():
                shutil.rmtree(leftover)
