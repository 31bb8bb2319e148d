"""A map together with whatever is known of its making."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ...errors import InputError
from ...learning.model import Model
from ...learning.modelfile import model_to_json
from ...raster.band import Band
from ...raster.job import Job
from ...raster.matching import parse_mapping
from ...raster.overview import ground_of
from ...raster.shapes import Points
from ...raster.survey import Survey
from ..methods.applymodel import as_model
from ..methods.mapping import ProspectivityMap
from ..origin import Fitting, Origin, find_origin
from ..rasters import FilePath, Rasters, as_band, as_bands
from ..vectors import Deposits, as_deposits
from .explainers import Explainer, ModelExplainer, explainer_of, recorded_evidence
from .scores import Census, Scores, take_census

GIVE_BOTH = "Give both the model file and its evidence (MODEL, CATEGORICAL and CONTINUOUS), or make the map again."


class KnownMap(NamedTuple):
    scores: Scores
    census: Census
    explainer: Explainer | None = None
    fitting: Fitting | None = None
    survey: Survey | None = None  # of its training, if that is still at hand
    unexplained: str = ""  # why there is no explainer

    def deposits(self, job: Job, given: Deposits | None, name_field: str = "") -> Points | None:
        """Those given, or else those that the map was made with."""
        if given is not None:
            return as_deposits(job, given, name_field=name_field)
        return None if self.fitting is None else self.fitting.deposits


def open_map(
    job: Job,
    source: Rasters,
    band: int = 1,
    low_is_good: bool = False,
    model: Model | FilePath | None = None,
    evidence: Rasters = (),
    mapping: Mapping[str, str] | str = "",
) -> KnownMap:
    """A model or evidence that is given must give the map. If what the map itself records does not, it is left out."""
    raster, bands = as_band(job, source, band), as_bands(job, evidence)
    given = None if model is None else as_model(job, model)
    scores = Scores.of(job, raster, low_is_good)
    known = KnownMap(scores, take_census(job, scores))
    if given is not None or bands:
        explainer, fitting = _as_given(job, raster, given, bands, mapping)
        try:
            explainer.at(job, *known.census.spots)
        except InputError as error:
            raise InputError(f"{error} Give those that it was made with, or none.") from None
        return known._replace(explainer=explainer, fitting=fitting)

    if isinstance(source, ProspectivityMap):
        ground = ground_of(job, source.stack) if source.survey is None else source.survey.ground
        explainer = ModelExplainer(raster, source.model, source.stack, ground)
        return known._replace(explainer=explainer, fitting=source.fitting, survey=source.survey)
    try:
        origin = find_origin(job, raster)
        if origin is None:
            return known._replace(unexplained=f"'{raster.name}' does not record how it was made.")
        recorded = explainer_of(job, raster, origin)
        recorded.at(job, *known.census.spots)
    except InputError as error:
        job.warn(no_reasons(str(error)))
        return known._replace(unexplained=str(error))
    return known._replace(explainer=recorded, fitting=origin.known_deposits())


def no_reasons(cause: str) -> str:
    return f"No reasons can be given. {cause} {GIVE_BOTH}"


def _as_given(
    job: Job, raster: Band, model: Model | None, bands: list[Band], mapping: Mapping[str, str] | str
) -> tuple[ModelExplainer, Fitting | None]:
    """Whichever of the model and the evidence is not given comes from the map."""
    origin = Origin()
    with suppress(InputError):
        origin = find_origin(job, raster, with_evidence=not bands) or origin
    model, lacking = model or origin.model, dict[str, str]()
    if not bands:
        bands, lacking = recorded_evidence(origin)
    if model is None or not bands:
        raise InputError(f"The model and evidence of '{raster.name}' cannot be found from the map. {GIVE_BOTH}")
    mapping = parse_mapping(mapping, model.names) if isinstance(mapping, str) else mapping
    is_recorded = origin.model is not None and model_to_json(origin.model) == model_to_json(model)
    return ModelExplainer.of(job, raster, model, bands, {**lacking, **mapping}), origin.fitting if is_recorded else None
