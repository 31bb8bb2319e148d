"""Prints how our forest, boosting and network do on hidden camps, beside scikit-learn's stock settings.

Give a folder to keep each case's sample in, as for districts.py.
"""

import sys
import warnings
from dataclasses import dataclass

from districts import CASES, StockModel, print_table, skills_on
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prospectivity.core.learning.learner import Learner
from prospectivity.core.machine.learner import MachineLearning


@dataclass(frozen=True)
class Stock(Learner):
    classifier: type

    def fit(self, training):
        return StockModel(training, make_pipeline(StandardScaler(), self.classifier(random_state=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    learners = {"Stock boosting": Stock(GradientBoostingClassifier), "Stock network": Stock(MLPClassifier)}
    print_table({case: skills_on(case, learners | MachineLearning.variants(), *sys.argv[1:2]) for case in CASES})
