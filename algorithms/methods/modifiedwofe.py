from __future__ import annotations

from ...core.regression.learner import ModifiedWeights
from .method import LearnerTool


class ModifiedWeightsTool(LearnerTool):
    ID = "modifiedwofe"
    TITLE = "Modified weights of evidence"
    PAGE = "regression"
    TAGS = ("mwofe", "wofe", "conditional independence", "missing data", "regression")
    HELP = """
        Maps the chance of a deposit by weights of evidence, corrected for layers that tell the same story.

        Each layer is weighed as usual. A regression then scales each layer's weights, so that the map expects exactly
        as many deposits as are known in the training area.

        A layer counts for nothing where it has no data, so a survey of part of the area can be used as it is.
    """
    LEARNER = ModifiedWeights
    TABLE = ("Weights table", "The original and modified weights, and each layer's coefficient.")
