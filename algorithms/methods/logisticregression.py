from __future__ import annotations

from ...core.regression.learner import LogisticRegression
from .method import LearnerTool


class LogisticRegressionTool(LearnerTool):
    ID = "logisticregression"
    TITLE = "Logistic regression"
    PAGE = "regression"
    TAGS = ("lr", "wlr", "glm", "logit", "coefficients", "missing data", "arcsdm")
    HELP = """
        Maps the chance of a deposit by fitting all evidence layers together, so that overlapping layers don't count
        twice.

        Every cell of the training area takes part: no barren sites need be chosen. Each class gets a coefficient, and
        each measurement one slope, so the odds rise or fall steadily with it. Give skewed assays as logarithms.

        Where a measurement is best in the middle of its range, modified weights of evidence usually does better.
    """
    LEARNER = LogisticRegression
    TABLE = ("Coefficient table", "Coefficients in each layer's own units, with Wald tests.")
