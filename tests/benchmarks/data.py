"""Seeded inputs for the benchmarks, made once and kept in build/bench."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import support
from osgeo import gdal, gdal_array
from support import CELL, LEFT, TOP

from prospectivity.core.raster.band import open_bands
from prospectivity.core.raster.job import Job
from prospectivity.core.raster.shapes import Shapes
from prospectivity.core.tasks.prepare.distance import distance
from prospectivity.core.tasks.prepare.rasterize import rasterize
from prospectivity.core.tasks.prepare.studygrid import study_grid

FOLDER = support.ROOT / "build" / "bench"
LAYOUTS = {
    "tiled": ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"],
    "tiled raw": ["TILED=YES"],
    "striped": ["COMPRESS=LZW"],
    "striped raw": [],
}


class Data:
    """Every method returns a path, or a list of them, as Processing takes it."""

    side = 0

    def made(self, name, make):
        """The file of that name, written by `make(path)` the first time."""
        path = FOLDER / str(self.side or "murchison") / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                make(Path(scratch) / name)
                shutil.move(Path(scratch) / name, path)
        return str(path)

    def rock_classes(self):
        return self.by_tool("rocks", lambda job, path: rasterize(self.polygons(), self.grid(), path, job=job))

    def by_tool(self, name, tool):
        def make(path):
            with Job() as job:
                tool(job, path)

        return self.made(f"{name}.tif", make)


def shapes(source):
    path, _, layer = source.partition("|layername=")
    return Shapes.from_file(path, layer)


def bands(paths):
    return [band for path in paths for band in open_bands(path)]


class Small(Data):
    """Murchison on 500 m cells."""

    cell_size = 500

    def area(self):
        return support.sample("study_area")

    def deposits(self, count=None):
        return support.sample("gold")

    def faults(self, cells_each=None):
        return support.sample("faults")

    def polygons(self):
        return support.sample("greenstone")

    def grid(self):
        return self.by_tool("grid", lambda job, path: study_grid(self.area(), path, cell_size=self.cell_size, job=job))

    def classes(self, count=8, **_):
        return [self._on_grid("greenstone", rasterize, self.polygons())]

    def measurements(self, count=8, **_):
        sources = {"faults": self.faults(), "contacts": self.polygons()}
        return [self._on_grid(name, distance, source) for name, source in sources.items()][:count]

    def _on_grid(self, name, tool, source):
        return self.by_tool(name, lambda job, path: tool(source, self.grid(), path, name=name, job=job))


class Large(Data):
    """A synthetic district of `side` × `side` cells of 100 m."""

    cell_size = CELL

    def __init__(self, side):
        self.side = side

    def area(self):
        return self.made(
            "area.gpkg", lambda path: support.write_features(path, [support.box(0, 0, self.side, self.side)])
        )

    def grid(self):
        return self._raster("grid", "uint8", "tiled", lambda rows: np.ones((len(rows), self.side)))

    def classes(self, count=8, dtype="uint8", layout="tiled"):
        """Layers of 20 classes, coded 1 to 20."""
        return [
            self._raster(
                f"classes{seed}", dtype, layout, lambda rows, s=seed: np.clip(self._field(s, rows) * 4 + 11, 1, 20) // 1
            )
            for seed in range(count)
        ]

    def measurements(self, count=8, dtype="float32", layout="tiled"):
        return [
            self._raster(f"survey{seed}", dtype, layout, lambda rows, s=seed: 100 * np.exp(self._field(s, rows) / 2))
            for seed in range(count)
        ]

    def reprojected(self):
        """The measurements, half of them in another CRS, on slightly coarser cells."""

        def moved(source):
            options = {"xRes": 1.1 * CELL, "yRes": 1.1 * CELL, "dstNodata": -9999, "creationOptions": LAYOUTS["tiled"]}
            return lambda path: gdal.Warp(str(path), source, dstSRS="EPSG:32751", **options).FlushCache()

        layers = self.measurements()
        return layers[:4] + [self.made(f"moved{index}.tif", moved(path)) for index, path in enumerate(layers[4:])]

    def deposits(self, count=500):
        """They favour high values of the first three layers."""

        def make(path):
            random = np.random.default_rng(count)
            rows, columns = random.integers(self.side, size=(2, 20 * count))
            odds = np.exp(0.6 * sum(self._trend(seed, rows, columns) for seed in range(3)))
            chosen = random.choice(len(rows), count, replace=False, p=odds / odds.sum())
            support.write_deposits(path, rows[chosen], columns[chosen])

        return self.made(f"deposits{count}.gpkg", make)

    def faults(self, cells_each=8000):
        """One wandering line of 20 segments to so many cells."""

        def make(path):
            random = np.random.default_rng(1)
            count = self.side**2 // cells_each
            heading = random.uniform(0, np.pi, (count, 1)) + random.normal(0, 0.15, (count, 21)).cumsum(axis=1)
            paths = self._places(random, count) + 4 * CELL * np.exp(1j * heading).cumsum(axis=1)
            support.write_features(path, [f"LINESTRING ({_vertices(line)})" for line in paths])

        return self.made(f"faults{cells_each}.gpkg", make)

    def polygons(self):
        """One lobed body per 16,000 cells, with a rock type in `unit`."""

        def make(path):
            random = np.random.default_rng(2)
            count, angle = self.side**2 // 16_000, np.append(np.linspace(0, 2 * np.pi, 100, endpoint=False), 0)
            radius = random.uniform(20, 70, (count, 1)) * (
                1 + 0.3 * np.sin(5 * angle + random.uniform(0, 6, (count, 1)))
            )
            rings = self._places(random, count) + CELL * radius * np.exp(1j * angle)
            units = [f"unit {unit}" for unit in random.integers(20, size=count)]
            support.write_features(path, [f"POLYGON (({_vertices(ring)}))" for ring in rings], unit=units)

        return self.made("geology.gpkg", make)

    def geological_map(self):
        """Polygons that cover the district, one per 10,000 cells, with winding edges and a rock's code in `unit`."""

        def make(path):
            count, along = self.side // 100, np.linspace(0, 1, 50, endpoint=False)
            square = np.concatenate([along, 1 + 1j * along, 1 + 1j - along, 1j - 1j * along, [0]])
            corners = np.add.outer(np.arange(count), 1j * np.arange(count)).reshape(-1, 1)
            x, y = (corners + square).real, (corners + square).imag
            bent = x + 0.2 * np.sin(2.3 * y + x) + 0.02 * np.sin(31 * y) - 1j * (y + 0.2 * np.sin(1.7 * x))
            rings = LEFT + 1j * TOP + 100 * CELL * bent
            units = np.random.default_rng(5).integers(1, 21, len(rings)).tolist()
            support.write_features(path, [f"POLYGON (({_vertices(ring)}))" for ring in rings], unit=units)

        return self.made("geological_map.gpkg", make)

    def _places(self, random, count):
        x, y = random.uniform(0, self.side * CELL, (2, count, 1))
        return LEFT + x + 1j * (TOP - y)

    def _trend(self, seed, rows, columns):
        waves = np.random.default_rng(seed).uniform([0.002, 0.002, 0, 0], [0.03, 0.03, 6, 6], (4, 4))
        return sum(np.sin(down * rows + a) * np.sin(across * columns + b) for down, across, a, b in waves)

    def _field(self, seed, rows):
        """Smooth, with noise in every cell, so that files compress no better than real ones."""
        noise = np.random.default_rng([seed, rows[0]]).standard_normal((len(rows), self.side), np.float32)
        return self._trend(seed, rows[:, None], np.arange(self.side)) + 0.15 * noise

    def _raster(self, name, dtype, layout, values):
        def make(path):
            kind, options = (
                gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(dtype)),
                [*LAYOUTS[layout], "BIGTIFF=IF_SAFER"],
            )
            dataset = gdal.GetDriverByName("GTiff").Create(str(path), self.side, self.side, 1, kind, options)
            dataset.SetGeoTransform((LEFT, CELL, 0, TOP, 0, -CELL))
            dataset.SetSpatialRef(support.spatial_reference(support.UTM))
            for row in range(0, self.side, 256):
                rows = np.arange(row, min(row + 256, self.side))
                dataset.GetRasterBand(1).WriteArray(values(rows).astype(dtype), 0, row)
                dataset.FlushCache()

        return self.made(f"{name}_{dtype}_{layout.replace(' ', '_')}.tif", make)


def _vertices(points):
    return ", ".join(f"{point.real:.1f} {point.imag:.1f}" for point in points)
