"""Values that stand for gaps without being declared as nodata.

A fill lies at one end of its layer's values, far from all the others. That is judged from the whole layer, so that it
holds in every tile. But a tile can usually tell that it holds no fill, and the layer is searched only where it can't,
and only until the suspect is cleared.
"""

from __future__ import annotations

import re
import threading
import uuid
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Callable, NamedTuple

import numpy as np

from .grid import Window

FAR, VERY_FAR = 5, 100  # times the range of the other values
SMALLEST_GAP = 100  # so that scores, shares and memberships keep their zeros
TAIL = 32  # different values kept at each end of a layer
MANY = 10  # different values, from which a tail says how they are spaced
TYPE_LIMITS = (255, 32767, 32768, 65535, 2147483647, 2147483648, 4294967295)
MARKER_DIGITS = re.compile(r"9{2,}(\.9+|\.25)?|(\d)\2{3,}(\.\2+)?|1000000|(1|9\.9+)e\+\d+")
ALWAYS_A_MARKER = 1e15


class Suspicion(NamedTuple):
    """Which values of a layer could be fills."""

    any_value: bool  # or only markers
    classes: bool  # among which 255, 999 and 9999 are ordinary codes
    named: frozenset[float] = frozenset()  # never

    def is_marker(self, value: float) -> bool:
        """Whether it is written as programs and people write a gap: −99, 9999.9, −8888, 65535, 1e20."""
        size = abs(value)
        if value in self.named or 0 <= value < (32767 if self.classes else 255):
            return False
        return size in TYPE_LIMITS or size >= ALWAYS_A_MARKER or bool(MARKER_DIGITS.fullmatch(f"{size:.7g}"))

    def remains(self, value: float, values: np.ndarray) -> bool:
        """Whether it could be a fill, given some of the layer's values. More of them can only clear it."""
        is_marker = self.is_marker(value)
        if not is_marker and (not self.any_value or 0 < abs(value) < SMALLEST_GAP):
            return False
        others = values[values != value]
        if not others.size:
            return True
        low, high = float(others.min()), float(others.max())
        gap = max(low - value, value - high)
        return gap > abs(value) / 10 if is_marker else gap > max(FAR * (high - low), SMALLEST_GAP)


class Fills:
    """The search of one band, shared by all threads. Each worker of a cluster keeps a search of its own."""

    def __init__(self) -> None:
        self.met: set[float] = set()  # for the log
        self.key, self._lock = uuid.uuid4(), threading.Lock()
        self._searched = 0  # windows
        self._values, self._counts = np.empty(0), np.empty(0)  # the lowest and highest so far, in order

    def __reduce__(self) -> tuple[Any, ...]:
        return _fills_of_worker, (self.key,)

    def among(
        self,
        tile: np.ndarray,
        ends: Sequence[float],
        suspicion: Suspicion,
        windows: Callable[[], Sequence[Window]],
        read: Callable[[Window], np.ndarray],
    ) -> list[float]:
        """The layer's fills, unless the tile is sure to hold none.

        `ends` are the tile's lowest and highest value. `read` gives the values in each of the layer's `windows`.
        """
        suspects = [
            end
            for end in ends
            if suspicion.is_marker(end) or (suspicion.remains(end, tile[::101]) and suspicion.remains(end, tile))
        ]
        if not suspects:
            return []
        with self._lock:
            for window in windows()[self._searched :]:
                unmarked = self._values[[not suspicion.is_marker(value) for value in self._values.tolist()]]
                if not any(suspicion.remains(suspect, unmarked) for suspect in suspects):
                    return []
                self._add(read(window))
                self._searched += 1
        fills = _judge(self._values.tolist(), self._counts.tolist(), suspicion)
        self.met.update(fills)
        return fills

    def _add(self, values: np.ndarray) -> None:
        if len(self._values) == 2 * TAIL:
            values = values[(values <= self._values[TAIL - 1]) | (values >= self._values[TAIL])]
        distinct, counts = (_tails(each) for each in np.unique(values, return_counts=True))
        merged, places = np.unique(np.append(self._values, distinct), return_inverse=True)
        self._values, self._counts = _tails(merged), _tails(np.bincount(places, np.append(self._counts, counts)))


@lru_cache(maxsize=1024)
def _fills_of_worker(key: uuid.UUID) -> Fills:
    return Fills()


def met_by_worker(keys: Sequence[uuid.UUID]) -> list[set[float]]:
    """What this process has met in each of those searches, for the client's log."""
    return [_fills_of_worker(key).met for key in keys]


def _tails(ordered: np.ndarray) -> np.ndarray:
    return np.delete(ordered, np.s_[TAIL:-TAIL])


def _judge(values: list[float], counts: list[float], suspicion: Suspicion) -> list[float]:
    """From a whole layer's tails, in order."""
    cells = dict(zip(values, counts))
    unmarked = [value for value in values if not suspicion.is_marker(value)]
    if not unmarked:
        return [value for value in values if value != 255]
    # A layer may have several markers, so each is held against the unmarked values alone.
    fills = [value for value in values if value not in unmarked and _is_fill(value, unmarked, cells, suspicion)]
    rest = [value for value in values if value not in fills]
    ends = {rest[0], rest[-1]} & set(unmarked)
    return fills + [end for end in ends if _is_fill(end, [value for value in rest if value != end], cells, suspicion)]


def _is_fill(value: float, others: list[float], cells: dict[float, float], suspicion: Suspicion) -> bool:
    if not others or not suspicion.remains(value, np.array(others)):
        return False
    nearest = (others if value < others[0] else others[::-1])[: TAIL // 2]
    gap, spread = abs(value - nearest[0]), others[-1] - others[0]
    repeated_among_many = cells[value] > 1 and len(others) >= MANY
    if not suspicion.is_marker(value):
        # On a map of catchments, or one resampled to finer cells, every value is repeated, the best anomaly too.
        repeated_most = cells[value] > 2 * max(cells[other] for other in nearest)
        return repeated_among_many and (repeated_most or gap > VERY_FAR * spread)
    if value == 255 and len(others) == 1:  # a mask
        return False
    clear_of_tail = repeated_among_many and gap > abs(nearest[-1] - nearest[0])
    return value < 0 <= others[0] or gap > FAR * spread or clear_of_tail
