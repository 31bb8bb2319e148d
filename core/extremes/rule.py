"""Apply a fitted tail to values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import gpd
from .fitting import TailFit
from .sample import Sample

TIERS = ("background", "possible", "anomalous")
NO_TIER = 255
_MOST_LEVELS = 20_000


@dataclass(frozen=True)
class Rule:
    """All that flagging needs, small enough to send with every tile of a raster."""

    start: float
    threshold: float
    fit: TailFit | None
    levels: np.ndarray  # ascending, up to the threshold if there is a fit
    shares_above: np.ndarray  # of the sample: 1, then the share above each level

    @classmethod
    def of(cls, sample: Sample, start: float, threshold: float, fit: TailFit | None) -> Rule:
        observed = sample.values[: len(sample) - (fit.count if fit else 0)]
        levels = np.unique(np.append(observed[:: len(observed) // _MOST_LEVELS + 1], threshold))
        return cls(start, threshold, fit, levels, np.append(1, sample.count_above(levels) / len(sample)))

    def tiers(self, values: np.ndarray) -> np.ndarray:
        """Each value's index into TIERS: 1 above the start of the tail, 2 above the threshold."""
        return (values > self.start).astype(np.uint8) + (values > self.threshold)

    def exceedance(self, values: np.ndarray) -> np.ndarray:
        """The chance that a sample exceeds each value, NaN for NaN. For a censored value it is an upper bound.

        Above the threshold u it is P(X > u) (1 - G(x - u)). Below, or without a fit, it is the observed share.
        """
        chances = self.shares_above[np.searchsorted(self.levels, values, side="right")]
        if self.fit:
            above = values > self.threshold
            chances[above] *= gpd.survival(values[above] - self.threshold, self.fit.shape, self.fit.scale)
        chances[np.isnan(values)] = np.nan
        return chances
