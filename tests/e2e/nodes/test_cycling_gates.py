"""What holds a cycle back: pauses, freezes, a query, budgets and the lock."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from lab.serving import serve_http
from lab.tools import ROOT
from lab.wait import wait_for
from support import manifests as m
from support.cycling import GROUPS, REQUESTS

LOCK = "cyclops-lock"


def stamp(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def test_pause_freeze_and_query_are_asked_before_each_batch(cycling, cloud, kube):
    samples, extra = [], {}

    def answer(exchange):
        data = {"resultType": "vector", "result": samples}
        exchange.reply(200, json.dumps({"status": "success", "data": data} | extra).encode(), {})

    prometheus = serve_http(answer)
    query = {"url": f"http://127.0.0.1:{prometheus.port}", "query": "up", "interval": "1s"}
    group = cloud.add_group("a", 2)
    old = set(cycling.nodes(group))
    name = cycling.node_group(group, paused=True, prometheus=query)
    first_batch = cloud.hold("detach")
    cycling.start()
    cycling.request(group)
    assert name in cycling.wait_gate("Paused")["message"]
    assert cloud.calls == []

    kube.patch(GROUPS, name, {"spec": {"paused": False}})
    first_batch.wait_hit()
    now = datetime.now(UTC)
    end = stamp(now + timedelta(days=1))
    freeze = {"from": stamp(now - timedelta(days=1)), "to": end, "reason": "stocktaking"}
    kube.patch(GROUPS, name, {"spec": {"schedule": {"freezes": [freeze]}}})
    first_batch.release()
    gate = cycling.wait_gate("WaitingForWindow")
    assert "stocktaking" in gate["message"] and gate["until"] == end
    assert cycling.status()["numNodesCycled"] == 1

    freeze["to"] = stamp(datetime.now(UTC) + timedelta(seconds=2))
    kube.patch(GROUPS, name, {"spec": {"schedule": {"freezes": [freeze]}}})
    assert "no data" in cycling.wait_gate("WaitingForQuery")["message"]
    kube.patch(REQUESTS, "cycle", {"spec": {"paused": True}})
    assert "CycleNodeRequest cycle" in cycling.wait_gate("Paused")["message"]
    assert cloud.actions().count("detach") == 1

    extra["warnings"] = ["store eu-1 is down"]
    samples.append({"value": [0, "1"]})
    kube.patch(REQUESTS, "cycle", {"spec": {"paused": False}})
    wait_for(lambda: "partial: store eu-1 is down" in cycling.status()["gate"]["message"])
    assert cloud.actions().count("detach") == 1

    extra.clear()
    assert "gate" not in cycling.wait_phase("Successful")
    cycling.assert_replaced(group, old)
    prometheus.close()


def test_a_node_that_cannot_drain_goes_last(cycling, cloud, kube):
    group = cloud.add_group("a", 2)
    held, free = sorted(cycling.nodes(group))
    cycling.pin_pod(group, held)
    cycling.start()
    cycling.request(group)
    message = cycling.wait_gate("BlockedByBudget")["message"]
    assert held in message and f"{kube.namespace}/pinned" in message
    assert not cloud.machine(free).alive
    kube.delete("pdb", "pinned")
    cycling.wait_phase("Successful")
    cycling.assert_replaced(group, {held, free})


def test_nothing_is_cycled_beside_a_live_cyclops_or_another_convoy(cycling, cloud, kube, convoy):
    group = cloud.add_group("a", 1)
    cycling.create("pods", m.pod("original"))
    owner = {"apiVersion": "v1", "kind": "Pod", "name": "original"}
    lock = m.manifest("v1", "ConfigMap", LOCK)
    lock["metadata"]["ownerReferences"] = [owner | {"uid": kube.uid("pods", "original")}]
    cycling.create("configmaps", lock)
    cycling.request(group)
    cycling.start().wait_output("Cyclops holds it, in Pod original")
    assert "status" not in kube.get(REQUESTS, "cycle")

    kube.delete("pods", "original")
    cycling.wait_phase("Successful")
    flags = ("nodes", "controller", "-n", kube.namespace, "--address", "0", *cloud.flags)
    second = convoy.start(*flags)
    second.wait_output("cyclops/")
    cycling.stop()
    second.wait_output("holding cyclops-lock")


@pytest.mark.long
def test_a_killed_holder_of_the_lock_is_replaced(cycling, cloud):
    group = cloud.add_group("a", 1)
    cycling.start().wait_output("holding cyclops-lock")
    cycling.kill()
    cycling.request(group)
    cycling.start(env={"POD_NAME": "successor"}).wait_output("holds it")
    cycling.wait_phase("Successful")


@pytest.mark.long
def test_a_holder_that_cannot_renew_the_lock_stops(cycling, cloud, fault_proxy):
    group = cloud.add_group("a", 1)
    process = cycling.start("--kubeconfig", fault_proxy.kubeconfig)
    process.wait_output("holding cyclops-lock")
    outage = fault_proxy.answer(LOCK, 500, times=None)
    process.wait_output("not cycling nodes")
    cycling.request(group)
    outage.wait_hit(outage.hits + 2)
    assert "status" not in cycling.kube.get(REQUESTS, "cycle")
    outage.release()
    cycling.wait_phase("Successful")
    cycling.stop()


def without_additions(crd):
    """As Cyclops's own, which prune what they do not know."""
    properties = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    properties["status"].pop("x-kubernetes-preserve-unknown-fields", None)
    properties["status"]["properties"].pop("gate")
    return crd


