"""The spelling of one assay result: its number, its qualifier, or the word that stands in for it."""

from __future__ import annotations

import enum
import re
from collections.abc import Collection
from typing import NamedTuple


class Kind(enum.IntEnum):
    """What a cell of an assay column holds."""

    MEASURED = 0
    BELOW_LIMIT = 1
    BELOW_WORD = 2
    NEGATIVE_CODE = 3
    ABOVE_LIMIT = 4
    BLANK = 5
    MISSING_WORD = 6
    SENTINEL = 7
    CONTROL = 8  # the row is a blank, a standard or a duplicate


class Marks(NamedTuple):
    """Whether "," and "." before three digits are decimal marks in a column; None where it doesn't show."""

    comma: bool | None
    point: bool | None


class UnreadableText(ValueError):
    """The message completes the sentence 'The value ...'."""


# Words are compared in lower case, without spaces and punctuation.
_BELOW_WORDS = re.compile(r"bdl?|bld|dl|lo[dqr]|lld|[lm]dl|nd|notdetected|tr|trace|nil|x|belowdetection(limit)?")
_MISSING_WORDS = re.compile(
    r"|n[asr]|nan|null|none|in?s|nss|[ls]nr|missing|no(data|sample)|not(sampled|assayed|analy[sz]ed)"
    r"|insufficient(sample)?|value|div0|ref|num"  # The last four are spreadsheet errors, such as #VALUE!.
)
_PUNCTUATION = re.compile(r"[\s.\-_/#!?*<=]")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "—": "-", "≤": "<", "≥": ">", "’": "'"})
_RESULT = re.compile(r"'?(?P<qualifier>[<>]?)=?\s*(?P<sign>[-+]?)\s*(?P<digits>[\d.,][\d.,'\s]*)(?P<power>e[-+]?\d+)?")
_FOOTNOTE = re.compile(r"(?<=\d)\s*(?:[*†‡#§¹²³⁴⁵ᵃᵇᶜ]+|[(\[][a-z\d][)\]])$|^[*†‡]+\s*(?=[<>\d])")
_QUALIFIERS = {"": Kind.MEASURED, "<": Kind.BELOW_LIMIT, ">": Kind.ABOVE_LIMIT}
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_UNGROUPED = re.compile(r"(?=.*\d)\d*(?P<decimal>[.,])?\d*")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<group>[.,'\s])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))(?P<decimal>[.,])\d*)?")


def read_text(text: str, marks: Marks) -> tuple[Kind, float]:
    """The kind of result that `text` spells, and its number or limit (NaN if it has none)."""
    result = _match_result(text)
    if result and result["digits"].strip(".,' "):
        number = _plain_digits(result["digits"], marks)
        return _QUALIFIERS[result["qualifier"]], float(result["sign"] + number + (result["power"] or ""))
    if not text.strip():
        return Kind.BLANK, float("nan")
    word = _PUNCTUATION.sub("", text.translate(_TYPOGRAPHY).lower())
    if _BELOW_WORDS.fullmatch(word) or (not word and "<" in text):
        return Kind.BELOW_WORD, float("nan")
    if _MISSING_WORDS.fullmatch(word):
        return Kind.MISSING_WORD, float("nan")
    raise UnreadableText("is neither a number nor a known code. Write a number; assays may be <limit, >limit or NA")


def is_result(text: str) -> bool:
    """Whether a column of assays could hold `text`: a number in any spelling, or a known code."""
    try:
        return read_text(text, Marks(comma=True, point=True))[0] != Kind.BLANK
    except UnreadableText:
        return False


def has_footnote(text: str) -> bool:
    return _FOOTNOTE.search(text.strip()) is not None


def could_be_thousands(text: str) -> bool:
    """Whether `text` is like 1.234, which Python reads as a fraction but some locales as a whole number."""
    return _EITHER_WAY.fullmatch(text.strip().lstrip("+-")) is not None


def infer_marks(texts: Collection[str]) -> Marks:
    """Learn from a column's unambiguous cells how to read those like 1,234 and 1.234."""
    has_commas = any("," in text for text in texts)
    decimals, groups, has_hundreds = set(), set(), False
    for result in filter(None, map(_match_result, texts)):
        digits = result["digits"]
        layout = None if _EITHER_WAY.fullmatch(digits) else _layout(digits)
        if layout is None or not digits.strip(".,"):
            continue
        decimals.add(layout["decimal"])
        groups.add(layout.groupdict().get("group"))
        has_hundreds |= len(digits) == 3 and digits.isdigit() and result.group() == digits
        if "." in decimals and not has_commas:
            break
    if "." in decimals:
        return Marks(comma=False if "," in groups and "," not in decimals else None, point=True)
    if "." in groups:
        return Marks(comma=True, point=False)
    if "," in decimals:
        return Marks(comma=None if "," in groups else True, point=None)
    # Among whole numbers such as 850, and no other fraction, 1.234 may well be the next thousand.
    return Marks(comma=False if "," in groups else None, point=None if has_hundreds else True)


def _match_result(text: str) -> re.Match[str] | None:
    return _RESULT.fullmatch(_FOOTNOTE.sub("", text.translate(_TYPOGRAPHY).strip().lower()))


def _layout(digits: str) -> re.Match[str] | None:
    return _UNGROUPED.fullmatch(digits) or _GROUPED.fullmatch(digits)


def _plain_digits(digits: str, marks: Marks) -> str:
    """`digits` without grouping and with a decimal point."""
    either_way = _EITHER_WAY.fullmatch(digits)
    if either_way:
        mark = either_way[1]
        fraction, whole = digits.replace(mark, "."), digits.replace(mark, "")
        is_decimal = marks.comma if mark == "," else marks.point
        if is_decimal is None:
            raise UnreadableText(
                f"could mean {fraction} or {whole}. Write the whole field with one decimal mark "
                "and no thousands separator"
            )
        return fraction if is_decimal else whole
    layout = _layout(digits)
    if layout is None:
        raise UnreadableText("is not one number. Keep one result in each cell")
    return digits.replace(layout.groupdict().get("group", ""), "").replace(",", ".")
