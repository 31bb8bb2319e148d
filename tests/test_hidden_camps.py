"""The measure itself: that noise scores as noise, and that intervals cover."""

from dataclasses import dataclass

import numpy as np
import pytest
from camp_cases import SIDE, belt, camps, scattered, smooth_noise, training_on
from pytest import approx
from scipy.spatial.distance import cdist

from prospectivity.core.consensus.choice import held_out_consensus
from prospectivity.core.learning.training import Training
from prospectivity.core.validation.camps import hide_camps
from prospectivity.core.validation.chance import Chance
from prospectivity.core.validation.trial import Trial
from prospectivity.core.wofe.learner import WeightsOfEvidence

GRADED = WeightsOfEvidence("graded")
CELLS = np.indices((SIDE, SIDE)).reshape(2, -1).T


def area_ranks(values):
    return (values.ravel().argsort().argsort() + 0.5) / values.size


def covers(truth, ranks, deposits):
    at_deposits = ranks[deposits @ [SIDE, 1]]
    low, high = Chance.of(deposits * 1.0, at_deposits, CELLS * 1.0, ranks).interval(at_deposits.mean())
    return low <= truth <= high


def test_folds_hide_every_deposit_far_from_those_that_are_known():
    places = np.random.default_rng(0).uniform(0, 1000, (400, 2))
    folds = hide_camps(places, side=125, folds=5, shifts=3)
    assert np.bincount(np.concatenate([fold.hidden for fold in folds.each])).tolist() == [3] * 400
    assert [len(fold.hidden) for fold in folds.each] == approx([80] * 15, abs=12)
    assert len({tuple(fold.hidden) for fold in folds.each}) == 15
    for hidden, known in folds.each:
        assert np.array_equal(known, np.flatnonzero(cdist(places, places[hidden]).min(axis=1) >= 125 / 3))


@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_camps_give_no_figure(count):
    random = np.random.default_rng(count)
    test = Trial(training_on([smooth_noise(random, 5)], camps(random, count, each=20))).test(GRADED)
    assert test.skill is None
    assert "too few camps" in test.folds.describe()


def test_smooth_noise_on_clustered_deposits_scores_as_chance():
    random, skills = np.random.default_rng(0), []
    fields = [smooth_noise(random, reach) for reach in (3, 6, 12) for _ in range(25)]
    for _ in range(100):
        maps = [fields[index] for index in random.choice(len(fields), 4, replace=False)]
        skills.append(Trial(training_on(maps, camps(random)), shifts=1, most_cells=2000).test(GRADED).skill)
    skills = [skill for skill in skills if skill is not None]
    assert np.mean([skill.auc for skill in skills]) == approx(0.5, abs=0.05)
    assert np.mean([low < 0.5 < high for low, high in (skill.interval() for skill in skills)]) >= 0.9


@pytest.mark.parametrize("deposits", [belt, camps, scattered])
def test_intervals_cover_on_unrelated_maps(deposits):
    random = np.random.default_rng(0)
    maps = [area_ranks(smooth_noise(random, reach)) for reach in (1, 4, 10, 25) for _ in range(10)]
    assert 0.92 <= np.mean([covers(0.5, ranks, deposits(random)) for ranks in maps * 5]) <= 0.99


def test_intervals_cover_a_real_skill():
    random, covered = np.random.default_rng(0), []
    for _ in range(40):
        field = smooth_noise(random, 1)
        ranks, odds = area_ranks(field), np.exp(field.ravel().astype(float))
        odds /= odds.sum()
        covered += [covers(odds @ ranks, ranks, CELLS[random.choice(odds.size, 40, p=odds)]) for _ in range(5)]
    assert 0.92 <= np.mean(covered) <= 0.995


def test_a_binary_map_has_wilsons_interval():
    """Three of three in a tenth of the ground, against the textbook's lower end n / (n + z²)."""
    chance = Chance(variance=0.25 * 0.1 * 0.9 / 3, lowest=0.45, highest=0.95)
    assert chance.interval(0.95) == approx((0.45 + 0.5 * 3 / (3 + 1.96**2), 0.95), abs=1e-5)


def test_hidden_deposits_rank_among_the_ground_far_from_known_ones():
    random = np.random.default_rng(1)
    field, deposits = smooth_noise(random, 4), camps(random)
    trial = Trial(training_on([field], deposits))
    maps, needed = [], []
    for index, (hidden, known) in enumerate(trial.folds.each):
        scores = field[tuple(deposits[hidden].T)]
        maps.append(trial.rank(index, field.ravel(), scores))
        ground = field.ravel()[cdist(CELLS, deposits[known]).min(axis=1) >= (SIDE - 1) / 8 / 3]
        needed += [np.mean(ground > score) + np.mean(ground == score) / 2 for score in scores]
    skill = trial.pool(maps).skill
    assert skill.auc == approx(1 - np.mean(needed), abs=1e-4)
    assert np.quantile(needed, 0.49) - 1e-3 <= skill.search_area <= np.quantile(needed, 0.51) + 1e-3


def test_a_map_of_the_belt_has_no_skill_within_it():
    random = np.random.default_rng(0)
    greenstone = np.zeros((SIDE, SIDE), np.float32)
    greenstone[:, 40:50] = 1
    deposits = np.column_stack([np.arange(0, SIDE, 3), random.integers(40, 50, SIDE // 3)])
    trial = Trial(training_on([greenstone], deposits), permissive=lambda places: greenstone[tuple(places.T)] == 1)
    skill = trial.test(GRADED).skill
    assert (skill.auc > 0.94, skill.permissive_auc) == (True, approx(0.5))
    assert trial.permissive_share == approx(10 / SIDE)


@dataclass(frozen=True)
class OneLayer(WeightsOfEvidence):
    layer: int = 0

    def fit(self, training):
        deposits, sample = training.deposits.only([self.layer]), training.sample.only([self.layer])
        return super().fit(Training.in_memory([training.layers[self.layer]], sample, deposits))


def test_choosing_among_noise_does_not_flatter_the_consensus():
    """Each candidate has its own layer of noise. The best of them looks good, and must not be believed."""
    random, best, consensus = np.random.default_rng(0), [], []
    learners = {str(layer): OneLayer(layer=layer) for layer in range(6)}
    for _ in range(20):
        training = training_on(list(random.normal(size=(6, SIDE, SIDE))), scattered(random, 40))
        trial = Trial(training, shifts=1, most_cells=300)
        maps = {name: trial.fold_maps(learner) for name, learner in learners.items()}
        best.append(max(trial.pool(fold_maps).skill.auc for fold_maps in maps.values()))
        consensus.append(held_out_consensus(trial, learners, maps).skill.auc)
    assert np.mean(best) > 0.55
    assert np.mean(consensus) == approx(0.5, abs=0.025)
