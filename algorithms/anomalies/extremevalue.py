from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ...core.errors import InputError
from ...core.extremes.analysis import Options
from ...core.extremes.finding import Flags, Refusal, flag_assays, sampling_order
from ...core.report.anomalies import anomaly_report
from ...core.samples.assays import Assays, read_assays
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .samples import Samples, read_samples, write_flagged
from .thresholds import conclude, read_options, threshold_inputs, threshold_outputs
from .views import views_of

COLUMNS = {
    **dict.fromkeys(("below_detection", "above_limit", "no_sample", "adf_lags"), int),
    **dict.fromkeys(("adf_statistic", "adf_p_value"), float),
}


class ExtremeValue(Tool):
    ID = "extremevalue"
    TITLE = "Anomaly thresholds (samples)"
    PAGE = "anomalies"
    TAGS = ("extreme value", "evt", "pareto", "gpd", "geochemistry", "assay", "drill", "outlier", "background")
    TILED = False
    HELP = """
        Finds the value above which each element's assays are anomalous, by extreme value theory, and flags the samples.

        Each sample gets a tier (background, possible or anomalous) and the chance of a higher value. The input may be
        points, or a table without geometry such as drill assays.

        Assays can stay as the laboratory wrote them. Results such as '<0.01', 'bdl' and negative detection limits are
        background; blanks, 'NA' and -9999 are no sample; '>10' is an anomaly of unknown size. The log counts each kind.
    """

    def declare(self) -> Iterable[Any]:
        order = "Such as hole, then depth: for the stationarity tests and a plot by hole. It changes no threshold."
        across = "For the report's plan or section: easting, or distance along the section."
        up = "For the report's plan or section: northing, or elevation."
        flagged = "Every sample, with a tier and an exceedance probability for each element."
        yield p.features("INPUT", "Samples", "Points, or a table such as drill assays.", [p.ANY_TABLE])
        yield p.field("FIELDS", "Elements", "The assay fields, as numbers or text.", several=True)
        yield from threshold_inputs()
        yield p.field("ORDER_BY", "Sampling order (hole, then depth)", order, optional=True, several=True)
        yield p.advanced(p.field("X_FIELD", "Horizontal coordinate", across, optional=True))
        yield p.advanced(p.field("Y_FIELD", "Vertical coordinate", up, optional=True))
        yield p.features_output("OUTPUT", "Flagged samples", flagged)
        yield from threshold_outputs()

    def execute(self, run: Run) -> dict[str, Any]:
        options, source = read_options(run), run.source("INPUT")
        elements, order_by = run.fields(source, "FIELDS"), run.fields(source, "ORDER_BY")
        axes = run.fields(source, "X_FIELD") + run.fields(source, "Y_FIELD")
        if not elements:
            raise InputError(f"Choose at least one field for {run.label('FIELDS')}.")
        if len(axes) == 1:
            raise InputError("A plan or section needs both coordinates, X_FIELD and Y_FIELD. Give both or neither.")
        if len(elements) > 1 and (options.threshold is not None or options.interval):
            run.job.warn("The same threshold or interval is used for every element. Run each alone to give it its own.")

        samples = read_samples(run, source, [*elements, *order_by, *axes], run.wants("REPORT") and not axes)
        views = views_of(samples, axes, order_by) if run.wants("REPORT") else []
        flags = _flag(run, samples, elements, order_by, options)
        outcomes = [element.outcome for element in flags]
        if all(isinstance(outcome, Refusal) for outcome in outcomes):
            raise InputError(" ".join(map(str, outcomes)))

        write_flagged(run, source, samples, flags)
        numbers = conclude(run, outcomes, "sample", COLUMNS)
        places = [[view.plot(element) for view in views] for element in flags]
        run.write_report(lambda: anomaly_report(outcomes, places, "sample"))
        return numbers


def _flag(
    run: Run, samples: Samples, elements: Sequence[str], order_by: Sequence[str], options: Options
) -> list[Flags]:
    def progress(done: int, share: float) -> None:
        run.job.check()
        run.job.feedback.progress(0.3 + 0.2 * (done + share) / len(elements))

    columns: list[Assays] = []
    for element in elements:
        run.job.check()
        columns.append(read_assays(samples.columns[element], element))
        run.job.info(columns[-1].summary())
    order = sampling_order([samples.columns[field] for field in order_by]) if order_by else None
    return [flag_assays(assays, options, order, partial(progress, done)) for done, assays in enumerate(columns)]
