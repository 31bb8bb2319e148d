"""Prospectivity Mapping: maps of where to explore next.

    import prospectivity as pm

gives every tool's work without QGIS. help(pm.Study), help(pm.distance) and so on list parameters and units.
"""

from __future__ import annotations

from typing import Any

# By module of `core`. Each loads when first used, so that QGIS starts quickly.
_PUBLIC = {
    "errors": ["InputError"],
    "raster.job": ["Job"],
    "raster.features": ["Features"],
    "learning.learner": ["Learner", "Fit", "Option"],
    "learning.model": ["Model"],
    "learning.modelfile": ["load_model"],
    "learning.registry": ["register"],
    "wofe.learner": ["WeightsOfEvidence"],
    "regression.learner": ["LogisticRegression", "ModifiedWeights"],
    "belief.learner": ["EvidentialBelief"],
    "gaussian.learner": ["GaussianProcess"],
    "machine.learner": ["MachineLearning"],
    "consensus.learner": ["Consensus"],
    "tasks.study": ["Study"],
    "tasks.find.findtargets": ["find_targets"],
    "tasks.prepare.potentialfield": ["potential_field"],
    "tasks.prepare.importgeosoft": ["import_geosoft"],
    "tasks.prepare.studygrid": ["study_grid"],
    "tasks.prepare.distance": ["distance"],
    "tasks.prepare.rasterize": ["rasterize"],
    "tasks.prepare.linedensity": ["line_density"],
    "tasks.prepare.contacts": ["contacts"],
    "tasks.prepare.structurepoints": ["structure_points"],
    "tasks.prepare.interpolate": ["interpolate"],
    "tasks.prepare.filter": ["filter_band"],
    "tasks.prepare.bandratio": ["band_ratio"],
    "tasks.prepare.components": ["principal_components"],
    "tasks.treat.classify": ["classify"],
    "tasks.treat.regroup": ["regroup_classes"],
    "tasks.treat.buffer": ["buffer_classes"],
    "tasks.methods.applymodel": ["apply_model"],
    "tasks.methods.combinebeliefs": ["combine_beliefs"],
    "tasks.methods.expertbelief": ["expert_belief"],
    "tasks.methods.fuzzyoverlay": ["fuzzy_overlay"],
    "tasks.validate.comparison": ["compare_methods"],
    "tasks.validate.validation": ["validate"],
    "tasks.validate.splitdeposits": ["split_deposits"],
    "tasks.validate.depositpattern": ["deposit_pattern"],
    "tasks.validate.screenevidence": ["screen_evidence"],
    "tasks.validate.workflow": ["cross_validate_workflow"],
    "tasks.targets.targets": ["rank_targets"],
    "tasks.targets.places": ["explain_places"],
    "tasks.anomalies.samples": ["extreme_value"],
    "tasks.anomalies.raster": ["extreme_value_raster"],
    "tasks.anomalies.associations": ["associations"],
    "tasks.anomalies.importsamples": ["import_samples"],
    "tasks.anomalies.drillholes": ["drill_holes"],
    "tasks.anomalies.collars": ["DrillColumns"],
    "tasks.anomalies.intercepts": ["intercepts"],
    "tasks.anomalies.drillsection": ["drill_section"],
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(__import__(f"{__name__}.core.{_MODULES[name]}", fromlist=[name]), name)


def __dir__() -> list[str]:
    return __all__


def classFactory(iface: object) -> object:
    """QGIS's entry point. Imported here so that the engine works without QGIS."""
    from .plugin import Plugin

    return Plugin(iface)
