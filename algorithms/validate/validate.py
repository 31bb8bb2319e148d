from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.tasks.validate.validation import validate
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class Validate(Tool):
    ID = "validate"
    TITLE = "Validate maps"
    PAGE = "validation"
    TAGS = ("auc", "roc", "success rate", "prediction rate", "prediction-area", "area frequency")
    HELP = """
        Measures how well maps find deposits, with success-rate, prediction-rate, ROC and prediction-area curves.

        The maps may come from any source and be on any scale: only the order of their values counts. They are
        compared over the cells where all of them have a value.

        Deposits that a map was trained on show only its fit. To learn how it predicts, also give test deposits that
        it has never seen, such as those from the Split deposits tool.
    """

    def declare(self) -> Iterable[Any]:
        high = "Each band is one map. Of a belief raster only Bel is used."
        low = "Such as a distance, or ranks with 1 for the best ground. A map ticked in both lists counts as low."
        test = "Deposits that no map was trained on. They give the prediction rate."
        once = "Tick it to count deposits as the methods do by default, and get the AUC that they report."
        yield p.rasters("MAPS", "Maps on which high values are good", high, optional=True)
        yield p.rasters("LOW_MAPS", "Maps on which low values are good", low, optional=True)
        yield p.deposits()
        yield p.features("TEST_DEPOSITS", "Test deposits", test, (p.POINTS, p.POLYGONS), optional=True)
        yield p.area("STUDY_AREA", "Study area", "Polygons or a raster. Empty means wherever every map has a value.")
        yield p.advanced(p.switch("ONE_PER_CELL", "Count deposits in one cell once", once))
        yield p.features_output("TABLE", "Validation table", "Search area and AUC, by map and set of deposits.")
        yield p.features_output("CURVES", "Curves", "Every corner of every curve, to plot elsewhere.", by_default=False)
        yield p.report()
        yield p.number_output("AUC", "Area under the first map's success-rate curve")
        yield p.number_output("TEST_AUC", "Area under the first map's prediction-rate curve")
        yield p.number_output("SHARED_DEPOSITS", "Test deposits in a cell with a training deposit")

    def execute(self, run: Run) -> dict[str, Any]:
        validation = validate(
            run.bands("MAPS"),
            run.features("DEPOSITS"),
            low_maps=run.bands("LOW_MAPS"),
            test_deposits=run.features("TEST_DEPOSITS") if run.given("TEST_DEPOSITS") else None,
            study_area=run.area("STUDY_AREA"),
            one_per_cell=run.switch("ONE_PER_CELL"),
            job=run.job,
        )
        run.write("TABLE", validation.table())
        if run.wants("CURVES"):
            run.write("CURVES", validation.curves())
        run.write_report(validation.describe)
        return {"AUC": validation.auc, "TEST_AUC": validation.test_auc, "SHARED_DEPOSITS": validation.shared.sum()}
