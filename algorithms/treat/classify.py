from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.belief.fit import MOST_RANGES, PERCENTILE_CLASSES
from ...core.tasks.treat.classify import METHODS, classify
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .treatment import style_classes


class Classify(Tool):
    ID = "classify"
    TITLE = "Classify measurements"
    PAGE = "evidential-belief"
    TAGS = ("reclassify", "percentile", "quantile", "ranges", "breaks", "bins")
    HELP = """
        Cuts a raster of measurements into classes that are named by their range, such as 131–155.

        The classes are coded 1, 2, 3 and so on from low to high, and each includes its upper end. Their names stay
        with the raster and appear in later tables and legends.

        Percentile classes have equal areas, as far as cells of equal value allow. Equal classes have equal widths.
    """

    def declare(self) -> Iterable[Any]:
        method = "percentile: classes of equal area. equal: classes of equal width. manual: at your own breaks."
        count = "For percentile and equal classes. 20 gives classes of 5 % of the area."
        breaks = "For the manual method: where classes end, in the raster's unit, such as 100, 250, 500."
        yield p.raster("INPUT", "Measurements", "Such as fault density, distance or a band ratio.")
        yield p.choice("METHOD", "Method", method, METHODS)
        yield p.integer("CLASSES", "Number of classes", count, PERCENTILE_CLASSES, 1, MOST_RANGES)
        yield p.text("BREAKS", "Breaks", breaks)
        yield p.advanced(p.study_area())
        yield p.band()
        yield p.evidence_name("Fault density (classes)")
        yield p.raster_output("OUTPUT", "Classes", "Codes from 1, with each range as its name.")

    def execute(self, run: Run) -> dict[str, Any]:
        written = classify(
            run.band("INPUT", run.integer("BAND")),
            run.path("OUTPUT"),
            method=run.choice("METHOD"),
            classes=run.integer("CLASSES"),
            breaks=run.text("BREAKS"),
            study_area=run.area("STUDY_AREA"),
            name=run.text("NAME"),
            job=run.job,
        )
        style_classes(run, written)
        return {}
