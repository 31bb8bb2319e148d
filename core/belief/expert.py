"""A geologist's own beliefs, for ground with no deposits to learn from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..counting.binning import Binning, Classes, Ranges, just_below
from ..errors import InputError
from ..numbers import Interval, as_interval, as_number, as_stored
from ..wording import counted
from .classlist import ClassList
from .model import ROUNDING, LayerBeliefs


class Opinion(NamedTuple):
    ground: str  # classes or a range, as typed
    bel: float
    dis: float = 0.0


def read_opinions(cells: Sequence[Any]) -> list[Opinion]:
    """From a table's cells, row by row. An empty Bel or Dis is 0."""
    texts = ["" if cell is None else str(cell).strip() for cell in cells]
    if len(texts) % 3 and any(texts):
        raise InputError(
            f"The table of beliefs has {counted(len(texts), 'cell')}, but each row needs three: the class or range, "
            "Bel and Dis. On the command line, give a class by its code if its name holds a comma."
        )
    rows = zip(texts[::3], texts[1::3], texts[2::3])
    return [Opinion(row[0], _mass(row[0], "Bel", row[1]), _mass(row[0], "Dis", row[2])) for row in rows if any(row)]


def _mass(ground: str, kind: str, text: str) -> float:
    value = as_number(text.replace(",", ".") or "0")
    if value is None:
        raise InputError(f"{kind} for '{ground}' is '{text}', but must be a number from 0 to 1.")
    return value


def check_opinions(opinions: Sequence[Opinion]) -> None:
    if not opinions:
        raise InputError("The table of beliefs is empty. Add a row of Bel and Dis for each class or range.")
    for ground, bel, dis in opinions:
        if not ground:
            raise InputError(f"The row with Bel {bel:g} and Dis {dis:g} names no class or range.")
        for kind, mass in (("Bel", bel), ("Dis", dis)):
            if not 0 <= mass <= 1:
                raise InputError(f"{kind} for '{ground}' is {mass:g}, but must be from 0 to 1. For 60 %, write 0.6.")
        if bel + dis > 1 + ROUNDING:
            raise InputError(f"Bel {bel:g} and Dis {dis:g} for '{ground}' add up to more than 1. Lower one of them.")


def about_ranges(opinions: Sequence[Opinion]) -> bool:
    """Whether any opinion is on a range of values and not on a code or a name."""
    intervals = (as_interval(opinion.ground) for opinion in opinions)
    return any(interval is not None and interval.low < interval.high for interval in intervals)


def class_beliefs(opinions: Sequence[Opinion], classes: Classes, finder: ClassList) -> LayerBeliefs:
    return _beliefs(finder.layer, classes, opinions, [finder.find(opinion.ground) for opinion in opinions])


def range_beliefs(name: str, opinions: Sequence[Opinion], dtype: np.dtype) -> LayerBeliefs:
    """'0–500' includes both its ends, but leaves an end to a range that stops there, or that says '≥ 500'."""
    intervals = [_interval(name, opinion.ground, dtype) for opinion in opinions]
    stops = {interval.high for interval in intervals if interval.with_high}
    claimed = {
        interval.low for interval in intervals if interval.with_low and interval.high in (interval.low, math.inf)
    }
    bounds = []
    for low, high, with_low, with_high in intervals:
        if -math.inf < low < high < math.inf:
            with_low, with_high = low not in stops, high not in claimed
        below_low, below_high = just_below(np.array([low, high])).tolist()
        bounds.append((below_low if with_low else low, high if with_high else below_high))
    ranges = Ranges(np.unique([edge for pair in bounds for edge in pair if math.isfinite(edge)]))
    uppers = np.append(ranges.edges, math.inf)
    covered = [np.flatnonzero((uppers > low) & (uppers <= high)).tolist() for low, high in bounds]
    return _beliefs(name, ranges, opinions, covered)


def _interval(name: str, text: str, dtype: np.dtype) -> Interval:
    interval = as_interval(text)
    if interval is None:
        raise InputError(f"'{text}' is no range of '{name}'. Write it without units, as in 0-500, <500 or >=2000.")
    low, high = as_stored([interval.low, interval.high], dtype).tolist()
    return interval._replace(low=low, high=high)


def _beliefs(name: str, binning: Binning, opinions: Sequence[Opinion], covered: Sequence[list[int]]) -> LayerBeliefs:
    """Ground without an opinion is wholly uncertain."""
    owner = np.full(binning.size, -1)
    for index, codes in enumerate(covered):
        if (earlier := owner[codes].max(initial=-1)) >= 0:
            raise InputError(
                f"The rows '{opinions[earlier].ground}' and '{opinions[index].ground}' overlap. "
                f"Give each part of '{name}' one Bel and Dis."
            )
        owner[codes] = index
    bel, dis = np.array([*(opinion[1:] for opinion in opinions), (0, 0)], float)[owner].T
    return LayerBeliefs(name, binning, bel, dis, owner >= 0)
