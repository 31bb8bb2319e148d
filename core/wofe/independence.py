"""Tests of conditional independence, the assumption that lets weights be added."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..counting.cells import Batch
from ..counting.conditions import Conditions
from ..learning.model import PROBABILITY
from .model import WofeModel

SUSPECT_RATIO = 1.15  # of expected to known deposits
SMALL_EXPECTATION = 5  # below it the G test is unreliable


class OverallTest(NamedTuple):
    std: float  # of the expected number of deposits
    z: float
    p_value: float


class PairTest(NamedTuple):
    first: str
    second: str
    deposits: int
    test: str
    p_value: float


def agterberg_cheng(model: WofeModel, conditions: Conditions) -> OverallTest:
    """One-tailed z = (T − n) / s(T), with s²(T) = Σ A² s²(P) over unique conditions (Agterberg and Cheng, 2002)."""
    results = model.predict_codes(conditions.codes, ["weights_std"])
    std = float(np.linalg.norm(conditions.area * results["weights_std"]))
    z = float(conditions.area @ results[PROBABILITY] - model.deposits) / std
    return OverallTest(std, z, math.erfc(z / math.sqrt(2)) / 2)


def pairwise_tests(model: WofeModel, deposits: Batch) -> list[PairTest]:
    """Whether the deposits that one layer favours are also those that another favours. The worst pairs come first.

    Each layer splits the deposits in two by its weight, since a table of many classes would be mostly empty.
    """
    halves = []
    for layer, cells in zip(model.layers, deposits.layers):
        codes = layer.binning.codes(cells)
        present = ~layer.missing_at(codes)
        halves.append((layer.name, present, _upper_half(layer.weight_by_code[codes], present)))
    tests = []
    for (first, has_first, high_first), (second, has_second, high_second) in itertools.combinations(halves, 2):
        table = np.bincount((2 * high_first + high_second)[has_first & has_second], minlength=4).reshape(2, 2)
        if table.sum(0).all() and table.sum(1).all():
            tests.append(PairTest(first, second, int(table.sum()), *association(table)))
    return sorted(tests, key=lambda test: test.p_value)


def dependent_pairs(tests: Sequence[PairTest]) -> list[PairTest]:
    """Those significant at 5 %, allowing for the number of pairs (Bonferroni)."""
    return [test for test in tests if test.p_value * len(tests) < 0.05]


def _upper_half(weights: np.ndarray, present: np.ndarray) -> np.ndarray:
    levels, counts = np.unique(weights[present], return_counts=True)
    if not levels.size:
        return present
    return weights > levels[np.argmin(np.abs(np.cumsum(counts) - counts.sum() / 2))]


def association(table: np.ndarray) -> tuple[str, float]:
    """The test's name and its two-sided p-value for a 2 × 2 table."""
    expected = np.outer(table.sum(1), table.sum(0)) / table.sum()
    if expected.min() < SMALL_EXPECTATION:
        return "Fisher", _fisher(*table.ravel().tolist())
    from scipy.special import chdtrc, xlogy

    g = 2 * float(np.sum(xlogy(table, table / expected)))
    return "G", float(chdtrc(1, max(g, 0)))


@lru_cache(maxsize=4096)  # scipy takes a millisecond, and many layers on few deposits repeat their tables
def _fisher(*cells: int) -> float:
    from scipy.stats import fisher_exact

    return float(fisher_exact(np.reshape(cells, (2, 2)))[1])
