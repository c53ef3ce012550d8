"""Cycles that succeed, and requests that must not begin."""

import pytest
import yaml

from lab.lowest import Lowest, is_ready, serves
from lab.wait import wait_for
from support import manifests as m
from support.cycling import API, GROUPS, REQUESTS, STATUSES, budget


def test_twenty_nodes_lose_neither_capacity_nor_their_budget(cycling, cloud, kube, lab):
    group = cloud.add_group("web", 20)
    old = set(cycling.nodes(group))
    app = m.deployment("web", replicas=20)
    app["spec"]["template"]["spec"] |= cloud.placement(group)
    cycling.create("deployments", app)
    cycling.create("pdb", budget("web", minAvailable=17))
    wait_for(lambda: kube.get("pdb", "web")["status"]["currentHealthy"] == 20, timeout=120)

    def takes_pods(node):
        ours = group.labels.items() <= node["metadata"]["labels"].items()
        return ours and is_ready(node) and not node["spec"].get("unschedulable")

    nodes = Lowest(lab.api, "/api/v1/nodes", takes_pods, 20)
    pods = Lowest(lab.api, kube.path("pods"), serves, 20)
    cycling.start("--cns-draining-retry-requeue", "1s")
    cycling.request(group, settings={"concurrency": 5})
    status = cycling.wait_phase("Successful")
    wait_for(lambda: (nodes.now, pods.now) == (20, 20))
    nodes.close()
    pods.close()

    assert nodes.lowest == 20
    assert 17 <= pods.lowest < 20
    assert (status["numNodesCycled"], status["activeChildren"]) == (20, 0)
    cycling.assert_replaced(group, old)
    outside, most = set(), 0
    for call in cloud.calls:
        outside |= set(call.ids) if call.action == "detach" else set()
        outside -= set(call.ids) if call.action == "terminate" else set()
        most = max(most, len(outside))
    assert most == 5


