"""Classes as users type them: by name or by code, singly, in lists and in groups."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..counting.binning import Classes, Ranges
from ..errors import InputError
from ..numbers import as_number, plain_signs
from ..wording import listed

SEPARATOR = re.compile(r"([,;=+\n])")
SPAN = re.compile(r"(.+?)\s+to\s+(.+)|(\d+)\s*-\s*(\d+)")


class Group(NamedTuple):
    members: list[int]  # positions among the layer's classes
    title: str = ""


class ClassList:
    """Finds classes whatever the case, spacing or kind of dash, and although their names may hold separators."""

    def __init__(self, layer: str, classes: Classes, ranges: Ranges | None = None) -> None:
        self.layer, self.labels, self.values = layer, classes.labels(), classes.values.tolist()
        self._edges = [] if ranges is None else ranges.edges.tolist()
        self._named: dict[str, list[int]] = {}
        for index, label in enumerate(self.labels):
            for key in {_key(label), _key(re.sub(r"(?<=\d),(?=\d{3})", "", label))}:
                self._named.setdefault(key, []).append(index)
        self._most_pieces = max((len(SEPARATOR.split(key)) for key in self._named), default=1)

    def find(self, text: str) -> list[int]:
        """The positions of all the classes that the text names, in order."""
        return sorted({index for item, _ in self._items(text) if item for index in self._resolve(item)})

    def groups(self, text: str) -> list[Group]:
        """From 'v01, v02; cover = 9, 10'. A semicolon or a new line ends a group."""
        groups = [Group([])]
        for item, separator in self._items(text):
            if separator == "=" and not groups[-1].members:
                groups[-1] = Group([], item)
            elif separator == "=":
                raise InputError(f"Put a semicolon or a new line before the group '{item}'.")
            elif item:
                groups[-1].members.extend(self._resolve(item))
            if separator in (";", "\n"):
                groups.append(Group([]))
        if empty := [group.title for group in groups if group.title and not group.members]:
            raise InputError(f"The group '{empty[0]}' has no classes. List them after the equals sign.")
        return [Group(sorted(set(members)), title) for members, title in groups if members]

    def _items(self, text: str) -> Iterator[tuple[str, str]]:
        """Each item and the separator after it. The longest stretch that is a name counts as one item."""
        pieces, start = [*SEPARATOR.split(text), ""], 0
        while start < len(pieces):
            stops = range(min(start + self._most_pieces, len(pieces) - 1), start, -2)
            stop = next((stop for stop in stops if _key("".join(pieces[start:stop])) in self._named), start + 1)
            yield "".join(pieces[start:stop]).strip().strip("'\"").strip(), pieces[stop]
            start = stop + 1

    def _resolve(self, item: str) -> list[int]:
        if indices := self._single(item):
            return indices
        if span := SPAN.fullmatch(plain_signs(item)):
            ends = [end for end in span.groups() if end]
            if all(as_number(end) in self._edges for end in ends):
                raise InputError(
                    f"'{item}' could mean codes or values of '{self.layer}'. For codes write '#{ends[0]} to "
                    f"#{ends[1]}'; for values, name the first and last range."
                )
            first, last = map(self._single, ends)
            if first and last:
                return list(range(min(first + last), max(first + last) + 1))
        raise InputError(
            f"'{self.layer}' has no class '{item}'. It has {self._described(range(len(self.labels)))}. "
            "Give names or codes, with commas between them."
        )

    def _single(self, item: str) -> list[int]:
        """A name may belong to several codes. '#3' is always a code."""
        named = self._named.get(_key(item), [])
        named = [index for index in named if self.labels[index].strip() == item] or named
        code = as_number(item.removeprefix("#"))
        coded = [index for index, value in enumerate(self.values) if value == code]
        if len({self.labels[index] for index in named}) > 1 or (named and coded and coded[0] not in named):
            raise InputError(
                f"In '{self.layer}', '{item}' fits {self._described(sorted({*named, *coded}))}. "
                "Give the code after a hash, as in #3."
            )
        return named or coded

    def _described(self, chosen: range | list[int]) -> str:
        pairs = ((self.labels[index], f"{self.values[index]:.10g}") for index in chosen)
        return listed([code if label == code else f"'{label}' (code {code})" for label, code in pairs], 25)


def _key(name: str) -> str:
    return re.sub(r"[^\S\n]+", "", plain_signs(name)).strip("'\"").casefold()
