"""What the tools that make belief maps share."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.belief.masses import OPERATORS, RESULTS
from ...core.raster.beliefmaps import belief_output
from ...core.raster.prediction import Results
from ...core.raster.writing import RasterOutput
from .. import parameters as p
from ..run import Run


def operator_input() -> p.Parameter:
    about = (
        "OR: any one piece of evidence is enough. AND: all must agree, which filters out false anomalies, but gives "
        "no belief at all wherever one of them is barren or missing."
    )
    return p.choice("OPERATOR", "Combine with", about, OPERATORS)


def map_output() -> p.Parameter:
    about = "Four bands: belief (Bel), disbelief (Dis), uncertainty (Unc) and plausibility (Pls). Bel ranks the ground."
    return p.raster_output("OUTPUT", "Belief map", about)


def map_name(run: Run, parts: Sequence[str], operator: str) -> str:
    """NAME, or else one such as '(Lithology OR Faults) AND Alteration'."""
    parts = sorted(parts) if operator == "OR" else parts
    bracketed = [f"({part})" if len(parts) > 1 and (" OR " in part or " AND " in part) else part for part in parts]
    return run.text("NAME") or f" {operator} ".join(bracketed)


def belief_rasters(
    run: Run, name: str = "Belief", missing_km2: float | None = None
) -> dict[str, tuple[Results, RasterOutput]]:
    """OUTPUT as `write_maps` takes it. `name` is what later tools call the map."""
    return {"OUTPUT": (RESULTS, belief_output(run.path("OUTPUT"), name, run.bands_read, missing_km2))}
