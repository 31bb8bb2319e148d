"""How the difference between two samples grows with the distance between them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError, check_choice
from ..wording import number

MODELS = ("spherical", "exponential")
SECTORS = 6  # of direction, 30° each
_CLASSES = 15  # of distance, out to a third of the survey's diagonal
_FINER_CLASSES, _FEWEST_FINE_PAIRS = 8, 150  # halvings of the first class, where a dense survey has the pairs
_MOST_PAIRED, _NEAR_PAIRS = 1500, 32
_RANGES = 80
_RATIOS = (1.25, 1.5, 2, 2.5, 3, 4, 6)


@dataclass(frozen=True)
class Variogram:
    """γ(h) = nugget + sill · f(h / range) for h > 0, in the square of the values' unit.

    f(r) is 1.5 r − 0.5 r³ up to r = 1 for the spherical model, and 1 − exp(−3 r) for the exponential one. `range` is in
    metres along `azimuth`, in degrees clockwise from true north, and `ratio` times shorter across it.
    """

    nugget: float
    sill: float
    range: float
    model: str = "spherical"
    azimuth: float = 0
    ratio: float = 1

    def __post_init__(self) -> None:
        check_choice(self.model, MODELS)
        if not (self.nugget >= 0 and self.sill >= 0 and self.total > 0 and self.range > 0 and self.ratio >= 1):
            raise InputError(
                "A variogram needs a range above 0, a ratio of 1 or more, and a nugget and sill that are neither "
                "negative nor both 0. Mend yours, or clear it to have one fitted."
            )

    @property
    def total(self) -> float:
        return self.nugget + self.sill

    def at(self, distances: np.ndarray) -> np.ndarray:
        """For distances between `stretched` positions."""
        return np.where(distances > 0, self.nugget + self.sill * _rise(self.model, distances / self.range), 0)

    def stretched(self, positions: np.ndarray, compass: np.ndarray) -> np.ndarray:
        """So that the range is the same in all directions. `compass` holds the unit vectors to the east and north."""
        if self.ratio == 1:
            return positions
        angle = np.radians(self.azimuth)
        across = np.cos(angle) * compass[0] - np.sin(angle) * compass[1]
        return positions + (self.ratio - 1) * np.sum(positions * across, axis=1, keepdims=True) * across

    def __str__(self) -> str:
        nugget, sill, reach = map(number, (self.nugget, self.sill, self.range))
        text = f"{self.model}, with nugget {nugget}, sill {sill} and range {reach} m"
        if self.ratio == 1:
            return text
        return f"{text} towards {number(self.azimuth)}°, and {number(self.range / self.ratio)} m across"


def _rise(model: str, shares: np.ndarray) -> np.ndarray:
    if model == "exponential":
        return -np.expm1(-3 * shares)
    shares = np.minimum(shares, 1)
    return shares * (1.5 - 0.5 * shares * shares)


class Lags(NamedTuple):
    """An experimental variogram: classes of pairs of samples, by distance and perhaps by direction."""

    distances: np.ndarray
    azimuths: np.ndarray  # the middle of each one's sector
    pairs: np.ndarray
    semivariances: np.ndarray  # half the mean squared difference
    spacing: float  # the median distance from a sample to its nearest


def experimental_variogram(positions: np.ndarray, values: np.ndarray, compass: np.ndarray, sectors: int = 1) -> Lags:
    from scipy.spatial import cKDTree

    first, second = _pairs(positions)
    east, north = compass @ (positions[first] - positions[second]).T
    distances = np.hypot(east, north)
    # Quantiles, so that a stray sample doesn't set the survey's size
    low, high = np.quantile(positions @ compass.T, [0.02, 0.98], axis=0)
    width = np.hypot(*(high - low)) / 3 / _CLASSES
    if np.count_nonzero(distances <= _CLASSES * width) < 2 * len(values):  # A handful of samples needs all its pairs.
        width = distances.max() / _CLASSES
    halvings = width / 2.0 ** np.arange(_FINER_CLASSES, 0, -1)
    finer = [edge for edge in halvings if np.count_nonzero(distances <= edge) >= _FEWEST_FINE_PAIRS]
    edges = np.append(finer, width * np.arange(1, _CLASSES + 1))
    sector = np.round(np.arctan2(east, north) / np.pi * sectors).astype(int) % sectors
    classes = np.searchsorted(edges, distances) * sectors + sector
    pairs = np.bincount(classes)[: len(edges) * sectors]
    kept = np.flatnonzero(pairs)
    halves = (values[first] - values[second]) ** 2 / 2
    mean_distances, semivariances = (np.bincount(classes, terms)[kept] / pairs[kept] for terms in (distances, halves))
    spacing = float(np.median(cKDTree(positions).query(positions[:: len(positions) // _MOST_PAIRED + 1], 2)[0][:, 1]))
    return Lags(mean_distances, kept % sectors * 180 / sectors, pairs[kept], semivariances, spacing)


def _pairs(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All of them or, in a large survey, those among a random part, and that part's with their nearest neighbours."""
    from scipy.spatial import cKDTree

    count = len(positions)
    first, second = np.triu_indices(min(count, _MOST_PAIRED), 1)
    if count <= _MOST_PAIRED:
        return first, second
    chosen = np.random.default_rng(0).permutation(count)[: 4 * _MOST_PAIRED]
    nearest = cKDTree(positions).query(positions[chosen], _NEAR_PAIRS + 1)[1][:, 1:]
    return np.append(chosen[first], np.repeat(chosen, _NEAR_PAIRS)), np.append(chosen[second], nearest)


