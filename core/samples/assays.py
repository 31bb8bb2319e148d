"""Read a column of assays as laboratories and spreadsheets really deliver it."""

from __future__ import annotations

import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..wording import listed
from .assay_text import Kind, UnreadableText, could_be_thousands, has_footnote, infer_marks, read_text

_LABELS = {
    Kind.MEASURED: "measured",
    Kind.BELOW_LIMIT: "below a stated limit (<)",
    Kind.BELOW_WORD: 'below detection in words ("bdl")',
    Kind.NEGATIVE_CODE: "below detection as a negative code",
    Kind.ABOVE_LIMIT: "above the upper limit (>)",
    Kind.BLANK: "blank",
    Kind.MISSING_WORD: 'not sampled in words ("NA")',
    Kind.SENTINEL: "not sampled as a sentinel",
    Kind.CONTROL: "set aside as blank, standard or duplicate",
}
_BELOW = (Kind.BELOW_LIMIT, Kind.BELOW_WORD, Kind.NEGATIVE_CODE)
_SENTINEL = re.compile(r"-9{2,}(\.(9+|25))?|-(\d)\3{3,}|-3276[78]|-214748364[78]|9{4,}(\.9+)?")
_HUGE = 1e29  # Fill values such as 1e30 and -3.4e38.
_MOST_DETECTION_LIMITS = 12
_FEWEST_TO_SUM = 20  # Among fewer, a result may equal the sum of the others by chance.


