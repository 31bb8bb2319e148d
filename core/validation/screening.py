"""What each layer says by itself, and which layers say the same."""

from __future__ import annotations

import numpy as np

from ..counting.cells import Cells
from ..learning.training import Layer
from ..wording import listed
from .skill import SortedScores

REDUNDANT = 0.8  # the size of a correlation
FEWEST_SHARED_CELLS = 30
NOTABLE_SHIFT = 0.06  # in area rank
CLASSES_TO_NAME = 3


def direction(layer: Layer, deposits: Cells, cells: Cells, areas: np.ndarray) -> str:
    """Where the deposits lie: 'high', 'low', 'middle', 'both ends' or 'none', or else in which classes."""
    areas = areas[cells.present()]
    if not deposits.known().size or not areas.size:
        return "none"
    if layer.classes is not None:
        at_deposits, on_ground = Cells(deposits.known()), Cells(cells.known())
        hosted, ground = layer.classes.tally(at_deposits), layer.classes.tally(on_ground, areas)
        excess, labels = hosted / hosted.sum() - ground / ground.sum(), layer.classes.labels()
        best = [code for code in np.argsort(-excess)[:CLASSES_TO_NAME] if excess[code] > max(excess.max() / 4, 1e-9)]
        return listed([labels[code] for code in best]) or "none"
    values = SortedScores(cells.known())
    from_middle = values.ranks(deposits.known(), areas) - 0.5
    if abs(from_middle.mean()) > NOTABLE_SHIFT:
        return "high" if from_middle.mean() > 0 else "low"
    outwards = np.abs(from_middle).mean() - np.average(np.abs(values.cell_ranks(areas) - 0.5), weights=areas)
    if abs(outwards) > NOTABLE_SHIFT:
        return "both ends" if outwards > 0 else "middle"
    return "none"


def rank_correlations(layers: list[Cells]) -> np.ndarray:
    """Between each two layers' ranks, over the cells that both have. NaN where those are few or do not vary."""
    present = np.array([cells.present() for cells in layers], float)
    ranks = np.zeros(present.shape)
    for row, cells in zip(ranks, layers):
        if (known := cells.known()).size:
            row[cells.present()] = SortedScores(known).cell_ranks(np.ones(known.size)) - 0.5
    # Entry (i, j) of each sum is over layer i's ranks, where layer j has data too.
    shared, sums = np.maximum(present @ present.T, 1), ranks @ present.T
    squares = ranks**2 @ present.T - sums**2 / shared
    products = ranks @ ranks.T - sums * sums.T / shared
    usable = (shared >= FEWEST_SHARED_CELLS) & (np.minimum(squares, squares.T) > 1e-9)
    return (products / np.sqrt(np.where(usable, squares * squares.T, np.nan))).clip(-1, 1)


def redundant_groups(correlations: np.ndarray, least: float = REDUNDANT) -> list[list[int]]:
    """Layers of which every two correlate at least that strongly, either way. The others are groups of one.

    Like groups follow each other.
    """
    from scipy.cluster.hierarchy import fcluster, leaves_list, linkage

    if len(correlations) < 2:
        return [[0]]
    distances = 1 - np.abs(np.nan_to_num(correlations))
    tree = linkage(distances[np.triu_indices(len(distances), 1)], "complete")
    group_of = fcluster(tree, 1 - least + 1e-9, "distance")
    groups: dict[int, list[int]] = {}
    for layer in leaves_list(tree).tolist():
        groups.setdefault(group_of[layer], []).append(layer)
    return list(groups.values())
