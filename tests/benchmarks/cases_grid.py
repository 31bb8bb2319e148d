"""The tools that turn vectors into rasters, beside GDAL's and QGIS's own."""

import support
from data import Large, bands
from harness import Case, in_job
from osgeo import gdal

from prospectivity.core.raster.job import available_cores
from prospectivity.core.raster.writing import creation_options
from prospectivity.core.tasks.prepare.contacts import contacts
from prospectivity.core.tasks.prepare.distance import distance
from prospectivity.core.tasks.prepare.linedensity import line_density
from prospectivity.core.tasks.prepare.rasterize import rasterize
from prospectivity.core.tasks.prepare.structurepoints import structure_points
from prospectivity.core.tasks.prepare.studygrid import study_grid


def gdal_rasterize(data, features, path, field=None):
    grid, options = bands([data.grid()])[0].grid, creation_options(available_cores())
    size = {"outputBounds": grid.bounds(), "width": grid.width, "height": grid.height}
    burn = {"attribute": field} if field else {"burnValues": 1}
    return gdal.Rasterize(str(path), features, **burn, outputType=gdal.GDT_Byte, creationOptions=options, **size)


def toolbox_rasterize(data, out):
    """The gdal_rasterize program, as QGIS's toolbox runs it."""
    left, bottom, right, top = bands([data.grid()])[0].grid.bounds()
    given = {"INPUT": data.geological_map(), "FIELD": "unit", "EXTENT": f"{left},{right},{bottom},{top}"}
    size = {"UNITS": 0, "WIDTH": data.side, "HEIGHT": data.side, "DATA_TYPE": 0}
    options = "|".join(creation_options(available_cores()))
    return lambda: support.Runner(out)("gdal:rasterize", **given, **size, OPTIONS=options)


def gdal_proximity(data, out):
    def work():
        lines, options = gdal_rasterize(data, data.faults(), out / "lines.tif"), creation_options(available_cores())
        result = lines.GetDriver().Create(str(out / "result.tif"), data.side, data.side, 1, gdal.GDT_Float32, options)
        gdal.ComputeProximity(lines.GetRasterBand(1), result.GetRasterBand(1))
        result.FlushCache()

    return work


def density_case(name, cells, measure="length", cells_each=8000, part=lambda data: data, **options):
    def parameters(data, out):
        given = {"INPUT": part(data).faults(cells_each), "GRID": part(data).grid(), "RADIUS": cells * data.cell_size}
        return {**given, "MEASURE": measure, "OUTPUT": out / "density.tif"}

    @in_job
    def api(job, data, out):
        faults, grid = part(data).faults(cells_each), part(data).grid()
        line_density(faults, grid, out / "a.tif", radius=cells * data.cell_size, measure=measure, job=job)

    return Case(f"linedensity, {name}", "linedensity", parameters, api, **options)


def capped(data):
    """QGIS's own line density takes minutes on anything larger."""
    return Large(min(data.side, 1500))


def native_density(data, out):
    given = {"INPUT": capped(data).faults(), "RADIUS": 10 * data.cell_size, "PIXEL_SIZE": data.cell_size}
    return lambda: support.Runner(out)("native:linedensity", **given)


def native_intersections(data, out):
    return lambda: support.Runner(out)("native:lineintersections", INPUT=data.faults(800), INTERSECT=data.faults(800))


LARGE = {"sizes": ("large",)}

CASES = [
    Case(
        "studygrid",
        "studygrid",
        lambda data, out: {"AREA": data.area(), "CELL_SIZE": data.cell_size, "OUTPUT": out / "grid.tif"},
        in_job(lambda job, data, out: study_grid(data.area(), out / "a.tif", cell_size=data.cell_size, job=job)),
    ),
    Case(
        "rasterize",
        "rasterize",
        lambda data, out: {"INPUT": data.polygons(), "GRID": data.grid(), "OUTPUT": out / "geology.tif"},
        in_job(lambda job, data, out: rasterize(data.polygons(), data.grid(), out / "a.tif", job=job)),
        {"gdal_rasterize": lambda data, out: lambda: gdal_rasterize(data, data.polygons(), out / "a.tif").FlushCache()},
    ),
    Case(
        "distance",
        "distance",
        lambda data, out: {"INPUT": data.faults(), "GRID": data.grid(), "OUTPUT": out / "distance.tif"},
        in_job(lambda job, data, out: distance(data.faults(), data.grid(), out / "a.tif", job=job)),
        {"GDAL's proximity": gdal_proximity},
    ),
    Case(
        "rasterize, a whole map by unit",
        "rasterize",
        lambda data, out: {
            "INPUT": data.geological_map(),
            "FIELD": "unit",
            "GRID": data.grid(),
            "OUTPUT": out / "a.tif",
        },
        in_job(
            lambda job, data, out: rasterize(data.geological_map(), data.grid(), out / "a.tif", field="unit", job=job)
        ),
        {
            "gdal:rasterize": toolbox_rasterize,
            "gdal_rasterize": lambda data, out: (
                lambda: gdal_rasterize(data, data.geological_map(), out / "a.tif", "unit").FlushCache()
            ),
        },
        **LARGE,
    ),
    Case(
        "distance, to cells above a value",
        "distance",
        lambda data, out: {
            "RASTER": data.measurements(1)[0],
            "ABOVE": 250,
            "GRID": data.grid(),
            "OUTPUT": out / "a.tif",
        },
        in_job(
            lambda job, data, out: distance(data.measurements(1)[0], data.grid(), out / "a.tif", above=250, job=job)
        ),
        **LARGE,
    ),
    density_case("per cell", 0),
    density_case("radius of 10 cells", 10),
    density_case("on 1,500² at most", 10, part=capped, peers={"native:linedensity": native_density}, **LARGE),
    density_case("intersections", 10, "intersections"),
    *(
        density_case(f"20,000 lines, radius of {cells:,} cells", cells, cells_each=800, **LARGE)
        for cells in (10, 100, 1000)
    ),
    Case(
        "contacts, of polygons",
        "contacts",
        lambda data, out: {"INPUT": data.geological_map(), "FIELD": "unit", "OUTPUT": out / "contacts.gpkg"},
        in_job(lambda job, data, out: contacts(data.geological_map(), field="unit", job=job).save(out / "a.gpkg", job)),
        floor=False,
        **LARGE,
    ),
    Case(
        "contacts, of a raster",
        "contacts",
        lambda data, out: {"INPUT": data.rock_classes(), "OUTPUT": out / "contacts.gpkg"},
        in_job(lambda job, data, out: contacts(data.rock_classes(), job=job).save(out / "a.gpkg", job)),
        floor=False,
    ),
    Case(
        "structurepoints",
        "structurepoints",
        lambda data, out: {"INPUT": data.faults(800), "OUTPUT": out / "points.gpkg"},
        in_job(lambda job, data, out: structure_points(data.faults(800), job=job).save(out / "a.gpkg", job)),
        {"native:lineintersections": native_intersections},
        floor=False,
    ),
]
