"""Cycles that go wrong: each ends with no machine leaked and no node cordoned by convoy."""

import time
from contextlib import closing

import pytest

from lab.serving import serve_http
from lab.wait import wait_for
from support import manifests as m
from support.cycling import API, GROUPS, NODE_FINALIZER, REQUESTS, SCALE_DOWN_DISABLED, STATUSES

MANAGED = "cyclops.atlassian.com/annotation-managed"


def annotations(kube, node):
    return kube.get("nodes", node)["metadata"].get("annotations", {})


def start_blocked(cycling, group, *flags):
    """A cycle of all nodes at once, in which a budget holds each drain."""
    old = sorted(cycling.nodes(group))
    for node in old:
        cycling.pin_pod(group, node, f"on-{node}")
    cycling.start(*flags)
    cycling.request(group, settings={"concurrency": len(old)})
    for node in old:
        cycling.wait_gate("BlockedByBudget", f"cycle-{node}", STATUSES)
    return old


def test_a_drain_that_times_out_gives_its_node_back(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    (node,) = cycling.nodes(group)
    cycling.pin_pod(group, node)
    cycling.start()
    cycling.request(group, settings={"cyclingTimeout": "2s"})
    message = cycling.wait_phase("Failed")["message"]
    assert node in message and "timed out" in message and "pinned" in message
    assert cloud.machine(node).group is group and kube.exists("pods", "pinned")
    cycling.assert_tidy(group)


def test_one_failure_stops_all_drains_and_no_trouble_stops_the_healing(cycling, cloud, kube):
    group = cloud.add_group("a", 4)
    by_hand = sorted(cycling.nodes(group))[-1]
    kube.patch("nodes", by_hand, {"spec": {"unschedulable": True}})
    vanishing, stopped, *rest = start_blocked(cycling, group)
    asked = cloud.hold("describe")
    kube.delete(STATUSES, f"cycle-{stopped}")
    asked.wait_hit()
    assert all(each["status"]["phase"] == "Failed" for each in kube.items(STATUSES))
    kube.patch("nodes", vanishing, {"metadata": {"finalizers": None}})
    kube.delete("nodes", vanishing)
    refusals = cloud.fail("attach", final=True, times=2)
    asked.release()

    assert stopped in cycling.wait_phase("Failed")["message"]
    assert refusals.hits == 2
    assert not cloud.machine(vanishing).alive
    assert all(cloud.machine(node).group is group for node in (stopped, *rest))
    cycling.assert_tidy(group, cordoned_by_others=(by_hand,))


def test_a_machine_that_cannot_go_back_is_reported_and_not_forgotten(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    (node,) = start_blocked(cycling, group, "--cnr-node-equilibrium-wait-limit", "2s")
    refusal = cloud.fail("attach", final=True, times=None)
    kube.delete(STATUSES, f"cycle-{node}")
    assert f"not healed yet ({node})" in cycling.wait_phase("Failed")["message"]
    assert not kube.get("nodes", node)["spec"].get("unschedulable")
    refusal.release()
    wait_for(lambda: "finalizers" not in kube.get(REQUESTS, "cycle")["metadata"])
    assert cycling.status()["phase"] == "Failed"
    cycling.assert_tidy(group)


@pytest.mark.parametrize("policy", ["Background", pytest.param("Orphan", marks=pytest.mark.long)])
def test_deleting_a_request_heals(cycling, cloud, kube, policy):
    group = cloud.add_group("a", 1)
    (node,) = start_blocked(cycling, group)
    kube.lab.api.request("DELETE", kube.path(REQUESTS, "cycle"), {"propagationPolicy": policy})
    wait_for(lambda: not kube.exists(REQUESTS, "cycle"), timeout=120)
    assert cloud.machine(node).group is group
    cycling.assert_tidy(group)


def test_each_old_node_needs_its_own_ready_replacement(cycling, cloud, kube, audit):
    group = cloud.add_group("a", 2)
    old = set(cycling.nodes(group))
    group.boot = "not-ready"
    cycling.start()
    cycling.request(group, settings={"concurrency": 2})
    new = wait_for(lambda: len(found := set(cycling.nodes(group)) - old) == 2 and sorted(found))
    # Protected at first sight, before they are Ready.
    wait_for(lambda: all(SCALE_DOWN_DISABLED in annotations(kube, node) for node in new))
    cloud.boot(cloud.machine(new[0]))
    wait_for(lambda: cycling.status()["gate"]["message"] == "1 of 2 new nodes are Ready")
    assert not any(node["spec"].get("unschedulable") for node in cycling.nodes(group).values())
    cloud.boot(cloud.machine(new[1]))
    cycling.wait_phase("Successful")
    cycling.assert_replaced(group, old)
    assert len(audit.writes(resource="nodes", name=new[0], code=200)) == 2


@pytest.mark.parametrize("boot", ["dead", "not-ready"])
def test_a_full_group_trades_a_useless_replacement_for_the_old_node(cycling, cloud, boot):
    group = cloud.add_group("a", 1, max_size=1)
    (node,) = cycling.nodes(group)
    group.boot = boot
    cycling.start("--cnr-scale-up-limit", "1s")
    cycling.request(group)
    assert "failed to come up in time" in cycling.wait_phase("Failed")["message"]
    assert [machine.name for machine in cloud.machines()] == [node]
    assert group.desired == 1
    cycling.assert_tidy(group)


def test_a_node_shut_out_of_a_full_group_is_taken_by_the_next_request(cycling, cloud, kube):
    group = cloud.add_group("a", 1, min_size=1, max_size=1)
    (node,) = start_blocked(cycling, group)
    kube.delete(STATUSES, f"cycle-{node}")
    assert cycling.wait_phase("Failed")["gate"]["reason"] == "GroupFull"
    assert not kube.get("nodes", node)["spec"].get("unschedulable")
    kube.delete("pdb", f"on-{node}")
    cycling.request(group, "again", nodeNames=[node])
    cycling.wait_phase("Successful", name="again")
    kube.wait_gone(REQUESTS, "cycle")
    assert cloud.actions().count("detach") == 1
    cycling.assert_replaced(group, {node})


def test_a_group_of_fixed_size_loses_its_old_node_once_that_is_empty(cycling, cloud, kube):
    group = cloud.add_group("a", 1, min_size=1, max_size=1)
    (node,) = start_blocked(cycling, group)
    kube.delete(STATUSES, f"cycle-{node}")
    assert cycling.wait_phase("Failed")["gate"]["reason"] == "GroupFull"
    (new,) = cloud.members(group)
    cloud.boot(new, "not-ready")
    kube.delete("pods", f"on-{node}")
    kube.wait_gone("pods", f"on-{node}")
    rounds = cloud.actions().count("attach")
    wait_for(lambda: cloud.actions().count("attach") > rounds + 1)
    assert kube.exists("nodes", node)
    cloud.boot(new)
    wait_for(lambda: "finalizers" not in kube.get(REQUESTS, "cycle")["metadata"])
    assert cycling.status()["phase"] == "Failed"
    cycling.assert_replaced(group, {node})


def test_a_group_of_fixed_size_trades_once_its_minimum_is_lowered(cycling, cloud, kube):
    group = cloud.add_group("a", 1, min_size=1, max_size=1)
    (node,) = cycling.nodes(group)
    group.boot = "dead"
    cycling.start("--cnr-scale-up-limit", "1ms")
    cycling.request(group)
    cycling.wait_phase("Failed")
    # The request can fail before the new machine is in service, and only then is there a trade.
    wait_for(lambda: "lower its minimum" in cycling.status()["gate"]["message"])
    assert cloud.members(group)[0].provider_id in cycling.status()["gate"]["message"]
    assert "shrink" not in cloud.actions()
    wait_for(lambda: "FixedSize" in {event["reason"] for event in kube.items("events")})
    group.min_size = 0
    wait_for(lambda: "finalizers" not in kube.get(REQUESTS, "cycle")["metadata"])
    assert [machine.name for machine in cloud.machines()] == [node]
    cycling.assert_tidy(group)


def test_a_node_shut_out_is_kept_while_its_replacement_fails_the_checks(cycling, cloud, kube):
    group = cloud.add_group("a", 1, min_size=1, max_size=1)
    (node,) = cycling.nodes(group)
    group.address = "127.0.0.2"

    def answer(exchange):
        exchange.reply(200 if exchange.path == "/127.0.0.1" else 503, b"", {})

    with closing(serve_http(answer)) as server:
        url = f"http://127.0.0.1:{server.port}/{{{{ .NodeIP }}}}"
        checks = [{"endpoint": url, "waitPeriod": "0s"}]
        cycling.start()
        cycling.request(group, healthChecks=checks)
        assert cycling.wait_phase("Failed")["gate"]["reason"] == "GroupFull"
        cycling.request(group, "again", nodeNames=[node], healthChecks=checks)
        message = cycling.wait_phase("Failed", name="again")["message"]
    assert f"initial health check: node {cloud.members(group)[0].name}" in message
    assert cloud.machine(node).alive and not kube.get("nodes", node)["spec"].get("unschedulable")


def test_a_batch_that_cyclops_began_waits_for_its_own_replacement(cycling, cloud, kube):
    group = cloud.add_group("a", 2)
    old, earlier_replacement = sorted(cycling.nodes(group))
    machine = cloud.machine(old)
    marks = {
        "finalizers": [NODE_FINALIZER],
        "annotations": {"cyclops.atlassian.com/nodegroup": "a"},
    }
    kube.patch("nodes", old, {"metadata": marks})
    # Detached, and the group has yet to launch another.
    machine.group = None
    entry = {"name": old, "providerId": machine.provider_id, "nodeGroupName": "a"}
    started = int(time.time()) + 1
    status = {
        "phase": "ScalingUp",
        "message": "",
        "nodesToTerminate": [entry],
        "currentNodes": [entry],
        "scaleUpStarted": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(started)),
    }
    spec = {
        "nodeGroupName": "a",
        "selector": {"matchLabels": group.labels},
        "cycleSettings": {"method": "Drain", "concurrency": 1},
    }
    cycling.create(REQUESTS, m.manifest(API, "CycleNodeRequest", "cycle", spec=spec, status=status))
    cycling.start()
    assert cycling.wait_gate("WaitingForReplacement")["message"] == "0 of 1 new node is Ready"
    cloud.resize(group, 2)
    assert cycling.wait_phase("Successful")["numNodesCycled"] == 1
    assert not machine.alive and cloud.machine(earlier_replacement).alive
    assert "detach" not in cloud.actions()
    cycling.assert_tidy(group)


def test_the_machine_of_a_node_deleted_by_others_is_still_terminated(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    (node,) = cycling.nodes(group)
    detached = cloud.hold("detach", after=True)
    cycling.start()
    cycling.request(group)
    detached.wait_hit()
    assert kube.get("nodes", node)["metadata"]["finalizers"] == [NODE_FINALIZER]
    kube.patch("nodes", node, {"metadata": {"finalizers": None}})
    kube.delete("nodes", node)
    detached.release()
    cycling.wait_phase("Successful")
    assert not cloud.machine(node).alive
    cycling.assert_replaced(group, {node})


def test_a_drain_ends_when_its_machine_does(cycling, cloud):
    group = cloud.add_group("a", 1)
    (node,) = start_blocked(cycling, group)
    cloud.terminate(cloud.machine(node))
    cycling.wait_phase("Successful")
    cycling.assert_replaced(group, {node})


def test_what_cyclops_left_behind_is_mended_first(cycling, cloud, kube):
    group = cloud.add_group("a", 3)
    detached, ended, back_in = sorted(cycling.nodes(group))
    marks = {
        "finalizers": [NODE_FINALIZER],
        "annotations": {"cyclops.atlassian.com/nodegroup": "a"},
    }
    kube.patch("nodes", back_in, {"metadata": marks})
    for node in (detached, ended):
        kube.patch("nodes", node, {"metadata": marks})
        cloud.detach(cloud.machine(node))
    cloud.terminate(cloud.machine(ended))
    cycling.start()
    cycling.request(group, nodeNames=["none"], validationOptions={"skipMissingNamedNodes": True})
    cycling.wait_phase("Successful")
    assert cloud.machine(detached).group is group and not kube.exists("nodes", ended)
    cycling.assert_tidy(group)


def test_the_sweeper_lifts_only_protection_that_nobody_needs(cycling, cloud, kube):
    idle, busy = cloud.add_group("idle", 2), cloud.add_group("busy", 1)
    leaked, by_hand = sorted(cycling.nodes(idle))
    (needed,) = cycling.nodes(busy)
    ours = {SCALE_DOWN_DISABLED: "true", MANAGED: "true"}
    for node, marks in ((leaked, ours), (needed, ours), (by_hand, {SCALE_DOWN_DISABLED: "true"})):
        kube.patch("nodes", node, {"metadata": {"annotations": marks}})
    cycling.request(busy, paused=True)
    cycling.node_group(idle)
    cycling.node_group(busy)
    cycling.start()
    wait_for(lambda: 'reconciles_total{result="active_cnr_skipped"}' in cycling.metrics())
    wait_for(lambda: "cyclops_node_cleanup_annotations_removed_total 1\n" in cycling.metrics())
    assert not ours.keys() & annotations(kube, leaked).keys()
    assert ours.items() <= annotations(kube, needed).items()
    kube.delete(REQUESTS, "cycle")
    wait_for(lambda: MANAGED not in annotations(kube, needed))
    assert SCALE_DOWN_DISABLED in annotations(kube, by_hand)


def test_a_node_group_can_refuse_protection(cycling, cloud, kube, audit):
    group = cloud.add_group("a", 1)
    refusal = {"cyclops.atlassian.com/disable-annotation-management": "true"}
    kube.patch(GROUPS, cycling.node_group(group), {"metadata": {"annotations": refusal}})
    cycling.start()
    cycling.request(group)
    cycling.wait_phase("Successful")
    (new,) = cycling.nodes(group)
    assert audit.writes(resource="nodes", name=new) == []
