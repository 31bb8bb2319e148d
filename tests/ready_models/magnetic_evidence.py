"""A magnetic grid and faults to evidence for any method.

Reduces the survey to the pole, so that anomalies lie over their sources, and takes its vertical derivative, analytic
signal and tilt. From the faults come distance, density and distance to their intersections.

Give the Earth's field as it was when the survey was flown; its header or report states it. Then give the four results
to any method as continuous evidence.
"""

from .workflow import Workflow, p

model = Workflow(__name__, "Magnetics and faults to evidence", __doc__, page="geophysics")
model.input(p.raster("MAGNETICS", "Magnetic grid", "The total field or its anomaly. It also sets the cells."))
model.input(p.features("FAULTS", "Faults", "Lines, in any CRS.", [p.LINES]))
# A required number would show 0 in the dialog, and run with it. Left empty, these are asked for by the first step.
model.input(p.number("INCLINATION", "Inclination (°)", "Negative in the south.", low=-90, high=90))
model.input(p.number("DECLINATION", "Declination (°)", "Clockwise from true north.", low=-180, high=360))
model.input(p.number("RADIUS", "Density radius (m)", "Faults are counted within this distance of each cell.", 2000, 0))

model.stage("Transform the survey")
model.step(
    "pole",
    "potentialfield",
    "Reduce to the pole",
    INPUT="@MAGNETICS",
    TRANSFORM="reduction_to_pole",
    INCLINATION="@INCLINATION",
    DECLINATION="@DECLINATION",
    NAME="Magnetics at the pole",
)
model.step(
    "magnetics",
    "potentialfield",
    "Derivatives",
    INPUT="@pole.OUTPUT",
    TRANSFORM=["vertical_derivative", "analytic_signal", "tilt"],
)
model.comment("The derivative sharpens shallow sources, the signal marks edges, and tilt evens out weak and strong.")
model.output("OUTPUT", "Magnetic derivatives", "Three bands: vertical derivative, analytic signal and tilt.")

model.stage("Measure the faults")
model.step("distance", "distance", "Distance to faults", INPUT="@FAULTS", GRID="@MAGNETICS", NAME="Distance to faults")
model.output("OUTPUT", "Distance to faults", "In metres.")
model.step(
    "density",
    "linedensity",
    "Fault density",
    INPUT="@FAULTS",
    GRID="@MAGNETICS",
    RADIUS="@RADIUS",
    NAME="Fault density",
)
model.output("OUTPUT", "Fault density", "In km per km².")
model.step("points", "structurepoints", "Intersections", INPUT="@FAULTS", KIND="intersections")
model.step(
    "intersections",
    "distance",
    "Distance to intersections",
    INPUT="@points.OUTPUT",
    GRID="@MAGNETICS",
    NAME="Distance to fault intersections",
)
model.comment("Fluids collect where faults meet. Choose bends or tips in the step before, if they matter more here.")
model.output("OUTPUT", "Distance to intersections", "In metres.")
