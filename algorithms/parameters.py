"""Parameter definitions. Each takes its name, its label and its help."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

Parameter = Any  # a QgsProcessingParameterDefinition

POINTS = QgsProcessing.SourceType.TypeVectorPoint
LINES = QgsProcessing.SourceType.TypeVectorLine
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
ANY_GEOMETRY = QgsProcessing.SourceType.TypeVectorAnyGeometry
ANY_TABLE = QgsProcessing.SourceType.TypeVector
RASTER = QgsProcessing.SourceType.TypeRaster
DEPOSIT_TYPES = (POINTS, POLYGONS, ANY_TABLE)  # QGIS can't offer plain tables without offering lines too
JSON_FILES = "JSON files (*.json)"
LARGEST = sys.float_info.max


def helped(parameter: Parameter, about: str) -> Parameter:
    parameter.setHelp(about)
    return parameter


def advanced(parameter: Parameter) -> Parameter:
    parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    return parameter


def raster(name: str, label: str, about: str, optional: bool = False) -> Parameter:
    return helped(QgsProcessingParameterRasterLayer(name, label, optional=optional), about)


def rasters(name: str, label: str, about: str, optional: bool = False) -> Parameter:
    return helped(QgsProcessingParameterMultipleLayers(name, label, RASTER, optional=optional), about)


def features(
    name: str, label: str, about: str, types: Sequence[Any] = (ANY_GEOMETRY,), optional: bool = False
) -> Parameter:
    return helped(QgsProcessingParameterFeatureSource(name, label, list(types), optional=optional), about)


def field(
    name: str, label: str, about: str, of: str = "INPUT", optional: bool = False, several: bool = False
) -> Parameter:
    definition = QgsProcessingParameterField(name, label, None, of, allowMultiple=several, optional=optional)
    return helped(definition, about)


def area(name: str, label: str, about: str) -> Parameter:
    """Optional polygons, closed lines or raster."""
    return helped(QgsProcessingParameterMapLayer(name, label, optional=True, types=[POLYGONS, LINES, RASTER]), about)


def number(
    name: str, label: str, about: str, default: float | None = None, low: float = -LARGEST, high: float = LARGEST
) -> Parameter:
    """Optional unless it has a default or is passed through `required`."""
    kind = QgsProcessingParameterNumber.Type.Double
    return helped(QgsProcessingParameterNumber(name, label, kind, default, default is None, low, high), about)


def integer(
    name: str, label: str, about: str, default: int | None = None, low: int = 0, high: int = 2**31 - 1
) -> Parameter:
    kind = QgsProcessingParameterNumber.Type.Integer
    return helped(QgsProcessingParameterNumber(name, label, kind, default, default is None, low, high), about)


def required(parameter: Parameter) -> Parameter:
    parameter.setFlags(parameter.flags() & ~QgsProcessingParameterDefinition.Flag.FlagOptional)
    return parameter


def choice(name: str, label: str, about: str, options: Sequence[str], default: str = "") -> Parameter:
    """The default is the first option unless given. Their order is contract, since models pass an index."""
    definition = QgsProcessingParameterEnum(name, label, list(options), False, default or options[0], False, True)
    return helped(definition, about)


def switch(name: str, label: str, about: str, default: bool = False) -> Parameter:
    return helped(QgsProcessingParameterBoolean(name, label, default), about)


def text(name: str, label: str, about: str, lines: bool = False) -> Parameter:
    return helped(QgsProcessingParameterString(name, label, None, lines, True), about)


def raster_output(name: str, label: str, about: str, by_default: bool = True) -> Parameter:
    """Any output but OUTPUT can be skipped."""
    return helped(QgsProcessingParameterRasterDestination(name, label, None, name != "OUTPUT", by_default), about)


def features_output(name: str, label: str, about: str, kind: Any = ANY_TABLE, by_default: bool = True) -> Parameter:
    return helped(QgsProcessingParameterFeatureSink(name, label, kind, None, name != "OUTPUT", by_default), about)


def file_output(name: str, label: str, about: str, files: str, by_default: bool = True) -> Parameter:
    return helped(QgsProcessingParameterFileDestination(name, label, files, None, True, by_default), about)


def number_output(name: str, label: str) -> QgsProcessingOutputNumber:
    return QgsProcessingOutputNumber(name, label)


def report() -> Parameter:
    return file_output("REPORT", "Report", "One web page with the verdict, plots and tables.", "HTML files (*.html)")


def grid() -> Parameter:
    about = "The result has this raster's cells, and is nodata where this is. Make one with the Study grid tool."
    return raster("GRID", "Study grid", about)


def evidence_name(example: str) -> Parameter:
    about = f"What tables, reports and saved models call this evidence. Empty gives a name such as '{example}'."
    return advanced(text("NAME", "Name of the evidence", about))


def deposits(optional: bool = False) -> Parameter:
    about = (
        "Known occurrences, in any CRS, or a table with x and y columns. A polygon counts as one point inside it. If "
        "the table also holds barren holes, without a 0/1 field that says so, filter it."
    )
    return features("DEPOSITS", "Known deposits", about, DEPOSIT_TYPES, optional)


def band() -> Parameter:
    return advanced(integer("BAND", "Band", "Which band of the raster to use.", 1, 1))


def model_file(about: str, optional: bool = False) -> Parameter:
    return helped(QgsProcessingParameterFile("MODEL", "Model file", optional=optional, fileFilter=JSON_FILES), about)


def one_per_cell() -> Parameter:
    about = "Keeps a cluster of shafts on one ore body from counting as many deposits."
    return advanced(switch("ONE_PER_CELL", "Count deposits in one unit cell once", about, True))


def study_area() -> Parameter:
    about = (
        "Polygons, or a raster, which then also sets the grid and covers wherever it has data (or is not 0, in a "
        "mask of two values). Empty means wherever any layer has data."
    )
    return area("STUDY_AREA", "Study area", about)


def strike_range() -> list[Parameter]:
    about = (
        "Keeps segments that strike from the first angle clockwise to the second, from true north. 160 to 20 passes "
        "through north."
    )
    return [
        number("STRIKE_FROM", "Strike from (degrees)", about, None, 0, 360),
        number("STRIKE_TO", "Strike to (degrees)", about, None, 0, 360),
    ]
