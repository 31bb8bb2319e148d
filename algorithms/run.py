"""One run of a tool: its inputs, its job on the engine, its outputs and its report."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Callable

from qgis.core import QgsApplication, QgsSettings

from ..core.errors import MissingLibrary
from ..core.raster.cluster import connect
from ..core.raster.job import Feedback, Job, available_cores
from ..core.report.page import Report, Table
from .inputs import LAYER_TYPES
from .layers import file_of
from .outputs import Outputs

SCHEDULER = "SCHEDULER"
SCHEDULER_SETTING = "PROSPECTIVITY_SCHEDULER"


class _Feedback(Feedback):
    def __init__(self, feedback: Any) -> None:
        self.feedback = feedback

    def info(self, text: str) -> None:
        self.feedback.pushInfo(text)

    def warn(self, text: str) -> None:
        self.feedback.pushWarning(text)

    def progress(self, share: float) -> None:
        self.feedback.setProgress(100 * share)

    def cancelled(self) -> bool:
        return self.feedback.isCanceled()


class Run(Outputs):
    def write_report(self, build: Callable[[], Report]) -> None:
        """`build` is called only if the report is wanted. The log and the parameters are added to it."""
        if not self.wants("REPORT"):
            return
        try:
            page = build().html(self.job, *self._how_to_repeat())
        except MissingLibrary as error:
            self.job.warn(f"No report was written. {error}")
        else:
            self.staged("REPORT").write_text(page, encoding="utf-8")

    def input_files(self) -> Iterator[str]:
        for definition in self.tool.parameterDefinitions():
            if definition.type() in LAYER_TYPES:
                yield from map(file_of, self.layers(definition.name()))
            elif definition.type() == "file":
                yield self.text(definition.name())

    def scheduler(self) -> str:
        if not self.tool.TILED:
            return ""
        return self.text(SCHEDULER) or str(QgsSettings().value(f"Processing/Configuration/{SCHEDULER_SETTING}") or "")

    def _how_to_repeat(self) -> tuple[Table, str]:
        rows, arguments = [], []
        for definition in self.tool.parameterDefinitions():
            name = definition.name()
            values = [] if name == SCHEDULER else self._as_text(definition)
            arguments += [f"{name}={value}" for value in values]
            if values and not definition.isDestination():
                selected = getattr(self.value(name), "selectedFeaturesOnly", False)
                rows.append(
                    [definition.description(), name, "\n".join(values) + " (selected features only)" * selected]
                )
        command = " \\\n  ".join([f"qgis_process run prospectivity:{self.tool.ID} --", *map(shlex.quote, arguments)])
        return Table(["Parameter", "Name", "Value"], rows), command

    def _as_text(self, definition: Any) -> list[str]:
        name = definition.name()
        if definition.isDestination():
            return [self._files[name]] if name in self._files else []
        if definition.type() in LAYER_TYPES:
            return [layer.publicSource() for layer in self.layers(name)]  # without passwords
        if definition.type() == "enum":
            return [self.choice(name)]
        if definition.type() == "boolean":
            return [str(self.switch(name)).lower()]
        value = self.value(name)
        if definition.type() == "matrix" and isinstance(value, list):
            return [",".join(map(str, value))] if len(value) > 1 else []
        return [] if value is None else [str(item) for item in (value if isinstance(value, list) else [value])]


@contextmanager
def start_run(tool: Any, parameters: dict[str, Any], context: Any, feedback: Any) -> Iterator[Run]:
    run = Run(tool, parameters, context)
    limit, inputs = QgsApplication.maxThreads(), list(run.input_files())
    with ExitStack() as resources:
        address = run.scheduler().strip()
        executor, workers = resources.enter_context(connect(address)) if address else (None, None)
        threads = min(available_cores(), limit) if limit > 0 else None
        run.job = resources.enter_context(Job(_Feedback(feedback), threads, executor, workers))
        run.job.files.protect(inputs)
        run.reserve_outputs()
        yield run
