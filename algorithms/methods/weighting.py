"""The parameters and table columns that weights of evidence and its modified form share."""

from __future__ import annotations

from ...core.wofe.cutoffs import CUTOFF_RULES
from ...core.wofe.fit import WEIGHTINGS, Settings
from .. import parameters as p
from ..run import Run

STATISTICS = ("w_plus", "s_w_plus", "w_minus", "s_w_minus", "contrast", "s_contrast", "studentized")
WEIGHT_COLUMNS: dict[str, type] = {
    "layer": str,
    "class": int,
    "label": str,
    "lower": float,
    "upper": float,
    "area_km2": float,
    "deposits": int,
    **dict.fromkeys((*STATISTICS, "weight", "s_weight"), float),
    "note": str,
    "kind": str,
}


def weighting_inputs() -> list[p.Parameter]:
    weighting = (
        "classic splits each measurement into a favourable pattern and the rest. graded gives it a smooth curve of "
        "weights, with no cut-off."
    )
    rule = (
        "For classic weights. youden: the share of deposits most exceeds the share of area. likelihood: the best "
        "fit. studentized: the largest C / s(C). contrast: the largest C, as in ArcSDM. capture: the least area that "
        "holds a given share of the deposits."
    )
    confidence = "Classes whose |C / s(C)| is lower are pooled, and weaker cut-offs are passed over. 0 keeps all."
    return [
        p.choice("WEIGHTING", "Weighting", weighting, WEIGHTINGS),
        p.advanced(p.choice("CUTOFF_RULE", "Cut-off rule", rule, CUTOFF_RULES)),
        p.advanced(p.number("CAPTURE_SHARE", "Deposits to capture (%)", "For the capture rule.", 75, 1, 100)),
        p.advanced(p.number("MIN_CONFIDENCE", "Minimum studentized contrast", confidence, 0, 0)),
    ]


def read_settings(run: Run) -> Settings:
    rule, share = run.choice("CUTOFF_RULE"), run.number("CAPTURE_SHARE") / 100
    return Settings(run.choice("WEIGHTING"), rule, run.number("MIN_CONFIDENCE"), share)
