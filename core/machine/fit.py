"""Fitting with scikit-learn.

Its stock settings suit many independent examples, and would learn a few dozen clustered deposits by heart. These
see far more of the ground than there are deposits, and are held back from fine detail.
"""

from __future__ import annotations

import math
import threading
import warnings
from typing import Any

import numpy as np

from ..errors import InputError, require
from ..learning.training import Training
from ..supervised.encoding import Encoder
from ..supervised.examples import Examples, relevance
from .model import MachineModel
from .network import Network
from .trees import MOST_LEAVES, Tree, TreeSum

TREES = 100
FOREST_CELLS, CELLS = 10_000, 1000
CELLS_PER_DEPOSIT = 4  # for each tree of a forest
MOST_DEPOSITS_PER_TREE = 500
LEARNING_RATE = 0.05
HIDDEN_UNITS = 16

_warnings_lock = threading.Lock()  # Python's warning filters are shared by all threads


def scikit_learn(module: str) -> Any:
    return require(f"sklearn.{module}", "fitting forests, boosting and networks (the Gaussian process needs none)")


def train_machine(training: Training, kind: str) -> MachineModel:
    encoder, examples = Encoder.of(training), Examples.of(training, FOREST_CELLS if kind == "forest" else CELLS)
    if not len(encoder.owners):
        raise InputError(f"No class of '{training.names[0]}' is large enough to learn from. Regroup its classes.")
    deposits, ground = (np.ascontiguousarray(encoder.features(batch).T) for batch in examples[:2])
    function: TreeSum | Network
    if kind == "forest":
        function = TreeSum(_forest(deposits, ground, examples), encoder)
    elif kind == "boosting":
        function = TreeSum(_boosted_trees(deposits, ground, examples), encoder)
    else:
        function = Network(encoder, *_network(deposits, ground, examples))
    return MachineModel(kind, encoder, function, training.unit_km2)


def _forest(deposits: np.ndarray, ground: np.ndarray, examples: Examples) -> list[Tree]:
    """Each tree sees fresh cells of ground. Cutting at random (Geurts et al., 2006) makes their mean smooth."""
    generator, count = np.random.default_rng(0), min(len(deposits), MOST_DEPOSITS_PER_TREE)
    labels = np.repeat([1.0, 0.0], [count, CELLS_PER_DEPOSIT * count])
    weights = np.where(labels, 1, 1 / CELLS_PER_DEPOSIT)
    trees, state = [], np.random.RandomState(0)
    for _ in range(TREES):
        chosen = generator.choice(len(deposits), count, p=examples.deposit_weights / len(deposits))
        features = np.vstack([deposits[chosen], ground[generator.integers(len(ground), size=len(labels) - count)]])
        tree = scikit_learn("tree").DecisionTreeRegressor(
            splitter="random",
            max_features=max(0.4, ground.shape[1] ** -0.5),
            max_leaf_nodes=MOST_LEAVES,
            min_samples_leaf=min(3, count),
            random_state=state,
        )
        trees.append(Tree.of(tree.fit(features, labels, weights, check_input=False), 1 / TREES))
    return trees


def _boosted_trees(deposits: np.ndarray, ground: np.ndarray, examples: Examples) -> list[Tree]:
    boosting = scikit_learn("ensemble").GradientBoostingClassifier(
        n_estimators=TREES,
        learning_rate=LEARNING_RATE,
        subsample=0.4,
        max_features="sqrt",
        min_weight_fraction_leaf=0.06,
        random_state=0,
    )
    boosting.fit(np.vstack([deposits, ground]), examples.labels(), examples.weights(ground_ratio=1))
    return [Tree.of(tree, LEARNING_RATE) for tree in boosting.estimators_.ravel()]


def _network(deposits: np.ndarray, ground: np.ndarray, examples: Examples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its weights, biases and outputs. Features in which the deposits stand out are scaled up, to be penalised less."""
    scales = np.sqrt(relevance(deposits.T, examples.deposit_weights, ground.T))
    scales /= np.sqrt(np.sum(scales**2 * ground.var(axis=0))) or 1
    # Before version 1.7 a network takes no weights, so deposits are repeated, to a third of the ground's weight.
    repeats = max(round(len(ground) / 3 / len(deposits)), 1)
    copies = np.diff(np.round(np.cumsum(repeats * examples.deposit_weights)), prepend=0).astype(int)
    features = np.vstack([np.repeat(deposits, copies, axis=0), ground]) * scales
    penalty = 0.2 * math.sqrt(len(deposits)) * repeats  # many deposits are seldom as many camps
    network = scikit_learn("neural_network").MLPClassifier(
        (HIDDEN_UNITS,), solver="lbfgs", alpha=penalty, max_iter=60, random_state=0
    )
    with _warnings_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", scikit_learn("exceptions").ConvergenceWarning)  # it stops early by design
        network.fit(features, np.repeat([1, 0], [copies.sum(), len(ground)]))
    return network.coefs_[0].T * scales, network.intercepts_[0], network.coefs_[1].ravel()
