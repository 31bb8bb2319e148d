"""The interface of every method: a `Learner` is what was asked, and a `Fit` what was learned."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

from ..counting.conditions import Conditions
from ..errors import InputError, check_choice
from .ground import Ground
from .model import Model
from .training import Training


class Option(NamedTuple):
    """How a learner's field is checked, and how dialogs show it. Its parameter is its name in capitals."""

    label: str
    about: str
    choices: Sequence[str] = ()  # their order is contract
    low: float = -math.inf
    high: float = math.inf
    advanced: bool = False

    def with_default(self, default: Any) -> Any:
        return field(default=default, metadata={"option": self})


@dataclass(frozen=True)
class Learner(ABC):
    """One method's options. Register a subclass, and every tool and report can use it."""

    id: ClassVar[str]
    title: ClassVar[str]
    model_type: ClassVar[type[Model]]
    report: ClassVar[str] = ""  # a module of core/report whose `add_sections` explains the fit; else its table does
    figures: ClassVar[Mapping[str, str]] = {}  # labels of the numbers in its fits' `Review`
    takes_deposit_weights: ClassVar[bool] = False
    compared_by_default: ClassVar[bool] = True  # not if it needs a library that QGIS may lack
    recommended: ClassVar[bool] = False  # whether it usually wins, so that a consensus takes none that tests worse
    most_classes_to_refit: ClassVar[float] = math.inf  # over all layers; beyond it, a comparison leaves it out
    passes: ClassVar[int] = 1  # about how many a fit makes, for the progress bar

    def __post_init__(self) -> None:
        for name, option in self.options().items():
            value = getattr(self, name)
            if option.choices:
                check_choice(value, option.choices)
            elif isinstance(value, (int, float)) and not option.low <= value <= option.high:
                raise InputError(f"{option.label} is {value:g}, but must be from {option.low:g} to {option.high:g}.")

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {each.name: each.metadata["option"] for each in fields(cls) if "option" in each.metadata}

    @classmethod
    def variants(cls) -> dict[str, Learner]:
        """The forms that a comparison can choose among, by the names that its table shows."""
        return {cls.id: cls()}

    def describe(self) -> str:
        return self.title

    def prepare(self, ground: Ground) -> None:  # noqa: B027 (most methods need nothing)
        """Make any passes over the ground now, so that later fits on a sample need none."""

    @abstractmethod
    def fit(self, training: Training) -> Fit: ...


class Review(NamedTuple):
    """What a fit makes of its own finished map."""

    figures: Mapping[str, float | None] = {}
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


class Fit(ABC):
    """What a method learned, for people to read."""

    columns: ClassVar[Mapping[str, type]]  # of its table: str, int or float
    model: Model

    @abstractmethod
    def table(self) -> list[dict[str, Any]]: ...

    def warnings(self) -> list[str]:
        return []

    def tested_auc(self) -> float | None:
        """The AUC on deposits that the fit hid from itself, if it did."""
        return None

    def map_metadata(self) -> dict[str, Any]:
        """What later tools need to know of the map, and can't tell from its cells."""
        return {}

    def review(self, training: Training, expected: float, conditions: Conditions | None) -> Review:
        """`expected` is the map's sum over the training area, and `conditions` are given where they cost nothing."""
        return Review()
