"""Host rock with distance to faults, from vector layers to a belief map. It runs on the Murchison sample.

A small inference network for gold in greenstone belts: favourable host rock, joined to nearness to faults. It starts
from vector layers, such as those of the Murchison sample.

With OR, faults outside the host rock keep some belief. With AND, the ground needs both.
"""

from .workflow import Workflow, p

model = Workflow(__name__, "Greenstone belief network", __doc__, page="networks")
model.input(p.features("AREA", "Study area", "Polygons around the ground to map.", [p.POLYGONS]))
model.input(p.features("HOST", "Host rock", "Polygons, such as greenstone outcrop.", [p.POLYGONS]))
model.input(p.features("FAULTS", "Faults", "Lines, in any CRS.", [p.LINES]))
model.input(
    p.features("DEPOSITS", "Training deposits", "Known occurrences. Keep some aside to test the map.", p.DEPOSIT_TYPES)
)
model.input(p.number("CELL_SIZE", "Cell size (m)", "Small enough that few deposits share a cell.", 500, low=0))
model.input(p.choice("OPERATOR", "Operator", "OR: either is enough. AND: the ground needs both.", ["OR", "AND"], "OR"))

model.stage("Prepare and treat the evidence")
model.step("grid", "studygrid", "Study grid", AREA="@AREA", CELL_SIZE="@CELL_SIZE")
model.comment("Every layer is made on this grid, so that all are judged over the same area.")
model.step(
    "distance", "distance", "Distance to faults", INPUT="@FAULTS", GRID="@grid.OUTPUT", NAME="Distance to faults"
)
model.comment("Set a strike range here to keep only the faults that were active.")
model.step("rasterize", "rasterize", "Present or absent", INPUT="@HOST", GRID="@grid.OUTPUT", NAME="Host rock")
model.step("classify", "classify", "5 % classes", INPUT="@distance.OUTPUT")
model.step(
    "regroup",
    "regroupclasses",
    "Regroup ranges",
    INPUT="@classify.OUTPUT",
    DEPOSITS="@DEPOSITS",
    NAME="Distance to faults",
)
model.comment(
    "If barren and fertile ranges alternate, they draw false rings around the faults. This step merges such ranges."
)

model.stage("Learn beliefs")
model.step("host", "evidentialbelief", "Belief: host rock", CATEGORICAL="@rasterize.OUTPUT", DEPOSITS="@DEPOSITS")
model.comment("One belief map for each idea about the ore system. Read its report first.")
model.output("REPORT", "Host rock report", "Belief per class, with the signs of spurious evidence.")
model.step("faults", "evidentialbelief", "Belief: faults", CATEGORICAL="@regroup.OUTPUT", DEPOSITS="@DEPOSITS")
model.output("REPORT", "Faults report", "Belief per class, with the signs of spurious evidence.")

model.stage("Combine as the ore system works")
model.step(
    "network",
    "combinebeliefs",
    "Prospectivity",
    INPUTS=["@host.OUTPUT", "@faults.OUTPUT"],
    OPERATOR="@OPERATOR",
    NAME="Gold prospectivity",
)
model.comment(
    "OR: either is enough. AND: the ground needs both. To add evidence, make its belief map and join it to this one "
    "in a second Combine beliefs step."
)
model.output("OUTPUT", "Belief map", "Bel, Dis, Unc and Pls. Bel ranks the ground.")
