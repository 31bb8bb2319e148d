from pathlib import Path

import numpy as np
from harness import Case, in_job
from osgeo import gdal
from support import Runner, reference, write_raster
from test_crossvalidateworkflow import weights_workflow

from prospectivity.core.consensus.candidates import default_names
from prospectivity.core.learning.registry import variants
from prospectivity.core.tasks.study import Study
from prospectivity.core.tasks.validate.depositpattern import deposit_pattern
from prospectivity.core.tasks.validate.screenevidence import screen_evidence
from prospectivity.core.tasks.validate.splitdeposits import split_deposits
from prospectivity.core.tasks.validate.validation import validate

MANY = 100_000


def validate_case(name, maps, count=500, **options):
    def whole_and_sorted(data, out):
        def work():
            for path in maps(data):
                np.sort(gdal.Open(path).ReadAsArray(), axis=None)

        return work

    return Case(
        f"validate, {name}",
        "validate",
        lambda data, out: {"MAPS": maps(data), "DEPOSITS": data.deposits(count), "TABLE": out / "table.csv"},
        in_job(lambda job, data, out: validate(maps(data), data.deposits(count), job=job)),
        {"reading whole and sorting": whole_and_sorted},
        floor=False,
        **options,
    )


def study_of(inputs, job=None):
    return Study(inputs.get("CATEGORICAL", ()), inputs.get("CONTINUOUS", ()), deposits=inputs["DEPOSITS"], job=job)


def measurements(data, out):
    return {"CONTINUOUS": data.measurements(), "DEPOSITS": data.deposits()}


def lithium(data, out):
    folder = Path(reference("districts/south_china_lithium"))
    return {"CONTINUOUS": sorted(folder.glob("continuous/*.tif"))[:18], "DEPOSITS": folder / "deposits.gpkg"}


def with_classes(count):
    def inputs(data, out):
        path = out / f"{count} classes.tif"
        if not path.exists():
            like = gdal.Open(data.measurements(1)[0])
            classes = np.random.default_rng(0).integers(count, size=(100, 100), dtype=np.uint16)
            left, width, _, top, _, height = like.GetGeoTransform()
            transform = left, width * like.RasterXSize / 1000, 0, top, 0, height * like.RasterYSize / 1000
            write_raster(path, classes.repeat(10, 0).repeat(10, 1), crs=like.GetProjection(), transform=transform)
        return {"CATEGORICAL": [path], "DEPOSITS": data.deposits()}

    return inputs


def compare_case(name, inputs, peers, outputs=(), **options):
    """`outputs` are the file names of further outputs, such as REPORT.html."""

    def parameters(data, out):
        files = ["OUTPUT.tif", "DISAGREEMENT.tif", "TABLE.csv", *outputs]
        return inputs(data, out) | {Path(file).stem: out / file for file in files}

    def api(job, data, out):
        comparison = study_of(inputs(data, out), job).compare(output=out / "map.tif", disagreement=out / "spread.tif")
        if "REPORT.html" in outputs:
            comparison.report(out / "report.html")
        if "LAYER_TABLE.csv" in outputs:
            comparison.layer_table()

    return Case(f"comparemethods, {name}", "comparemethods", parameters, in_job(api), peers, floor=False, **options)


def each_method(data, out):
    return lambda: [study_of(measurements(data, out)).fit(variants()[name]).predict() for name in default_names()]


def plain_run(inputs):
    return lambda data, out: lambda: Runner(out)("comparemethods", **inputs(data, out), DISAGREEMENT=True, TABLE=True)


LARGE = {"sizes": ("large",)}
CASES = [
    validate_case("Float32", lambda data: data.measurements(1)),
    validate_case("Float32, striped LZW", lambda data: data.measurements(1, layout="striped"), **LARGE),
    validate_case("20 classes", lambda data: data.classes(1), **LARGE),
    validate_case("100,000 deposits", lambda data: data.measurements(1), MANY, **LARGE),
    compare_case("8 Float32 layers", measurements, {"one run of each method": each_method}),
    compare_case("8 Float32 layers, each left out", measurements, {}, ["LAYER_TABLE.csv"], **LARGE),
    compare_case(
        "18 real layers, with the report", lithium, {"without it": plain_run(lithium)}, ["REPORT.html"], **LARGE
    ),
    compare_case("1,000 classes", with_classes(1000), {"100 classes": plain_run(with_classes(100))}, **LARGE),
    Case(
        "screenevidence, 8 Float32 layers",
        "screenevidence",
        lambda data, out: measurements(data, out) | {"TABLE": out / "table.csv"},
        in_job(lambda job, data, out: screen_evidence(study_of(measurements(data, out), job))),
        floor=False,
    ),
    Case(
        "crossvalidateworkflow, one step",
        "crossvalidateworkflow",
        lambda data, out: {
            "WORKFLOW": weights_workflow(out / "weights.model3"),
            "INPUTS": [cell for path in data.measurements(2) for cell in ("LAYERS", path)],
            "DEPOSITS": data.deposits(),
            "SHIFTS": 1,
            "TABLE": out / "table.csv",
        },
        floor=False,
    ),
    Case(
        "depositpattern, 100,000 deposits if large",
        "depositpattern",
        lambda data, out: {"DEPOSITS": data.deposits(MANY)},
        in_job(lambda job, data, out: deposit_pattern(data.deposits(MANY), job=job)),
        floor=False,
    ),
    Case(
        "splitdeposits, thinned, 100,000 deposits if large",
        "splitdeposits",
        lambda data, out: {
            "DEPOSITS": data.deposits(MANY),
            "MIN_DISTANCE": 500,
            "TRAINING": out / "training.gpkg",
            "TEST": out / "test.gpkg",
        },
        in_job(lambda job, data, out: split_deposits(data.deposits(MANY), min_distance=500, job=job)),
        floor=False,
    ),
]
