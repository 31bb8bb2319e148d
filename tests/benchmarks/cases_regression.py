import numpy as np
from cases_wofe import RESULTS
from data import bands, shapes
from harness import Case, in_job
from osgeo import gdal

from prospectivity.core.learning.modelfile import load_model, save_model
from prospectivity.core.raster.job import Job
from prospectivity.core.raster.prediction import predict
from prospectivity.core.raster.recoding import stack_for, unsurveyed
from prospectivity.core.raster.stack import build_stack
from prospectivity.core.raster.survey import survey_stack
from prospectivity.core.raster.writing import RasterOutput
from prospectivity.core.regression.logistic import fit_logistic
from prospectivity.core.regression.modified import fit_modified
from prospectivity.core.wofe.fit import Settings, fit_wofe

FITS = {
    "logisticregression": lambda training, _: fit_logistic(training),
    "modifiedwofe": lambda training, weighting: fit_modified(training, Settings(weighting)),
    "weightsofevidence": lambda training, weighting: fit_wofe(training, Settings(weighting)),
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
    stack = build_stack(job, **{given_as.lower(): bands(layers(data))})
    survey = survey_stack(job, stack, shapes(data.deposits(deposits)).points())
    return survey, FITS[tool](survey.training(job), weighting).model


def files(out, outputs):
    return {name: out / f"{name}.tif" for name in outputs}


def write(job, survey, model, out, outputs):
    rasters = {(RESULTS[name],): RasterOutput(path, [name]) for name, path in files(out, outputs).items()}
    predict(job, survey, model, rasters)


def fitting(tool, name, layers, given_as="CONTINUOUS", weighting="classic", deposits=500, outputs=RESULTS, **options):
    def parameters(data, out):
        own = {"WEIGHTING": weighting} if tool == "modifiedwofe" else {}
        return {given_as: layers(data), "DEPOSITS": data.deposits(deposits), **own, **files(out, outputs)}

    @in_job
    def api(job, data, out):
        write(job, *fitted(job, data, tool, layers, given_as, weighting, deposits), out, outputs)

    return Case(f"{tool}, {name}", tool, parameters, api, **options)


def applying(tool, name, layers, given_as="CONTINUOUS", **options):
    def model_file(data):
        def make(path):
            with Job() as job:
                save_model(fitted(job, data, tool, layers, given_as, "classic")[1], path)

        return data.made(f"{tool} {name}.json", make)

    def parameters(data, out):
        return {"MODEL": model_file(data), given_as: layers(data), **files(out, RESULTS)}

    @in_job
    def api(job, data, out):
        model = load_model(model_file(data))
        write(job, unsurveyed(stack_for(job, model, bands(layers(data))), model), model, out, RESULTS)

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
