"""The one list of learners. A package of `core` joins it by registering one in its learner.py."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TypeVar

from .learner import Learner

LearnerType = TypeVar("LearnerType", bound=type[Learner])

_registered: dict[str, type[Learner]] = {}


def register(learner: LearnerType) -> LearnerType:
    """A class decorator."""
    _registered[learner.id] = learner
    return learner


def learners() -> dict[str, type[Learner]]:
    """By id."""
    _import_built_in()
    return dict(sorted(_registered.items()))


def variants() -> dict[str, Learner]:
    """Every learner in each form that can be compared, by name."""
    return {name: variant for learner in learners().values() for name, variant in learner.variants().items()}


@cache
def _import_built_in() -> None:
    core = __name__.rsplit(".", 2)[0]
    for path in Path(__file__).parent.parent.glob("*/learner.py"):
        __import__(f"{core}.{path.parent.name}.learner")
