"""Drill holes against an exact arc, an independent integration, sums done by hand, and Babbitt."""

import csv

import numpy as np
import pytest
from osgeo import ogr
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from support import UTM, read_raster, read_table, read_text, reference, write_features

from prospectivity.core.drilling.desurvey import Paths, directions
from prospectivity.core.drilling.section import projected
from prospectivity.core.errors import InputError
from prospectivity.core.raster.job import Job
from prospectivity.core.tasks.anomalies.drillholes import drill_holes
from prospectivity.core.tasks.anomalies.drillsection import drill_section
from prospectivity.core.tasks.anomalies.intercepts import intercepts

COLLARS = "HoleID,East,North,RL\nA,1000,2000,300\n"
SURVEYS = "HoleID,Depth,Azimuth,Dip\nA,0,90,-90\nA,100,90,-70\n"
ASSAYS = "HoleID,From,To,Au_ppm\nA,0,10,1\nA,10,20,<0.1\n"


@pytest.fixture
def tables(tmp_path):
    def write(collars=COLLARS, surveys=SURVEYS, assays=ASSAYS):
        paths = {}
        for name, text in {"COLLARS": collars, "SURVEYS": surveys, "ASSAYS": assays}.items():
            paths[name] = text and tmp_path / f"{name.lower()}.csv"
            if text:
                paths[name].write_text(text)
        return paths

    return write


def middles(holes):
    return np.column_stack([holes.features.values[f"mid_{axis}"] for axis in "xyz"])


@pytest.mark.parametrize("sign", [1, -1])
def test_an_exact_arc_with_either_sign_of_dip(run, tables, sign):
    surveys = f"BHID,AT,AZ,DIP\nA,150,30,{30 * sign}\nA,0,30,{90 * sign}\nA,50,30,{70 * sign}\n"
    assays = "BHID,FROM,TO,CU\n" + "".join(f"A,{top},{top + 20},1\n" for top in range(0, 200, 20))
    result = run("drillholes", **tables(COLLARS, surveys, assays), CRS=UTM)
    radius, depths = 150 / np.radians(60), np.arange(10, 200, 20)
    turn, straight = np.minimum(depths, 150) / radius, np.maximum(depths - 150, 0)
    out = radius * (1 - np.cos(turn)) + straight * np.sin(turn)
    down = radius * np.sin(turn) + straight * np.cos(turn)
    found = [[row[f"mid_{axis}"] for axis in "xyz"] for row in read_table(result["OUTPUT"])]
    np.testing.assert_allclose(found, np.c_[1000 + out / 2, 2000 + out * 3**0.5 / 2, 300 - down], rtol=0, atol=1e-9)
    source = ogr.Open(result["OUTPUT"])
    assert next(iter(source.GetLayer())).GetGeometryRef().GetPoint(0) == (1000, 2000, 300)


def test_wandering_holes_against_an_integration():
    random = np.random.default_rng(1)
    depths = np.cumsum(random.uniform(5, 60, (3, 6)), axis=1)
    angles = [(start + np.cumsum(random.normal(0, 8, (3, 6)), axis=1)).ravel() for start in (355, 60)]
    tangents, holes = directions(*angles), np.repeat(range(3), 6)
    shuffled = random.permutation(18)
    paths = Paths.of(holes[shuffled], depths.ravel()[shuffled], tangents[shuffled])
    for hole, (stations, own) in enumerate(zip(depths, tangents.reshape(3, 6, 3))):

        def direction(depth, _, stations=stations, own=own):
            leg = np.clip(np.searchsorted(stations, depth) - 1, 0, 4)
            axis, share = np.cross(own[leg], own[leg + 1]), np.interp(depth, stations[leg : leg + 2], [0, 1])
            angle = np.arccos(own[leg] @ own[leg + 1])
            return Rotation.from_rotvec(axis / np.linalg.norm(axis) * angle * share).apply(own[leg])

        wanted = np.linspace(0, stations[-1] + 30, 25)
        expected = solve_ivp(direction, (0, wanted[-1]), [0, 0, 0], t_eval=wanted, rtol=1e-9, atol=1e-8).y.T
        np.testing.assert_allclose(paths.at(np.full(25, hole), wanted), expected, atol=1e-4)


