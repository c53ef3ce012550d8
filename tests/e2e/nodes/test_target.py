"""NodeGroups with a target, at each provider."""

from contextlib import closing

import pytest

from lab.cloud_machines import FIRST_IMAGE
from lab.cluster_api import PROGRAM
from lab.lowest import Lowest, serves
from lab.peers import peers_folder
from lab.wait import wait_for
from support.cycling import GROUPS, PATIENCE, REQUESTS

SHORT = {"workloadTimeout": "2s"}
CLOSED = {"cron": "0 0 29 2 *", "duration": "1s"}
CHANGES = {"detach", "attach", "shrink", "terminate", "newVersion", "setImage", "reimage"}


def wait_reason(cycling, name, reason, words=""):
    def reached():
        cycling.process.require_running()
        group = cycling.kube.get(GROUPS, name)
        ready = group["status"]["conditions"][0]
        assert ready["observedGeneration"] == group["metadata"]["generation"]
        assert ready["reason"] == reason and words in ready["message"], ready
        return group["status"] | {"message": ready["message"]}

    return wait_for(reached, f"{name} to be {reason}", PATIENCE / 2)


def aim(cycling, name, target):
    cycling.kube.patch(GROUPS, name, {"spec": {"target": target}})


def wait_back(cycling, name):
    wait_reason(cycling, name, "CycleFailed")
    wait_for(lambda: "upgrade" not in cycling.kube.get(GROUPS, name)["status"], timeout=PATIENCE)
    return wait_reason(cycling, name, "CycleFailed")


def reach_a_target(cycling, convoy):
    group = cycling.add_group("a", 2)
    old = set(cycling.nodes(group))
    cycling.run_app(group, 2)
    name = cycling.node_group(group, target={"image": FIRST_IMAGE})
    cycling.start()
    assert wait_reason(cycling, name, "TargetReached")["updatedNodes"] == 2

    cycling.kube.patch(
        GROUPS, name, {"spec": {"paused": True, "target": cycling.add_image("ami-2")}}
    )
    assert wait_reason(cycling, name, "Paused")["updatedNodes"] == 0
    provider = () if cycling.way == "aws" else (cycling.cluster_api or cycling.cloud).flags
    table = convoy.run("nodes", "status", name, *provider, env=cycling.cloud.aws_env).stdout
    assert table.splitlines()[1].split()[:5] == [name, "0", "2", "2", "Waiting"]
    freeze = {"from": "2020-01-01T00:00:00Z", "to": "2120-01-01T00:00:00Z"}
    cycling.kube.patch(GROUPS, name, {"spec": {"paused": False, "schedule": {"freezes": [freeze]}}})
    assert wait_reason(cycling, name, "WaitingForWindow")["waitingUntil"] == freeze["to"]
    assert "WaitingForWindow" in convoy.run("why", f"nodegroup/{name}", "-o", "json").stdout
    assert cycling.launched_image(group) == FIRST_IMAGE and cycling.kube.names(REQUESTS) == []

    cycling.kube.patch(GROUPS, name, {"spec": {"schedule": None}})
    status = wait_reason(cycling, name, "TargetReached")
    assert (status["nodes"], status["updatedNodes"], "upgrade" in status) == (2, 2, False)
    cycling.assert_replaced(group, old)
    assert cycling.images(group) == ["ami-2"] * 2 and cycling.launched_image(group) == "ami-2"
    return group, name


def test_a_target_is_set_once_the_gates_allow(way, cycling, convoy):
    reach_a_target(cycling, convoy)


def test_a_group_without_nodes_gets_its_target_in_its_window(cycling, kube):
    group = cycling.add_group("a", 0)
    name = cycling.node_group(group, target=cycling.add_image("ami-2"), schedule=CLOSED)
    cycling.start()
    wait_reason(cycling, name, "WaitingForWindow")
    assert cycling.launched_image(group) == FIRST_IMAGE
    kube.patch(GROUPS, name, {"spec": {"schedule": None}})
    wait_reason(cycling, name, "TargetReached")
    assert cycling.launched_image(group) == "ami-2" and group.desired == 0


def refuse_a_bad_image(cycling, group, name, size):
    """The app has a Pod on each node."""
    kube, good = cycling.kube, cycling.launched_image(group)
    kube.patch(GROUPS, name, {"spec": {"cycleSettings": SHORT}})
    with closing(Lowest(kube.lab.api, kube.path("pods"), serves, size)) as pods:
        aim(cycling, name, cycling.add_image("ami-bad", crashes=("",)))
        status = wait_back(cycling, name)
        cycling.wait_app(size)
    assert "not recovered in 2s" in status["message"]
    cycling.assert_tidy(group)
    assert cycling.images(group) == [good] * size and cycling.launched_image(group) == good
    return status, pods.lowest


