"""Raw layers in, and a tested map with explained targets out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...gaussian.learner import GaussianProcess
from ...raster.job import Job, working
from ...validation.trial import HeldOut
from ..methods.mapping import ProspectivityMap
from ..rasters import FilePath, Rasters, as_bands, destination
from ..result import Result
from ..study import Study, StudyFit
from ..targets.targetlist import TargetList
from ..validate.trials import leaks
from ..vectors import AreaSource, Deposits, Table, Vector, as_area, as_deposits, as_features, as_shapes, with_points
from .derive import RawLayer
from .evidence import EvidenceStack, stack_evidence


@dataclass
class Exploration(Result):
    """It serves wherever its map's path does."""

    REPORT = "exploration"

    job: Job
    layers: Sequence[RawLayer]
    stack: EvidenceStack
    fit: StudyFit
    map: ProspectivityMap
    test: HeldOut  # on hidden camps
    targets: TargetList

    def __fspath__(self) -> str:
        return self.map.raster.path

    @property
    def test_auc(self) -> float | None:
        """None where there are too few camps to test."""
        return None if self.test.skill is None else self.test.skill.auc

    @property
    def search_area(self) -> float | None:
        """The share of the ground, best first, that held half the hidden deposits."""
        return None if self.test.skill is None else self.test.skill.search_area


def find_targets(
    deposits: Deposits,
    output: FilePath | None = None,
    *,
    features: Sequence[Table | tuple[Table, str]] = (),
    categorical: Rasters = (),
    continuous: Rasters = (),
    study_area: AreaSource | None = None,
    training_area: AreaSource | None = None,
    cell_size: float | None = None,
    unit_area: float | None = None,
    one_per_cell: bool = True,
    weight_field: str = "",
    available: Vector | None = None,
    excluded: Vector | None = None,
    stack: FilePath | None = None,
    job: Job | None = None,
    **target_options: Any,
) -> Exploration:
    """Derive the evidence, fit a Gaussian process, test it on hidden camps, and map and explain the targets.

    features: vector layers. Lines give distance and density, polygons classes and contacts, and samples grids. A pair
        (layer, field) names the field of a map's units.
    cell_size: in metres. By default the rasters' own, or else about half a million cells.
    available, excluded: polygons. Targets are found and ranked in what they leave.
    stack: a path for the evidence, as one raster that any other tool takes. By default it lies beside the map.
    target_options: more of `rank_targets`' options, such as max_area in km² or near in metres.

    The other inputs are those of `Study`.
    """
    if cell_size is not None and not cell_size > 0:
        raise InputError(f"The cell size is {cell_size:g}, but must be above 0. Leave it empty to have it chosen.")
    with working(job, steps=6) as job:
        output, learner = destination(output, "map"), GaussianProcess()
        points, layers = as_deposits(job, deposits, weight_field), _raw_layers(job, features)
        areas = as_area(job, study_area), as_area(job, training_area)
        rasters = as_bands(job, categorical), as_bands(job, continuous)
        for name, polygons in (("available", available), ("excluded", excluded)):
            target_options[name] = None if polygons is None else as_shapes(job, polygons).polygons()
        path = destination(stack or job.files.unused(f"{Path(output).with_suffix('')}_evidence.tif"), "evidence")
        evidence = stack_evidence(job, *rasters, layers, points, areas, cell_size, learner, path)

        study = Study(
            continuous=evidence.raster,
            deposits=points,
            study_area=evidence.polygons,
            training_area=areas[1],
            unit_area=unit_area,
            one_per_cell=one_per_cell,
            job=job,
        )
        for text in leaks(study):
            job.warn(text)
        fit = study.fit(learner)
        test: HeldOut = fit.fit.held_out  # type: ignore[attr-defined]
        mapped = fit.predict(output, "Prospectivity")
        targets = mapped.targets(refits=test.models, **target_options)
        targets.skill = test.skill
    return Exploration(job, layers, evidence, fit, mapped, test, targets)


def _raw_layers(job: Job, sources: Sequence[Any]) -> list[RawLayer]:
    layers, uses = [], Counter[str]()
    for source in sources:
        table, field = source if isinstance(source, tuple) else (source, "")
        features = with_points(job, as_features(job, table))
        uses[features.name] += 1
        if uses[features.name] > 1:
            raise InputError(f"Two vector layers are called '{features.name}'. Rename one, or give it only once.")
        layers.append(RawLayer(features, as_shapes(job, features), field and features.field_named(field)))
    return layers
