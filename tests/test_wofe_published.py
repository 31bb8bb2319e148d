"""Weights of evidence against the textbook, Geoscience Australia's Cloncurry study and Murchison."""

import csv
from statistics import NormalDist

import numpy as np
import pytest
from pytest import approx
from support import read_raster, read_table, read_text, reference

PUBLISHED = {
    "area_km2": "AREA_SQ_KM",
    "deposits": "NO_POINTS",
    "w_plus": "WPLUS",
    "s_w_plus": "S_WPLUS",
    "w_minus": "WMINUS",
    "s_w_minus": "S_WMINUS",
    "contrast": "CONTRAST",
    "s_contrast": "S_CONTRAST",
    "studentized": "STUDC",
}
BINARY = ("Dist2Breccia", "Dist2Fault", "FaultDensity", "StratNo")


@pytest.fixture
def cloncurry():
    return {"DEPOSITS": reference("cloncurry/IOCG_Deposits.shp"), "UNIT_AREA": 1, "ONE_PER_CELL": False}


@pytest.mark.parametrize("given_as", ["CATEGORICAL", "CONTINUOUS"])
def test_textbook(run, textbook, given_as):
    pattern, deposits = textbook
    result = run("weightsofevidence", **{given_as: [pattern]}, DEPOSITS=deposits, TABLE=True)
    row = next(row for row in read_table(result["TABLE"]) if row["deposits"] == 180)
    assert (row["w_plus"], row["w_minus"], row["s_contrast"]) == approx((0.947381, -1.873371, 0.236653), abs=1e-6)
    assert np.unique(read_raster(result["OUTPUT"])) == approx([0.003125, 0.05])
    assert result["EXPECTED_DEPOSITS"] == approx(200)
    assert result["DEPOSIT_COUNT"] == 200


def test_textbook_layer_twice(run, textbook):
    pattern, deposits = textbook
    result = run("weightsofevidence", CATEGORICAL=[pattern, pattern], DEPOSITS=deposits, REPORT=True)
    assert result["EXPECTED_DEPOSITS"] == approx(433.32415)
    assert "&#39;pattern&#39; with &#39;pattern (2)&#39;" in read_text(result["REPORT"])


@pytest.mark.parametrize(
    "table",
    [
        *(f"binary/{name}_CT" for name in BINARY),
        "multiclass/StratNo_CT",
        "multiclass/Dist2Breccia_CA",
        "multiclass/FaultDensity_CD",
    ],
)
def test_cloncurry_tables(run, cloncurry, table):
    kind, column = {"CT": ("class", "class"), "CA": ("ascending", "upper"), "CD": ("descending", "lower")}[table[-2:]]
    layers = {"CATEGORICAL" if kind == "class" else "CONTINUOUS": [reference(f"cloncurry/{table[:-3]}.tif")]}
    rows = read_table(run("weightsofevidence", **layers, **cloncurry, TABLE=True)["TABLE"])
    published = {
        float(row["CLASS"]): row for row in csv.DictReader(read_text(reference(f"cloncurry/{table}.csv")).splitlines())
    }
    rows = [row for row in rows if row["kind"] == kind and 0 < row["deposits"] < 258]
    assert len(rows) >= min(sum(0 < int(row["NO_POINTS"]) < 258 for row in published.values()), 50)
    for row in rows:
        expected = {ours: float(published[row[column]][theirs]) for ours, theirs in PUBLISHED.items()}
        assert {name: row[name] for name in PUBLISHED} == approx(expected, abs=1e-9)


def test_cloncurry_posterior(run, cloncurry):
    layers = [reference(f"cloncurry/binary/{name}.tif") for name in BINARY]
    result = run("weightsofevidence", CATEGORICAL=layers, **cloncurry, STD=True, CONFIDENCE=True)
    posterior = read_raster(reference("cloncurry/published/PosteriorProbability.tif"))
    std = read_raster(reference("cloncurry/published/PosteriorProbability_StdDev.tif")) * (1 - posterior)
    np.testing.assert_allclose(read_raster(result["OUTPUT"]), posterior, rtol=1e-6)
    np.testing.assert_allclose(read_raster(result["STD"]), std, rtol=1e-3)
    np.testing.assert_allclose(read_raster(result["CONFIDENCE"]), posterior / std, rtol=1e-3)
    assert result["EXPECTED_DEPOSITS"] == approx(390.605, abs=1e-3)
    assert result["CI_RATIO"] == approx(1.514, abs=1e-3)
    assert result["AUC"] == approx(0.71445, abs=1e-5)
    assert NormalDist().inv_cdf(1 - result["CI_P_VALUE"]) == approx(3.43, abs=0.005)


def test_murchison_cutoffs(run, murchison):
    def pattern(**options):
        inputs = {"CONTINUOUS": [murchison["fault_distance"]], "DEPOSITS": murchison["gold"], "ONE_PER_CELL": False}
        inside, rest = read_table(run("weightsofevidence", **inputs, **options, TABLE=True)["TABLE"])[:2]
        return (
            inside["upper"],
            inside["deposits"],
            inside["area_km2"] / (inside["area_km2"] + rest["area_km2"]),
            rest["deposits"],
        )

    # Youden's index is level to 0.004 from 6.3 to 6.8 km, and the candidates lie 0.4 km apart.
    cutoff, deposits, share, _ = pattern()
    assert (cutoff, deposits, share) == (approx(6_500, abs=300), approx(231, abs=4), approx(0.245, abs=0.01))
    cutoff, _, _, left_out = pattern(CUTOFF_RULE="contrast")
    assert (cutoff, left_out) == (approx(17_000, abs=3_000), 1)
    _, deposits, smaller_share, left_out = pattern(CUTOFF_RULE="capture")
    assert 0.75 <= deposits / (deposits + left_out) < 0.79
    assert smaller_share < share
