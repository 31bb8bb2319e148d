"""The default threshold, groups, lengths and cut-offs, on invented cases and real surveys."""

import numpy as np
import pytest
from planted_tails import START, planted, write_csv
from support import ROOT, read_table, read_text, reference

from prospectivity.core.errors import InputError
from prospectivity.core.extremes.analysis import ThresholdOptions, analyse
from prospectivity.core.extremes.automatic import POPULATION, automatic_cut
from prospectivity.core.extremes.flagging import anomaly_threshold
from prospectivity.core.extremes.resampling import resampled_interval
from prospectivity.core.extremes.sample import Sample
from prospectivity.core.raster.features import Features
from prospectivity.core.raster.job import Job
from prospectivity.core.samples.assays import read_assays
from prospectivity.core.tasks.anomalies.fields import read_cutoffs
from prospectivity.core.tasks.anomalies.samples import extreme_value
from prospectivity.core.tasks.samples import as_samples


def case(name):
    return ROOT / "tests" / "cases" / "assays" / f"{name}.csv"


def table(**columns):
    kinds = {name: str if isinstance(cells[0], str) else float for name, cells in columns.items()}
    return Features("samples", kinds, columns)


def tiers(result):
    return np.array(result.features.values[result.tier_field])


def truth(result, field):
    return np.array(result.features.texts(field))


def test_background_ends_between_waste_and_ore():
    result = extreme_value(case("ore_and_waste"), "Zn_pct")
    low, high = result.outcomes[0].interval
    assert 0.1 < low < result.threshold < high < 1
    assert np.array_equal(tiers(result) != "background", truth(result, "population") == "ore")


def test_six_clear_anomalies_are_six(run):
    found = run("extremevalue", INPUT=case("six_anomalies"), FIELDS="Cu", REPORT=True)
    flagged = [row for row in read_table(found["OUTPUT"]) if row["Cu_tier"] != "background"]
    assert [(int(row["planted"]), row["Cu_tier"]) for row in flagged] == [(1, "anomalous")] * 6
    assert found["SHAPE"] is None and "Top of the stable range (stability)" in read_text(found["REPORT"])


def test_two_draws_from_one_mixture_get_like_thresholds():
    first, second = extreme_value(case("same_population"), ["first", "second"]).outcomes
    assert 0.5 < first.threshold / second.threshold < 2
    assert first.tier_counts[2] == pytest.approx(second.tier_counts[2], rel=0.2)


def test_one_low_cap_leaves_a_threshold_for_the_rest():
    for method in ("auto", "stability"):
        result = extreme_value(case("low_cap"), "S", method=method)
        assert result.threshold > 3
        assert tiers(result)[truth(result, "S") == ">1"].tolist() == ["possible"]


@pytest.mark.parametrize(
    ("name", "field", "cutoff", "count"), [("few", "Au", 0.5, 2), ("own_cutoff", "Zn", 10, 16), ("few", "Au", 9, 0)]
)
def test_an_own_cutoff_needs_no_tail(run, name, field, cutoff, count):
    found = run("extremevalue", INPUT=case(name), FIELDS=field, THRESHOLD=cutoff, TABLE=True)
    assert found["EXCEEDANCES"] == count == read_table(found["TABLE"])[0]["exceedances"]


def test_each_element_has_its_own_cutoff(run, tmp_path):
    source = write_csv(tmp_path / "a.csv", Cu_ppm=range(100), Au=["<0.1"] * 100, Zn=planted(0, 100))
    found = run("extremevalue", INPUT=source, FIELDS="Cu_ppm;Au;Zn", CUTOFFS="Cu=96, Au: 0,5", TABLE=True)
    rows = [(row["method"], row["exceedances"]) for row in read_table(found["TABLE"])]
    assert rows[:2] == [("manual", 3), ("manual", 0)] and rows[2][0] == "auto"
    run.fails("not among the elements", "extremevalue", INPUT=source, FIELDS="Zn", CUTOFFS="Au=1")
    assert read_cutoffs("Cu (%) > 1,500; Pb 2") == {"Cu (%)": 1500, "Pb": 2}
    with pytest.raises(InputError, match="without units"):
        read_cutoffs("Cu=200 ppm")


def test_anomalies_in_granite_are_found_below_basalts_background(run):
    found = run("extremevalue", INPUT=case("two_rocks"), FIELDS="Cu", GROUP_BY="rock", TABLE=True)
    rows = read_table(found["OUTPUT"])
    granite = [row for row in rows if row["rock"] == "granite"]
    assert [row["Cu_tier"] == "anomalous" for row in granite] == [int(row["planted"]) == 1 for row in granite]
    assert {int(row["planted"]) for row in sorted(rows, key=lambda row: -row["Cu_score"])[:10]} == {1}
    assert np.median([row["Cu_score"] for row in granite]) == pytest.approx(0, abs=1e-6)
    assert [row["group"] for row in read_table(found["TABLE"])] == ["basalt", "granite"]


def test_a_small_group_is_judged_against_all_and_says_so():
    values = np.append(np.random.default_rng(0).lognormal(0, 0.5, 300), [1, 1, 500])
    result = extreme_value(table(Cu=values, rock=["till", "Till "] * 150 + [""] * 3), "Cu", group_by="rock")
    assert tiers(result)[-3:].tolist() == ["background", "background", "anomalous"]
    assert "Cu in (blank)" in result.job.warnings[0] and "all groups together" in result.job.warnings[0]
    assert [outcome.subject.group for outcome in result.outcomes] == ["(blank)", "till", None]


