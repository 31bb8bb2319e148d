from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.tasks.treat.regroup import regroup_classes
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .treatment import apply_switch, style_classes


class RegroupClasses(Tool):
    ID = "regroupclasses"
    TITLE = "Regroup classes"
    PAGE = "evidential-belief"
    TAGS = ("merge", "reclassify", "rename", "spurious", "treatment")
    HELP = """
        Merges classes, so that each holds enough deposits for its belief or weight to mean something.

        List the groups yourself, one a line, by class name or code: 'v01, v02' merges two classes, '1 to 8' a run of
        them, and 'Cover = alluvium, colluvium' also names the result. Other classes stay as they are.

        Or leave the groups empty and give deposits. Neighbouring ranges are then merged until barren and fertile ones
        no longer alternate, and the log lists the groups. Give only training deposits, or later tests will flatter.
    """

    def declare(self) -> Iterable[Any]:
        groups = "One a line, or with semicolons between them. Empty proposes them from the deposits."
        yield p.raster("INPUT", "Classes", "A raster of classes, such as lithology or classified fault density.")
        yield p.text("GROUPS", "Groups to merge", groups, lines=True)
        yield p.deposits(optional=True)
        yield apply_switch()
        yield p.evidence_name("Fault density (regrouped)")
        yield p.raster_output("OUTPUT", "Regrouped classes", "The classes, with each group as one.")

    def execute(self, run: Run) -> dict[str, Any]:
        written = regroup_classes(
            run.band("INPUT"),
            run.path("OUTPUT"),
            groups=run.text("GROUPS"),
            deposits=run.features("DEPOSITS") if run.given("DEPOSITS") else None,
            apply=run.switch("APPLY"),
            name=run.text("NAME"),
            job=run.job,
        )
        style_classes(run, written)
        return {}
