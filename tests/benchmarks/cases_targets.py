from pathlib import Path

from harness import Case, in_job

import prospectivity as pm
from prospectivity.core.tasks.targets.targets import rank_targets

MANY = 100_000


def targets_case(name, count=500, **options):
    return Case(
        f"targets, {name}",
        "targets",
        lambda data, out: {
            "INPUT": data.measurements(1)[0],
            "DEPOSITS": data.deposits(count),
            "OUTPUT": out / "t.gpkg",
        },
        in_job(lambda job, data, out: rank_targets(data.measurements(1), deposits=data.deposits(count), job=job)),
        floor=False,
        **options,
    )


def fitted_map(data):
    """Made once, beside its evidence."""
    layers = data.measurements()
    path = f"{layers[0]}.map.tif"
    if not Path(path).exists():
        pm.Study(continuous=layers, deposits=data.deposits()).fit(pm.LogisticRegression()).predict(path)
    return path


CASES = [
    targets_case("speckled map"),
    targets_case("100,000 deposits", MANY, sizes=("large",)),
    Case(
        "targets, with reasons and stability from 8 layers",
        "targets",
        lambda data, out: {"INPUT": fitted_map(data), "OUTPUT": out / "t.gpkg"},
        floor=False,
    ),
    Case(
        "explainplaces, 500 deposits on 8 layers",
        "explainplaces",
        lambda data, out: {"INPUT": fitted_map(data), "OUTPUT": out / "places.gpkg", "TABLE": out / "reasons.csv"},
        floor=False,
    ),
]
