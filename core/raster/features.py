"""A table, with or without geometries, as plain data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np

from ..errors import InputError
from ..samples.headings import distinct_names, element_of
from ..wording import listed
from .job import Job, working
from .saving import save_features
from .shapes import Shapes

Columns = Mapping[str, type]  # str, int, float, bool, date or datetime. Dates are held as ISO text.


@dataclass(frozen=True)
class Features:
    """Held by column. None, or NaN in an array of floats, stands for an empty cell."""

    name: str
    columns: Columns
    values: Mapping[str, Any]  # a list or an array for each column
    geometries: Sequence[bytes | None] | None = None  # as WKB; None for a plain table
    geometry_type: str = ""  # such as Point, MultiPolygon or LineStringZ
    crs: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    codes: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)  # by column, what its coded values stand for
    aliases: Mapping[str, str] = field(default_factory=dict)  # other names of columns, such as a file's own headings
    source: str = ""  # what it was read from, which saving must not replace

    @classmethod
    def of_rows(
        cls, name: str, columns: Columns, rows: Iterable[Mapping[str, Any]], geometry_type: str = "", crs: str = ""
    ) -> Features:
        """Absent columns are empty. With a `geometry_type`, each row has its WKB under 'geometry'."""
        rows = list(rows)
        values = {column: [row.get(column) for row in rows] for column in columns}
        geometries = [row.get("geometry") for row in rows] if geometry_type else None
        return cls(name, columns, values, geometries, geometry_type, crs)

    def __len__(self) -> int:
        return len(next(iter(self.values.values()), ())) if self.geometries is None else len(self.geometries)

    def rows(self) -> Iterator[dict[str, Any]]:
        return ({column: self.values[column][row] for column in self.columns} for row in range(len(self)))

    def field_named(self, name: str) -> str:
        """The column as this table spells it. A symbol finds the only column of that element."""
        if name in self.columns or self.aliases.get(name) in self.columns:
            return name if name in self.columns else self.aliases[name]
        matches = [column for column in self.columns if column.strip().lower() == name.strip().lower()]
        matches = matches or [column for column in self.columns if name and element_of(column) == name]
        if len(matches) != 1:
            raise InputError(f"'{self.name}' has no field '{name}'. It has {listed(list(self.columns), 30) or 'none'}.")
        return matches[0]

    def cells(self, name: str) -> list[Any]:
        """A column as Python values, with None for an empty cell."""
        cells = self.values[self.field_named(name)]
        if not isinstance(cells, np.ndarray):
            return list(cells)
        objects = cells.astype(object)
        objects[cells != cells] = None  # NaN
        return objects.tolist()

    def texts(self, name: str) -> list[str]:
        """A column as people read it: codes by their names, 7.0 as 7, and no spaces at the ends."""
        cells, names = self.cells(name), self.codes.get(self.field_named(name), {})
        if not names and self.columns[self.field_named(name)] is int and None not in cells:
            return list(map(str, cells))
        texts = {cell: names.get(cell) or _as_text(cell) for cell in set(cells)}
        return [texts[cell] for cell in cells]

    def take(self, rows: np.ndarray) -> Features:
        """Those rows, given by index or by a mask."""
        indices = np.arange(len(self))[rows].tolist()

        def taken(cells: Any) -> Any:
            return cells[rows] if isinstance(cells, np.ndarray) else [cells[index] for index in indices]

        values = {column: taken(cells) for column, cells in self.values.items()}
        return replace(self, values=values, geometries=None if self.geometries is None else taken(self.geometries))

    def with_columns(self, columns: Columns, values: Mapping[str, Any]) -> Features:
        """With more columns at the end. One whose name is taken gets a number, as in Cu_tier_2."""
        names = dict(zip(columns, distinct_names([*self.columns, *columns])[len(self.columns) :]))
        return replace(
            self,
            columns={**self.columns, **{names[column]: kind for column, kind in columns.items()}},
            values={**self.values, **{names[column]: values[column] for column in columns}},
        )

    def shapes(self) -> Shapes:
        if self.geometries is None:
            raise InputError(
                f"'{self.name}' is a table without geometry, and has no columns with the usual names of coordinates, "
                f"such as x and y: it has {listed(list(self.columns), 12)}. "
                "Rename them, or run 'Import samples' and choose them."
            )
        return Shapes.from_wkb(self.name, self.crs, self.geometries)

    def save(self, path: str | PathLike[str], job: Job | None = None) -> None:
        """In the format that the extension names, such as .gpkg or .csv. A GeoPackage keeps its other layers."""
        with working(job) as job:
            job.files.protect([self.source])
            save_features(job, self, path)


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}" if cell == cell else ""
    return "" if cell is None else str(cell).strip()
