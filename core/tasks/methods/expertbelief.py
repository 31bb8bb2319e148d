"""A belief map from a geologist's opinions on one raster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...belief.expert import Opinion, about_ranges, check_opinions, class_beliefs, range_beliefs, read_opinions
from ...belief.masses import RESULTS
from ...belief.model import BeliefModel, LayerBeliefs
from ...counting.cells import Cells
from ...errors import InputError
from ...raster.areas import Area
from ...raster.band import Band
from ...raster.job import Job, working
from ...raster.prediction import map_output, predict
from ...raster.stack import build_stack
from ...raster.survey import Survey, survey_stack
from ...raster.writing import Written
from ...wording import listed, number
from ..origin import Origin, mark, record_origin
from ..rasters import FilePath, Raster, as_band, destination
from ..treat.classmap import read_classes, stored_type
from ..vectors import AreaSource, as_area


def expert_belief(
    raster: Raster,
    beliefs: Sequence[Any],
    output: FilePath | None = None,
    *,
    study_area: AreaSource | None = None,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """A belief map from judgement, where there are no deposits to learn from.

    beliefs: rows of a class or range, Bel and Dis, such as [('granite', 0.6, 0.1)] or [('0-500', 0.7, 0)]. Classes go
        by name or code, and ranges are in the raster's own units. Other ground is wholly uncertain.
    """
    opinions = read_opinions([cell for row in beliefs for cell in (row if isinstance(row, (list, tuple)) else [row])])
    check_opinions(opinions)
    with working(job, steps=2) as job:
        band = as_band(job, raster)
        read = _on_ranges if not band.class_names and about_ranges(opinions) else _on_classes
        survey, layer = read(job, band, opinions, as_area(job, study_area))
        model = BeliefModel([replace(layer, name=band.name)], "OR", survey.unit_km2)
        path = destination(output, "belief")
        belief_map = map_output(path, BeliefModel, name or band.name, [band], **mark(path))
        record_origin(job, path, Origin(model, {band.name: band}))
        return predict(job, survey.stack, model, {RESULTS: belief_map}).rasters[RESULTS]


def _on_classes(job: Job, band: Band, opinions: Sequence[Opinion], area: Area | None) -> tuple[Survey, LayerBeliefs]:
    source = read_classes(job, band, study_area=area)
    beliefs = class_beliefs(opinions, source.classes, source.finder())
    labels = source.classes.labels()
    if unlisted := [labels[index] for index in np.flatnonzero(source.present & ~beliefs.seen)]:
        job.info(f"Not in the table, and so wholly uncertain: {listed(unlisted)}.")
    return source.survey, beliefs


def _on_ranges(job: Job, band: Band, opinions: Sequence[Opinion], area: Area | None) -> tuple[Survey, LayerBeliefs]:
    beliefs = range_beliefs(band.name, opinions, stored_type(band))
    survey = survey_stack(job, build_stack(job, continuous=[band], study_area=area))
    low, high = survey.layers[0].low, survey.layers[0].high
    first, last = beliefs.binning.codes(Cells(np.array([low, high]))).tolist()
    listed_here = beliefs.seen[first : last + 1]
    extent = f"'{band.name}' runs from {number(low)} to {number(high)}"
    if not listed_here.any():
        raise InputError(f"{extent}, outside every range in the table. Check their unit.")
    job.info(f"{extent}." + " Values outside the table's ranges are wholly uncertain." * (not listed_here.all()))
    return survey, beliefs
