"""A shipped .model3 model, which has a title and a manual page and treats the user's files as the tools do."""

from __future__ import annotations

import shutil
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingModelAlgorithm

from ..core.raster.band import open_bands
from ..core.raster.geopackage import stored_styles
from ..core.raster.sidecars import STYLE
from ..core.raster.vectors import read_features
from ..core.tasks import origin
from .destinations import TEMPORARY, draft_path
from .manual import page_url
from .run import Run, perform
from .tool import check_values


class ReadyModel(QgsProcessingModelAlgorithm):
    def displayName(self) -> str:
        """A model's own name is its id."""
        return self.helpContent().get("TITLE", self.name())

    def page(self) -> str:
        return self.helpContent().get("PAGE", "index")

    def helpUrl(self) -> str:
        return page_url(self.page())

    def createInstance(self) -> ReadyModel:
        """QGIS's own copy would be a plain model."""
        copy = ReadyModel()
        copy.loadVariant(self.toVariant())
        copy.setProvider(self.provider())
        copy.setSourceFilePath(self.sourceFilePath())
        return copy

    def checkParameterValues(self, parameters: dict[str, Any], context: Any) -> tuple[bool, str]:
        return check_values(self, parameters, context, super().checkParameterValues)

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        return perform(self, parameters, context, feedback, partial(self._run_steps, feedback))

    def _run_steps(self, feedback: Any, run: Run) -> dict[str, Any]:
        """The steps write drafts, so that a failure of a later one leaves the user's files as they were."""
        drafts = {
            name: draft_path(destination)
            for name, destination in run.destinations.items()
            if destination.given != TEMPORARY and not destination.in_memory
        }
        parameters = {**run.parameters, **{name: str(path) for name, path in drafts.items()}}
        try:
            results = super().processAlgorithm(parameters, run.context, feedback)
        finally:
            run.job.check()  # QGIS reports a cancel as success, or as a step's failure
        for name, draft in drafts.items():
            results.pop(name, None)
            if draft.exists():  # a step may be turned off
                _deliver(run, name, draft)
        return results


def _deliver(run: Run, name: str, draft: Path) -> None:
    kind, style = run.destinations[name].kind, draft.with_suffix(STYLE)
    if kind == "sink":
        run.write(name, read_features(str(draft)), stored_styles(draft).get(draft.stem, ""))
        return
    written_anew = shutil.ignore_patterns(f"*{STYLE}", f"*{origin.SUFFIX}")
    shutil.copytree(draft.parent, run.staged(name).parent, ignore=written_anew, dirs_exist_ok=True)
    if kind == "rasterDestination":
        bands = open_bands(draft)
        origin.carry_origin(run.job, bands[0], run.path(name))
        title = bands[0].name if len(bands) == 1 else bands[0].metadata.get("name", "")
        run.style_as(name, style.read_text(encoding="utf-8") if style.exists() else "", title)
