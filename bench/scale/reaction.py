"""How soon the controller acts: on a push, on drift, and on the death of the leader."""

import random
import time
from statistics import median

from bench import report
from bench.scale.stage import NAMESPACE, Controller, Stage, app_files, running_stage
from bench.workload import REVISION_LABEL
from lab.wait import wait_for

RELEASES = 100
CONFIGMAPS = f"/api/v1/namespaces/{NAMESPACE}/configmaps"


def measure(samples: int) -> list[report.Row]:
    with running_stage(audited=True) as stage:
        stage.repo.commit(app_files(range(RELEASES), 0))
        stage.add_releases(f"svc-{number}" for number in range(RELEASES))
        with stage.controller("--leader-elect") as leader:
            leader.wait_applied(RELEASES)
            drifts = [_drift(stage, number % RELEASES) for number in range(samples)]
            pushes = [_push(stage, leader, number + 1) for number in range(samples)]
            with stage.controller("--leader-elect"):
                failover = _failover(stage, leader)
    series = {"webhook to first write": (pushes, 300), "drift to its repair": (drifts, 200)}
    rows = [
        (name, *(f"{pick(seconds) * 1000:.0f}" for pick in (min, median, max)))
        for name, (seconds, _) in series.items()
    ]
    print(report.table((f"Among {RELEASES} Releases", "Least", "Median", "Most (ms)"), rows))
    return [
        *(
            report.target(f"{name}: median ms", ms := median(s) * 1000, f"under {most}", ms < most)
            for name, (s, most) in series.items()
        ),
        report.target("leader killed to next repair: s", failover, "under 20", failover < 20),
    ]


def _push(stage: Stage, controller: Controller, revision: int) -> float:
    """The commit changes one app, chosen at random."""
    stage.repo.commit(app_files([random.randrange(RELEASES)], revision))
    applied, audit = controller.applied(), stage.lab.audit()
    began = time.time()
    controller.report_push()
    controller.wait_applied(applied + 1)
    own = ("secrets", "releases", "gitrepositories", "events", "leases")
    return next(write for write in audit.writes() if write.resource not in own).received - began


def _spoil(stage: Stage, number: int) -> None:
    patch = {"metadata": {"labels": {REVISION_LABEL: "drift"}}}
    stage.lab.api.request("PATCH", f"{CONFIGMAPS}/svc-{number}", patch)


def _wait_repaired(stage: Stage, number: int) -> None:
    path = f"{CONFIGMAPS}/svc-{number}"
    wait_for(
        lambda: stage.lab.api.get(path)["metadata"]["labels"][REVISION_LABEL] != "drift", "", 90
    )


def _drift(stage: Stage, number: int) -> float:
    audit = stage.lab.audit()
    _spoil(stage, number)
    time.sleep(0.2)  # off the processors meanwhile
    _wait_repaired(stage, number)
    (spoiled,), (repaired,) = audit.writes("lab"), audit.writes(resource="configmaps")
    return repaired.received - spoiled.received


def _failover(stage: Stage, leader: Controller) -> float:
    """The worst case: it dies just after it has renewed its Lease."""
    lease = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/convoy-0"
    renewed = stage.lab.api.get(lease)["spec"]["renewTime"]
    wait_for(lambda: stage.lab.api.get(lease)["spec"]["renewTime"] != renewed)
    began = time.perf_counter()
    leader.kill()
    _spoil(stage, RELEASES - 1)
    _wait_repaired(stage, RELEASES - 1)
    return time.perf_counter() - began
