"""classify, regroupclasses and bufferclasses, and how they read what users type."""

import numpy as np
import pytest
from belief_cases import class_names, is_proposed, write_classes
from support import LEFT, TOP, box, read_raster, read_table, read_text, write_deposits, write_features, write_raster

from prospectivity.core.belief.classlist import ClassList, Group
from prospectivity.core.counting.binning import Classes, Ranges
from prospectivity.core.errors import InputError
from prospectivity.core.numbers import read_numbers

UNITS = {1: "v01", 2: "v02", 3: "v03", 9: "Calcareous sediments; alluvium, colluvium"}


def finder(names, ranges=None):
    return ClassList("rocks", Classes(sorted(names), names), ranges)


@pytest.fixture
def ramp(tmp_path):
    return write_raster(tmp_path / "ramp.tif", np.arange(100, dtype=np.float32).reshape(10, 10) ** 2)


@pytest.fixture
def geology(tmp_path):
    """Three units in columns 0, 10 and 29, with cover between."""
    codes = np.full((5, 30), 9)
    codes[:, [0, 10, 29]] = 1, 2, 3
    return write_classes(tmp_path / "geology.tif", codes, UNITS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("v01, V02", [0, 1]),
        (" 'v01';\"v02\" ,\n", [0, 1]),
        ("1.0 + #2", [0, 1]),
        ("1-3", [0, 1, 2]),
        ("v03 to v01", [0, 1, 2]),
        ("v01, calcareous sediments;alluvium,  colluvium, v03", [0, 2, 3]),
    ],
)
def test_classes_are_found_by_name_or_code(text, expected):
    assert finder(UNITS).find(text) == expected


def test_ranges_are_found_as_a_keyboard_types_them():
    ranges = Ranges([-5, 2, 3, 2000])
    classes = finder(dict(enumerate(ranges.labels(), 1)), ranges)
    assert classes.groups("low = <=-5, -5-2\n3-2000; 3–2,000 + >2000") == [
        Group([0, 1], "low"),
        Group([3]),
        Group([3, 4]),
    ]
    assert classes.find("2-3") == [2]
    assert classes.find("#2 to #3") == [1, 2]
    with pytest.raises(InputError, match="could mean codes or values"):
        classes.find("2 to 3")


def test_ambiguous_names_are_refused():
    classes = finder({1: "Qa", 2: "QA", 3: "1"})
    assert (classes.find("QA"), classes.find("#1")) == ([1], [0])
    for text in ("qa", "1"):
        with pytest.raises(InputError, match="fits 'Qa'"):
            classes.find(text)


def test_any_names_are_found_again_and_any_text_is_read_or_refused():
    random = np.random.default_rng(0)

    def noise():
        return "".join(random.choice([*"ab1 ,;=+-#'.é", " to "], random.integers(1, 7)))

    for _ in range(300):
        names = {code: f"{start}{noise()}{start}" for code, start in enumerate("wxyz")}
        chosen = sorted(random.choice(4, 2, replace=False).tolist())
        assert finder(names).groups(", ".join(names[code] for code in chosen)) == [Group(chosen)]
        for read in (finder(names).groups, lambda text: read_numbers(text, "break")):
            try:
                assert isinstance(read(noise()), list)
            except InputError as error:
                assert "'" in str(error)


@pytest.mark.parametrize(
    "text", ["-1.5, 100, 250", "-1.5,100,250", "−1.5; 1e2; 250;", " -1.5 100\n250", "[-1.5, 100, 250]"]
)
def test_breaks_are_read(text):
    assert read_numbers(text, "break") == [-1.5, 100, 250]


def test_percentile_equal_and_manual_classes(run, ramp, small_tiles):
    small_tiles((16, 4))
    by_area = run("classify", INPUT=ramp, CLASSES=4)["OUTPUT"]
    assert read_raster(by_area).ravel().tolist() == np.repeat([1, 2, 3, 4], 25).tolist()
    assert class_names(by_area) == {1: "≤ 576", 2: "576–2,401", 3: "2,401–5,476", 4: "> 5,476"}
    assert 'label="576–2,401"' in read_text(by_area.replace(".tif", ".qml"))
    by_width = read_raster(run("classify", INPUT=ramp, METHOD="equal", CLASSES=3)["OUTPUT"])
    assert np.array_equal(by_width, 1 + np.digitize(read_raster(ramp), [3267, 6534], right=True))
    by_hand = read_raster(run("classify", INPUT=ramp, METHOD="manual", BREAKS="100, 4")["OUTPUT"])
    assert np.bincount(by_hand.astype(int).ravel()).tolist() == [0, 3, 8, 89]


