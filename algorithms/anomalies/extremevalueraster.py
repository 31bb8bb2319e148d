from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.extremes.analysis import GRID_METHODS
from ...core.report import styles
from ...core.report.anomaly_places import tier_style
from ...core.tasks.anomalies.raster import extreme_value_raster
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .thresholds import conclude, read_options, threshold_inputs, threshold_outputs


class ExtremeValueRaster(Tool):
    ID = "extremevalueraster"
    TITLE = "Anomaly threshold (raster)"
    PAGE = "anomalies"
    TAGS = ("extreme value", "evt", "pareto", "gpd", "geochemistry", "geophysics", "outlier", "background", "fractal")
    HELP = """
        Finds the value above which a grid's cells are anomalous, and maps them.

        The result is 0 for background, 1 for possible anomalies and 2 for anomalies. Give it to any model as a
        categorical layer.

        Neighbouring cells repeat each other, so errors and tests count only as many independent samples as the grid
        is worth. If you have the samples behind the grid, their own threshold is the better one.
    """

    def declare(self) -> Iterable[Any]:
        probability = "The chance that a cell exceeds this one's value. Small is anomalous."
        yield p.raster("INPUT", "Grid of measurements", "Geochemistry, radiometrics or any grid where high stands out.")
        yield from threshold_inputs(GRID_METHODS)
        yield p.advanced(p.integer("BAND", "Band", "Counted from 1.", 1, 1))
        yield p.advanced(p.study_area())
        yield p.evidence_name("Copper anomalies")
        yield p.raster_output("OUTPUT", "Anomalies", "0 background, 1 possible, 2 anomalous.")
        yield p.raster_output("PROBABILITY", "Exceedance probability", probability, by_default=False)
        yield from threshold_outputs()

    def execute(self, run: Run) -> dict[str, Any]:
        result = extreme_value_raster(
            run.band("INPUT", run.integer("BAND")),
            run.path("OUTPUT"),
            **read_options(run),
            study_area=run.area("STUDY_AREA"),
            probability=run.optional_path("PROBABILITY"),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", result.written, tier_style(result.finding.tail))
        if chances := result.probability:
            run.style("PROBABILITY", chances, styles.measurements(chances, styles.LIGHT_TO_DARK[::-1]))
        return conclude(run, result)
