"""One Fleet over many Cluster objects, which share a few real API servers."""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from bench import report
from bench.usage import cpu_seconds, memory_kib, wait_until_idle, writes_so_far
from lab.api import Json
from lab.cluster import Lab
from lab.entry import run_command
from lab.files import Files
from lab.kubeconfig import inline_kubeconfig
from lab.members import running_members
from lab.process import Process
from lab.tools import convoy_program, run
from lab.wait import wait_for
from support import manifests as m

CORE = f"/apis/{m.CORE}/namespaces/default"
REPOSITORIES = f"/apis/{m.SOURCE}/namespaces/default/gitrepositories"
TARGET_KIB = 256
PATIENCE = 900


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.fleet", description=__doc__)
    parser.add_argument("--clusters", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--servers", type=int, default=2, help="default: %(default)s")
    parser.add_argument("--wait", type=int, default=60, help="seconds; default: %(default)s")
    options = parser.parse_args()
    if min(options.clusters, options.servers, options.wait) < 1:
        parser.error("--clusters, --servers and --wait must be at least 1")
    return options


def app(revision: str) -> Files:
    return {"app.yaml": [m.configmap("app", revision=revision), m.deployment("app", replicas=0)]}


def closed_window() -> Files:
    hour = (datetime.now(UTC).hour + 12) % 24
    return {"fleet.yaml": {"schedule": {"cron": f"0 {hour} * * *", "duration": "1h"}}}


def register(home: Lab, member: Lab, name: str) -> None:
    plane = member.control_plane
    kubeconfig = inline_kubeconfig(plane.url, member.pki.ca, {"token": plane.tokens["admin"]})
    member.create_namespace(name)
    secret = m.secret(f"{name}-kubeconfig", kubeconfig=kubeconfig)
    home.api.request("POST", "/api/v1/namespaces/default/secrets", secret)
    home.api.request("POST", f"{CORE}/clusters", m.remote_cluster(name))


def create_fleet(home: Lab, content: Json | None = None) -> None:
    release = m.git_release("app", "{{ .Cluster.name }}")["spec"]
    spec = {"source": release["source"], "content": content or release["content"]}
    template = m.manifest(m.CORE, "ReleaseTemplate", "app", spec=spec)
    home.api.request("POST", f"{CORE}/releasetemplates", template)
    selectors: Json = {"clusterSelector": {}, "templateSelector": {}}
    home.api.request("POST", f"{CORE}/fleets", m.manifest(m.CORE, "Fleet", "all", spec=selectors))


def count_with_reason(home: Lab, plural: str, reason: str) -> int:
    return sum(
        any(each["reason"] == reason for each in item.get("status", {}).get("conditions", []))
        for item in home.api.get(f"{CORE}/{plural}")["items"]
    )


def require_first_revision(members: Sequence[Lab], clusters: int) -> None:
    path = "/api/v1/configmaps?fieldSelector=metadata.name=app"
    found = [item["data"]["revision"] for lab in members for item in lab.api.get(path)["items"]]
    if found != ["1"] * clusters:
        raise RuntimeError(f"{found.count('1')} of {clusters} clusters have the first revision")


class Meter:
    """Watches the controller through the phases, and keeps a row for each."""

    def __init__(self, controller: Process, clusters: int) -> None:
        self._controller = controller
        self._clusters = clusters
        self.rows: list[report.Row] = []
        self.kib_each: list[float] = []
        wait_until_idle(controller.pid, PATIENCE)
        self.idle_kib = memory_kib(controller.pid)

    def phase(self, name: str, start: Callable[[], object], count_done: Callable[[], int]) -> None:
        pid = self._controller.pid
        began, cpu = time.monotonic(), cpu_seconds(pid)
        start()

        def finished() -> bool:
            # Looking too often would take the cores from what is measured.
            time.sleep(self._clusters / 1000)
            self._controller.require_running()
            done = count_done()
            assert done == self._clusters, f"{done} of {self._clusters}"
            return True

        wait_for(finished, name, PATIENCE)
        wall = time.monotonic() - began
        wait_until_idle(pid, PATIENCE)
        self.kib_each.append((memory_kib(pid) - self.idle_kib) / self._clusters)
        figures = (wall, cpu_seconds(pid) - cpu, memory_kib(pid) / 1024, self.kib_each[-1])
        self.rows.append((name, *(f"{figure:.1f}" for figure in figures)))


def measure(home: Lab, members: list[Lab], controller: Process, clusters: int, wait: int) -> None:
    repo = home.sources.git_repo("app")
    repo.commit(app("1"))
    home.api.request("POST", REPOSITORIES, m.git_repository(repo.url, interval="1h"))
    meter = Meter(controller, clusters)

    def register_all() -> None:
        with ThreadPoolExecutor(4) as pool:
            places = [(members[n % len(members)], f"shop-{n}") for n in range(clusters)]
            list(pool.map(lambda place: register(home, *place), places))

    def commit_outside_the_window() -> None:
        repo.commit({**app("2"), **closed_window()})
        # An edit has it listed at once.
        home.api.request("PATCH", f"{REPOSITORIES}/repo", {"spec": {"interval": "2h"}})

    meter.phase(
        "Clusters connect", register_all, lambda: count_with_reason(home, "clusters", "Connected")
    )
    meter.phase(
        "the Fleet converges",
        lambda: create_fleet(home),
        lambda: int(home.api.get(f"{CORE}/fleets/all")["status"]["healthy"]),
    )
    require_first_revision(members, clusters)
    meter.phase(
        "a commit meets a closed window",
        commit_outside_the_window,
        lambda: count_with_reason(home, "releases", "WaitingForWindow"),
    )
    header = ("Phase", "Wall (s)", "Controller CPU (s)", "Then MiB", "KiB for each cluster")
    print(report.table(header, meter.rows))
    peak = memory_kib(controller.pid, "VmHWM")
    print(f"With no Cluster: {meter.idle_kib / 1024:.1f} MiB. Peak: {peak / 1024:.1f} MiB.\n")

    writes, cpu = writes_so_far([home, *members]), cpu_seconds(controller.pid)
    time.sleep(wait)
    share = 100 * (cpu_seconds(controller.pid) - cpu) / wait
    writes = writes_so_far([home, *members]) - writes
    require_first_revision(members, clusters)
    worst = max(meter.kib_each)
    rows = [
        report.target(
            "KiB for each idle cluster", worst, f"under {TARGET_KIB}", worst < TARGET_KIB
        ),
        report.target(f"% of a core in {wait} s of waiting", share, "under 1", share < 1),
        report.target(f"writes in {wait} s of waiting", writes, "none", writes == 0),
    ]
    print(report.table(("convoy", "Measured", "Target", "Result"), rows))


def main() -> None:
    options = parse_arguments()
    print(report.machine())
    print(
        f"{options.clusters} Cluster objects over only {options.servers} real API server(s); "
        "each has its own Secret, connection and namespace.\n",
        flush=True,
    )
    bare = {"controllers": False, "nodes": 0, "audited": False}
    with (
        tempfile.TemporaryDirectory(prefix="convoy-bench-") as folder,
        running_members(Path(folder), options.servers + 1, **bare) as (home, *members),
    ):
        run(convoy_program(), "install", "--crds-only", env=home.env)
        command = [str(convoy_program()), "controller", "--cache-dir", f"{folder}/cache"]
        controller = Process(command, Path(folder) / "controller.log", home.env)
        try:
            measure(home, members, controller, options.clusters, options.wait)
        finally:
            controller.stop()


if __name__ == "__main__":
    run_command("bench-fleet", main)
