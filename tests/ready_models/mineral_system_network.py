"""Source, pathway and trap: OR within each, and AND across them.

A deposit needs a source of metals and fluids, a pathway and a trap, and any one sign of each is enough. Give every
ingredient at least one raster, of classes or of measurements.

Each report shows the belief per class, and names the layers that were left out as no better than chance.
"""

from .workflow import Workflow, p

INGREDIENTS = {
    "source": ("fertile rocks", "distance to intrusions, or regional geochemistry"),
    "pathway": ("shear zones", "distance to deep faults, or gradients of gravity"),
    "trap": ("reactive host rocks", "density of fault intersections, or alteration"),
}

model = Workflow(__name__, "Mineral system belief network", __doc__, page="networks")
for name, (classes, measurements) in INGREDIENTS.items():
    model.input(p.rasters(f"{name.upper()}_CLASSES", f"{name.title()}: classes", f"Such as {classes}.", optional=True))
    model.input(p.rasters(name.upper(), f"{name.title()}: measurements", f"Such as {measurements}.", optional=True))
model.input(p.deposits())
model.input(p.study_area())
model.input(
    p.integer(
        "CLASSES", "Classes per measurement", "AND writes off every class without deposits, so keep it low.", 5, 2
    )
)

model.stage("Any one sign is enough")
for name in INGREDIENTS:
    model.step(
        name,
        "evidentialbelief",
        name.title(),
        CATEGORICAL=f"@{name.upper()}_CLASSES",
        CONTINUOUS=f"@{name.upper()}",
        DEPOSITS="@DEPOSITS",
        STUDY_AREA="@STUDY_AREA",
        CLASSES="@CLASSES",
        OPERATOR="OR",
        NAME=name.title(),
    )
    model.output("REPORT", f"{name.title()} report", "Belief per class, with the signs of spurious evidence.")

model.stage("All three are needed")
model.step(
    "network",
    "combinebeliefs",
    "Mineral system",
    INPUTS=[f"@{name}.OUTPUT" for name in INGREDIENTS],
    OPERATOR="AND",
    NAME="Mineral system",
)
model.comment("Ground without belief in one ingredient has none here. The log says how much each one costs.")
model.output("OUTPUT", "Belief map", "Bel, Dis, Unc and Pls. Bel ranks the ground.")
