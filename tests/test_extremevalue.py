"""Anomaly thresholds for samples, through Processing."""

import sys
from pathlib import Path

import numpy as np
import pytest
import support
from planted_tails import START, planted, write_csv
from support import read_table, read_text, reference

NUMBERS = ("ANOMALY_THRESHOLD", "TAIL_START", "SHAPE", "SCALE", "EXCEEDANCES")


def column(path, name):
    return [row[name] for row in read_table(path)]


@pytest.fixture
def assays(tmp_path):
    return write_csv(tmp_path / "assays.csv", id=range(3000), Cu=planted(0, 3000).round(1))


@pytest.mark.parametrize(
    ("file", "field", "threshold", "estimator", "count", "scale", "shape"),
    [
        ("rain", "rain_mm", 30, "mle", 152, 7.44026, 0.18450),
        ("rain", "rain_mm", 30, "moments", 152, 7.78779, 0.14271),
        ("danish", "loss_mdkk", 10, "mle", 109, 6.97545, 0.49699),
        ("danish", "loss_mdkk", 20, "mle", 36, 9.63513, 0.68415),
    ],
)
def test_fits_match_r(run, file, field, threshold, estimator, count, scale, shape):
    # QGIS 3.22 opens a CSV file of one column only as delimited text.
    source = f"delimitedtext://{Path(reference(f'gpd/{file}.csv')).as_uri()}?type=csv&geomType=none"
    found = run("extremevalue", INPUT=source, FIELDS=field, METHOD="manual", THRESHOLD=threshold, ESTIMATOR=estimator)
    assert [found[name] for name in NUMBERS] == pytest.approx([threshold, threshold, shape, scale, count], abs=0.003)


def test_adf_of_the_rain_series_follows_the_sampling_order(run, tmp_path):
    pytest.importorskip("statsmodels")
    rain = np.loadtxt(reference("gpd/rain.csv"), skiprows=1)
    days = np.random.default_rng(0).permutation(len(rain))
    source = write_csv(tmp_path / "rain.csv", hole=[f"H{day // 2000}" for day in days], at=days % 2000, mm=rain[days])
    found = run("extremevalue", INPUT=source, FIELDS="mm", ORDER_BY=["hole", "at"], TABLE=True, REPORT=True)
    (row,) = read_table(found["TABLE"])
    assert (row["adf_statistic"], row["adf_lags"]) == pytest.approx((-30.5803, 12), abs=1e-4)
    assert "−30.5803 at 12 lags" in read_text(found["REPORT"])
    assert "by hole and depth" in read_text(found["REPORT"])


@pytest.mark.parametrize(("file", "field"), [("tellus_au_pge", "Au"), ("assay_BABBITT", "CU")])
def test_defaults_flag_a_sensible_share_of_real_assays(run, file, field):
    found = run("extremevalue", INPUT=reference(f"assays/{file}.csv"), FIELDS=field)
    tiers = [tier for tier in column(found["OUTPUT"], f"{field}_tier") if tier]
    assert tiers.count("anomalous") == found["EXCEEDANCES"]
    assert 0.001 < found["EXCEEDANCES"] / len(tiers) < 0.1


def test_unit_and_row_order_flag_the_same_samples(run, tmp_path):
    ppb = np.array(column(reference("assays/tellus_au_pge.csv"), "Pt"), float)
    order = np.random.default_rng(0).permutation(len(ppb))
    tables = {"id": range(len(ppb)), "Pt": ppb}, {"id": order, "Pt": ppb[order] / 1000}
    outputs = [
        run("extremevalue", INPUT=write_csv(tmp_path / f"{index}.csv", **table), FIELDS="Pt")["OUTPUT"]
        for index, table in enumerate(tables)
    ]
    first, second = ({row["id"]: row["Pt_tier"] for row in read_table(output)} for output in outputs)
    assert first == second
    assert set(first.values()) == {"background", "possible", "anomalous"}


