"""Time gates go by the API server's clock. Here the local one is two hours ahead of it."""

import json
import time
from contextlib import closing
from datetime import datetime

import pytest

from lab.kubeconfig import inline_kubeconfig
from support import fleets as f
from support import manifests as m
from support import releases as r
from support import schedules as s

WARNING = "the clock here is 2h ahead of the API server's"


@pytest.fixture
def behind(fault_proxy):
    """The flags that lead to that server."""
    fault_proxy.date_shift = -2 * s.HOUR
    return ["--kubeconfig", fault_proxy.kubeconfig]


def frozen():
    """By the local clock it ended an hour ago."""
    start, end = (s.stamp(s.soon(hours * s.HOUR)) for hours in (-3, -1))
    return {"freezes": [{"from": start, "to": end, "reason": "stocktaking"}]}


def hours_from_now(stamp):
    return round((datetime.fromisoformat(stamp).timestamp() - time.time()) / s.HOUR)


def test_apply_keeps_to_a_freeze(convoy, audit, behind, tmp_path, manifest_file):
    (tmp_path / "app").mkdir()
    manifest_file(m.configmap("a")).rename(tmp_path / "app/a.yaml")
    manifest_file({"schedule": frozen()}).rename(tmp_path / "app/fleet.yaml")
    error = convoy.run("apply", "app", "-f", tmp_path / "app", *behind, code=4).stderr
    assert "stocktaking" in error and WARNING in error
    assert audit.writes() == []
    assert "clock" not in convoy.run("apply", "app", "-f", tmp_path / "app").stderr


def test_the_controller_keeps_to_a_freeze_and_a_soak(
    stopped_controller, convoy, kube, lab, git_repo, behind
):
    stopped_controller.start(*behind)
    # The same server without the proxy stands for a cluster with yet another clock.
    admin = {"token": lab.control_plane.tokens["admin"]}
    direct = inline_kubeconfig(lab.control_plane.url, lab.pki.ca, admin)
    far = m.remote_cluster("far")
    far["metadata"]["labels"] = {"left": "out"}
    with closing(f.Shops(kube, git_repo)) as shops:
        shops.push("1")
        shops.join("canary", "shop")
        shops.open(
            m.secret("far-kubeconfig", kubeconfig=direct),
            far,
            m.git_release("app", kube.namespace, clusterRef={"name": "far"}, schedule=frozen()),
            f.template(),
            f.fleet(rollout=f.staged(f.stage("canary", soak="1h"))),
        )
        r.wait_held(kube, "WaitingForWindow", "stocktaking")
        assert hours_from_now(shops.wait_fleet("WaitingForStage", "to soak")["waitingUntil"]) == -1
    assert stopped_controller.output.count("the clock here") == 1

    convoy.run("release", "sync", "app", *behind, code=4)
    annotations = kube.get("release", "app")["metadata"]["annotations"]
    assert hours_from_now(annotations["convoy.kumodo.io/sync-requested-at"]) == -2
    calendar = json.loads(convoy.run("schedule", "calendar", "app", "-o", "json", *behind).stdout)
    assert hours_from_now(calendar["at"]) == -2


def test_a_node_cycle_keeps_to_a_freeze(cycling, cloud, behind):
    group = cloud.add_group("a", 1)
    cycling.node_group(group, schedule=frozen())
    cycling.start(*behind)
    cycling.request(group)
    assert "stocktaking" in cycling.wait_gate("WaitingForWindow")["message"]
    assert cloud.calls == []


def test_fleetlock_keeps_to_a_freeze(locks, behind):
    locks.configure(method="None", schedule=frozen())
    assert "stocktaking" in locks.serve(*behind).lock("a").value
