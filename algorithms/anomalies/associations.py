from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.report.associations import score_symbols
from ...core.tasks.anomalies.associations import associations
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class ElementAssociations(Tool):
    ID = "associations"
    TITLE = "Element associations"
    PAGE = "associations"
    TAGS = ("geochemistry", "log-ratio", "clr", "compositional", "pca", "biplot", "correlation", "pathfinder")
    TILED = False
    HELP = """
        Finds which elements go together in a geochemical survey, and scores every sample.

        It works on log-ratios, so that dilution by quartz or organic matter doesn't pass for an association. Results
        below detection are estimated from the sample's other elements, and outliers don't steer the components.

        The samples get the fields PC1, PC2 and so on, and a pathfinder score if you choose pathfinders. Grid any of
        them with 'Interpolate samples'.
    """

    def declare(self) -> Iterable[Any]:
        elements = "In any units. Empty takes every field that is named after an element."
        pathfinders = "Such as Au, As and Sb. The score is high where they are enriched against the other elements."
        yield p.features("INPUT", "Samples", "Points, or a table such as drill assays.", [p.ANY_TABLE])
        yield p.field("FIELDS", "Elements", elements, optional=True, several=True)
        yield p.field("PATHFINDERS", "Pathfinders", pathfinders, optional=True, several=True)
        yield p.advanced(p.integer("COMPONENTS", "Components to keep", "Each becomes a field.", 4, 1))
        yield p.advanced(p.switch("LOG_RATIOS", "Add the log-ratios", "A field such as Cu_clr for each element."))
        yield p.features_output("OUTPUT", "Scored samples", "Every sample, with its scores.")
        yield p.features_output("TABLE", "Loadings", "Each element's part in each component.")
        yield p.features_output("CORRELATIONS", "Correlations", "Between the elements' log-ratios.", by_default=False)
        yield p.report()

    def execute(self, run: Run) -> dict[str, Any]:
        result = associations(
            run.features("INPUT"),
            run.field_names("FIELDS"),
            pathfinders=run.field_names("PATHFINDERS"),
            components=run.integer("COMPONENTS"),
            log_ratios=run.switch("LOG_RATIOS"),
            job=run.job,
        )
        run.write("OUTPUT", result.features, score_symbols(result))
        run.write("TABLE", result.loadings())
        run.write("CORRELATIONS", result.correlations())
        run.write_report(result.describe)
        return {}