def test_a_messy_column_gives_the_clean_columns_result(run, tmp_path):
    values = planted(1, 3000).round(1).tolist()
    below, gaps = ["<50", "< 50,0", "bdl", "-50"], ["", "NA", "n.s.", "-9999"]
    messy = [below[i % 4] if v < 50 else f" {v:,.1f} ".translate({44: " ", 46: ","}) for i, v in enumerate(values)]
    source = write_csv(tmp_path / "assays.csv", id=range(3040), clean=values + [""] * 40, messy=messy + gaps * 10)
    found = run("extremevalue", INPUT=source, FIELDS=["clean", "messy"], TABLE=True)
    clean_row, messy_row = read_table(found["TABLE"])
    for name in ("samples", "no_sample", "threshold", "tail_start", "shape", "scale", "ad_p_value"):
        assert messy_row[name] == clean_row[name]
    assert column(found["OUTPUT"], "messy_tier") == column(found["OUTPUT"], "clean_tier")
    assert column(found["OUTPUT"], "messy_prob")[-40:] == [None] * 40
    assert messy_row["below_detection"] == sum(value < 50 for value in values)
    assert "10 blank, 20 not sampled in words" in run.log
    assert "10 not sampled as a sentinel (-9999)" in run.log


def test_results_above_the_limit_are_flagged_and_censored(run, tmp_path):
    values = planted(0)
    cells = [">2500" if value > 2500 else value for value in values.tolist()]
    source = write_csv(tmp_path / "assays.csv", id=range(len(cells)), Cu=cells)
    found = run("extremevalue", INPUT=source, FIELDS="Cu", REPORT=True)
    assert found["SHAPE"] == pytest.approx(0.32, abs=0.15)
    assert found["TAIL_START"] == pytest.approx(START, rel=0.1)
    assert {row["Cu_tier"] for row in read_table(found["OUTPUT"]) if row["Cu"] == ">2500"} == {"anomalous"}
    assert f"{np.count_nonzero(values > 2500)} above the upper limit" in run.log


def test_a_signed_column_is_a_shifted_one(run, tmp_path):
    values = planted(2, 3000).round()
    source = write_csv(tmp_path / "scores.csv", raw=values, residual=values - 2000)
    raw, residual = read_table(
        run("extremevalue", INPUT=source, FIELDS="raw;residual", METHOD="stability", TABLE=True)["TABLE"]
    )
    assert residual["threshold"] == raw["threshold"] - 2000
    assert residual["samples"] == 3000


def test_a_refused_element_leaves_the_others(run, tmp_path):
    columns = {"few": [1, 2, 3] + [""] * 997, "same": [5] * 1000, "ties": [1] * 990 + [2] * 10, "Cu": planted(0, 1000)}
    source = write_csv(tmp_path / "assays.csv", **columns)
    found = run("extremevalue", INPUT=source, FIELDS=list(columns), METHOD="stability", TABLE=True, REPORT=True)
    rows = read_table(found["TABLE"])
    assert [row["threshold"] is None for row in rows] == [True, True, True, False]
    for row, reason in zip(rows, ("too few samples", "constant", "ties leave no tail")):
        assert all(reason in text for text in (row["note"], run.log, read_text(found["REPORT"])))
    assert found["ANOMALY_THRESHOLD"] is None
    run.fails("No threshold for 'same': it is constant", "extremevalue", INPUT=source, FIELDS="same")


def test_the_search_keeps_to_an_interval(run, assays):
    found = run("extremevalue", INPUT=assays, FIELDS="Cu", METHOD="eqd", SEARCH_FROM=900, SEARCH_TO=1200, REPORT=True)
    assert 900 <= found["ANOMALY_THRESHOLD"] <= 1200


def test_a_threshold_alone_means_manual(run, assays):
    assert run("extremevalue", INPUT=assays, FIELDS="Cu", THRESHOLD=1000)["ANOMALY_THRESHOLD"] == 1000


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"FIELDS": "Zn"}, "has no field 'Zn'"),
        ({"METHOD": "manual"}, "needs a threshold"),
        ({"SEARCH_FROM": 5}, "both ends"),
        ({"X_FIELD": "id"}, "both coordinates"),
    ],
)
def test_bad_parameters(run, assays, parameters, message):
    run.fails(message, "extremevalue", **{"INPUT": assays, "FIELDS": "Cu", **parameters})


