"""Satellite scenes, whose tilted outline is padded with zeros that are seldom declared as nodata."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..wording import listed
from .band import Band
from .grid import Window
from .job import Job


def without_border(job: Job, bands: Sequence[Band]) -> Sequence[Band]:
    """Makes 0 nodata if every band has it in all four corners and an image in the middle."""
    if not all(map(_has_border, bands)):
        return bands
    job.warn(f"0 fills the corners of {listed([repr(band.name) for band in bands])}. It was read as nodata.")
    return [replace(band, nodata=0) for band in bands]


def _has_border(band: Band) -> bool:
    def value(row: int, column: int) -> float:
        return band.file.read(band.index, Window(row, column, 1, 1)).item()

    corners = (value(row, column) for row in (0, band.height - 1) for column in (0, band.width - 1))
    if band.nodata is not None or band.class_names or any(corners):
        return False
    return value(band.height // 2, band.width // 2) not in (0, 1)
