"""Times the tools and prints a Markdown table, in seconds. Every measurement has a process of its own. Linux only."""

import argparse
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import support  # noqa: E402
from data import Large, Small  # noqa: E402
from harness import cancel_delay, floor, measure  # noqa: E402

INTERFACES = ("processing", "qgis_process", "api")
THREADS = "BENCHMARK_THREADS"
LOADING = """
import time
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
from processing.core.Processing import Processing
Processing.initialize()
start = time.perf_counter()
import prospectivity
plugin = prospectivity.classFactory(None)
plugin.initProcessing()
print(time.perf_counter() - start)
"""


def all_cases():
    return {
        case.name: case for path in sorted(HERE.glob("cases_*.py")) for case in importlib.import_module(path.stem).CASES
    }


def prepare(case, what, data, out):
    """The function to time. `out` holds the results of the Processing run, for the floor."""
    scratch = Path(tempfile.mkdtemp(dir=out))
    parameters = case.parameters(data, out if what == "processing" else scratch)
    if what == "api":
        return case.api(data, scratch)
    if what == "qgis_process":
        support.profile_with(support.PLUGINS)
        return lambda: support.qgis_process(case.tool, **parameters)
    if what == "floor":
        given = [str(item) for value in parameters.values() for item in (value if isinstance(value, list) else [value])]
        inputs = [path for path in given if path.endswith(".tif") and not path.startswith(str(out))]
        return floor(inputs, sorted(out.glob("*.tif")), scratch)
    support.start_qgis()
    if what == "processing":
        return lambda: support.Runner(out)(case.tool, **parameters)
    if what == "cancel":
        return lambda: cancel_delay(lambda feedback: support.Runner(scratch)(case.tool, feedback, **parameters), out)
    return case.peers[what](data, scratch)


def measured(case, what, side, out, repeats):
    """The quickest of a few runs, or the only one of a long job."""
    runs = []
    while len(runs) < repeats and sum(seconds for seconds, _ in runs) < 4:
        command = [sys.executable, __file__, "--measure", json.dumps([case.name, what, side, str(out)])]
        done = subprocess.run(command, capture_output=True, text=True)
        if not (found := re.search(r"^measured (.*)", done.stdout, re.MULTILINE)):
            sys.exit(f"{case.name}, {what}:\n{done.stdout}{done.stderr}")
        runs.append(json.loads(found[1]))
    return min(runs)


def row(case, side, options):
    with tempfile.TemporaryDirectory() as out:
        seconds, megabytes = measured(case, "processing", side, out, options.repeats)
        cells = [case.name, "large" if side else "Murchison", f"{seconds:.2f}", f"{megabytes:.0f}"]
        for what in INTERFACES[1:]:
            wanted = not options.quick and (what != "api" or case.api)
            cells.append(f"{measured(case, what, side, out, 1)[0]:.2f}" if wanted else "")
        cells.append(
            f"{seconds / measured(case, 'floor', side, out, options.repeats)[0]:.2f}×"
            if case.floor and side and not options.no_floor
            else ""
        )
        (Path(out) / "seconds").write_text(str(seconds))
        cells.append(f"{measured(case, 'cancel', side, out, 1)[0]:.2f}" if side and not options.quick else "")
        peers = []
        for name in case.peers if side and not options.no_peers else ():
            theirs, memory = measured(case, name, side, out, options.repeats)
            peers.append(f"{theirs / seconds:.1f}× {name} ({theirs:.1f} s, {memory:,.0f} MB)")
        return [*cells, "; ".join(peers)]


def load_seconds():
    """Added to QGIS's start. The first of the runs compiles the bytecode, as a user's first start does."""
    environment = {
        **os.environ,
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(support.SCRATCH / "bytecode"),
    }
    command = [sys.executable, "-c", LOADING]
    runs = (subprocess.run(command, cwd=support.PLUGINS, env=environment, capture_output=True) for _ in range(4))
    return min(float(done.stdout) for done in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the names of cases")
    parser.add_argument("--side", type=int, default=4000, help="cells along the side of the large input")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--quick", action="store_true", help="only the large input, and only through Processing")
    parser.add_argument("--no-floor", action="store_true", help="it holds the results in memory")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--cluster", action="store_true", help="compare a Dask cluster with threads, and nothing else")
    parser.add_argument("--threads", type=int, help="as on a computer with that many cores, to see the memory")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.threads:
        os.environ[THREADS] = str(options.threads)  # for the processes that measure
    if THREADS in os.environ:
        os.sched_getaffinity = lambda _: range(int(os.environ[THREADS]))
    if options.cluster:
        importlib.import_module("cluster").main(Large(options.side), options.repeats)
        return
    cases = all_cases()
    if options.measure:
        name, what, side, out = json.loads(options.measure)
        work = prepare(cases[name], what, Large(side) if side else Small(), Path(out))
        print("\nmeasured", json.dumps(measure(work)), flush=True)
        return
    print(f"Loading the provider: {load_seconds():.3f} s\n")
    print(f"The large input has {options.side:,} × {options.side:,} cells.\n")
    print("| Case | Input | Processing | MB | qgis_process | Python | ÷ floor | Cancel | Against peers |")
    print("|---|---|--:|--:|--:|--:|--:|--:|---|")
    for case in (case for case in cases.values() if re.search(options.pattern, case.name)):
        for size in (size for size in case.sizes if size == "large" or not options.quick):
            print("|", " | ".join(row(case, options.side if size == "large" else 0, options)), "|", flush=True)


if __name__ == "__main__":
    main()
