"""What a geochemist should know before relying on a threshold."""

from __future__ import annotations

from collections.abc import Iterator

from ..wording import number, percent
from .analysis import MOST_ANOMALOUS, Tail
from .candidates import AMPLE_EXCESSES
from .description import looks_lognormal

_HEAVIEST_FOR_MOMENTS = 0.25
_LIGHTEST_FOR_ERRORS = -0.5


def cautions(tail: Tail) -> list[str]:
    """Whole sentences, the weightiest first."""
    return [*_about_population(tail), *_about_threshold(tail), *_about_estimates(tail)]


def _about_population(tail: Tail) -> Iterator[str]:
    if looks_lognormal(tail.sample):
        yield (
            "The values look like one lognormal population. Every distribution has a tail, so those flagged may be "
            "only the top of the background."
        )
    if tail.fit.shape + 2 * tail.fit.shape_error < 0:
        end = tail.threshold - tail.fit.scale / tail.fit.shape
        yield f"The tail is light and ends near {number(end)}: the highest values don't stand out from the rest."


def _about_threshold(tail: Tail) -> Iterator[str]:
    if tail.goodness.rejected:
        others = ", and no other stable threshold passes" if len(tail.stable) > 1 else ""
        yield (
            f"The Anderson-Darling test rejects the fit (p = {number(tail.goodness.p_value, 2)}){others}. The tiers "
            "still pick out the highest values, but treat the exceedance probabilities as rough."
        )
    if tail.threshold != tail.top:
        yield f"The fit was rejected at {number(tail.top)}, the top of the stable range, so a lower threshold is used."
    if len(tail.stable) == 1:
        yield "The estimates are stable over no range of thresholds, so there is no tier of possible anomalies."
    share = tail.fit.count / len(tail.sample)
    if share > MOST_ANOMALOUS:
        yield f"{percent(share)} of the values are flagged as anomalous, which probably takes in some background."


def _about_estimates(tail: Tail) -> Iterator[str]:
    independent = tail.fit.count * tail.sample.weight
    if independent < AMPLE_EXCESSES:
        yield f"The fit rests on only {max(1, round(independent))} independent excesses, so ξ and σ are uncertain."
    if tail.options.estimator == "moments" and tail.fit.shape > _HEAVIEST_FOR_MOMENTS:
        yield (
            "The tail is too heavy for moments: they can't reach ξ = 0.5, and above 0.25 they understate ξ and its "
            "error. Prefer maximum likelihood."
        )
    if tail.fit.shape < _LIGHTEST_FOR_ERRORS:
        yield "With ξ below −0.5 the standard errors are unreliable."
