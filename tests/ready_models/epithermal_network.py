"""Lithology with fault density, then with alteration: the network of Carranza et al. (2008).

The inference network for epithermal deposits in Cabo de Gata (Carranza et al., 2008). Lithology and fault density
make 'permeable volcanic rocks', which is then joined to alteration.

The paper's model 1 is AND then AND, and model 2 is OR then AND. Of each, A has no treatment, B buffers the
lithology, C regroups the fault density and D does both. Model 3 is OR then OR with no treatment. The dialog starts
with 1D.
"""

from .workflow import Workflow, p, suggested

model = Workflow(__name__, "Epithermal belief network", __doc__, page="networks")
model.input(p.raster("LITHOLOGY", "Lithology", "A raster of classes. It also sets the grid and the study area."))
model.input(
    p.text(
        "COVER",
        "Cover classes",
        "Names or codes of the sediment cover, with commas between them. Buffering needs them.",
    )
)
model.input(
    p.raster("FAULT_DENSITY", "Fault density", "A raster of measurements, as from Density of lines or intersections.")
)
model.input(p.raster("ALTERATION", "Alteration", "A raster of measurements, such as ASTER band 4 over band 6."))
model.input(
    p.features("DEPOSITS", "Training deposits", "Known occurrences. Keep some aside to test the map.", p.DEPOSIT_TYPES)
)
model.input(
    p.switch(
        "BUFFER",
        "Buffer under cover",
        "Extends the host rocks beneath the cover, as far as the deposits there suggest.",
        True,
    )
)
model.input(
    p.switch(
        "REGROUP", "Regroup fault density", "Merges ranges until barren and fertile ones no longer alternate.", True
    )
)
model.input(
    suggested(
        p.choice(
            "FIRST_OPERATOR",
            "Operator for faults",
            "AND: the host rock must also be fractured. OR: either is enough, as where erosion levels differ.",
            ["OR", "AND"],
        ),
        "AND",
    )
)
model.input(
    suggested(
        p.choice(
            "FINAL_OPERATOR",
            "Operator for alteration",
            "AND filters out false alteration, such as greenhouses. OR lets it through.",
            ["OR", "AND"],
        ),
        "AND",
    )
)

model.stage("Treat the evidence")
model.step("mapped", "classify", "Mapped ground", INPUT="@LITHOLOGY", CLASSES=1)
model.comment("One class wherever the geology is mapped, so that all three layers are judged over the same area.")
model.step("classify", "classify", "5 % classes", INPUT="@FAULT_DENSITY", STUDY_AREA="@mapped.OUTPUT")
model.step(
    "buffer",
    "bufferclasses",
    "Buffer host rocks",
    INPUT="@LITHOLOGY",
    COVER="@COVER",
    DEPOSITS="@DEPOSITS",
    APPLY="@BUFFER",
    NAME="Lithology",
)
model.comment(
    "Deposits under sediment make the sediment look fertile. Buffers give the credit to the rocks beneath. Type units"
    " or a distance here to overrule the deposits."
)
model.step(
    "regroup",
    "regroupclasses",
    "Regroup ranges",
    INPUT="@classify.OUTPUT",
    DEPOSITS="@DEPOSITS",
    APPLY="@REGROUP",
    NAME="Fault density",
)
model.comment("With few deposits, barren and fertile ranges alternate by chance. Merging them removes the false bands.")

model.stage("Learn beliefs")
model.step(
    "lithology",
    "evidentialbelief",
    "Belief: lithology",
    CATEGORICAL="@buffer.OUTPUT",
    DEPOSITS="@DEPOSITS",
    STUDY_AREA="@mapped.OUTPUT",
)
model.output("REPORT", "Lithology report", "Belief per class, with the signs of spurious evidence.")
model.step(
    "faults",
    "evidentialbelief",
    "Belief: fault density",
    CATEGORICAL="@regroup.OUTPUT",
    DEPOSITS="@DEPOSITS",
    STUDY_AREA="@mapped.OUTPUT",
)
model.output("REPORT", "Faults report", "Belief per class, with the signs of spurious evidence.")
model.step(
    "alteration",
    "evidentialbelief",
    "Belief: alteration",
    CONTINUOUS="@ALTERATION",
    DEPOSITS="@DEPOSITS",
    STUDY_AREA="@mapped.OUTPUT",
    CLASSES=20,
    NAME="Alteration",
)
model.comment("Greenhouses look like clay alteration. No treatment can tell them apart, so the network has to.")
model.output("REPORT", "Alteration report", "Belief per class, with the signs of spurious evidence.")

model.stage("Combine as the ore system works")
model.step(
    "permeable",
    "combinebeliefs",
    "Permeable volcanic rocks",
    INPUTS=["@lithology.OUTPUT", "@faults.OUTPUT"],
    OPERATOR="@FIRST_OPERATOR",
    NAME="Permeable volcanic rocks",
)
model.comment("Could fluids flow here? AND asks for a host rock that is also fractured. OR accepts either.")
model.step(
    "network",
    "combinebeliefs",
    "Prospectivity",
    INPUTS=["@permeable.OUTPUT", "@alteration.OUTPUT"],
    OPERATOR="@FINAL_OPERATOR",
    NAME="Epithermal prospectivity",
)
model.comment(
    "Did fluids react here? AND keeps alteration only where the rocks support it, which removes the greenhouses."
)
model.output("OUTPUT", "Belief map", "Bel, Dis, Unc and Pls. Bel ranks the ground.")
