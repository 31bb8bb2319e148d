from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.belief.fuzzy import OPERATORS
from ...core.report import styles
from ...core.tasks.methods.fuzzyoverlay import fuzzy_overlay
from .. import parameters as p
from ..prepare.aligning import optional_grid, read_grid
from ..run import Run
from ..tool import Tool


class FuzzyOverlay(Tool):
    ID = "fuzzyoverlay"
    TITLE = "Fuzzy or index overlay"
    PAGE = "survey-data"
    TAGS = ("knowledge-driven", "expert", "membership", "gamma", "weighted", "boolean", "greenfields")
    HELP = """
        Combines evidence by your own judgement, where too few deposits are known to fit a model.

        Each input is a membership from 0 (unfavourable) to 1 (favourable), as QGIS's 'Fuzzify raster' tools make.
        Layers on other grids are aligned. The result is a rank, not a probability, and is nodata wherever an input is.

        Chain several overlays to follow a mineral system: OR among signs of one ingredient, then AND or gamma across
        the ingredients.
    """

    def declare(self) -> Iterable[Any]:
        operator = (
            "AND takes the least membership and OR the greatest. product is lower than any input and sum higher. "
            "gamma lies between those two. weighted is the index overlay: a weighted mean."
        )
        gamma = "For the gamma operator. 0 gives the product and 1 the sum."
        weights = "For the weighted operator: one per layer, in the order of the inputs, such as 3, 2, 1. Empty: equal."
        yield p.rasters("INPUTS", "Memberships", "Rasters of values from 0 to 1. Each band is one layer.")
        yield p.choice("OPERATOR", "Operator", operator, OPERATORS)
        yield p.number("GAMMA", "Gamma", gamma, 0.9, 0, 1)
        yield p.text("WEIGHTS", "Weights", weights)
        yield optional_grid()
        yield p.evidence_name("Fuzzy AND")
        yield p.raster_output("OUTPUT", "Favourability", "From 0 to 1.")

    def execute(self, run: Run) -> dict[str, Any]:
        weights = run.value("WEIGHTS") or ""
        written = fuzzy_overlay(
            run.bands("INPUTS"),
            run.path("OUTPUT"),
            operator=run.choice("OPERATOR"),
            gamma=run.number("GAMMA"),
            weights="; ".join(map(str, weights)) if isinstance(weights, (list, tuple)) else str(weights),
            grid=read_grid(run),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", written, styles.prospectivity(written))
        return {}
