#!/usr/bin/env bash
# From the Murchison sample's vectors to a tested map and ranked targets, on the command line. Usage: demo.sh OUTPUT_FOLDER
set -euo pipefail

plugin=$(cd "$(dirname "$0")/.." && pwd)
sample="$plugin/help/sample/murchison.gpkg|layername"
mkdir -p "$1"
cd "$1"
out=$PWD

# A throwaway profile, so that yours stays as it is
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/plugins"
ln -s "$plugin" "$scratch/plugins/prospectivity"
export QGIS_CUSTOM_CONFIG_PATH=$scratch QGIS_PLUGINPATH=$scratch/plugins

quietly() { "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2; exit 1; }; }
tool() { echo "Running $1"; quietly qgis_process run "prospectivity:$1" -- "${@:2}"; }

quietly qgis_process plugins enable prospectivity
tool studygrid AREA="$sample=study_area" CELL_SIZE=500 OUTPUT="$out/grid.tif"
tool rasterize INPUT="$sample=greenstone" GRID="$out/grid.tif" NAME=Greenstone OUTPUT="$out/greenstone.tif"
tool distance INPUT="$sample=faults" GRID="$out/grid.tif" NAME="Distance to faults" OUTPUT="$out/faults.tif"
evidence=(CATEGORICAL="$out/greenstone.tif" CONTINUOUS="$out/faults.tif")
tool weightsofevidence "${evidence[@]}" DEPOSITS="$sample=gold" WEIGHTING=graded OUTPUT="$out/posterior.tif" \
    CONFIDENCE="$out/confidence.tif" TABLE="$out/weights.csv" MODEL="$out/model.json" REPORT="$out/report.html"
tool comparemethods "${evidence[@]}" DEPOSITS="$sample=gold" OUTPUT="$out/consensus.tif" \
    DISAGREEMENT="$out/disagreement.tif" TABLE="$out/comparison.csv" REPORT="$out/comparison.html"

# A map made without a quarter of the deposits, and tested on them beside plain distance to faults
tool splitdeposits DEPOSITS="$sample=gold" METHOD=blocks TRAINING="$out/training.gpkg" TEST="$out/test.gpkg"
tool weightsofevidence "${evidence[@]}" DEPOSITS="$out/training.gpkg" WEIGHTING=graded OUTPUT="$out/trial.tif"
tool validate MAPS="$out/trial.tif" LOW_MAPS="$out/faults.tif" DEPOSITS="$out/training.gpkg" \
    TEST_DEPOSITS="$out/test.gpkg" TABLE="$out/validation.csv" REPORT="$out/validation.html"

tool targets INPUT="$out/consensus.tif" AREA_SHARE=2 MIN_AREA=2 RANK_BY=area DEPOSITS="$sample=gold" \
    MODEL="$out/model.json" "${evidence[@]}" OUTPUT="$out/targets.gpkg" REPORT="$out/targets.html"

echo "Writing the project"
PYTHONPATH=$scratch/plugins${PYTHONPATH:+:$PYTHONPATH} quietly python3 - <<'PYTHON'
from pathlib import Path

from qgis.core import QgsApplication

from prospectivity.algorithms.project import write_project

application = QgsApplication([], False)
application.initQgis()
out = Path.cwd()
rasters = {name.capitalize(): out / f"{name}.tif" for name in ("consensus", "disagreement", "posterior", "confidence")}
rasters |= {"Distance to faults": out / "faults.tif", "Greenstone cells": out / "greenstone.tif"}
tables = {name.capitalize(): out / f"{name}.csv" for name in ("comparison", "validation", "weights")}
write_project(out / "murchison.qgz", rasters, tables, out / "targets.gpkg")
PYTHON

echo
echo "Project: $out/murchison.qgz"
echo "Map:     $out/posterior.tif"
printf 'Report:  %s\n' "$out"/{report,comparison,validation,targets}.html
