"""Numbers, breaks and ranges as users type them, and as rasters store them."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError

SIGNS = str.maketrans({"−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">="})
NUMBER = r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
BETWEEN = re.compile(rf"({NUMBER})\s*(?:-|to)\s*({NUMBER})")
BEYOND = re.compile(rf"([<>])\s*(=?)\s*({NUMBER})")


class Interval(NamedTuple):
    low: float
    high: float
    with_low: bool = True
    with_high: bool = True


def plain_signs(text: str) -> str:
    return text.translate(SIGNS).strip()


def as_number(text: str) -> float | None:
    text = plain_signs(text)
    value = float(text.replace(",", "")) if re.fullmatch(NUMBER, text) else math.nan
    return value if math.isfinite(value) else None


def as_interval(text: str) -> Interval | None:
    """From '0-500', '−5 to 2', '< 500', '≥ 2,000' or a single number."""
    text = plain_signs(text)
    if (value := as_number(text)) is not None:
        return Interval(value, value)
    if match := BETWEEN.fullmatch(text):
        low, high = sorted(float(end.replace(",", "")) for end in match.groups())
        return Interval(low, high)
    if match := BEYOND.fullmatch(text):
        value, closed = float(match[3].replace(",", "")), bool(match[2])
        return Interval(-math.inf, value, True, closed) if match[1] == "<" else Interval(value, math.inf, closed, True)
    return None


def read_numbers(text: str, noun: str, decimal_commas: bool = False) -> list[float]:
    """From '100, 250, 500'. Semicolons and spaces separate as well. `noun` names one of them in errors.

    '1,5 3' may be two numbers or three, so `decimal_commas` suits only a list whose length is checked.
    """
    words = [word for part in re.split(r"[;\s]+", plain_signs(text).strip("[]()")) if (word := part.strip(","))]
    if decimal_commas and len(words) > 1:
        words = [word.replace(",", ".") for word in words]
    for word in words:
        if re.search(r",0\d", word) or (len(words) > 1 and re.fullmatch(r"-?\d+(,\d+)+(\.\d+)?", word)):
            raise InputError(
                f"The comma in the {noun} '{word}' is ambiguous. Use a decimal point, no thousands separators, and a "
                f"comma and a space between {noun}s."
            )
    numbers = []
    for item in (item for word in words for item in word.split(",") if item):
        if (value := as_number(item)) is None:
            raise InputError(f"The {noun} '{item}' is no number. Write {noun}s without units, as in 1, 2.5, 10.")
        numbers.append(value)
    return numbers


def as_stored(limits: Any, dtype: np.dtype) -> np.ndarray:
    """A cell of a Float32 raster that shows 0.1 is a little above 0.1, but belongs on that limit."""
    with np.errstate(over="ignore"):
        rounded = np.asarray(limits, dtype if dtype.kind == "f" else float).astype(float)
    return np.where(np.isfinite(rounded), rounded, limits)
