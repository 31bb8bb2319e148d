#!/usr/bin/env bash
# From the Murchison sample's raw vectors to a tested map and explained targets, in one run. Usage: demo.sh OUTPUT_FOLDER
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

quietly qgis_process plugins enable prospectivity
echo "Finding targets"
quietly qgis_process run prospectivity:findtargets -- DEPOSITS="$sample=gold" STUDY_AREA="$sample=study_area" \
    FEATURES="$sample=faults" FEATURES="$sample=greenstone" OUTPUT="$out/map.tif" TARGETS="$out/targets.gpkg" \
    REPORT="$out/report.html" PROJECT="$out/murchison.qgz" MODEL="$out/model.json" STACK="$out/evidence.tif"

grep -E '^(From|The study|Deposits|SEARCH_AREA|TEST_AUC|TARGET_COUNT)' "$scratch/log"
echo
echo "Project: $out/murchison.qgz"
echo "Map:     $out/map.tif"
echo "Targets: $out/targets.gpkg"
echo "Report:  $out/report.html"
