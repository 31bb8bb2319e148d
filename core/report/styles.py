"""How results look, on the map and in reports."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from ..counting.binning import Distribution, Ranges
from ..counting.cells import Cells
from ..raster.writing import Written
from ..wording import distinct_numbers, percent

BEST_SHARES = (0.5, 0.25, 0.1, 0.05, 0.02, 0.01)
COLD_TO_HOT = ("#3f6fa8", "#9cc3dc", "#e9f0cf", "#fdd27a", "#f58b45", "#d7372a", "#7f0a2a")
LIGHT_TO_DARK = ("#fbf7d0", "#cfe8b3", "#8fd0b6", "#4db0c2", "#2b83b8", "#27519f", "#17245e")
LONGEST_BOUND = 7  # characters
BINARY = ("#e4e4e4", "#2e8b57")


class Style(NamedTuple):
    """Classes, or ranges that each include their upper value."""

    values: Sequence[float]
    colours: Sequence[str]
    labels: Sequence[str]
    paletted: bool = False

    def qml(self) -> str:
        tag = "paletteEntry" if self.paletted else "item"
        entries = "".join(
            f'<{tag} value="{value:.17g}" color="{colour}" alpha="255" label="{escape(label)}"/>'
            for value, colour, label in zip(self.values, self.colours, self.labels)
        )
        if self.paletted:
            renderer = f'type="paletted"><colorPalette>{entries}</colorPalette>'
        else:
            shader = f'<colorrampshader colorRampType="DISCRETE" classificationMode="3" clip="0">{entries}'
            renderer = f'type="singlebandpseudocolor"><rastershader>{shader}</colorrampshader></rastershader>'
        return (
            '<!DOCTYPE qgis>\n<qgis version="3.22.0" styleCategories="Symbology"><pipe>'
            f'<rasterrenderer band="1" opacity="1" alphaBand="-1" {renderer}</rasterrenderer></pipe></qgis>\n'
        )


def prospectivity(written: Written) -> Style:
    """Breaks at the best 1, 2, 5, 10, 25 and 50 % of the area. Where cells tie, labels give the true share."""
    sample = _distribution(written)
    if not sample.values.size:
        return measurements(written)
    at_or_above = np.cumsum(sample.areas[::-1])[::-1] / sample.areas.sum()
    halfway = np.sqrt(at_or_above[1:] * at_or_above[:-1])  # between neighbouring shares, as a ratio
    nearest = np.searchsorted(-halfway, np.negative(BEST_SHARES))
    firsts = np.arange(len(sample.values)) if len(sample.values) <= len(COLD_TO_HOT) else np.union1d(0, nearest)
    edges = sample.values[firsts[1:] - 1]
    labels = [f"Best {percent(at_or_above[first], 2)}" for first in firsts[1:]]
    bounds = distinct_numbers(sample.values[firsts[1:]].tolist(), least_digits=2)
    if all(len(bound) <= LONGEST_BOUND for bound in bounds):  # nobody can picture 0.0000031: the rank says it better
        labels = [f"{label} (from {bound})" for label, bound in zip(labels, bounds)]
    return Style([*edges.tolist(), np.inf], _spread(COLD_TO_HOT, len(firsts)), ["The rest", *labels])


def measurements(written: Written, colours: Sequence[str] = LIGHT_TO_DARK) -> Style:
    """Ranges of equal area."""
    edges = _distribution(written).cutoffs(len(colours))[:-1]
    labels, unit = Ranges(edges).labels(), written.output.metadata.get("unit")
    if unit and len(edges):
        labels = [f"{label} {unit}" for label in labels]
    return Style([*edges.tolist(), np.inf], _spread(colours, len(edges) + 1), labels)


def classes(written: Written, ordered: bool = False) -> Style:
    """The output's named classes: in unrelated colours, or light to dark if they are `ordered`."""
    codes = sorted(written.output.class_names)
    if codes in ([0, 1], [1]):
        colours = list(BINARY[-len(codes) :])
    else:
        colours = _spread(LIGHT_TO_DARK, len(codes)) if ordered else [_unrelated(rank) for rank in range(len(codes))]
    return Style(codes, colours, [written.output.class_names[code] for code in codes], paletted=True)


def _distribution(written: Written) -> Distribution:
    return Distribution(Cells.of(written.preview))


def _spread(ramp: Sequence[str], count: int) -> list[str]:
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in ramp]).T
    positions = np.linspace(0, len(ramp) - 1, count)
    mixed = np.array([np.interp(positions, np.arange(len(ramp)), channel) for channel in channels]).T
    return [_hex(colour) for colour in mixed]


def _unrelated(rank: int) -> str:
    hue = (0.08 + rank * 0.618034) % 1  # the golden ratio keeps neighbours apart
    return _hex(255 * np.array(colorsys.hls_to_rgb(hue, (0.62, 0.5, 0.74)[rank % 3], 0.55)))


def _hex(channels: np.ndarray) -> str:
    return "#" + bytes(np.round(channels).astype(np.uint8)).hex()
