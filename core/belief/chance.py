"""Whether a layer says anything about the deposits.

Each layer's Bel adds up to 1 however little it knows, so a layer of noise with two classes would outvote good evidence.
"""

from __future__ import annotations

import numpy as np

from ..learning.training import Counts

DRAWS = 999
LEVEL = 0.02  # stricter than is usual, since deposits cluster and noise does much harm


def beats_chance(counts: Counts) -> bool:
    """A G test of deposits against area, by simulation, since most classes expect too few deposits for its table."""
    from scipy.special import xlogy

    present = counts.area[:-1] > 0
    area, deposits = counts.area[:-1][present], counts.deposits[:-1][present]
    if len(area) < 2 or not deposits.any():
        return False
    shares = area / area.sum()
    drawn = np.random.default_rng(0).multinomial(int(deposits.sum()), shares, DRAWS)
    tables = np.vstack([deposits, drawn])
    g = xlogy(tables, tables / (shares * deposits.sum())).sum(axis=1)
    return bool(np.mean(g >= g[0] - 1e-9) <= LEVEL)
