"""The time until the dashboard's grid can be used, in Chromium, with many Releases."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

from bench import report
from lab.cluster import Lab
from lab.dashboard import Dashboard
from lab.entry import run_command
from lab.tools import convoy_program, run
from support.browser import Browser
from support.dashboard import ready_condition, write_member

NAMESPACE = "shop"
CLUSTERS = 25
WAVES = 4

# Resolves once the frame in which `isShown` holds has been painted.
PAINTED = """
const painted = (isShown) => new Promise((resolve) => {
  const look = () => isShown() ? setTimeout(() => resolve(performance.now())) : again();
  const again = () => requestAnimationFrame(look);
  again();
});
const cells = () => document.querySelectorAll("a.cell").length;
"""
UNTIL_USABLE = """
const all = `${arguments[0].toLocaleString("en")} Releases`;
return painted(() => cells() && document.querySelector(".page-head").textContent.includes(all));
"""
UNTIL_FILTERED = """
const [start, before, filter] = [performance.now(), cells(), document.getElementById("filter")];
filter.value = "store-00";
filter.dispatchEvent(new Event("input"));
return painted(() => cells() < before).then((end) => end - start);
"""

OPENING = "open the address, until the grid is painted"


def write_releases(lab: Lab, count: int) -> None:
    """With the status that a controller would give them; one in ten waits."""
    stamp = "2026-01-01T00:00:00Z"
    wave = {"state": "Completed", "applied": True, "startedAt": stamp, "completedAt": stamp}

    def write(index: int) -> None:
        reason = "Healthy" if index % 10 else "WaitingForStage"
        ready = ready_condition(reason, "a message of the length that real ones have " * 2)
        status = {
            "conditions": [ready | {"type": kind} for kind in ("Applied", "Healthy", "Ready")],
            "revision": f"main@{index:040x}",
            "waveCount": WAVES,
            "waves": [wave | {"number": number, "resources": 5} for number in range(WAVES)],
        }
        app, cluster = divmod(index, CLUSTERS)
        write_member(lab.api, NAMESPACE, f"app-{app}", f"store-{cluster:02}", status)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(count)))


def measure(lab: Lab, browser: Browser, count: int) -> dict[str, float]:
    """Seconds. The address is opened as soon as it is printed, so listing counts too."""
    browser.visit("about:blank")
    started = time.monotonic()
    with closing(Dashboard(convoy_program(), lab.folder / "ui.log", lab.env)) as dashboard:
        address = dashboard.address
        printed = time.monotonic() - started
        browser.visit(address)
        opened = browser.run(PAINTED + UNTIL_USABLE, count)
        filtered = browser.run(PAINTED + UNTIL_FILTERED)
        browser.visit("about:blank")
        browser.visit(dashboard.address)
        again = browser.run(PAINTED + UNTIL_USABLE, count)
    return {
        "start `convoy ui`, until it prints the address": printed,
        OPENING: opened / 1000,
        "open it again": again / 1000,
        "filter": filtered / 1000,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.dashboard", description=__doc__)
    parser.add_argument("--releases", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=5, help="default: %(default)s")
    options = parser.parse_args()
    if options.releases < 2 or options.runs < 1:
        parser.error("--releases must be 2 or more, and --runs 1 or more")
    print(report.machine())
    with (
        tempfile.TemporaryDirectory(prefix="convoy-bench-") as folder,
        Lab(Path(folder), nodes=0) as lab,
        closing(Browser(Path(folder))) as browser,
    ):
        run(convoy_program(), "install", "--crds-only", env=lab.env)
        lab.create_namespace(NAMESPACE)
        write_releases(lab, options.releases)
        runs = [measure(lab, browser, options.releases) for _ in range(options.runs)]
    times = {step: [each[step] for each in runs] for step in runs[0]}
    rows = [(step, f"{median(took):.3f}", f"{max(took):.3f}") for step, took in times.items()]
    print(report.table((f"{options.releases} Releases", "Median (s)", "Worst (s)"), rows))
    usable = median(times[OPENING])
    target = report.target("median seconds until usable", usable, "under 1", usable < 1)
    print(report.table(("convoy", "Measured", "Target", "Result"), [target]))


run_command("bench", main)
