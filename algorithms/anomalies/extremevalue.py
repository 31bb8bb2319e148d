from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.extremes.analysis import METHODS
from ...core.report.anomaly_places import tier_symbols
from ...core.tasks.anomalies.fields import read_cutoffs
from ...core.tasks.anomalies.samples import extreme_value
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .thresholds import conclude, read_options, threshold_inputs, threshold_outputs


class ExtremeValue(Tool):
    ID = "extremevalue"
    TITLE = "Anomaly thresholds (samples)"
    PAGE = "anomalies"
    TAGS = ("extreme value", "evt", "pareto", "gpd", "geochemistry", "assay", "drill", "outlier", "background")
    TILED = False
    HELP = """
        Finds the value above which each element's assays are anomalous, and flags the samples.

        Each sample gets a tier (background, possible or anomalous) and the chance of a higher value. The input may be
        points, or a table without geometry such as drill assays.

        Assays can stay as the laboratory wrote them. Results such as '<0.01', 'bdl' and negative detection limits are
        background; blanks, 'NA' and -9999 are no sample; '>10' is an anomaly of unknown size. The log counts each kind.
    """

    def declare(self) -> Iterable[Any]:
        groups = "Such as rock type, batch or medium. Each sample also gets a score that is level across the groups."
        cutoffs = "Such as Cu=200; Au=0.5, in the assays' units. Other elements follow the method."
        weights = "For drill assays: a field of lengths, or the two of depths. Empty counts every sample alike."
        order = "Such as hole, then depth: for the stationarity tests and a plot by hole. It changes no threshold."
        across = "For the report's plan or section: easting, or distance along the section."
        up = "For the report's plan or section: northing, or elevation."
        flagged = "Every sample, with a tier and an exceedance probability for each element."
        yield p.features("INPUT", "Samples", "Points, or a table such as drill assays.", [p.ANY_TABLE])
        yield p.field("FIELDS", "Elements", "The assay fields, as numbers or text.", several=True)
        yield p.field("GROUP_BY", "Separate thresholds by", groups, optional=True, several=True)
        yield from threshold_inputs(METHODS)
        yield p.text("CUTOFFS", "Your own cut-off for each element", cutoffs)
        yield p.field("WEIGHT_BY", "Weight by length (or from and to)", weights, optional=True, several=True)
        yield p.advanced(p.field("ORDER_BY", "Sampling order (hole, then depth)", order, optional=True, several=True))
        yield p.advanced(p.field("X_FIELD", "Horizontal coordinate", across, optional=True))
        yield p.advanced(p.field("Y_FIELD", "Vertical coordinate", up, optional=True))
        yield p.features_output("OUTPUT", "Flagged samples", flagged)
        yield from threshold_outputs()

    def execute(self, run: Run) -> dict[str, Any]:
        result = extreme_value(
            run.features("INPUT"),
            run.field_names("FIELDS"),
            **read_options(run),
            cutoffs=read_cutoffs(run.text("CUTOFFS")),
            group_by=run.field_names("GROUP_BY"),
            weight_by=run.field_names("WEIGHT_BY"),
            order_by=run.field_names("ORDER_BY"),
            axes=run.field_names("X_FIELD") + run.field_names("Y_FIELD"),
            job=run.job,
        )
        run.write("OUTPUT", result.features, tier_symbols(result.features, result.tier_field))
        return conclude(run, result)
