"""Belief maps on disk: four bands, Bel, Dis, Unc and Pls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..belief.model import BeliefModel
from ..errors import InputError
from ..wording import counted
from .band import Band

BANDS = list(BeliefModel.map_bands.values())


class BeliefMap(NamedTuple):
    name: str
    bands: Sequence[Band]  # Bel, Dis and Unc

    @classmethod
    def of(cls, bands: Sequence[Band]) -> BeliefMap:
        """From all the bands of one raster: by their names, or else the first three."""
        layer = bands[0].raster_name
        if len(bands) not in (3, 4):
            raise InputError(
                f"'{layer}' is no belief map: it has {counted(len(bands), 'band')}, not Bel, Dis, Unc and Pls. "
                "Make one from it with the Evidential belief or Expert belief tool."
            )
        name = bands[0].metadata.get("name", layer)
        named = {band.name[:3].capitalize(): band for band in bands}
        masses = [named[mass] for mass in BANDS[:3]] if named.keys() >= set(BANDS[:3]) else bands[:3]
        return cls(name, [replace(band, name=name) for band in masses])
