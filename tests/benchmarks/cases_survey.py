"""Evidence from raw survey data, beside QGIS's and GDAL's own tools with the same compression where they offer it."""

import numpy as np
import support
from data import Small
from harness import Case, in_job
from osgeo import gdal

from prospectivity.core.raster.job import available_cores
from prospectivity.core.raster.writing import creation_options
from prospectivity.core.tasks.methods.fuzzyoverlay import fuzzy_overlay
from prospectivity.core.tasks.prepare.bandratio import band_ratio
from prospectivity.core.tasks.prepare.components import principal_components
from prospectivity.core.tasks.prepare.filter import filter_band

OPTIONS = creation_options(available_cores())


def memberships(data):
    def scaled(index, source):
        options = {"scaleParams": [[0, 1e6 if isinstance(data, Small) else 2000, 0, 1]], "creationOptions": OPTIONS}
        return data.made(f"membership{index}.tif", lambda path: gdal.Translate(str(path), source, **options))

    return [scaled(*item) for item in enumerate(data.measurements(4))]


def case(name, parameters, work, **options):
    """`work(job, data, path)` is the same job in plain Python."""

    api = in_job(lambda job, data, out: work(job, data, out / "result.tif"))
    tool = name.partition(",")[0]
    return Case(name, tool, lambda data, out: {**parameters(data), "OUTPUT": out / "result.tif"}, api, **options)


def peer(tool, parameters):
    def prepare(data, out):
        given = parameters(data)
        return lambda: support.Runner(out)(tool, **given)

    return {tool: prepare}


def calculator(data):
    above, below = data.measurements(2)
    layers = {"INPUT_A": above, "BAND_A": 1, "INPUT_B": below, "BAND_B": 1}
    return {**layers, "FORMULA": "A/B", "RTYPE": 5, "OPTIONS": "|".join(OPTIONS)}


def gdal_kernel(data, out):
    """The same Gaussian as a separable VRT kernel, which also leaves nodata out."""
    (source,), taps = data.measurements(1), np.exp(-((np.arange(-20, 21) / 5) ** 2) / 2)
    kernel = f'<Kernel normalized="1"><Size>{len(taps)}</Size><Coefs>{" ".join(map(str, taps))}</Coefs></Kernel>'
    vrt = (
        f'<VRTDataset rasterXSize="{data.side}" rasterYSize="{data.side}"><VRTRasterBand dataType="Float32" band="1">'
        f"<KernelFilteredSource><SourceFilename>{source}</SourceFilename>{kernel}</KernelFilteredSource>"
        "</VRTRasterBand></VRTDataset>"
    )
    return lambda: gdal.Translate(str(out / "kernel.tif"), vrt, creationOptions=OPTIONS).FlushCache()


def filter_case(cells, kind="lowpass", **options):
    def work(job, data, path):
        filter_band(data.measurements(1)[0], path, kind=kind, radius=cells * data.cell_size, job=job)

    return case(
        f"filter, {kind}, radius of {cells} cells",
        lambda data: {"INPUT": data.measurements(1)[0], "FILTER": kind, "RADIUS": cells * data.cell_size},
        work,
        **options,
    )


def overlay_case(operator, **options):
    return case(
        f"fuzzyoverlay, {operator}",
        lambda data: {"INPUTS": memberships(data), "OPERATOR": operator},
        lambda job, data, path: fuzzy_overlay(memberships(data), path, operator=operator, job=job),
        **options,
    )


def cell_minimum(data):
    layers = memberships(data)
    return {"INPUT": layers, "STATISTIC": 6, "IGNORE_NODATA": False, "REFERENCE_LAYER": layers[0]}


CASES = [
    case(
        "bandratio",
        lambda data: dict(zip(("INPUT", "DENOMINATOR_INPUT"), data.measurements(2))),
        lambda job, data, path: band_ratio(data.measurements(2), path, job=job),
        peers=peer("gdal:rastercalculator", calculator),
    ),
    case(
        "principalcomponents, 6 layers",
        lambda data: {"INPUTS": data.measurements(6)},
        lambda job, data, path: principal_components(data.measurements(6), path, job=job),
    ),
    filter_case(10, peers={"GDAL's VRT kernel": gdal_kernel}),
    filter_case(50, sizes=("large",)),
    filter_case(500, sizes=("large",)),
    filter_case(10, "singularity"),
    overlay_case("AND", peers=peer("native:cellstatistics", cell_minimum)),
    overlay_case("gamma", sizes=("large",)),
]
