"""What the tools that hide camps share: the options of their folds, and the figures of a held-out test."""

from __future__ import annotations

from typing import Any

from ...core.validation.camps import FOLDS, MOST_FOLDS, SHIFTS
from ...core.validation.skill import Skill
from ...core.validation.trial import SCHEMES
from .. import parameters as p
from ..run import Run


def seed() -> p.Parameter:
    return p.advanced(p.integer("SEED", "Random seed", "The same seed gives the same draw, another seed another.", 1))


def folding_inputs() -> list[p.Parameter]:
    permissive = (
        "Polygons or a raster of the ground that could hold a deposit at all, such as a greenstone belt. Skill is "
        "also measured within it alone. Empty takes the ground around the known deposits."
    )
    scheme = "blocks hides whole camps. leave_one_out hides single deposits, and flatters where they cluster."
    shifts = "How many times the squares are laid anew. More steady the result, and take longer."
    parameters = [
        p.area("PERMISSIVE_AREA", "Permissive ground", permissive),
        p.choice("SCHEME", "Cross-validation", scheme, SCHEMES),
        p.integer("FOLDS", "Folds", "Into how many parts the squares of ground are dealt.", FOLDS, 2, MOST_FOLDS),
        p.integer("SHIFTS", "Shifts", shifts, SHIFTS, 1, 20),
        seed(),
    ]
    return [p.advanced(parameter) for parameter in parameters]


def read_folding(run: Run) -> dict[str, Any]:
    return {
        "permissive_area": run.area("PERMISSIVE_AREA"),
        "scheme": run.choice("SCHEME"),
        "folds": run.integer("FOLDS"),
        "shifts": run.integer("SHIFTS"),
        "seed": run.integer("SEED"),
    }


def skill_outputs(whose: str) -> list[Any]:
    return [
        p.number_output("SEARCH_AREA", f"The share of the ground in which {whose} finds half the hidden deposits"),
        p.number_output("TEST_AUC", "Its AUC on hidden camps, or nothing where there are too few"),
        p.number_output("PERMISSIVE_AUC", "That AUC within the permissive ground"),
    ]


def skill_numbers(skill: Skill | None) -> dict[str, float | None]:
    if skill is None:
        return dict.fromkeys(("SEARCH_AREA", "TEST_AUC", "PERMISSIVE_AUC"))
    return {"SEARCH_AREA": skill.search_area, "TEST_AUC": skill.auc, "PERMISSIVE_AUC": skill.permissive_auc}
