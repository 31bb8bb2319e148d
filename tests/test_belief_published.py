"""The tables of Carranza et al. (2008), from rasters with their counts."""

import numpy as np
import pytest
from belief_cases import class_names, from_counts, published, read_masses, write_classes
from support import read_table, read_text, write_raster

TABLE_5_BEL = [0, 0.0122, 0.0172, 0.1242, 0.1610, 0.3426, 0.3429]  # as the equations give it; the printed sum is 0.934


def column(rows, name):
    return [row[name] for row in rows]


def assert_same(found, printed, *names):
    for name in names:
        assert column(found, name) == pytest.approx(column(printed, name), abs=1e-4), name


@pytest.mark.parametrize("table", ["table2_lithology", "table3_lithology_buffered"])
def test_lithology(run, tmp_path, table):
    printed = published(table)
    codes, _, deposits = from_counts(tmp_path, printed)
    layer = write_classes(tmp_path / "rocks.tif", codes, dict(enumerate(column(printed, "label"), 1)))
    results = run("evidentialbelief", CATEGORICAL=[layer], DEPOSITS=deposits, TABLE=True)
    found = read_table(results["TABLE"])
    assert_same(found, printed, "cells", "deposits", "bel", "dis")
    assert column(found, "label") == column(printed, "label")
    assert results["DEPOSIT_COUNT"] == 31
    masses = read_masses(results["OUTPUT"])
    for code, row in enumerate(printed, 1):
        expected = [row["bel"], row["dis"], 1 - row["bel"] - row["dis"], 1 - row["dis"]]
        assert np.abs(masses[:, codes == code].T - expected).max() < 1e-4
    assert np.isnan(masses[:, codes == 255]).all()


def test_fault_density_and_its_flags(run, tmp_path):
    printed = published("table4_fault_density")
    codes, _, deposits = from_counts(tmp_path, printed)
    layer = write_raster(tmp_path / "density.tif", codes.astype(np.float32), nodata=255)
    results = run("evidentialbelief", CONTINUOUS=[layer], DEPOSITS=deposits, TABLE=True, REPORT=True)
    found = read_table(results["TABLE"])
    assert_same(found, printed, "cells", "deposits", "bel", "dis")
    assert [row["class"] for row in found if "alternate" in row["note"]] == [11, 12, 14]
    assert [row["class"] for row in found if "single deposit" in row["note"]] == [9, 10, 13, 15]
    report = read_text(results["REPORT"])
    assert "barren and fertile ranges alternate" in report
    assert "4 classes rests on a single deposit" in report
    assert report.count("<img") == 3


@pytest.mark.parametrize("groups", ["1 to 8; 9 to 12; 13 to 15", None])
def test_regrouped_fault_density_by_hand_and_as_proposed(run, tmp_path, groups):
    codes, _, deposits = from_counts(tmp_path, published("table4_fault_density"))
    uppers = np.array([float(row["label"].split("-")[-1]) for row in published("table4_fault_density")] + [np.nan])
    density = write_raster(tmp_path / "density.tif", uppers[np.minimum(codes, 20) - 1].astype(np.float32))
    classes = run("classify", INPUT=density)["OUTPUT"]
    regrouped = run("regroupclasses", INPUT=classes, GROUPS=groups, DEPOSITS=deposits)["OUTPUT"]
    found = read_table(run("evidentialbelief", CATEGORICAL=[regrouped], DEPOSITS=deposits, TABLE=True)["TABLE"])
    assert_same(found, published("table5_fault_density_regrouped"), "cells", "deposits")
    assert column(found, "bel") == pytest.approx(TABLE_5_BEL, abs=1e-4)
    assert column(found, "label")[:3] == ["≤ 49.43", "49.43–87.21", "87.21–131.1"]
    assert column(found, "label") == list(class_names(regrouped).values())
    assert (found[1]["lower"], found[1]["upper"]) == pytest.approx((49.43, 87.21))
    assert "alternate" not in run.log


def test_band_ratio_with_missing_data(run, tmp_path):
    printed = published("table6_aster_b4_b6")
    printed = printed[1:] + printed[:1]
    codes, area, deposits = from_counts(tmp_path, printed)
    layer = write_raster(tmp_path / "ratio.tif", np.where(codes > 20, np.nan, codes))
    results = run("evidentialbelief", CONTINUOUS=[layer], DEPOSITS=deposits, STUDY_AREA=area, TABLE=True)
    found = read_table(results["TABLE"])
    assert_same(found, printed, "cells", "deposits", "bel", "dis")
    assert found[-1]["label"] == "missing"
    assert np.all(read_masses(results["OUTPUT"])[:, codes == 21].T == [0, 0, 1, 1])
