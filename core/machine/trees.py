"""A sum of small decision trees, applied without walking them.

Each leaf is a bit. For each of a layer's codes, a table holds the leaves of every tree that the code doesn't rule
out. Combining the layers' rows with AND leaves one bit for each tree (after QuickScorer; Lucchese et al., 2015).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..supervised.encoding import Encoder
from ..supervised.model import numbers

MOST_LEAVES, MOST_TREES = 32, 1000
ALL_LEAVES = 2**MOST_LEAVES - 1
CELLS_AT_ONCE = 2048
FLOAT_FRACTION_BITS, FLOAT_EXPONENT_OF_ONE = 23, 127


class Tree(NamedTuple):
    """By node, with the root first and children after their parent. A leaf has −1 for its children."""

    feature: list[int]
    threshold: list[float]  # values up to it go left
    left: list[int]
    right: list[int]
    value: list[float]

    @classmethod
    def of(cls, fitted: Any, scale: float) -> Tree:
        """From a regression tree of scikit-learn."""
        nodes = fitted.tree_
        parts = nodes.feature, nodes.threshold, nodes.children_left, nodes.children_right, scale * nodes.value.ravel()
        return cls(*(part.tolist() for part in parts))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], features: int) -> Tree:
        size = len(stored["value"])
        feature, threshold, left, right, value = (numbers(stored[name], size) for name in cls._fields)
        splits = np.flatnonzero(left >= 0)
        children = np.sort(np.append(left[splits], right[splits]))
        branches = np.array_equal(children, np.arange(1, size)) and np.all(np.minimum(left, right)[splits] > splits)
        if not (branches and 0 < size < 2 * MOST_LEAVES and np.isin(feature[splits], range(features)).all()):
            raise ValueError(f"a tree must branch on the layers' features, to at most {MOST_LEAVES} leaves")
        feature, left, right = (part.astype(int).tolist() for part in (feature, left, right))
        return cls(feature, threshold.tolist(), left, right, value.tolist())


class TreeSum:
    def __init__(self, trees: Sequence[Tree], encoder: Encoder) -> None:
        if not 0 < len(trees) <= MOST_TREES:
            raise ValueError(f"it needs from 1 to {MOST_TREES} trees")
        self.trees = trees
        self._values = np.zeros((len(trees), MOST_LEAVES), np.float32)
        self._all_leaves = np.empty(len(trees), np.uint32)
        self._possible: dict[int, np.ndarray] = {}  # for each layer that some tree asks about, by code and tree
        features = [row.astype(float) for encoding in encoder.encodings for row in encoding.table]
        for index, tree in enumerate(trees):
            self._tabulate(index, tree, features, encoder.owners.tolist())

    def _tabulate(self, index: int, tree: Tree, features: Sequence[np.ndarray], owners: Sequence[int]) -> None:
        below, leaves = {}, 0  # the leaves below each node
        for node in reversed(range(len(tree.value))):
            if tree.left[node] < 0:
                self._values[index, leaves], below[node] = tree.value[node], 1 << leaves
                leaves += 1
                continue
            left, right = below[tree.left[node]], below[tree.right[node]]
            below[node], layer, values = left | right, owners[tree.feature[node]], features[tree.feature[node]]
            if layer not in self._possible:
                self._possible[layer] = np.full((len(values), len(self.trees)), ALL_LEAVES, np.uint32)
            goes_left, goes_right = np.uint32(ALL_LEAVES - right), np.uint32(ALL_LEAVES - left)
            self._possible[layer][:, index] &= np.where(values <= tree.threshold[node], goes_left, goes_right)
        self._all_leaves[index] = below[0]

    def __call__(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        total = np.empty(len(codes[0]), np.float32)
        offsets = np.arange(len(self.trees), dtype=np.int32) * MOST_LEAVES - FLOAT_EXPONENT_OF_ONE
        for start in range(0, len(total), CELLS_AT_ONCE):
            cells = slice(start, start + CELLS_AT_ONCE)
            leaf = np.tile(self._all_leaves, (len(total[cells]), 1))
            for layer, possible in self._possible.items():
                leaf &= possible.take(codes[layer][cells], axis=0)
            # As a float, a single bit shows its position in the exponent.
            positions = leaf.astype(np.float32).view(np.int32)
            positions >>= FLOAT_FRACTION_BITS
            positions += offsets
            total[cells] = np.einsum("ij->i", self._values.take(positions, mode="clip"))
        return total

    def to_json(self) -> dict[str, Any]:
        return {"trees": [tree._asdict() for tree in self.trees]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], encoder: Encoder) -> TreeSum:
        return cls([Tree.from_json(tree, len(encoder.owners)) for tree in stored["trees"]], encoder)