def test_ties_stay_together_and_a_value_on_a_break_lies_below_it(run, tmp_path):
    layer = write_raster(tmp_path / "assay.tif", np.float32([[0.1] * 7 + [0.2, 0.3, 0.4, np.nan]]))
    np.testing.assert_equal(
        read_raster(run("classify", INPUT=layer, CLASSES=3)["OUTPUT"])[0], [1] * 7 + [2] * 3 + [np.nan]
    )
    by_hand = run("classify", INPUT=layer, METHOD="manual", BREAKS="0.1, 0.3")["OUTPUT"]
    assert read_raster(by_hand)[0, 6:10].tolist() == [1, 2, 2, 3]


def test_percentiles_are_those_of_the_study_area(run, ramp, tmp_path):
    area = write_features(tmp_path / "area.gpkg", [box(0, 0, 2, 10)])
    assert read_raster(run("classify", INPUT=ramp, CLASSES=2, STUDY_AREA=area)["OUTPUT"]).tolist() == [
        [1] * 10,
        [2] * 10,
    ]


def test_bad_breaks_are_refused(run, ramp):
    for breaks, message in {
        "": "needs breaks",
        "0,5; 1,5": "comma in the break '0,5'",
        "500,1,000": "is ambiguous",
        "1 km": "'km' is no number",
        "50000": "runs from 0 to 9,801",
    }.items():
        run.fails(message, "classify", INPUT=ramp, METHOD="manual", BREAKS=breaks)
    run.fails("Choose manual", "classify", INPUT=ramp, BREAKS="5")


def test_regrouping_by_hand(run, geology, ramp):
    merged = run("regroupclasses", INPUT=geology, GROUPS="v01, 3\nCover = 9")["OUTPUT"]
    assert class_names(merged) == {1: "v01 + v03", 2: "v02", 9: "Cover"}
    assert read_raster(merged)[0, [0, 1, 10, 29]].tolist() == [1, 9, 2, 1]
    assert not is_proposed(merged)
    again = run("regroupclasses", INPUT=merged, GROUPS="volcanic = v01 + v03, v02")["OUTPUT"]
    assert class_names(again) == {1: "volcanic", 9: "Cover"}

    classes = run("classify", INPUT=ramp, METHOD="manual", BREAKS="10, 20, 30")["OUTPUT"]
    joined = run("regroupclasses", INPUT=classes, GROUPS="10-20, 20-30")["OUTPUT"]
    assert class_names(joined) == {1: "≤ 10", 2: "10–30", 3: "> 30"}
    apart = run("regroupclasses", INPUT=classes, GROUPS="1, 4")["OUTPUT"]
    assert class_names(apart) == {1: "≤ 10 + > 30", 2: "10–20", 3: "20–30"}


def test_plain_codes_are_regrouped_in_their_order_and_the_mark_is_passed_on(run, tmp_path):
    layer = write_raster(tmp_path / "codes.tif", np.tile(np.arange(10, 70, 10, dtype=np.int16), (5, 1)))
    deposits = write_deposits(tmp_path / "d.gpkg", [0, 1, 2, 0, 1, 0], [0, 0, 0, 2, 2, 5])
    proposed = run("regroupclasses", INPUT=layer, DEPOSITS=deposits)["OUTPUT"]
    assert class_names(proposed) == {10: "10", 20: "20 + 30", 40: "40 to 60"}
    assert is_proposed(proposed)
    assert is_proposed(run("regroupclasses", INPUT=proposed, GROUPS="10, 20")["OUTPUT"])
    assert is_proposed(run("bufferclasses", INPUT=proposed, COVER="40", DISTANCE=100)["OUTPUT"])
    assert is_proposed(run("classify", INPUT=proposed)["OUTPUT"])


def test_bad_groups_are_refused(run, geology, tmp_path):
    for groups, message in {
        "v01, v04": "no class 'v04'",
        "v01, v02; v02, v03": "'v02' is in two groups",
        "v01; v02": "nothing would be merged",
        "v03 = v01, v02": "Two classes would be called 'v03'",
        "mafic =": "has no classes",
        "": "List the groups",
    }.items():
        run.fails(message, "regroupclasses", INPUT=geology, GROUPS=groups)
    deposits = write_deposits(tmp_path / "d.gpkg", [0], [0])
    run.fails("are not ranges", "regroupclasses", INPUT=geology, DEPOSITS=deposits)


