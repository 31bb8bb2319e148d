"""Positions down a hole by minimum curvature: a circular arc joins each survey station to the next.

Between directions t₁ and t₂, an angle β and a length L apart, the hole moves by L (t₁ + t₂) tan(β/2) / β.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


def directions(azimuths: np.ndarray, dips: np.ndarray) -> np.ndarray:
    """Unit vectors east, north and up. In degrees: clockwise from north, and down from the horizontal."""
    azimuths, dips = np.radians(azimuths), np.radians(dips)
    return np.column_stack([np.cos(dips) * np.sin(azimuths), np.cos(dips) * np.cos(azimuths), -np.sin(dips)])


def angles_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In radians. Unlike the arc cosine, this is exact for small angles too."""
    return 2 * np.arctan2(np.linalg.norm(first - second, axis=1), np.linalg.norm(first + second, axis=1))


@dataclass(frozen=True)
class Paths:
    """The stations of all holes, by hole and then depth. A hole is straight above its first and below its last."""

    holes: np.ndarray  # the index of each station's hole
    depths: np.ndarray
    tangents: np.ndarray
    offsets: np.ndarray  # from the collar, in the depths' unit

    @classmethod
    def of(cls, holes: np.ndarray, depths: np.ndarray, tangents: np.ndarray) -> Paths:
        """From stations in any order. Of two at one depth, the later counts."""
        order = np.lexsort((depths, holes))
        holes, depths, tangents = holes[order], depths[order], tangents[order]
        kept = np.append((np.diff(holes) != 0) | (np.diff(depths) != 0), True)
        holes, depths, tangents = holes[kept], depths[kept], tangents[kept]
        is_first = np.append(True, np.diff(holes) != 0)
        above = np.arange(len(holes)) - ~is_first
        lengths = np.where(is_first, depths, depths - depths[above])
        steps = _arcs(tangents[above], tangents, lengths)
        offsets = np.concatenate([part.cumsum(axis=0) for part in np.split(steps, np.flatnonzero(is_first)[1:])])
        return cls(holes, depths, tangents, offsets)

    def doglegs(self) -> np.ndarray:
        """The degrees by which each hole has turned since the station before."""
        turns = np.degrees(angles_between(self.tangents[:-1], self.tangents[1:]))
        return np.append(0, np.where(np.diff(self.holes) == 0, turns, 0))

    def station_below(self, holes: np.ndarray, depths: np.ndarray, side: str = "right") -> np.ndarray:
        """The index of the first station below each place. numpy orders complex numbers by their real part first."""
        return np.searchsorted(self.holes + 1j * self.depths, holes + 1j * depths, side)  # type: ignore[call-overload]

    def at(self, holes: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Rows of east, north and up from the collar."""
        first, last = np.searchsorted(self.holes, holes), np.searchsorted(self.holes, holes, "right") - 1
        below = self.station_below(holes, depths)
        upper, lower = np.clip(below - 1, first, last), np.clip(below, first, last)
        along, whole = depths - self.depths[upper], self.depths[lower] - self.depths[upper]
        share = np.divide(along, whole, out=np.zeros(len(along)), where=whole > 0)
        start = self.tangents[upper]
        return self.offsets[upper] + _arcs(start, _turned(start, self.tangents[lower], share), along)


def _arcs(first: np.ndarray, second: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    half = angles_between(first, second) / 2
    ratio = np.sinc(half / np.pi) / np.cos(half)  # tan(x) / x, also at 0
    return (first + second) * (lengths * ratio / 2)[:, None]


def _turned(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The direction that share of the way along the arc."""
    turn = angles_between(first, second) / np.pi
    weights = [part * np.sinc(part * turn) / np.sinc(turn) for part in (1 - share, share)]
    return first * weights[0][:, None] + second * weights[1][:, None]
