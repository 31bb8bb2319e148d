from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsProcessingParameterEnum

from ...core.belief.learner import EvidentialBelief
from ...core.consensus.candidates import by_name, default_names, with_options
from ...core.learning.registry import variants
from ...core.raster.job import working
from ...core.wofe.learner import WeightsOfEvidence
from .. import parameters as p
from ..methods.options import option_inputs, read_options
from ..methods.study import read_study, style_maps, training_inputs, weight_input
from ..run import Run
from ..tool import Tool
from .folding import folding_inputs, read_folding, skill_numbers, skill_outputs

LABELS = {
    "WEIGHTING": "Weighting of modified weights",
    "CLASSES": "Classes for evidential belief",
    "OPERATOR": "Combine beliefs with",
    "SCREEN": "Leave layers that are no better than chance out of evidential belief",
}


def learners_input() -> p.Parameter:
    about = "Those ticked at first need no more than QGIS has. The others need scikit-learn."
    definition = QgsProcessingParameterEnum("LEARNERS", "Methods", list(variants()), True, default_names(), True, True)
    return p.helped(definition, about)


class CompareMethods(Tool):
    ID = "comparemethods"
    TITLE = "Compare methods"
    PAGE = "validation"
    TAGS = ("cross-validation", "consensus", "ensemble", "leave-one-out", "layer importance", "search area")
    HELP = """
        Ranks the methods by how little ground they need to find hidden camps, and maps the consensus of the best.

        Whole camps are hidden in turn, and each method is refitted on the deposits far from them. The search area is
        the share of the ground, best first, that holds half the hidden deposits.

        The consensus takes the best method and those that come close. It is tested in the same way, and saved as a
        model. A second map can show where its members disagree.
    """

    def declare(self) -> Iterable[Any]:
        yield from training_inputs()
        yield weight_input()
        yield learners_input()
        yield from folding_inputs()
        # Each of these options reaches every method that has one of its name.
        for option in (*option_inputs(WeightsOfEvidence), *option_inputs(EvidentialBelief)):
            option.setDescription(LABELS.get(option.name(), option.description()))
            yield p.advanced(option)
        layers = "The held-out skill that is lost without each layer. It is slow: Screen evidence is quicker."
        yield p.raster_output("OUTPUT", "Consensus", "Its members' mean area rank, from 0 to 1 for the best.")
        yield p.raster_output("DISAGREEMENT", "Disagreement", "The standard deviation of their ranks.", False)
        yield p.features_output("TABLE", "Comparison table", "Each method on hidden (test) and on training deposits.")
        yield p.features_output("LAYER_TABLE", "Layer table", layers, by_default=False)
        yield p.report()
        yield p.file_output("MODEL", "Model file", "The consensus, to apply elsewhere.", p.JSON_FILES)
        yield from skill_outputs("the consensus")
        yield p.number_output("DEPOSIT_COUNT", "Deposits used")
        yield p.number_output("AUC", "The consensus's AUC on its training deposits")

    def execute(self, run: Run) -> dict[str, Any]:
        options = read_options(run, WeightsOfEvidence) | read_options(run, EvidentialBelief)
        learners = [with_options(learner, options) for learner in by_name(run.choices("LEARNERS")).values()]
        with working(run.job, steps=3 if run.wants("LAYER_TABLE") else 2):
            comparison = read_study(run).compare(
                learners, run.path("OUTPUT"), disagreement=run.optional_path("DISAGREEMENT"), **read_folding(run)
            )
            if run.wants("LAYER_TABLE"):
                run.write("LAYER_TABLE", comparison.layer_table(run.integer("SEED")))
        style_maps(run, comparison.map)
        run.write("TABLE", comparison.table())
        if run.wants("MODEL"):
            comparison.save(run.path("MODEL"))
        run.write_report(comparison.describe)
        fit = {"DEPOSIT_COUNT": comparison.map.deposit_count, "AUC": comparison.map.auc}
        return skill_numbers(comparison.skill) | fit
