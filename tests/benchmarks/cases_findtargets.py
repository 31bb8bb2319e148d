from data import Large
from harness import Case, in_job

import prospectivity as pm

FILES = {"OUTPUT": "map.tif", "TARGETS": "targets.gpkg", "REPORT": "report.html", "PROJECT": "project.qgz"}


def case(name, inputs, **options):
    def parameters(data, out):
        return inputs(data) | {output: out / file for output, file in FILES.items()}

    @in_job
    def api(job, data, out):
        given = {name.lower(): layers for name, layers in inputs(data).items()}
        pm.find_targets(**given, output=out / "map.tif", job=job).report(out / "report.html")

    return Case(f"findtargets, {name}", "findtargets", parameters, api, floor=False, **options)


def raw_vectors(data):
    return {"FEATURES": [data.faults(), data.polygons()], "DEPOSITS": data.deposits()}


def many_rasters(_):
    district = Large(880)
    return {"CONTINUOUS": district.measurements(18), "DEPOSITS": district.deposits(100)}


CASES = [case("raw vectors", raw_vectors), case("18 layers of 770,000 cells", many_rasters, sizes=("large",))]
