"""Sample geochemistry through log-ratios and filters into modified weights of evidence.

Scores each sample for the ore element and its pathfinders against the survey's other elements, grids the score, splits
it into a regional and a local part, and weighs both against the known deposits, beside the survey's main association
of elements. It follows a study of gold and lake sediments in Nova Scotia.

Unsampled ground counts as missing, neither for nor against. Add your geological layers, such as distance to
anticlines and contacts, so that the map has something to go on there.

The components report says which elements make up that association.
"""

from .workflow import Workflow, p

model = Workflow(__name__, "Geochemistry to modified weights", __doc__, page="workflows")
model.input(
    p.features(
        "SAMPLES",
        "Samples",
        "Points, or a table with x and y. Assays can stay as the laboratory wrote them.",
        [p.ANY_TABLE],
    )
)
model.input(
    p.field(
        "ELEMENTS",
        "Elements",
        "Two or more assay fields: the ore element and its pathfinders. The other elements serve as their reference.",
        "SAMPLES",
        several=True,
    )
)
model.input(p.features("AREA", "Study area", "Polygons around the ground to map.", [p.POLYGONS]))
model.input(p.number("CELL_SIZE", "Cell size (m)", "Small enough that few deposits share a cell.", 500, low=0))
model.input(p.features("DEPOSITS", "Known deposits", "Occurrences to train on, in any CRS.", p.DEPOSIT_TYPES))
model.input(
    p.number(
        "MAX_DISTANCE",
        "Maximum distance (m)",
        "Ground with no sample this near is unsampled. Empty takes it from the spacing of the samples.",
        low=0,
    )
)
model.input(
    p.number(
        "RADIUS",
        "Filter radius (m)",
        "Anomalies much smaller than this are local, and much larger ones regional.",
        10000,
        low=0,
    )
)
model.input(p.rasters("CATEGORICAL", "Other classes", "Such as lithology.", optional=True))
model.input(p.rasters("CONTINUOUS", "Other measurements", "Such as distance to anticlines or contacts.", optional=True))

model.stage("Grid and condense the survey")
model.step("grid", "studygrid", "Study grid", AREA="@AREA", CELL_SIZE="@CELL_SIZE")
model.step("components", "associations", "Score the samples", INPUT="@SAMPLES", PATHFINDERS="@ELEMENTS")
model.comment(
    "Pathfinders rise together. As separate layers they would count one signal many times; one score counts it once. "
    "Log-ratios keep dilution out of it."
)
model.output("REPORT", "Components report", "Which elements go together.")
onto_grid = {"INPUT": "@components.OUTPUT", "GRID": "@grid.OUTPUT", "MAX_DISTANCE": "@MAX_DISTANCE"}
model.step(
    "pathfinders", "interpolate", "Grid the pathfinder score", FIELD="pathfinder", NAME="Geochemistry", **onto_grid
)
model.comment("Unsampled ground stays nodata.")
model.step("association", "interpolate", "Grid the first component", FIELD="PC1", NAME="Main association", **onto_grid)
model.comment("Usually the rock types. Add the field of another component here if the report shows the ore in it.")

model.stage("Separate scales")
model.step(
    "regional",
    "filter",
    "Low-pass: regional",
    INPUT="@pathfinders.OUTPUT",
    RADIUS="@RADIUS",
    NAME="Regional geochemistry",
)
model.comment("The broad background: fertile terranes and rock types.")
model.step(
    "local",
    "filter",
    "High-pass: local",
    INPUT="@pathfinders.OUTPUT",
    FILTER="highpass",
    RADIUS="@RADIUS",
    NAME="Local geochemistry",
)
model.comment("What stands out from that background, even where it is low.")

model.stage("Weigh")
model.step(
    "model",
    "modifiedwofe",
    "Modified weights",
    CATEGORICAL="@CATEGORICAL",
    CONTINUOUS=["@regional.OUTPUT", "@local.OUTPUT", "@association.OUTPUT", "@CONTINUOUS"],
    DEPOSITS="@DEPOSITS",
    STUDY_AREA="@grid.OUTPUT",
)
model.comment(
    "Gives unsampled ground a weight of 0, then rescales the weights by regression so that related layers do not "
    "inflate the probabilities."
)
model.output("OUTPUT", "Probability map", "The chance of a deposit in each cell.")
model.output("REPORT", "Model report", "Weights, fit and missing data.")
model.output("TABLE", "Weights table", "Original and modified weights.")
