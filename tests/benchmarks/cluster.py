"""Two Dask workers on loopback against two threads, and what passes through the client. Run by `run.py --cluster`."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import support
from distributed import Client
from tornado.iostream import IOStream

from prospectivity.core.raster.cluster import connect
from prospectivity.core.raster.job import Job
from prospectivity.core.tasks.study import Study
from prospectivity.core.wofe.learner import WeightsOfEvidence

WORKERS = 2


@contextmanager
def loopback_cluster(folder):
    """Its scheduler has a process of its own too, so that this one is only the client."""
    contact = Path(folder) / "scheduler.json"
    shared = ["--host=127.0.0.1", f"--scheduler-file={contact}", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    commands = [["scheduler", "--port=0"], *[["worker", "--nthreads=1", "--no-nanny"]] * WORKERS]
    environment = {**os.environ, "PYTHONPATH": str(support.PLUGINS), "OPENBLAS_NUM_THREADS": "1"}
    with ExitStack() as running:
        for program, *options in commands:
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *shared, *options]
            process = running.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
        with Client(scheduler_file=str(contact), set_as_default=False) as client:
            client.wait_for_workers(WORKERS)
        yield json.loads(contact.read_text())["address"]


def count_traffic():
    """A list that gains the size of every read and write on this process's sockets."""
    sizes = []

    def counting(method):
        def counted(*arguments):
            size = method(*arguments)
            sizes.append(size or 0)
            return size

        return counted

    IOStream.read_from_fd, IOStream.write_to_fd = counting(IOStream.read_from_fd), counting(IOStream.write_to_fd)
    return sizes


def map_district(data, output, job):
    with job:
        study = Study(continuous=data.measurements(), deposits=data.deposits(), job=job)
        study.fit(WeightsOfEvidence()).predict(output)


def on_threads(data, output):
    map_district(data, output, Job(threads=WORKERS))


def on_cluster(address, data, output):
    with connect(address) as (executor, workers):
        map_district(data, output, Job(executor=executor, workers=workers))


def measured(work, traffic):
    traffic.clear()
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor, sum(traffic)


def main(data, repeats):
    logging.disable(logging.WARNING)
    data.measurements(), data.deposits()
    traffic, cells = count_traffic(), data.side**2
    print(f"Weights of evidence on 8 Float32 layers of {data.side:,} × {data.side:,} cells.\n")
    print("| Run | Seconds | ÷ threads | Client's CPU seconds | MB through the client | Bytes per cell |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as out, loopback_cluster(out) as address:
        runs = {
            "2 threads, .tif": partial(on_threads, data, f"{out}/a.tif"),
            "2 workers, .tif": partial(on_cluster, address, data, f"{out}/b.tif"),
            "2 workers, .vrt": partial(on_cluster, address, data, f"{out}/c.vrt"),
        }
        # In turns, so that a busy spell of the machine slows all alike
        rounds = [[measured(work, traffic) for work in runs.values()] for _ in range(repeats)]
    best = [min(times) for times in zip(*rounds)]
    for name, (wall, processor, size) in zip(runs, best):
        times = f"{wall:.2f} | {wall / best[0][0]:.2f}× | {processor:.2f}"
        print(f"| {name} | {times} | {size / 1e6:.0f} | {size / cells:.2f} |")
