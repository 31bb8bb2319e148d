"""The report of the Cross-validate a workflow tool."""

from __future__ import annotations

from ..tasks.validate.trials import best_first
from ..tasks.validate.workflow import WORKFLOW, WorkflowTest
from ..wording import percent
from .comparison import titles_of
from .page import Report
from .skill import add_held_out, best_of, held_out_figures, held_out_verdict, lead


def describe(test: WorkflowTest) -> Report:
    titles = titles_of(test.learners) | {WORKFLOW: "The workflow"}
    skills = {titles[name]: skill for name, skill in best_first(test.held_out).items()}
    verdict = held_out_verdict(titles[WORKFLOW], test.skill, test.trial)
    if len(skills) > 1:
        best = best_of(skills)
        needed = f"In the same folds, '{best}' needs the least ground: {percent(skills[best].search_area, 2)}."
        verdict.append(" ".join([needed, *lead(skills)]))
    report = Report("Cross-validation of a workflow", verdict, held_out_figures(test.skill))
    add_held_out(report, skills, test.trial)
    return report
