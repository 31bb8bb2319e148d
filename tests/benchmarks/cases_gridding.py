"""Gridding samples, beside GDAL's inverse distance and PyKrige."""

import numpy as np
import pykrige_peer
import support
from cases_survey import OPTIONS, case, peer
from data import Large, Small
from harness import Case, in_job
from peers import in_own_python
from planted_tails import write_csv
from pykrige_peer import NEIGHBOURS, NUGGET, RANGE_IN_CELLS, SILL

from prospectivity.core.gridding.variogram import Variogram
from prospectivity.core.raster.band import open_bands
from prospectivity.core.tasks.prepare.interpolate import interpolate


def grid_of(data):
    return open_bands(data.grid())[0].grid


def scattered(grid, cells_each):
    """x, y and an assay, for one sample to so many cells."""
    left, bottom, right, top = grid.bounds()
    random, count = np.random.default_rng(3), grid.width * grid.height // cells_each
    return [
        *random.uniform((left, bottom), (right, top), (count, 2)).T.tolist(),
        random.lognormal(1, 1, count).tolist(),
    ]


def inverse_distance_case(cells_each, reach):
    def samples(data):
        def make(path):
            x, y, values = scattered(grid_of(data), cells_each)
            support.write_features(path, [f"POINT ({a} {b})" for a, b in zip(x, y)], grid_of(data).crs, Au=values)

        return data.made(f"samples{cells_each}.gpkg", make)

    def work(job, data, path):
        interpolate(samples(data), data.grid(), path, fields="Au", max_distance=reach * data.cell_size, job=job)

    def ours(data):
        return {"INPUT": samples(data), "FIELD": "Au", "GRID": data.grid(), "MAX_DISTANCE": reach * data.cell_size}

    def theirs(data):
        left, bottom, right, top = grid_of(data).bounds()
        return {
            "INPUT": samples(data),
            "Z_FIELD": "Au",
            "RADIUS": reach * data.cell_size,
            "OPTIONS": "|".join(OPTIONS),
            "EXTRA": f"-txe {left} {right} -tye {bottom} {top} -outsize {data.side} {data.side}",
        }

    name = f"interpolate, a sample to {cells_each} cells"
    return case(name, ours, work, peers=peer("gdal:gridinversedistancenearestneighbor", theirs))


def kriging_inputs(data):
    """PyKrige holds every cell, and a matrix of all the samples, in memory, so the large grid is cut down."""
    data = data if isinstance(data, Small) else Large(min(data.side, 1000))

    def make(path):
        write_csv(path, **dict(zip(("x", "y", "Au"), scattered(grid_of(data), 400))))

    return data.made("kriging.csv", make), data.grid(), RANGE_IN_CELLS * data.cell_size


def kriging_parameters(data, out):
    samples, grid, reach = kriging_inputs(data)
    options = {"METHOD": "kriging", "NEIGHBOURS": NEIGHBOURS, "NUGGET": NUGGET, "SILL": SILL, "RANGE": reach}
    return {
        "INPUT": samples,
        "FIELD": "Au",
        "GRID": grid,
        **options,
        "OUTPUT": out / "kriged.tif",
        "STD": out / "std.tif",
    }


@in_job
def kriging_api(job, data, out):
    samples, grid, reach = kriging_inputs(data)
    options = {"method": "kriging", "neighbours": NEIGHBOURS, "variogram": Variogram(NUGGET, SILL, reach)}
    interpolate(samples, grid, out / "kriged.tif", fields="Au", **options, std=out / "std.tif", job=job)


def pykrige(data, out):
    command = [pykrige_peer.__file__, *kriging_inputs(data)[:2], out, " ".join(OPTIONS)]
    return in_own_python("pykrige", "3.12", [["PyKrige==1.7.2", "rasterio"]], command)


CASES = [
    inverse_distance_case(400, 50),
    inverse_distance_case(50, 15),
    Case("interpolate, kriging", "interpolate", kriging_parameters, kriging_api, {"PyKrige": pykrige}),
]
