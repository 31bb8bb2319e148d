"""A modeler file from a few lines of Python, laid out from left to right."""

from collections import Counter

import support  # noqa: F401 (makes the package importable)
from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelComment,
    QgsProcessingModelGroupBox,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterDefinition,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtCore import QPointF, QSizeF
from qgis.PyQt.QtGui import QColor

from prospectivity.algorithms import parameters as p

__all__ = ["Workflow", "p", "suggested"]

COLUMN, ROW, TOP = 260, 50, 80  # in the designer's pixels
STAGE_COLOURS = ("#e3f2dc", "#dcebf7", "#fbe6dc")


def suggested(parameter, value):
    """Required, but filled in for the dialog. An input that a script omits would take the step's default instead."""
    parameter.setDefaultValue(None)
    parameter.setGuiDefaultValueOverride(value)
    return parameter


def _defaults(tool):
    """QGIS 3.22's designer calls a step invalid if a required parameter is not set, even one that has a default."""
    optional = QgsProcessingParameterDefinition.Flag.FlagOptional
    required = (each for each in tool.parameterDefinitions() if not each.flags() & optional)
    return {each.name(): each.defaultValue() for each in required if each.defaultValue() is not None}


class Workflow:
    """In a step, '@NAME' is an input, '@step.OUTPUT' an earlier result, and '=…' an expression."""

    def __init__(self, module, title, text, page):
        self.name = module.rpartition(".")[2]
        summary, *paragraphs = (" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
        paragraphs.append(
            f"To change it, open algorithms/models/{self.name}.model3 of the plugin's folder in the model designer "
            "and save a copy."
        )
        self.help = {"TITLE": title, "PAGE": page, "SHORT_DESCRIPTION": summary, "ALG_DESC": "\n".join(paragraphs)}
        self.model = QgsProcessingModelAlgorithm(self.name, "Ready models")
        self.inputs, self.steps, self.stages = {}, [], []
        self.columns, self.filled = {}, Counter()  # each step's column, and the height used in each column

    def input(self, parameter):
        component = QgsProcessingModelParameter(parameter.name())
        component.setPosition(QPointF(COLUMN / 2, TOP + 2 * ROW * len(self.inputs)))
        self.model.addModelParameter(parameter, component)
        self.inputs[parameter.name()] = parameter
        self.help[parameter.name()] = parameter.help()

    def stage(self, title):
        self.stages.append((title, max(self.columns.values(), default=0) + 1))

    def step(self, name, tool, title, **parameters):
        step = QgsProcessingModelChildAlgorithm(tool if ":" in tool else f"prospectivity:{tool}")
        step.setChildId(name)
        step.setDescription(title)
        column = self.stages[-1][1]
        for parameter, value in {**_defaults(step.algorithm()), **parameters}.items():
            assert step.algorithm().parameterDefinition(parameter), f"{tool} has no {parameter}"
            sources = [self._source(item) for item in (value if isinstance(value, list) else [value])]
            step.addParameterSources(parameter, sources)
            column = max([column, *(self.columns.get(source.outputChildId(), 0) + 1 for source in sources)])
        self.columns[name] = column
        self.filled[column] += ROW / 2
        step.setPosition(self._place(column, 1.2 * ROW))
        self.steps.append(step)

    def comment(self, text):
        """On the latest step."""
        comment, step = QgsProcessingModelComment(text), self.steps[-1]
        height = 20 + 17 * (len(text) // 30 + 1)
        comment.setSize(QSizeF(COLUMN - 40, height))
        comment.setPosition(self._place(self.columns[step.childId()], height + 10))
        step.setComment(comment)

    def output(self, name, label, about):
        """Of the latest step. Only an OUTPUT can't be skipped."""
        output, step = QgsProcessingModelOutput(name, label), self.steps[-1]
        output.setChildId(step.childId())
        output.setChildOutputName(name)
        output.setMandatory(name == "OUTPUT")
        output.setPosition(self._place(self.columns[step.childId()], ROW))
        step.setModelOutputs({**step.modelOutputs(), name: output})
        self.help[f"{step.childId()}:{name}"] = about

    def build(self):
        for step in self.steps:
            self.model.setChildAlgorithm(step)
        if not self.model.groupBoxes():
            self._frame_stages()
        self.model.setParameterOrder(list(self.inputs))
        self.model.setHelpContent(self.help)
        self.model.updateDestinationParameters()
        return self.model

    def _source(self, value):
        if isinstance(value, str) and value.startswith("="):
            return Source.fromExpression(value[1:])
        if not (isinstance(value, str) and value.startswith("@")):
            return Source.fromStaticValue(value)
        if "." in value:
            return Source.fromChildOutput(*value[1:].split("."))
        parameter = self.inputs[value[1:]]
        if parameter.type() == "number" and parameter.defaultValue() is not None:
            # An input that a script omits would take the step's default, and not the model's.
            return Source.fromExpression(f"coalesce({value}, {parameter.defaultValue()})")
        return Source.fromModelParameter(value[1:])

    def _place(self, column, height):
        self.filled[column] += height
        return QPointF((column + 0.5) * COLUMN, TOP + self.filled[column] - height / 2 - ROW)

    def _frame_stages(self):
        height = TOP + max(self.filled.values())
        ends = [first for _, first in self.stages[1:]] + [max(self.columns.values()) + 1]
        for index, ((title, first), end) in enumerate(zip(self.stages, ends)):
            box = QgsProcessingModelGroupBox(f"{index + 1}. {title}")
            box.setColor(QColor(STAGE_COLOURS[index % len(STAGE_COLOURS)]))
            box.setSize(QSizeF((end - first) * COLUMN - 10, height))
            box.setPosition(QPointF((first + end) / 2 * COLUMN, height / 2))
            self.model.addGroupBox(box)
