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
    widest = tail.scan[tail.stable[0]] if tail.stable else tail.fit
    if widest.shape + 2 * widest.shape_error < 0:
        yield "The tail is light (ξ < 0), as in normal or bounded values: the highest don't stand out from the rest."


def _about_threshold(tail: Tail) -> Iterator[str]:
    if tail.goodness.rejected:
        others = ", and no other threshold tried passes" if tail.stable else ""
        yield (
            f"The Anderson-Darling test rejects the fit (p = {number(tail.goodness.p_value, 2)}){others}. The tiers "
            "still pick out the highest values, but treat the exceedance probabilities as rough."
        )
    if tail.threshold != tail.top:
        side = "lower" if tail.threshold < tail.top else "higher"
        yield f"The fit was rejected at {number(tail.top)}, the top of the stable range, so a {side} threshold is used."
    if len(tail.stable) == 1:
        yield f"The stable range is the single threshold {number(tail.top)}, so the choice is weakly supported."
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
