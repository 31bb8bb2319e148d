"""Seeded values with a known tail, for the tests and benchmarks of the anomaly tools."""

import csv
from pathlib import Path

import numpy as np

START, SHAPE, SCALE = 816.0, 0.32, 441.0


def pareto(rng, size, shape=SHAPE, scale=SCALE):
    return scale * (rng.random(size) ** -shape - 1) / shape


def planted(seed, count=14_309):
    """A uniform background up to 816, with a generalised Pareto tail above it that holds 5 % of the values."""
    rng = np.random.default_rng(seed)
    in_tail = round(0.05 * count)
    return rng.permutation(np.concatenate([rng.uniform(0, START, count - in_tail), START + pareto(rng, in_tail)]))


def smooth_field(seed, size, reach):
    """A lognormal grid whose cells are correlated over about `reach` cells."""
    frequencies = np.fft.fftfreq(size)
    damping = np.exp(-2 * (np.pi * reach) ** 2 * (frequencies[:, None] ** 2 + frequencies**2))
    field = np.fft.ifft2(np.fft.fft2(np.random.default_rng(seed).normal(size=(size, size))) * damping).real
    return np.exp(field / field.std())


def write_csv(path, **columns):
    """One list of cells per heading."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values())])
    return str(path)
