from __future__ import annotations

from ...core.gaussian.learner import GaussianProcess
from .method import LearnerTool


class GaussianProcessTool(LearnerTool):
    ID = "gaussianprocess"
    TITLE = "Gaussian process"
    PAGE = "gaussian-process"
    TAGS = ("gp", "kernel", "similarity", "machine learning", "surroundings", "uncertainty", "recommended")
    HELP = """
        Maps the chance of a deposit by how much the ground, and its surroundings, resemble those of the known
        deposits. Start here: of all the methods, it finds hidden deposits in the least ground.

        Give it every layer that may matter, as it is. It needs no cut-offs, logarithms or barren sites, and layers
        may overlap or have gaps.

        It hides whole camps from itself to test the map and to calibrate its probabilities. The report gives that
        test, and describes the favourable ground in each layer's own units.
    """
    LEARNER = GaussianProcess
    TABLE = ("Table of favourable ground", "Each layer's contribution, and its values in the best 5 % of the area.")