def test_an_image_that_breaks_an_app_is_taken_back(way, cycling, kube):
    group = cycling.add_group("a", 1 if way == "in-place" else 2)
    size = group.desired
    cycling.run_app(group, size)
    name = cycling.node_group(group)
    cycling.start()
    status, lowest = refuse_a_bad_image(cycling, group, name, size)
    assert lowest == size - 1

    # Deleting the request is how to try again.
    cycling.add_image("ami-bad")
    kube.delete(REQUESTS, status["request"])
    wait_reason(cycling, name, "TargetReached")
    assert cycling.images(group) == ["ami-bad"] * size


def test_an_image_that_never_boots_is_taken_back(way, cycling):
    group = cycling.add_group("a", 1)
    name = cycling.node_group(group, target=cycling.add_image("ami-2", boot="dead"))
    cycling.start("--cnr-scale-up-limit", "3s")
    assert "in time" in wait_back(cycling, name)["message"]
    cycling.assert_tidy(group)
    assert cycling.images(group) == [cycling.launched_image(group)] == [FIRST_IMAGE]


def test_nodes_of_earlier_batches_go_back_too_and_past_the_query(cycling, cloud, kube):
    group = cycling.add_group("a", 3)
    third = cloud.hold("detach", skip=2)
    name = cycling.node_group(group, target=cycling.add_image("ami-2"))
    cycling.start()
    third.wait_hit()
    assert wait_reason(cycling, name, "Cycling", "replaced 2 of 3")["updatedNodes"] == 2
    query = {"prometheus": {"url": cloud.url, "query": "up"}}
    kube.patch(GROUPS, name, {"spec": {"schedule": CLOSED} | query})
    cycling.add_image("ami-2", kubelet="v1.99.0")
    third.release()
    assert "newer than the API server" in wait_back(cycling, name)["message"]
    assert cycling.images(group) == [FIRST_IMAGE] * 3
    cycling.assert_tidy(group)
    aim(cycling, name, {"image": FIRST_IMAGE})
    wait_reason(cycling, name, "TargetReached")


def test_a_failure_that_is_not_the_images_keeps_what_was_done(cycling, cloud):
    group = cycling.add_group("a", 2)
    cycling.pin_pod(group, cloud.members(group)[0].name)
    target = cycling.add_image("ami-2")
    name = cycling.node_group(group, {"cyclingTimeout": "1s"}, target=target)
    cycling.start()
    request = wait_reason(cycling, name, "CycleFailed", "timed out")["request"]
    cycling.wait_phase("Failed", name=request)
    assert cycling.images(group) == [FIRST_IMAGE, "ami-2"]

    aim(cycling, name, {"image": FIRST_IMAGE})
    wait_reason(cycling, name, "TargetReached")
    assert cycling.images(group) == [FIRST_IMAGE] * 2 == [group.image] * 2


def test_a_bad_target_is_refused_before_anything_is_touched(way, cycling, cloud, audit):
    group = cycling.add_group("a", 1)
    name = cycling.node_group(group, target={"image": "ami-none"})
    audit.mark()
    cycling.start()
    wait_reason(cycling, name, "Invalid", "ami-none")
    aim(cycling, name, cycling.add_image("ami-2") | {"kubernetesVersion": "v1.99.0"})
    wait_reason(cycling, name, "Invalid", "newer than the API server")
    assert cycling.launched_image(group) == FIRST_IMAGE
    assert not CHANGES & set(cloud.actions()) and audit.writes(resource="nodes") == []


def crash_on_the_first_node(cycling, size):
    group = cycling.add_group("a", size)
    cycling.run_app(group, size)
    name = cycling.node_group(group, target=cycling.add_image("ami-bad", crashes=("",)))
    cycling.start()
    request = wait_reason(cycling, name, "Cycling", "Pod")["request"]
    wait_for(lambda: cycling.status(request)["gate"]["reason"] == "WaitingForWorkloads")
    return group, name, request


def test_neither_a_typing_error_nor_a_deletion_leaves_an_unproven_image(cycling, kube):
    group, name, request = crash_on_the_first_node(cycling, 2)
    aim(cycling, name, {"image": "ami-typo"})
    wait_reason(cycling, name, "Invalid", "ami-typo")
    assert "deletionTimestamp" not in kube.get(REQUESTS, request)["metadata"]
    kube.delete(GROUPS, name)
    kube.wait_gone(GROUPS, name)
    assert cycling.launched_image(group) == FIRST_IMAGE


@pytest.mark.parametrize("way", ["in-place"], indirect=True)
def test_a_reimaged_node_is_not_proved_by_deleting_its_request(way, cycling, cloud, kube):
    group, name, request = crash_on_the_first_node(cycling, 1)
    back = cloud.hold("reimage")
    kube.delete(REQUESTS, request)
    back.wait_hit()
    wait_reason(cycling, name, "Cycling", "going back from ami-bad")
    assert cycling.launched_image(group) == FIRST_IMAGE


