"""A saved model on other ground."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ...errors import InputError
from ...learning.model import Model
from ...learning.modelfile import load_model
from ...raster.job import Job, working
from ...raster.matching import parse_mapping
from ...raster.recoding import stack_for
from ...raster.survey import survey_stack
from ..origin import SUFFIX, Fitting, read_origin
from ..rasters import FilePath, Rasters, as_bands
from ..vectors import AreaSource, Deposits, as_area, as_deposits
from .mapping import ProspectivityMap, map_model


def apply_model(
    model: Model | FilePath,
    evidence: Rasters,
    output: FilePath | None = None,
    *,
    mapping: Mapping[str, str] | str = "",
    study_area: AreaSource | None = None,
    deposits: Deposits | None = None,
    one_per_cell: bool = True,
    job: Job | None = None,
    **others: FilePath | None,
) -> ProspectivityMap:
    """Map ground with a model that was fitted elsewhere.

    model: a model file, or the file ending in .origin.zip beside a fitted map.
    evidence: rasters of the same kinds as in training, in the same units. The model finds them by name.
    mapping: where names differ, the raster for each layer of the model, or 'missing' for one that was not surveyed.
    deposits: they only test the map.
    others: paths for more of the model's results, such as std='std.tif'.
    """
    with working(job, steps=1 if deposits is None else 2) as job:
        model = as_model(job, model)
        if isinstance(mapping, str):
            mapping = parse_mapping(mapping, model.names)
        area = as_area(job, study_area)
        stack = stack_for(job, model, as_bands(job, evidence), mapping, area, keep_tiles=deposits is not None)
        if deposits is None:
            return map_model(job, model, stack, output, "", others, {})
        points = as_deposits(job, deposits)
        survey = survey_stack(job, stack, points, model.unit_km2, one_per_cell)
        return map_model(job, model, survey, output, "", others, {}, fitting=Fitting(None, points))


def as_model(job: Job, model: Model | FilePath) -> Model:
    if isinstance(model, Model):
        return model
    path = os.fspath(model)
    if path.endswith(SUFFIX):
        if recorded := read_origin(job, Path(path).resolve(), with_evidence=False).model:
            return recorded
        raise InputError(f"{path} records a network of maps, and no model. Run the network again on the new ground.")
    if staged := job.files.pending(path):
        return load_model(staged)
    job.files.protect([path])
    return load_model(path)
