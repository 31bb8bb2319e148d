import numpy as np
import planted_tails
from harness import Case

from prospectivity.core.tasks.anomalies.drillholes import drill_holes
from prospectivity.core.tasks.anomalies.importsamples import import_samples

HOLES, INTERVALS, STATIONS = 2000, 250, 9  # half a million assays


def drill_tables(data):
    holes = np.array([f"DH{hole:04}" for hole in range(HOLES)])
    random, tops = np.random.default_rng(0), np.tile(np.arange(INTERVALS), HOLES)
    columns = {
        "COLLARS": {
            "hole": holes,
            "x": np.arange(HOLES) % 50 * 40,
            "y": np.arange(HOLES) // 50 * 80,
            "z": [300] * HOLES,
        },
        "SURVEYS": {
            "hole": holes.repeat(STATIONS),
            "depth": np.tile(np.arange(STATIONS) * 30, HOLES),
            "azimuth": random.normal(90, 2, HOLES * STATIONS).round(1),
            "dip": random.normal(-60, 1, HOLES * STATIONS).round(1),
        },
        "ASSAYS": {
            "hole": holes.repeat(INTERVALS),
            "from": tops,
            "to": tops + 1,
            "Cu": planted_tails.planted(0, len(tops)).round(2),
        },
    }
    return {
        name: data.made(f"drill_{name}.csv", lambda path, table=table: planted_tails.write_csv(path, **table))
        for name, table in columns.items()
    }


def intervals(data):
    return data.made("intervals.gpkg", lambda path: drill_holes(*drill_tables(data).values()).features.save(path))


def case(tool, inputs, api=None):
    def parameters(data, out):
        return {**inputs(data), "OUTPUT": out / "result.gpkg"}

    return Case(f"{tool}, {HOLES * INTERVALS:,} assays", tool, parameters, api, floor=False, sizes=("large",))


def import_api(data, out):
    path = drill_tables(data)["ASSAYS"]
    return lambda: import_samples(path).features.save(out / "result.gpkg")


CASES = [
    case("importsamples", lambda data: {"INPUT": drill_tables(data)["ASSAYS"]}, import_api),
    case("drillholes", drill_tables),
    case("intercepts", lambda data: {"INPUT": intervals(data), "FIELD": "Cu"}),
    case("drillsection", lambda data: {"INPUT": intervals(data), "FIELD": "Cu"}),
]
