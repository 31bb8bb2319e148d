"""Finding a saved model's layers among other rasters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..cells import Cells
from ..errors import InputError
from ..model import Model
from ..wording import listed
from .areas import Area
from .band import Band
from .grid import Window
from .job import Job
from .stack import Evidence, Stack, build_stack

NOT_SURVEYED = "missing"  # in a mapping, in place of a raster's name


def stack_for(
    job: Job,
    model: Model,
    bands: Sequence[Band],
    mapping: Mapping[str, str] | None = None,
    study_area: Area | None = None,
) -> Stack:
    """A stack with the model's layers in the model's order, matched by name and never by position.

    `mapping` gives, for a layer of the model, the name or the file name of the band that stands for it.
    """
    matched = _match(model.names, bands, mapping or {})
    if spare := [f"'{band.name}'" for band in bands if band not in matched.values()]:
        job.info(f"The model does not use {listed(spare)}.")
    categorical: list[Band] = []
    continuous: list[Band] = []
    for name, classes in zip(model.names, model.classes()):
        if name not in matched:
            job.warn(f"'{name}' counts as missing everywhere.")
            continue
        if matched[name].name != name:
            job.info(f"'{matched[name].name}' stands for the model's '{name}'.")
        (continuous if classes is None else categorical).append(replace(matched[name], name=name))
    stack = build_stack(job, categorical, continuous, study_area)
    found = {layer.name: layer for layer in stack.layers}
    nowhere = Evidence("", stack.layers[0].band, False, _Nowhere())
    return replace(stack, layers=[found.get(name) or nowhere._replace(name=name) for name in model.names])


class _Nowhere:
    block = (1, 1)

    def read(self, window: Window) -> Cells:
        return Cells(np.zeros(window.shape, np.uint8), np.ones(window.shape, bool))


def parse_mapping(text: str, names: Sequence[str]) -> dict[str, str]:
    """Pairs such as 'model layer = raster', on separate lines or between semicolons. `names` may hold either sign."""
    mapping: dict[str, str] = {}
    for line in text.splitlines():
        for pair in [line] if line.count("=") == 1 else line.split(";"):
            splits = [(_bare(pair[:at]), _bare(pair[at + 1 :])) for at, sign in enumerate(pair) if sign == "="]
            layer, raster = next(
                (split for split in splits[::-1] if _named(split[0], names)), (splits or [("", "")])[0]
            )
            if not pair.strip():
                continue
            if not layer or not raster:
                raise InputError(f"Cannot read '{pair.strip()}' as a match. Write: layer of the model = raster.")
            if mapping.setdefault(layer, raster) != raster:
                raise InputError(f"'{layer}' is matched twice, to '{mapping[layer]}' and to '{raster}'. Keep one.")
    return mapping


def _bare(name: str) -> str:
    """Without the quotes that come along when a name is copied from a message."""
    name = name.strip(" \t;")
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] and name[0] in "'\"" else name


def _named(wanted: str, names: Sequence[str]) -> list[int]:
    """Where the name is in the list: exactly, or else whatever its capitals and spacing."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [index for index, name in enumerate(names) if name.casefold().split() == wanted.casefold().split()]


def _match(names: Sequence[str], bands: Sequence[Band], mapping: Mapping[str, str]) -> dict[str, Band]:
    """Leaves out the layers that are mapped to `NOT_SURVEYED`."""
    wanted = dict(zip(names, names))
    for layer, raster in mapping.items():
        if len(places := _named(layer, names)) != 1:
            raise InputError(f"The model has no layer '{layer}'. It has {_quoted(names)}, which go to the left of '='.")
        wanted[names[places[0]]] = raster
    candidates = {name: _candidates(raster, bands) for name, raster in wanted.items()}
    lacking = [raster for name, raster in wanted.items() if not candidates[name] and raster.lower() != NOT_SURVEYED]
    for name, found in candidates.items():
        if len(found) > 1:
            files = _quoted([f"{Path(band.file.path).name} band {band.index}" for band in found])
            raise InputError(f"'{wanted[name]}' could be any of {files}. Match one by its file: {name} = file name.")
    if lacking:
        example = next(name for name in names if wanted[name] == lacking[0])
        raise InputError(
            f"No raster is named {_quoted(lacking)}. The rasters given are {_quoted([b.name for b in bands]) or 'none'}. "
            f"Add it, or match the names with a line such as '{example} = name of the raster' in MAPPING, or "
            f"'{example} = {NOT_SURVEYED}' if this ground has no such survey."
        )
    return {name: found[0] for name, found in candidates.items() if found}


def _candidates(wanted: str, bands: Sequence[Band]) -> list[Band]:
    """By the band's name, or else by its file's."""
    files = [Path(band.file.path) for band in bands]
    for names in (
        [band.name for band in bands],
        *([getattr(file, part) for file in files] for part in ("name", "stem")),
        [f"{file.name} band {band.index}" for file, band in zip(files, bands)],
        [band.file.path for band in bands],
    ):
        if places := _named(wanted, names):
            return list({(bands[at].file.path or at, bands[at].index): bands[at] for at in places}.values())
    return []


def _quoted(names: Sequence[str]) -> str:
    return listed([f"'{name}'" for name in names], 30)
