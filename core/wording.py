"""Numbers and lists as they appear in labels, logs and reports."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 4) -> str:
    """`digits` significant digits, but every digit before the point. The true minus sign can't start a formula."""
    size = abs(value)
    if size >= 10 ** (digits - 1) and size < 1e15:
        text = f"{value:,.0f}"
    elif 1e-4 <= size < 1e15:
        text = np.format_float_positional(value, digits, fractional=False, trim="-")
    else:
        mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
        text = f"{mantissa} × 10{str(int(exponent)).translate(SUPERSCRIPTS)}" if exponent else mantissa
    return text.replace("-", "−")


def signed(value: float) -> str:
    """A contribution, which is read beside others and so needs no more than three decimals."""
    rounded = round(value, 2 if abs(value) >= 0.1 else 3)
    return ("+" if rounded > 0 else "") + number(rounded + 0.0, 3)


def quantity(value: float, unit: str) -> str:
    """A measurement with its unit, if that is known."""
    if unit == "m" and abs(value) >= 1000:
        return f"{number(value / 1000, 3)} km"
    return f"{number(value, 3 if unit else 4)} {unit}".rstrip()


def distinct_numbers(values: Sequence[float], least_digits: int = 4) -> list[str]:
    """The values with the fewest digits that tell them apart."""
    values = [value if abs(value) > 1e-300 else 0 for value in values]  # an edge just below 0
    wanted = len({number(value, 14) for value in values})
    for digits in range(least_digits, 15):
        texts = [number(value, digits) for value in values]
        if len(set(texts)) == wanted:
            break
    return texts


def percent(share: float, digits: int = 3) -> str:
    return f"{number(100 * share, digits)} %"


def rank_share(share: float) -> str:
    """For 'the best … of the ground'. A share of a few cells says no more than that they are at the very top."""
    return percent(max(share, 1e-4), 2)


def counted(count: float | np.integer, noun: str, plural: str | None = None) -> str:
    return f"{number(float(count))} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 8) -> str:
    """'a, b and c', cut short after `most` items."""
    shown = [*items[:most], f"{len(items) - most} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
