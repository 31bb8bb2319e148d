"""Evidence from raw survey data, beside QGIS's and GDAL's own tools with the same compression where they offer it."""

import numpy as np
import support
from data import Large, Small, bands, shapes
from harness import Case, in_job
from osgeo import gdal

from prospectivity.core.belief.fuzzy import Overlay
from prospectivity.core.raster.job import available_cores
from prospectivity.core.raster.writing import creation_options
from prospectivity.core.samples.assays import read_assays
from prospectivity.core.tasks.methods.fuzzyoverlay import fuzzy_overlay
from prospectivity.core.tasks.prepare.bandratio import band_ratio
from prospectivity.core.tasks.prepare.components import Variables, find_components, write_scores
from prospectivity.core.tasks.prepare.filter import filter_band
from prospectivity.core.tasks.prepare.interpolate import Gridding, interpolate
from prospectivity.core.tasks.prepare.linedensity import line_density

OPTIONS = creation_options(available_cores())


def grid_of(data):
    return bands([data.grid()])[0]


def assay_values(count):
    return np.random.default_rng(4).lognormal(1, 1, count).tolist()


def samples(data, cells_each):
    """Scattered over the grid, one to so many cells."""

    def make(path):
        grid = grid_of(data).grid
        left, bottom, right, top = grid.bounds()
        xy = np.random.default_rng(3).uniform((left, bottom), (right, top), (grid.width * grid.height // cells_each, 2))
        support.write_features(path, [f"POINT ({x} {y})" for x, y in xy.tolist()], grid.crs, Au=assay_values(len(xy)))

    return data.made(f"samples{cells_each}.gpkg", make)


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


def density_case(name, cells, measure="length", part=lambda data: data, **options):
    def parameters(data):
        return {"INPUT": data.faults(), "GRID": data.grid(), "RADIUS": cells * data.cell_size, "MEASURE": measure}

    def work(job, data, path):
        data = part(data)
        line_density(job, shapes(data.faults()), grid_of(data), path, name, cells * data.cell_size, measure)

    return case(f"linedensity, {name}", lambda data: parameters(part(data)), work, **options)


def capped(data):
    """QGIS's own line density takes minutes on anything larger."""
    return Large(min(data.side, 1500))


def native_density(data):
    return {"INPUT": capped(data).faults(), "RADIUS": 10 * data.cell_size, "PIXEL_SIZE": data.cell_size}


def gridding_case(cells_each, reach):
    def work(job, data, path):
        points = shapes(samples(data, cells_each)).points()
        assays = read_assays(assay_values(len(points.xy)), "Au")
        interpolate(job, points, {"Au": assays}, grid_of(data), path, Gridding(reach * data.cell_size))

    def ours(data):
        source = samples(data, cells_each)
        return {"INPUT": source, "FIELD": "Au", "GRID": data.grid(), "MAX_DISTANCE": reach * data.cell_size}

    def theirs(data):
        left, bottom, right, top = grid_of(data).grid.bounds()
        return {
            "INPUT": samples(data, cells_each),
            "Z_FIELD": "Au",
            "RADIUS": reach * data.cell_size,
            "OPTIONS": "|".join(OPTIONS),
            "EXTRA": f"-txe {left} {right} -tye {bottom} {top} -outsize {data.side} {data.side}",
        }

    name = f"interpolate, a sample to {cells_each} cells"
    return case(name, ours, work, peers=peer("gdal:gridinversedistancenearestneighbor", theirs))


def calculator(data):
    above, below = data.measurements(2)
    layers = {"INPUT_A": above, "BAND_A": 1, "INPUT_B": below, "BAND_B": 1}
    return {**layers, "FORMULA": "A/B", "RTYPE": 5, "OPTIONS": "|".join(OPTIONS)}


def components(job, data, path):
    variables = Variables.of(job, bands(data.measurements(6)))
    found = find_components(job, variables)
    write_scores(job, variables, found, {index: f"PC{index + 1}" for index in range(len(found.names))}, path)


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


def filter_case(cells, **options):
    return case(
        f"filter, radius of {cells} cells",
        lambda data: {"INPUT": data.measurements(1)[0], "RADIUS": cells * data.cell_size},
        lambda job, data, path: filter_band(job, *bands(data.measurements(1)), cells * data.cell_size, path, "trend"),
        **options,
    )


def overlay_case(operator, **options):
    return case(
        f"fuzzyoverlay, {operator}",
        lambda data: {"INPUTS": memberships(data), "OPERATOR": operator},
        lambda job, data, path: fuzzy_overlay(job, bands(memberships(data)), Overlay(operator), path, operator),
        **options,
    )


def cell_minimum(data):
    layers = memberships(data)
    return {"INPUT": layers, "STATISTIC": 6, "IGNORE_NODATA": False, "REFERENCE_LAYER": layers[0]}


CASES = [
    density_case("per cell", 0),
    density_case("radius of 10 cells", 10),
    density_case(
        "on 1,500² at most", 10, part=capped, sizes=("large",), peers=peer("native:linedensity", native_density)
    ),
    density_case("radius of 50 cells", 50, sizes=("large",)),
    density_case("intersections", 10, "intersections"),
    gridding_case(400, 50),
    gridding_case(50, 15),
    case(
        "bandratio",
        lambda data: dict(zip(("INPUT", "DENOMINATOR_INPUT"), data.measurements(2))),
        lambda job, data, path: band_ratio(job, *bands(data.measurements(2)), path, "ratio"),
        peers=peer("gdal:rastercalculator", calculator),
    ),
    case("principalcomponents, 6 layers", lambda data: {"INPUTS": data.measurements(6)}, components),
    filter_case(10, peers={"GDAL's VRT kernel": gdal_kernel}),
    filter_case(50, sizes=("large",)),
    filter_case(500, sizes=("large",)),
    overlay_case("AND", peers=peer("native:cellstatistics", cell_minimum)),
    overlay_case("gamma", sizes=("large",)),
]
