from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import numpy as np
from qgis.core import QgsFeature, QgsWkbTypes

from ...core.raster.shapes import Shapes
from ...core.tasks.validate.ground import ground_of
from ...core.validation.split import SPLIT_METHODS, split_deposits
from ...core.wording import counted, number
from .. import parameters as p
from ..layers import features_of, require_geometry, wkt_of
from ..run import Run
from ..tool import Tool
from .scores import seed

SEVERAL = (QgsWkbTypes.Type.MultiPoint, QgsWkbTypes.Type.GeometryCollection)


class SplitDeposits(Tool):
    ID = "splitdeposits"
    TITLE = "Split deposits"
    PAGE = "validation"
    TAGS = ("training", "test", "hold out", "thin", "spatial blocks")
    TILED = False
    HELP = """
        Sets some deposits aside, so that a map made from the others can be tested on them.

        A random split leaves most test deposits next to a training deposit, and tests finding more ore in known
        camps. A split by blocks sets whole camps aside, and tests finding new ones.
    """

    def declare(self) -> Iterable[Any]:
        method = "random draws single deposits. blocks draws all the deposits in squares of ground, a harder test."
        thin = "Deposits are dropped at random until no two are closer than this. 0 keeps all."
        size = "For the split by blocks. Empty gives the largest squares of which 20 hold deposits."
        yield p.deposits()
        yield p.number("TEST_SHARE", "Deposits to set aside (%)", "In per cent: 25 is a quarter.", 25, 1, 99)
        yield p.choice("METHOD", "Method", method, SPLIT_METHODS)
        yield p.number("MIN_DISTANCE", "Thin to a spacing of (m)", thin, 0, 0)
        yield p.advanced(p.number("BLOCK_SIZE", "Block size (m)", size, low=1))
        yield seed()
        yield p.features_output("TRAINING", "Training deposits", "To make the map from.", p.ANY_GEOMETRY)
        yield p.features_output("TEST", "Test deposits", "To validate the map with.", p.ANY_GEOMETRY)
        yield p.number_output("TRAINING_COUNT", "Number of training deposits")
        yield p.number_output("TEST_COUNT", "Number of test deposits")

    def execute(self, run: Run) -> dict[str, Any]:
        source = run.source("DEPOSITS")
        require_geometry(source)
        features = list(_deposits(run, source))
        wkb = [bytes(feature.geometry().asWkb()) for feature in features]
        shapes = Shapes.from_wkb(source.sourceName(), wkt_of(source.sourceCrs()), wkb)
        located = [features[owner] for owner in np.unique(shapes.owners).tolist()]
        if empty := len(features) - len(located):
            run.job.warn(f"Left out {counted(empty, 'feature')} of '{shapes.name}' with no geometry.")

        options = run.number("TEST_SHARE") / 100, run.choice("METHOD"), run.integer("SEED")
        distances = run.number("MIN_DISTANCE"), run.optional_number("BLOCK_SIZE")
        split = split_deposits(ground_of(shapes.points())[0], *options, *distances, run.job.check)
        training, test = split.training.sum(), split.test.sum()
        blocks = f" Blocks are {number(split.block_size)} m wide." if split.block_size else ""
        run.job.info(f"{training} for training, {test} to test, {len(located) - training - test} thinned out.{blocks}")

        kind = source.wkbType()
        kind = QgsWkbTypes.singleType(kind) if QgsWkbTypes.flatType(kind) in SEVERAL else kind
        for name, chosen in (("TRAINING", split.training), ("TEST", split.test)):
            run.write_features(name, source.fields(), compress(located, chosen), kind, source.sourceCrs())
        return {"TRAINING_COUNT": training, "TEST_COUNT": test}


def _deposits(run: Run, source: Any) -> Iterator[QgsFeature]:
    """One feature for each deposit: every point of a multipoint is one."""
    for feature in features_of(source):
        run.job.check()
        geometry = feature.geometry()
        is_several = QgsWkbTypes.flatType(geometry.wkbType()) in SEVERAL
        for part in geometry.asGeometryCollection() if is_several else [geometry]:
            deposit = QgsFeature(feature)
            deposit.setGeometry(part)
            yield deposit
