"""What a raster remembers of how it was made, in its metadata."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..counting.binning import Classes, Ranges
from .band import Band

PROPOSED = "proposed_from_deposits"
EDGES = "edges"
EDGE_UNIT = "edge_unit"  # of the measurement that was cut into ranges


def inherited(sources: Iterable[Band], proposed: bool = False) -> dict[str, Any]:
    """Evidence that the deposits have shaped stays marked, since no cross-validation can hold them out of it."""
    return {PROPOSED: True} if proposed or any(band.metadata.get(PROPOSED) for band in sources) else {}


def edge_unit(source: Band) -> dict[str, str]:
    """For the metadata of ranges that are cut from this band, or regrouped from its own."""
    unit = source.unit or source.metadata.get(EDGE_UNIT)
    return {EDGE_UNIT: unit} if unit else {}


def ranges_of(band: Band, classes: Classes | None) -> Ranges | None:
    """The ranges that the codes 1, 2, 3… of a classified measurement stand for."""
    if classes is None or EDGES not in band.metadata:
        return None
    ranges = Ranges(band.metadata[EDGES])
    return ranges if np.isin(classes.values, np.arange(1, ranges.size + 1)).all() else None
