"""The inputs of the tools that explain a map."""

from __future__ import annotations

from typing import Any

from ...core.raster.features import Features
from .. import parameters as p
from ..methods.study import evidence_inputs
from ..run import Run


def known_deposits() -> p.Parameter:
    deposits = p.deposits(optional=True)
    return p.helped(deposits, f"Empty means those that the map was made with. {deposits.help()}")


def map_inputs() -> list[p.Parameter]:
    """Those under Advanced, which a map of ours does not need."""
    model = "Only for a map that does not record its own model and evidence. They must give that map."
    mapping = "Where names differ, one match per line: layer of the model = name of the raster or its file."
    name = "Empty looks for a field such as 'name'. Without one, deposits go by their row."
    inputs = [
        p.field("NAME_FIELD", "Name of each deposit", name, of="DEPOSITS", optional=True),
        p.switch("LOW_IS_GOOD", "Low values are good", "As on a map of ranks with 1 for the best."),
        p.integer("BAND", "Band of the map", "Band 1 of a belief raster is Bel.", 1, 1),
        p.model_file(model, optional=True),
        *evidence_inputs(),
        p.text("MAPPING", "Matches (model's layer = raster)", mapping, lines=True),
    ]
    return [p.advanced(parameter) for parameter in inputs]


def optional_features(run: Run, name: str) -> Features | None:
    return run.features(name) if run.given(name) else None


def read_map_inputs(run: Run) -> dict[str, Any]:
    """INPUT, `known_deposits` and `map_inputs`, as a task's arguments."""
    return {
        "prospectivity": run.band("INPUT", run.integer("BAND")),
        "deposits": optional_features(run, "DEPOSITS"),
        "name_field": run.text("NAME_FIELD"),
        "low_is_good": run.switch("LOW_IS_GOOD"),
        "model": run.text("MODEL") or None,
        "evidence": run.bands("CATEGORICAL") + run.bands("CONTINUOUS"),
        "mapping": run.text("MAPPING"),
        "job": run.job,
    }
