"""A QGIS without the optional libraries, as most are, or even without scipy."""

import os
import subprocess

import pytest
from planted_tails import planted, write_csv
from support import PLUGINS, ROOT, profile_with, qgis_process, read_table, read_text, write_deposits

OPTIONAL = ("statsmodels", "sklearn", "distributed")


def without(libraries, shadows):
    """An environment in which those libraries fail to import."""
    for library in libraries:
        (shadows / f"{library}.py").write_text("raise ModuleNotFoundError(f'No module named {__name__!r}')")
    return {**profile_with(PLUGINS), "PYTHONPATH": os.pathsep.join([str(shadows), os.environ["PYTHONPATH"]])}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return without(OPTIONAL, tmp_path_factory.mktemp("shadows"))


@pytest.fixture(scope="module")
def no_scipy(tmp_path_factory):
    return without(("scipy", *OPTIONAL), tmp_path_factory.mktemp("shadows"))


def tools_in(environment):
    listing = subprocess.run(["qgis_process", "list"], env=environment, capture_output=True, text=True, check=True)
    return {word for word in listing.stdout.split() if word.startswith("prospectivity:")}


def test_no_tool_is_lost(no_scipy):
    tools = tools_in(no_scipy)
    assert {"prospectivity:interpolate", "prospectivity:extremevalue"} <= tools
    assert tools == tools_in(profile_with(PLUGINS))


def test_the_demo_runs_whole(bare, tmp_path):
    done = subprocess.run(["bash", ROOT / "help" / "demo.sh", tmp_path], env=bare, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    announced = [line.split(maxsplit=1)[1] for line in done.stdout.splitlines() if str(tmp_path) in line]
    assert len(announced) >= 3
    assert set(announced) <= set(map(str, tmp_path.iterdir()))
    assert not [page.name for page in tmp_path.glob("*.html") if "pip install" in read_text(page)]
    assert read_table(tmp_path / "targets.gpkg")


def test_gridding_says_how_to_install_scipy(no_scipy, textbook, tmp_path):
    samples = write_deposits(tmp_path / "samples.gpkg", [1, 5, 9], [2, 8, 4], au=[1.0, 2.0, 3.0])
    with pytest.raises(AssertionError, match=r"pip install scipy.*apt install python3-scipy"):
        qgis_process("interpolate", no_scipy, INPUT=samples, FIELD="au", GRID=textbook[0], OUTPUT=tmp_path / "au.tif")
    assert not (tmp_path / "au.tif").exists()


def test_thresholds_lose_only_the_tests_that_need_statsmodels(bare, tmp_path):
    assays = write_csv(tmp_path / "assays.csv", sample=range(4_000), au=planted(0, 4_000))
    outputs = {"OUTPUT": tmp_path / "flagged.gpkg", "REPORT": tmp_path / "report.html"}
    result = qgis_process("extremevalue", bare, INPUT=assays, FIELDS="au", **outputs)
    assert result["EXCEEDANCES"] > 0
    assert "pip install statsmodels" in read_text(result["REPORT"])
