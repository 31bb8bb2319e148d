"""The manual: its examples run, its links lead somewhere, and the Help buttons open it."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path
from textwrap import dedent
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
import write_reference
from support import PLUGINS, ROOT, profile_with, read_text

from prospectivity.algorithms.manual import anchor, as_html, page_url
from prospectivity.core.raster.job import available_cores

HELP = ROOT / "help"
PAGES = [*sorted(HELP.rglob("*.md")), ROOT / "README.md"]
BLOCK = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)
INSTALLING = re.compile(r"^(make|git|cd|pip|python3 -m pip) ", re.MULTILINE)  # the release tests cover these


def name(page):
    return page.relative_to(ROOT).as_posix()


def script_of(page):
    steps = []
    for language, code in BLOCK.findall(read_text(page)):
        if language == "python":
            steps.append(f"python3 - <<'PYTHON'\n{dedent(code).rstrip()}\nPYTHON")
        elif language == "sh" and not (page.parent == ROOT and INSTALLING.search(code)):
            steps.append(dedent(code))
    return "\n".join(steps)


def links_of(page):
    links = re.findall(r"\]\(([^)\s]+)\)", BLOCK.sub("", read_text(page)))
    return [link for link in links if not urlparse(link).scheme]


def file_of(url):
    assert urlparse(url).scheme == "file"
    return Path(url2pathname(urlparse(url).path))


def run_examples(page, folder, profile):
    script, environment = script_of(page), {**profile, "SAMPLE": str(HELP / "sample" / "murchison.gpkg")}
    environment["PYTHONPATH"] = os.pathsep.join([str(PLUGINS), profile.get("PYTHONPATH", "")])
    if "plugins enable" in script:  # which fails the second time
        environment["QGIS_CUSTOM_CONFIG_PATH"] = str(folder / "profile")
    command = ["bash", "-euxo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def examples(request, tmp_path_factory):
    """The chosen pages run side by side, since most of their time goes into starting QGIS."""
    pages = [item.callspec.params["page"] for item in request.session.items if "examples" in item.fixturenames]
    with ThreadPoolExecutor(available_cores()) as pool:
        yield {
            page: pool.submit(run_examples, page, tmp_path_factory.mktemp(page.stem), profile_with(PLUGINS))
            for page in pages
        }


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=name)
def test_examples_run(examples, page):
    done = examples[page].result()
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for link in links_of(page):
        file, _, place = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if place:
            assert place in map(anchor, re.findall(r"^#+ (.*)", read_text(target), re.MULTILINE)), link


def test_the_contents_list_every_page_and_every_picture_is_used_and_small():
    listed = {HELP / link for link in links_of(HELP / "index.md")}
    assert set(HELP.rglob("*.md")) - listed == {HELP / "index.md"}
    linked = {page.parent / link for page in PAGES for link in links_of(page)}
    assert not [image for image in (HELP / "images").iterdir() if image not in linked or image.stat().st_size > 200_000]


@pytest.mark.parametrize("page", PAGES[:-1], ids=name)
def test_web_pages_keep_their_links_tables_and_code(qgis, page):
    path = file_of(page_url(page.relative_to(HELP).with_suffix("").as_posix()))
    html, markdown = read_text(path), read_text(page)
    links = [link for link in re.findall(r'(?:href|src)="([^"]*)"', html) if not urlparse(link).scheme]
    assert len(links) > len(links_of(page))
    for link in links:
        file, _, place = link.partition("#")
        target = path.parent / file if file else path
        assert target.is_file(), link
        assert not place or f'id="{place}"' in read_text(target), link
    assert html.count("<table") == len(re.findall(r"^\|[-:| ]+\|$", markdown, re.MULTILINE))
    blocks = [unescape(code) for code in re.findall("<pre>(.*?)</pre>", html, re.DOTALL)]
    assert blocks == [dedent(code).rstrip() for _, code in BLOCK.findall(markdown)]


def test_emphasis_and_code_survive(qgis):
    html = as_html("# Title\n\n**Bold**, *slanted* and `<b>|*x*`.\n\n- **First** and second", "index.html")
    assert "<strong>First</strong> and second</li>" in html
    assert "<p><strong>Bold</strong>, <em>slanted</em> and <code>&lt;b&gt;|*x*</code>.</p>" in html


def test_the_reference_is_current(qgis):
    assert read_text(write_reference.PATH) == write_reference.reference(), write_reference.__doc__
