"""Prints the manual's cross-validated table. Cloncurry and Ecuador need the reference data."""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import Runner, read_table, reference, sample, start_qgis

SEEDS = range(1, 6)
PEERS = "wofe_classic, CUTOFF_RULE=contrast"


def districts(run):
    grid = run("studygrid", AREA=sample("study_area"), CELL_SIZE=500)["OUTPUT"]
    yield (
        "Murchison",
        {
            "CATEGORICAL": [run("rasterize", INPUT=sample("greenstone"), GRID=grid)["OUTPUT"]],
            "CONTINUOUS": [run("distance", INPUT=sample("faults"), GRID=grid)["OUTPUT"]],
            "DEPOSITS": sample("gold"),
        },
    )
    yield (
        "Cloncurry",
        {
            "CATEGORICAL": [reference(f"cloncurry/{name}.tif") for name in ("multiclass/StratNo", "binary/Dist2Fault")],
            "CONTINUOUS": [reference(f"cloncurry/multiclass/{name}.tif") for name in ("Dist2Breccia", "FaultDensity")],
            "DEPOSITS": reference("cloncurry/IOCG_Deposits.shp"),
        },
    )
    ecuador = reference("ecuador/ecuador.gpkg")
    yield (
        "Ecuador",
        {
            "CONTINUOUS": [reference("ecuador/ta.tif")],
            "DEPOSITS": f"{ecuador}|layername=landslides",
            "STUDY_AREA": f"{ecuador}|layername=study_mask",
        },
    )


def held_out(run, inputs, **options):
    """By method: AUC and the share in the best 10 %, averaged over the seeds."""
    tables = [read_table(run("comparemethods", **inputs, **options, SEED=seed, TABLE=True)["TABLE"]) for seed in SEEDS]
    rows = [row for table in tables for row in table if row["set"] == "test"]
    return {
        method: np.mean([(row["auc"], row["capture_10"]) for row in rows if row["method"] == method], axis=0)
        for method in sorted({row["method"] for row in rows})
    }


def main():
    start_qgis()
    with tempfile.TemporaryDirectory() as folder:
        run = Runner(folder)
        results = {
            name: {**held_out(run, inputs), PEERS: held_out(run, inputs, CUTOFF_RULE="contrast")["wofe_classic"]}
            for name, inputs in districts(run)
        }
    print(f"| Method | {' | '.join(results)} | Mean |\n|---|{'--:|' * (len(results) + 1)}")
    columns = {method: np.array([own[method] for own in results.values()]) for method in results["Murchison"]}
    for method, figures in columns.items():
        cells = [f"{auc:.3f}, {100 * share:.1f} %" for auc, share in [*figures, figures.mean(axis=0)]]
        print(f"| `{method}` | {' | '.join(cells)} |")
    ratios = columns["consensus"][:, 1] / columns[PEERS][:, 1]
    print(f"| Best 10 %: consensus ÷ last row | {' | '.join(f'{ratio:.2f}×' for ratio in [*ratios, ratios.mean()])} |")


if __name__ == "__main__":
    main()
