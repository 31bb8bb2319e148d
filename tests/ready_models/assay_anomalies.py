"""Assays through an extreme-value threshold to anomaly polygons.

Finds the value above which an element is anomalous, grids the samples and outlines the ground above that value. It
follows a study of copper and gold on a drill section at Jiguanzui, China.

It works in plan, or on a section: points without a CRS, with distance along the section and elevation in metres.

Each polygon has its mean and peak grade and the number of samples inside. One that rests on a single sample needs
resampling before drilling.
"""

from .workflow import Workflow, p

model = Workflow(__name__, "Assays to anomaly polygons", __doc__, page="workflows")
model.input(
    p.features(
        "SAMPLES",
        "Samples",
        "Points, or a table with x and y. Assays can stay as the laboratory wrote them.",
        [p.ANY_TABLE],
    )
)
model.input(p.field("FIELD", "Element", "The assay field, as numbers or text.", "SAMPLES"))
model.input(
    p.number(
        "CELL_SIZE",
        "Cell size (m)",
        "A quarter of the gap between samples or less. A few metres on a drill section.",
        100,
        low=0,
    )
)
model.input(
    p.number(
        "MAX_DISTANCE",
        "Maximum distance (m)",
        "Ground with no sample this near is unsampled. Empty takes it from the spacing of the samples.",
        low=0,
    )
)
model.input(p.number("THRESHOLD", "Your own threshold", "In the assays' unit. Empty finds it from the data."))

model.stage("Find the threshold")
model.step("threshold", "extremevalue", "Anomaly threshold", INPUT="@SAMPLES", FIELDS="@FIELD", THRESHOLD="@THRESHOLD")
model.comment(
    "The threshold comes from the samples, not from the grid, which smooths the tail away. Check it in the report."
)
model.output("OUTPUT", "Flagged samples", "Every sample, with its tier.")
model.output("REPORT", "Threshold report", "How the threshold was chosen, and how well the tail fits.")
model.step("grid", "studygrid", "Study grid", AREA="@threshold.OUTPUT", CELL_SIZE="@CELL_SIZE")
model.comment("The ground that the samples cover. A stray one, as at (0, 0), is named and left out.")

model.stage("Grid and cut")
model.step(
    "surface",
    "interpolate",
    "Grid the assays",
    INPUT="@SAMPLES",
    FIELD="@FIELD",
    GRID="@grid.OUTPUT",
    MAX_DISTANCE="@MAX_DISTANCE",
)
model.comment("Unsampled ground stays nodata. Tick logarithms here for tighter outlines around nuggets.")
model.output("OUTPUT", "Gridded assays", "In the assays' unit.")
model.step(
    "cut",
    "classify",
    "Cut at the threshold",
    INPUT="@surface.OUTPUT",
    METHOD="manual",
    BREAKS="@threshold.ANOMALY_THRESHOLD",
)
model.comment("Class 2 is above the threshold. Take the break from 'Threshold of possible anomalies' for a wider halo.")

model.stage("Outline")
model.step(
    "outline",
    "gdal:polygonize",
    "Outline the classes",
    INPUT="@cut.OUTPUT",
    BAND=1,
    FIELD="class",
    EIGHT_CONNECTEDNESS=False,
)
model.step(
    "keep",
    "native:extractbyattribute",
    "Keep the anomalies",
    INPUT="@outline.OUTPUT",
    FIELD="class",
    OPERATOR=0,
    VALUE="2",
)
model.step(
    "grades",
    "native:zonalstatisticsfb",
    "Mean and peak grade",
    INPUT="@keep.OUTPUT",
    INPUT_RASTER="@surface.OUTPUT",
    RASTER_BAND=1,
    COLUMN_PREFIX="grade_",
    STATISTICS=[2, 6],
)
model.step(
    "anomalies",
    "native:countpointsinpolygon",
    "Count their samples",
    POLYGONS="@grades.OUTPUT",
    POINTS="@threshold.OUTPUT",
    FIELD="samples",
)
model.comment("An anomaly of one sample may be a nugget or an error. Follow up those with several first.")
model.output("OUTPUT", "Anomaly polygons", "With grade_mean, grade_max and the number of samples.")
