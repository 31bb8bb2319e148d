"""The score that bounds the best share of a map's area, found exactly and without sorting."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...raster.align import Reader
from ...raster.band import Band
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.stack import reader_on
from ...wording import number

DIGIT = 16  # bits


class Scores(NamedTuple):
    """A map on its own grid, turned so that high is good."""

    band: Band
    reader: Reader
    sign: int
    dtype: np.dtype

    @classmethod
    def of(cls, job: Job, band: Band, low_is_good: bool = False) -> Scores:
        dtype = band.read(Window(0, 0, 1, 1)).floats().dtype
        return cls(band, reader_on(job, band, band.grid, categorical=True), -1 if low_is_good else 1, dtype)

    def read(self, window: Window) -> np.ndarray:
        """NaN where there is none."""
        values = self.reader.read(window).floats(self.dtype)
        values *= self.sign
        values += 0  # makes −0 the same as 0
        return values


class Cut(NamedTuple):
    score: float  # the worst that may be taken in, as `Scores` reads it
    share: float  # of the area
    cells: float  # the map's whole area


def best_ground(job: Job, scores: Scores, share: float) -> Cut:
    """Each pass settles 16 bits of the score. Tied cells go in or stay out together, whichever is nearer the share."""
    tiles = job.tiles(scores.band.grid, [scores.reader])
    key, better, whole = 0, 0.0, 0.0
    for shift in range(8 * scores.dtype.itemsize - DIGIT, -1, -DIGIT):
        areas = sum(job.map(partial(_tally_digit, scores, key, shift), tiles), np.zeros(1 << DIGIT))
        whole = whole or float(areas.sum())
        if not whole:
            raise InputError(f"'{scores.band.name}' has no cells with a value. Check its nodata value.")
        reached = better + np.cumsum(areas)
        digit = int(np.searchsorted(reached, min(share * whole, reached[-1])))
        key, tied = key << DIGIT | digit, float(areas[digit])
        better = float(reached[digit]) - tied
    bits = np.array([key], f"u{scores.dtype.itemsize}")
    score = _flipped(bits).view(scores.dtype)[0]
    if tied == whole:
        raise InputError(f"'{scores.band.name}' is {number(scores.sign * score)} everywhere, so no ground is best.")
    takes_all = better + tied == whole and share < 1
    if better and (takes_all or better + tied / 2 > share * whole):
        return Cut(float(np.nextafter(score, scores.dtype.type(np.inf))), better / whole, whole)
    return Cut(float(score), (better + tied) / whole, whole)


def _flipped(bits: np.ndarray) -> np.ndarray:
    """Turns the bits of floats into integers that rise as the floats fall, and back."""
    one, top = bits.dtype.type(1), bits.dtype.type(8 * bits.itemsize - 1)
    return bits ^ (((bits >> top) - one) >> one)


def _tally_digit(scores: Scores, key: int, shift: int, window: Window) -> np.ndarray:
    """The area by the next 16 bits, among the cells whose leading bits are `key`."""
    values, weights = scores.read(window).ravel(), scores.band.grid.weights(window)
    keys = _flipped(values.view(f"u{values.itemsize}"))
    keys >>= keys.dtype.type(shift)
    kept = (keys >> keys.dtype.type(DIGIT) == key) & ~np.isnan(values)
    return np.bincount(keys[kept].astype(np.uint16), None if weights is None else weights[kept], 1 << DIGIT)
