from __future__ import annotations

from ...core.machine.learner import MachineLearning
from .method import LearnerTool


class MachineLearningTool(LearnerTool):
    ID = "machinelearning"
    TITLE = "Machine learning"
    PAGE = "machine-learning"
    TAGS = ("random forest", "gradient boosting", "neural network", "mlp", "rf", "ml", "ai", "scikit-learn")
    HELP = """
        Maps the chance of a deposit with a random forest, gradient boosting or a neural network.

        It samples the barren ground itself, and its settings suit a few dozen clustered deposits. It hides whole camps
        from itself to test the map and to calibrate its probabilities.

        Fitting needs the Python library scikit-learn. A saved model is applied without it. The Gaussian process needs
        no extra library, and usually finds hidden deposits in less ground.
    """
    LEARNER = MachineLearning
    TABLE = ("Table of favourable ground", "Each layer's contribution, and its values in the best 5 % of the area.")
