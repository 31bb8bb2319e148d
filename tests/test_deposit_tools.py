"""The pattern of deposits against brute force and planted trends, and splitting them."""

import numpy as np
import pytest
from pytest import approx
from support import LEFT, TOP, box, read_table, sample, write_features

from prospectivity.core.validation.pattern import pattern_of
from prospectivity.core.validation.split import split_camps, thin


def distances(first, second):
    return np.linalg.norm(first[:, None] - second, axis=2)


def camps(seed, count=20, each=10, axes=2):
    random = np.random.default_rng(seed)
    return random.uniform(0, 1e5, (count, axes)).repeat(each, 0) + random.normal(0, 300, (count * each, axes))


def points(path, xy, **options):
    return write_features(path, [f"POINT ({x} {y})" for x, y in xy], **options)


def test_cell_sizes_hold_wherever_the_grid_lies():
    xy = camps(2)
    pattern = pattern_of(xy)
    for origin in np.random.default_rng(0).uniform(0, 1000, (50, 2)):
        for share in (1, 0.95):
            _, counts = np.unique((xy - origin) // pattern.cell_size(share), axis=0, return_counts=True)
            assert np.sum(counts == 1) >= share * len(xy)


def test_planted_spacing_and_trend(run, tmp_path):
    along = np.array([0, 100, *range(1000, 39_000, 1000), 1000])[:, None] * [np.sin(np.pi / 3), np.cos(np.pi / 3)]
    deposits = points(tmp_path / "line.gpkg", along + np.array([LEFT, TOP]))
    result = run("depositpattern", DEPOSITS=deposits, TABLE=True, ROSE=True, REPORT=True)
    assert (result["CELL_SIZE"], result["CELL_SIZE_95"]) == approx((100 / 2**0.5, 900 / 2**0.5))
    assert (result["TREND"], result["MEDIAN_DISTANCE"]) == approx((60, 1000))
    assert "1 deposit at the very same place" in run.log
    assert [row["nearest_m"] for row in read_table(result["TABLE"])[:4]] == approx([100, 100, 900, 1000])
    assert [row["strike"] for row in read_table(result["ROSE"]) if row["all_pairs"]] == [60]


def test_degrees_are_measured_on_the_ground(run, tmp_path):
    # At 60° south these steps are 558 m east and 557 m north.
    diagonal = points(tmp_path / "d.gpkg", [(120, -60), (120.01, -59.995)], crs="EPSG:4326")
    result = run("depositpattern", DEPOSITS=diagonal)
    assert result["CELL_SIZE"] == approx(557.5, abs=0.5)
    assert result["TREND"] in (40, 50)
    run.fails("no latitude", "depositpattern", DEPOSITS=points(tmp_path / "m.gpkg", camps(0), crs="EPSG:4326"))
    run.fails(
        "look like degrees", "depositpattern", DEPOSITS=points(tmp_path / "n.gpkg", [(120, -30), (121, -31)], crs="")
    )
    run.fails("one place", "depositpattern", DEPOSITS=points(tmp_path / "one.gpkg", [(1, 1)] * 2))


@pytest.mark.parametrize("method", ["random", "blocks"])
def test_split_is_seeded_and_keeps_attributes(run, tmp_path, method):
    xy, names = camps(3), [f"mine {index}" for index in range(200)]

    def split(deposits, **options):
        result = run("splitdeposits", DEPOSITS=deposits, METHOD=method, TRAINING=True, TEST=True, **options)
        return [{row["name"] for row in read_table(result[name])} for name in ("TRAINING", "TEST")]

    deposits = points(tmp_path / "d.gpkg", xy, name=names)
    training, test = split(deposits)
    assert (len(test), training | test, training & test) == (
        approx(50, abs=5 * (method == "blocks")),
        set(names),
        set(),
    )
    assert split(points(tmp_path / "reversed.gpkg", xy[::-1], name=names[::-1])) == [training, test]
    assert split(deposits, SEED=2)[1] != test


def test_blocks_keep_test_deposits_away_from_training_ones():
    xy = np.random.default_rng(0).uniform(0, 80_000, (300, 2))
    training, test = split_camps(xy, 0.25, 10_000, np.random.default_rng(1))
    assert test.sum() == approx(75, abs=5)
    assert np.array_equal(training, distances(xy, xy[test]).min(axis=1) > 10_000 / 3)


def test_the_study_area_sets_the_blocks(run, tmp_path):
    area = write_features(tmp_path / "area.gpkg", [box(0, 0, 800, 800)])
    camp = points(tmp_path / "camp.gpkg", camps(0, 1, 30) % 5000 + [LEFT, TOP - 5000])
    run.fails("too few camps.* 1 square of 10,000 m", "splitdeposits", DEPOSITS=camp, STUDY_AREA=area)
    assert run("splitdeposits", DEPOSITS=camp, STUDY_AREA=area, METHOD="random")["TEST_COUNT"] == 8


@pytest.mark.parametrize("axes", [2, 3])
def test_thinning_drops_no_more_than_it_must(axes):
    xy = camps(5, axes=axes)
    kept = thin(xy, 400, np.random.default_rng(1), lambda: None)
    assert np.sort(distances(xy[kept], xy[kept]))[:, 1].min() >= 400
    assert distances(xy, xy[kept]).min(axis=1).max() < 400


@pytest.mark.parametrize(
    "shapes",
    [
        ["MULTIPOINT Z (0 0 1, 9 9 1, 5 0 1)", None, "MULTIPOINT Z (0 0 2)"],
        ["GEOMETRYCOLLECTION (POINT (0 0), POINT (9 9), POINT (5 0))", None, "GEOMETRYCOLLECTION (POINT (0 0))"],
    ],
)
def test_multipoints_and_empty_features(run, tmp_path, shapes):
    deposits = write_features(tmp_path / "d.gpkg", shapes, name=["camp", "lost", "twin"])
    result = run("splitdeposits", DEPOSITS=deposits, TRAINING=True, TEST=True)
    assert sorted(row["name"] for row in read_table(result["TRAINING"])) == ["camp", "camp", "twin"]
    assert result["TEST_COUNT"] == 1
    assert "1 feature" in run.log


def test_split_refusals(run):
    run.fails("left by thinning lie in one place", "splitdeposits", DEPOSITS=sample("gold"), MIN_DISTANCE=1e7)
    run.fails("TEST_SHARE", "splitdeposits", DEPOSITS=sample("gold"), TEST_SHARE=0.25)


def test_strikes_are_from_true_north(run, tmp_path):
    """On a polar grid, 30° east of its central meridian."""
    meridian = np.arange(1000e3, 1010e3, 1000)[:, None] * [np.sin(np.pi / 6), np.cos(np.pi / 6)]
    assert run("depositpattern", DEPOSITS=points(tmp_path / "d.gpkg", meridian, crs="EPSG:3031"))["TREND"] == 0