def test_ambiguous_text_names_field_row_and_value(run, tmp_path):
    source = write_csv(tmp_path / "assays.csv", id=range(3), Cu=["12.5", "1,234", "7"])
    run.fails("Field 'Cu', row 2: the value \"1,234\" could mean", "extremevalue", INPUT=source, FIELDS="Cu")


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_points_keep_their_places_and_can_be_flagged_again(run, tmp_path, suffix):
    from qgis.core import QgsVectorLayer

    values = planted(0, 400).tolist()
    places = [None, *(f"POINT ({row} {row % 20})" for row in range(1, 400))]
    source = support.write_features(tmp_path / "soil.gpkg", places, copper_ppm=values)
    first = run("extremevalue", INPUT=source, FIELDS="copper_ppm", OUTPUT=tmp_path / f"one.{suffix}", REPORT=True)
    second = run("extremevalue", INPUT=first["OUTPUT"], FIELDS="copper_ppm", THRESHOLD=700)
    layer = QgsVectorLayer(second["OUTPUT"])
    last = list(layer.getFeatures())[-1]
    assert (layer.crs().authid(), last.geometry().asPoint().x()) == (support.UTM, 399)
    assert len(last.attributes()) == 6
    assert [feature[4] == "anomalous" for feature in layer.getFeatures()] == [value > 700 for value in values]
    assert "Where the anomalies lie" in read_text(first["REPORT"])


def test_a_selection_is_honoured_and_the_result_opens_coloured_by_tier(qgis, tmp_path):
    import processing
    from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer

    places = [f"POINT ({row} 0)" for row in range(900)]
    layer = QgsVectorLayer(support.write_features(tmp_path / "soil.gpkg", places, Cu=planted(0, 900).tolist()))
    project = QgsProject.instance()
    project.addMapLayer(layer)
    try:
        layer.selectByIds(list(range(1, 900, 2)))
        selection = QgsProcessingFeatureSourceDefinition(layer.id(), True)
        parameters = {"INPUT": selection, "FIELDS": ["Cu"], "OUTPUT": "TEMPORARY_OUTPUT"}
        loaded = project.mapLayer(processing.runAndLoadResults("prospectivity:extremevalue", parameters)["OUTPUT"])
        assert loaded.featureCount() == 450
        assert loaded.renderer().classAttribute() == "Cu_tier"
    finally:
        project.clear()


def test_field_names_stay_text(run, tmp_path):
    names = ["<b>Cu</b>", "=SUM(1)", r"$\x$"]
    source = write_csv(tmp_path / "assays.csv", **{name: planted(seed, 300) for seed, name in enumerate(names)})
    found = run(
        "extremevalue", INPUT=source, FIELDS=names[:2], X_FIELD=names[2], Y_FIELD=names[0],
        TABLE=tmp_path / "table.csv", REPORT=True,
    )  # fmt: skip
    assert "<b>Cu" not in read_text(found["REPORT"])
    assert column(found["TABLE"], "field") == ["<b>Cu</b>", "'=SUM(1)"]


def test_without_statsmodels_the_report_says_what_is_missing(run, assays, monkeypatch):
    monkeypatch.setitem(sys.modules, "statsmodels.tsa.stattools", None)
    found = run("extremevalue", INPUT=assays, FIELDS="Cu", TABLE=True, REPORT=True)
    assert column(found["TABLE"], "adf_statistic") == [None]
    assert "tests were left out" in read_text(found["REPORT"])
    assert "pip install statsmodels" in read_text(found["REPORT"])


def test_command_line(tmp_path):
    source = write_csv(tmp_path / "assays.csv", Cu=planted(0, 3000), Zn=planted(1, 3000))
    outputs = {"OUTPUT": tmp_path / "flagged.csv", "TABLE": tmp_path / "table.csv"}
    found = support.qgis_process("extremevalue", INPUT=source, FIELDS=["Cu", "Zn"], **outputs)
    assert found["TAIL_START"] == pytest.approx(START, rel=0.1)
    assert column(Path(found["TABLE"]), "field") == ["Cu", "Zn"]
