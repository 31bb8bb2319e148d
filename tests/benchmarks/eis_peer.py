"""The EIS Toolkit doing our weights of evidence job, in a Python 3.10 of its own."""

import json
import resource
import sys
import time
from pathlib import Path

from peers import in_own_python

NEEDED = ["numpy<2", "pandas<3", "geopandas<0.12", "fiona<1.10", "rasterio", "beartype<0.14"]


def eis_toolkit(data, out):
    installs = [NEEDED, ["--no-deps", "eis-toolkit==1.1.6"]]  # which spares TensorFlow
    return in_own_python("eis", "3.10", installs, [__file__, out, data.deposits(), *data.classes()])


def main(out, deposits_path, *layers):
    """It is told each layer's direction, which we have to find. Imports are not timed."""
    import geopandas
    import rasterio
    from eis_toolkit.prediction import weights_of_evidence as eis

    start, deposits, weights = time.perf_counter(), geopandas.read_file(deposits_path), []
    for path in layers:
        with rasterio.open(path) as raster:
            table, arrays, profile, _, _ = eis.weights_of_evidence_calculate_weights(
                raster, deposits, None, "descending"
            )
        weights.append(arrays)
    for index, values in enumerate(eis.weights_of_evidence_calculate_responses(weights, table)):
        with rasterio.open(
            Path(out) / f"{index}.tif", "w", **{**profile, "dtype": "float32", "nodata": None}
        ) as result:
            result.write(values.astype("float32"), 1)
    print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))


if __name__ == "__main__":
    main(*sys.argv[1:])
