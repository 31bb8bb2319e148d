"""A modeler file as a function from deposits to a map."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
)
from qgis.PyQt.QtCore import Qt

from ...core.errors import InputError
from ...core.raster.features import Features
from ...core.wording import counted, listed
from ..run import Run

VECTOR_INPUTS = ("source", "vector", "layer")
USUAL_NAMES = re.compile(r"deposit|occurrence|showing|\bmines?\b|training", re.IGNORECASE)


class _Quiet(QgsProcessingFeedback):
    """Keeps the steps' chatter from the log, and passes a cancel on to them."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.job = run.job
        self.errors: list[str] = []
        self.progressChanged.connect(self._pass_on_cancel, Qt.ConnectionType.DirectConnection)

    def _pass_on_cancel(self) -> None:
        if self.job.feedback.cancelled():
            self.cancel()

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error)


class ModelerFile:
    """`inputs` are values by the name or label of each of the model's other inputs."""

    def __init__(
        self, run: Run, source: str, inputs: Mapping[str, list[Any]], deposits_input: str, map_output: str
    ) -> None:
        self.run, self.model = run, _load(source)
        definitions = self.model.parameterDefinitions()
        self.inputs = [definition for definition in definitions if not definition.isDestination()]
        self.values: dict[str, Any] = {}
        for name, values in inputs.items():
            self.values[_find(name, self.inputs, "input").name()] = values[0] if len(values) == 1 else values

        self.deposit_inputs = self._deposit_inputs(deposits_input)
        self.map_output = self._map_output(map_output)
        for definition in self.model.destinationParameterDefinitions():
            if definition.name() == self.map_output or not _is_optional(definition):
                self.values[definition.name()] = QgsProcessing.TEMPORARY_OUTPUT
        self._check_inputs()
        self._folders: list[Path] = []

    def __call__(self, deposits: Features) -> str:
        """The map's path. The files of the run before are removed."""
        self.clean()
        temporary = Path(QgsProcessingUtils.tempFolder())
        earlier = set(temporary.iterdir())
        path = QgsProcessingUtils.generateTempFilename("deposits.gpkg")
        deposits.save(path)
        context, feedback = QgsProcessingContext(), _Quiet(self.run)
        context.copyThreadSafeSettings(self.run.context)
        values = self.values | dict.fromkeys(self.deposit_inputs, path)
        try:
            results, _ = self.model.run(values, context, feedback, {}, False)
        except QgsProcessingException as error:
            self.run.job.check()
            cause = " ".join(dict.fromkeys([*feedback.errors, str(error)]))
            raise InputError(f"The workflow failed with {counted(len(deposits), 'deposit')}. {cause}") from None
        self.run.job.check()
        made = [path, *(str(value) for step in results.get("CHILD_RESULTS", {}).values() for value in step.values())]
        self._folders = list({Path(each).parent for each in made} & (set(temporary.iterdir()) - earlier))
        if not results.get(self.map_output):
            raise InputError(f"The workflow did not make '{self.map_output}'. Check that its step is active.")
        return str(results[self.map_output])

    def clean(self) -> None:
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)  # QGIS removes, when it closes, any that Windows holds open

    def _step_inputs(self) -> Iterator[tuple[Any, str, Any]]:
        """Each active step, the name of one of its parameters, and a source of that parameter's value."""
        for step in self.model.childAlgorithms().values():
            for name, sources in step.parameterSources().items():
                yield from ((step, name, source) for source in sources if step.isActive())

    def _deposit_inputs(self, chosen: str) -> list[str]:
        """Every input through which the hidden deposits could reach the model."""
        deposits = self.run.layers("DEPOSITS")[0]
        same = {deposits.source(), deposits.id(), deposits.name(), str(self.run.value("DEPOSITS"))}
        vectors = [definition for definition in self.inputs if definition.type() in VECTOR_INPUTS]
        names = [_find(chosen, vectors, "vector input").name()] if chosen else []
        for step, parameter, source in self._step_inputs():
            fixed = str(source.staticValue() or "")
            if (fixed and parameter == "DEPOSITS") or fixed in same - {deposits.name()}:
                raise InputError(
                    f"The step '{step.description()}' always reads '{fixed}', so no deposit can be hidden from it. "
                    "In the modeler, add a vector input for the deposits and connect it there."
                )
            if parameter == "DEPOSITS" and source.parameterName():
                names.append(source.parameterName())
        names += [each.name() for each in vectors if str(self.values.get(each.name(), each.defaultValue())) in same]
        names = names or [each.name() for each in vectors if USUAL_NAMES.search(f"{each.name()} {each.description()}")]
        if not names:
            self.run.job.warn(
                "No input of the workflow takes the deposits, so its map is scored as it is. If it does learn from "
                f"them, name that input under {self.run.label('DEPOSITS_INPUT')}."
            )
        return names

    def _map_output(self, chosen: str) -> str:
        """Unless one is chosen, the only raster output that goes into no further raster."""
        rasters = [each for each in self.model.destinationParameterDefinitions() if each.type() == "rasterDestination"]
        if chosen:
            return str(_find(chosen, rasters, "raster output").name())
        if not rasters:
            raise InputError("The workflow has no raster output. In the modeler, give its map an output name.")
        used = {source.outputChildId() for step, _, source in self._step_inputs() if _makes_raster(step)}
        last = [each for each in rasters if each.metadata().get("_modelChildId") not in used] or rasters
        main = [each for each in last if each.metadata().get("_modelChildOutputName") == "OUTPUT"] or last
        if len(main) > 1:
            raise InputError(
                f"The workflow makes several maps: {_names(main)}. Name one under {self.run.label('MAP_OUTPUT')}."
            )
        self.run.job.info(f"The map to test is the workflow's {_names(main)}.")
        return str(main[0].name())

    def _check_inputs(self) -> None:
        lacking = [
            each
            for each in self.inputs
            if each.name() not in {*self.values, *self.deposit_inputs}
            and not (_is_optional(each) or each.defaultValue() is not None)
        ]
        if lacking:
            raise InputError(f"The workflow needs {_names(lacking)}. Add a row for each to {self.run.label('INPUTS')}.")
        for each in self.inputs:
            value = self.values.get(each.name())
            if value is not None and not each.checkValueIsAcceptable(value, self.run.context):
                raise InputError(
                    f"The workflow cannot take {value!r} for {_names([each])}. Check {self.run.label('INPUTS')}."
                )


def _load(source: str) -> QgsProcessingModelAlgorithm:
    model = QgsProcessingModelAlgorithm()
    if not model.fromFile(source) or not model.childAlgorithms():
        raise InputError(f"Cannot open '{source}' as a workflow. Choose a .model3 file that the modeler saved.")
    usable, reason = model.canExecute()
    if not usable:
        raise InputError(f"The workflow cannot run here. {reason}")
    return model


def _find(name: str, definitions: list[Any], kind: str) -> Any:
    for definition in definitions:
        if name.strip().lower() in (definition.name().lower(), definition.description().lower()):
            return definition
    raise InputError(f"The workflow has no {kind} '{name}'. It has {_names(definitions) or 'none'}.")


def _names(definitions: list[Any]) -> str:
    return listed([f"'{definition.description()}' ({definition.name()})" for definition in definitions], 20)


def _is_optional(definition: Any) -> bool:
    return bool(definition.flags() & QgsProcessingParameterDefinition.Flag.FlagOptional)


def _makes_raster(step: Any) -> bool:
    return any(each.type() == "rasterDestination" for each in step.algorithm().destinationParameterDefinitions())
