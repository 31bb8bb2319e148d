"""Apply a fitted tail to values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import gpd
from .fitting import Fit
from .sample import Sample

TIERS = ("background", "possible", "anomalous")
_MOST_LEVELS = 20_000


@dataclass(frozen=True)
class Rule:
    """All that flagging needs, small enough to send with every tile of a raster."""

    start: float
    fit: Fit
    levels: np.ndarray  # values up to the threshold, ascending
    shares_above: np.ndarray  # of the sample: 1, then the share above each level

    @classmethod
    def of(cls, sample: Sample, start: float, fit: Fit) -> Rule:
        body = sample.values[: len(sample) - fit.count]
        levels = np.unique(np.append(body[:: len(body) // _MOST_LEVELS + 1], fit.threshold))
        return cls(start, fit, levels, np.append(1, sample.count_above(levels) / len(sample)))

    def tiers(self, values: np.ndarray) -> np.ndarray:
        """Each value's index into TIERS: 1 above the start of the tail, 2 above the threshold."""
        return (values > self.start).astype(np.uint8) + (values > self.fit.threshold)

    def exceedance(self, values: np.ndarray) -> np.ndarray:
        """The chance that a sample exceeds each value, NaN for NaN. For a censored value it is an upper bound.

        Up to the threshold u it is the observed share. Above, it is P(X > u) (1 - G(x - u)).
        """
        chances = self.shares_above[np.searchsorted(self.levels, values, side="right")]
        above = ~(values <= self.fit.threshold)
        chances[above] *= gpd.survival(values[above] - self.fit.threshold, self.fit.shape, self.fit.scale)
        return chances
