from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.tasks.anomalies.intercepts import intercepts
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .drillholes import column_parameter


def element_and_cutoff() -> list[p.Parameter]:
    cutoff = "The least grade that counts, in the assays' unit. Empty takes the anomaly threshold, weighted by length."
    return [p.field("FIELD", "Element", "The assay field, as numbers or text."), p.number("CUTOFF", "Cut-off", cutoff)]


class DrillIntercepts(Tool):
    ID = "intercepts"
    TITLE = "Drill intercepts"
    PAGE = "drill-holes"
    TAGS = ("drillhole", "composite", "intersection", "significant", "cut-off", "grade", "dilution", "assay")
    TILED = False
    HELP = """
        Lists the stretches of drill holes above a cut-off or the anomaly threshold, ranked by grade times length.

        Each intercept has its from, to, length and length-weighted grade. It starts and ends with a sample that makes
        the cut-off, and may cross short runs of waste if the whole still does. Core without a result counts as 0.

        Lengths are down the hole, in the unit of the depths. They are not true widths.
    """

    def declare(self) -> Iterable[Any]:
        source = "The result of 'Drill holes', or a plain table of hole, from, to and assays."
        dilution = "The longest run of waste that an intercept may cross, in the unit of the depths."
        yield p.features("INPUT", "Drill intervals", source, [p.ANY_TABLE])
        yield from element_and_cutoff()
        yield p.number(
            "MIN_LENGTH", "Least length", "Shorter intercepts are left out. In the unit of the depths.", 0, 0
        )
        yield p.number("MAX_DILUTION", "Internal dilution", dilution, 0, 0)
        yield from (column_parameter(name, "INPUT") for name in ("HOLE_FIELD", "FROM_FIELD", "TO_FIELD"))
        yield p.features_output("OUTPUT", "Intercepts", "Best first. 3-D lines if the intervals are.")
        yield p.report()
        yield p.number_output("INTERCEPT_COUNT", "Intercepts")
        yield p.number_output("CUTOFF_USED", "Cut-off used")

    def execute(self, run: Run) -> dict[str, Any]:
        result = intercepts(
            run.features("INPUT"),
            run.text("FIELD"),
            cutoff=run.optional_number("CUTOFF"),
            min_length=run.number("MIN_LENGTH"),
            max_dilution=run.number("MAX_DILUTION"),
            hole_field=run.text("HOLE_FIELD"),
            from_field=run.text("FROM_FIELD"),
            to_field=run.text("TO_FIELD"),
            job=run.job,
        )
        run.write("OUTPUT", result.features)
        run.write_report(result.describe)
        return {"INTERCEPT_COUNT": len(result.features), "CUTOFF_USED": result.cutoff}
