"""What an operator sees of the controller: metrics, probes and the log."""

import json
import subprocess
import time

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.replicas import Replica


def test_metrics_and_the_json_log_follow_a_release(stopped_controller, convoy, kube, git_repo):
    replica = Replica(convoy, "--log-format", "json")
    web = m.in_wave(m.configmap("web", v="1"), 1, "waitForHealthy")
    git_repo.commit({"app/all.yaml": [m.deployment("db", "hold"), web]})
    kube.apply(*r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_held(kube, "WaitingForWaveHealth")
    waiting = '{reason="WaitingForWaveHealth"}'
    assert replica.metrics()[f"convoy_releases{waiting}"] == 1
    wait_for(lambda: replica.metrics()[f"convoy_gate_held_seconds_total{waiting}"] > 0.3)

    kube.set_outcome("lab/db", "ok")
    r.wait_ready(kube)
    kube.patch("configmap", "web", {"data": {"v": "drift"}})
    wait_for(lambda: replica.metrics()['convoy_object_changes_total{change="repaired"}'] == 1)
    metrics = replica.metrics()
    assert metrics[f"convoy_releases{waiting}"] == 0
    assert metrics['convoy_releases{reason="Applied"}'] == 1
    assert metrics["convoy_sync_seconds_count"] == 1
    assert metrics["convoy_sync_seconds_sum"] > 0.3
    assert metrics['convoy_object_changes_total{change="created"}'] == 2
    assert metrics['convoy_queue_depth{kind="Fleet"}'] == 0
    assert metrics['convoy_kube_requests_total{method="PATCH",code="201"}'] == 4  # with dry runs
    page = replica.get("/metrics")[1]
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)

    assert replica.process.stop() == 0
    lines = [json.loads(line) for line in replica.process.output.splitlines()]
    assert {tuple(line) for line in lines} == {("level", "message", "time")}
    assert any("DriftCorrected" in line["message"] for line in lines)


def test_it_is_alive_but_not_ready_until_it_has_listed(stopped_controller, convoy, fault_proxy):
    held = fault_proxy.hold(r"GET .*/releases\?limit")
    replica = Replica(convoy, "--kubeconfig", fault_proxy.kubeconfig)
    held.wait_hit()
    assert (replica.get("/healthz")[0], replica.get("/readyz")[0]) == (200, 503)
    held.release()
    wait_for(lambda: replica.get("/readyz")[0] == 200)


@pytest.mark.long
def test_many_unhealthy_releases_look_for_causes_at_a_bounded_rate(
    controller, kube, git_repo, audit
):
    names = [f"app{number}" for number in range(30)]
    stuck = {f"{n}/pod.yaml": m.pod(n, nodeSelector={"no": "node"}) for n in names}
    git_repo.commit(stuck)
    began = time.time()
    kube.apply(*r.git_source(git_repo), *(r.folder_release(kube, name) for name in names))

    def lookups():
        return audit.requests(verb="get", resource="pods")

    wait_for(lambda: {request.name for request in lookups()} == set(names), timeout=60)
    seen = lookups()
    assert len(seen) <= 21 + 5 * (seen[-1].received - began)
