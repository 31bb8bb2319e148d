"""Three drill tables to a ranked list of intercepts and a section.

Joins collars, surveys and assays into 3-D intervals, lists the intercepts of one element by grade times length, and
draws a section through the best hole or along your own line.

The tables can be plain CSV files or workbooks, with their columns under their usual names. Lengths are in the unit
of the depths, which is taken to be that of the collars' coordinates unless a heading says otherwise.
"""

from qgis.core import QgsProcessingParameterCrs

from .workflow import Workflow, p

model = Workflow(__name__, "Drill tables to intercepts and a section", __doc__, page="drill-holes")
model.input(p.features("COLLARS", "Collars", "Points, or a table with coordinates and elevations.", [p.ANY_TABLE]))
model.input(p.features("SURVEYS", "Surveys", "Hole, depth, azimuth and dip.", [p.ANY_TABLE], optional=True))
model.input(p.features("ASSAYS", "Assays", "Hole, from, to and the results.", [p.ANY_TABLE]))
model.input(p.field("FIELD", "Element", "The assay field, as numbers or text.", "ASSAYS"))
model.input(p.helped(QgsProcessingParameterCrs("CRS", "CRS of the collars", optional=True), "If they have none."))
model.input(p.number("CUTOFF", "Cut-off", "In the assays' unit. Empty takes the anomaly threshold."))
model.input(p.number("MIN_LENGTH", "Least length", "Shorter intercepts are left out.", 0, low=0))
model.input(p.number("MAX_DILUTION", "Internal dilution", "The longest run of waste in an intercept.", 0, low=0))
model.input(p.features("LINE", "Section line", "Empty passes through the best hole.", [p.LINES], optional=True))

model.stage("Place the samples")
model.step("holes", "drillholes", "Drill holes", COLLARS="@COLLARS", SURVEYS="@SURVEYS", ASSAYS="@ASSAYS", CRS="@CRS")
model.comment("Choose here any column without a usual name, the unit of depths and the sign of dips.")
model.output("OUTPUT", "Drill intervals", "3-D lines with the assays.")

model.stage("Rank and draw")
model.step(
    "intercepts",
    "intercepts",
    "Intercepts",
    INPUT="@holes.OUTPUT",
    FIELD="@FIELD",
    CUTOFF="@CUTOFF",
    MIN_LENGTH="@MIN_LENGTH",
    MAX_DILUTION="@MAX_DILUTION",
)
model.output("OUTPUT", "Intercepts", "Ranked by grade times length.")
model.output("REPORT", "Intercept report", "The best intercepts.")
model.step("section", "drillsection", "Section", INPUT="@holes.OUTPUT", FIELD="@FIELD", CUTOFF="@CUTOFF", LINE="@LINE")
model.comment("Widen it here to take in more holes.")
model.output("REPORT", "Section", "The drawing, and where its line runs.")
