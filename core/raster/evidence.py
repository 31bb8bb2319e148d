"""What each band given as evidence is called, and whether it holds classes or measurements."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import InputError
from .band import Band
from .job import Job

MAX_LAYERS = 500


def named_evidence(job: Job, categorical: Sequence[Band], continuous: Sequence[Band]) -> list[tuple[str, Band, bool]]:
    """Each band with its name and whether it holds classes, in name order."""
    given = [(band, _holds_classes(band, True)) for band in categorical]
    given += [(band, _holds_classes(band, False)) for band in continuous]
    if not given:
        raise InputError("There is no evidence. Choose at least one categorical or continuous raster.")
    check_layer_count(len(given))
    given.sort(key=lambda item: (item[0].name, item[0].file.path, item[0].index))
    names = unique_names([band for band, _ in given])
    return sorted(((name, *item) for name, item in zip(names, given)), key=lambda item: item[0])


def _holds_classes(band: Band, given_as_classes: bool) -> bool:
    """A band that states its own kind keeps it, so that one raster can hold a whole study's evidence."""
    return band.metadata["kind"] == "categorical" if "kind" in band.metadata else given_as_classes


def check_layer_count(count: int) -> None:
    if count > MAX_LAYERS:
        raise InputError(f"There are {count} layers, counting each band. The limit is {MAX_LAYERS}.")


def unique_names(bands: Sequence[Band]) -> list[str]:
    """A repeated name becomes 'name (2)', 'name (3)' and so on."""
    given = {band.name for band in bands}
    names: list[str] = []
    for band in bands:
        name, copy = band.name, 1
        while name in names or (copy > 1 and name in given):
            copy += 1
            name = f"{band.name} ({copy})"
        names.append(name)
    return names
