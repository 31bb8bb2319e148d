"""What the tools that judge maps share: the seed, reading maps of scores, and the columns of their tables."""

from __future__ import annotations

from dataclasses import replace

from ...core.raster.band import Band
from ...core.raster.beliefmaps import BANDS
from ...core.validation.skill import CAPTURES
from .. import parameters as p
from ..rasterlayers import bands_of
from ..run import Run

SKILL_COLUMNS: dict[str, type] = {
    "set": str,
    "deposits": int,
    **dict.fromkeys(("auc", "auc_low", "auc_high", "roc_auc"), float),
    **{f"capture_{best}": float for best in CAPTURES},
    "crossing_area": float,
}


def seed() -> p.Parameter:
    return p.advanced(p.integer("SEED", "Random seed", "The same seed gives the same draw, another seed another.", 1))


def read_maps(run: Run, name: str) -> list[Band]:
    """Every band, but only Bel of a belief raster. Maps go by their layers' names, since their bands' often agree."""
    bands, maps = iter(run.bands(name)), []
    for layer in run.layers(name):
        own = [next(bands) for _ in bands_of(layer)]
        if [band.name for band in own] == BANDS:
            own = [replace(own[0], name=own[0].metadata.get("name", BANDS[0]))]
        is_named = len(own) == 1 and not layer.name().startswith("OUTPUT")  # as every step of a model calls its result
        maps += [replace(own[0], name=layer.name())] if is_named else own
    return maps
