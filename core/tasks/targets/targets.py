"""The best ground of a map as ranked targets, with their known deposits and the evidence that makes them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError, check_choice
from ...learning.model import Model
from ...raster.burning import Burner
from ...raster.grid import Grid
from ...raster.job import Job, working
from ...targets.patches import RANKINGS, Patches
from ...targets.peaks import Sizes, Terrain, find_hills
from ...wording import counted, number, percent
from ..rasters import FilePath, Rasters
from ..vectors import Deposits, Vector, as_shapes
from .bestground import Cut, best_ground
from .explainers import Explainer, ModelExplainer
from .known import KnownDeposits
from .knownmap import open_map
from .outlining import Outlined, block_side, clip_to_open_ground, gather_terrain, outline_targets
from .reasons import reasons_of
from .scores import Census, Scores, take_census
from .stability import refit_without_camps, stabilities
from .targetlist import KNOWN, NEAR_KNOWN, NEW, Target, TargetList

AREA_SHARE, MAX_TARGETS = 5, 50
LEAST_CELLS, ALLOWED_CELLS, GREATEST_SHARE = 4, 25, 1e-3
NEAR_METRES = 500
CELLS_EXPLAINED = 20_000  # of all targets together
CELLS_RANKED = 30_000  # of the ground, in each refit


class _Chosen(NamedTuple):
    patches: Patches  # of the listed targets, best first
    of_block: np.ndarray  # the index of each block's target, or −1
    found: int


def rank_targets(
    prospectivity: Rasters,
    *,
    deposits: Deposits | None = None,
    available: Vector | None = None,
    excluded: Vector | None = None,
    near: float | None = None,
    area_share: float = AREA_SHARE,
    max_area: float | None = None,
    min_area: float | None = None,
    max_targets: int = MAX_TARGETS,
    rank_by: str = RANKINGS[0],
    split: bool = True,
    name_field: str = "",
    model: Model | FilePath | None = None,
    evidence: Rasters = (),
    mapping: Mapping[str, str] | str = "",
    refits: Sequence[Model] | None = None,
    low_is_good: bool = False,
    band: int = 1,
    job: Job | None = None,
) -> TargetList:
    """Outline the best ground of a map, split it at the saddles between its peaks, and rank and explain the pieces.

    prospectivity: a map from any source. One of ours brings its own model, evidence and deposits.
    deposits: the known ones, named by `name_field` or by a field with a usual name.
    available, excluded: polygons. Targets are found and ranked in what they leave.
    near: in metres. A target so close to a known deposit is not new. By default 500, or one cell if that is more.
    area_share: the best share of the ground, in per cent, from which targets are drawn.
    max_area: in km². By default a thousandth of the map's area, but 25 cells are allowed.
    min_area: in km². By default 4 cells.
    rank_by: 'peak', 'mean' or 'area'.
    model, evidence, mapping: as for `apply_model`, for a map that does not record them. They must give that map.
    refits: the map's learner fitted without some camps, if a test has made those already. Empty skips `stability`.
    """
    check_choice(rank_by, RANKINGS)
    if not 0 < area_share <= 100:
        raise InputError(f"The share of the area is {area_share:g}, but must be above 0 and at most 100 (per cent).")
    if max_targets < 1:
        raise InputError(f"The most targets are {max_targets}, but must be 1 or more.")
    with working(job, steps=10) as job:
        known = open_map(job, prospectivity, band, low_is_good, model, evidence, mapping)
        grid = known.scores.band.grid
        sizes = _sizes(grid, known.census.area, min_area, max_area)
        points = known.deposits(job, deposits, name_field)
        mines = None if points is None else KnownDeposits(job, points, grid)
        scores = known.scores._replace(available=_ground(job, available, grid), excluded=_ground(job, excluded, grid))
        census = take_census(job, scores) if scores.is_restricted else known.census
        near = max(NEAR_METRES, 1000 * math.sqrt(grid.cell_km2)) if near is None else near

        cut = best_ground(job, scores, area_share / 100)
        _account_for(job, scores, cut, area_share / 100, cut.cells / known.census.area)
        terrain = gather_terrain(job, scores, cut, block_side(grid, cut, sizes))
        chosen = _choose(job, terrain, sizes, split, rank_by, max_targets)
        meaning = "" if known.explainer is None else known.explainer.meaning
        result = TargetList(job, [], scores, cut, rank_by, chosen.found, mines, near, meaning)
        if not chosen.found:
            return result

        outlined = outline_targets(job, scores, cut, terrain, chosen.of_block, chosen.patches.summit, mines)
        columns = _figures(scores, census, chosen.patches, outlined) | _deposits(mines, outlined, near)
        if known.explainer is not None:
            if refits is None and (held := refit_without_camps(job, known)):
                refits, result.skill = held.models, held.skill
            refits = refits or []
            reach = cut.share
            if chosen.found > max_targets:
                # The weakest peak shows how high ground must rank. One target's worth of the best ground always does.
                reach = min(max(max(columns["best_pct"]) / 100, GREATEST_SHARE), cut.share)
            columns |= _explained(job, known.explainer, census, terrain, chosen, refits, reach)
            result.refits = len(refits)
        for rank, values in enumerate(zip(*columns.values()), 1):
            result.targets.append(Target(rank, **dict(zip(columns, values))))
    return result


def _ground(job: Job, polygons: Vector | None, grid: Grid) -> Burner | None:
    return None if polygons is None else Burner(as_shapes(job, polygons).polygons(), grid)


def _sizes(grid: Grid, map_cells: float, min_km2: float | None, max_km2: float | None) -> Sizes:
    usual, least = max(GREATEST_SHARE * map_cells, ALLOWED_CELLS), (min_km2 or 0) / grid.cell_km2
    least_cells = LEAST_CELLS if min_km2 is None else 0
    if max_km2 is None:
        return Sizes(least, least_cells, max(usual, 2 * least), ALLOWED_CELLS, usual)
    most = max_km2 / grid.cell_km2
    if most < max(least, 1) * (1 - 1e-9):
        limit = f"the least area, {number(min_km2 or 0)} km²" if least > 1 else f"one cell, {number(grid.cell_km2)} km²"
        raise InputError(
            f"The greatest area of a target (MAX_AREA) is {number(max_km2)} km², which is less than {limit}."
        )
    return Sizes(least, min(least_cells, int(most + 1e-9)), most, 0, usual)


def _account_for(job: Job, scores: Scores, cut: Cut, share: float, left: float) -> None:
    if scores.is_restricted:
        job.info(f"Targets are ranked within the {percent(left)} of the map that is available and not excluded.")
    if abs(cut.share - share) > 0.1 * share:
        job.warn(f"Cells with equal scores stay together, so the cut takes {percent(cut.share)}, not {percent(share)}.")


def _choose(job: Job, terrain: Terrain, sizes: Sizes, split: bool, rank_by: str, most: int) -> _Chosen:
    hills = find_hills(terrain, sizes, split, job.check)
    kept = hills.labels >= 0
    patches = terrain.blocks.take(kept).merged(hills.labels[kept])._replace(summit=terrain.blocks.summit[hills.summits])
    large = np.flatnonzero(sizes.large_enough(patches.cells, patches.area))
    listed = large[patches.take(large).order(rank_by)[:most]]
    ranks = np.full(len(hills.summits) + 1, -1)  # the last is for the blocks of no hill
    ranks[listed] = np.arange(len(listed))

    job.info(f"The best ground gives {counted(len(large), 'target')}, and {len(ranks) - 1 - len(large):,} too small.")
    if not len(large):
        job.warn("No patch reaches the least area, so there are no targets. Lower it (in km²), or take a larger share.")
    if len(large) > most:
        job.info(f"The best {most:,} of {len(large):,} targets are listed.")
    if tied := int(hills.arbitrary[listed].sum()):
        job.warn(
            f"The map is flat on top of {counted(tied, 'target')}, so each is only the middle of a larger patch that "
            "scores alike. A map with finer steps, such as graded weights, can choose within it."
        )
    return _Chosen(patches.take(listed), ranks[hills.labels], len(large))


def _figures(scores: Scores, census: Census, patches: Patches, outlined: Outlined) -> dict[str, list[Any]]:
    grid = scores.band.grid
    shapes, shares_left = clip_to_open_ground(outlined.shapes, scores)
    x, y = grid.centres(*np.divmod(patches.summit, grid.width))
    figures = {
        "area_km2": patches.area * shares_left * grid.cell_km2,
        "peak_score": scores.sign * patches.peak,
        "mean_score": scores.sign * patches.total / patches.area,
        "peak_x": x,
        "peak_y": y,
        "best_pct": 100 * census.ranks.as_good(patches.peak),
    }
    return {"geometry": shapes, **{name: values.tolist() for name, values in figures.items()}}


def _deposits(mines: KnownDeposits | None, outlined: Outlined, near: float) -> dict[str, list[Any]]:
    if mines is None:
        return {}
    return {
        "deposits": outlined.deposits.tolist(),
        "nearest": [mines.names[index] for index in outlined.nearest],
        "nearest_m": outlined.metres.tolist(),
        "status": np.select([outlined.deposits > 0, outlined.metres <= near], [KNOWN, NEAR_KNOWN], NEW).tolist(),
    }


def _explained(
    job: Job,
    explainer: Explainer,
    census: Census,
    terrain: Terrain,
    chosen: _Chosen,
    refits: Sequence[Model],
    reach: float,
) -> dict[str, list[Any]]:
    """From each target's peak and from its cells, or from an even sample of them if they are many."""
    grid, count = explainer.band.grid, len(chosen.patches.peak)
    blocks = np.flatnonzero(chosen.of_block >= 0)
    blocks = blocks[np.argsort(chosen.of_block[blocks], kind="stable")]
    targets = chosen.of_block[blocks]
    steps = np.ceil(np.bincount(targets) / math.ceil(CELLS_EXPLAINED / count)).astype(int)
    sampled = (np.arange(len(blocks)) - np.searchsorted(targets, targets)) % steps[targets] == 0
    blocks, targets, areas = blocks[sampled], targets[sampled], terrain.blocks.area[blocks[sampled]]
    places = np.divmod(np.append(chosen.patches.summit, terrain.blocks.summit[blocks]), grid.width)

    values, contributions = explainer.at(job, *places)
    means = np.array([np.bincount(targets, row[count:] * areas) for row in contributions]) / np.bincount(targets, areas)
    around = explainer.surroundings(job, places[0][:count], places[1][:count])
    columns: dict[str, list[Any]] = {
        "reasons": [
            reasons_of(explainer.factors, means[:, index], values[:, index], around[index]) for index in range(count)
        ]
    }
    if refits and isinstance(explainer, ModelExplainer):
        sample = census.sample[:, np.random.default_rng(0).permutation(census.sample.shape[1])[:CELLS_RANKED]]
        both = explainer.read(job, *np.hstack([sample, places]))
        ground = both.take(slice(sample.shape[1]))._replace(weights=grid.row_weights(sample[0]))
        cells, owners = both.take(slice(sample.shape[1], None)), np.append(np.arange(count), targets)
        columns["stability"] = stabilities(job, refits, explainer.stack.names, ground, cells, owners, reach).tolist()
    return columns
