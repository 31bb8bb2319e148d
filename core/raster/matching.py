"""Finding a saved model's layers among other rasters, by name and never by position."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..wording import listed
from .band import Band
from .evidence import qualified_names

NOT_SURVEYED = "missing"  # in a mapping, in place of a raster's name


def parse_mapping(text: str, names: Sequence[str]) -> dict[str, str]:
    """Pairs such as 'model layer = raster', on separate lines or between semicolons. `names` are the model's."""
    pairs = [pair for line in text.splitlines() for pair in (line.split(";") if line.count("=") > 1 else [line])]
    mapping: dict[str, str] = {}
    for layer, raster in (_split(pair, names) for pair in pairs if pair.strip()):
        if mapping.setdefault(layer, raster) != raster:
            raise InputError(f"'{layer}' is matched twice, to '{mapping[layer]}' and to '{raster}'. Keep one.")
    return mapping


def _split(pair: str, names: Sequence[str]) -> tuple[str, str]:
    """Names may hold an equals sign themselves, as in 'Au >= 5'."""
    splits = [(_bare(pair[:at]), _bare(pair[at + 1 :])) for at, sign in enumerate(pair) if sign == "="]
    splits = [split for split in splits if all(split)]
    if not splits:
        raise InputError(f"Cannot read '{pair.strip()}' as a match. Write: layer of the model = raster.")
    return next((split for split in splits if _places(split[0], names)), splits[0])


def _bare(name: str) -> str:
    """Without the quotes that come along when a name is copied from a message."""
    name = name.strip().rstrip(";")
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] and name[0] in "'\"" else name


def match_layers(names: Sequence[str], bands: Sequence[Band], mapping: Mapping[str, str]) -> dict[str, Band]:
    """The band for each name, but for those that are mapped to `NOT_SURVEYED`."""
    wanted = dict(zip(names, names))
    for layer, raster in mapping.items():
        if len(places := _places(layer, names)) != 1:
            raise InputError(f"The model has no layer '{layer}'. It has {quoted(names)}, to go left of the '='.")
        wanted[names[places[0]]] = raster
    candidates = {name: _candidates(raster, bands) for name, raster in wanted.items()}
    for name, choices in candidates.items():
        if len(choices) > 1:
            files = quoted([f"{band.file.path} band {band.index}".removesuffix(" band 1") for band in choices])
            raise InputError(f"'{wanted[name]}' could be any of {files}. Choose in MAPPING: {name} = name of the file.")
    if lacking := [name for name in names if not candidates[name] and wanted[name].lower() != NOT_SURVEYED]:
        raise InputError(
            f"The model needs {quoted([wanted[name] for name in lacking])}, but the rasters given are "
            f"{quoted([band.name for band in bands]) or 'none'}. Add what is lacking, or write in MAPPING "
            f"'{lacking[0]} = name of the raster', or '{lacking[0]} = {NOT_SURVEYED}' if there is no such survey."
        )
    return {name: choices[0] for name, choices in candidates.items() if choices}


def _candidates(wanted: str, bands: Sequence[Band]) -> list[Band]:
    """By the band's name, the name that told it from a namesake, or its file's. A band given twice counts once."""
    if wanted == NOT_SURVEYED:
        return []
    ways = [
        [(band.name, band) for band in bands],
        [(name, band) for band in bands for name in qualified_names(band)],
        [(name, band) for band in bands for name in _file_names(band)],
    ]
    for way in ways:
        if places := _places(wanted, [name for name, _ in way]):
            return list({way[place][1].source: way[place][1] for place in places}.values())
    return []


def _file_names(band: Band) -> list[str]:
    files = [band.file.path, Path(band.file.path).name, Path(band.file.path).stem]
    return [*files, *(f"{file} band {band.index}" for file in files)]


def _places(wanted: str, names: Sequence[str]) -> list[int]:
    """Where the name is in the list: exactly, or else whatever its capitals and spacing."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [index for index, name in enumerate(names) if name.casefold().split() == wanted.casefold().split()]


def quoted(names: Sequence[str]) -> str:
    return listed([f"'{name}'" for name in names], 30)