@pytest.mark.parametrize(("height", "distance"), [(100, 100), (100, 500), (50, 430), (100, 9000)])
def test_buffers_equal_a_brute_force_search(run, tmp_path, small_tiles, height, distance):
    codes = np.random.default_rng(1).choice([1, 2, 3, 8, 9, 255], (40, 70), p=[0.003, 0.003, 0.01, 0.4, 0.55, 0.034])
    layer = write_raster(tmp_path / "rocks.tif", codes.astype(np.uint8), 255, transform=(LEFT, 100, 0, TOP, 0, -height))
    rows, columns = np.indices(codes.shape)
    places = 100 * columns + 1j * height * rows
    away = np.array([np.abs(places[..., None] - places[codes == unit]).min(axis=-1) for unit in (1, 2)]).round(6)
    expected = np.where(np.isin(codes, [8, 9]) & (away.min(axis=0) <= distance), 10 + away.argmin(axis=0), codes)
    small_tiles()
    result = run("bufferclasses", INPUT=layer, COVER="8, 9", CLASSES="1, 2", DISTANCE=distance)["OUTPUT"]
    assert np.array_equal(np.nan_to_num(read_raster(result), nan=255), expected)
    assert not is_proposed(result)


def test_buffers_are_in_metres_on_a_geographic_grid(run, tmp_path):
    codes = np.full((41, 41), 2, np.uint8)
    codes[20, 20] = 1
    layer = write_raster(tmp_path / "rocks.tif", codes, crs="EPSG:4326", transform=(10, 0.001, 0, 60.02, 0, -0.001))
    buffer = read_raster(run("bufferclasses", INPUT=layer, COVER="2", DISTANCE=600)["OUTPUT"]) == 3
    assert (buffer[:, 20].sum(), buffer[20].sum()) == (10, 20)  # cells are 111 m by 56 m


def test_deposits_propose_the_units_and_the_distance(run, geology, tmp_path, small_tiles):
    deposits = write_deposits(tmp_path / "d.gpkg", [0, 1, 2], [0, 12, 19])
    inputs = {"INPUT": geology, "COVER": UNITS[9], "DEPOSITS": deposits}
    small_tiles((16, 7))
    results = run("bufferclasses", **inputs)
    assert results["BUFFER_DISTANCE"] == 900
    assert "Buffered v01 and v02 by 900 m" in run.log
    assert read_raster(results["OUTPUT"])[0].tolist() == [1, *[10] * 5, *[11] * 4, 2, *[11] * 9, *[9] * 9, 3]
    assert is_proposed(results["OUTPUT"])
    table = read_table(run("evidentialbelief", CATEGORICAL=[results["OUTPUT"]], DEPOSITS=deposits, TABLE=True)["TABLE"])
    assert {row["label"]: row["deposits"] for row in table if row["deposits"]} == {"v01": 1, "v02 buffer": 2}

    assert run("bufferclasses", **inputs, CLASSES="v03")["BUFFER_DISTANCE"] == 1700
    assert read_raster(run("bufferclasses", **inputs, DISTANCE=100)["OUTPUT"])[0, [1, 2, 28]].tolist() == [10, 9, 9]
    assert not is_proposed(run("bufferclasses", **inputs, CLASSES="v03", DISTANCE=100)["OUTPUT"])


def test_classes_pass_through_when_there_is_nothing_to_do(run, geology, tmp_path):
    exposed = write_deposits(tmp_path / "d.gpkg", [0], [0])
    for tool, inputs in [
        ("regroupclasses", {"APPLY": False}),
        ("bufferclasses", {"COVER": "9", "APPLY": False}),
        ("bufferclasses", {"COVER": "9", "DEPOSITS": exposed}),
    ]:
        result = run(tool, INPUT=geology, **inputs)["OUTPUT"]
        assert np.array_equal(read_raster(result), read_raster(geology))
        assert class_names(result) == UNITS
    assert "nothing was buffered" in run.log


def test_bad_buffers_are_refused(run, geology):
    for inputs, message in [
        ({"COVER": " ", "DISTANCE": 200}, "Name the classes of 'geology' that are cover"),
        ({"COVER": "sand", "DISTANCE": 200}, "no class 'sand'"),
        ({"COVER": "9"}, "Give a buffer distance"),
        ({"COVER": "9", "DISTANCE": 0.2}, "metres, not kilometres"),
        ({"COVER": "9", "DISTANCE": 1e6}, "500 cells"),
        ({"COVER": "9", "CLASSES": "1, 9", "DISTANCE": 200}, "both as cover and as a unit"),
        ({"COVER": "1 to 9", "DISTANCE": 200}, "no class but cover"),
    ]:
        run.fails(message, "bufferclasses", INPUT=geology, **inputs)
