"""Transforms and Geosoft grids, beside Harmonica writing with the same compression."""

import harmonica_peer
import numpy as np
import support
from geosoft_files import write_grd
from harmonica_peer import FIELD, HEIGHT
from harness import Case, in_job
from peers import in_own_python

from prospectivity.core.raster.job import available_cores
from prospectivity.core.raster.writing import creation_options
from prospectivity.core.tasks.prepare.importgeosoft import import_geosoft
from prospectivity.core.tasks.prepare.potentialfield import potential_field


def harmonica(task, arguments):
    def prepare(data, out):
        command = [harmonica_peer.__file__, task, out, " ".join(creation_options(available_cores())), *arguments(data)]
        return in_own_python("harmonica", "3.12", [["harmonica==0.7.0", "rioxarray"]], command)

    return {"Harmonica": prepare}


def whole(data):
    return data.measurements(1)[0]


def ragged(data):
    """A third of it is missing: all beyond a lobed outline, and a hole."""

    def make(path):
        values = support.read_raster(whole(data)).astype(np.float32)
        y, x = np.ogrid[-1 : 1 : data.side * 1j, -1 : 1 : data.side * 1j]
        values[(np.hypot(x, y) > 0.9 + 0.1 * np.sin(9 * np.arctan2(y, x))) | (np.hypot(x - 0.2, y) < 0.1)] = np.nan
        support.write_raster(path, values, np.nan, options=["COMPRESS=LZW"])

    return data.made("ragged.tif", make)


def transform_case(name, transforms, survey=whole, **options):
    def parameters(data, out):
        field = {key.upper(): value for key, value in FIELD.items()}
        return {"INPUT": survey(data), "TRANSFORM": transforms, "HEIGHT": HEIGHT, **field, "OUTPUT": out / "result.tif"}

    @in_job
    def api(job, data, out):
        potential_field(survey(data), out / "result.tif", transform=transforms, height=HEIGHT, **FIELD, job=job)

    peers = harmonica("transforms", lambda data: [survey(data), *transforms]) if survey is whole else {}
    return Case(f"potentialfield, {name}", "potentialfield", parameters, api, peers, **options)


def grd(data):
    values = whole(data)
    return data.made("survey.grd", lambda path: write_grd(path, support.read_raster(values).astype("f4"), 1, True))


CASES = [
    transform_case("vertical derivative", ["vertical_derivative"]),
    transform_case("reduction to the pole", ["reduction_to_pole"], sizes=("large",)),
    transform_case(
        "five transforms",
        ["reduction_to_pole", "vertical_derivative", "analytic_signal", "tilt", "upward"],
        sizes=("large",),
    ),
    transform_case("tilt of a ragged survey", ["tilt"], ragged, sizes=("large",)),
    Case(
        "importgeosoft, compressed",
        "importgeosoft",
        lambda data, out: {"INPUT": grd(data), "CRS": support.UTM, "OUTPUT": out / "result.tif"},
        in_job(lambda job, data, out: import_geosoft(grd(data), out / "result.tif", crs=support.UTM, job=job)),
        harmonica("geosoft", lambda data: [grd(data)]),
    ),
]
