from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.tasks.validate.depositpattern import deposit_pattern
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
        spacing = deposit_pattern(run.features("DEPOSITS"), job=run.job)
        run.write("TABLE", spacing.table())
        run.write("ROSE", spacing.rose())
        run.write_report(spacing.describe)
        return {
            "CELL_SIZE": spacing.cell_size,
            "CELL_SIZE_95": spacing.cell_size_95,
            "MEDIAN_DISTANCE": spacing.median_distance,
            "TREND": spacing.trend,
        }
