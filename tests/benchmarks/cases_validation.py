import numpy as np
from data import bands, shapes
from harness import Case, in_job
from osgeo import gdal
from support import Runner

from prospectivity.core.raster.stack import build_stack
from prospectivity.core.raster.survey import survey_stack
from prospectivity.core.raster.writing import RasterOutput
from prospectivity.core.tasks.validate.comparison import Plan, compare_methods
from prospectivity.core.tasks.validate.ground import ground_of
from prospectivity.core.tasks.validate.validation import validate
from prospectivity.core.validation.consensus import CONSENSUS
from prospectivity.core.validation.pattern import deposit_pattern
from prospectivity.core.validation.split import split_deposits

METHODS = [
    ("weightsofevidence", {}),
    ("weightsofevidence", {"WEIGHTING": "graded"}),
    *((tool, {}) for tool in ("modifiedwofe", "logisticregression", "evidentialbelief")),
]


def with_deposits(work, count=500):
    """An `api` from `work(job, data, deposits, out)`."""
    return in_job(lambda job, data, out: work(job, data, shapes(data.deposits(count)).points(), out))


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
        with_deposits(lambda job, data, deposits, out: validate(job, bands(maps(data)), deposits), count),
        {"reading whole and sorting": whole_and_sorted},
        floor=False,
        **options,
    )


def compare_case(name, layers, with_gains=False, **options):
    def inputs(data):
        return {"CONTINUOUS": layers(data), "DEPOSITS": data.deposits()}

    def parameters(data, out):
        outputs = {
            "OUTPUT": out / "consensus.tif",
            "DISAGREEMENT": out / "disagreement.tif",
            "TABLE": out / "table.csv",
        }
        return {**inputs(data), **outputs, **({"LAYER_TABLE": out / "layers.csv"} if with_gains else {})}

    def api(job, data, deposits, out):
        survey = survey_stack(job, build_stack(job, continuous=bands(layers(data))), deposits)
        outputs = {CONSENSUS: RasterOutput(out / "consensus.tif", [CONSENSUS])}
        compare_methods(job, survey, outputs, Plan(with_gains=with_gains))

    def each_method(data, out):
        return lambda: [Runner(out)(tool, **inputs(data), **options) for tool, options in METHODS]

    peers = {"one run of each method": each_method}
    return Case(
        f"comparemethods, {name}", "comparemethods", parameters, with_deposits(api), peers, floor=False, **options
    )


MANY = 100_000
CASES = [
    validate_case("Float32", lambda data: data.measurements(1)),
    validate_case("Float32, striped LZW", lambda data: data.measurements(1, layout="striped"), sizes=("large",)),
    validate_case("20 classes", lambda data: data.classes(1), sizes=("large",)),
    validate_case("100,000 deposits", lambda data: data.measurements(1), MANY, sizes=("large",)),
    compare_case("8 Float32 layers", lambda data: data.measurements()),
    compare_case("8 Float32 layers, each left out", lambda data: data.measurements(), True),
    compare_case("8 classed layers", lambda data: data.classes(), sizes=("large",)),
    Case(
        "depositpattern, 100,000 deposits if large",
        "depositpattern",
        lambda data, out: {"DEPOSITS": data.deposits(MANY)},
        with_deposits(lambda job, data, deposits, out: deposit_pattern(ground_of(deposits)[0]), MANY),
        floor=False,
    ),
    Case(
        "splitdeposits, thinned, 100,000 deposits if large",
        "splitdeposits",
        lambda data, out: {
            "DEPOSITS": data.deposits(MANY),
            "METHOD": "blocks",
            "MIN_DISTANCE": 500,
            "TRAINING": out / "training.gpkg",
            "TEST": out / "test.gpkg",
        },
        with_deposits(
            lambda job, data, deposits, out: split_deposits(ground_of(deposits)[0], method="blocks", min_distance=500),
            MANY,
        ),
        floor=False,
    ),
]
