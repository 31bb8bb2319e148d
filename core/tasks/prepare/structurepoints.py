"""The places along faults where rock is most broken: intersections, bends and tips."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...errors import InputError, check_choice
from ...geometry.bends import find_bends
from ...geometry.network import Network, build_network
from ...geometry.parts import POINT
from ...geometry.snapping import links_over_gaps, without_stubs
from ...raster.crs import map_length, require_metres
from ...raster.features import Features
from ...raster.grid import Grid
from ...raster.job import Job, working
from ...raster.shapes import SAME_SPOT, Shapes
from ...raster.wkb import points_wkb
from ...wording import counted, listed, number
from ..vectors import Vector, as_shapes

KINDS = ("all", "intersections", "bends", "tips")
COLUMNS = {"kind": str, "arms": int, "angle": float}


def structure_points(
    faults: Vector,
    *,
    kind: str = "all",
    bend_angle: float = 30,
    bend_length: float = 500,
    snap: float = 1,
    mapped_area: Vector | None = None,
    job: Job | None = None,
) -> Features:
    """Points for `distance` and `line_density`, with the fields `kind`, `arms` and, for a bend, `angle`.

    faults: lines, in any CRS. How they were cut into features makes no difference.
    kind: 'all', or only 'intersections' (three or more arms meet), 'bends' or 'tips'.
    bend_angle: the least change of strike that is a bend, in degrees.
    bend_length: the metres either side over which strike is measured.
    snap: lines that miss or overshoot each other by fewer metres are taken to meet.
    mapped_area: polygons. A line that ends at their edge, or beyond it, was cut off and has no tip there.
    """
    check_choice(kind, KINDS)
    if not (0 < bend_angle < 180 and bend_length > 0 and snap >= 0):
        raise InputError(
            f"The bend angle ({number(bend_angle)}°) must lie between 0 and 180, the bend length "
            f"({number(bend_length)} m) be above 0, and the snapping distance ({number(snap)} m) not be negative."
        )
    with working(job) as job:
        shapes = as_shapes(job, faults).gathered()
        network = _mended_network(job, shapes, snap)
        arms = network.arms()
        nodes = {"intersection": np.flatnonzero(arms >= 3), "tip": np.flatnonzero(arms == 1)}
        angles = np.full(len(arms), np.nan)
        if kind in ("all", "bends"):
            nodes["bend"], turns = find_bends(network.chains(), _ground(shapes.crs, network), bend_length, bend_angle)
            angles[nodes["bend"]] = turns
        if mapped_area is not None:
            area = as_shapes(job, mapped_area).polygons().in_crs(shapes.crs)
            nodes["tip"] = nodes["tip"][_well_inside(area, network.nodes[nodes["tip"]], max(snap, 1))]
        nodes = {label: chosen for label, chosen in sorted(nodes.items()) if kind in ("all", f"{label}s")}
        counts = listed([counted(len(chosen), label) for label, chosen in nodes.items()])
        chosen = np.concatenate(list(nodes.values()))
        (job.info if len(chosen) else job.warn)(f"'{shapes.name}' has {counts}.")
        labels = [label for label, of_kind in nodes.items() for _ in of_kind]
        values = {"kind": labels, "arms": arms[chosen], "angle": angles[chosen]}
        name = f"{shapes.name} {'structure points' if kind == 'all' else kind}"
        return Features(name, COLUMNS, values, points_wkb(network.nodes[chosen]), "Point", shapes.crs)


def _mended_network(job: Job, shapes: Shapes, snap: float) -> Network:
    if not shapes.crs:
        require_metres(shapes.name, shapes.bounds)
    network = shapes.network(job.check)
    if np.all(shapes.dimensions == POINT) or not len(network.edges):
        raise InputError(f"'{shapes.name}' holds no lines. Choose a layer of faults.")
    if snap <= SAME_SPOT:
        return network
    ground = partial(_ground, shapes.crs)
    network = without_stubs(network, ground(network), snap)
    if len(network.edges) and len(links := links_over_gaps(network, ground(network), snap)):
        return build_network(np.vstack([network.segments(), links]), map_length(SAME_SPOT, shapes.crs), job.check)
    return network


def _ground(crs: str, network: Network) -> np.ndarray:
    return np.column_stack(Grid(0, 0, 1, 1, 1, 1, crs).ground(network.nodes))


def _well_inside(area: Shapes, points: np.ndarray, metres: float) -> np.ndarray:
    around = points[:, None] + map_length(metres, area.crs) * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    return area.owners_at(around.reshape(-1, 2)).reshape(-1, 4).min(axis=1) >= 0
