"""Install, take over, change, roll back and delete charts with helm and convoy, and compare."""

import argparse
import sys
import tempfile
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from compare import report
from compare.charts import Chart, find_charts
from compare.cluster import Cluster
from compare.trial import Result, Trial
from lab.cluster import Lab
from lab.entry import run_command
from lab.tools import convoy_program


def parse_arguments() -> tuple[list[Chart], int]:
    parser = argparse.ArgumentParser(prog="python -m compare", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="holds the charts, as folders or archives")
    add("--only", nargs="+", default=[], metavar="NAME", help="compare just these")
    add("--jobs", type=int, default=3, help="labs side by side; default: %(default)s")
    options = parser.parse_args()
    charts = find_charts(options.folder) if options.folder.is_dir() else []
    if not charts:
        parser.error(f"{options.folder} is not a folder that holds charts")
    if unknown := set(options.only) - {chart.name for chart in charts}:
        parser.error(f"{options.folder} has no chart {', '.join(sorted(unknown))}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return [c for c in charts if c.name in options.only or not options.only], options.jobs


def work(queue: deque[Chart], stopping: threading.Event) -> list[Result]:
    """In a lab of its own, as charts share the names of CRDs and other cluster-wide objects."""
    results = []
    with (
        tempfile.TemporaryDirectory(prefix="convoy-compare-") as folder,
        Lab(Path(folder), nodes=1) as lab,
    ):
        cluster = Cluster(lab)
        while chart := _next(queue):
            result = Trial(cluster, convoy_program(), chart, stopping).run()
            print(report.chart_report(result) + "\n", end="", flush=True)
            result.recordings.clear()
            results.append(result)
    return results


def _next(queue: deque[Chart]) -> Chart | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


def main() -> None:
    charts, jobs = parse_arguments()
    began_at = time.monotonic()
    queue, stopping = deque(charts), threading.Event()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            shares = [pool.submit(work, queue, stopping) for _ in range(min(jobs, len(charts)))]
            results = [result for share in as_completed(shares) for result in share.result()]
        finally:
            stopping.set()
    print(report.summary(results, time.monotonic() - began_at))
    compared = [result for result in results if not result.helm_failure]
    sys.exit(not compared or any(result.failed for result in compared))


run_command("compare", main)