def test_a_machine_that_was_added_on_a_dead_image_goes_too(cycling, cloud, kube):
    group = cycling.add_group("a", 1)
    name = cycling.node_group(group, target=cycling.add_image("ami-2", boot="dead"))
    cycling.start("--cnr-scale-up-limit", "3s")
    wait_reason(cycling, name, "Cycling", "0 of 1 new")
    cloud.resize(group, 2)
    wait_back(cycling, name)
    wait_for(lambda: cycling.images(group) == [FIRST_IMAGE] * 2)
    wait_for(lambda: "finalizers" not in kube.get(GROUPS, name)["metadata"])


def test_a_wrong_selector_changes_nothing(cycling, cloud, kube):
    group, other = cycling.add_group("a", 1), cycling.add_group("b", 1)
    wrong = {"matchLabels": other.labels}
    name = cycling.node_group(group, target=cycling.add_image("ami-2"), nodeSelector=wrong)
    cycling.start()
    wait_reason(cycling, name, "WaitingForGroup", "no node that the selector matches")
    ((key, value),) = group.labels.items()
    both = [{"key": key, "operator": "In", "values": [value, other.labels[key]]}]
    kube.patch(
        GROUPS, name, {"spec": {"nodeSelector": {"matchLabels": None, "matchExpressions": both}}}
    )
    wait_reason(cycling, name, "WaitingForGroup", "is not in the group")
    assert not CHANGES & set(cloud.actions())


def test_what_aws_would_get_wrong_is_refused(cycling, cloud):
    cycling.use("aws")
    group = cycling.add_group("a", 1)
    name = cycling.node_group(group, target=cycling.add_image("ami-arm", architecture="arm64"))
    cycling.start()
    wait_reason(cycling, name, "Invalid", "is for arm64")
    other = cycling.add_group("b", 0, template=group.template)
    aim(cycling, name, cycling.add_image("ami-2"))
    wait_reason(cycling, name, "Invalid", "group b follows $Latest")
    group.override_image, other.version = FIRST_IMAGE, "1"
    wait_reason(cycling, name, "Invalid", "no override")
    assert not CHANGES & set(cloud.actions())


def test_a_machine_deployment_that_would_roll_by_itself_is_refused(cycling):
    cycling.use("cluster-api")
    group = cycling.add_group("a", 1, strategy="RollingUpdate")
    name = cycling.node_group(group, target=cycling.add_image("ami-2"))
    cycling.start()
    wait_reason(cycling, name, "Invalid", "OnDelete")


def test_a_node_with_another_kubelet_than_the_target_says_is_refused(cycling, kube):
    server = kube.lab.api.get("/version")
    this, last = (f"v1.{int(server['minor']) - back}" for back in (0, 1))
    group = cycling.add_group("a", 1)
    target = cycling.add_image("ami-2", kubelet=f"{last}.0") | {"kubernetesVersion": this}
    name = cycling.node_group(group, target=target)
    cycling.start()
    assert f"the target says {this}" in wait_back(cycling, name)["message"]
    aim(cycling, name, {"kubernetesVersion": last})
    wait_reason(cycling, name, "TargetReached")


def test_a_provider_that_ignores_the_target_is_not_cycled_for_ever(cycling, cloud):
    group = cycling.add_group("a", 1, stuck_at=1)
    name = cycling.node_group(group, target=cycling.add_image("ami-2"))
    cycling.start()
    wait_reason(cycling, name, "CycleFailed", "did not help")
    assert cloud.actions().count("detach") == 1


def test_a_lower_priority_reaches_its_target_first(cycling, kube):
    target = cycling.add_image("ami-2")
    first, second = cycling.add_group("a", 1), cycling.add_group("b", 1)
    held = cycling.node_group(first, target=target, priority=-1, paused=True)
    name = cycling.node_group(second, target=target)
    cycling.start()
    wait_reason(cycling, name, "WaitingForRequest", held)
    kube.patch(GROUPS, held, {"spec": {"paused": False}})
    wait_reason(cycling, name, "TargetReached")


@pytest.mark.long
@pytest.mark.private_lab
def test_cluster_apis_own_controller(cycling, convoy, cloud):
    if not (peers := peers_folder(PROGRAM)):
        pytest.skip(f"$CONVOY_PEERS has no {PROGRAM}")
    cycling.use("cluster-api", peers)
    group, name = reach_a_target(cycling, convoy)
    kept = set(cycling.nodes(group))
    _, lowest = refuse_a_bad_image(cycling, group, name, 2)
    assert lowest == 1 and set(cycling.nodes(group)) == kept
    # Cluster API has launched and ended no machine of its own accord.
    assert len(cloud.node_names()) == 2 + 2 + 1
