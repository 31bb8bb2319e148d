"""Where chains of edges change direction, judged over a length so that the wobble of digitising is no bend."""

from __future__ import annotations

import numpy as np

from .network import Chains

SHORTEST_ARM = 0.2  # of the length; a hook at a line's very end is no bend


def find_bends(chains: Chains, ground: np.ndarray, length: float, least_angle: float) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that are bends, and their angles in degrees. `ground` has each node's position in metres.

    The angle is between the chords to the places `length` metres back and ahead, or to the chain's ends. Of vertices
    that turn the same way within that length of each other, only the sharpest is a bend.
    """
    places, chain = ground[chains.nodes], np.repeat(np.arange(len(chains.sizes)), chains.sizes + 1)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(places, axis=0), axis=1)))
    lasts = np.cumsum(chains.sizes + 1) - 1
    firsts = lasts - chains.sizes
    start, end = along[firsts][chain], along[lasts][chain]
    ends = chains.nodes[np.append(firsts, lasts)]
    is_ring = ((chains.nodes[firsts] == chains.nodes[lasts]) & (np.bincount(ends)[chains.nodes[firsts]] == 2))[chain]

    def chord(offset: float) -> np.ndarray:
        round_ring = start + (along - start + offset) % (end - start)
        reached = np.where(is_ring, round_ring, np.clip(along + offset, start, end))
        return np.column_stack([np.interp(reached, along, axis) for axis in places.T]) - places

    behind, ahead = -chord(-length), chord(length)
    turns = _turns(behind, ahead, places)
    has_arms = np.where(
        is_ring, end - start > 3 * length, np.minimum(along - start, end - along) >= SHORTEST_ARM * length
    )
    has_arms[lasts] = False  # a ring's last vertex is its first
    sharp = np.flatnonzero(has_arms & (np.abs(turns) >= least_angle))
    sharp = sharp[_sharpest(2 * chain[sharp] + (turns[sharp] > 0), along[sharp], np.abs(turns[sharp]), length)]
    return chains.nodes[sharp], np.abs(turns[sharp])


def _turns(behind: np.ndarray, ahead: np.ndarray, places: np.ndarray) -> np.ndarray:
    """In degrees, positive to the left. In space, up is away from the Earth's centre."""
    if places.shape[1] == 2:
        left = behind[:, 0] * ahead[:, 1] - behind[:, 1] * ahead[:, 0]
    else:
        left = np.sum(np.cross(behind, ahead) * places, axis=1) / np.linalg.norm(places, axis=1)
    return np.degrees(np.arctan2(left, np.sum(behind * ahead, axis=1))).round(6)


def _sharpest(groups: np.ndarray, along: np.ndarray, angles: np.ndarray, length: float) -> np.ndarray:
    """Whether each is sharper than all of its group within that length. Of equals, the first is."""
    order = np.lexsort((along, groups))
    kept, earlier, lag = np.ones(len(order), bool), np.arange(len(order)), 0
    while len(earlier):
        lag += 1
        earlier = earlier[earlier + lag < len(order)]
        first, second = order[earlier], order[earlier + lag]
        close = (groups[first] == groups[second]) & (along[second] - along[first] < length)
        kept[np.where(angles[first] < angles[second], first, second)[close]] = False
        earlier = earlier[close]
    return kept
