"""Steps in an element's level between batches, which a change of unit, method or calibration leaves."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

BATCH_NAMES = (r"(lab)?(batch|job|certificate|cert|workorder|despatch|dispatch)(id|no|nr|number|name|code)?", r"sheet")
FEWEST = 15  # results on each side of a step
MOST_JUDGED = 500  # on each side
DEEPEST = 5  # splits of splits


class Step(NamedTuple):
    row: int  # the first at the new level, counted from 0
    before: float  # the median
    after: float

    @property
    def factor(self) -> float:
        return max(self.after / self.before, self.before / self.after)


def steps_between_batches(values: np.ndarray, batches: np.ndarray) -> list[Step]:
    """Each batch beside the one before it. Its samples are known, so a step of two is enough."""
    rows = np.flatnonzero(values > 0)
    rows = rows[np.argsort(batches[rows], kind="stable")]
    parts = np.split(rows, np.flatnonzero(np.diff(batches[rows])) + 1)
    return _steps(values, [part for part in parts if len(part) >= FEWEST], least_factor=2, least_parted=0.85)


def steps_in_order(values: np.ndarray) -> list[Step]:
    """Where no batches are named. Geology changes along a table too, so a step must be large and clean."""
    rows = np.flatnonzero(values > 0)
    if len(rows) < 2 * FEWEST:
        return []
    return _steps(values, np.split(rows, _breaks(np.log(values[rows]), DEEPEST)), least_factor=4, least_parted=0.93)


def _breaks(logs: np.ndarray, depth: int) -> list[int]:
    """Binary segmentation: split where the two means differ most, for as long as chance would not do that."""
    if not depth or len(logs) < 2 * FEWEST:
        return []
    before = np.arange(FEWEST, len(logs) - FEWEST + 1)
    scores = np.abs(np.cumsum(logs - logs.mean())[before - 1]) / np.sqrt(before * (1 - before / len(logs)))
    if scores.max() <= 4 * logs.std():
        return []
    split = int(before[np.argmax(scores)])
    return [*_breaks(logs[:split], depth - 1), split, *(split + row for row in _breaks(logs[split:], depth - 1))]


def _steps(values: np.ndarray, parts: list[np.ndarray], least_factor: float, least_parted: float) -> list[Step]:
    steps = []
    for first, second in zip(parts, parts[1:]):
        before, after = values[first[-MOST_JUDGED:]], values[second[:MOST_JUDGED]]
        step = Step(int(second[0]), float(np.median(before)), float(np.median(after)))
        parted = (1 + abs(np.sign(after[:, None] - before).mean())) / 2  # the share of pairs in the step's order
        if step.factor >= least_factor and parted >= least_parted:
            steps.append(step)
    return steps
