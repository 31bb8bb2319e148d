"""The base of every tool: QGIS's boilerplate, and the promises that all runs keep."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, ClassVar

from qgis.core import QgsProcessingAlgorithm, QgsProcessingParameterDefinition
from qgis.PyQt.QtGui import QIcon

from ..core.about import PLUGIN_FOLDER
from ..core.errors import InputError
from ..core.raster.geosoft import refuse_geosoft
from . import parameters as p
from .delimited import UNREADABLE, with_openable_tables
from .inputs import LAYER_TYPES, Inputs, flattened
from .manual import page_url
from .run import SCHEDULER, Run, perform

# By folder: the group's id and title
GROUPS = {
    "start": ("start", "Get started"),
    "prepare": ("prepare", "Prepare evidence"),
    "treat": ("treat", "Treat evidence"),
    "methods": ("model", "Model"),
    "validate": ("validate", "Validate and target"),
    "anomalies": ("anomalies", "Samples and anomalies"),
}


class Tool(QgsProcessingAlgorithm):
    """A subclass with an ID, in a group's folder, appears in the toolbox with the icon icons/ID.svg."""

    ID: ClassVar[str]
    TITLE: ClassVar[str]
    HELP: ClassVar[str]  # plain paragraphs, of which the first is a one-sentence summary
    PAGE: ClassVar[str]  # of the manual, without .md
    TAGS: ClassVar[Sequence[str]] = ()
    TILED: ClassVar[bool] = True  # whether it makes passes over rasters, which a cluster can share

    def declare(self) -> Iterable[Any]:
        """The parameters and number outputs, from `parameters`."""
        raise NotImplementedError

    def execute(self, run: Run) -> dict[str, Any]:
        """Read, check, compute and write. Returns the number outputs; `run` adds the files."""
        raise NotImplementedError

    def name(self) -> str:
        return self.ID

    def displayName(self) -> str:
        return self.TITLE

    def groupId(self) -> str:
        return GROUPS[self._folder()][0]

    def group(self) -> str:
        return GROUPS[self._folder()][1]

    def _folder(self) -> str:
        return type(self).__module__.split(".")[-2]

    def tags(self) -> list[str]:
        return ["prospectivity", "mineral", "exploration", *self.TAGS]

    def paragraphs(self) -> list[str]:
        return [" ".join(paragraph.split()) for paragraph in self.HELP.strip().split("\n\n")]

    def shortDescription(self) -> str:
        return self.paragraphs()[0]

    def shortHelpString(self) -> str:
        """QGIS shows it as HTML, in which an assay such as <0.01 would swallow the rest."""
        return escape("\n".join(self.paragraphs()), quote=False)

    def helpUrl(self) -> str:
        return page_url(self.PAGE)

    def svgIconPath(self) -> str:
        return str(PLUGIN_FOLDER / "icons" / f"{self.ID}.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def createInstance(self) -> Tool:
        return type(self)()

    def initAlgorithm(self, config: Any = None) -> None:
        for declared in self.declare():
            if isinstance(declared, QgsProcessingParameterDefinition):
                self.addParameter(declared)
            else:
                self.addOutput(declared)
        if self.TILED:
            about = "Such as tcp://host:8786. Empty uses the address in Processing's options, or else this computer."
            self.addParameter(p.advanced(p.text(SCHEDULER, "Dask scheduler address", about)))

    def checkParameterValues(self, parameters: dict[str, Any], context: Any) -> tuple[bool, str]:
        return check_values(self, parameters, context, super().checkParameterValues)

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        return perform(self, parameters, context, feedback, self.execute)


def check_values(tool: Any, parameters: dict[str, Any], context: Any, qgis_check: Any) -> tuple[bool, str]:
    """QGIS refuses a choice given by index, and says 'not found' of a file that it finds but can't parse."""
    parameters = with_openable_tables(tool, parameters)
    inputs = Inputs(tool, dict(parameters), context)
    try:
        for definition in tool.parameterDefinitions():
            name = definition.name()
            if definition.type() == "enum" and definition.usesStaticStrings() and inputs.given(name):
                parameters[name] = inputs.choices(name) if definition.allowMultiple() else inputs.choice(name)
            for source in flattened(parameters.get(name)) if definition.type() in LAYER_TYPES else ():
                if isinstance(source, str):
                    refuse_geosoft(source)
    except InputError as error:
        return False, str(error)
    valid, message = qgis_check(parameters, context)
    return valid, f"{message}. {UNREADABLE}" if "delimitedtext:" in message else message
