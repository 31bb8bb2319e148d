"""Every way to install gives the textbook's answer and finds targets, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from configparser import ConfigParser

import numpy as np
import pytest
from pytest import approx
from support import ROOT, profile_with, qgis_process, read_raster, read_table, read_text, sample
from test_manual import BLOCK

from prospectivity.core.about import version

POSTERIORS = approx([0.003125, 0.05])
# What plugins.qgis.org asks for
REQUIRED = "name description about version qgisMinimumVersion author email homepage repository tracker license icon"
LARGEST_ZIP = 25_000_000

THROUGH_THE_API = """
import importlib, json, pathlib, sys
from importlib.metadata import version

sys.modules["qgis"] = None
import prospectivity
from prospectivity.core.raster.band import open_bands
from prospectivity.core.raster.job import Job
from prospectivity.core.raster.prediction import predict
from prospectivity.core.raster.shapes import Shapes
from prospectivity.core.raster.stack import build_stack
from prospectivity.core.raster.survey import survey_stack
from prospectivity.core.raster.writing import RasterOutput
from prospectivity.core.wofe.fit import Settings, fit_wofe

pattern, deposits, output, *modules = sys.argv[1:]
with Job() as job:
    survey = survey_stack(job, build_stack(job, categorical=open_bands(pattern)), Shapes.from_file(deposits).points())
    model = fit_wofe(survey.training(job), Settings()).model
    predict(job, survey, model, {("probability",): RasterOutput(output, ["Posterior"])})
for module in modules:
    importlib.import_module(module)
