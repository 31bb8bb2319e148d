"""Inputs for the evidential belief tests: the paper's counts as rasters, and a district with planted answers."""

import csv

import numpy as np
from support import CELL, LEFT, TOP, UTM, read_raster, reference, write_deposits
from support import write_raster as write_plain

from prospectivity.core.learning.success import Ranking
from prospectivity.core.raster.band import open_bands
from prospectivity.core.raster.grid import Grid
from prospectivity.core.raster.job import Job
from prospectivity.core.raster.writing import RasterOutput, write_raster

PUBLISHED_SHAPE = (200, 250)


def write_classes(path, codes, names, **metadata):
    """A raster with class names, in which 255 is nodata."""
    codes = np.asarray(codes, np.uint8)
    grid = Grid(LEFT, TOP, CELL, CELL, *codes.shape[::-1], UTM)
    with Job() as job:
        output = RasterOutput(path, [path.stem], np.uint8, names, metadata)
        write_raster(job, grid, output, lambda window: codes[window.within(grid.whole)])
    return str(path)


def write_masses(path, bel, dis, **options):
    bel, dis = np.broadcast_arrays(np.atleast_2d(np.asarray(bel, float)), np.asarray(dis, float))
    return write_plain(path, [bel, dis, 1 - bel - dis, 1 - dis], np.nan, **options)


def read_masses(path):
    return np.array([read_raster(path, band) for band in (1, 2, 3, 4)])


def class_names(path):
    return open_bands(path)[0].class_names


def is_proposed(path):
    return open_bands(path)[0].metadata.get("proposed_from_deposits", False)


def published(table):
    with open(reference(f"cabo_de_gata/{table}.csv"), encoding="utf-8") as file:  # noqa: PTH123
        return [
            {key: value if key == "label" else float(value) for key, value in row.items()}
            for row in csv.DictReader(file)
        ]


def from_counts(folder, rows):
    """Codes from 1 with the rows' numbers of cells, and the study area and deposits that go with them."""
    cells = np.array([row["cells"] for row in rows], int)
    codes = np.full(np.prod(PUBLISHED_SHAPE), 255)
    codes[: cells.sum()] = np.repeat(np.arange(1, len(rows) + 1), cells)
    codes = codes.reshape(PUBLISHED_SHAPE)
    places = [
        start + step for start, row in zip(np.cumsum(cells) - cells, rows) for step in range(int(row["deposits"]))
    ]
    deposits = write_deposits(folder / "deposits.gpkg", *np.divmod(places, PUBLISHED_SHAPE[1]))
    return codes, write_plain(folder / "area.tif", codes < 255, nodata=0), deposits


class VolcanicDistrict:
    """Modelled on Cabo de Gata: nine volcanic units, five of them hosts, in a district that is two thirds cover.

    Deposits favour fractured and altered host rock. Colluvium hides the outer 200 m of the units, and with it about
    a quarter of the deposits. Greenhouses on the plain look as altered as ore.
    """

    SHAPE = (220, 220)

    def __init__(self, folder, seed):
        self.random = np.random.default_rng(seed)
        relief, kind, faults, heat = (self._field(scale) for scale in (6, 15, 5, 4))
        rock = np.digitize(kind, np.quantile(kind, np.arange(1, 9) / 9)) + 1
        exposed = relief > 0.5
        steps = [(down, right) for down in range(-2, 3) for right in range(-2, 3) if down**2 + right**2 <= 4]
        volcanic = np.any([np.roll(exposed, step, (0, 1)) for step in steps], axis=0)
        hosts = volcanic & (rock % 2 == 1)
        altered = hosts * np.maximum(heat, 0)
        density = 100 * np.exp(0.5 * faults + 0.3 * volcanic)
        ratio = 1.08 + 0.03 * self._field(1) + 0.07 * altered
        self.greenhouses = (relief < -0.5) & (self._field(1.5) > 1.9)
        ratio[self.greenhouses] = 1.3
        odds = (hosts * np.exp(0.8 * faults + 1.5 * altered)).ravel()
        places = self.random.choice(odds.size, 260, replace=False, p=odds / odds.sum())
        self.random.shuffle(places)
        self.held_out = np.divmod(places[60:], self.SHAPE[1])
        names = {**{code: f"v0{code}" for code in range(1, 10)}, 10: "alluvium"}
        self.inputs = {
            "LITHOLOGY": write_classes(folder / "lithology.tif", np.where(exposed, rock, 10), names),
            "COVER": "alluvium",
            "FAULT_DENSITY": write_plain(folder / "fault_density.tif", density.astype(np.float32)),
            "ALTERATION": write_plain(folder / "aster.tif", ratio.astype(np.float32)),
            "DEPOSITS": write_deposits(folder / "training.gpkg", *np.divmod(places[:60], self.SHAPE[1])),
        }

    def found(self, bel, area_share=0.1):
        """The share of the held-out deposits in the best ground."""
        ranking = Ranking(bel[self.held_out])
        return ranking.curve(ranking.tally(bel)).capture(area_share)

    def false_anomalies(self, bel, area_share=0.1):
        """The share of the greenhouses in the best ground."""
        return np.mean(bel[self.greenhouses] > np.quantile(bel, 1 - area_share))

    def _field(self, scale):
        """Smooth noise with a standard deviation of 1."""
        down, across = np.meshgrid(*map(np.fft.fftfreq, self.SHAPE), indexing="ij")
        damping = np.exp(-2 * (np.pi * scale) ** 2 * (down**2 + across**2))
        field = np.fft.ifft2(np.fft.fft2(self.random.standard_normal(self.SHAPE)) * damping).real
        return (field - field.mean()) / field.std()
