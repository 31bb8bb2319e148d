"""Skill in words, tables and curves, as the reports on validation and on comparing methods share it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from ..validation.skill import CAPTURES, Skill, margin
from ..wording import listed, percent
from .method import FEW_DEPOSITS
from .page import Caution, Table

INTERVALS = (
    "AUC is the share of the area that the average deposit outranks: 0.5 is chance and 1 is perfect. Its 95 % "
    "interval comes from resampling blocks of ground, since deposits cluster."
)


def auc_text(skill: Skill) -> str:
    low, high = skill.interval()
    return f"{skill.auc:.3f}" + ("" if math.isnan(low) else f" ({low:.2f} to {high:.2f})")


def skill_table(heading: str, skills: Mapping[str, Skill], folded: str = "") -> Table:
    headings = [heading, "Deposits", "AUC (95 % interval)", "ROC AUC", *(f"In the best {best} %" for best in CAPTURES)]
    rows: list[list[Any]] = []
    for name, skill in skills.items():
        captures = [percent(skill.curve.capture(best / 100)) for best in CAPTURES]
        rows.append([name, len(skill.ranks), auc_text(skill), round(skill.roc_auc, 3), *captures])
    return Table(headings, rows, folded)


def best_of(skills: Mapping[str, Skill]) -> str:
    return max(skills, key=lambda name: skills[name].auc)


def doubts(skills: Mapping[str, Skill]) -> list[str | Caution]:
    """Whether the best can be told from the others, and from chance."""
    leader = best_of(skills)
    best, verdict = skills[leader], list[Any]()
    level = [
        f"'{name}'"
        for name, skill in skills.items()
        if name != leader and not best.auc - skill.auc > margin(best.ranks - skill.ranks, best.blocks)
    ]
    if len(skills) > 1:
        verdict.append(f"These deposits cannot tell it from {listed(level)}." if level else "Its lead is significant.")
    low, _ = best.interval()
    if math.isnan(low):
        verdict.append(Caution("The deposits lie in too few places to say how sure this is."))
    elif low <= 0.5:
        verdict.append(Caution("The interval reaches 0.5: nothing here is shown to be better than chance."))
    if len(best.ranks) < FEW_DEPOSITS:
        verdict.append(Caution(f"With fewer than {FEW_DEPOSITS} deposits, one more or less can change the verdict."))
    return verdict
