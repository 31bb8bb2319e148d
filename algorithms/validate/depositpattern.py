from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...core.report.pattern import pattern_report
from ...core.tasks.validate.ground import ground_of
from ...core.validation.pattern import SECTOR, deposit_pattern
from ...core.wording import counted, number
from .. import parameters as p
from ..run import Run
from ..tool import Tool


class DepositPattern(Tool):
    ID = "depositpattern"
    TITLE = "Deposit pattern"
    PAGE = "validation"
    TAGS = ("fry", "rose", "nearest neighbour", "point pattern", "cell size", "pixel size")
    TILED = False
    HELP = """
        Suggests a cell size from the spacing of the deposits, and shows the directions in which they line up.

        The cell size is the largest that keeps deposits in separate cells wherever the grid lies. One close pair can
        make it tiny, so the size that does so for 95 % of them is given too.

        The Fry plot and its rose diagram point to the strikes of the structures that may control the ore.
    """

    def declare(self) -> Iterable[Any]:
        yield p.deposits()
        yield p.report()
        yield p.features_output("TABLE", "Nearest-neighbour distances", "Per deposit, in metres.", by_default=False)
        yield p.features_output("ROSE", "Rose table", "The share of pairs of deposits by strike.", by_default=False)
        yield p.number_output("CELL_SIZE", "Cell size that separates all deposits (m)")
        yield p.number_output("CELL_SIZE_95", "Cell size that separates 95 % of them (m)")
        yield p.number_output("MEDIAN_DISTANCE", "Median distance to the nearest deposit (m)")
        yield p.number_output("TREND", "Commonest strike between deposits (degrees)")

    def execute(self, run: Run) -> dict[str, Any]:
        points = run.points("DEPOSITS")
        ground, grid = ground_of(points)
        pattern = deposit_pattern(ground, run.job.check)
        pattern = pattern._replace(spacing=grid.along_ground(pattern.spacing))
        if repeats := len(ground) - len(pattern.spacing):
            run.job.warn(f"Left out {counted(repeats, 'deposit')} at the very same place as another.")
        sizes = {"CELL_SIZE": pattern.cell_size(), "CELL_SIZE_95": pattern.cell_size(0.95)}
        run.job.info("Cells of {} m separate all deposits, and of {} m 95 %.".format(*map(number, sizes.values())))

        strikes = np.arange(0, 180, SECTOR)
        _write(run, "TABLE", x=points.xy[:, 0], y=points.xy[:, 1], nearest_m=pattern.spacing[pattern.place])
        _write(run, "ROSE", strike=strikes, all_pairs=pattern.rose(), near_pairs=pattern.rose(pattern.near_distance))
        run.write_report(lambda: pattern_report(pattern))
        return {**sizes, "MEDIAN_DISTANCE": np.median(pattern.spacing), "TREND": pattern.trend()}


def _write(run: Run, name: str, **columns: np.ndarray) -> None:
    run.write_table(name, dict.fromkeys(columns, float), (dict(zip(columns, row)) for row in zip(*columns.values())))
