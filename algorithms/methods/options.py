"""A learner's options as a dialog's parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from ...core.learning.learner import Learner
from .. import parameters as p
from ..run import Run


def option_inputs(learner: type[Learner]) -> Iterator[p.Parameter]:
    kinds = _kinds(learner)
    for name, option in learner.options().items():
        described, default = (name.upper(), option.label, option.about), getattr(learner, name)
        low, high = max(option.low, -p.LARGEST), min(option.high, p.LARGEST)
        if kinds[name] == "str":
            parameter = p.choice(*described, option.choices, default)
        elif kinds[name] == "bool":
            parameter = p.switch(*described, default)
        elif kinds[name] == "int":
            parameter = p.integer(*described, default, int(max(low, 0)), int(min(high, 2**31 - 1)))
        else:
            parameter = p.number(*described, default, low, high)
        yield p.advanced(parameter) if option.advanced else parameter


def read_options(run: Run, learner: type[Learner]) -> dict[str, Any]:
    """Those that the tool has and that are not left empty."""
    readers = {"str": run.choice, "bool": run.switch, "int": run.integer, "float": run.number}
    kinds = _kinds(learner)
    given = [
        name for name in learner.options() if run.tool.parameterDefinition(name.upper()) and run.given(name.upper())
    ]
    return {name: readers[kinds[name]](name.upper()) for name in given}


def _kinds(learner: type[Learner]) -> dict[str, str]:
    """Each field's annotation, with 'int | None' as 'int'."""
    return {field.name: str(field.type).split()[0] for field in fields(learner)}
