"""Belief maps on disk: four bands, Bel, Dis, Unc and Pls."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..wording import counted
from .band import Band
from .lineage import inherited
from .writing import RasterOutput

BANDS = ("Bel", "Dis", "Unc", "Pls")
MISSING_KM2 = "missing_km2"


class BeliefMap(NamedTuple):
    name: str
    bands: Sequence[Band]  # Bel, Dis and Unc

    @classmethod
    def of(cls, bands: Sequence[Band], layer: str) -> BeliefMap:
        """From all the bands of one raster: by their names, or else the first three. `layer` names the raster."""
        if len(bands) not in (3, 4):
            raise InputError(
                f"'{layer}' is no belief map: it has {counted(len(bands), 'band')}, not Bel, Dis, Unc and Pls. "
                "Make one from it with the Evidential belief or Expert belief tool."
            )
        name = bands[0].metadata.get("name", layer)
        named = {band.name[:3].capitalize(): band for band in bands}
        masses = [named[mass] for mass in BANDS[:3]] if named.keys() >= set(BANDS[:3]) else bands[:3]
        return cls(name, [replace(band, name=name) for band in masses])


def belief_output(
    path: str | Path, name: str, sources: Iterable[Band] = (), missing_km2: float | None = None
) -> RasterOutput:
    """In double precision: single would tie the best ground at 1 after a few ORs, and at 0 after many ANDs.

    Missing and barren ground have the same masses, so the map keeps the missing area where that is known.
    """
    metadata = {"name": name, MISSING_KM2: missing_km2, **inherited(sources)}
    return RasterOutput(path, BANDS, np.float64, metadata=metadata)
