"""Getting a map ready for questions, without holding up the window."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from qgis.core import QgsRasterLayer, QgsTask

from ...core.errors import Cancelled, InputError
from ...core.raster.band import Band
from ...core.raster.job import Feedback, Job
from ...core.tasks.origin import MARK
from ...core.tasks.targets.knownmap import open_map
from ...core.tasks.targets.places import Guide
from ..layers import name_of, wkt_of
from ..rasterlayers import bands_of
from ..vectorlayers import read_source


def readable_bands(layer: Any) -> list[Band]:
    """None for web maps and the like."""
    with suppress(InputError):
        if isinstance(layer, QgsRasterLayer) and layer.isValid():
            return bands_of(layer)
    return []


def records_origin(layer: Any) -> bool:
    return any(MARK in band.metadata for band in readable_bands(layer))


class _Stoppable(Feedback):
    stopped = False

    def warn(self, text: str) -> None:
        """The panel shows the job's warnings itself."""

    def cancelled(self) -> bool:
        return self.stopped


class Preparation(QgsTask):
    """It ends with a `guide`, or else with a `problem`. Layers are read here, since QGIS's are bound to this thread."""

    def __init__(self, layer: Any, deposits: Any, model: str, others: Sequence[Any]) -> None:
        super().__init__(f"Why here? Reading {layer.name()}")
        self.guide: Guide | None = None
        self.problem = ""
        self._feedback = _Stoppable()
        self.job = Job(self._feedback)
        self._band, self._model = bands_of(layer)[0], model or None
        self._evidence = [band for other in others for band in readable_bands(other)] if model else []
        self._deposits = None
        if deposits is not None:
            features = read_source(self.job, deposits, deposits, None, False)
            self._deposits = replace(features, name=name_of(deposits), crs=wkt_of(deposits.crs()))

    def run(self) -> bool:
        try:
            with self.job as job:
                known = open_map(job, self._band, model=self._model, evidence=self._evidence)
                self.guide = Guide(job, known, known.deposits(job, self._deposits))
        except Cancelled:
            self.problem = "Cancelled."
        except Exception as error:  # a task has nobody to raise it to
            self.problem = str(error) or repr(error)
        return True

    def cancel(self) -> None:
        self._feedback.stopped = self.guide is None
        super().cancel()
