"""Writes help/reference.md from the tools: .ci/with-qgis test python3 tests/write_reference.py"""

import re

from support import ROOT, start_qgis

from prospectivity.algorithms.parameters import RASTER
from prospectivity.algorithms.run import SCHEDULER
from prospectivity.algorithms.tool import GROUPS, Tool

PATH = ROOT / "help" / "reference.md"
INTRODUCTION = """# Tool reference

Generated from the tools. The names are those for [commands and scripts](headless.md), where a tool's id follows
`prospectivity:`. A parameter with no default is required unless it says optional. Tools that work through rasters also
take `SCHEDULER`, the address of a [Dask cluster](cluster.md).
"""
KINDS = {
    "source": "features",
    "vector": "features",
    "multilayer": "layers",
    "layer": "polygons or raster",
    "string": "text",
    "boolean": "true or false",
    "crs": "CRS",
    "matrix": "table",
    "sink": "output layer",
    "vectorDestination": "output layer",
    "rasterDestination": "output raster",
    "fileDestination": "output file",
}


def reference():
    algorithms = start_qgis().processingRegistry().providerById("prospectivity").algorithms()
    parts = [INTRODUCTION]
    for group in [*(title for _, title in GROUPS.values()), "Ready models"]:
        members = sorted((tool for tool in algorithms if tool.group() == group), key=lambda tool: tool.name())
        parts += [f"## {group}\n", *map(section, members)]
    return "\n".join(parts)


def section(tool):
    page = tool.PAGE if isinstance(tool, Tool) else tool.page()
    lines = [f"### {tool.displayName()}\n", f"`{tool.name()}`: {plain(tool.shortDescription())} [More]({page}.md)\n"]
    lines += ["| Name | Takes | Meaning |", "|---|---|---|"]
    definitions = [definition for definition in tool.parameterDefinitions() if definition.name() != SCHEDULER]
    if not isinstance(tool, Tool):  # QGIS versions order a model's parameters differently
        definitions.sort(key=lambda definition: (definition.isDestination(), definition.name()))
    for definition in definitions:
        meaning = plain(f"{definition.description()}. {definition.help()}".strip())
        lines.append(f"| `{definition.name()}` | {takes(definition)} | {meaning} |")
    for output in tool.outputDefinitions():
        if output.type() == "outputNumber":
            lines.append(f"| `{output.name()}` | output number | {plain(output.description())}. |")
    return "\n".join(lines) + "\n"


def takes(definition):
    kind, default = definition.type(), definition.defaultValue()
    text = ", ".join(definition.options()) if kind == "enum" else KINDS.get(kind, kind)
    if kind == "multilayer" and definition.layerType() == RASTER:
        text = "rasters"
    if isinstance(default, list):
        default = ", ".join(default)
    if kind == "enum" and isinstance(default, int):
        default = definition.options()[default]
    if default not in (None, "") and not definition.isDestination():
        default = str(default).lower() if kind == "boolean" else f"{float(default):g}" if kind == "number" else default
        return f"{text}; default {default}"
    return f"{text}; optional" if definition.flags() & definition.Flag.FlagOptional else text


def plain(text):
    """Safe in a Markdown table."""
    return re.sub(r"([|*<])", r"\\\1", " ".join(text.split()))


if __name__ == "__main__":
    PATH.write_text(reference(), encoding="utf-8")
