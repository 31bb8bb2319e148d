"""The score that bounds the best share of a map's area, found exactly and without sorting."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...raster.grid import Window
from ...raster.job import Job
from ...wording import number
from .scores import Scores

DIGIT = 16  # bits


class Cut(NamedTuple):
    score: float  # the worst that may be taken in, as `Scores` reads it
    share: float  # of the area
    cells: float  # all the ground that may be taken


def best_ground(job: Job, scores: Scores, share: float) -> Cut:
    """Each pass settles 16 bits of the score. Tied cells go in or stay out together, whichever is nearer the share."""
    tiles = job.tiles(scores.band.grid, [scores.reader])
    key, better, whole = 0, 0.0, 0.0
    for shift in range(8 * scores.dtype.itemsize - DIGIT, -1, -DIGIT):
        areas = sum(job.map(partial(_tally_digit, scores, key, shift), tiles), np.zeros(1 << DIGIT))
        whole = whole or float(areas.sum())
        reached = better + np.cumsum(areas)
        digit = int(np.searchsorted(reached, min(share * whole, reached[-1])))
        key, tied = key << DIGIT | digit, float(areas[digit])
        better = float(reached[digit]) - tied
    bits = np.array([key], f"u{scores.dtype.itemsize}")
    score = _flipped(bits).view(scores.dtype)[0]
    if tied == whole:
        where = "on all the ground that is left" if scores.is_restricted else "everywhere"
        raise InputError(f"'{scores.band.name}' is {number(scores.sign * score)} {where}, so no ground is best.")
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
