"""Screening against planted layers, and scipy's rank correlation."""

import numpy as np
import pytest
from camp_cases import SIDE, smooth_noise
from pytest import approx
from scipy.stats import spearmanr
from support import read_table, read_text, write_deposits, write_raster


@pytest.fixture
def planted(tmp_path):
    random = np.random.default_rng(0)
    signal, middling, noise = (smooth_noise(random, 1) for _ in range(3))
    rocks = random.integers(4, size=(SIDE, SIDE)).astype(np.uint8)
    odds = np.exp(1.5 * signal - 3 * middling**2 + 2 * (rocks == 2)).ravel().astype(float)
    cells = np.divmod(random.choice(odds.size, 150, replace=False, p=odds / odds.sum()), SIDE)
    noise[: SIDE // 4] = np.nan
    layers = {
        "signal": signal,
        "mirror": -signal + random.normal(0, 0.4, signal.shape),
        "middling": middling,
        "<b>$noise$": noise,
        "flat": np.ones(signal.shape),
    }
    stack = write_raster(tmp_path / "survey.tif", np.array(list(layers.values()), np.float32), names=list(layers))
    inputs = {
        "CONTINUOUS": [stack],
        "CATEGORICAL": [write_raster(tmp_path / "rocks.tif", rocks)],
        "DEPOSITS": write_deposits(tmp_path / "d.gpkg", *cells),
    }
    return layers, cells, inputs


def test_planted_layers(run, planted):
    layers, cells, inputs = planted
    result = run("screenevidence", **inputs, TABLE=True, CORRELATIONS=True, REPORT=True)
    rows = {row["layer"]: row for row in read_table(result["TABLE"])}
    directions = {"signal": "high", "mirror": "low", "middling": "middle", "<b>$noise$": "none", "flat": "none"}
    assert {name: row["direction"] for name, row in rows.items()} == {**directions, "rocks": "2"}
    assert {name for name, row in rows.items() if row["auc_low"] > 0.5} == {"signal", "mirror", "middling", "rocks"}
    assert {name: row["group"] for name, row in rows.items() if row["group"]} == {"signal": 1, "mirror": 1}
    assert (rows["signal"]["rank"], rows["signal"]["most_like"], rows["flat"]["most_like"]) == (1, "mirror", None)
    noise = rows["<b>$noise$"]
    assert (noise["coverage"], noise["deposit_coverage"]) == approx((0.75, np.mean(cells[0] >= SIDE // 4)))

    matrix = {(row["layer"], row["other"]): row["correlation"] for row in read_table(result["CORRELATIONS"])}
    for other, tolerance in (("mirror", 1e-6), ("<b>$noise$", 2e-3)):  # ranks are taken before the gaps are dropped
        expected = spearmanr(layers["signal"].ravel(), layers[other].ravel(), nan_policy="omit")[0]
        assert matrix["signal", other] == matrix[other, "signal"] == approx(expected, abs=tolerance)
    assert "&lt;b&gt;$noise$" in read_text(result["REPORT"])


def test_one_layer_and_one_camp(run, tmp_path, planted):
    camp = write_deposits(tmp_path / "camp.gpkg", [40, 41, 42], [40, 41, 40])
    result = run("screenevidence", CATEGORICAL=planted[2]["CATEGORICAL"], DEPOSITS=camp, TABLE=True, REPORT=True)
    (row,) = read_table(result["TABLE"])
    assert (row["auc"], row["note"], row["coverage"]) == (None, "too few camps", 1)
