"""The nearest of many points, in a plane or in space. scipy's k-d tree does not ship with every QGIS."""

from __future__ import annotations

from typing import Callable

import numpy as np

PAIRS_AT_ONCE = 1 << 15


def nearest_points(
    points: np.ndarray, places: np.ndarray | None, check: Callable[[], None] = lambda: None
) -> np.ndarray:
    """The index of the point nearest to each place or, without places, to each other point. Points must be distinct.

    The places are halved again and again, each half keeping only the points that could be nearest within its box.
    """
    own = int(places is None)
    these, those = (np.ascontiguousarray(xy.T) for xy in (points if places is None else places, points))
    nearest = np.empty(these.shape[1], np.intp)
    pending = [(np.arange(these.shape[1]), np.arange(those.shape[1]))]
    while pending:
        check()
        asking, candidates = pending.pop()
        here, there = these[:, asking], those[:, candidates]
        if len(asking) * len(candidates) <= PAIRS_AT_ONCE or len(asking) == 1:
            distance2 = np.sum([np.subtract.outer(a, b) ** 2 for a, b in zip(here, there)], axis=0)
            if own:
                distance2[asking[:, None] == candidates] = np.inf
            nearest[asking] = candidates[distance2.argmin(axis=1)]
            continue
        below, above = here.min(axis=1, keepdims=True) - there, there - here.max(axis=1, keepdims=True)
        least = np.sum(np.maximum(np.maximum(below, above), 0) ** 2, axis=0)
        most = np.sum(np.minimum(below, above) ** 2, axis=0)
        candidates = candidates[least <= np.partition(most, own)[own]]
        order = np.argpartition(here[np.ptp(here, axis=1).argmax()], len(asking) // 2)
        pending += [(asking[half], candidates) for half in np.split(order, [len(asking) // 2])]
    return nearest