def test_a_cycle_through_aws_with_its_events_and_metrics(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    other = cloud.add_group("b", 1, labels=group.labels)
    old = set(cycling.nodes(group))
    name = cycling.node_group(group, nodeGroupsList=["b"])
    cycling.start(aws=True)
    cycling.request(group, settings={"concurrency": 0}, nodeGroupsList=["b"])
    status = cycling.wait_phase("Successful")

    assert {node["nodeGroupName"] for node in status["nodesToTerminate"]} == {"a", "b"}
    assert kube.get(REQUESTS, "cycle")["spec"]["cycleSettings"]["concurrency"] == 2
    assert set(cycling.nodes(group)) == {each.name for each in cloud.machines()}
    assert len(old) == 2 and not old & set(cycling.nodes(group))
    assert [len(cloud.members(each)) for each in (group, other)] == [1, 1]
    phases = {"Pending", "Initialised", "ScalingUp", "CordoningNode", "DrainingPods", "Successful"}
    wait_for(lambda: phases <= {event["reason"] for event in kube.items("events")})
    wait_for(lambda: "cyclops_cycle_node_status 0\n" in cycling.metrics())
    lines = cycling.metrics().splitlines()
    assert "cyclops_cycle_node_requests 1" in lines
    by_phase = f'cyclops_cycle_node_requests_by_phase{{phase="Successful",nodegroup="{name}"}} 1'
    assert by_phase in lines
    assert 'cyclops_annotation_add_success_total{nodegroup="a"} 2' in lines
    assert 'cyclops_annotation_remove_success_total{nodegroup="a"} 2' in lines
    assert any('cyclops_node_group_info{nodegroup_name="a",nodegroups_list="b"' in x for x in lines)


def test_only_named_nodes_go_and_one_that_is_not_ready_is_not_skipped(cycling, cloud):
    group = cloud.add_group("a", 3)
    kept, healthy, broken = sorted(cycling.nodes(group))
    cloud.boot(cloud.machine(broken), "not-ready")
    cycling.start()
    names = [healthy, broken, "long-gone"]
    cycling.request(group, nodeNames=names, validationOptions={"skipMissingNamedNodes": True})
    status = cycling.wait_phase("Successful")
    assert [node["name"] for node in status["nodesToTerminate"]] == [broken, healthy]
    assert set(cycling.nodes(group)) & {kept, healthy, broken} == {kept}
    cycling.assert_tidy(group)


def test_an_invalid_request_fails_before_any_node_is_touched(cycling, cloud, audit):
    group = cloud.add_group("a", 1)
    cloud.add_group("b", 1)
    check = {"endpoint": "http://{{ .NodeIP }}:1/", "waitPeriod": "1m"}
    cases = {
        "no-selector": ({"selector": {}}, "selector cannot be empty"),
        "no.label": ({}, "DNS-1035"),
        "no-nodes": ({"selector": {"matchLabels": {"no": "such"}}}, "no nodes matched"),
        "no-such-node": ({"nodeNames": ["ghost"]}, "could not find node by name: ghost"),
        "no-such-group": ({"nodeGroupName": "ghost"}, "no group named ghost"),
        "wrong-group": ({"nodeGroupName": "b"}, "its machine is in none of the groups"),
        "bad-pattern": ({"healthChecks": [check | {"regexMatch": "("}]}, "regexMatch"),
        "unhealthy": ({"healthChecks": [check]}, "initial health check"),
        "bad-zone": (
            {"schedule": {"cron": "0 2 * * *", "duration": "1h", "timeZone": "No/Where"}},
            "No/Where",
        ),
    }
    audit.mark()
    cycling.start()
    for name, (spec, _) in cases.items():
        cycling.request(group, name, **spec)
    for name, (_, reason) in cases.items():
        assert reason in cycling.wait_phase("Failed", name=name)["message"]
    assert audit.writes(resource="nodes") == []
    assert set(cloud.actions()) <= {"describe", "existing"}


def test_two_requests_for_one_group_take_turns(cycling, cloud):
    group = cloud.add_group("a", 1)
    hold = cloud.hold("terminate")
    cycling.start()
    cycling.request(group, "first")
    hold.wait_hit()
    cycling.request(group, "second")
    assert "first" in cycling.wait_gate("WaitingForRequest", "second")["message"]
    hold.release()
    cycling.wait_phase("Successful", name="second")
    changes = [action for action in cloud.actions() if action not in ("describe", "existing")]
    assert changes == ["detach", "terminate"] * 2
    cycling.assert_tidy(group)


def test_success_deletes_older_failures_and_expires(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    cycling.start(env={"CYCLOPS_DELETE_CNR": "true", "CYCLOPS_DELETE_CNR_EXPIRY": "2s"})
    cycling.request(group, "failed", nodeNames=["ghost"])
    cycling.request(group, "elsewhere", nodeGroupName="b")
    cycling.wait_phase("Failed", name="failed")
    cycling.request(group)
    wait_for(lambda: kube.names(REQUESTS) == ["elsewhere"], timeout=60)
    assert cloud.actions().count("terminate") == 1


def test_a_cycle_node_status_made_by_hand_ends_its_node(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    (node,) = cycling.nodes(group)
    cycling.pin_pod(group, node)
    cycling.start()
    spec = {"nodeName": node, "cycleSettings": {"method": "Drain"}}
    cycling.create(STATUSES, m.manifest(API, "CycleNodeStatus", "stopped", spec=spec))
    cycling.wait_gate("BlockedByBudget", "stopped", STATUSES)
    assert kube.get("nodes", node)["spec"]["unschedulable"]
    kube.delete(STATUSES, "stopped")
    kube.wait_gone(STATUSES, "stopped")
    cycling.assert_tidy(group)

    kube.delete("pdb", "pinned")
    cycling.create(STATUSES, m.manifest(API, "CycleNodeStatus", "done", spec=spec))
    wait_for(lambda: kube.get(STATUSES, "done")["status"]["phase"] == "Successful")
    assert not kube.exists("nodes", node)
    assert not cloud.machine(node).alive


@pytest.mark.private_lab
@pytest.mark.long
def test_the_examples_of_cyclops_run_unchanged(cycling, cloud, kube, shared_data):
    """Those with checks name ports and hosts that are not the lab's, so they are only applied."""
    system = kube.within("kube-system")
    files = sorted((shared_data / "cycling").glob("*.yaml"))
    for file in files:
        system.kubectl("apply", "--dry-run=server", "-f", file)
    labels = {"role": "node", "customer": "shared"}
    cycling.kube = system
    cycling.start()
    groups = [cloud.add_group("nodes.my-nodegroup.my-site", 2, labels=labels)]
    for number in (1, 2, 4):
        before = {machine.name for machine in cloud.machines()}
        file = shared_data / "cycling" / f"cnr{number}.yaml"
        system.kubectl("apply", "-f", file)
        cycling.wait_phase("Successful", name=yaml.safe_load(file.read_text())["metadata"]["name"])
        cycling.assert_replaced(groups[0], before)
        system.kubectl("delete", "-f", file)
    system.kubectl("apply", "-f", shared_data / "cycling" / "nodegroup-system.yaml")
    assert system.exists(GROUPS, "system")
