from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.belief.fit import MOST_RANGES, PERCENTILE_CLASSES, fit_belief
from ...core.raster.lineage import ranges_of
from ...core.report.belief import belief_report
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .belief_output import belief_rasters, map_name, map_output, operator_input
from .method import conclude, fit_outputs, survey_evidence, training_inputs, write_maps

COLUMNS = {
    "layer": str,
    "class": int,
    "label": str,
    "lower": float,
    "upper": float,
    "cells": int,
    "area_km2": float,
    "deposits": int,
    "bel": float,
    "dis": float,
    "unc": float,
    "pls": float,
    "note": str,
}


class EvidentialBelief(Tool):
    ID = "evidentialbelief"
    TITLE = "Evidential belief"
    PAGE = "evidential-belief"
    TAGS = ("ebf", "dempster", "shafer", "disbelief", "uncertainty", "plausibility")
    HELP = """
        Maps belief, disbelief, uncertainty and plausibility from how the known deposits favour each class of evidence.

        Belief ranks the ground; it is not a probability. Classes without deposits and ground without data are wholly
        uncertain. The report plots belief per class and flags evidence that may be spurious.

        Several layers are combined with one operator, in the order of their names. To mix AND and OR, make a belief
        map of each layer over the same study area and join them with Combine beliefs, as the ready models do.
    """

    def declare(self) -> Iterable[Any]:
        classes = "Each continuous layer is cut into this many ranges of equal area. With few deposits, use fewer."
        yield from training_inputs()
        yield p.integer("CLASSES", "Classes per continuous layer", classes, PERCENTILE_CLASSES, 2, MOST_RANGES)
        yield operator_input()
        yield p.evidence_name("Lithology OR Fault density")
        yield map_output()
        yield from fit_outputs("Beliefs table", "Area, deposits, Bel, Dis, Unc and Pls for every class.")

    def execute(self, run: Run) -> dict[str, Any]:
        classes, operator = run.integer("CLASSES"), run.choice("OPERATOR")
        survey = survey_evidence(run)
        ranges = {
            layer.name: found
            for layer, evidence in zip(survey.layers, survey.stack.layers)
            if (found := ranges_of(evidence.band, layer.classes))
        }
        fit = fit_belief(survey.training(run.job), classes, operator, ranges)
        for sentence in [*(doubt for layer in fit.layers for doubt in layer.doubts()), *fit.zeroed()]:
            run.job.feedback.warn(sentence)  # past the job's own list, since the report sets them out itself
        missing_km2 = survey.layers[0].missing_cells * fit.cell_km2 if len(fit.layers) == 1 else None
        rasters = belief_rasters(run, map_name(run, fit.model.names, operator), missing_km2)
        prediction = write_maps(run, survey, fit.model, rasters)
        if run.wants("TABLE"):
            run.write_table("TABLE", COLUMNS, fit.table())
        run.write_report(lambda: belief_report(survey, fit, prediction))
        return conclude(run, fit.model, prediction)
