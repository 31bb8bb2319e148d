"""The report on gridded samples: each element's variogram, and how well both methods predict a sample left out."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from ..gridding.variogram import Lags, Variogram
from ..tasks.prepare.estimators import Estimators
from ..tasks.prepare.interpolate import Interpolated
from ..wording import number, percent
from .page import Caution, Plot, Report, Table
from .plots import BLUE, GREY, RED, map_plot, tidy
from .styles import measurements

TITLES = {"idw": "inverse distance", "kriging": "kriging"}
MOST_PLOTTED = 12  # elements
LEAST_GAIN = 0.05  # over the mean, in the error


def describe(result: Interpolated) -> Report:
    report, rows = Report("Interpolated samples", []), []
    caption = f"{result.written.output.bands[0]} by {TITLES[result.method]}, in classes of equal area."
    report.add("Map", map_plot(result.written, measurements(result.written), caption))
    if result.deviations:
        report.add("Standard deviation", map_plot(result.deviations, measurements(result.deviations), "Of kriging."))
    for index, element in enumerate(result.elements):
        result.job.check()
        name = f"ln {element.places.field}" if result.log else element.places.field
        try:
            errors = {method: element.error(element.by(method)) for method in TITLES}
        except InputError as reason:
            report.conclude(Caution(str(reason)))
            continue
        spread, variogram = float(element.places.values[element.tried].std()), element.kriging.variogram
        rows.append([name, len(element.places.values), *errors.values(), spread, str(variogram)])
        if index < MOST_PLOTTED and spread and np.isfinite(errors["idw"]):
            report.conclude(*_verdict(name, result.method, errors, spread))
            caption = f"The variogram is {variogram}. Good estimates lie near the grey lines."
            report.add(name, Plot(partial(_draw, element), caption, (8.6, 2.9)))
    headings = ["Element", "Places", "Inverse distance", "Kriging", "The mean alone", "Variogram"]
    about = "Each sample is estimated from the others. These are the root mean square errors."
    report.add("Leave-one-out error", about, Table(headings, rows))
    return report


def _verdict(name: str, method: str, errors: dict[str, float], spread: float) -> list[str | Caution]:
    (other,) = set(errors) - {method}
    text = (
        f"{name}: a sample that is left out is missed by {number(errors[method])} with {TITLES[method]}, against "
        f"{number(errors[other])} with {TITLES[other]}."
    )
    if errors[method] < (1 - LEAST_GAIN) * spread:
        return [f"{text} That is {percent(1 - errors[method] / spread, 2)} less than with the mean alone."]
    caution = (
        f"Neighbouring samples say little about {name}: the mean alone does about as well. Try logarithms, or infill."
    )
    return [text, Caution(caution)]


def _draw(element: Estimators, figure: Any) -> None:
    first, *others = figure.subplots(1, 3)
    _draw_variogram(first, element.lags, element.kriging.variogram)
    observed = element.places.values[element.tried]
    for axes, (method, title) in zip(others, TITLES.items()):
        estimates = element.by(method).left_out(element.tried)
        axes.plot(observed, estimates, "o", markersize=2.5 if len(observed) < 1000 else 1.2, mew=0, color=BLUE)
        axes.plot(*[[observed.min(), observed.max()]] * 2, color=GREY, linewidth=1)
        tidy(axes, "Observed", "Estimated from the others", title.capitalize())


def _draw_variogram(axes: Any, lags: Lags, variogram: Variogram) -> None:
    """With anisotropy, the sectors nearest to the long and the short range."""
    distances = np.linspace(0, lags.distances.max(), 200)[1:]
    directions = [(variogram.azimuth, 1.0, BLUE)]
    if variogram.ratio > 1:
        directions.append(((variogram.azimuth + 90) % 180, variogram.ratio, RED))
    for azimuth, stretch, colour in directions:
        alignment = np.abs(np.cos(np.radians(lags.azimuths - azimuth)))
        shown = (alignment == alignment.max()) | (variogram.ratio == 1)
        axes.plot(lags.distances[shown], lags.semivariances[shown], "o", markersize=3.5, color=colour)
        axes.plot(distances, variogram.at(stretch * distances), color=colour, label=f"{number(azimuth)}°")
    if variogram.ratio > 1:
        axes.legend(frameon=False, fontsize=8)
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.locator_params(nbins=4)
    tidy(axes, "Distance (m)", "Semivariance", "Variogram")
