"""Merging classes: which to merge, and what to call the result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..counting.binning import Classes, Ranges
from ..errors import InputError
from .classlist import Group
from .estimate import barren_between


class Merged(NamedTuple):
    codes: list[int]  # the new code of each old class
    names: dict[int, str]
    ranges: Ranges | None  # while the classes are still ranges


def propose_groups(present: np.ndarray, deposits: np.ndarray) -> list[Group]:
    """Runs of neighbouring ranges in which barren and fertile ones no longer alternate. None if they never did.

    The range with the most deposits stays as it is. Working towards it from each end, the barren ranges at the end
    become one, every other barren range joins the fertile one before it, and neighbours with one deposit each pair up.
    This gives table 5 of Carranza et al. (2008) from their table 4.
    """
    if not barren_between(present, deposits).any():
        return []
    peak = int(np.argmax(deposits))
    sides = range(peak), range(len(deposits) - 1, peak, -1)
    return sorted(Group(sorted(run)) for side in sides for run in _runs(side, deposits) if len(run) > 1)


def _runs(side: range, deposits: np.ndarray) -> list[list[int]]:
    runs: list[list[int]] = []
    for index in side:
        if runs and (not deposits[index] or deposits[index] == deposits[runs[-1]].sum() == 1):
            runs[-1].append(index)
        else:
            runs.append([index])
    return runs


def merge(classes: Classes, groups: Sequence[Group], ranges: Ranges | None = None, ordered: bool = False) -> Merged:
    """A group takes its lowest code. Ranges that stay unbroken are numbered again from 1 and named by their ends."""
    labels, old_codes = classes.labels(), [row["class"] for row in classes.describe()]
    uses = Counter(index for group in groups for index in group.members)
    if twice := [index for index, count in uses.items() if count > 1]:
        raise InputError(f"The class '{labels[twice[0]]}' is in two groups. Leave it in one.")
    everything = sorted([*groups, *(Group([index]) for index in range(classes.size) if index not in uses)])
    codes = [old_codes[group.members[0]] for group in everything]
    names = [_joined([labels[index] for index in group.members], ordered and _unbroken(group)) for group in everything]
    if ranges is not None and all(map(_unbroken, everything)):
        ranges = Ranges([ranges.edges[old_codes[group.members[-1]] - 1] for group in everything[:-1]])
        codes = list(range(1, ranges.size + 1))
        names = [new if len(group.members) > 1 else old for group, old, new in zip(everything, names, ranges.labels())]
    else:
        ranges = None
    names = [group.title or name for group, name in zip(everything, names)]
    if clashes := [group.title for group in groups if names.count(group.title) > 1]:
        raise InputError(f"Two classes would be called '{clashes[0]}'. Put them in one group, or choose another name.")
    new_codes = {index: code for group, code in zip(everything, codes) for index in group.members}
    return Merged([new_codes[index] for index in range(classes.size)], dict(zip(codes, names)), ranges)


def _unbroken(group: Group) -> bool:
    return group.members[-1] - group.members[0] == len(group.members) - 1


def _joined(labels: list[str], is_run: bool) -> str:
    return f"{labels[0]} to {labels[-1]}" if is_run and len(labels) > 2 else " + ".join(dict.fromkeys(labels))
