"""convoy under a commit every second: does a cluster wave or a prune still get through?"""

import itertools
import random
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench import floor, report
from bench.peers import repository
from bench.peers.tools import Convoy, convoy_release
from bench.peers.trial import Trial, installed
from bench.scale.stage import CORE, NAMESPACE, Controller
from bench.usage import writes_by_resource
from lab.files import to_yaml
from support import manifests as m

PATIENCE = 120
SAMPLE_EVERY = 10
LEASE = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/convoy-0"


class Stream:
    """The last app is in cluster wave 1, and so follows all the others."""

    def __init__(self, trial: Trial, controller: Controller, apps: int) -> None:
        self._trial, self._controller, self._last = trial, controller, apps
        self._committing = threading.Lock()
        self._revisions = itertools.count(1)
        self.stopped = threading.Event()

    def push(self, numbers: list[int], more: dict[str, str | None] | None = None) -> int:
        with self._committing:
            revision = next(self._revisions)
            files = repository.files_of(self._trial.kind, numbers, revision)
            repository.commit(self._trial.stage.repo, {**files, **(more or {})})
        self._controller.report_push()
        return revision

    def add_last_app(self) -> None:
        revision = self.push([self._last])
        later = {"waveStrategy": {"wave": 1, "strategy": "waitForApplied"}}
        release = convoy_release(self._trial.kind, self._last, syncPolicy=later)
        self._trial.stage.send([floor.Write("POST", f"{CORE}/releases", release)])
        self._trial.witness.wait(revision, 1, PATIENCE)

    def commit_each_second(self) -> int:
        """To any app but the first, which has the prunes, and the last."""
        began = time.monotonic()
        for count in itertools.count(1):
            self.push([random.randrange(2, self._last)])
            if self.stopped.wait(began + count - time.monotonic()):
                break
        return count

    def probe_health(self) -> float:
        slowest = 0.0
        while not self.stopped.wait(0.05):
            began = time.perf_counter()
            self._controller.probe("healthz")
            slowest = max(slowest, time.perf_counter() - began)
        return slowest

    def time_wave(self) -> float:
        revision = self.push([1, self._last])
        began = time.perf_counter()
        self._trial.witness.wait(revision, 2, PATIENCE)
        return time.perf_counter() - began

    def time_prune(self) -> float:
        folder = repository.folder_of(0)
        extra: dict[str, str | None] = {
            f"{folder}/extra.yaml": to_yaml(m.configmap("extra")),
            f"{folder}/kustomization.yaml": "resources: [svc-0.yaml, extra.yaml]\n",
        }
        self._trial.witness.wait(self.push([0], extra), 1, PATIENCE)
        self._trial.witness.wait_exists("ConfigMap", "extra", True, PATIENCE)
        self.push([0], {f"{folder}/extra.yaml": None})
        began = time.perf_counter()
        self._trial.witness.wait_exists("ConfigMap", "extra", False, PATIENCE)
        return time.perf_counter() - began


def measure(options: Namespace) -> Iterator[report.Row]:
    with installed("convoy", "kustomize", options.apps, options.files) as trial:
        assert isinstance(trial.tool, Convoy)
        lab, stream = trial.stage.lab, Stream(trial, trial.tool.controller, options.apps)
        stream.add_last_app()
        acquired, writes = lab.api.get(LEASE)["spec"]["acquireTime"], writes_by_resource(lab)
        waves, prunes, cpu = [], [], trial.usage.cpu()
        with ThreadPoolExecutor() as pool:
            commits, health = (
                pool.submit(stream.commit_each_second),
                pool.submit(stream.probe_health),
            )
            end = time.monotonic() + options.seconds
            try:
                while time.monotonic() < end:
                    waves.append(stream.time_wave())
                    prunes.append(stream.time_prune())
                    time.sleep(max(0, min(SAMPLE_EVERY, end - time.monotonic())))
            finally:
                stream.stopped.set()
        lost = lab.api.get(LEASE)["spec"]["acquireTime"] != acquired
        statuses = (writes_by_resource(lab) - writes)["releases"]
        print(
            f"{commits.result()} commits, {len(waves)} waves and prunes, {statuses} status writes,"
            f" {trial.usage.cpu() - cpu:.0f} s of CPU\n"
        )
    for what, seconds in (("cluster wave", max(waves)), ("prune", max(prunes))):
        yield report.target(f"slowest {what}: s", seconds, "under 3", seconds < 3)
    ms = health.result() * 1000
    yield report.target("slowest /healthz: ms", ms, "under 100", ms < 100)
    yield report.target("Leases lost", lost, "none", not lost)
