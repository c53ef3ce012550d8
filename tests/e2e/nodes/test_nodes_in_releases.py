"""NodeGroups and requests as the objects of a Release."""

import pytest

from lab.cloud_machines import FIRST_IMAGE
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.cycling import API, GROUPS, PATIENCE, REQUESTS


@pytest.fixture
def deploy(cycling, stopped_controller, cloud, kube, git_repo):
    """deploy(objects, flags…) has one controller deploy them, and cycle the nodes."""

    def deploy(objects, *flags, **spec):
        git_repo.commit({"nodes.yaml": objects})
        flags += ("--namespace", kube.namespace, "--cnr-requeue-duration", "500ms")
        stopped_controller.start(*cloud.flags, *flags)
        kube.apply(r.git_source(git_repo), m.git_release("app", kube.namespace, **spec))

    return deploy


def request_for(cycling, group):
    return m.manifest(API, "CycleNodeRequest", "cycle", spec=cycling.spec_for(group, "selector"))


def test_a_request_is_healthy_only_once_it_has_succeeded(deploy, cycling, cloud, kube):
    held = cloud.hold("detach")
    cloud.fail("terminate", final=True)
    deploy(request_for(cycling, cloud.add_group("a", 1)))
    held.wait_hit()
    kube.wait_condition("release", "app", "Applied")
    assert r.condition(kube, "app", "Healthy")["status"] != "True"
    held.release()
    cycling.wait_phase("Failed")
    assert (
        "denies" in kube.wait_condition("release", "app", "Healthy", "False", "Degraded")["message"]
    )


def test_a_request_that_expires_is_not_made_again(deploy, cycling, cloud, kube, git_repo):
    request = request_for(cycling, cloud.add_group("a", 1))
    deploy([request, m.configmap("other")], "--delete-cnr", "--delete-cnr-expiry", "1s")
    wait_for(lambda: "terminate" in cloud.actions())
    kube.wait_gone(REQUESTS, "cycle")
    kube.delete("configmap", "other")
    wait_for(lambda: kube.exists("configmap", "other"))
    r.wait_ready(kube, commit=git_repo.commit({"more.yaml": m.configmap("more")}))
    assert kube.names(REQUESTS) == [] and cloud.actions().count("detach") == 1


def test_a_bad_image_rolls_the_release_back(deploy, cycling, cloud, convoy, kube, git_repo):
    group = cloud.add_group("a", 2)
    cycling.run_app(group, 2)

    def aimed_at(image, **traits):
        spec = cycling.spec_for(group, "nodeSelector", {"workloadTimeout": "2s"})
        spec["target"] = cycling.add_image(image, **traits)
        return m.manifest(API, "NodeGroup", kube.namespace, spec=spec)

    cycling.node_groups.append(kube.namespace)
    deploy(aimed_at(FIRST_IMAGE), failurePolicy={"rollback": "OnReleaseFailure"})
    r.wait_ready(kube)
    held = cloud.hold("detach")
    commit = git_repo.commit({"nodes.yaml": aimed_at("ami-2")})
    held.wait_hit()
    wait_for(lambda: "replaced 0 of 2 nodes" in convoy.run("why", "app").stdout)
    held.release()
    r.wait_ready(kube, commit=commit)
    assert cycling.images(group) == ["ami-2"] * 2

    git_repo.commit({"nodes.yaml": aimed_at("ami-bad", crashes=("",))})
    r.wait_held(kube, "RolledBack", "Deployment")
    kube.wait_condition(GROUPS, kube.namespace, "Ready")
    wait_for(lambda: cycling.images(group) == ["ami-2"] * 2, timeout=PATIENCE)
    assert group.image == "ami-2" and cloud.actions().count("detach") == 2 + 1
    cycling.assert_tidy(group)
    cycling.wait_app(2)
