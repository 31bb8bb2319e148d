from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ...core.belief.learner import EvidentialBelief
from ...core.report import styles
from ...core.tasks.methods.combinebeliefs import combine_beliefs
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .belief_output import BELIEF_MAP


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
        operator = EvidentialBelief.options()["operator"]
        yield p.choice("OPERATOR", operator.label, operator.about, operator.choices)
        yield p.evidence_name("Lithology OR Fault density")
        yield p.raster_output("OUTPUT", *BELIEF_MAP)
        yield p.number_output("CONFLICT_AREA", "Area in total conflict (km²)")

    def execute(self, run: Run) -> dict[str, Any]:
        maps = [list(bands) for _, bands in groupby(run.bands("INPUTS"), lambda band: band.file)]
        operator, name = run.choice("OPERATOR"), run.text("NAME")
        combined = combine_beliefs(maps, run.path("OUTPUT"), operator=operator, name=name, job=run.job)
        run.style("OUTPUT", combined.raster, styles.prospectivity(combined.raster))
        return {"CONFLICT_AREA": combined.conflict_km2}