def test_sampling_the_ore_more_finely_does_not_move_a_threshold_weighted_by_length():
    grades = np.random.default_rng(0).lognormal(0, 1, 3000)
    pieces = np.where(grades > 3, 8, 1)
    split, lengths = np.repeat(grades, pieces), np.repeat(2 / pieces, pieces)
    expected = automatic_cut(Sample.of(grades)).threshold
    assert anomaly_threshold(read_assays(split, "Cu"), lengths) == pytest.approx(expected, rel=0.03)
    assert anomaly_threshold(read_assays(split, "Cu")) > 1.5 * expected
    holes = table(Cu=split, top=np.cumsum(lengths) - lengths, base=np.cumsum(lengths))
    result = extreme_value(holes, "Cu", weight_by=["top", "base"], method="percentile_95")
    assert result.threshold == pytest.approx(np.quantile(grades, 0.95), rel=0.01)
    assert result.outcomes[0].tier_counts[2] == np.count_nonzero(split > result.threshold)


@pytest.mark.parametrize(
    ("method", "score"),
    [("log_mean_2sd", 2), ("log_median_2mad", 2), ("log_tukey_fence", 2.698), ("percentile_98", 2.054)],
)
def test_customary_rules_on_a_lognormal_population(method, score):
    sample = Sample.of(np.random.default_rng(0).lognormal(size=50_000))
    assert np.log(analyse(sample, ThresholdOptions(method)).threshold) == pytest.approx(score, abs=0.03)


@pytest.mark.parametrize("count", [400, 40_000])
def test_the_interval_is_as_wide_as_the_spread_between_surveys(count):
    surveys = [Sample.of(np.random.default_rng(seed).lognormal(size=count)) for seed in range(60)]
    spread = np.ptp(np.quantile([automatic_cut(survey).threshold for survey in surveys], [0.05, 0.95]))
    widths = [np.ptp(resampled_interval(analyse(survey))) for survey in surveys[:3]]
    assert 0.6 < np.mean(widths) / spread < 1.6


@pytest.mark.parametrize(("share", "contrast"), [(0.02, 100), (0.1, 100), (0.4, 100), (0.7, 1000)])
def test_a_separate_upper_population_is_never_background(share, contrast):
    for seed in range(10):
        random = np.random.default_rng(seed)
        is_ore = np.arange(800) < share * 800
        values = (random.lognormal(0, 0.6, 800) * np.where(is_ore, contrast, 1)).round(1)
        boundary = automatic_cut(Sample.of(values))
        assert boundary.basis == POPULATION and np.mean((values > boundary.threshold) != is_ore) < 0.005


def test_ore_stands_apart_from_waste_below_detection():
    cells = ["<0.01"] * 350 + np.random.default_rng(0).lognormal(1.5, 0.5, 150).round(2).tolist()
    assert 0.01 < anomaly_threshold(read_assays(cells, "Zn")) < 1


def test_a_nugget_does_not_hide_lesser_anomalies():
    values = np.r_[np.random.default_rng(0).lognormal(0, 0.5, 900), np.geomspace(5, 50, 20), 1e5, 2e5, 3e5]
    assert 3 < automatic_cut(Sample.of(values)).threshold < 5


def test_possible_anomalies_start_with_a_planted_tail():
    assert [analyse(Sample.of(planted(seed))).start for seed in range(10)] == pytest.approx([START] * 10, rel=0.1)


@pytest.mark.parametrize(
    ("file", "fields"),
    [
        ("assays/tellus_au_pge", "Au Pt Pd"),
        ("assays/assay_BABBITT", "CU NI S"),
        ("geochemistry/kola_c_horizon", "Ag As Au Bi Co Cr Cu Mo Ni Pb Sb Zn"),
        ("geochemistry/kola_o_horizon", "Ag As Au Bi Co Cr Cu Mo Ni Pb Sb Zn"),
        ("geochemistry/ngsa", "Ag As Au Bi Co Cr Cu Mo Ni Pb Sb Zn"),
    ],
)
def test_random_halves_of_a_survey_flag_like_shares(file, fields):
    samples, random = as_samples(Job(), reference(f"{file}.csv")), np.random.default_rng(0)
    for field in fields.split():
        assays, shares = samples.assays(field), []
        for _ in range(10):
            half = assays.take(random.permutation(np.flatnonzero(assays.sampled))[::2])
            shares.append(np.mean((half.values > anomaly_threshold(half)) & ~half.below_detection))
        assert max(shares) <= 3 * min(shares), field


def test_stacked_holes_are_shown_from_the_side_too():
    page = read_text(extreme_value(case("stacked_holes"), "Zn").report())
    assert "different elevations" in page and "from the side" in page


def test_a_small_table_shows_its_ore_without_a_trough():
    is_ore = np.arange(60) < 24
    tables = (np.random.default_rng(seed).lognormal(0, 1, 60) * np.where(is_ore, 100, 1) for seed in range(20))
    flagged = [np.count_nonzero(values > automatic_cut(Sample.of(values)).threshold) for values in tables]
    assert sum(abs(count - 24) <= 3 for count in flagged) >= 17
