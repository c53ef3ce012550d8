"""Replica floors, and counts that a manifest leaves to others."""

import base64
import gzip
import json

import pytest

from lab.wait import wait_for
from support import manifests as m

pytest_plugins = ["support.app", "support.deployer"]

PREFIXES = ["convoy.kumodo.io", "krane.shopify.io", "kubernetes-deploy.shopify.io"]
AUTOSCALER = m.manifest(
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    "web",
    spec={
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 9,
    },
)


def floored(target, floor, prefix=PREFIXES[0]):
    return m.annotated(target, {f"{prefix}/min-replicas": str(floor)})


def scale(kube, count):
    kube.patch("deployment", "web", {"spec": {"replicas": count}}, "scale")


def replicas(kube, name="web"):
    return kube.get("deployment", name)["spec"]["replicas"]


def counts_since(kube, deployment):
    """Every count that the API server has stored since then, replayed by a watch."""
    version = deployment["metadata"]["resourceVersion"]
    path = f"{kube.path('deployments')}?watch=1&timeoutSeconds=1&resourceVersion={version}"
    events = kube.lab.api.text("GET", path).splitlines()
    return {json.loads(event)["object"]["spec"]["replicas"] for event in events}


def stored_inventory(kube):
    packed = kube.get("secret", "convoy.inventory.app")["data"]["inventory"]
    return gzip.decompress(base64.b64decode(packed))


def counts_sent(fault_proxy):
    """spec.replicas of each write to the Deployment, or None where it had none."""
    writes = [
        s for s in fault_proxy.seen if s.line.startswith("PATCH") and "/deployments/" in s.line
    ]
    return [json.loads(write.body).get("spec", {}).get("replicas") for write in writes]


def test_a_deleted_deployment_is_created_with_the_count_last_seen(
    deployer, kube, audit, fault_proxy
):
    deployer.connect_through(fault_proxy.kubeconfig)
    deployer.ignore_health()
    # Paused, it makes no Pods, of which 40 would only slow the lab down.
    deployer.deploy(floored(m.deployment("web", paused=True), 10))
    scale(kube, 40)
    deployer.look_again()
    kube.delete("deployment", "web")
    deployer.look_again()
    wait_for(lambda: kube.exists("deployment", "web"))
    assert counts_sent(fault_proxy) == [10, 40]
    assert [write.code for write in audit.writes(resource="deployments")] == [201, 201]


def test_the_count_last_seen_outlasts_the_controller(controller, kube, git_repo):
    git_repo.commit({"app/web.yaml": floored(m.deployment("web", paused=True), 10)})
    kube.apply(m.cluster(), m.git_repository(git_repo.url), m.git_release("app", kube.namespace))
    kube.wait_condition("release", "app", "Applied")
    scale(kube, 40)
    wait_for(lambda: b'"replicas":40' in stored_inventory(kube))
    controller.kill()
    kube.delete("deployment", "web")
    controller.start()
    assert wait_for(lambda: kube.get("deployment", "web"))["metadata"]["generation"] == 1
    assert replicas(kube) == 40


def test_a_create_carries_the_floor_or_a_greater_count_of_the_manifest(app, kube):
    by_prefix = [floored(m.deployment(f"p{i}"), 2, prefix) for i, prefix in enumerate(PREFIXES)]
    own = floored(m.deployment("own", replicas=3), 2)
    app.apply(by_prefix, own, floored(m.deployment("zero"), 0))
    counts = {name: replicas(kube, name) for name in kube.names("deployments")}
    assert counts == {"p0": 2, "p1": 2, "p2": 2, "own": 3, "zero": 1}


def test_later_syncs_leave_the_count_alone_unless_it_is_under_the_floor(deployer, kube):
    deployer.deploy(floored(m.deployment("web", replicas=3), 2))
    before = kube.get("deployment", "web")
    deployer.deploy(floored(m.deployment("web", "2", replicas=2), 2))
    assert counts_since(kube, before) == {3}
    scale(kube, 1)
    deployer.look_again()
    deployer.wait_said("it had 1 replicas, under its floor, and is raised to 2")
    assert replicas(kube) == 2


def test_under_an_autoscaler_only_the_create_has_a_count(deployer, kube, fault_proxy):
    deployer.connect_through(fault_proxy.kubeconfig)
    deployer.deploy(floored(m.deployment("web", replicas=3), 3))
    kube.apply(AUTOSCALER)
    scale(kube, 2)
    deployer.deploy(floored(m.deployment("web", "2", replicas=3), 3))
    deployer.restart()
    deployer.look_again()
    assert replicas(kube) == 2
    first, *later = counts_sent(fault_proxy)
    assert (first, set(later)) == (3, {None})


def test_a_manifest_under_its_floor_is_an_error(app, audit):
    result = app.apply(m.configmap("base"), floored(m.deployment("web", replicas=1), 3), code=2)
    assert "spec.replicas: 1 is under the floor of 3" in result.stderr
    assert audit.writes() == []


@pytest.mark.parametrize(("live", "counts"), [(3, {3}), (1, {1, 2})], ids=["over", "under"])
def test_adoption_never_lowers_a_count_that_is(app, kube, live, counts):
    kube.apply(m.deployment("web", replicas=live))
    before = kube.get("deployment", "web")
    app.apply(floored(m.deployment("web", replicas=2), 2))
    assert counts_since(kube, before) == counts
    assert replicas(kube) == max(counts)


@pytest.mark.parametrize("floor", ["an old floor", "a new floor", "no floor"])
def test_a_replacement_keeps_the_count_with(floor, app, kube):
    app.apply(floored(m.deployment("web"), 2) if floor == "an old floor" else m.deployment("web"))
    scale(kube, 3)
    before = kube.get("deployment", "web")
    selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web"]}]}
    new = m.annotated(m.deployment("web", selector=selector), {"convoy.kumodo.io/replace": "true"})
    app.apply(new if floor == "no floor" else floored(new, 2))
    app.apply(m.deployment("web", "2", selector=selector))
    assert kube.uid("deployment", "web") != before["metadata"]["uid"]
    assert counts_since(kube, before) == {3}


def test_the_count_never_drops_when_an_autoscaler_takes_over(deployer, kube):
    deployer.deploy(m.deployment("web", replicas=3))
    before = kube.get("deployment", "web")
    kube.apply(AUTOSCALER)
    deployer.deploy(m.deployment("web"))
    deployer.deploy(m.deployment("web", "2"))
    assert counts_since(kube, before) == {3}


def test_the_count_never_drops_when_the_floor_is_removed(app, kube):
    app.apply(floored(m.deployment("web"), 3))
    before = kube.get("deployment", "web")
    app.apply(m.deployment("web"))
    assert counts_since(kube, before) == {3}


def test_scaling_by_hand_is_no_drift(deployer, kube, audit):
    deployer.deploy(m.deployment("web"))
    audit.mark()
    scale(kube, 2)
    deployer.look_again()
    assert audit.writes(resource="deployments") == []
    assert replicas(kube) == 2
