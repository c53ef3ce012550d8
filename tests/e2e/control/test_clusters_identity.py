"""Nothing is sent to another cluster than a Cluster stood for, until a person confirms it."""

import shlex
from contextlib import closing

import pytest

from lab.kubeconfig import inline_kubeconfig
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.fault_proxy import FaultProxy
from support.remote import deploy, release_on, wait_cluster

pytestmark = pytest.mark.usefixtures("controller")

CHANGED = "IdentityChanged"
OURS = {"app/a.yaml": m.configmap("a", v="ours")}


def store(kube, kubeconfig):
    kube.apply(m.secret("east-kubeconfig", kubeconfig=kubeconfig))


def confirm(kube):
    """Runs the command in the Cluster's message."""
    (ready,) = kube.get("cluster", "east")["status"]["conditions"]
    kube.lab.kubectl(*shlex.split(ready["message"].split("run: kubectl ")[1]))
    wait_cluster(kube, "east", "Connected")


def test_a_secret_that_leads_elsewhere_holds_everything(
    controller, convoy, kube, members, git_repo
):
    east, west = members
    east.register("east")
    files = OURS | {"old/b.yaml": m.configmap("b")}
    deploy(kube, git_repo, files, release_on("east", kube), release_on("east", kube, "old"))
    uid = east.lab.api.request("GET", "/api/v1/namespaces/kube-system")["metadata"]["uid"]
    assert kube.get("cluster", "east")["status"]["identity"]["uid"] == uid
    west.kube.apply(m.configmap("a", v="theirs"))

    # While it is down, so that only what is stored can tell.
    controller.stop()
    store(kube, west.kubeconfig())
    kube.delete("release", "old")
    assert "another cluster" in convoy.run("release", "diff", "app", code=2).stderr
    controller.start()
    wait_cluster(kube, "east", CHANGED, "another cluster")
    for name in ("app", "old"):
        r.wait_held(kube, "WaitingForCluster", "kubectl annotate", name=name)
    assert west.audit.requests(resource="configmaps") == []

    store(kube, east.kubeconfig())
    kube.wait_gone("release", "old")
    r.wait_ready(kube)
    assert not east.kube.exists("configmap", "b")
    store(kube, west.kubeconfig())
    wait_cluster(kube, "east", CHANGED)
    assert west.audit.writes() == []
    confirm(kube)
    r.wait_data(west.kube, "a", v="ours")


def test_another_cluster_behind_the_same_address(kube, members, git_repo, tmp_path):
    east, west = members
    west.kube.apply(m.configmap("a", v="theirs"))
    with closing(FaultProxy(east.lab, tmp_path, kube.namespace)) as gateway:
        east.register("east", kubeconfig=east.kubeconfig(server=gateway.url))
        deploy(kube, git_repo, OURS, release_on("east", kube))
        wait_for(lambda: gateway.watches("configmaps"))
        gateway.lead_to(west.lab)
        git_repo.commit({"app/b.yaml": m.configmap("b")})
        wait_cluster(kube, "east", CHANGED, "another cluster")
        r.wait_held(kube, "WaitingForCluster")
        assert west.audit.writes() == []
        confirm(kube)
        r.wait_data(west.kube, "a", v="ours")
        r.wait_ready(kube)


def test_an_account_that_may_not_read_the_uid_is_known_by_its_address(kube, members, git_repo):
    east = members[0]
    east.kube.account_kubeconfig(
        "deployer", [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]
    )

    def kubeconfig(server):
        token = east.kube.kubectl("create", "token", "deployer").strip()
        return inline_kubeconfig(server, east.lab.pki.ca, {"token": token})

    east.register("east", kubeconfig=kubeconfig(east.proxy.url))
    deploy(kube, git_repo, OURS, release_on("east", kube))
    assert "uid" not in kube.get("cluster", "east")["status"]["identity"]
    store(kube, kubeconfig(east.lab.control_plane.url))
    wait_cluster(kube, "east", CHANGED, "address or CA has changed")
    confirm(kube)
