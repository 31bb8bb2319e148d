"""One run of a tool: its inputs, its job on the engine, its outputs and its report."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, Callable

from qgis.core import QgsApplication, QgsProcessingException, QgsSettings

from ..core.errors import Cancelled, InputError, MissingLibrary
from ..core.raster.cluster import connect
from ..core.raster.job import Feedback, Job, available_cores
from ..core.report.page import Report
from .delimited import with_openable_tables
from .layers import file_of
from .outputs import Outputs
from .repeat import how_to_repeat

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
            page = build().html(self.job, *how_to_repeat(self, SCHEDULER))
        except MissingLibrary as error:
            self.job.warn(f"No report was written. {error}")
        else:
            self.staged("REPORT").write_text(page, encoding="utf-8")

    def input_sources(self) -> Iterator[str]:
        for layer in self.every_layer():
            yield layer.source() if layer.providerType() in ("ogr", "gdal") else file_of(layer)
        for definition in self.tool.parameterDefinitions():
            if definition.type() == "file":
                yield self.text(definition.name())
        if project := self.context.project():
            yield project.fileName()

    def scheduler(self) -> str:
        if self.tool.parameterDefinition(SCHEDULER) is None:
            return ""
        return self.text(SCHEDULER) or str(QgsSettings().value(f"Processing/Configuration/{SCHEDULER_SETTING}") or "")


def perform(
    tool: Any, parameters: dict[str, Any], context: Any, feedback: Any, execute: Callable[[Run], dict[str, Any]]
) -> dict[str, Any]:
    """Every tool and ready model runs through here: destinations are checked first, and results delivered together."""
    run = Run(tool, with_openable_tables(tool, parameters), context)
    try:
        with ExitStack() as resources:
            inputs, limit = list(run.input_sources()), QgsApplication.maxThreads()
            address = run.scheduler().strip()
            executor, workers = resources.enter_context(connect(address)) if address else (None, None)
            threads = min(available_cores(), limit) if limit > 0 else None
            run.job = resources.enter_context(Job(_Feedback(feedback), threads, executor, workers))
            resources.callback(run.job.scratch.close)
            run.job.files.protect(inputs)
            run.reserve_outputs()
            numbers = execute(run)
        return run.results(numbers)
    except InputError as error:
        message = str(error)
    except Cancelled:
        message = "Cancelled. No file was written or changed."
    except OSError as error:
        message = f"Cannot read or write a file: {error}."
    # Raised out here, so that it keeps no hold on the run's frames and the files that they have open.
    raise QgsProcessingException(message)
