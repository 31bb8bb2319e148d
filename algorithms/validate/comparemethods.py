from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.belief.fit import MOST_RANGES, PERCENTILE_CLASSES
from ...core.belief.learner import EvidentialBelief
from ...core.raster.lineage import PROPOSED, inherited
from ...core.raster.writing import RasterOutput
from ...core.report import styles
from ...core.report.comparison import comparison_report
from ...core.tasks.validate.comparison import Plan, compare_methods
from ...core.validation.consensus import CONSENSUS, DISAGREEMENT, Options
from ...core.validation.folds import MOST_FOLDS, SCHEMES
from ...core.wofe.learner import WeightsOfEvidence
from ...core.wording import listed
from .. import parameters as p
from ..methods.options import option_inputs, read_options
from ..methods.study import read_study, training_inputs
from ..run import Run
from ..tool import Tool
from .scores import SKILL_COLUMNS, seed

# Output parameter: the result, its label, its help and its style
RASTERS = {
    "OUTPUT": (CONSENSUS, "Consensus", "The methods' mean area rank, from 0 to 1 for the best.", styles.prospectivity),
    "DISAGREEMENT": (DISAGREEMENT, "Disagreement", "The standard deviation of their ranks.", styles.measurements),
}
GAIN_COLUMNS: dict[str, type] = {
    "layer": str,
    "method": str,
    **dict.fromkeys(("auc_gain", "gain_low", "gain_high", "capture_10_gain"), float),
}


class CompareMethods(Tool):
    ID = "comparemethods"
    TITLE = "Compare methods"
    PAGE = "validation"
    TAGS = ("cross-validation", "consensus", "ensemble", "leave-one-out", "layer importance")
    HELP = """
        Ranks the methods by how well they find deposits that they have not seen, and maps their consensus.

        Classic, graded and modified weights of evidence, logistic regression and evidential belief are each refitted
        several times, with blocks of ground and their deposits held out in turn. So is the consensus.

        The report also shows how much each layer adds, and a second map can show where the methods disagree.
    """

    def declare(self) -> Iterable[Any]:
        scheme = "blocks holds out squares of ground. leave_one_out, for few deposits, flatters where they cluster."
        classes = "Evidential belief divides each measurement into this many classes of equal area."
        weighting, *weights = option_inputs(WeightsOfEvidence)
        weighting.setDescription("Weighting of modified weights")
        yield from training_inputs()
        yield p.choice("SCHEME", "Cross-validation", scheme, SCHEMES)
        yield p.integer("FOLDS", "Folds", "Into how many parts the blocks are dealt.", 5, 2, MOST_FOLDS)
        yield seed()
        yield from map(p.advanced, [weighting, *weights, list(option_inputs(EvidentialBelief))[1]])
        yield p.advanced(
            p.integer("CLASSES", "Classes for evidential belief", classes, PERCENTILE_CLASSES, 2, MOST_RANGES)
        )
        for name, (_, label, about, _) in RASTERS.items():
            yield p.raster_output(name, label, about, by_default=name == "OUTPUT")
        yield p.features_output("TABLE", "Comparison table", "Each method on held-out (test) and on training deposits.")
        yield p.features_output(
            "LAYER_TABLE", "Layer table", "The held-out skill that each layer adds.", by_default=False
        )
        yield p.report()
        yield p.number_output("DEPOSIT_COUNT", "Deposits used")
        yield p.number_output("AUC", "The consensus's AUC on its training deposits")
        yield p.number_output("TEST_AUC", "The consensus's cross-validated AUC")

    def execute(self, run: Run) -> dict[str, Any]:
        options = Options(
            WeightsOfEvidence(**read_options(run, WeightsOfEvidence)).settings(),
            run.integer("CLASSES"),
            run.choice("OPERATOR"),
        )
        with_gains = run.wants("LAYER_TABLE") or run.wants("REPORT")
        plan = Plan(run.integer("FOLDS"), run.integer("SEED"), run.choice("SCHEME"), with_gains, options)
        survey = read_study(run).survey
        tuned = [f"'{layer.name}'" for layer in survey.stack.layers if layer.band.metadata.get(PROPOSED)]
        leak = (
            f"A treatment proposed from the deposits shaped {listed(tuned)}, outside the folds. It flatters the result."
        )
        if tuned:
            run.job.warn(leak)

        wanted = {name: raster for name, raster in RASTERS.items() if run.wants(name)}
        outputs = {
            result: RasterOutput(run.path(name), [label], metadata=inherited(run.job.bands_read))
            for name, (result, label, _, _) in wanted.items()
        }
        comparison = compare_methods(run.job, survey, outputs, plan)
        for name, (result, _, _, style) in wanted.items():
            run.style(name, comparison.rasters[result], style(comparison.rasters[result]))
        run.write_table("TABLE", {"method": str, "rank": int, **SKILL_COLUMNS}, comparison.table())
        run.write_table("LAYER_TABLE", GAIN_COLUMNS, comparison.gains)
        run.write_report(lambda: comparison_report(survey, comparison, [leak] if tuned else []))
        fit, held_out = comparison.fit[CONSENSUS], comparison.held_out[CONSENSUS]
        return {"DEPOSIT_COUNT": len(fit.ranks), "AUC": fit.auc, "TEST_AUC": held_out.auc}
