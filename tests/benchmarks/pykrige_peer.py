"""PyKrige doing our kriging job, in a Python of its own."""

import json
import resource
import sys
import time
from pathlib import Path

NEIGHBOURS = 12
NUGGET, SILL, RANGE_IN_CELLS = 2.0, 8.0, 100


def main(samples_path, grid_path, out, options):
    """The same variogram and neighbours, with its compiled backend. Imports are not timed."""
    import numpy as np
    import rasterio
    from pykrige.ok import OrdinaryKriging

    start = time.perf_counter()
    x, y, values = np.loadtxt(samples_path, delimiter=",", skiprows=1, unpack=True)
    with rasterio.open(grid_path) as grid:
        profile, transform = grid.profile, grid.transform
    variogram = {"nugget": NUGGET, "psill": SILL, "range": RANGE_IN_CELLS * transform.a}
    across = transform.c + (np.arange(profile["width"]) + 0.5) * transform.a
    down = transform.f + (np.arange(profile["height"]) + 0.5) * transform.e
    kriging = OrdinaryKriging(x, y, values, "spherical", variogram)
    estimates, variances = kriging.execute("grid", across, down, backend="C", n_closest_points=NEIGHBOURS)
    profile.update(dict(option.lower().split("=") for option in options.split()), dtype="float32", nodata=np.nan)
    profile.update(blockxsize=256, blockysize=256, tiled=True)
    for name, result in (("kriged", estimates), ("std", np.sqrt(variances))):
        with rasterio.open(Path(out) / f"{name}.tif", "w", **profile) as raster:
            raster.write(np.asarray(result, "float32"), 1)
    print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))


if __name__ == "__main__":
    main(*sys.argv[1:])
