"""How samples look on the map: the higher their class, the larger they are, and the further on top."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

import numpy as np

from ..raster.features import Features

# By geometry: the symbol's type, its layer, the names of its colour and size, and the least and greatest size in mm
_SYMBOLS = {
    "Point": ("marker", "SimpleMarker", "color", "size", (1.2, 2.6)),
    "Line": ("line", "SimpleLine", "line_color", "line_width", (0.3, 1.3)),
}


def graded_symbols(
    features: Features, field: str, labels: Sequence[str], colours: Sequence[str], edges: Sequence[float] = ()
) -> str:
    """QML for points or lines, and empty for other layers. Without `edges`, the labels are the field's values."""
    symbol = next((symbol for name, symbol in _SYMBOLS.items() if name in features.geometry_type), None)
    if symbol is None:
        return ""
    kind, layer, colour_key, size_key, sizes = symbol
    symbols = "".join(
        f'<symbol name="{rank}" type="{kind}"><layer class="{layer}" pass="{rank}"><Option type="Map">'
        f'<Option name="{colour_key}" value="{colour}" type="QString"/>'
        f'<Option name="outline_color" value="{colour}" type="QString"/>'
        f'<Option name="{size_key}" value="{size:.2f}" type="QString"/></Option></layer></symbol>'
        for rank, (colour, size) in enumerate(zip(colours, np.linspace(*sizes, len(colours))))
    )
    if edges:
        renderer, tags = "graduatedSymbol", ("ranges", "range")
        selections = [f'lower="{low:.17g}" upper="{high:.17g}"' for low, high in zip(edges, edges[1:])]
    else:
        renderer, tags = "categorizedSymbol", ("categories", "category")
        selections = [f'value="{escape(label)}"' for label in labels]
    classes = [
        f'<{tags[1]} {selection} label="{escape(label)}" symbol="{rank}" render="true"/>'
        for rank, (selection, label) in enumerate(zip(selections, labels))
    ]
    return (
        '<!DOCTYPE qgis>\n<qgis version="3.22.0" styleCategories="Symbology">'
        f'<renderer-v2 type="{renderer}" attr="{escape(field)}" symbollevels="1">'
        f"<{tags[0]}>{''.join(reversed(classes))}</{tags[0]}><symbols>{symbols}</symbols></renderer-v2></qgis>\n"
    )
