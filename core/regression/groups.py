"""Class maps taken a few at a time. The regression sums over every pair of maps, and there are far fewer of groups."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..counting.cells import Batch
from ..counting.conditions import every_combination, joint_codes, runs_of_layers
from .terms import Classed, Term

MOST_CODES = 2_000  # of all groups together, since the tables of their pairs hold half its square
GROUP_SIZES = (512, 128, 32, 1)


class ClassGroup:
    """Each of its codes stands for one class of each of its layers."""

    def __init__(self, terms: dict[int, Classed], slots: Sequence[slice]) -> None:
        self._binnings = {layer: term.binning for layer, term in terms.items()}
        self._sizes = [term.slots for term in terms.values()]
        self.size = math.prod(self._sizes)
        self.slots = np.concatenate([np.arange(slots[layer].start, slots[layer].stop) for layer in terms])
        combinations = zip(terms, every_combination(self._sizes))
        self._slots_of_codes = [slots[layer].start + classes for layer, classes in combinations]

    def codes(self, batch: Batch) -> np.ndarray:
        codes = [binning.codes(batch.layers[layer]) for layer, binning in self._binnings.items()]
        return joint_codes(codes, self._sizes).astype(np.intp)

    def spread(self, by_slot: np.ndarray) -> np.ndarray:
        """For each code, the sum of its classes' rows. `by_slot` has a row for every slot of the design."""
        return np.sum([by_slot[slots] for slots in self._slots_of_codes], axis=0)

    def gather(self, by_code: np.ndarray) -> np.ndarray:
        """For each of the group's `slots`, the sum of the rows of the codes that hold that class."""
        by_class, layers = by_code.reshape(*self._sizes, -1), range(len(self._sizes))
        return np.vstack([by_class.sum(tuple(other for other in layers if other != layer)) for layer in layers])


def group_classes(terms: Sequence[Term], slots: Sequence[slice]) -> list[ClassGroup]:
    classed = [(layer, term) for layer, term in enumerate(terms) if isinstance(term, Classed)]
    sizes = [term.slots for _, term in classed]
    for most in GROUP_SIZES:
        runs = runs_of_layers(sizes, most)
        if sum(math.prod(sizes[run]) for run in runs) <= MOST_CODES:
            break
    return [ClassGroup(dict(classed[run]), slots) for run in runs]
