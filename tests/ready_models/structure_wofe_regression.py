"""Structure, host rock and alteration into weights of evidence and logistic regression, compared by ROC. It runs on the
Murchison sample.

Makes evidence from faults and host rock, adds your alteration maps, fits weights of evidence and logistic
regression, and compares the two by their ROC curves. It follows a study of volcanic-hosted uranium in the Pucheng
district, China.

Make the alteration maps with the aster_alteration model or Band ratio. Without them, the model uses structure and
host rock alone.

Deposits that trained a map flatter it. For a fair comparison, run Split deposits first and give both sets.
"""

from .workflow import Workflow, p

model = Workflow(__name__, "Structure to weights and regression", __doc__, page="workflows")
model.input(p.features("AREA", "Study area", "Polygons around the ground to map.", [p.POLYGONS]))
model.input(p.number("CELL_SIZE", "Cell size (m)", "Small enough that few deposits share a cell.", 500, low=0))
model.input(p.features("DEPOSITS", "Known deposits", "Occurrences to train on, in any CRS.", p.DEPOSIT_TYPES))
model.input(p.features("FAULTS", "Faults", "Lines, in any CRS.", [p.LINES]))
model.input(
    p.features(
        "HOST", "Host rock", "Polygons of the favourable rock. Filter the geological map, or select them.", [p.POLYGONS]
    )
)
model.input(
    p.rasters(
        "ALTERATION",
        "Alteration maps",
        "And any other rasters of measurements, such as airborne uranium.",
        optional=True,
    )
)
model.input(
    p.number(
        "RADIUS",
        "Density radius (m)",
        "Faults and their intersections are counted within this distance of each cell.",
        5000,
        low=0,
    )
)
model.input(
    p.features(
        "TEST_DEPOSITS",
        "Test deposits",
        "Occurrences kept aside, to measure prediction.",
        p.DEPOSIT_TYPES,
        optional=True,
    )
)

model.stage("Evidence for source, pathway and trap")
model.step("grid", "studygrid", "Study grid", AREA="@AREA", CELL_SIZE="@CELL_SIZE")
model.comment("Every layer is made on this grid, so that all are judged over the same area.")
model.step("host", "rasterize", "Host rock", INPUT="@HOST", GRID="@grid.OUTPUT", NAME="Host rock")
model.comment("Source: 1 in the host rock and 0 outside. Choose a field here to weigh every unit of a geological map.")
model.step(
    "northeast",
    "distance",
    "Distance to NE faults",
    INPUT="@FAULTS",
    GRID="@grid.OUTPUT",
    STRIKE_FROM=0,
    STRIKE_TO=90,
    NAME="Distance to NE faults",
)
model.step(
    "northwest",
    "distance",
    "Distance to NW faults",
    INPUT="@FAULTS",
    GRID="@grid.OUTPUT",
    STRIKE_FROM=90,
    STRIKE_TO=180,
    NAME="Distance to NW faults",
)
model.comment("Pathways: each fault set gets its own weight. Change the strike ranges to suit your district.")
model.step(
    "density",
    "linedensity",
    "Fault density",
    INPUT="@FAULTS",
    GRID="@grid.OUTPUT",
    RADIUS="@RADIUS",
    NAME="Fault density",
)
model.step(
    "crossings",
    "linedensity",
    "Fault intersections",
    INPUT="@FAULTS",
    GRID="@grid.OUTPUT",
    RADIUS="@RADIUS",
    MEASURE="intersections",
    NAME="Fault intersections",
)
model.comment("Traps: fluids collect where the rock is most broken and where faults meet.")

model.stage("Fit two methods")
model.step(
    "wofe",
    "weightsofevidence",
    "Weights of evidence",
    CATEGORICAL="@host.OUTPUT",
    CONTINUOUS=["@northeast.OUTPUT", "@northwest.OUTPUT", "@density.OUTPUT", "@crossings.OUTPUT", "@ALTERATION"],
    DEPOSITS="@DEPOSITS",
    STUDY_AREA="@grid.OUTPUT",
    NAME="Weights of evidence",
)
model.comment(
    "Cuts each layer into favourable and not. The four fault layers repeat each other, so its probabilities run high:"
    " use them as ranks. The study cut at 75 % of the deposits, which is the 'capture' rule."
)
model.output("OUTPUT", "WofE map", "Posterior probability by weights of evidence.")
model.output("REPORT", "WofE report", "Weights, contrasts and tests of independence.")
model.step(
    "regression",
    "logisticregression",
    "Logistic regression",
    CATEGORICAL="@host.OUTPUT",
    CONTINUOUS=["@northeast.OUTPUT", "@northwest.OUTPUT", "@density.OUTPUT", "@crossings.OUTPUT", "@ALTERATION"],
    DEPOSITS="@DEPOSITS",
    STUDY_AREA="@grid.OUTPUT",
    NAME="Logistic regression",
)
model.comment(
    "Allows for layers that repeat each other, so it expects as many deposits as are known. Wald tests show which "
    "layers add something."
)
model.output("OUTPUT", "Regression map", "Probability by logistic regression.")
model.output("REPORT", "Regression report", "Coefficients and their significance.")

model.stage("Compare")
model.step(
    "compare",
    "validate",
    "Compare by ROC",
    MAPS=["@wofe.OUTPUT", "@regression.OUTPUT"],
    DEPOSITS="@DEPOSITS",
    TEST_DEPOSITS="@TEST_DEPOSITS",
    STUDY_AREA="@grid.OUTPUT",
)
model.comment(
    "The higher curve finds more deposits on less ground. Only test deposits show prediction; training deposits show "
    "fit."
)
model.output("REPORT", "Comparison report", "ROC and success-rate curves of both maps.")
model.output("TABLE", "Comparison table", "The area under each curve.")
