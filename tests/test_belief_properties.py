"""Seeded properties of the masses, of Dempster's rule and of the proposed groups."""

import functools
import itertools
import pickle

import numpy as np
import pytest
import support  # noqa: F401

from prospectivity.core.belief.estimate import barren_between, estimate
from prospectivity.core.belief.fit import fit_belief
from prospectivity.core.belief.grouping import merge, propose_groups
from prospectivity.core.belief.masses import Masses, combine
from prospectivity.core.belief.model import BeliefModel
from prospectivity.core.counting.binning import Classes
from prospectivity.core.counting.cells import Batch, Cells
from prospectivity.core.learning.training import Counts, Layer, Training

FOCAL_SETS = ({"ore"}, {"none"}, {"ore", "none"})


def random_masses(seed, size=2000):
    """With some of each mass exactly 0."""
    random = np.random.default_rng(seed)
    masses = random.random((3, size)) ** 4 * (random.random((3, size)) < 0.8)
    masses[2, masses.sum(axis=0) == 0] = 1
    return Masses(*masses / masses.sum(axis=0))


def assert_valid(masses):
    masses = np.array(masses)
    assert np.all((masses >= 0) & (masses <= 1))
    assert np.abs(masses.sum(axis=0) - 1).max() < 1e-12


def test_masses_are_valid_for_any_counts():
    random = np.random.default_rng(0)
    for _ in range(3000):
        size = random.choice([1, 2, 2, 3, 5, 30]) + 1
        area = 10 ** random.uniform(-2, 9, size) * (random.random(size) < 0.9)
        deposits = np.floor(10 ** random.uniform(-1, 3, size)) * (random.random(size) < 0.8)
        found = estimate(Counts(area, deposits))
        assert np.all(found.bel + found.dis <= 1 + 1e-12)
        assert_valid(Masses.of(found.bel, found.dis))
        assert np.array_equal(found.bel > 0, ((deposits > 0) & (area > 0))[:-1])
        assert not found.dis[found.bel == 0].any()


def test_a_binary_map_keeps_its_belief_and_loses_disbelief():
    found = estimate(Counts(np.array([3600.0, 6400, 0]), np.array([180.0, 20, 0])))
    assert found.bel == pytest.approx([256 / 257, 1 / 257])  # w is 16 and 1/16
    assert found.dis[0] == pytest.approx(1 / 257)
    assert found.lowered.tolist() == [True, False]


@pytest.mark.parametrize("on_missing_ground", [0, 7])
def test_the_only_fertile_class_stops_short_of_certainty(on_missing_ground):
    found = estimate(Counts(np.array([500.0, 500, 500]), np.array([12.0, 0, on_missing_ground])))
    assert (found.bel.tolist(), found.dis.tolist()) == ([12 / 12.5, 0], [0, 0])


def test_or_is_dempsters_rule_on_sets():
    first, second = random_masses(1), random_masses(2)
    products = {}
    for (one, mass), (other, more) in itertools.product(zip(FOCAL_SETS, first), zip(FOCAL_SETS, second)):
        products[frozenset(one & other)] = products.get(frozenset(one & other), 0) + mass * more
    agree = products[frozenset()] < 0.999
    for focal, found in zip(FOCAL_SETS, combine(first, second, "OR")):
        assert found[agree] == pytest.approx(products[frozenset(focal)][agree] / (1 - products[frozenset()][agree]))


def test_and_follows_the_published_equations():
    (b1, d1, u1), (b2, d2, u2) = first, second = random_masses(3), random_masses(4)
    beta = 1 - b1 * d2 - d1 * b2
    printed = np.array([b1 * b2, d1 * d2, u1 * u2 + b1 * u2 + b2 * u1 + d1 * u2 + d2 * u1])
    agree = beta > 0.001
    assert np.array(combine(first, second, "AND"))[:, agree] == pytest.approx(printed[:, agree] / beta[agree])


@pytest.mark.parametrize("operator", ["OR", "AND"])
def test_combining_is_commutative_and_valid_short_of_total_conflict(operator):
    first, second = random_masses(5), random_masses(6)
    found = np.array(combine(first, second, operator))
    np.testing.assert_allclose(found, combine(second, first, operator), rtol=1e-12)
    conflict = (first.bel * second.dis == 1) | (first.dis * second.bel == 1)
    assert conflict.any()
    assert np.isnan(found[:, conflict]).all()
    assert_valid(found[:, ~conflict])


def test_or_is_associative_with_ignorance_as_its_identity():
    a, b, c = map(random_masses, (7, 8, 9))
    np.testing.assert_allclose(combine(combine(a, b, "OR"), c, "OR"), combine(a, combine(b, c, "OR"), "OR"), rtol=1e-12)
    ignorance = Masses.of(np.zeros(2000), np.zeros(2000))
    np.testing.assert_allclose(combine(a, ignorance, "OR"), a, rtol=1e-14)
    np.testing.assert_allclose(combine(ignorance, a, "OR"), a, rtol=1e-14)


@pytest.mark.parametrize("operator", ["OR", "AND"])
def test_a_model_survives_json_and_pickling(operator):
    random = np.random.default_rng(0)
    cells = Batch(
        [
            Cells(random.integers(3, size=5000)),
            Cells.of(np.where(random.random(5000) < 0.1, np.nan, random.random(5000))),
        ]
    )
    layers = [Layer("rocks", Classes([0, 1, 2, 3])), Layer("survey")]
    model = fit_belief(Training.in_memory(layers, cells, cells.take(slice(80))), 5, operator).model
    assert model.classes()[0].values.tolist() == [0, 1, 2]
    assert model.contributions(cells).shape == (2, 5000)
    for copy in (BeliefModel.from_json(model.to_json()), pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal(copy.predict(cells), model.predict(cells))


@pytest.mark.parametrize("operator", ["OR", "AND"])
def test_many_layers_are_combined_from_first_to_last(operator):
    cells = Batch([Cells(values) for values in np.random.default_rng(0).integers(20, size=(8, 3000))])
    layers = [Layer(name, Classes(np.arange(20))) for name in "abcdefgh"]
    model = fit_belief(Training.in_memory(layers, cells, cells.take(slice(100))), operator=operator).model
    masses = (layer.by_code.take(own.values) for layer, own in zip(model.layers, cells.layers))
    expected = functools.reduce(lambda first, second: combine(first, second, operator), masses)
    np.testing.assert_allclose(model.predict(cells)["bel"], expected.bel, rtol=1e-12)


def test_proposed_groups_end_the_alternation_and_spare_the_richest_range():
    random = np.random.default_rng(0)
    for _ in range(500):
        size = random.integers(1, 30)
        deposits, present = random.poisson(random.uniform(0, 3, size)), np.ones(size, bool)
        groups = propose_groups(present, deposits)
        assert bool(groups) == barren_between(present, deposits).any()
        assert all(np.all(np.diff(members) == 1) and deposits.argmax() not in members for members, _ in groups)
        _, group = np.unique(merge(Classes(np.arange(size)), groups).codes, return_inverse=True)
        assert not barren_between(np.bincount(group), np.bincount(group, deposits)).any()