def test_faults_in_the_tables_are_named(run, tables):
    assays = "Hole,From,To,Sample,Au\na,0,10,1,1\nA,8,12,2,1\nA,8,12,2 DUP,1\nA,15,20,3,1\n"
    assays += "A,,,STD 1,9\nA,30,25,4,1\nB,0,5,5,1\nZ,0,5,6,1\n"
    result = run("drillholes", **tables(COLLARS + "B,0,0,0\n", assays=assays), PROBLEMS=True, TRACES=True)
    assert {tuple(row.values()) for row in read_table(result["PROBLEMS"])} == {
        ("a", "overlap", 8, 10),
        ("a", "gap", 12, 15),
        ("a", "no interval", 30, 25),
        ("Z", "no collar", 0, 5),
    }
    for words in (
        "1 overlap: a from 8 to 10",
        "1 gap: a from 12 to 15",
        "(Z) without a collar",
        "survey of 1 hole (B)",
    ):
        assert words in run.log
    assert [(row["hole"], row["depth"]) for row in read_table(result["TRACES"])] == [("A", 20), ("B", 5)]
    assert [row["qaqc"] for row in read_table(result["OUTPUT"])] == [None, None, "duplicate", None, None]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"collars": COLLARS + "A,5,5,5\n"}, "two collars for the hole A"),
        ({"assays": ASSAYS.replace("A,", "DDH-A,")}, "holes are DDH-A, and those of 'collars' are A"),
        ({"surveys": SURVEYS + "A,110,90,88\n"}, "A turns by 158°"),
        ({"surveys": SURVEYS.replace("Dip", "Tilt")}, "which field of 'surveys' holds the dip"),
    ],
)
def test_tables_that_cannot_be_joined(run, tables, changed, message):
    run.fails(message, "drillholes", **tables(**changed))


def test_feet_degrees_and_angles_in_the_collar_table(tables):
    collars = "Hole,Long,Lat,Elev,Azi,Dip\nA,117,0,300,90,-30\n"
    holes = drill_holes(*tables(collars, None, "Hole,From_ft,To_ft,Au\nA,0,200,1\n").values())
    np.testing.assert_allclose(middles(holes), [[500_000 + 30.48 * 3**0.5 / 2, 0, 300 - 15.24]], atol=1e-6)


def test_an_up_hole_among_down_holes(tables):
    paths = tables(COLLARS + "B,0,0,0\nC,0,0,0\n", SURVEYS + "B,0,0,-60\nC,0,0,30\n", ASSAYS + "C,0,20,1\n").values()
    job = Job()
    assert middles(drill_holes(*paths, job=job))[2, 2] == pytest.approx(5)
    assert any("(C) have the other sign" in warning for warning in job.warnings)
    assert middles(drill_holes(*paths, dip_sign="all_down"))[2, 2] == pytest.approx(-5)


HAND = "hole,from,to,Au\nA,0,1,0.1\nA,1,3,2\nA,3,4,0.4\nA,4,5,>5\nA,7,8,1\nA,8,20,0.1\nA,20,20.5,30\n"
HAND += "B,0,2,1\nB,2,4,0\nB,4,5,1\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [(20, 20.5, 30), (4, 5, 5), (1, 3, 2), (0, 2, 1), (7, 8, 1), (4, 5, 1)]),
        ({"max_dilution": 1, "min_length": 2}, [(1, 5, 9.4 / 4), (0, 2, 1)]),
        # A's unsampled 2 m count as 0. B's two runs would join below the cut-off.
        ({"max_dilution": 2, "min_length": 2}, [(1, 8, 10.4 / 7), (0, 2, 1)]),
    ],
)
def test_intercepts_by_hand(tables, options, expected):
    rows = list(intercepts(tables(assays=HAND)["ASSAYS"], "Au", cutoff=1, **options).features.rows())
    np.testing.assert_allclose([(row["depth_from"], row["depth_to"], row["grade"]) for row in rows], expected)
    assert [row["rank"] for row in rows] == list(range(1, len(rows) + 1))
    assert sum(row["over_limit"] for row in rows) == 1