@dataclass(frozen=True)
class Assays:
    """One field's results, row by row.

    `values` is NaN where there is no sample and the limit where a result is above one. Below detection it is half
    the limit (half the lowest result where no limit is given), but never more than the median result.
    """

    field: str
    values: np.ndarray
    kinds: np.ndarray
    signed: bool = False
    sentinels: tuple[float, ...] = ()
    unit: str = ""
    limits: np.ndarray | None = None  # of detection, where a result is below a stated one; NaN in other rows
    footnoted: tuple[str, ...] = ()  # cells such as 16.4*, which were read without their mark

    def take(self, rows: np.ndarray) -> Assays:
        """Those rows, given by index or by a mask."""
        limits = None if self.limits is None else self.limits[rows]
        return replace(self, values=self.values[rows], kinds=self.kinds[rows], limits=limits)

    @property
    def sampled(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def below_detection(self) -> np.ndarray:
        return np.isin(self.kinds, _BELOW)

    @property
    def above_limit(self) -> np.ndarray:
        return self.kinds == Kind.ABOVE_LIMIT

    def counts(self) -> dict[Kind, int]:
        """The number of rows of each kind."""
        return dict(zip(Kind, np.bincount(self.kinds, minlength=len(Kind)).tolist()))

    def summary(self) -> str:
        """One line for the log that counts each kind of result present."""
        labels = dict(_LABELS)
        labels[Kind.SENTINEL] += f" ({', '.join(f'{value:g}' for value in self.sentinels)})"
        parts = [f"{count:,} {labels[kind]}" for kind, count in self.counts().items() if count]
        signed = " Its negative numbers are read as measurements." if self.signed else ""
        marks = f" A footnote mark was passed over in {listed(self.footnoted, 3)}." if self.footnoted else ""
        return f"{self.field}: {', '.join(parts) or 'no rows'}.{signed}{marks}"


def read_assays(
    cells: Sequence[object], field: str, rows: Sequence[int] | None = None, controls: np.ndarray | None = None
) -> Assays:
    """Read a whole column of numbers, text or None, but for the rows that `controls` marks.

    The column is read as one, because its other cells tell whether 1,234 has a decimal comma and whether -5 is a
    detection limit or a measurement. Text that is no result, or could be two, raises an InputError that names
    `field`, the value and its entry in `rows` (by default counted from 1).
    """
    values, kinds, footnoted = _read_cells(cells, field, rows)
    if controls is not None:
        values[controls], kinds[controls] = np.nan, Kind.CONTROL
    as_written = np.where(kinds == Kind.MEASURED, values, np.nan)
    sentinels = _find_sentinels(values[kinds == Kind.MEASURED])
    _refuse_possible_cap(as_written, sentinels, field, rows)
    _refuse_total(as_written, field, rows)
    kinds[(kinds == Kind.MEASURED) & np.isin(values, sentinels)] = Kind.SENTINEL
    values[kinds == Kind.SENTINEL] = np.nan
    negative = (kinds == Kind.MEASURED) & (values < 0)
    signed = _is_signed(values[kinds == Kind.MEASURED])
    if not signed:
        kinds[negative] = Kind.NEGATIVE_CODE
    below = np.isin(kinds, _BELOW)
    limits = np.where(below, np.abs(values), np.nan)
    values[below] = _stand_ins(limits[below], values[kinds == Kind.MEASURED])
    return Assays(field, values, kinds, signed, tuple(sentinels), limits=limits, footnoted=tuple(footnoted))


def read_numbers(cells: Sequence[object], field: str) -> np.ndarray:
    """A column of depths or coordinates: the same spellings as assays, but no codes. NaN where there is no number."""
    values, kinds, _ = _read_cells(cells, field, None)
    return np.where((kinds == Kind.MEASURED) & (np.abs(values) < _HUGE), values, np.nan)


def _find_sentinels(values: np.ndarray) -> list[float]:
    """The numbers among `values`, such as -9999, that stand for no sample.

    A number that looks like one is still a measurement where the data run through it, as residuals do through -99.
    """
    distinct, counts = np.unique(values, return_counts=True)
    huge = np.abs(distinct) >= _HUGE
    rounded = np.round(np.where(huge, 0, distinct), 2)
    # Only a value with two decimals at most can be one, which spares formatting a million measurements.
    plausible = ((distinct <= -99) | (distinct >= 9999)) & np.isclose(distinct, rounded, rtol=1e-7, atol=0)
    suspect = huge.copy()
    suspect[plausible] = [_SENTINEL.fullmatch(f"{value:.12g}") is not None for value in rounded[plausible]]
    others, other_counts = distinct[~suspect], counts[~suspect]
    return [
        float(value)
        for value, count in zip(distinct[suspect], counts[suspect])
        if abs(value) >= _HUGE or _stands_apart(value, count, others, other_counts)
    ]


def _stands_apart(value: float, count: int, others: np.ndarray, other_counts: np.ndarray) -> bool:
    neighbours = other_counts[np.abs(others - value) <= 0.1 * abs(value)]
    if count > 2 + 3 * neighbours.max(initial=0):
        return True
    # High assays are sparse by nature, so a lone 9999 has to be far above all the rest.
    return neighbours.size == 0 if value < 0 else bool(value > 2 * others.max(initial=0))


def _refuse_possible_cap(measured: np.ndarray, sentinels: list[float], field: str, rows: Sequence[int] | None) -> None:
    """Where results run up to a repeated 9999 and no further, it may mark the very best samples."""
    highest = measured[~np.isnan(measured) & ~np.isin(measured, sentinels)].max(initial=0)
    for value in sentinels:
        if highest < value <= 2 * highest:
            reason = f'could mean no sample or a result above the upper limit. Write "NA" or ">{value:g}"'
            raise _bad_cell(field, int(np.argmax(measured == value)), rows, f"{value:g}", reason)


def _refuse_total(measured: np.ndarray, field: str, rows: Sequence[int] | None) -> None:
    """A spreadsheet's sum under the column would pass for the best sample of the survey."""
    filled = np.flatnonzero(np.abs(measured) < _HUGE)
    if len(filled) > _FEWEST_TO_SUM:
        last, others = measured[filled[-1]], measured[filled[:-1]]
        if abs(last) > np.abs(others).max() and np.isclose(last, others.sum(), rtol=1e-5, atol=0):
            reason = "is the sum of the rows above it. Remove the row of totals"
            raise _bad_cell(field, int(filled[-1]), rows, f"{last:.12g}", reason)


def _bad_cell(field: str, index: int, rows: Sequence[int] | None, text: str, reason: str) -> InputError:
    row = index + 1 if rows is None else rows[index]
    return InputError(f"Field '{field}', row {row}: the value \"{text.strip()[:60]}\" {reason}.")


def _read_cells(
    cells: Sequence[object], field: str, rows: Sequence[int] | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each cell's number and kind, and the cells with a footnote mark."""
    is_numeric = isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu"
    if is_numeric or all(issubclass(kind, (numbers.Real, type(None))) for kind in set(map(type, cells))):
        values = np.array(cells, dtype=float)
        return values, np.where(np.isnan(values), Kind.BLANK, Kind.MEASURED).astype(np.uint8), []
    texts = [cell if isinstance(cell, str) else _as_text(cell) for cell in cells]
    position = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    marks = infer_marks(position)
    values, kinds = np.empty(len(position)), np.zeros(len(position), np.uint8)
    footnoted = []
    for text, index in position.items():
        number = _plain_number(text)
        if number is not None and (marks.point or not could_be_thousands(text)):
            values[index] = number
            continue
        try:
            kinds[index], values[index] = read_text(text, marks)
        except UnreadableText as reason:
            raise _bad_cell(field, texts.index(text), rows, text, str(reason)) from None
        if has_footnote(text):
            footnoted.append(text.strip())
    order = np.fromiter(map(position.__getitem__, texts), np.intp, len(texts))
    return values[order], kinds[order], footnoted


def _as_text(cell: object) -> str:
    if isinstance(cell, numbers.Real):
        return f"{float(cell):.17e}"  # No locale could read this another way.
    return "" if cell is None else str(cell)


def _plain_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if number == number and "_" not in text else None


def _is_signed(measured: np.ndarray) -> bool:
    """Whether negative numbers are measurements. Detection limits are few, round or repeated, and unevenly spaced."""
    limits, counts = np.unique(-measured[measured < 0], return_counts=True)
    if limits.size == 0:
        return False
    if limits.size > _MOST_DETECTION_LIMITS or (limits.size > 3 and counts.mean() < 2):
        return True
    mantissas = limits / 10 ** np.floor(np.log10(limits))
    is_round = np.isclose(2 * mantissas, np.round(2 * mantissas), rtol=1e-6)
    if np.any(~is_round & (counts < 3)):
        return True
    # Rounded residuals step evenly through zero: -3, -2, -1, 0, 1.
    rungs = 2 if np.any(measured == 0) else 3
    return limits.size >= rungs and np.allclose(limits[:rungs] / limits[0], np.arange(1, rungs + 1), rtol=1e-6)


def _stand_ins(limits: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Values for results below detection; `limits` is NaN where the cell names none."""
    positive = measured[measured > 0]
    known = np.concatenate([positive, limits[limits > 0]])
    halves = np.where(np.isnan(limits), known.min() if known.size else 0.0, limits) / 2
    # An old, insensitive method's "<1000" must not turn into a high value.
    return np.minimum(halves, np.median(positive)) if positive.size and limits.size else halves
