#!/usr/bin/env bash
# From the Murchison sample's vectors to a prospectivity map, on the command line. Usage: demo.sh OUTPUT_FOLDER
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
tool weightsofevidence CATEGORICAL="$out/greenstone.tif" CONTINUOUS="$out/faults.tif" DEPOSITS="$sample=gold" \
    WEIGHTING=graded OUTPUT="$out/posterior.tif" CONFIDENCE="$out/confidence.tif" TABLE="$out/weights.csv" \
    MODEL="$out/model.json" REPORT="$out/report.html"

echo
echo "Map:    $out/posterior.tif"
echo "Report: $out/report.html"
