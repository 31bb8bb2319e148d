"""The tools that turn vectors into rasters, beside GDAL's own."""

from data import bands
from harness import Case, in_job
from osgeo import gdal

from prospectivity.core.raster.job import available_cores
from prospectivity.core.raster.writing import creation_options
from prospectivity.core.tasks.prepare.distance import distance
from prospectivity.core.tasks.prepare.rasterize import rasterize
from prospectivity.core.tasks.prepare.studygrid import study_grid


def gdal_rasterize(data, features, path):
    grid, options = bands([data.grid()])[0].grid, creation_options(available_cores())
    size = {"outputBounds": grid.bounds(), "width": grid.width, "height": grid.height}
    return gdal.Rasterize(str(path), features, burnValues=1, outputType=gdal.GDT_Byte, creationOptions=options, **size)


def gdal_proximity(data, out):
    def work():
        lines, options = gdal_rasterize(data, data.faults(), out / "lines.tif"), creation_options(available_cores())
        result = lines.GetDriver().Create(str(out / "result.tif"), data.side, data.side, 1, gdal.GDT_Float32, options)
        gdal.ComputeProximity(lines.GetRasterBand(1), result.GetRasterBand(1))
        result.FlushCache()

    return work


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
]
