"""How often a target stays one when the map is made again without some camps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...counting.cells import Batch
from ...errors import InputError
from ...learning.model import Model
from ...raster.areas import mask_of
from ...raster.job import Job, working
from ...raster.survey import Survey, survey_stack
from ...validation.trial import HeldOut, Trial, scores_of
from ..origin import Fitting
from .explainers import ModelExplainer
from .knownmap import KnownMap
from .scores import Ranks


def refit_without_camps(job: Job, known: KnownMap) -> HeldOut | None:
    """None unless the map's learner and deposits are known."""
    fitting, explainer = known.fitting, known.explainer
    if fitting is None or fitting.learner is None or not isinstance(explainer, ModelExplainer):
        return None
    try:
        with working(job, steps=2):
            training = (known.survey or _survey_again(job, explainer, fitting)).training(job)
            held = Trial(training).test(fitting.learner, partial(job.map, local=True))
    except InputError as error:  # such as on a part that was cut from the map, and holds no deposits
        job.info(f"The targets' stability is unknown. {error}")
        return None
    if not held.models:
        job.info(f"The targets' stability is unknown. {held.maps[0].refusal if held.maps else held.folds.describe()}")
    return held


def _survey_again(job: Job, explainer: ModelExplainer, fitting: Fitting) -> Survey:
    stack, area = explainer.stack, fitting.training_area
    stack = replace(stack, training_area=None if area is None else mask_of(job, area, stack.grid))
    survey = survey_stack(job, stack, fitting.deposits, explainer.model.unit_km2, fitting.one_per_cell)
    return replace(survey, ground=explainer.ground)  # with the surroundings that it has derived


def stabilities(
    job: Job,
    refits: Sequence[Model],
    names: Sequence[str],
    ground: Batch,
    cells: Batch,
    targets: np.ndarray,
    reach: float,
) -> np.ndarray:
    """For each target, the share of the refitted maps that have some of it within their best `reach` of the ground.

    `ground` is a sample of what may be taken, and `targets` says whose each of the `cells` is.
    """

    def stays(model: Model) -> np.ndarray:
        ranks, scores = Ranks(scores_of(model, ground, names), ground.weights), scores_of(model, cells, names)
        # Ties rank at their middle, or every target would stay on a map that is flat.
        beaten_by = np.where(scores > ranks.highest, 0, (ranks.better(scores) + ranks.as_good(scores)) / 2)
        return np.bincount(targets, beaten_by <= reach) > 0

    return np.mean(list(job.map(stays, refits, local=True)), axis=0)
