"""One layer's belief and disbelief from its counts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..learning.training import Counts

LEAST_BARREN = 0.5  # unit cells


class ClassBeliefs(NamedTuple):
    """Per class. The masks say where the published equations were departed from."""

    bel: np.ndarray
    dis: np.ndarray
    floored: np.ndarray
    lowered: np.ndarray
    alone: np.ndarray


def estimate(counts: Counts) -> ClassBeliefs:
    """Equations 1 and 2 of Carranza et al. (2008), for a class of `a` unit cells and `d` deposits among `N` and `n`:

    w = (d/a) / ((n − d)/(N − a)) and v = ((a − d)/a) / ((N − n − (a − d))/(N − a)), with v = 0 where d = 0.
    Bel = w/Σw and Dis = v/Σv. Missing ground counts in N and n.

    Three departures keep the masses valid. The area without deposits is at least half a unit cell. Dis is at most
    1 − Bel. The only class with deposits gets Bel d/(d + 0.5) and Dis 0, since a Bel of 1 would make OR ignore
    all other evidence there.
    """
    area, deposits = counts.area[:-1], counts.deposits[:-1]
    fertile = (deposits > 0) & (area > 0)
    bel, dis, nowhere = np.zeros(area.shape), np.zeros(area.shape), np.zeros(area.shape, bool)
    if fertile.sum() <= 1:
        bel[fertile] = deposits[fertile] / (deposits[fertile] + 0.5)
        return ClassBeliefs(bel, dis, nowhere, nowhere, fertile)

    inside, barren = deposits[fertile], (area - deposits)[fertile]
    outside, barren_outside = counts.deposits.sum() - inside, counts.area.sum() - counts.deposits.sum() - barren
    barren, barren_outside = np.maximum(barren, LEAST_BARREN), np.maximum(barren_outside, LEAST_BARREN)
    area_ratio = (outside + barren_outside) / (inside + barren)
    w, v = inside / outside * area_ratio, barren / barren_outside * area_ratio
    bel[fertile], dis[fertile] = w / w.sum(), v / v.sum()
    return ClassBeliefs(
        bel, np.minimum(dis, 1 - bel), fertile & (area - deposits < LEAST_BARREN), dis > 1 - bel, nowhere
    )


def barren_between(area: np.ndarray, deposits: np.ndarray) -> np.ndarray:
    """Which ranges have ground but no deposits, although some lower and some higher range hold deposits."""
    before = np.cumsum(deposits)
    return (area > 0) & (deposits == 0) & (before > 0) & (before < deposits.sum())
