"""The learners of a comparison, by the names that its table shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from ..errors import check_choice
from ..learning.learner import Learner
from ..learning.registry import variants


def default_names() -> list[str]:
    """Those that run wherever the plugin does, so that a result never depends on what is installed."""
    return [name for name, learner in variants().items() if learner.compared_by_default]


def by_name(learners: Sequence[Learner | str] = ()) -> dict[str, Learner]:
    """None means the default set. A second learner of the same kind gets a number, as in wofe_classic_2."""
    named: dict[str, Learner] = {}
    for learner in learners or default_names():
        if isinstance(learner, str):
            check_choice(learner, list(variants()))
            learner = variants()[learner]
        if learner not in named.values():
            name = _variant_name(learner)
            twins = sum(_variant_name(other) == name for other in named.values())
            named[f"{name}_{twins + 1}" if twins else name] = learner
    return named


def with_options(learner: Learner, options: Mapping[str, Any]) -> Learner:
    """With those of the options that it has, but still the same variant."""
    free = set(learner.options()) - set(_defining(learner))
    return replace(learner, **{name: value for name, value in options.items() if name in free})


def _defining(learner: Learner) -> dict[str, Any]:
    """Its values of the fields in which its kind's variants differ."""
    forms = list(learner.variants().values())
    names = [field.name for field in fields(learner)]
    differing = [name for name in names if any(getattr(form, name) != getattr(forms[0], name) for form in forms)]
    return {name: getattr(learner, name) for name in differing}


def _variant_name(learner: Learner) -> str:
    forms = learner.variants().items()
    return next((name for name, form in forms if _defining(form) == _defining(learner)), learner.id)
