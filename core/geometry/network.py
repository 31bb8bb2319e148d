"""Segments as a network, which is the same however the lines were cut up, reversed or repeated when digitised."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Callable, NamedTuple

import numpy as np

from .segments import piece_counts, subdivide

PAIRS_AT_ONCE = 1 << 17


class Chains(NamedTuple):
    """Edges joined end to end, from one tip or junction to the next, or round a ring."""

    nodes: np.ndarray  # chain after chain
    edges: np.ndarray  # in the same order; a chain has one fewer than it has nodes
    sizes: np.ndarray  # the number of edges in each

    @classmethod
    def of(cls, edges: np.ndarray) -> Chains:
        """From rows of two nodes. Edge e has the ends 2e and 2e + 1: it is entered by one and left by the other."""
        ends = edges.ravel()
        order = np.argsort(ends, kind="stable")
        meeting = order[np.bincount(ends)[ends[order]] == 2].reshape(-1, 2)
        partners = np.full(len(ends), -1)
        partners[meeting] = meeting[:, ::-1]
        partner, used, sizes = partners.tolist(), bytearray(len(edges)), []
        entered: list[int] = []
        for end in itertools.chain(np.flatnonzero(partners < 0).tolist(), range(0, len(ends), 2)):  # rings last
            before = len(entered)
            while end >= 0 and not used[end >> 1]:
                used[end >> 1] = True
                entered.append(end)
                end = partner[end ^ 1]
            if len(entered) > before:
                sizes.append(len(entered) - before)
        entries, stops = np.array(entered, np.intp), np.cumsum(sizes, dtype=np.intp)
        return cls(
            np.insert(ends[entries], stops, ends[entries[stops - 1] ^ 1]), entries >> 1, np.array(sizes, np.intp)
        )

    @property
    def firsts(self) -> np.ndarray:
        """The position of each chain's first edge among `edges`."""
        return np.cumsum(self.sizes) - self.sizes

    def paths(self, places: np.ndarray) -> list[np.ndarray]:
        """The vertices of each chain, from the place of each node."""
        return np.split(places[self.nodes], np.cumsum(self.sizes + 1))[:-1]


class Network(NamedTuple):
    nodes: np.ndarray  # rows of x and y
    edges: np.ndarray  # rows of two nodes; no two edges overlap

    def segments(self) -> np.ndarray:
        return self.nodes[self.edges].reshape(-1, 4)

    def arms(self) -> np.ndarray:
        """The number of edges at each node."""
        return np.bincount(self.edges.ravel(), minlength=len(self.nodes))

    def intersections(self) -> np.ndarray:
        """Where three or more arms meet: lines cross, branch or abut. Two arms are one line going on."""
        return self.nodes[self.arms() >= 3]

    def chains(self) -> Chains:
        return Chains.of(self.edges)


def build_network(segments: np.ndarray, tolerance: float, check: Callable[[], None], crossings: bool = True) -> Network:
    """Cut segments where another ends on them and, with `crossings`, where one crosses them.

    Places within `tolerance` of each other are one node. `check` is called often, and may raise to cancel.
    """
    segments = segments[np.any(segments[:, :2] != segments[:, 2:], axis=1)]
    if not len(segments):
        return Network(np.empty((0, 2)), np.empty((0, 2), np.intp))
    start, end = np.ascontiguousarray(segments, float).view(complex).T
    cuts = [(np.arange(len(start)), start), (np.arange(len(start)), end)]
    for first, second in _neighbours(segments, float(np.abs(end - start).mean()), tolerance):
        check()
        cuts += _cuts(start, end, first, second, tolerance, crossings)
    owner, place = (np.concatenate(parts) for parts in zip(*cuts))
    order = np.lexsort((np.abs(place - start[owner]), owner))
    check()
    nodes, node = np.unique(place[order], return_inverse=True)
    node = _merged(nodes.view(float).reshape(-1, 2), tolerance)[node]
    is_edge = (np.diff(owner[order]) == 0) & (np.diff(node) != 0)
    keys = np.sort((np.minimum(node[:-1], node[1:]) * len(nodes) + np.maximum(node[:-1], node[1:]))[is_edge])
    keys = keys[np.diff(keys, prepend=-1) > 0]  # many times quicker than np.unique, which hashes
    return Network(nodes.view(float).reshape(-1, 2), np.column_stack(np.divmod(keys, len(nodes))))


def _cuts(
    start: np.ndarray, end: np.ndarray, first: np.ndarray, second: np.ndarray, tolerance: float, crossings: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Segments, and the places at which the other of their pair cuts them."""
    crossing = np.full(len(first), crossings)
    for cut, other in ((first, second), (second, first)):
        tips, step = np.stack([start[other], end[other]]), end[cut] - start[cut]
        length = np.abs(step)
        turned = (tips - start[cut]) * (step.conj() / length)
        along, aside = turned.real, turned.imag
        in_line = np.abs(aside) <= tolerance
        touching = in_line & (along > 0) & (along < length) & (tips != end[cut])
        yield cut[np.nonzero(touching)[1]], tips[touching]
        crossing &= (aside[0] * aside[1] < 0) & ~in_line.any(axis=0)
    tips, aside = tips[:, crossing], aside[:, crossing]
    place = tips[0] + (tips[1] - tips[0]) * (aside[0] / (aside[0] - aside[1]))
    yield first[crossing], place
    yield second[crossing], place


def _merged(nodes: np.ndarray, tolerance: float) -> np.ndarray:
    """For each node, the first of those that it can reach in steps within the tolerance."""
    from scipy.sparse import coo_matrix, csgraph
    from scipy.spatial import cKDTree

    pairs = cKDTree(nodes, balanced_tree=False, compact_nodes=False).query_pairs(tolerance, output_type="ndarray")
    links = coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (len(nodes), len(nodes)))
    _, groups = csgraph.connected_components(links, directed=False)
    return np.unique(groups, return_index=True)[1][groups]


def _neighbours(segments: np.ndarray, size: float, tolerance: float) -> Iterator[np.ndarray]:
    """Batches, two rows high, of the pairs that share a square of about that size. A pair may recur."""
    pieces = subdivide(segments, size)
    owner, side = np.repeat(np.arange(len(segments)), piece_counts(segments, size)), size + 3 * tolerance
    # A piece is shorter than a square, so it touches two columns and two rows at most.
    low = np.floor((np.minimum(pieces[:, :2], pieces[:, 2:]) - tolerance) / side).astype(np.int64)
    spills = np.floor((np.maximum(pieces[:, :2], pieces[:, 2:]) + tolerance) / side) > low
    touched = np.column_stack([np.ones(len(low), bool), spills, spills.all(axis=1)])
    piece, corner = np.nonzero(touched)
    square = ((low[piece, 0] + (corner & 1)) << 32) + low[piece, 1] + (corner >> 1)
    order = np.argsort(square, kind="stable")
    square, owner = square[order], owner[piece[order]]
    fresh = np.append(True, (np.diff(square) != 0) | (np.diff(owner) != 0))
    square, owner = square[fresh], owner[fresh]
    active, lag = np.arange(len(square)), 0
    while len(active):
        lag += 1
        active = active[active + lag < len(square)]
        active = active[square[active] == square[active + lag]]
        for start in range(0, len(active), PAIRS_AT_ONCE):
            yield owner[np.add.outer([0, lag], active[start : start + PAIRS_AT_ONCE])]
