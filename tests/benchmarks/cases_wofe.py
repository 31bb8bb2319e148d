from eis_peer import eis_toolkit
from harness import Case, in_job

import prospectivity as pm

RESULTS = ("OUTPUT", "STD", "CONFIDENCE")


def case(name, layers, weighting="classic", given_as="CONTINUOUS", deposits=500, **options):
    def parameters(data, out):
        outputs = {name: out / f"{name}.tif" for name in RESULTS}
        return {given_as: layers(data), "DEPOSITS": data.deposits(deposits), "WEIGHTING": weighting, **outputs}

    @in_job
    def api(job, data, out):
        study = pm.Study(**{given_as.lower(): layers(data)}, deposits=data.deposits(deposits), job=job)
        study.fit(pm.WeightsOfEvidence(weighting)).predict(**{name.lower(): out / f"{name}.tif" for name in RESULTS})

    return Case(f"weightsofevidence, {name}", "weightsofevidence", parameters, api, **options)


def untuned(name, layers, **options):
    return case(name, layers, sizes=("large",), **options)


CASES = [
    case("8 classed layers", lambda data: data.classes(), peers={"EIS Toolkit": eis_toolkit}),
    untuned("classed, as categorical", lambda data: data.classes(), given_as="CATEGORICAL"),
    untuned("classed, Int32, striped LZW", lambda data: data.classes(dtype="int32", layout="striped")),
    untuned("classed, Float32, uncompressed", lambda data: data.classes(dtype="float32", layout="striped raw")),
    case("8 Float32 layers", lambda data: data.measurements()),
    case("Float32, graded", lambda data: data.measurements(), "graded"),
    untuned("Float32, uncompressed", lambda data: data.measurements(layout="tiled raw")),
    untuned("Float32, half reprojected", lambda data: data.reprojected()),
    untuned("30 classed layers", lambda data: data.classes(30)),
    untuned("100,000 deposits", lambda data: data.classes(), deposits=100_000),
]
