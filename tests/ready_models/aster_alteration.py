"""Iron-oxide and hydroxyl alteration from an ASTER image, by the Crósta technique.

Maps iron-oxide and hydroxyl (clay and sericite) alteration by principal components of four ASTER bands each. Altered
ground is bright in both maps, which go into structure_wofe_regression or any method as continuous evidence.

The image must hold ASTER's bands 1 to 6, at least, in that order. Set cloud, water and dense vegetation to nodata
first.
"""

from .workflow import Workflow, p

model = Workflow(__name__, "Alteration from an ASTER image", __doc__, page="workflows")
model.input(p.raster("IMAGE", "ASTER image", "Bands 1 to 6, at least, in one raster and in that order."))
model.input(p.raster("GRID", "Study grid", "Empty keeps the image's own cells.", optional=True))

model.stage("One component for each mineral")
model.step(
    "iron",
    "principalcomponents",
    "Iron oxide component",
    INPUTS="@IMAGE",
    BANDS="1, 2, 3, 4",
    MATRIX="covariance",
    REFLECTS=2,
    ABSORBS=1,
    GRID="@GRID",
    NAME="Iron oxide alteration",
)
model.comment(
    "Bands 1 to 4. Iron oxides absorb in band 1 and reflect in band 2. Later bands are left out, so that clays cannot"
    " share the component."
)
model.output("OUTPUT", "Iron oxide map", "High where the ground is altered.")
model.output("REPORT", "Iron oxide report", "The loadings, to check the choice of component.")
model.step(
    "hydroxyl",
    "principalcomponents",
    "Hydroxyl component",
    INPUTS="@IMAGE",
    BANDS="1, 3, 4, 6",
    MATRIX="covariance",
    REFLECTS=4,
    ABSORBS=6,
    GRID="@GRID",
    NAME="Hydroxyl alteration",
)
model.comment(
    "Bands 1, 3, 4 and 6. Clays and sericite reflect in band 4 and absorb in band 6. The tool picks the component "
    "that sets the two against each other, and makes it bright."
)
model.output("OUTPUT", "Hydroxyl map", "High where the ground is altered.")
model.output("REPORT", "Hydroxyl report", "The loadings, to check the choice of component.")

model.stage("Check the loadings")
