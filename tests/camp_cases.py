"""Smooth maps and clustered deposits, on which a careless test finds skill that is not there."""

from dataclasses import replace

import numpy as np
import support  # noqa: F401 (makes the package importable)
from scipy.ndimage import gaussian_filter

from prospectivity.core.counting.cells import Batch, Cells
from prospectivity.core.learning.ground import Ground
from prospectivity.core.learning.training import Layer, Training

SIDE = 96


def smooth_noise(random, reach):
    """With a standard deviation of 1. It is cut from a wider field, so that its edges are like its middle."""
    field = gaussian_filter(random.normal(size=(2 * SIDE, 2 * SIDE)), reach, mode="wrap")[:SIDE, :SIDE]
    return ((field - field.mean()) / field.std()).astype(np.float32)


def camps(random, count=6, each=5, spread=1.5):
    """Rows and columns."""
    centres = random.uniform(5, SIDE - 5, (count, 2)).repeat(each, axis=0)
    return _cells(centres + random.normal(0, spread, centres.shape))


def belt(random, count=60):
    strike = random.uniform(0, np.pi)
    along = random.uniform(-0.25, 0.25, (count, 1)) * SIDE * [np.cos(strike), np.sin(strike)]
    return _cells(random.uniform(0.3, 0.7, 2) * SIDE + along + random.normal(0, 2, along.shape))


def scattered(random, count=60):
    return _cells(random.uniform(0, SIDE, (count, 2)))


def _cells(places):
    return np.unique(places.clip(0, SIDE - 1).astype(int), axis=0)


def training_on(maps, deposits):
    """Cells of 1 km, in memory."""
    layers = [
        Layer(f"map {index}", None, float(each.min()), float(each.max()), 0, 0) for index, each in enumerate(maps)
    ]
    cells = Batch([Cells(each.ravel()) for each in maps], None, np.indices((SIDE, SIDE)).reshape(2, -1).T)

    training = Training.in_memory(layers, cells, cells.take(deposits @ [SIDE, 1]))
    ground = Ground(training.names, [False] * len(maps), (SIDE, SIDE), (1000, 1000), overview=None)
    return replace(training, ground=ground)
