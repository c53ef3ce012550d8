"""The shared dashboard with many Releases: how soon Chromium shows them, and what pages cost."""

import argparse
import json
import re
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from bench import report
from bench.usage import memory_kib, wait_until_idle
from lab.cluster import Lab
from lab.dashboard import Dashboard
from lab.entry import run_command
from lab.process import Process
from lab.tools import convoy_program, run
from lab.wait import wait_for
from support import manifests as m
from support.browser import Browser
from support.dashboard import ready_condition, write_member
from support.shared_dashboard import SharedDashboard, Visitor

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

UNTIL_FAILED = """
const count = () => document.querySelector(".tiles.sync .tile:last-child b").textContent;
window.shown = painted(() => count() === String(arguments[0])).then(() => Date.now());
"""
WATCHES = re.compile(r'^apiserver_longrunning_requests\{.*verb="WATCH".*\} (\d+)$', re.MULTILINE)

OPENING = "open the first page"
CHANGING = "a change shows, beside the other pages"


def write_releases(lab: Lab, count: int) -> None:
    """With the status that a controller would give them; one in ten waits."""
    stamp = "2026-01-01T00:00:00Z"
    wave = {"state": "Completed", "applied": True, "startedAt": stamp, "completedAt": stamp}

    def write(index: int) -> None:
        reason = "Healthy" if index % 10 else "WaitingForStage"
        ready = ready_condition(reason, "a message of the length that real ones have " * 2)
        status = {
            "conditions": [ready | {"type": kind} for kind in ("Applied", "Healthy", "Ready")],
            "revision": f"main@{index // CLUSTERS:07x}",
            "appliedRevision": f"main@{index // CLUSTERS + (index % 10 == 0):07x}",
            "waveCount": WAVES,
            "waves": [wave | {"number": number, "resources": 5} for number in range(WAVES)],
        }
        app, cluster = divmod(index, CLUSTERS)
        write_member(lab.api, NAMESPACE, f"app-{app}", f"store-{cluster:02}", status)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(count)))


class Pages:
    """Each is another person's, and follows the news as a browser does."""

    def __init__(self, site: SharedDashboard, count: int) -> None:
        for number in range(count):
            site.provider.add(f"person-{number}", "team")
        self.replies = [0] * count
        self._ended = threading.Event()
        visitors = [Visitor(site, f"person-{number}") for number in range(count)]
        for each in enumerate(visitors):
            threading.Thread(target=self._follow, args=each, daemon=True).start()

    def close(self) -> None:
        self._ended.set()

    def _follow(self, number: int, visitor: Visitor) -> None:
        news = {"position": 0, "view": ""}
        while not self._ended.is_set():
            reply = visitor.ask("changes", since=news["position"], view=news["view"])
            if reply.status != 200:
                return
            news = json.loads(reply.text)
            self.replies[number] += bool(news["changes"])


def watches(lab: Lab) -> int:
    return sum(map(int, WATCHES.findall(lab.api.text("GET", "/metrics"))))


def time_opening(browser: Browser, address: str, count: int) -> float:
    browser.visit("about:blank")
    browser.visit(address)
    return float(browser.run(PAINTED + UNTIL_USABLE, count)) / 1000


def time_change(lab: Lab, browser: Browser, number: int) -> float:
    browser.run(PAINTED + UNTIL_FAILED, number + 1)
    path = f"/apis/{m.CORE}/namespaces/{NAMESPACE}/releases/app-0-store-{number:02}/status"
    began = time.time()
    lab.api.request(
        "PATCH", path, {"status": {"conditions": [ready_condition("RenderFailed", "")]}}
    )
    return float(browser.run("return window.shown")) / 1000 - began


def time_a_laptop(lab: Lab, browser: Browser, count: int) -> float:
    """The address is opened as soon as it is printed, so the first listing counts too."""
    with closing(Dashboard(convoy_program(), lab.folder / "ui.log", lab.env)) as dashboard:
        return time_opening(browser, dashboard.address, count)


def start_shared(lab: Lab, browser: Browser, undo: ExitStack) -> SharedDashboard:
    def start(arguments: Sequence[str]) -> Process:
        return Process([convoy_program(), *arguments], lab.folder / "shared.log", lab.env)

    site = undo.enter_context(closing(SharedDashboard(lab, NAMESPACE, lab.folder, start)))
    undo.callback(site.convoy.stop)
    role = ("--clusterrole", "convoy-viewer", "--group", "team")
    lab.kubectl("create", "rolebinding", "team", "-n", NAMESPACE, *role)
    site.provider.add("reader", "team")
    browser.visit(f"{site.url}/oauth2/start?rd=/")
    browser.click("#reader")
    browser.wait_text("a.cell")
    return site


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.dashboard", description=__doc__)
    parser.add_argument("--releases", type=int, default=5000, help="default: %(default)s")
    parser.add_argument("--pages", type=int, default=50, help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=5, help="default: %(default)s")
    options = parser.parse_args()
    if options.releases < CLUSTERS or not 0 < options.runs <= CLUSTERS or options.pages < 1:
        parser.error(f"give {CLUSTERS} or more Releases, 1 to {CLUSTERS} runs, and a page or more")
    count, runs = options.releases, range(options.runs)
    print(report.machine())
    with ExitStack() as undo:
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="convoy-bench-")))
        lab = undo.enter_context(Lab(folder, nodes=0, controllers=False))
        browser = undo.enter_context(closing(Browser(folder)))
        run(convoy_program(), "install", "--crds-only", env=lab.env)
        lab.create_namespace(NAMESPACE)
        write_releases(lab, count)
        times = {
            "start `convoy ui`, and open it": [time_a_laptop(lab, browser, count) for _ in runs]
        }
        site = start_shared(lab, browser, undo)
        times[OPENING], times["filter"] = [], []
        for _ in runs:
            times[OPENING].append(time_opening(browser, site.url, count))
            times["filter"].append(browser.run(PAINTED + UNTIL_FILTERED) / 1000)
        time_opening(browser, site.url, count)

        pid = site.convoy.pid
        wait_until_idle(pid, 60)
        watched, held = watches(lab), memory_kib(pid)
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # forgets the peak so far
        pages = undo.enter_context(closing(Pages(site, options.pages)))
        wait_for(lambda: min(pages.replies), "every page to have loaded", 120)
        times[CHANGING] = [time_change(lab, browser, number) for number in runs]
        wait_for(lambda: min(pages.replies) > 1, "every page to have the changes")
        more_watches = watches(lab) - watched
        more_mib = (memory_kib(pid, "VmHWM") - held) / 1024
    rows = [(step, f"{median(took):.3f}", f"{max(took):.3f}") for step, took in times.items()]
    print(report.table((f"{count} Releases", "Median (s)", "Worst (s)"), rows))
    print(f"convoy held {held / 1024:.0f} MiB with one page.\n")
    targets = [
        report.target(f"seconds: {step}", median(times[step]), "under 1", median(times[step]) < 1)
        for step in (OPENING, CHANGING)
    ]
    targets += [
        report.target(f"watches for {options.pages} pages", more_watches, "0", more_watches <= 0),
        report.target(f"peak MiB for {options.pages} pages", more_mib, "under 50", more_mib < 50),
    ]
    print(report.table(("convoy", "Measured", "Target", "Result"), targets))


run_command("bench", main)
