from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...core.errors import InputError
from ...core.multivariate.components import MATRICES, Components
from ...core.raster.band import Band
from ...core.report import styles
from ...core.report.components import components_report, describe, mineral_caution
from ...core.tasks.prepare.components import Variables, find_components, write_scores
from ...core.wording import listed
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .aligning import optional_grid, read_grid

COLUMNS: dict[str, type] = {
    "component": int,
    "layer": str,
    **dict.fromkeys(("loading", "eigenvalue", "variance_share", "cumulative_share"), float),
}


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
        bands, matrix = _chosen_bands(run), run.choice("MATRIX")
        variables = Variables.of(run.job, list(bands.values()), run.switch("LOG"), read_grid(run))
        mineral = _mineral(run, list(bands))
        only = run.integer("COMPONENT") - 1 if run.given("COMPONENT") else None
        if only is not None and only >= len(bands):
            raise InputError(f"{run.label('COMPONENT')} is {only + 1}, but {len(bands)} bands have no more components.")

        components = find_components(run.job, variables, matrix)
        if mineral:
            only = components.for_mineral(*mineral) if only is None else only
            components = components.bright_for(only, *mineral)
            for caution in mineral_caution(components, only, *mineral):
                run.job.warn(caution)
        first = only or 0
        run.job.info(describe(components, first))
        written = write_scores(
            run.job, variables, components, _names(run, components, only, mineral), run.path("OUTPUT")
        )
        style = styles.measurements(written, styles.COLD_TO_HOT)
        run.style("OUTPUT", written, style)
        run.write_table("TABLE", COLUMNS, _rows(components))
        run.write_report(lambda: components_report(components, first, mineral, written, style))
        return {"FIRST_COMPONENT": first + 1, "VARIANCE_SHARE": components.shares[first]}


def _chosen_bands(run: Run) -> dict[int, Band]:
    """By their numbers."""
    bands, text = dict(enumerate(run.bands("INPUTS"), 1)), str(run.value("BANDS") or "")
    if not text.strip():
        return bands
    span = r"(\d+)(?:\s*[-–]\s*(\d+))?"
    spans = [(int(first), int(last or first)) for first, last in re.findall(span, text)]
    unread = re.sub(rf"{span}|[\s,;\[\]']|and", "", text)
    if unread or not spans or not all(1 <= first <= last <= len(bands) for first, last in spans):
        raise InputError(f"{run.label('BANDS')} is '{text}', but needs numbers from 1 to {len(bands)}, as in 1, 2.")
    return {number: bands[number] for first, last in spans for number in range(first, last + 1)}


def _mineral(run: Run, numbers: Sequence[int]) -> tuple[int, int] | None:
    """The places, among the bands in use, of those where it reflects and absorbs."""
    given = [run.integer(name) for name in ("REFLECTS", "ABSORBS") if run.given(name)]
    if not given:
        return None
    if len(set(given)) < 2:
        raise InputError("A mineral needs two different bands, REFLECTS and ABSORBS. Give both or neither.")
    for number in given:
        if number not in numbers:
            raise InputError(
                f"The mineral's band {number} is not among those in use, which are {listed(list(map(str, numbers)))}. "
                "Bands are numbered straight through the rasters, in their order."
            )
    return numbers.index(given[0]), numbers.index(given[1])


def _names(run: Run, components: Components, only: int | None, mineral: tuple[int, int] | None) -> dict[int, str]:
    name = run.text("NAME")
    if only is None:
        return {index: f"{name} PC{index + 1}".strip() for index in range(len(components.names))}
    contrast = f": {components.names[mineral[0]]} against {components.names[mineral[1]]}" if mineral else ""
    return {only: name or f"PC{only + 1}{contrast}"}


def _rows(components: Components) -> Iterator[dict[str, Any]]:
    for index, loadings in enumerate(components.loadings):
        shares = components.shares[index], components.shares[: index + 1].sum()
        for name, loading in zip(components.names, loadings):
            yield dict(zip(COLUMNS, (index + 1, name, loading, components.variances[index], *shares)))
