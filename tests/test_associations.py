"""Associations of elements, on Kola's soils and on planted ones."""

import re

import numpy as np
import pytest
from planted_tails import write_csv
from support import read_table, read_text, reference

from prospectivity.core.multivariate.imputation import imputed
from prospectivity.core.multivariate.logratios import centred_log_ratios, robust_components
from prospectivity.core.tasks.anomalies.associations import associations

GOLD_SUITE, MAFIC_SUITE = ["As", "Sb", "Pb"], ["Ni", "Cr", "Co"]
SYMBOLS = ["Au", "As", "Sb", "Ni", "Cr", "Co", "Ca", "Sr", "Ba", "Zr"]


def survey(count=400):
    """Logarithms with a strong dilution, a mafic association, and the first 12 samples enriched in the first three."""
    random = np.random.default_rng(0)
    logs = random.normal(0, 1, (count, 1)) + random.normal(3, 0.2, (count, len(SYMBOLS)))
    logs[:, 3:6] += random.normal(0, 0.7, (count, 1))
    logs[:12, :3] += 2
    return logs


@pytest.mark.parametrize("fields", [GOLD_SUITE + MAFIC_SUITE, [*GOLD_SUITE, *MAFIC_SUITE, "Cu", "Zn", "Fe", "Mn", "V"]])
def test_log_ratios_part_the_suites_of_kolas_soils(run, fields):
    path = reference("geochemistry/kola_c_horizon.csv")
    found = run("associations", INPUT=path, FIELDS=fields, TABLE=True, CORRELATIONS=True)
    first = {row["element"]: row["PC1"] for row in read_table(found["TABLE"])}
    assert min(first[element] for element in GOLD_SUITE) > 0 > max(first[element] for element in MAFIC_SUITE)
    matrix = {row["element"]: row for row in read_table(found["CORRELATIONS"])}
    assert matrix["Ni"]["Cr"] == pytest.approx(matrix["Cr"]["Ni"]) and matrix["Ni"]["Cr"] > 0.5 > 0 > matrix["Ni"]["As"]


def test_the_pathfinder_score_sees_through_dilution_and_units(run, tmp_path):
    values = np.exp(survey())
    source = write_csv(tmp_path / "soil.csv", x=range(400), y=range(1000, 1400), **dict(zip(SYMBOLS, values.T)))
    found = run("associations", INPUT=source, PATHFINDERS="Au;As;Sb", LOG_RATIOS=True, REPORT=True)
    rows = read_table(found["OUTPUT"])
    scores = np.array([row["pathfinder"] for row in rows])
    assert set(np.argsort(-scores)[:12]) == set(range(12)) != set(np.argsort(-values[:, 0])[:12])
    assert rows[0]["Ni_clr"] == pytest.approx(np.log(values[0, 3]) - np.log(values[0]).mean())
    assert re.search(r"PC1, .* high for (Ni|Cr|Co), (Ni|Cr|Co) and (Ni|Cr|Co), and low", read_text(found["REPORT"]))

    values[:, 0] *= 1000
    again = associations(write_csv(tmp_path / "ppb.csv", **dict(zip(SYMBOLS, values[::-1].T))), pathfinders=SYMBOLS[:3])
    for field in ("pathfinder", "PC1"):
        assert again.features.values[field][::-1] == pytest.approx([row[field] for row in rows], abs=1e-6)


def test_outliers_do_not_steer_the_components():
    logs = survey()[12:]
    plain = np.linalg.eigh(np.cov(centred_log_ratios(logs).T))[1][:, -1]
    logs[:50, 9] += 8
    assert abs(robust_components(SYMBOLS, centred_log_ratios(logs)).loadings[0] @ plain) > 0.99


def test_imputed_values_lie_below_their_limit_and_near_the_truth():
    truth = survey()
    limit = np.quantile(truth[:, 1], 0.4)
    logs, ceilings, below = truth.copy(), np.full(truth.shape, np.inf), truth[:, 1] < limit
    logs[below, 1], ceilings[below, 1], logs[100:130, 4] = np.nan, limit, np.nan
    filled = imputed(logs, ceilings)
    assert filled[below, 1].max() < limit
    assert np.std(filled[below, 1] - truth[below, 1]) < 0.5 * np.std(truth[below, 1])
    assert filled[below, 1].mean() == pytest.approx(truth[below, 1].mean(), abs=0.1)
    assert np.std(filled[100:130, 4] - truth[100:130, 4]) < 0.3


def test_sparse_elements_and_incomplete_samples_are_named(run, tmp_path):
    columns = dict(zip(SYMBOLS, np.exp(survey(60)).round(2).T.tolist()))
    columns.update(
        Hg=["<1"] * 55 + [2, 3, 4, 5, 6], Sb=[f"<{value}" if value < 9 else value for value in columns["Sb"]]
    )
    for symbol in SYMBOLS[2:]:
        columns[symbol][-1] = ""
    source = write_csv(tmp_path / "soil.csv", **columns)
    rows = read_table(run("associations", INPUT=source)["OUTPUT"])
    assert [row["PC4"] is None for row in rows] == [False] * 59 + [True]
    assert "Left out Hg" in run.log and "no scores to 1 sample" in run.log
    run.fails("two elements or more", "associations", INPUT=source, FIELDS="Au")
    signed = write_csv(tmp_path / "signed.csv", Cu=columns["Au"], residual=survey(60)[:, 0] - 3)
    run.fails("negative measurements", "associations", INPUT=signed, FIELDS="Cu;residual")
