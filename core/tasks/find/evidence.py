"""Raw layers as one raster that holds a study's whole evidence, each band with its name, kind, classes and unit."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...learning.learner import Learner
from ...raster.areas import Area
from ...raster.band import Band
from ...raster.costly import tiles_at_cost
from ...raster.evidence import named_evidence
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.shapes import Points, Shapes
from ...raster.stack import Stack, build_stack
from ...raster.writing import RasterOutput, Written, write_tiles
from ...validation.trial import Trial
from ...wording import listed, percent
from ..study import Study
from .derive import Behind, Derived, RawLayer, Workshop
from .ground import choose_ground

DERIVING = 0.3  # of the progress bar
WORTH_IT = 0.9  # of the search area: extra layers must save more ground than chance might
CELLS_TO_CHOOSE = 10_000
EXACT_IN_FLOAT32 = 1 << 24


class Account(NamedTuple):
    """What was made of one raw layer."""

    source: str
    layers: Sequence[str]
    remarks: Sequence[str]

    def made(self) -> str:
        """The layers in words, without the source's name before each."""
        names = [name.removeprefix(f"{self.source}, ").removeprefix(f"{self.source}: ") for name in self.layers]
        return listed([name.replace(", ", " ") for name in names], 70)


class EvidenceStack(NamedTuple):
    raster: Written
    polygons: Shapes | None  # of the study area, if it has any
    accounts: Sequence[Account]
    choices: Sequence[str]  # a sentence for each

    def __fspath__(self) -> str:
        return self.raster.path


def stack_evidence(
    job: Job,
    categorical: Sequence[Band],
    continuous: Sequence[Band],
    vectors: Sequence[RawLayer],
    deposits: Points,
    areas: tuple[Area | None, Area | None],
    cell_size: float | None,
    learner: Learner,
    path: str,
) -> EvidenceStack:
    """`areas` are the study area and the training area."""
    if not (categorical or continuous or vectors):
        raise InputError("There is no evidence. Choose at least one vector layer or raster.")
    named = named_evidence(job, categorical, continuous) if categorical or continuous else []
    rasters = [replace(band, name=name).taken_as(_kind(is_classes)) for name, band, is_classes in named]
    with tempfile.TemporaryDirectory(prefix="prospectivity-") as folder, Job(Behind(job), job.threads) as side:
        shapes = [layer.shapes for layer in vectors]
        ground = choose_ground(side, rasters, shapes, deposits, areas[0], cell_size, Path(folder) / "grid.tif")
        workshop = Workshop(side, ground.grid, deposits, Path(folder))
        steps = [partial(workshop.add_raster, band) for band in rasters]
        steps += [partial(workshop.add_vector, layer) for layer in sorted(vectors, key=lambda each: each.shapes.name)]
        for done, step in enumerate(steps, 1):
            step()
            job.feedback.progress(DERIVING * done / len(steps))
        job.progress.done = DERIVING
        if not workshop.made:
            reasons = " ".join(f"'{name}': {' '.join(remarks)}" for name, remarks in workshop.remarks.items())
            raise InputError(f"No evidence could be made. {reasons}")

        kept, verdicts = _with_helpful_extras(side, workshop, areas[1], learner)
        stack = build_stack(side, [], [each.band for each in kept], ground.grid, keep_tiles=False)
        raster = _write_stack(job, stack, path)

    accounts = []
    for source in dict.fromkeys([*(band.name for band in rasters), *workshop.remarks]):
        layers = [each.band.name for each in kept if each.source == source]
        accounts.append(Account(source, layers, workshop.remarks.get(source, [])))
        if not layers and (ground.polygons is None or source != ground.polygons.name):
            job.warn(f"'{source}' was not used. {' '.join(accounts[-1].remarks)}")
        elif layers and layers != [source]:
            job.info(" ".join([f"From '{source}': {accounts[-1].made()}.", *accounts[-1].remarks]))
    for sentence in (ground.how, *verdicts):
        job.info(sentence)
    return EvidenceStack(raster, ground.polygons, accounts, [ground.how, *verdicts])


def _kind(is_classes: bool) -> str:
    return "categorical" if is_classes else "continuous"


def _with_helpful_extras(
    job: Job, workshop: Workshop, training_area: Area | None, learner: Learner
) -> tuple[list[Derived], list[str]]:
    """Each kind of extra is tried in turn, on other folds than those of the final test."""
    kept = [each for each in workshop.made if not each.extra]
    extras = list(dict.fromkeys(each.extra for each in workshop.made if each.extra))
    if not extras:
        return kept, []
    bands = [each.band for each in workshop.made]
    study = Study([], bands, deposits=workshop.deposits, study_area=workshop.grid, training_area=training_area, job=job)
    trial = Trial(study.training, shifts=2, seed=2, most_cells=CELLS_TO_CHOOSE)

    def skill(layers: Sequence[Derived]) -> Any:
        sources = {each.band.source for each in layers}
        chosen = [index for index, layer in enumerate(study.stack.layers) if layer.band.source in sources]
        return trial.test(learner, partial(job.map, local=True), chosen).skill

    best, verdicts = skill(kept), []
    if best is None:
        return kept, [f"There are too few camps to tell whether {listed(extras)} help, so they were left out."]
    for extra in extras:
        more = kept + [each for each in workshop.made if each.extra == extra]
        tried = skill(more)
        helps = tried.search_area <= WORTH_IT * best.search_area and tried.auc >= best.auc
        verdicts.append(
            f"{extra.capitalize()} were {'kept' if helps else 'tried and left out'}: with them the search area was "
            f"{percent(tried.search_area, 2)} (AUC {tried.auc:.2f}), and without {percent(best.search_area, 2)} "
            f"({best.auc:.2f})."
        )
        if helps:
            kept, best = more, tried
    return kept, verdicts


def _write_stack(job: Job, stack: Stack, path: str) -> Written:
    described = []
    for layer in stack.layers:
        names = {str(code): name for code, name in layer.band.class_names.items()}
        described.append({**layer.band.metadata, "unit": layer.band.unit, "class_names": names})
    long_codes = any(abs(code) > EXACT_IN_FLOAT32 for layer in stack.layers for code in layer.band.class_names)
    dtype = np.float64 if long_codes else np.float32
    output = RasterOutput(path, stack.names, dtype, metadata={"name": "Evidence"}, band_metadata=described)
    tiles = tiles_at_cost(job, stack.grid, stack.sources, 8 * len(stack.layers))
    return write_tiles(job, stack.grid, output, partial(_bands, stack, dtype), tiles)


def _bands(stack: Stack, dtype: Any, window: Window) -> np.ndarray:
    values = np.array([layer.reader.read(window).floats(dtype) for layer in stack.layers])
    values[:, stack.outside(window)] = np.nan
    return values
