"""What a geochemist should know before relying on a threshold."""

from __future__ import annotations

from collections.abc import Iterator

from ..wording import number, percent
from .analysis import MOST_ANOMALOUS, Tail
from .automatic import POPULATION
from .candidates import AMPLE_EXCESSES
from .description import looks_lognormal

_HEAVIEST_FOR_MOMENTS = 0.25
_LIGHTEST_FOR_ERRORS = -0.5


def cautions(tail: Tail) -> list[str]:
    """Whole sentences, the weightiest first."""
    if tail.options.method == "auto":
        about_choice = list(_about_automatic(tail))
    else:
        about_choice = [*_about_population(tail), *_about_threshold(tail)]
    return [*about_choice, *_about_fit(tail)]


def _share_flagged(tail: Tail) -> float:
    return float(tail.sample.count_above(tail.threshold) / len(tail.sample))


def _about_automatic(tail: Tail) -> Iterator[str]:
    if tail.basis != POPULATION:
        yield from _about_population(tail)
    elif _share_flagged(tail) > MOST_ANOMALOUS:
        yield (
            f"{percent(_share_flagged(tail))} of the values form a separate upper population, which is flagged whole. "
            "If it is a rock type, batch or medium rather than ore, find a threshold for each group."
        )


def _about_population(tail: Tail) -> Iterator[str]:
    if looks_lognormal(tail.sample):
        yield (
            "The values look like one lognormal population. Every distribution has a tail, so those flagged may be "
            "only the top of the background."
        )
    widest = tail.scan[tail.stable[0]] if tail.stable else tail.fit
    if widest and widest.shape + 2 * widest.shape_error < 0:
        yield "The tail is light (ξ < 0), as in normal or bounded values: the highest don't stand out from the rest."


def _about_threshold(tail: Tail) -> Iterator[str]:
    if tail.threshold != tail.top:
        side = "lower" if tail.threshold < tail.top else "higher"
        yield f"The fit was rejected at {number(tail.top)}, the top of the stable range, so a {side} threshold is used."
    if len(tail.stable) == 1:
        yield f"The stable range is the single threshold {number(tail.top)}, so the choice is weakly supported."
    if (share := _share_flagged(tail)) > MOST_ANOMALOUS and tail.options.method != "manual":
        yield f"{percent(share)} of the values are flagged as anomalous, which probably takes in some background."


def _about_fit(tail: Tail) -> Iterator[str]:
    if tail.fit is None:
        return
    if tail.goodness.rejected:
        others = ", and no other threshold tried passes" if tail.options.method == "stability" else ""
        yield (
            f"The Anderson-Darling test rejects the fit (p = {number(tail.goodness.p_value, 2)}){others}. The tiers "
            "still pick out the highest values, but treat the exceedance probabilities as rough."
        )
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
