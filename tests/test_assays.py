"""Reading assay columns as laboratories and spreadsheets write them."""

import datetime

import numpy as np
import pytest

from prospectivity.core.errors import InputError
from prospectivity.core.samples.assay_text import Kind
from prospectivity.core.samples.assays import read_assays

CLEAN = ["0.25", "3.5", "12", "40.75", "7.1"]


def read_last(cell, column=CLEAN):
    assays = read_assays([*column, cell], "Cu")
    return assays.kinds[-1], assays.values[-1]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (4, 4), (np.float32(0.5), 0.5), (" 12.5 ", 12.5), ("12,5", 12.5), ("0,125", 0.125), (",5", 0.5), ("+3", 3),
        ("1 234,5", 1234.5), ("1\xa0234", 1234), ("1'234.5", 1234.5), ("1,234.5", 1234.5), ("1.234,5", 1234.5),
        ("1,234,567", 1234567), ("1.234", 1.234), ("1,5E-02", 0.015), ("'12.5", 12.5), ("0", 0), ("1234,567", 1234.567),
    ],
)  # fmt: skip
def test_numbers(cell, value):
    assert read_last(cell) == (Kind.MEASURED, value)


@pytest.mark.parametrize(
    ("cell", "kind", "value"),
    [
        ("<0.01", Kind.BELOW_LIMIT, 0.005), ("< 0,5", Kind.BELOW_LIMIT, 0.25), ("≤2", Kind.BELOW_LIMIT, 1),
        ("<=2", Kind.BELOW_LIMIT, 1), ("bdl", Kind.BELOW_WORD, 0.125), ("B.D.L.", Kind.BELOW_WORD, 0.125),
        ("<LOD", Kind.BELOW_WORD, 0.125), ("n.d.", Kind.BELOW_WORD, 0.125), (-0.01, Kind.NEGATIVE_CODE, 0.005),
        ("−5", Kind.NEGATIVE_CODE, 2.5), (">10", Kind.ABOVE_LIMIT, 10), ("> 10 000", Kind.ABOVE_LIMIT, 10_000),
    ],
)  # fmt: skip
def test_limits(cell, kind, value):
    assert read_last(cell) == (kind, value)


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        (Kind.BLANK, [None, "", "  "]),
        (Kind.MISSING_WORD, ["NA", "n/a", "#N/A", "n.s.", "I.S.", "-", ".", "NaN", "NULL", "not sampled"]),
        (Kind.SENTINEL, [-9999, "-9999,0", "-99", -999.25, -5555, -32768, 99999, -3.4e38, 1e30, "inf"]),
    ],
)
def test_no_sample(kind, cells):
    for cell in cells:
        found, value = read_last(cell)
        assert found == kind, cell
        assert np.isnan(value)


def test_an_insensitive_method_stays_in_the_background():
    assert read_last("<1000") == (Kind.BELOW_LIMIT, 7.1)


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [(["0,5", "12"], "1,234", 1.234), (["2,500.5"], "1,234", 1234), (["2.500,5"], "1.234", 1234)],
)
def test_the_column_settles_what_a_separator_means(column, cell, value):
    assert read_last(cell, column) == (Kind.MEASURED, value)


@pytest.mark.parametrize(
    ("column", "cell"),
    [(CLEAN, "1,234"), (["5", "850"], "1,234"), (["5", "850"], "1.234"), (["0,5", "7"], "1.234"), (CLEAN, ">10,000")],
)
def test_text_that_could_be_two_numbers_is_an_error(column, cell):
    with pytest.raises(InputError, match=f"Field 'Cu', row {len(column) + 1}: the value .{cell}. could mean"):
        read_last(cell, column)


@pytest.mark.parametrize("cell", ["12 5", "1.2.3", "5-10", "12 ppm", "high", ">", "1_0", datetime.date(2020, 5, 1)])
def test_other_text_is_an_error_that_names_its_row(cell):
    with pytest.raises(InputError, match=f"Field 'Cu', row 9: the value .{cell}. is"):
        read_assays(["1", cell], "Cu", rows=[4, 9])


@pytest.mark.parametrize("decimals", [0, 1, 6])
@pytest.mark.parametrize("spread", [1.5, 200])
def test_a_signed_column_is_not_read_as_codes(decimals, spread):
    residuals = np.random.default_rng(1).normal(0, spread, 3000).round(decimals)
    assays = read_assays([*residuals, -9999], "residual")
    assert assays.signed
    assert assays.sentinels == (-9999,)
    np.testing.assert_array_equal(assays.values[:-1], residuals)


def test_a_few_negative_scores_are_not_read_as_codes():
    assert read_assays([-0.137, 0.52, 1.9, -1.271, 4.4], "score").signed


def test_codes_from_several_laboratories():
    assays = read_assays([-5, -2, -1, -0.5, -0.0343] * 4 + [3, 0, 8, 40], "Au")
    assert assays.below_detection.sum() == 20
    assert assays.values.min() >= 0


def test_a_real_9999_is_kept():
    assert read_last(9999, [120, 4000, 8200, 15_000]) == (Kind.MEASURED, 9999)


def test_a_repeated_9999_that_the_results_run_up_to_is_an_error():
    with pytest.raises(InputError, match=r"row 4: .* no sample or a result above the upper limit"):
        read_assays([120, 4000, 8200, 9999, 9999, 9999], "Cu")


def test_a_row_of_totals_is_an_error():
    with pytest.raises(InputError, match=r"row 32: .*435.* is the sum of the rows above"):
        read_assays([*range(30), "<1", 435, None], "Cu")


def test_summary_counts_each_kind():
    summary = read_assays(["1.5", "2", "<1", "bdl", "-1", ">10", "", "NA", "-9999"], "Au").summary()
    assert summary.startswith("Au: 2 measured, 1 below a stated limit")
    assert summary.count(", 1 ") == 7
    assert "sentinel (-9999)" in summary


def test_an_empty_column():
    assert read_assays([], "Au").summary() == "Au: no rows."


@pytest.mark.parametrize(("group", "decimal"), [("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")])
def test_any_locale_reads_back_exactly_or_is_refused(group, decimal):
    rng = np.random.default_rng(2)
    refused = 0
    for _ in range(100):
        places = int(rng.integers(5))
        values = rng.lognormal(5, 2, 40).round(places)
        texts = [f"{value:,.{places}f}".translate({44: group, 46: decimal}) for value in values]
        try:
            np.testing.assert_array_equal(read_assays(texts, "x").values, values)
        except InputError:
            refused += 1
    assert refused < 30


def test_random_text_is_read_or_refused_whatever_the_row_order():
    rng = np.random.default_rng(3)
    pieces = [*"0123456789", *"0123456789", *".,.,-+<>= e'", "na", "bdl", "٣"]
    read = 0
    for _ in range(1500):
        cells = ["".join(rng.choice(pieces, rng.integers(6))) for _ in range(3)]
        try:
            forward = read_assays(cells, "x")
        except InputError:
            with pytest.raises(InputError):
                read_assays(cells[::-1], "x")
            continue
        read += 1
        np.testing.assert_array_equal(forward.values, read_assays(cells[::-1], "x").values[::-1])
        assert not np.isinf(forward.values).any()
    assert read > 200
