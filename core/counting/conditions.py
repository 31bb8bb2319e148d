"""Unique conditions: the combinations of codes that occur across the layers, and the area of each."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .cells import tally

MAX_CONDITIONS = 100_000
MAX_TABULATED = 1 << 18  # possible combinations that are still quicker to list than to sort
SHARED_TABLE = 1 << 14  # combinations whose table stays in the processor's cache


class Conditions(NamedTuple):
    codes: Sequence[np.ndarray]  # one array per layer
    area: np.ndarray


def can_tabulate(sizes: Sequence[int]) -> bool:
    """`sizes` here and below are each layer's number of codes, missing included."""
    return math.prod(sizes) <= MAX_TABULATED


def runs_of_layers(sizes: Sequence[int], most: int = SHARED_TABLE) -> list[slice]:
    """Neighbouring layers with few enough combinations to share one look-up."""
    runs, start = [], 0
    for stop in range(1, len(sizes) + 1):
        if stop == len(sizes) or math.prod(sizes[start : stop + 1]) > most:
            runs.append(slice(start, stop))
            start = stop
    return runs


def every_combination(sizes: Sequence[int]) -> list[np.ndarray]:
    """All possible conditions, in the order of their `joint_codes`."""
    index = np.arange(math.prod(sizes))
    return [(index // math.prod(sizes[layer + 1 :]) % size).astype(np.uint32) for layer, size in enumerate(sizes)]


def joint_codes(codes: Sequence[np.ndarray], sizes: Sequence[int]) -> np.ndarray:
    """One number per condition, in the narrowest type so far. Past 2**63 combinations, only their order is kept."""
    joint, span = codes[0], sizes[0]
    for layer, size in zip(codes[1:], sizes[1:]):
        if span * size >= 1 << 63:
            distinct, joint = np.unique(joint, return_inverse=True)
            span = len(distinct)
        span *= size
        dtype = np.min_scalar_type(span) if span < 1 << 32 else np.dtype(np.int64)
        joint = np.multiply(joint, size, dtype=dtype, casting="unsafe")
        np.add(joint, layer, out=joint, casting="unsafe")
    return joint


def unique_conditions(codes: Sequence[np.ndarray], sizes: Sequence[int], weights: np.ndarray | None) -> Conditions:
    joint = joint_codes(codes, sizes)
    if can_tabulate(sizes):
        return tabulated_conditions(tally(joint, math.prod(sizes), weights), sizes)
    distinct, index = np.unique(joint, return_inverse=True)
    example = np.empty(len(distinct), np.intp)
    example[index] = np.arange(len(index))
    return Conditions([layer[example] for layer in codes], tally(index, len(distinct), weights))


def tabulated_conditions(area: np.ndarray, sizes: Sequence[int]) -> Conditions:
    """From the area of every possible combination, those that occur."""
    occurring = np.flatnonzero(area)
    return Conditions(np.unravel_index(occurring, sizes), area[occurring])


def merge_conditions(parts: Iterable[Conditions], sizes: Sequence[int], limit: int) -> Conditions | None:
    """The conditions of all parts together, or None as soon as there are more than `limit`."""
    held: list[Conditions] = []
    for part in parts:
        if len(part.area) > limit:
            return None
        held.append(part)
        if sum(len(conditions.area) for conditions in held) > 2 * limit:
            held = [_merged(held, sizes)]
            if len(held[0].area) > limit:
                return None
    merged = _merged(held, sizes)
    return merged if len(merged.area) <= limit else None


def _merged(parts: Sequence[Conditions], sizes: Sequence[int]) -> Conditions:
    codes = [np.concatenate(layer) for layer in zip(*(part.codes for part in parts))]
    return unique_conditions(codes, sizes, np.concatenate([part.area for part in parts]))
