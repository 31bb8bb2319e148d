"""The fields that a task is asked to use, and numbers that users type for each of them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...errors import InputError
from ...numbers import as_number
from ...raster.features import Features


def fields_named(features: Features, names: str | Sequence[str]) -> list[str]:
    """One name or several, as the table spells them, each once."""
    return list(dict.fromkeys(map(features.field_named, [names] if isinstance(names, str) else names)))


def read_cutoffs(text: str) -> dict[str, float]:
    """From 'Cu=200; Au=0.5'. Colons serve as well, and so do commas before a name."""
    cutoffs = {}
    for item in filter(str.strip, re.split(r"[;\n]|,\s*(?=[^\d\s])", text)):
        name, value = re.fullmatch(r"\s*(.*?)[\s=:>]*([^\s=:>]*)\s*", item).groups()  # type: ignore[union-attr]
        # 1,500 stays a whole number, as everywhere else.
        cutoff = as_number(value) if as_number(value) is not None else as_number(value.replace(",", "."))
        if not name or cutoff is None:
            raise InputError(f"Cannot read the cut-off '{item.strip()}'. Write them without units, as Cu=200; Au=0.5.")
        cutoffs[name] = cutoff
    return cutoffs
