"""The tool of any learner."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

from ...core.learning.learner import Learner
from ...core.learning.model import PROBABILITY
from ...core.raster.job import working
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .options import option_inputs, read_options
from .study import read_study, style_maps, training_inputs, uncertainty_outputs, uncertainty_paths, weight_input


class LearnerTool(Tool):
    """A subclass names its learner and words its help."""

    LEARNER: ClassVar[type[Learner]]
    MAP: ClassVar[tuple[str, str]] = ("Posterior probability", "The chance of a deposit in each unit cell.")
    TABLE: ClassVar[tuple[str, str]]  # a label and its help

    def declare(self) -> Iterable[Any]:
        model = self.LEARNER.model_type
        yield from training_inputs()
        if self.LEARNER.takes_deposit_weights:
            yield weight_input()
        yield from option_inputs(self.LEARNER)
        yield p.advanced(p.text("NAME", "Name of the map", "What legends, comparisons and later tools call it."))
        yield p.raster_output("OUTPUT", *self.MAP)
        yield from uncertainty_outputs(model.results)
        yield p.features_output("TABLE", *self.TABLE)
        yield p.report()
        yield p.file_output("MODEL", "Model file", "The fitted model, to apply elsewhere.", p.JSON_FILES)
        if model.score == PROBABILITY:
            yield p.number_output("EXPECTED_DEPOSITS", "Expected deposits in the training area")
            yield p.number_output("EXPECTED_ELSEWHERE", "Expected deposits in the rest of the study area")
        yield p.number_output("DEPOSIT_COUNT", "Deposits used")
        yield p.number_output("AUC", "Area under the success-rate curve")
        for name, label in self.LEARNER.figures.items():
            yield p.number_output(name.upper(), label)

    def execute(self, run: Run) -> dict[str, Any]:
        learner = self.LEARNER(**read_options(run, self.LEARNER))
        with working(run.job, steps=3):
            fitted = read_study(run).fit(learner)
            mapped = fitted.predict(run.path("OUTPUT"), run.text("NAME"), **uncertainty_paths(run))
        style_maps(run, mapped)
        if run.wants("TABLE"):
            run.write("TABLE", fitted.table())
        if run.wants("MODEL"):
            fitted.save(run.path("MODEL"))
        run.write_report(fitted.describe)

        numbers = {"DEPOSIT_COUNT": mapped.deposit_count, "AUC": mapped.auc}
        if mapped.expected_deposits is not None:
            numbers["EXPECTED_DEPOSITS"] = mapped.expected_deposits
            numbers["EXPECTED_ELSEWHERE"] = mapped.prediction.elsewhere.expected
        return numbers | {name.upper(): fitted.review.figures.get(name) for name in learner.figures}
