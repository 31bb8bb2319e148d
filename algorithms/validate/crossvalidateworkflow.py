from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsProcessingParameterFile, QgsProcessingParameterMatrix

from ...core.errors import InputError
from ...core.tasks.validate.workflow import cross_validate_workflow
from .. import parameters as p
from ..layers import plain
from ..methods.study import evidence_inputs
from ..run import Run
from ..tool import Tool
from .comparemethods import learners_input
from .folding import folding_inputs, read_folding, skill_numbers, skill_outputs
from .modelerfile import ModelerFile


class CrossValidateWorkflow(Tool):
    ID = "crossvalidateworkflow"
    TITLE = "Cross-validate a workflow"
    PAGE = "validation"
    TAGS = ("cross-validation", "modeler", "model3", "inference network", "search area")
    TILED = False
    HELP = """
        Tests your own model from the modeler on hidden camps, in the same folds as Compare methods.

        The whole model runs once in every fold, with only the deposits that the fold leaves known. So treatments and
        networks that learn from the deposits get an honest score. It takes about 15 times as long as one run.

        Give evidence too, and the built-in methods are tested beside it.
    """

    def declare(self) -> Iterable[Any]:
        workflow = QgsProcessingParameterFile("WORKFLOW", "Workflow", fileFilter="Modeler files (*.model3)")
        inputs = QgsProcessingParameterMatrix("INPUTS", "Its other inputs", 1, False, ["Input", "Value"], None, True)
        yield p.helped(workflow, "A model that the modeler saved. One of its outputs must be a raster.")
        yield p.deposits()
        yield p.helped(
            inputs,
            "Each input's name or label, and a layer's name, a path or a value. Repeat the row for several layers. "
            "Inputs that are left out keep their defaults.",
        )
        yield p.text("MAP_OUTPUT", "Its output to test", "A raster output's name or label. Empty takes its last map.")
        yield p.study_area()
        deposits = "Its name or label. Empty finds it from the steps that take deposits."
        yield p.advanced(p.text("DEPOSITS_INPUT", "Its input for the deposits", deposits))
        yield p.advanced(p.switch("LOW_IS_GOOD", "Low values are good", "As on a map of distances, or of ranks."))
        yield from map(p.advanced, [*evidence_inputs(), learners_input()])
        yield from folding_inputs()
        yield p.features_output("TABLE", "Cross-validation table", "The workflow, and any methods, on hidden camps.")
        yield p.report()
        yield from skill_outputs("the workflow")

    def execute(self, run: Run) -> dict[str, Any]:
        names = run.text("DEPOSITS_INPUT"), run.text("MAP_OUTPUT")
        test = cross_validate_workflow(
            ModelerFile(run, run.text("WORKFLOW"), _read_inputs(run), *names),
            run.features("DEPOSITS"),
            categorical=run.bands("CATEGORICAL"),
            continuous=run.bands("CONTINUOUS"),
            learners=run.choices("LEARNERS"),
            study_area=run.area("STUDY_AREA"),
            low_is_good=run.switch("LOW_IS_GOOD"),
            job=run.job,
            **read_folding(run),
        )
        run.write("TABLE", test.table())
        run.write_report(test.describe)
        return skill_numbers(test.skill)


def _read_inputs(run: Run) -> dict[str, list[Any]]:
    cells = [plain(cell) for cell in run.tool.parameterAsMatrix(run.parameters, "INPUTS", run.context)]
    if len(cells) % 2 and cells[-1] not in (None, ""):
        raise InputError(f"{run.label('INPUTS')} needs a value for each input, but '{cells[-1]}' has none.")
    inputs: dict[str, list[Any]] = {}
    for name, value in zip(cells[::2], cells[1::2]):
        if name and value not in (None, ""):
            inputs.setdefault(str(name), []).append(value)
    return inputs
