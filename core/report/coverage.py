"""Where the evidence is missing or unlike what the model was trained on."""

from __future__ import annotations

from collections.abc import Sequence

from ..learning.coverage import Coverage
from ..wording import number, percent
from .page import Table


def extrapolations(coverage: Sequence[Coverage], cell_km2: float) -> list[str]:
    return [
        f"'{layer.name}' lies outside its training range over {number(layer.unfamiliar * cell_km2)} km² "
        f"({percent(layer.unfamiliar / layer.cells, 2)} of the area), where the map extrapolates."
        for layer in coverage
        if layer.unfamiliar and not layer.unseen.size
    ]


def coverage_table(coverage: Sequence[Coverage], cell_km2: float) -> Table:
    headings = ["Layer", "Missing (km²)", "Share", "In unseen classes or outside the training range (km²)", "Share"]
    rows = [
        [
            layer.name,
            *(x for own in (layer.missing, layer.unfamiliar) for x in (own * cell_km2, percent(own / layer.cells))),
        ]
        for layer in coverage
    ]
    return Table(headings, rows)
