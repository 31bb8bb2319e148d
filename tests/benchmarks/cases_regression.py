import numpy as np
from cases_wofe import RESULTS
from data import bands, shapes
from harness import Case, in_job
from osgeo import gdal

import prospectivity as pm

LEARNERS = {
    "logisticregression": lambda _: pm.LogisticRegression(),
    "modifiedwofe": pm.ModifiedWeights,
    "weightsofevidence": pm.WeightsOfEvidence,
}


def scikit_learn(data, out):
    """Its quickest solver that reaches the exact fit. Only the fit is timed, on cells that are already in memory."""
    from sklearn.linear_model import LogisticRegression

    layers = data.measurements()
    grid = bands(layers)[0].grid
    cells, deposits = np.empty((data.side**2, len(layers))), np.zeros(grid.whole.shape, bool)
    for column, path in zip(cells.T, layers):
        column[:] = gdal.Open(path).ReadAsArray().ravel()
        column[:] = (column - column.mean()) / column.std()
    deposits[grid.cells_at(shapes(data.deposits()).points().in_crs(grid.crs))] = True
    return lambda: LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(cells, deposits.ravel())


def fitted(job, data, tool, layers, given_as, weighting, deposits=500):
    study = pm.Study(**{given_as.lower(): layers(data)}, deposits=data.deposits(deposits), job=job)
    return study.fit(LEARNERS[tool](weighting))


def files(out, outputs):
    return {name: out / f"{name}.tif" for name in outputs}


def paths(out, outputs):
    return {name.lower(): path for name, path in files(out, outputs).items()}


def fitting(tool, name, layers, given_as="CONTINUOUS", weighting="classic", deposits=500, outputs=RESULTS, **options):
    def parameters(data, out):
        own = {"WEIGHTING": weighting} if tool == "modifiedwofe" else {}
        return {given_as: layers(data), "DEPOSITS": data.deposits(deposits), **own, **files(out, outputs)}

    @in_job
    def api(job, data, out):
        fitted(job, data, tool, layers, given_as, weighting, deposits).predict(**paths(out, outputs))

    return Case(f"{tool}, {name}", tool, parameters, api, **options)


def applying(tool, name, layers, given_as="CONTINUOUS", **options):
    def model_file(data):
        return data.made(
            f"{tool} {name}.json", lambda path: fitted(None, data, tool, layers, given_as, "classic").save(path)
        )

    def parameters(data, out):
        return {"MODEL": model_file(data), given_as: layers(data), **files(out, RESULTS)}

    @in_job
    def api(job, data, out):
        pm.apply_model(model_file(data), layers(data), job=job, **paths(out, RESULTS))

    return Case(f"applymodel, {tool} of {name}", "applymodel", parameters, api, **options)


def measurements(data):
    return data.measurements()


def classes(data):
    return data.classes()


PEER = {"peers": {"scikit-learn": scikit_learn}, "outputs": ["OUTPUT"]}
LARGE = {"sizes": ("large",)}
CASES = [
    fitting("logisticregression", "8 Float32 layers", measurements, **PEER),
    fitting("logisticregression", "three rasters", measurements, **LARGE),
    fitting("logisticregression", "8 layers of 20 classes", classes, "CATEGORICAL"),
    fitting("logisticregression", "100,000 deposits", measurements, deposits=100_000, **LARGE),
    fitting("logisticregression", "30 layers", lambda data: data.classes(30), **LARGE),
    fitting("modifiedwofe", "8 classed layers", classes),
    fitting("modifiedwofe", "3 layers of 20 classes", lambda data: data.classes(3), "CATEGORICAL", **LARGE),
    fitting("modifiedwofe", "8 Float32 layers", measurements),
    fitting("modifiedwofe", "Float32, graded", measurements, weighting="graded", **PEER),
    applying("weightsofevidence", "8 Float32 layers", measurements),
    applying("logisticregression", "8 Float32 layers", measurements),
    applying("modifiedwofe", "8 layers of 20 classes", classes, "CATEGORICAL"),
]
