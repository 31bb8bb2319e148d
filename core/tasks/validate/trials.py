"""What the tasks that hide camps share: a study's folds, and testing learners in them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, Callable

import numpy as np

from ...errors import InputError
from ...learning.learner import Learner
from ...raster.areas import mask_of
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.lineage import PROPOSED
from ...validation.camps import FOLDS, SHIFTS
from ...validation.skill import SKILL_COLUMNS, Skill
from ...validation.trial import CELLS, SCHEMES, HeldOut, Trial
from ...wording import counted, listed, number
from ..study import Study
from ..vectors import AreaSource, as_area

TRAINING, TEST = "training", "test"
TOO_FEW_CAMPS = "too few camps"
HELD_OUT_COLUMNS: dict[str, type] = {"method": str, "rank": int, **SKILL_COLUMNS, "permissive_auc": float, "note": str}


def hidden_camps(
    study: Study,
    *,
    scheme: str = SCHEMES[0],
    folds: int = FOLDS,
    shifts: int = SHIFTS,
    seed: int = 1,
    permissive_area: AreaSource | None = None,
    most_cells: int = CELLS,
) -> Trial:
    """The folds in which a study's camps are hidden. The same deposits, ground and seed give the same folds.

    scheme: 'blocks' hides squares of ground. 'leave_one_out' hides single deposits, and flatters where they cluster.
    folds: into how many parts the squares are dealt, at most.
    shifts: how many times the squares are laid anew, which steadies the result.
    permissive_area: polygons or a raster of the ground that could hold a deposit at all, such as a greenstone belt.
        By default, the ground within a third of a square's side of some deposit.
    most_cells: the size of the sample that stands for the ground.
    """
    with working(study.job) as job:
        grid, area, permissive = study.stack.grid, as_area(job, permissive_area), None
        if area is not None:
            permissive = partial(read_at, job, grid, mask_of(job, area, grid).inside)
        trial = Trial(study.training, folds, shifts, seed, scheme, permissive, most_cells)
        if area is not None and not trial.permissive_share:
            raise InputError(f"The permissive ground '{area.name}' misses the training area. Check its CRS.")
        (job.info if trial.folds.each else job.warn)(trial.folds.describe())
        for text in leaks(study):
            job.warn(text)
        return trial


def leaks(study: Study) -> list[str]:
    """Cautions about evidence that has already seen the hidden deposits."""
    shaped = [f"'{layer.name}'" for layer in study.stack.layers if layer.band.metadata.get(PROPOSED)]
    if not shaped:
        return []
    return [
        f"A treatment proposed from the deposits shaped {listed(shaped)}, outside the folds. It flatters the result. "
        "Cross-validate a workflow can repeat the treatment in every fold."
    ]


def read_at(job: Job, grid: Grid, read: Callable[[Window], np.ndarray], places: np.ndarray) -> np.ndarray:
    """The values at those rows and columns, in one pass."""

    def in_tile(window: Window) -> tuple[np.ndarray, np.ndarray]:
        offsets = places - (window.row, window.column)
        here = np.flatnonzero(((offsets >= 0) & (offsets < window.shape)).all(axis=1))
        return here, read(window)[tuple(offsets[here].T)]

    indices, values = (np.concatenate(parts) for parts in zip(*job.map(in_tile, job.tiles(grid), local=True)))
    return values[np.argsort(indices)]


def affordable(job: Job, study: Study, learners: Mapping[str, Learner]) -> dict[str, Learner]:
    """Without any that would keep the others waiting for minutes. One that is alone always stays."""
    classes = sum(layer.classes.size for layer in study.training.layers if layer.classes is not None)
    quick = {name: learner for name, learner in learners.items() if classes <= learner.most_classes_to_refit}
    if not quick:
        return dict(learners)
    for name in learners:
        if name not in quick:
            job.warn(
                f"{name} is left out: the evidence has {number(classes)} classes, and it is slow to refit on more than "
                f"{learners[name].most_classes_to_refit}. Regroup the classes, or test it alone."
            )
    return quick


def held_out_tests(job: Job, trial: Trial, learners: Mapping[str, Learner]) -> dict[str, HeldOut]:
    """A learner that no fold can fit is left out, with a warning."""
    tests = {}
    with working(job, steps=len(learners)):
        for name, learner in learners.items():
            test = trial.test(learner, partial(job.map, local=True))
            if test.refusals and not test.models:
                job.warn(f"{name} is left out. {test.refusals[0]}")
                continue
            if test.refusals:
                folds = counted(len(test.refusals), "fold")
                job.warn(f"{name} could not be fitted in {folds}, where it scores as chance. {test.refusals[0]}")
            tests[name] = test
    return tests


def best_first(skills: Mapping[str, Skill | None]) -> dict[str, Skill]:
    """By search area. Empty where there are too few camps."""
    tested = [(name, skill) for name, skill in skills.items() if skill is not None]
    return dict(sorted(tested, key=lambda item: (round(item[1].search_area, 9), -round(item[1].auc, 9))))


def held_out_rows(skills: Mapping[str, Skill | None]) -> list[dict[str, Any]]:
    rows = [
        {"method": name, "set": TEST, "rank": rank, **skill.row(), "permissive_auc": skill.permissive_auc}
        for rank, (name, skill) in enumerate(best_first(skills).items(), 1)
    ]
    return rows or [{"method": name, "set": TEST, "note": TOO_FEW_CAMPS} for name in skills]
