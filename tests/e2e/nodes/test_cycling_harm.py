"""A cycle never goes on while it is doing harm, and never reports success after it."""

import time
from contextlib import closing

import pytest

from lab.cloud_machines import FIRST_IMAGE, Image
from lab.lowest import Lowest, serves
from lab.serving import serve_http
from lab.wait import wait_for
from support import manifests as m
from support.cycling import GROUPS, REQUESTS, STATUSES, budget

SHORT = {"workloadTimeout": "2s"}


def launch(cycling, group, **traits):
    """The group's new machines get such an image."""
    cycling.add_image("ami-2", **traits)
    group.template.add_version("ami-2")


def changes(cloud):
    return [each for each in cloud.actions() if each in ("detach", "attach", "shrink", "terminate")]


def wait_newer_than(found):
    created = found["metadata"]["creationTimestamp"]
    wait_for(lambda: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()) > created)


def test_nothing_is_evicted_while_the_replacement_is_gone(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    (old,) = cycling.nodes(group)
    cycling.pin_pod(group, old)
    cycling.start()
    cycling.request(group)
    cycling.wait_gate("BlockedByBudget")
    group.boot = "not-ready"
    cloud.terminate(cloud.members(group)[0])
    gate = cycling.wait_gate("WaitingForReplacement", f"cycle-{old}", STATUSES)
    assert "0 of its 1 units" in gate["message"]
    kube.delete("pdb", "pinned")
    asked = len(cloud.calls)
    wait_for(lambda: len(cloud.calls) > asked + 5)
    assert kube.exists("pods", "pinned") and cloud.machine(old).alive
    cloud.boot(cloud.members(group)[0])
    cycling.wait_phase("Successful")


def test_an_empty_node_is_not_ended_while_the_replacement_is_gone(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    (old,) = cycling.nodes(group)
    disk = [{"name": "disk", "devicePath": ""}]
    kube.patch("nodes", old, {"status": {"volumesAttached": disk}}, "status")
    cycling.start()
    cycling.request(group)
    cycling.wait_gate("WaitingForVolumes", f"cycle-{old}", STATUSES)
    # Its Node has yet to show it.
    cloud.members(group)[0].state = "Terminating"
    kube.patch("nodes", old, {"status": {"volumesAttached": None}}, "status")
    cycling.wait_gate("WaitingForReplacement", f"cycle-{old}", STATUSES)
    assert cloud.machine(old).alive


@pytest.mark.parametrize("fault", ["label", "crash", "crash under a budget"])
def test_an_app_that_does_not_recover_stops_the_cycle(cycling, cloud, kube, lab, fault):
    cloud.images[FIRST_IMAGE] = Image(labels={"disk": "ssd"})
    group = cloud.add_group("a", 1 if "budget" in fault else 3)
    old = set(cycling.nodes(group))
    # One Pod fills a node's port, so an evicted one cannot move to another old node.
    spec = cloud.placement(group)
    spec["nodeSelector"]["disk"] = "ssd"
    app = m.deployment("web", replicas=3, template=m.pod_template("web", "1", **spec))
    if "budget" in fault:
        cycling.create("pdb", budget("web", maxUnavailable=1))
    else:
        app["spec"]["template"]["spec"]["containers"][0]["ports"] = [
            {"containerPort": 1, "hostPort": 1}
        ]
    cycling.create("deployments", app)
    cycling.wait_app(3)
    launch(
        cycling,
        group,
        **({} if fault == "label" else {"labels": {"disk": "ssd"}, "crashes": ("",)}),
    )
    with closing(Lowest(lab.api, kube.path("pods"), serves, 3)) as pods:
        cycling.start("--unhealthy-pod-termination-after", "1s")
        cycling.request(group, settings=SHORT)
        message = cycling.wait_phase("Failed")["message"]
        cycling.wait_app(3)
    assert f"Deployment {kube.namespace}/web has 2 of the 3 ready Pods" in message
    assert pods.lowest == 2
    assert changes(cloud) == ["detach", "attach", "shrink", "terminate"]
    cycling.assert_restored(group, old)


def test_a_pod_that_fails_while_the_next_batch_boots_stops_that_batch(cycling, cloud, kube):
    group = cloud.add_group("a", 2)
    cycling.run_app(group, 2)
    second = cloud.hold("detach", skip=1)
    cycling.start()
    cycling.request(group, settings=SHORT)
    second.wait_hit()
    (last,) = (entry["name"] for entry in cycling.status()["currentNodes"])
    moved = next(pod for pod in kube.items("pods") if pod["spec"]["nodeName"] != last)
    crash = {"metadata": {"annotations": {"convoy.lab/outcome": "crash"}}}
    kube.patch("pods", moved["metadata"]["name"], crash)
    cycling.wait_app(1)
    second.release()
    assert "not recovered in 2s" in cycling.wait_phase("Failed")["message"]
    assert cloud.machine(last).group is group and group.desired == 2


def test_an_app_that_is_scaled_down_meanwhile_is_not_waited_for(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    cycling.run_app(group, 1)
    launch(cycling, group, crashes=("",))
    cycling.start()
    cycling.request(group)
    cycling.wait_gate("WaitingForWorkloads")
    kube.patch("deployments", "web", {"spec": {"replicas": 0}})
    cycling.wait_phase("Successful")


@pytest.mark.parametrize("passes", [True, False])
def test_a_new_node_takes_no_pods_until_it_passes_its_checks(cycling, cloud, kube, passes):
    group = cloud.add_group("a", 1)
    old = set(cycling.nodes(group))
    group.address = "127.0.0.2"
    healthy = {"/127.0.0.1"}
    with closing(
        serve_http(lambda x: x.reply(200 if x.path in healthy else 503, b"", {}))
    ) as server:
        url = f"http://127.0.0.1:{server.port}/{{{{ .NodeIP }}}}"
        cycling.start()
        cycling.request(group, healthChecks=[{"endpoint": url, "waitPeriod": "1h"}])
        cycling.wait_gate("WaitingForChecks")
        assert kube.get("nodes", cloud.members(group)[0].name)["spec"]["unschedulable"]
        if passes:
            healthy.add("/127.0.0.2")
            cycling.wait_phase("Successful")
            cycling.assert_replaced(group, old)
            return
        checks = [{"endpoint": url, "waitPeriod": "0s"}]
        kube.patch(REQUESTS, "cycle", {"spec": {"healthChecks": checks}})
        assert "health check" in cycling.wait_phase("Failed")["message"]
    cycling.assert_restored(group, old)


@pytest.mark.parametrize(("kubelet", "words"), [("v1.99.0", "newer than"), ("v1.20.0", "behind")])
def test_a_kubelet_outside_the_skew_policy_is_refused(cycling, cloud, kubelet, words):
    group = cloud.add_group("a", 1)
    old = set(cycling.nodes(group))
    launch(cycling, group, kubelet=kubelet)
    cycling.start()
    cycling.request(group)
    assert words in cycling.wait_phase("Failed")["message"]
    cycling.assert_restored(group, old)


@pytest.mark.parametrize(
    "mark",
    [
        {"karpenter.sh/do-not-disrupt": "true"},
        {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"},
    ],
    ids=["karpenter", "autoscaler"],
)
def test_a_pod_that_other_tools_would_not_disrupt_is_waited_for(cycling, cloud, kube, mark):
    group = cloud.add_group("a", 2)
    held, free = sorted(cycling.nodes(group))
    cycling.create("pods", m.annotated(m.pod("job", nodeName=held), mark))
    wait_for(lambda: serves(kube.get("pods", "job")))
    cycling.start()
    cycling.request(group)
    assert next(iter(mark)) in cycling.wait_gate("WaitingForPods")["message"]
    assert not cloud.machine(free).alive and kube.exists("pods", "job")
    kube.delete("pods", "job")
    cycling.wait_phase("Successful")


def test_a_node_group_holds_a_request_that_it_only_overlaps(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    name = cycling.node_group(group, nodeGroupsList=["b"], paused=True)
    cycling.start()
    cycling.request(group)
    cycling.wait_gate("Paused")
    freeze = {"from": "2020-01-01T00:00:00Z", "to": "2120-01-01T00:00:00Z"}
    kube.patch(GROUPS, name, {"spec": {"paused": False, "schedule": {"freezes": [freeze]}}})
    cycling.wait_gate("WaitingForWindow")
    assert cloud.calls == []


def test_a_replacement_that_an_autoscaler_takes_is_missed_at_once(cycling, cloud):
    group = cloud.add_group("a", 2)
    old = set(cycling.nodes(group))
    group.boot = "pending"
    cycling.start()
    cycling.request(group)
    cycling.wait_gate("WaitingForReplacement")
    group.desired -= 1
    cloud.terminate(cloud.members(group)[-1])
    assert "an autoscaler may have lowered" in cycling.wait_phase("Failed")["message"]
    cycling.assert_restored(group, old)


def test_a_member_that_is_not_ready_is_waited_out_before_the_detach(cycling, cloud):
    group = cloud.add_group("a", 2)
    named, other = cloud.members(group)
    cloud.boot(other, "not-ready")
    cycling.start()
    cycling.request(group, nodeNames=[named.name])
    assert f"{other.name} is not Ready" in cycling.wait_gate("WaitingForReplacement")["message"]
    assert changes(cloud) == []
    cloud.boot(other)
    cycling.wait_phase("Successful")


def test_a_queued_request_leaves_the_nodes_that_the_first_one_made(cycling, cloud):
    group = cloud.add_group("a", 2)
    hold = cloud.hold("detach")
    cycling.start()
    cycling.request(group, "first")
    hold.wait_hit()
    wait_newer_than(cycling.request(group, "second"))
    hold.release()
    assert cycling.wait_phase("Successful", name="second").get("nodesToTerminate", []) == []
    assert changes(cloud) == ["detach", "terminate"] * 2


def test_a_replacement_that_has_yet_to_start_is_removed_when_it_has(cycling, cloud, kube):
    group = cloud.add_group("a", 1)
    old = set(cycling.nodes(group))
    group.boot = "pending"
    cycling.start("--cnr-scale-up-limit", "1ms", "--cnr-node-equilibrium-wait-limit", "1ms")
    cycling.request(group)
    cycling.wait_phase("Failed")
    wait_for(lambda: "is 1 too large" in cycling.status()["gate"]["message"])
    cloud.boot(cloud.members(group)[-1])
    wait_for(lambda: "finalizers" not in kube.get(REQUESTS, "cycle")["metadata"])
    cycling.assert_restored(group, old)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"suspended": ("Launch",)}, "process Launch is suspended"),
        ({"suspended": ("AZRebalance", "AddToLoadBalancer")}, "AddToLoadBalancer is suspended"),
        ({"tags": {"eks:nodegroup-name": "a"}}, "aws eks update-nodegroup-version"),
        ({"labels": {"eks.amazonaws.com/nodegroup": "a"}}, "aws eks update-nodegroup-version"),
        ({"labels": {"karpenter.sh/nodepool": "a"}}, "NodeClass"),
    ],
    ids=["launch", "balancer", "eks tag", "eks label", "karpenter"],
)
def test_a_group_that_must_be_left_alone_stops_the_request_first(
    cycling, cloud, audit, settings, words
):
    group = cloud.add_group("a", 1, **settings)
    audit.mark()
    cycling.start(aws=True)
    cycling.request(group)
    assert words in cycling.wait_phase("Failed")["message"]
    assert changes(cloud) == audit.writes(resource="nodes") == []


def test_a_member_on_standby_is_passed_over(cycling, cloud):
    group = cloud.add_group("a", 2)
    resting, working = cloud.members(group)
    resting.state, group.desired = "Standby", 1
    cycling.start(aws=True)
    cycling.request(group)
    cycling.wait_phase("Successful")
    assert resting.group is group and not working.alive
    cycling.assert_tidy(group)


def test_a_detach_of_several_is_not_failed_by_its_own_repeat(cycling, cloud):
    group = cloud.add_group("a", 2)
    old = set(cycling.nodes(group))
    cloud.lose("detach")
    cycling.start(aws=True)
    cycling.request(group, settings={"concurrency": 2})
    cycling.wait_phase("Successful")
    assert cloud.actions().count("detach") == 2
    cycling.assert_replaced(group, old)