def fit_variogram(lags: Lags, model: str) -> Variogram:
    """By least squares with weights of pairs / distance². Lags in several directions give it an anisotropy."""
    directions = [(0.0, 1.0)]
    if len(np.unique(lags.azimuths)) > 2:
        directions += [(azimuth, ratio) for azimuth in range(0, 180, 5) for ratio in _RATIOS]
    fits = [_best_range(lags, model, *direction) for direction in directions]
    return min(fits, key=lambda fit: fit[0])[1]


def _best_range(lags: Lags, model: str, azimuth: float, ratio: float) -> tuple[float, Variogram]:
    """The misfit and the variogram. At any one range, the nugget and sill are a straight line's intercept and slope."""
    turn = np.radians(lags.azimuths - azimuth)
    distances = lags.distances * np.hypot(np.cos(turn), ratio * np.sin(turn))
    ranges = np.geomspace(max(lags.distances.min(), lags.spacing), 4 * lags.distances.max(), _RANGES)
    rises, observed = _rise(model, distances / ranges[:, None]), lags.semivariances
    # A few twin samples would otherwise decide the fit, at distances that hardly any cell is estimated from.
    weights = lags.pairs / np.maximum(lags.distances, lags.spacing) ** 2
    weights /= weights.sum()
    mean_rises, mean_observed = rises @ weights, observed @ weights
    deviations = rises - mean_rises[:, None]
    slopes = (deviations * observed) @ weights / np.maximum(deviations**2 @ weights, 1e-12)
    # Neither may be negative, so the line may have to be level, or pass through the origin.
    sills = np.maximum(slopes, 0)
    nuggets = mean_observed - sills * mean_rises
    sills = np.where(nuggets < 0, (rises * observed) @ weights / (rises**2 @ weights), sills)
    nuggets = np.maximum(nuggets, 0)
    misfits = (nuggets[:, None] + sills[:, None] * rises - observed) ** 2 @ weights
    best = np.argmin(misfits)
    nugget = nuggets[best] if mean_observed else np.finfo(float).tiny  # Constant values still need weights.
    return misfits[best], Variogram(float(nugget), float(sills[best]), float(ranges[best]), model, azimuth, ratio)
