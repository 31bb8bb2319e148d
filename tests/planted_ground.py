"""Smooth layers, and deposits drawn from a known probability on them."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from support import write_deposits, write_raster

import prospectivity as pm

SIDE = 120


def smooth_fields(count, seed=0, side=SIDE, width=3):
    fields = gaussian_filter(np.random.default_rng(seed).normal(size=(count, side, side)), (0, width, width))
    return (fields / fields.std(axis=(1, 2), keepdims=True)).astype(np.float32)


def drawn(odds, count, seed=0):
    """The rows and columns of that many different cells."""
    cells = np.random.default_rng(seed).choice(odds.size, count, replace=False, p=(odds / odds.sum()).ravel())
    return np.unravel_index(cells, odds.shape)


def study_of(folder, measurements, places, classes=None, **options):
    """From arrays by name."""
    categorical, continuous = (
        [write_raster(folder / f"{name}.tif", values) for name, values in layers.items()]
        for layers in (classes or {}, measurements)
    )
    return pm.Study(categorical, continuous, deposits=write_deposits(folder / "known.gpkg", *places), **options)


@dataclass
class Planted:
    """Deposits like high copper, a middling depth of about 500 m and rock 3. Noise is noise, and has a gap."""

    values: dict
    paths: dict
    deposits: str
    truth: np.ndarray

    @classmethod
    def write(cls, folder, count=150):
        copper, depth, noise, rocks = smooth_fields(4)
        rocks = np.digitize(rocks, [-0.7, 0, 0.7]).astype(np.uint8) + 1
        odds = np.exp(1.5 * copper - 1.5 * depth**2 + 1.5 * (rocks == 3)).astype(float)
        noise[:30, :50] = np.nan
        values = {"copper": 40 * np.exp(copper), "depth": 500 + 100 * depth, "noise": noise, "rocks": rocks}
        paths = {name: write_raster(folder / f"{name}.tif", layer) for name, layer in values.items()}
        return cls(values, paths, write_deposits(folder / "ore.gpkg", *drawn(odds, count)), count * odds / odds.sum())

    @property
    def measurements(self):
        return [self.paths[name] for name in ("copper", "depth", "noise")]

    def inputs(self):
        return {"CATEGORICAL": [self.paths["rocks"]], "CONTINUOUS": self.measurements, "DEPOSITS": self.deposits}

    def study(self, **options):
        return pm.Study(self.paths["rocks"], self.measurements, deposits=self.deposits, **options)

    def captured(self, scores):
        """The share of the true deposits in the best tenth of a map, against that of the best possible map."""
        ours, ideal = (self.truth[values >= np.quantile(values, 0.9)].sum() for values in (scores, self.truth))
        return ours / ideal
