"""Lines between units, of polygons or of cells."""

from __future__ import annotations

from typing import Callable

import numpy as np

from .network import Chains, Network
from .segments import lengths, middles

Contacts = tuple[list[np.ndarray], np.ndarray]  # the vertices of each line, and a row of the units on its two sides


def features_beside(
    network: Network, feature_at: Callable[[np.ndarray], np.ndarray], near: float, gap: float
) -> np.ndarray:
    """For each edge of polygons, the feature on either side, or −1. `near` and `gap` are how far aside to look."""
    segments, chains = network.segments(), network.chains()
    # The sides change only where edges meet, so a chain's longest edge speaks for it.
    chain = np.repeat(np.arange(len(chains.sizes)), chains.sizes)
    longest = chains.edges[np.lexsort((-lengths(segments)[chains.edges], chain))[chains.firsts]]
    aside = (segments[:, [3, 0]] - segments[:, [1, 2]]) / lengths(segments)[:, None]
    # Edges run from their lower node, so some run against their chain.
    forward = np.empty(len(segments), bool)
    forward[chains.edges] = network.edges[chains.edges, 0] == np.delete(chains.nodes, np.cumsum(chains.sizes + 1) - 1)
    aside[~forward] *= -1
    sides = np.empty((len(segments), 2), np.intp)
    for side, sign in enumerate((1, -1)):
        sides[chains.edges, side] = feature_at(middles(segments[longest]) + sign * near * aside[longest])[chain]
    # A sliver of no man's land has an edge on each side. That of the earlier feature stands for both.
    bare = np.flatnonzero((sides < 0).sum(axis=1) == 1)
    side = sides[bare].argmin(axis=1)
    across = feature_at(middles(segments[bare]) + (1 - 2 * side)[:, None] * max(gap, near) * aside[bare])
    sides[bare, side] = np.where(across > sides[bare].max(axis=1), across, -1)
    return sides


def joined(nodes: np.ndarray, edges: np.ndarray, units: np.ndarray) -> Contacts:
    """Edges joined into lines for as long as the same two units meet. `units` has a row of two for each edge."""
    units = np.sort(units, axis=1)
    _, pair = np.unique(units[:, 0] * (units.max(initial=0) + 1) + units[:, 1], return_inverse=True)
    keys, renumbered = np.unique(pair[:, None] * len(nodes) + edges, return_inverse=True)
    chains = Chains.of(renumbered.reshape(-1, 2))
    return chains.paths(nodes[keys % max(len(nodes), 1)]), units[chains.edges[chains.firsts]]


def without_steps(path: np.ndarray) -> np.ndarray:
    """A line along the edges of cells, through the middle of each single step. Real corners stay."""
    steps = np.diff(path, axis=0)
    corners = path[np.r_[True, np.any(steps[1:] != steps[:-1], axis=1), True]]
    is_step = np.abs(np.diff(corners, axis=0)).sum(axis=1) == 1
    places, kept = np.empty((2 * len(corners) - 1, 2)), np.empty(2 * len(corners) - 1, bool)
    places[::2], places[1::2] = corners, (corners[1:] + corners[:-1]) / 2
    kept[::2], kept[1::2] = np.r_[True, ~(is_step[1:] | is_step[:-1]), True], is_step
    return places[kept]
