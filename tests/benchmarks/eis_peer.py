"""The EIS Toolkit doing our weights of evidence job, in a Python 3.10 of its own."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

ENVIRONMENT = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "prospectivity" / "eis"
NEEDED = ["numpy<2", "pandas<3", "geopandas<0.12", "fiona<1.10", "rasterio", "beartype<0.14"]


def eis_toolkit(data, out):
    python = ENVIRONMENT / "bin" / "python"
    clean = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "GDAL", "PROJ"))}
    if not (ENVIRONMENT / ".complete").exists():
        shutil.rmtree(ENVIRONMENT, ignore_errors=True)
        conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
        from_conda = [
            conda,
            "create",
            "-yq",
            "-p",
            ENVIRONMENT,
            "--override-channels",
            "-c",
            "conda-forge",
            "python=3.10",
            "pip",
        ]
        for command in (
            from_conda if conda else ["python3.10", "-m", "venv", ENVIRONMENT],
            [python, "-m", "pip", "install", "-q", *NEEDED],
            [python, "-m", "pip", "install", "-q", "--no-deps", "eis-toolkit==1.1.6"],  # spares TensorFlow
        ):
            subprocess.run(command, env=clean, check=True)
        (ENVIRONMENT / ".complete").touch()
    command = [python, __file__, out, data.deposits(), *data.classes()]
    return lambda: tuple(json.loads(subprocess.check_output(command, env=clean)))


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
