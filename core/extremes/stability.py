"""Find the range of thresholds over which the fitted tail stays the same."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .fitting import TailFit

Z_99 = 2.5758


def stable_range(fits: Sequence[TailFit], most_excesses: float = np.inf) -> range:
    """The indices of `fits` (by ascending threshold) over which ξ and σ - ξu are constant within sampling error.

    That is where the mean excess is linear. The range starts at the lowest threshold whose estimates lie inside the
    99 % interval of every higher one, and ends where the estimates leave the start's interval for good. Ending at the
    first stray estimate would leave the top to chance, and flag three times as much of a plain lognormal sample.

    One nugget can end the range early, so it goes on at least until no more than `most_excesses` are left.
    """
    estimates = np.array([(fit.shape, fit.modified_scale) for fit in fits])
    margins = Z_99 * np.array([(fit.shape_error, fit.modified_scale_error) for fit in fits])
    # inside[i, j]: the estimates at i lie inside the intervals at j.
    inside = (np.abs(estimates[:, None] - estimates[None]) <= margins[None]).all(axis=2)
    start = next(index for index in range(len(fits)) if inside[index, index:].all())
    earliest_top = next((index for index, fit in enumerate(fits) if fit.count <= most_excesses), len(fits) - 1)
    return range(start, max(np.flatnonzero(inside[:, start])[-1], earliest_top) + 1)
