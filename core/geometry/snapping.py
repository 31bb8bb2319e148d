"""Mending lines that were meant to meet, but stop short of each other or run a little past."""

from __future__ import annotations

import numpy as np

from .nearest import Lines
from .network import Network
from .segments import ranges

PIECES = 1_000_000  # about the most that are searched


def links_over_gaps(network: Network, ground: np.ndarray, gap: float) -> np.ndarray:
    """Segments from each tip to the nearest other line within `gap` metres. `ground` has the nodes in metres.

    A tip goes to another tip if there is one, since those are two pieces of one line.
    """
    from scipy.spatial import cKDTree

    tips, chains = np.flatnonzero(network.arms() == 1), network.chains()
    if not len(tips):
        return np.empty((0, 4))
    chain_of_edge, chain_of_node = np.empty(len(network.edges), np.intp), np.empty(len(network.nodes), np.intp)
    chain_of_edge[chains.edges] = np.repeat(np.arange(len(chains.sizes)), chains.sizes)
    chain_of_node[network.edges] = chain_of_edge[:, None]

    start, end = ground[network.edges.T]
    lengths = np.linalg.norm(end - start, axis=1)
    longest = max(gap, lengths.sum() / PIECES, float(np.median(lengths)))
    counts = np.ceil(lengths / longest).astype(np.intp)
    edge_of_piece, rank = ranges(np.zeros_like(counts), counts)
    middles = start[edge_of_piece] + (end - start)[edge_of_piece] * ((rank + 0.5) / counts[edge_of_piece])[:, None]
    pairs = cKDTree(ground[tips]).sparse_distance_matrix(cKDTree(middles), gap + longest / 2, output_type="ndarray")
    tip, edge = tips[pairs["i"]], edge_of_piece[pairs["j"]]

    offsets = np.column_stack(Lines.between(start.T, end.T).offsets(edge, ground[tip].T))
    share = np.linalg.norm(ground[tip] - offsets - start[edge], axis=1) / lengths[edge]
    distance = np.linalg.norm(offsets, axis=1)
    to_ends = np.linalg.norm(ground[network.edges[edge]] - ground[tip, None], axis=2)
    near_tips = (to_ends <= gap) & np.isin(network.edges[edge], tips)
    share = np.where(near_tips.any(axis=1), near_tips.argmax(axis=1), share)
    usable = np.flatnonzero((distance <= gap) & (chain_of_edge[edge] != chain_of_node[tip]))
    usable = usable[np.lexsort((distance[usable], ~near_tips.any(axis=1)[usable], tip[usable]))]
    best = usable[np.unique(tip[usable], return_index=True)[1]]
    first, second = network.nodes[network.edges[edge[best]].T]
    return np.hstack([network.nodes[tip[best]], first + (second - first) * share[best, None]])


def without_stubs(network: Network, ground: np.ndarray, shortest: float) -> Network:
    """Less the chains that run from a junction to a tip in under that many metres."""
    chains, arms = network.chains(), network.arms()
    start, end = ground[network.edges[chains.edges].T]
    lengths = np.add.reduceat(np.linalg.norm(end - start, axis=1), chains.firsts)
    firsts = chains.firsts + np.arange(len(chains.sizes))
    fewer, more = np.sort(arms[chains.nodes[[firsts, firsts + chains.sizes]]], axis=0)
    is_stub = (lengths < shortest) & (fewer == 1) & (more >= 3)
    return network._replace(edges=network.edges[chains.edges[~np.repeat(is_stub, chains.sizes)]])
