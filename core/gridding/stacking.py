"""Whether samples lie above one another, as in drill holes, and not on one surface."""

from __future__ import annotations

import numpy as np

STEEPER_THAN_GROUND = 0.8  # rise over distance: 39°
_LEAST_SHARE = 0.05
_NEIGHBOURS, _MOST_TRIED = 4, 5000


def are_stacked(xyz: np.ndarray, slope: float = STEEPER_THAN_GROUND) -> bool:
    """Whether many samples have a neighbour in plan steeply above or below them. The last axis is the elevation."""
    xyz = xyz[np.isfinite(xyz).all(axis=1)]
    if len(xyz) < 2 or np.ptp(xyz[:, -1]) == 0:
        return False
    from scipy.spatial import cKDTree

    tried = xyz[:: len(xyz) // _MOST_TRIED + 1]
    tree = cKDTree(xyz[:, :-1], balanced_tree=False)
    distances, neighbours = tree.query(tried[:, :-1], min(_NEIGHBOURS + 1, len(xyz)))
    steep = np.abs(xyz[neighbours, -1] - tried[:, -1:]) > slope * distances
    return bool(steep.any(axis=1).mean() >= _LEAST_SHARE)