def test_overlaps_count_once_and_duplicates_not_at_all(tables):
    assays = tables(assays="hole,from,to,type,Au\nA,0,2,,2\nA,1,3,,4\nA,1,3,DUP,90\n")["ASSAYS"]
    (row,) = intercepts(assays, "Au", cutoff=1).features.rows()
    assert (row["length"], row["grade"]) == (3, 3)


def test_projection_onto_a_bent_line():
    along, offsets = projected(np.array([[0.0, 0], [10, 0], [10, 10]]), np.array([[4.0, 1], [12, 7], [-3, -2]]))
    np.testing.assert_allclose([along, offsets], [[4, 17, -3], [1, -2, -2]])


def test_a_planted_lens_on_a_section(run, tables, tmp_path):
    names = [(f"H{east}{north}", 1000 + 50 * east, 2000 + 100 * north) for east in range(5) for north in range(2)]
    collars = "hole,x,y,z\n" + "".join(f"{hole},{x},{y},300\n" for hole, x, y in names)
    assays = "hole,from,to,Zn\n" + "".join(
        f"{hole},{top},{top + 2},{5 if 40 <= top < 60 and y == 2000 else '' if top < 20 else 0.1}\n"
        for hole, _, y in names
        for top in range(0, 100, 2)
    )
    holes = run("drillholes", **tables(collars, None, assays), CRS=UTM, OUTPUT=tmp_path / "holes.shp")["OUTPUT"]
    line = write_features(tmp_path / "line.gpkg", ["LINESTRING (900 2010, 1300 2010)"])
    result = run("drillsection", INPUT=holes, FIELD="Zn", LINE=line, CUTOFF=1, GRADES=True)
    ore = [row for row in read_table(result["OUTPUT"]) if row["tier"] == "anomalous"]
    assert (result["HOLE_COUNT"], len(ore)) == (5, 50)
    assert {(row["along"], row["offset"]) for row in ore} == {(100 + 50 * east, -10) for east in range(5)}
    assert {row["elevation"] for row in ore} == set(range(241, 260, 2))
    assert np.nanmax(read_raster(result["GRADES"])) == pytest.approx(5)

    section = drill_section(holes, "Zn", cutoff=1)
    assert set(section.traces) == {f"H{east}0" for east in range(5)}
    elevations = section.grid.top - section.grid.cell_height * (np.arange(section.grid.height) + 0.5)
    assert np.isnan(section.grades[(elevations > 281) | (elevations < 199)]).all()
    with pytest.raises(InputError, match="within 5 of the line"):
        drill_section(holes, "Zn", line, width=5, cutoff=1)
    run.fails("no 3-D lines", "drillsection", INPUT=line, FIELD="Zn")


def test_babbitt_from_raw_tables_to_intercepts_and_a_section(run):
    files = {f"{name}S": reference(f"assays/{name.lower()}_BABBITT.csv") for name in ("COLLAR", "SURVEY", "ASSAY")}
    outputs = dict.fromkeys(("holes:OUTPUT", "intercepts:OUTPUT", "section:REPORT"), True)
    result = run("drill_intercepts", **files, FIELD="CU", CUTOFF=0.5, MIN_LENGTH=10, MAX_DILUTION=10, **outputs)
    assays = [row for row in csv.DictReader(read_text(files["ASSAYS"]).splitlines()) if row["CU"]]
    ranked = read_table(result["intercepts:OUTPUT"])
    assert [row["grade_len"] for row in ranked] == pytest.approx(sorted(row["grade_len"] for row in ranked)[::-1])
    for row in ranked[:10]:
        core = [(float(a["FROM"]), float(a["TO"]), float(a["CU"])) for a in assays if a["BHID"] == row["hole"]]
        metal = sum((to - top) * cu for top, to, cu in core if row["depth_from"] <= top < row["depth_to"])
        assert row["grade"] == pytest.approx(metal / row["length"])
        assert row["mid_z"] < 1633
    assert "data:image/png" in read_text(result["section:REPORT"])
