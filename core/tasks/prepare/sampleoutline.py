"""The outline of a survey, from its samples."""

from __future__ import annotations

import numpy as np
from osgeo import ogr

from ...errors import InputError
from ...geometry.parts import POLYGON
from ...gridding.coverage import sampled_ground
from ...raster.job import Job
from ...raster.shapes import Shapes
from ...raster.wkb import line_wkb
from ...wording import counted, number

FEW = 0.02  # the share of the sampled places that may be strays
FAR = 2.5  # times as far from the survey's middle as the next place inwards
MARGIN = 0.25  # of a sample's reach, which is about half the spacing
CORNERS = 16  # of a polygon that stands for a disc


def without_strays(job: Job, samples: Shapes) -> Shapes:
    """Less the few points that lie far beyond all others, as those at (0, 0) or with a mistyped coordinate do."""
    points = samples.vertices @ [1, 1j]
    places = np.unique(points)
    middle = complex(np.median(places.real), np.median(places.imag))
    outermost = np.sort(np.abs(places - middle))[-int(FEW * len(places)) - 3 :]
    leaps = np.flatnonzero(outermost[1:] > FAR * outermost[:-1])
    if len(places) < 6 or not len(leaps):
        return samples
    is_stray = np.abs(points - middle) > outermost[leaps[0]]
    x, y = (number(value, 6) for value in samples.vertices[is_stray][0])
    job.warn(
        f"Left out {counted(is_stray.sum(), 'point')} of '{samples.name}' far from all the others, such as at x = {x}, "
        f"y = {y}. Check the coordinates."
    )
    return samples.only(~is_stray)


def sample_outlines(samples: Shapes, cell: float) -> list[Shapes]:
    """The sampled ground lies inside both: the samples' hull with a margin, and a disc around each sample.

    The discs follow the local spacing, and so leave out bays and gaps that nobody sampled. `cell` is in map units.
    """
    ground = sampled_ground(samples.vertices, lambda xy: list(xy.T), cell)
    if ground is None:
        raise InputError(f"The points of '{samples.name}' lie in one line, so they outline no area. Give polygons.")
    centres = ground.tree.data[:, :2]
    margin = max(MARGIN * float(np.median(ground.radii)), cell)
    hull = ogr.CreateGeometryFromWkb(line_wkb(samples.vertices)).ConvexHull().Buffer(margin, 4)
    angles = np.append(np.linspace(0, 2 * np.pi, CORNERS, endpoint=False), 0)
    discs = centres[:, None] + ground.radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return [
        Shapes.from_wkb(samples.name, samples.crs, [bytes(hull.ExportToWkb())]),
        Shapes.of_paths(samples.name, samples.crs, discs, POLYGON),
    ]
