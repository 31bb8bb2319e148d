from harness import Case, in_job

import prospectivity as pm


def parameters(data, out):
    files = {"OUTPUT": "map.tif", "TARGETS": "targets.gpkg", "REPORT": "report.html", "PROJECT": "project.qgz"}
    layers = {"FEATURES": [data.faults(), data.polygons()], "DEPOSITS": data.deposits()}
    return {**layers, **{name: out / file for name, file in files.items()}}


@in_job
def api(job, data, out):
    result = pm.find_targets(data.deposits(), out / "map.tif", features=[data.faults(), data.polygons()], job=job)
    result.report(out / "report.html")


CASES = [Case("findtargets, raw vectors to report", "findtargets", parameters, api, floor=False)]
