"""Remote Clusters that are down, slow or being deleted."""

from contextlib import closing

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.fault_proxy import FaultProxy
from support.remote import deploy, release_on, wait_cluster

pytestmark = pytest.mark.usefixtures("controller")

ONE = {"app/one.yaml": m.configmap("one")}
LET_GO = {"spec": {"deletionPolicy": {"blockOnClusterUnreachable": False}}}
# How many Releases of one remote cluster are reconciled at once.
WIDTH = 8


def deployed_on_east(kube, east, git_repo, **policy):
    east.register("east", deletionPolicy=policy)
    deploy(kube, git_repo, ONE, release_on("east", kube))


def take_down(kube, east):
    east.down()
    wait_cluster(kube, "east", "Unreachable", east.proxy.url)


def configmaps(names, version):
    return {f"{name}/app.yaml": m.configmap(name, v=version) for name in names}


@pytest.mark.long
def test_a_dead_cluster_delays_no_other_and_catches_up(kube, members, git_repo):
    east, west = members
    east.register("east")
    west.register("west")
    names = ["east", "west"]
    deploy(kube, git_repo, configmaps(names, "1"), *(release_on(n, kube, n) for n in names))
    take_down(kube, east)
    r.wait_held(kube, "WaitingForCluster", f"Cluster {kube.namespace}/east", name="east")
    commit = git_repo.commit(configmaps(names, "2"))
    r.wait_ready(kube, "west", commit)
    assert east.kube.get("configmap", "east")["data"] == {"v": "1"}
    east.up()
    r.wait_ready(kube, "east", commit)
    r.wait_data(east.kube, "east", v="2")
    wait_cluster(kube, "east", "Connected")


@pytest.mark.long
def test_a_cluster_that_holds_every_write_delays_no_other(kube, members, git_repo, tmp_path):
    east, west = members
    slow = [f"slow-{number}" for number in range(3 * WIDTH)]
    with closing(FaultProxy(east.lab, tmp_path, kube.namespace)) as proxy:
        held = proxy.hold("^PATCH ", times=None)
        east.register("east", kubeconfig=east.kubeconfig(server=proxy.url))
        west.register("west")
        git_repo.commit(configmaps(slow, "1"))
        kube.apply(m.git_repository(git_repo.url), *(release_on("east", kube, n) for n in slow))
        held.wait_hit(WIDTH)
        deploy(kube, git_repo, configmaps(["app"], "1"), release_on("west", kube))
        assert held.hits == WIDTH

        # Those that leave the line must not take the others' turns with them.
        idle = [i["metadata"]["name"] for i in kube.items("release") if not has_finalizer(i)]
        for name in idle[:WIDTH]:
            kube.delete("release", name)
        held.release()
        for name in set(slow) - set(idle[:WIDTH]):
            r.wait_data(east.kube, name, v="1")


def has_finalizer(found):
    return bool(found["metadata"].get("finalizers"))


@pytest.mark.long
def test_a_new_address_frees_the_releases_of_a_black_holed_one(kube, members, git_repo):
    east, west = members
    east.register("east")
    west.register("west")
    stuck = [f"stuck-{number}" for number in range(WIDTH + 2)]
    releases = [release_on("west", kube), *(release_on("east", kube, name) for name in stuck)]
    deploy(kube, git_repo, configmaps(["app", *stuck], "1"), *releases)
    east.proxy.go_silent(new_too=True)
    r.wait_ready(kube, "app", git_repo.commit(configmaps(["app", *stuck], "2")))
    assert {east.kube.get("configmap", name)["data"]["v"] for name in stuck} == {"1"}

    kube.patch("cluster", "east", {"spec": {"agentless": {"server": east.lab.control_plane.url}}})
    for name in stuck:
        r.wait_data(east.kube, name, v="2")


def test_deleting_a_cluster_waits_for_its_releases(kube, members, git_repo):
    deployed_on_east(kube, members[0], git_repo)
    kube.delete("cluster", "east")
    wait_cluster(kube, "east", "Deleting", f"{kube.namespace}/app")
    r.wait_ready(kube, commit=git_repo.commit({"app/two.yaml": m.configmap("two")}))
    kube.delete("release", "app")
    kube.wait_gone("cluster", "east")
    assert members[0].kube.names("configmap") == ["kube-root-ca.crt"]


@pytest.mark.parametrize("workloads", ["prune", "keep"])
def test_cascade_deletes_the_releases(workloads, kube, members, git_repo):
    deployed_on_east(kube, members[0], git_repo, releases="cascade", workloads=workloads)
    kube.delete("cluster", "east")
    kube.wait_gone("cluster", "east")
    assert kube.names("release") == []
    assert members[0].kube.exists("configmap", "one") == (workloads == "keep")


@pytest.mark.parametrize("way_out", ["recovery", "abandon", "release_lets_go"])
def test_an_unreachable_cluster_blocks_deletion_until(way_out, kube, members, git_repo):
    east = members[0]
    deployed_on_east(kube, east, git_repo, releases="cascade")
    take_down(kube, east)
    kube.delete("cluster", "east")
    r.wait_held(kube, "WaitingForCluster", east.proxy.url, "blockOnClusterUnreachable")
    if way_out == "recovery":
        east.up()
    elif way_out == "abandon":
        kube.patch("cluster", "east", {"spec": {"deletionPolicy": {"onUnreachable": "abandon"}}})
    else:
        kube.patch("release", "app", LET_GO)
    kube.wait_gone("cluster", "east")
    assert kube.names("release") == []
    assert east.kube.exists("configmap", "one") == (way_out != "recovery")


def test_a_release_whose_cluster_is_gone_deletes_nothing_at_home(
    controller, kube, members, git_repo, audit
):
    deployed_on_east(kube, members[0], git_repo)
    controller.stop()
    kube.apply(m.configmap("one"))
    kube.patch("cluster", "east", {"metadata": {"finalizers": None}})
    kube.delete("cluster", "east")
    kube.delete("release", "app")
    controller.start()
    r.wait_held(kube, "WaitingForCluster", "does not exist", "blockOnClusterUnreachable")
    kube.patch("release", "app", LET_GO)
    wait_for(lambda: kube.names("release") == [])
    assert audit.writes(resource="configmaps") == []
    assert members[0].kube.exists("configmap", "one")
