"""What each band given as evidence is called, and whether it holds classes or measurements."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..numbers import as_interval
from ..wording import listed
from .band import Band
from .beliefmaps import BANDS
from .grid import Window
from .job import Job
from .lineage import EDGES

MAX_LAYERS = 500
BRIGHT = 128  # every picture has a colour this strong, and few stacks of classes a code this high


def named_evidence(job: Job, categorical: Sequence[Band], continuous: Sequence[Band]) -> list[tuple[str, Band, bool]]:
    """Each band with its name and whether it holds classes, in name order.

    A band that states its own kind keeps it, so that one raster can hold a whole study's evidence.
    """
    bands = [band.taken_as(band.kind or "categorical") for band in data_bands(job, categorical)]
    for band in data_bands(job, continuous):
        if not band.kind and has_named_classes(band):
            job.warn(f"{_holds_classes(band)}, so it was used as a categorical layer.")
            band = band.taken_as("categorical")
        bands.append(band)
    if not bands:
        raise InputError("There is no evidence. Choose at least one categorical or continuous raster.")
    check_layer_count(len(bands))
    named = [(name, band, band.kind == "categorical") for name, band in zip(unique_names(bands), bands)]
    return sorted(named, key=lambda item: item[0])


def data_bands(job: Job, bands: Sequence[Band]) -> list[Band]:
    """The bands that are layers in their own right: only Bel of a belief map. A picture is refused."""
    rasters = defaultdict(list)
    for band in bands:
        if not band.kind:
            rasters[band.file].append(band)
    left_out = []
    for members in rasters.values():
        name = members[0].raster_name
        if [band.name for band in members] == BANDS:
            job.warn(f"'{name}' is a belief map, so only its belief, Bel, was used.")
            left_out += members[1:]
        colours = [band for band in members if band.is_colour]
        if len(colours) == 3 and any(map(_is_bright, colours)):
            raise InputError(
                f"'{name}' is a colour picture: its bands are red, green and blue, and not the values that it shows. "
                "Use the grid that it was drawn from. If the bands do hold data, give each as a raster of its own."
            )
    return [band for band in bands if band not in left_out]


def _is_bright(band: Band) -> bool:
    """GDAL marks any three bands of bytes as colours, so the mark alone proves little."""
    rows = {band.height * part // 4 for part in (1, 2, 3)}
    return any((band.file.read(band.index, Window(row, 0, 1, band.width)) >= BRIGHT).any() for row in rows)


def has_named_classes(band: Band) -> bool:
    """Whether its codes have no order. Ranges have one, and so do two classes."""
    words = {name for name in band.class_names.values() if as_interval(name) is None}
    return len(words) > 2 and EDGES not in band.metadata


def require_measurements(band: Band) -> Band:
    if band.kind != "continuous" and has_named_classes(band):
        raise InputError(f"{_holds_classes(band)}. This tool needs measurements, such as a survey or a distance.")
    return band


def _holds_classes(band: Band) -> str:
    examples = listed([f"'{name}'" for name in band.class_names.values()], 3)
    return f"'{band.name}' holds codes for the classes {examples}"


def check_layer_count(count: int) -> None:
    if count > MAX_LAYERS:
        raise InputError(f"There are {count} layers, counting each band. The limit is {MAX_LAYERS}.")


def qualified_names(band: Band) -> list[str]:
    """Its name with where it comes from, as in 'Distance (faults)', from the shortest way to the surest."""
    path, number = Path(band.file.path), f"band {band.index}"
    in_folder = f"{path.parent.name}/{path.name}"
    origins = [path.stem, path.name, band.raster_name, number, path.parent.name, in_folder, f"{in_folder} {number}"]
    return [f"{band.name} ({origin})" for origin in [*origins, f"{band.file.path} {number}"]]


def unique_names(bands: Sequence[Band]) -> list[str]:
    """Bands of one name are told apart by where they come from, and never by their order.

    Only the very same band, given again, is numbered: 'name (2)'.
    """
    namesakes: dict[str, dict[object, Band]] = defaultdict(dict)
    for band in bands:
        namesakes[band.name][band.source] = band
    names = {}
    for name, sources in namesakes.items():
        ways = [(name,) * len(sources), *zip(*map(qualified_names, sources.values()))]
        distinct = next((way for way in ways if len(set(way)) == len(way)), None)
        if distinct is None:
            raise InputError(f"Two different layers are called '{name}'. Give each a name of its own.")
        names.update({(name, source): told_apart for source, told_apart in zip(sources, distinct)})
    taken, uses, unique = set(names.values()), Counter[str](), []
    for band in bands:
        name = names[band.name, band.source]
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        unique.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return unique
