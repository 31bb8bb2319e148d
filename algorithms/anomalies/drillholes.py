from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsProcessingParameterCrs

from ...core.tasks.anomalies.collars import DIP_SIGNS, DrillColumns
from ...core.tasks.anomalies.drillholes import DEPTH_UNITS, drill_holes
from .. import parameters as p
from ..run import Run
from ..tool import Tool

# By parameter: the field of `DrillColumns`, its table, its label and some usual names
COLUMNS = {
    "COLLAR_HOLE_FIELD": ("collar_hole", "COLLARS", "Collars: hole", "HoleID or BHID"),
    "X_FIELD": ("x", "COLLARS", "Collars: easting", "X, East or XCOLLAR"),
    "Y_FIELD": ("y", "COLLARS", "Collars: northing", "Y, North or YCOLLAR"),
    "Z_FIELD": ("z", "COLLARS", "Collars: elevation", "Z, RL or Elevation"),
    "SURVEY_HOLE_FIELD": ("survey_hole", "SURVEYS", "Surveys: hole", "HoleID or BHID"),
    "DEPTH_FIELD": ("depth", "SURVEYS", "Surveys: depth", "Depth or AT"),
    "AZIMUTH_FIELD": ("azimuth", "SURVEYS", "Surveys: azimuth", "Azimuth, Azi or AZ"),
    "DIP_FIELD": ("dip", "SURVEYS", "Surveys: dip", "Dip or Inclination"),
    "HOLE_FIELD": ("assay_hole", "ASSAYS", "Assays: hole", "HoleID or BHID"),
    "FROM_FIELD": ("depth_from", "ASSAYS", "Assays: from", "From or Depth_From"),
    "TO_FIELD": ("depth_to", "ASSAYS", "Assays: to", "To or Depth_To"),
}


def column_parameter(name: str, table: str = "") -> p.Parameter:
    _, own_table, label, usual = COLUMNS[name]
    about = f"Empty finds it by its usual names, such as {usual}."
    return p.advanced(p.field(name, label, about, table or own_table, optional=True))


class DesurveyHoles(Tool):
    ID = "drillholes"
    TITLE = "Drill holes"
    PAGE = "drill-holes"
    TAGS = ("desurvey", "collar", "survey", "assay", "borehole", "drillhole", "minimum curvature", "3d", "trace")
    TILED = False
    HELP = """
        Joins tables of collars, surveys and assays into 3-D intervals, by minimum curvature.

        The tables can be plain CSV files or workbooks. Their columns are found by their usual names, and dips may be
        positive or negative downward. Azimuths are from the grid's north.

        The log names overlaps, gaps, sharp turns and holes without a collar or a survey. Give the result to 'Drill
        intercepts', 'Drill section' or 'Anomaly thresholds (samples)'.
    """

    def declare(self) -> Iterable[Any]:
        surveys = "Hole, depth, azimuth and dip. Empty takes each hole's azimuth and dip from the collars."
        crs = QgsProcessingParameterCrs("CRS", "CRS of the collars", optional=True)
        sign = "auto takes the sign of most holes to mean down. all_down suits tables that mix both."
        unit = "auto is what the heading says, as in From_ft, or else the unit of the collars' coordinates."
        intervals = "3-D lines with hole, depth_from, depth_to, length, mid_x, mid_y, mid_z and the assays."
        problems = "Every overlap and gap, and the assays that could not be placed."
        yield p.features("COLLARS", "Collars", "Points, or a table with coordinates and elevations.", [p.ANY_TABLE])
        yield p.features("SURVEYS", "Surveys", surveys, [p.ANY_TABLE], optional=True)
        yield p.features(
            "ASSAYS", "Assays", "Hole, from, to and the results, as the laboratory wrote them.", [p.ANY_TABLE]
        )
        yield p.helped(crs, "For a table of coordinates. Empty keeps the layer's own, or none for a mine grid.")
        yield p.choice("DEPTH_UNIT", "Unit of depths", unit, DEPTH_UNITS)
        yield p.advanced(p.choice("DIP_SIGN", "Sign of dips", sign, DIP_SIGNS))
        yield from map(column_parameter, COLUMNS)
        yield p.features_output("OUTPUT", "Drill intervals", intervals, p.LINES)
        yield p.features_output("TRACES", "Drill traces", "One 3-D line for each hole.", p.LINES, by_default=False)
        yield p.features_output("PROBLEMS", "Problems", problems, by_default=False)
        yield p.number_output("HOLE_COUNT", "Holes with assays")

    def execute(self, run: Run) -> dict[str, Any]:
        holes = drill_holes(
            run.features("COLLARS"),
            run.features("SURVEYS") if run.given("SURVEYS") else None,
            run.features("ASSAYS"),
            crs=run.stated_crs("CRS"),
            dip_sign=run.choice("DIP_SIGN"),
            depth_unit=run.choice("DEPTH_UNIT"),
            columns=DrillColumns(**{field: run.text(name) for name, (field, *_) in COLUMNS.items()}),
            job=run.job,
        )
        run.write("OUTPUT", holes.features)
        run.write("TRACES", holes.traces)
        run.write("PROBLEMS", holes.problems)
        return {"HOLE_COUNT": len(holes.traces)}
