"""Constant commits, drift, and Releases that come and go: nothing may grow."""

import random
import time
from pathlib import Path
from statistics import median

from bench import report
from bench.scale.stage import CORE, NAMESPACE, Controller, Stage, app_files, release, running_stage
from bench.usage import memory_kib, open_descriptors
from lab.files import Files
from lab.wait import wait_for
from support import manifests as m

RELEASES = 10
PERIODS = 6
COMMIT_EVERY = 3
PRUNE = {"prune": {"orphaned": True}}
COLUMNS = ("KiB resident", "Descriptors", "Files in the cache", "Secrets")
# A leak of 1 KiB for each sync would be several times this.
MOST_GROWTH = (1024, 0, 0, 0)

type Sample = tuple[float, ...]


def measure(minutes: float) -> list[report.Row]:
    with running_stage() as stage:
        stage.repo.commit(_files(0))
        stage.add_releases((f"svc-{number}" for number in range(RELEASES)), syncPolicy=PRUNE)
        with stage.controller("--leader-elect") as controller:
            periods, commits = _run(stage, controller, minutes * 60)
    rows = [
        (f"{(n + 1) * minutes / PERIODS:g}", *map("{:.0f}".format, p))
        for n, p in enumerate(periods)
    ]
    print(report.table(("Median up to minute", *COLUMNS), rows))
    print(f"{commits} commits, each to {RELEASES} Releases.\n")
    # The first period fills the histories and the caches.
    growths = (last - second for second, last in zip(periods[1], periods[-1], strict=True))
    return [
        report.target(f"{name}: last period less second", growth, f"at most {most}", growth <= most)
        for name, growth, most in zip(COLUMNS, growths, MOST_GROWTH, strict=True)
    ]


def _files(revision: int) -> Files:
    """Each Release also gets an object of a new name, and so prunes one."""
    renamed = {f"svc-{n}/new.yaml": m.configmap(f"new-{n}-{revision}") for n in range(RELEASES)}
    guest = {"guest/one.yaml": m.configmap("guest", revision=str(revision))}
    return {**app_files(range(RELEASES), revision), **renamed, **guest}


def _run(stage: Stage, controller: Controller, seconds: float) -> tuple[list[Sample], int]:
    samples: list[list[Sample]] = [[] for _ in range(PERIODS)]
    began, revision = time.monotonic(), 0
    while (period := int((time.monotonic() - began) / seconds * PERIODS)) < PERIODS:
        revision += 1
        _one_round(stage, controller, revision)
        time.sleep(max(0, began + revision * COMMIT_EVERY - time.monotonic()))
        cache = sum(1 for _ in Path(controller.log.parent, "cache").rglob("*"))
        secrets = len(stage.listed(f"/api/v1/namespaces/{NAMESPACE}/secrets"))
        pid = controller.pid
        samples[period].append((memory_kib(pid), open_descriptors(pid), cache, secrets))
    stage.require_revision(revision, RELEASES)
    return [tuple(map(median, zip(*period, strict=True))) for period in samples], revision


def _one_round(stage: Stage, controller: Controller, revision: int) -> None:
    api = stage.lab.api
    commit = stage.repo.commit(_files(revision))
    api.request("POST", f"{CORE}/releases", release("guest"))
    controller.report_push()

    def all_applied() -> bool:
        releases = stage.listed(f"{CORE}/releases")
        return all(commit[:7] in each["status"]["appliedRevision"] for each in releases)

    wait_for(all_applied, f"commit {revision} to be applied", 120)
    api.request("DELETE", f"{CORE}/releases/guest")
    account = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/svc-{random.randrange(RELEASES)}"
    api.request("DELETE", account)
    wait_for(lambda: api.get(account), "drift to be repaired", 300)
    wait_for(lambda: len(stage.listed(f"{CORE}/releases")) == RELEASES, "the guest to go", 120)
