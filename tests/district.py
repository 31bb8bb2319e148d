"""A small seeded district, for tests that compare two ways of giving the same inputs."""

from pathlib import Path

import numpy as np
from support import read_raster, write_deposits, write_raster

SHAPE = (70, 110)


class District:
    """`survey` is a measurement with a gap, `rocks` has classes 0, 7 and 99, and deposits favour both."""

    def __init__(self, run, seed=0):
        random = np.random.default_rng(seed)
        rows, columns = np.indices(SHAPE)
        self.run, self.folder = run, Path(run.folder)
        self.values = np.round(500 + 200 * np.sin(rows / 9) * np.cos(columns / 13) + random.normal(0, 20, SHAPE))
        self.classes = np.array([0, 7, 99], np.uint8)[(rows // 10 + columns // 25) % 3]
        odds = (np.exp(self.values / 90) * np.where(self.classes == 99, 3, 1)).ravel()
        self.cells = np.divmod(random.choice(odds.size, 60, replace=False, p=odds / odds.sum()), SHAPE[1])
        self.gap = (rows > 50) & (columns < 40)
        self.survey = self.raster("survey", self.filled(np.nan), nodata=np.nan)
        self.rocks = self.raster("rocks", self.classes)
        self.deposits = write_deposits(self.folder / "deposits.gpkg", *self.cells)

    def filled(self, fill, dtype=np.float32):
        return np.where(self.gap, fill, self.values).astype(dtype)

    def raster(self, name, values, **options):
        return write_raster(self.folder / f"{name}.tif", values, **options)

    def inputs(self, **changes):
        return {"CATEGORICAL": [self.rocks], "CONTINUOUS": [self.survey], "DEPOSITS": self.deposits, **changes}

    def wofe(self, **changes):
        return self.run("weightsofevidence", **self.inputs(**changes))

    def posterior(self, **changes):
        return read_raster(self.wofe(**changes)["OUTPUT"])

    def assert_unchanged_by(self, **changes):
        """Graded weights respond to every value, so a misread cell shows."""
        expected = self.posterior(WEIGHTING="graded")
        np.testing.assert_allclose(self.posterior(WEIGHTING="graded", **changes), expected, rtol=1e-6)
