"""Harmonica doing our transforms from file to file, in a Python of its own."""

import json
import resource
import sys
import time
from pathlib import Path

FIELD = {"inclination": -60, "declination": 5}
HEIGHT = 1000


def transforms(out, options, source, *names):
    """Padded by a quarter, as ours is. Unlike ours it is given no gaps to fill. Imports are not timed."""
    import harmonica
    import rioxarray
    import xarray
    import xrft

    start = time.perf_counter()
    raster = rioxarray.open_rasterio(source)
    grid = raster.squeeze("band", drop=True).drop_vars("spatial_ref").isel(y=slice(None, None, -1))
    margins = {axis: size // 4 for axis, size in grid.sizes.items()}
    padded = xrft.pad(grid - grid.mean(), margins)
    ways = {
        "reduction_to_pole": lambda: harmonica.reduction_to_pole(padded, **FIELD),
        "vertical_derivative": lambda: harmonica.derivative_upward(padded),
        "analytic_signal": lambda: harmonica.total_gradient_amplitude(padded),
        "tilt": lambda: harmonica.tilt_angle(padded),
        "upward": lambda: harmonica.upward_continuation(padded, HEIGHT),
    }
    bands = [xrft.unpad(ways[name](), margins).astype("float32") for name in names]
    result = xarray.concat(bands, "band", join="override").rio.write_crs(raster.rio.crs)
    return _written(result, out, options, start)


def geosoft(out, options, source):
    import harmonica
    import rioxarray  # noqa: F401 (gives arrays their `rio`)

    start = time.perf_counter()
    grid = harmonica.load_oasis_montaj_grid(source).rename(easting="x", northing="y").astype("float32")
    return _written(grid, out, options, start)


def _written(grid, out, options, start):
    grid.attrs = {}
    north_up = grid.isel(y=slice(None, None, -1))
    north_up.rio.to_raster(Path(out) / "result.tif", **dict(option.split("=") for option in options.split()))
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    print(json.dumps({"transforms": transforms, "geosoft": geosoft}[sys.argv[1]](*sys.argv[2:])))
