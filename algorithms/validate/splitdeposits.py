from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.tasks.validate.splitdeposits import SPLIT_METHODS, split_deposits
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .folding import seed


class SplitDeposits(Tool):
    ID = "splitdeposits"
    TITLE = "Split deposits"
    PAGE = "validation"
    TAGS = ("training", "test", "hold out", "thin", "spatial blocks")
    TILED = False
    HELP = """
        Sets some deposits aside, so that a map made from the others can be tested on them.

        A split by blocks sets whole camps aside and drops the deposits next to them, so it tests finding new camps.
        A random split leaves most test deposits beside a training deposit, and tests finding more ore in known camps.

        One split rests on a few camps. Compare methods and Cross-validate a workflow hide every camp in turn.
    """

    def declare(self) -> Iterable[Any]:
        method = "blocks sets aside all the deposits in squares of ground. random draws single ones, and flatters."
        thin = "Deposits are dropped at random until no two are closer than this. 0 keeps all."
        area = "Polygons or a raster, whose width sets that of the blocks. Empty takes the deposits' own extent."
        size = "For the split by blocks. Empty gives an eighth of the study area's width."
        yield p.deposits()
        yield p.area("STUDY_AREA", "Study area", area)
        yield p.number("TEST_SHARE", "Deposits to set aside (%)", "In per cent: 25 is a quarter.", 25, 1, 99)
        yield p.choice("METHOD", "Method", method, SPLIT_METHODS, "blocks")
        yield p.number("MIN_DISTANCE", "Thin to a spacing of (m)", thin, 0, 0)
        yield p.advanced(p.number("BLOCK_SIZE", "Block size (m)", size, low=1))
        yield seed()
        yield p.features_output("TRAINING", "Training deposits", "To make the map from.", p.ANY_GEOMETRY)
        yield p.features_output("TEST", "Test deposits", "To validate the map with.", p.ANY_GEOMETRY)
        yield p.number_output("TRAINING_COUNT", "Number of training deposits")
        yield p.number_output("TEST_COUNT", "Number of test deposits")

    def execute(self, run: Run) -> dict[str, Any]:
        training, test = split_deposits(
            run.features("DEPOSITS"),
            test_share=run.number("TEST_SHARE"),
            method=run.choice("METHOD"),
            min_distance=run.number("MIN_DISTANCE"),
            study_area=run.area("STUDY_AREA"),
            block_size=run.optional_number("BLOCK_SIZE"),
            seed=run.integer("SEED"),
            job=run.job,
        )
        run.write("TRAINING", training)
        run.write("TEST", test)
        return {"TRAINING_COUNT": len(training), "TEST_COUNT": len(test)}
