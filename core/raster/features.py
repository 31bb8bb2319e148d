"""A table, with or without geometries, as plain data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from ..errors import InputError
from .job import Job, working
from .saving import save_features
from .shapes import Shapes

Columns = Mapping[str, type]  # str, int or float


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

    def shapes(self) -> Shapes:
        if self.geometries is None:
            raise InputError(f"'{self.name}' is a table without geometry. Give a layer of points, lines or polygons.")
        return Shapes.from_wkb(self.name, self.crs, self.geometries)

    def save(self, path: str | PathLike[str], job: Job | None = None) -> None:
        """In the format that the extension names, such as .gpkg or .csv."""
        with working(job) as job:
            save_features(job, self, path)
