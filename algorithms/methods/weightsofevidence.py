from __future__ import annotations

from ...core.wofe.learner import WeightsOfEvidence
from .method import LearnerTool


class WeightsOfEvidenceTool(LearnerTool):
    ID = "weightsofevidence"
    TITLE = "Weights of evidence"
    PAGE = "weights-of-evidence"
    TAGS = ("wofe", "bayes", "posterior", "contrast", "arcsdm")
    HELP = """
        Maps the chance of a deposit from how the known deposits favour each evidence layer.

        Give rasters of classes as categorical and rasters of measurements as continuous. Layers on other grids are
        aligned, and a layer counts for nothing where it has no data.

        The method assumes that each layer tells something new. The report tests this; if the map expects far more
        deposits than are known, use modified weights of evidence.
    """
    LEARNER = WeightsOfEvidence
    TABLE = ("Weights table", "Weights and contrasts for every class and candidate cut-off.")