print(json.dumps([str(pathlib.Path(prospectivity.__file__).parent), version("prospectivity")]))
"""


SAMPLE = ROOT / "help" / "sample" / "murchison.gpkg"
# The manual's first Python example, and then the main job
THE_MANUALS_EXAMPLE = f"""
import sys
sys.modules["qgis"] = None
{BLOCK.search(read_text(ROOT / "help" / "headless.md"))[2]}
found = pm.find_targets(sample + "gold", features=[sample + "faults", sample + "greenstone"], cell_size=2000)
found.report("targets.html")
assert result.auc > 0.9 and found.test_auc > 0.9 and len(found.targets) >= 10
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(verb, *arguments):
    """Offline, with the setuptools at hand."""
    call(sys.executable, "-m", "pip", verb, "--no-index", "--no-deps", "--no-build-isolation", *arguments)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it is now, committed elsewhere, so that uncommitted changes count and builds leave it clean."""
    copy = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    settings = ("-c", "user.name=Tests", "-c", "user.email=tests@example.org", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "--message=Snapshot"]):
        call("git", *settings, *step, cwd=copy)
    yield copy
    assert not call("git", "status", "--porcelain", cwd=copy), "a build left files that git does not ignore"


@pytest.fixture(scope="module")
def archive(repository):
    call("make", "zip", cwd=repository)
    return repository / "dist" / f"prospectivity-{version()}.zip"


def assert_textbook_on_the_command_line(environment, textbook, folder):
    pattern, deposits = textbook
    outputs = {"OUTPUT": folder / "map.tif", "TABLE": folder / "weights.gpkg", "REPORT": folder / "report.html"}
    result = qgis_process("weightsofevidence", environment, CATEGORICAL=pattern, DEPOSITS=deposits, **outputs)
    row = next(row for row in read_table(result["TABLE"]) if row["deposits"] == 180)
    assert (row["w_plus"], row["w_minus"], row["s_contrast"]) == approx((0.947381, -1.873371, 0.236653), abs=1e-6)
    assert np.unique(read_raster(result["OUTPUT"])) == POSTERIORS
    assert version() in read_text(result["REPORT"])


def assert_textbook_in_python(requirement, repository, textbook, folder):
    """Also that every module of the engine arrived, and imports without QGIS."""
    site, output = folder / "site", folder / "map.tif"
    pip("install", "--target", site, requirement)
    sources = (path.relative_to(repository).with_suffix("") for path in repository.glob("core/**/[!_]*.py"))
    modules = [".".join(["prospectivity", *source.parts]) for source in sources]
    environment = {**os.environ, "PYTHONPATH": str(site)}
    printed = call(sys.executable, "-c", THROUGH_THE_API, *textbook, output, *modules, cwd=folder, env=environment)
    assert json.loads(printed) == [str(site / "prospectivity"), version()]
    assert np.unique(read_raster(output)) == POSTERIORS
    call(sys.executable, "-c", THE_MANUALS_EXAMPLE, cwd=folder, env={**environment, "SAMPLE": str(SAMPLE)})
    assert "Target 1" in read_text(folder / "targets.html") and (folder / "report.html").exists()


def test_the_zip_meets_the_plugin_repositorys_rules(archive, repository):
    with zipfile.ZipFile(archive) as package:
        names = [name for name in package.namelist() if not name.endswith("/")]
        parser = ConfigParser()  # as there: a lone % is an error
        parser.read_string(package.read("prospectivity/metadata.txt").decode("utf-8"))
    metadata = dict(parser["general"])
    assert archive.stat().st_size < LARGEST_ZIP
    assert not [field for field in REQUIRED.split() if not metadata.get(field.lower())]
    assert {f"prospectivity/{name}" for name in ("LICENSE", "README.md", "__init__.py", metadata["icon"])} <= set(names)
    assert all(name.startswith("prospectivity/") for name in names)
    assert not [name for name in names if "/." in name or "/tests/" in name or name.endswith((".pyc", ".sh"))]
    needed = call("git", "ls-files", "algorithms", "core", "icons", "help", ":!*.sh", cwd=repository).splitlines()
    assert {f"prospectivity/{name}" for name in needed} <= set(names)


def test_from_the_zip(archive, textbook, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "plugins")
    environment = profile_with(tmp_path / "plugins")
    assert_textbook_on_the_command_line(environment, textbook, tmp_path)
    layers = {"DEPOSITS": sample("gold"), "FEATURES": [sample("faults"), sample("greenstone")], "CELL_SIZE": 2000}
    files = {"OUTPUT": tmp_path / "gold.tif", "TARGETS": tmp_path / "targets.gpkg", "PROJECT": tmp_path / "gold.qgz"}
    result = qgis_process("findtargets", environment, **layers, **files)
    assert result["TEST_AUC"] > 0.9 and len(read_table(result["TARGETS"])) >= 10


def test_from_a_clone_under_another_name(repository, textbook, tmp_path):
    call("git", "clone", repository.as_uri(), tmp_path / "plugins" / "prospectivity-main")
    assert_textbook_on_the_command_line(profile_with(tmp_path / "plugins", "prospectivity-main"), textbook, tmp_path)


def test_from_make_install(repository, textbook, tmp_path):
    settings = tmp_path / "my settings"
    for _ in range(2):
        call("make", "install", f"PROFILE={settings / 'profiles' / 'default'}", cwd=repository)
    environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(settings)}
    call("qgis_process", "plugins", "enable", "prospectivity", env=environment)
    assert_textbook_on_the_command_line(environment, textbook, tmp_path)


def test_make_install_spares_a_plugin_from_a_zip(repository, tmp_path):
    installed = tmp_path / "python" / "plugins" / "prospectivity"
    installed.mkdir(parents=True)
    with pytest.raises(AssertionError, match="uninstall it first"):
        call("make", "install", f"PROFILE={tmp_path}", cwd=repository)
    assert not list(installed.iterdir())


def test_from_a_wheel(repository, textbook, tmp_path):
    pip("wheel", "--wheel-dir", tmp_path, repository)
    assert_textbook_in_python(tmp_path / f"prospectivity-{version()}-py3-none-any.whl", repository, textbook, tmp_path)


def test_from_a_git_url(repository, textbook, tmp_path):
    assert_textbook_in_python(f"git+{repository.as_uri()}", repository, textbook, tmp_path)
