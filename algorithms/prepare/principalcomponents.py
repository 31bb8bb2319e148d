from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.multivariate.components import MATRICES
from ...core.report.components import style_of
from ...core.tasks.prepare.components import principal_components
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .aligning import optional_grid, read_grid


class PrincipalComponents(Tool):
    ID = "principalcomponents"
    TITLE = "Principal components"
    PAGE = "survey-data"
    TAGS = ("pca", "crosta", "crósta", "alteration", "aster", "landsat", "geochemistry", "loadings")
    HELP = """
        Turns the bands of an image, or several rasters such as elements, into uncorrelated components.

        The first component holds what the layers share most. The report gives each one's loadings and its share of
        the variance. Cells need data in every layer.

        To map alteration (the Crósta technique), name the band where the mineral reflects and the band where it
        absorbs. The result is the one component that sets them against each other, with the mineral bright. For
        hydroxyl minerals in ASTER, use bands 1, 3, 4 and 6; they reflect in 4 and absorb in 6.

        Bands are numbered from 1, straight through the rasters in their order.
    """

    def declare(self) -> Iterable[Any]:
        matrix = "correlation gives every layer an equal say. covariance suits only layers that share one unit."
        log = "For concentrations and other skewed values. A cell that holds 0 becomes nodata."
        mineral = "For alteration mapping. Its number among all the input bands, not its place in 'Bands to use'."
        component = "Write only this one. Empty gives all of them, or the mineral's if you name its bands."
        yield p.rasters("INPUTS", "Image or rasters", "Each band is one layer. Other grids are aligned.")
        yield p.text("BANDS", "Bands to use", "Their numbers, such as 1, 3, 4, 6 or 1-4. Empty means all.")
        yield p.choice("MATRIX", "Matrix", matrix, MATRICES)
        yield p.switch("LOG", "Use logarithms", log)
        yield p.integer("REFLECTS", "Band where the mineral reflects", mineral, None, 1)
        yield p.integer("ABSORBS", "Band where the mineral absorbs", mineral, None, 1)
        yield p.integer("COMPONENT", "Component", component, None, 1)
        yield optional_grid()
        yield p.evidence_name("PC1")
        yield p.raster_output("OUTPUT", "Principal components", "Scores, with one band per component.")
        yield p.features_output("TABLE", "Loadings", "One row for each component and layer.")
        yield p.report()
        yield p.number_output("FIRST_COMPONENT", "The component in band 1")
        yield p.number_output("VARIANCE_SHARE", "Its share of the variance, from 0 to 1")

    def execute(self, run: Run) -> dict[str, Any]:
        reflects, absorbs, component = (
            run.integer(name) if run.given(name) else None for name in ("REFLECTS", "ABSORBS", "COMPONENT")
        )
        scores = principal_components(
            run.bands("INPUTS"),
            run.path("OUTPUT"),
            bands=str(run.value("BANDS") or ""),
            matrix=run.choice("MATRIX"),
            log=run.switch("LOG"),
            reflects=reflects,
            absorbs=absorbs,
            component=component,
            grid=read_grid(run),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", scores.written, style_of(scores))
        run.write("TABLE", scores.table())
        run.write_report(scores.describe)
        return {"FIRST_COMPONENT": scores.first + 1, "VARIANCE_SHARE": scores.components.shares[scores.first]}
