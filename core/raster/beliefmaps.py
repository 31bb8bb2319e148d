"""Belief maps on disk: four bands, Bel, Dis, Unc and Pls."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .band import Band
from .lineage import inherited
from .writing import RasterOutput

BANDS = ("Bel", "Dis", "Unc", "Pls")


def belief_output(path: str | Path, name: str, sources: Iterable[Band] = ()) -> RasterOutput:
    """In double precision: single would tie the best ground at 1 after a few ORs, and at 0 after many ANDs."""
    return RasterOutput(path, BANDS, np.float64, metadata={"name": name, **inherited(sources)})
