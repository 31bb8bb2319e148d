"""Other rasters, made ready for a saved model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Cells
from ..learning.model import Model
from .align import Reader
from .areas import Area
from .band import Band
from .grid import Window
from .job import Job
from .matching import match_layers, quoted
from .stack import Evidence, Stack, build_stack


def stack_for(
    job: Job,
    model: Model,
    bands: Sequence[Band],
    mapping: Mapping[str, str] | None = None,
    study_area: Area | None = None,
    keep_tiles: bool = True,
) -> Stack:
    """A stack with the model's layers in the model's order.

    `mapping` gives, for a layer of the model, the name or the file name of the band that stands for it, or 'missing'.
    """
    matched, classes = match_layers(model.names, bands, mapping or {}), dict(zip(model.names, model.classes()))
    if spare := [band.name for band in bands if band not in matched.values()]:
        job.info(f"The model does not use {quoted(spare)}.")
    for name, band in matched.items():
        if band.name != name:
            job.info(f"'{band.name}' stands for the model's '{name}'.")
    # The model decides which are classes, whatever the rasters say.
    kinds = {name: "continuous" if known is None else "categorical" for name, known in classes.items()}
    renamed = [replace(band, name=name).taken_as(kinds[name]) for name, band in matched.items()]
    stack = build_stack(job, continuous=renamed, study_area=study_area, keep_tiles=keep_tiles)
    recoded = {layer.name: _in_model_codes(job, layer, classes[layer.name]) for layer in stack.layers}
    layers = [recoded.get(name) or Evidence(name, renamed[0], False, _Nowhere()) for name in model.names]
    return replace(stack, layers=layers)


def _in_model_codes(job: Job, layer: Evidence, known: Classes | None) -> Evidence:
    """Two maps seldom number their units alike, so classes that have names are matched by name."""
    if known is None or not layer.band.class_names or known.labels() == Classes(known.values).labels():
        return layer
    local = Classes(np.union1d(list(layer.band.class_names), known.values), layer.band.class_names)
    pairs, trained = list(zip(local.values.tolist(), local.labels())), dict(zip(known.values.tolist(), known.labels()))
    by_label = {label: code for code, label in trained.items()}
    if all(trained[code] == name if code in trained else name not in by_label for code, name in local.names.items()):
        return layer
    if not by_label.keys() & local.names.values():
        job.warn(f"No class of '{layer.name}' has a name that the model knows, so they were matched by number.")
        return layer
    job.info(f"'{layer.name}' numbers its classes otherwise than in training, so they were matched by name.")
    unused = known.values[-1] + 1 + np.arange(local.size + 1)
    codes = [
        code if trained.get(code) == label else by_label.get(label, new) for (code, label), new in zip(pairs, unused)
    ]
    names = dict(zip([*codes, unused[-1]], [*local.labels(), "unnamed classes"]))
    return layer._replace(
        band=replace(layer.band, class_names=names), reader=_Recoded(layer.reader, local, np.append(codes, unused[-1]))
    )


@dataclass(frozen=True)
class _Recoded:
    reader: Reader
    classes: Classes
    codes: np.ndarray  # for each class, and then for any other value

    @property
    def block(self) -> tuple[int, int]:
        return self.reader.block

    def read(self, window: Window) -> Cells:
        cells = self.reader.read(window)
        return Cells(self.codes.take(self.classes.codes(cells)), cells.missing)


class _Nowhere:
    block = (1, 1)

    def read(self, window: Window) -> Cells:
        return Cells(np.zeros(window.shape, np.uint8), np.ones(window.shape, bool))
