"""What lies around each block of a map: the level and roughness of a measurement, and the contacts between classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

MEASUREMENT_FEATURES = ("mean nearby", "variation nearby", "height above the regional mean")
CLASS_FEATURES = ("distance to a contact", "density of contacts")  # and then the distance to each of some units
COARSEST_BLOCK = 1.5  # times a smoothing length, beyond which a block has no neighbours within reach


class Lengths(NamedTuple):
    """In metres."""

    near: float  # σ of the Gaussian window for the mean, the variation and the density of contacts
    far: float  # σ for the regional mean
    block: float  # the side of the blocks that the surroundings were measured on


class Neighbourhood:
    """Measures the maps of one ground. Gaps take no part in any window, and a feature out of reach is NaN."""

    def __init__(self, lengths: Lengths, block_metres: np.ndarray) -> None:
        self.lengths, self.block_metres = lengths, block_metres  # height and width
        self._present = np.empty(0, bool)
        self._coverage: dict[float, np.ndarray] = {}

    def resolves(self, length: float) -> bool:
        return bool(self.block_metres.min() <= COARSEST_BLOCK * length)

    def of_measurement(self, scores: np.ndarray, present: np.ndarray) -> Iterator[np.ndarray]:
        near, far, _ = self.lengths
        mean = self._mean(scores, present, near)
        yield mean
        variance = self._mean(scores**2, present, near) - mean**2
        # Rounding would otherwise give flat ground a roughness to be ranked by.
        yield self._if_resolved(np.sqrt(np.where(variance > 1e-5, variance, 0)), near)
        yield self._if_resolved(np.round(scores - self._mean(scores, present, far), 4), far)

    def of_classes(self, classes: np.ndarray, present: np.ndarray, units: Sequence[float]) -> Iterator[np.ndarray]:
        contacts = _contacts(classes, present)
        yield self._distance(contacts)
        yield self._if_resolved(self._mean(contacts.astype(np.float32), present, self.lengths.near), self.lengths.near)
        for unit in units:
            yield self._distance(classes == np.float32(unit))

    def _if_resolved(self, feature: np.ndarray, length: float) -> np.ndarray:
        return feature if self.resolves(length) else np.full_like(feature, np.nan)

    def _mean(self, values: np.ndarray, present: np.ndarray, length: float) -> np.ndarray:
        if not np.array_equal(present, self._present):  # most layers have the same gaps
            self._present, self._coverage = present, {}
        if length not in self._coverage:
            self._coverage[length] = np.maximum(self._smooth(present.astype(np.float32), length), 1e-30)
        return self._smooth(values * present, length) / self._coverage[length]

    def _smooth(self, values: np.ndarray, length: float) -> np.ndarray:
        from scipy.ndimage import gaussian_filter

        sigma = np.minimum(length / self.block_metres, values.shape)
        return gaussian_filter(values, sigma, mode="constant", truncate=3)

    def _distance(self, targets: np.ndarray) -> np.ndarray:
        """In metres. What the ground lacks is further away than anything."""
        from scipy.ndimage import distance_transform_edt

        if not targets.any():
            return np.full(targets.shape, 1e9, np.float32)
        return distance_transform_edt(~targets, self.block_metres).astype(np.float32)


def _contacts(classes: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The blocks on either side of a change of class. The edge of a gap is no contact."""
    contacts = np.zeros(classes.shape, bool)
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        changes = (classes[before] != classes[after]) & present[before] & present[after]
        contacts[before] |= changes
        contacts[after] |= changes
    return contacts
