"""A belief map from a geologist's opinions on one raster."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...belief.expert import Opinion, about_ranges, check_opinions, class_beliefs, range_beliefs
from ...belief.masses import RESULTS
from ...belief.model import BeliefModel, LayerBeliefs
from ...counting.cells import Cells
from ...errors import InputError
from ...raster.areas import Area
from ...raster.band import Band
from ...raster.beliefmaps import belief_output
from ...raster.job import Job
from ...raster.prediction import predict
from ...raster.stack import build_stack
from ...raster.survey import Survey, survey_stack
from ...raster.writing import Written
from ...wording import listed, number
from ..treat.classmap import read_classes, stored_type


def expert_belief(
    job: Job, band: Band, opinions: Sequence[Opinion], path: str | Path, name: str, study_area: Area | None = None
) -> Written:
    """Opinions are on classes, by name or code, or on ranges of a raster that has no class names."""
    check_opinions(opinions)
    job.expect(2)
    on_ranges = not band.class_names and about_ranges(opinions)
    survey, beliefs = (_on_ranges if on_ranges else _on_classes)(job, band, opinions, study_area)
    model = BeliefModel([beliefs], "OR", survey.unit_km2)
    return predict(job, survey, model, {RESULTS: belief_output(path, name, [band])}).rasters[RESULTS]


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
