from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ...core.raster.beliefmaps import BeliefMap
from ...core.report import styles
from ...core.tasks.methods.combinebeliefs import combine_beliefs
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .belief_output import map_name, map_output, operator_input


class CombineBeliefs(Tool):
    ID = "combinebeliefs"
    TITLE = "Combine beliefs"
    PAGE = "evidential-belief"
    TAGS = ("ebf", "dempster", "shafer", "and", "or", "inference network")
    HELP = """
        Joins two or more belief maps by Dempster's rule, as one step of an inference network.

        Use OR where either piece of evidence is enough, and AND where the ore system needs both. AND removes false
        anomalies that the other map doesn't support. It also gives no belief wherever one map has none, and the log
        says how much ground each map costs.

        Maps on other grids are aligned to the finest, and a map is wholly uncertain where it has no data. They are
        combined from first to last, which matters only for AND.
    """

    def declare(self) -> Iterable[Any]:
        yield p.rasters("INPUTS", "Belief maps", "Two or more, from Evidential belief, Expert belief or this tool.")
        yield operator_input()
        yield p.evidence_name("Lithology OR Fault density")
        yield map_output()
        yield p.number_output("CONFLICT_AREA", "Area in total conflict (km²)")

    def execute(self, run: Run) -> dict[str, Any]:
        operator, maps = run.choice("OPERATOR"), _belief_maps(run)
        name = map_name(run, [found.name for found in maps], operator)
        written, conflict_km2 = combine_beliefs(run.job, maps, run.path("OUTPUT"), name, operator)
        run.style("OUTPUT", written, styles.prospectivity(written))
        return {"CONFLICT_AREA": conflict_km2}


def _belief_maps(run: Run) -> list[BeliefMap]:
    rasters = [list(bands) for _, bands in groupby(run.bands("INPUTS"), lambda band: band.file)]
    return [BeliefMap.of(bands, layer.name()) for bands, layer in zip(rasters, run.layers("INPUTS"))]
