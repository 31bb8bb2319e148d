from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ...core.errors import InputError
from ...core.gridding.variogram import MODELS, Variogram
from ...core.report import styles
from ...core.tasks.prepare.interpolate import METHODS, VARIOGRAMS, interpolate
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class Interpolate(Tool):
    ID = "interpolate"
    TITLE = "Interpolate samples"
    PAGE = "gridding"
    TAGS = ("idw", "inverse distance", "kriging", "variogram", "gridding", "geochemistry", "assay", "soil", "section")
    HELP = """
        Grids geochemical or other samples by inverse distance or kriging, and leaves unsampled ground as nodata.

        Assays can stay as the laboratory wrote them. '<0.01', 'bdl' and negative detection limits count as half the
        limit, and '>10' as 10; blanks, 'NA' and -9999 are no sample. The log counts each kind.

        For a drill section, give samples and a grid without a CRS, with distance along the section and elevation in
        metres.
    """

    def declare(self) -> Iterable[Any]:
        reach = "Cells with no sample this near are nodata. Empty means 1.5 times the local gap between samples."
        log = "Keeps one very high assay from swamping its neighbours. The result is still in the assays' unit."
        power = "Weights fall with distance to this power. Higher values keep closer to the nearest sample."
        neighbours = "Each cell is a weighted mean of at most this many samples."
        method = "idw is inverse distance. kriging fits a variogram, and gives a standard deviation too."
        yield p.features("INPUT", "Samples", "Points in any CRS, or a table with x and y.", [p.ANY_TABLE])
        yield p.field("FIELD", "Elements", "The assay fields, as numbers or text. Each gives one band.", several=True)
        yield p.grid()
        yield p.choice("METHOD", "Method", method, METHODS)
        yield p.number("MAX_DISTANCE", "Maximum distance (m)", reach, None, 0)
        yield p.switch("LOG", "Interpolate logarithms", log)
        yield p.advanced(p.number("POWER", "Power", power, 2, 0, 10))
        yield p.advanced(p.integer("NEIGHBOURS", "Nearest samples to use", neighbours, 12, 1, 500))
        yield from map(p.advanced, _variogram_inputs())
        yield p.evidence_name("Au")
        yield p.raster_output("OUTPUT", "Interpolated", "In the assays' unit.")
        deviation = "Of the kriged estimate. With logarithms, of its natural logarithm."
        yield p.raster_output("STD", "Standard deviation", deviation, by_default=False)
        yield p.report()
        yield p.number_output("RMSE", "Leave-one-out error")

    def execute(self, run: Run) -> dict[str, Any]:
        result = interpolate(
            run.features("INPUT"),
            run.band("GRID"),
            run.path("OUTPUT"),
            fields=run.field_names("FIELD"),
            method=run.choice("METHOD"),
            max_distance=run.optional_number("MAX_DISTANCE"),
            log=run.switch("LOG"),
            power=run.number("POWER"),
            neighbours=run.integer("NEIGHBOURS"),
            variogram=_read_variogram(run),
            anisotropy=run.switch("ANISOTROPY"),
            std=run.optional_path("STD"),
            name=run.text("NAME"),
            job=run.job,
        )
        run.style("OUTPUT", result.written, styles.measurements(result.written))
        if result.deviations:
            run.style("STD", result.deviations, styles.measurements(result.deviations))
        run.write_report(result.describe)
        return {"RMSE": result.rmse}


def _variogram_inputs() -> Iterator[Any]:
    model = (
        "auto fits both and keeps the one with the lower leave-one-out error. For your own variogram it is spherical."
    )
    your_variogram = "For your own variogram; empty fits one."
    yield p.choice("VARIOGRAM", "Variogram model", model, VARIOGRAMS)
    yield p.switch(
        "ANISOTROPY", "Fit anisotropy", "Lets the fitted range be longer along one direction, such as strike."
    )
    yield p.number(
        "NUGGET", "Nugget", f"{your_variogram} In the squared unit of the assays, or of their logarithms.", None, 0
    )
    yield p.number("SILL", "Sill above the nugget", your_variogram, None, 0)
    yield p.number(
        "RANGE", "Range (m)", f"{your_variogram} Where the sill is reached, or 95 % of it if exponential.", None, 0
    )
    yield p.number(
        "AZIMUTH", "Azimuth of the range (degrees)", f"{your_variogram} Clockwise from true north.", None, 0, 360
    )
    yield p.number("RATIO", "Ratio of the range to that across it", your_variogram, None, 1)


def _read_variogram(run: Run) -> Variogram | str:
    model = run.choice("VARIOGRAM")
    nugget, sill, reach, azimuth, ratio = given = [
        run.optional_number(name) for name in ("NUGGET", "SILL", "RANGE", "AZIMUTH", "RATIO")
    ]
    if all(value is None for value in given):
        return model
    if sill is None or reach is None or (azimuth is None) != (ratio is None):
        raise InputError("Your own variogram needs SILL and RANGE, and for anisotropy both AZIMUTH and RATIO.")
    return Variogram(nugget or 0, sill, reach, MODELS[0] if model == "auto" else model, azimuth or 0, ratio or 1)