def cyclops_account(kube):
    """A kubeconfig with the rights that Cyclops's own manifests give."""

    def rule(group, resources, verbs, **more):
        return {
            "apiGroups": [group],
            "resources": resources.split(),
            "verbs": verbs.split(),
            **more,
        }

    local = [
        rule("", "configmaps", "get list watch update", resourceNames=[LOCK]),
        rule("", "configmaps", "create"),
    ]
    everywhere = [
        rule("", "pods nodes", "get list watch update patch delete"),
        rule("", "pods/eviction", "create"),
        rule("", "events", "create patch"),
        rule("apps", "daemonsets deployments controllerrevisions", "get list watch"),
        rule("atlassian.com", "*", "*"),
    ]
    kubeconfig = kube.account_kubeconfig("cyclops", local)
    kube.apply(
        m.manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "cyclops", rules=everywhere)
    )
    account = f"--serviceaccount={kube.namespace}:cyclops"
    kube.kubectl("create", "clusterrolebinding", "cyclops", "--clusterrole=cyclops", account)
    return kubeconfig


@pytest.mark.private_lab
@pytest.mark.long
def test_the_role_and_the_crds_of_cyclops_are_enough(cycling, cloud, kube):
    for kind in (REQUESTS, "cyclenodestatuses"):
        crd = yaml.safe_load((ROOT / "deploy" / "crds" / f"{kind}.yaml").read_text())
        kube.kubectl("replace", "-f", "-", stdin=json.dumps(without_additions(crd)))
    group = cloud.add_group("a", 2)
    held, free = sorted(cycling.nodes(group))
    cycling.pin_pod(group, held)
    flags = ("--kubeconfig", cyclops_account(kube), "--cns-draining-retry-requeue", "1s")
    cycling.start(*flags)
    cycling.request(group)
    cycling.process.wait_output("BlockedByBudget")
    assert "gate" not in cycling.status()
    cycling.kill()
    kube.delete("pdb", "pinned")
    cycling.start(*flags)
    cycling.wait_phase("Successful")
    cycling.assert_replaced(group, {held, free})
    cycling.stop()
    assert kube.get("configmaps", LOCK)["metadata"]["annotations"]["convoy.kumodo.io/holder"] == ""


def test_the_main_controller_pays_for_cycling_only_while_there_is_work(
    cycling, cloud, kube, audit, stopped_controller
):
    group = cloud.add_group("a", 1)
    old = set(cycling.nodes(group))
    audit.mark()
    stopped_controller.start("-n", kube.namespace, *cloud.flags, env=cloud.aws_env)
    wait_for(lambda: audit.requests(resource="cyclenodestatuses", verb="list"))
    assert audit.requests(resource="nodes", verb="watch") == audit.requests(name=LOCK) == []
    assert cloud.calls == []
    cycling.request(group)
    cycling.wait_phase("Successful")
    cycling.assert_replaced(group, old)
    assert audit.writes(resource="configmaps", namespace=kube.namespace)
    kube.wait_gone("configmaps", LOCK)
