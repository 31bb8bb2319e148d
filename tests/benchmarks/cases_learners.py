import numpy as np
from data import bands, shapes
from harness import Case, in_job
from osgeo import gdal

import prospectivity as pm
from prospectivity.core.gaussian.learner import GaussianProcess
from prospectivity.core.machine.learner import MachineLearning
from prospectivity.core.raster.writing import creation_options

ROWS_AT_ONCE = 256


def stock_forest(data, out):
    """Files to file: scikit-learn's default forest on all cores, against as many random cells as there are deposits."""
    from sklearn.ensemble import RandomForestClassifier

    layers, deposits = data.measurements(), data.deposits()

    def work():
        grid = bands(layers)[0].grid
        cells = np.stack([gdal.Open(path).ReadAsArray() for path in layers], axis=-1)
        rows, columns = grid.cells_at(shapes(deposits).points().in_crs(grid.crs))
        barren = tuple(np.random.default_rng(0).integers(data.side, size=(2, len(rows))))
        forest = RandomForestClassifier(n_jobs=-1, random_state=0)
        forest.fit(np.vstack([cells[rows, columns], cells[barren]]), np.repeat([1, 0], len(rows)))
        driver, size = gdal.GetDriverByName("GTiff"), (data.side, data.side)
        result = driver.Create(str(out / "forest.tif"), *size, 1, gdal.GDT_Float32, creation_options(2))
        for row in range(0, data.side, ROWS_AT_ONCE):
            votes = forest.predict_proba(cells[row : row + ROWS_AT_ONCE].reshape(-1, len(layers)))[:, 1]
            result.GetRasterBand(1).WriteArray(votes.reshape(-1, data.side), 0, row)
        result.FlushCache()

    return work


def case(learner, name, layers, given_as="CONTINUOUS", outputs=("OUTPUT",), **options):
    def parameters(data, out):
        chosen = {option.upper(): getattr(learner, option) for option in learner.options()}
        files = {output: out / f"{output}.tif" for output in outputs}
        return {given_as: layers(data), "DEPOSITS": data.deposits(), **chosen, **files}

    @in_job
    def api(job, data, out):
        study = pm.Study(**{given_as.lower(): layers(data)}, deposits=data.deposits(), job=job)
        study.fit(learner).predict(**{output.lower(): out / f"{output}.tif" for output in outputs})

    return Case(f"{learner.id}, {name}", learner.id, parameters, api, **options)


def measurements(data):
    return data.measurements()


PEER = {"peers": {"scikit-learn's forest": stock_forest}}
LARGE = {"sizes": ("large",)}
CASES = [
    case(GaussianProcess(), "8 Float32 layers", measurements, **PEER),
    case(GaussianProcess(), "three rasters", measurements, outputs=("OUTPUT", "STD", "CONFIDENCE"), **LARGE),
    case(GaussianProcess(), "8 layers of 20 classes", lambda data: data.classes(), "CATEGORICAL", **LARGE),
    case(MachineLearning("forest"), "forest", measurements, **PEER),
    case(MachineLearning("boosting"), "boosting", measurements, **LARGE),
    case(MachineLearning("network"), "network", measurements, **LARGE),
]
