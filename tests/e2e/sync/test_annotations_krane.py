"""krane's order, time limits and rollout conditions."""

from lab.wait import wait_for
from support import manifests as m
from support.app import written

pytest_plugins = ["support.app"]

KRANE = "krane.shopify.io/"


def task(name, tag):
    pod = m.pod(name, tag)
    pod["spec"]["restartPolicy"] = "Never"
    return pod


def test_a_failed_migration_holds_the_workloads_back(app, kube, audit):
    web = m.annotated(m.deployment("web", "hold"), {KRANE + "required-rollout": "none"})
    db = m.annotated(m.deployment("db"), {KRANE + "predeployed": "true"})
    assert "migrate-1 is Degraded" in app.apply(web, db, task("migrate-1", "fail"), code=1).output
    assert written(audit) == ["db", "migrate-1"]
    app.apply(web, db, task("migrate-2", "ok"))  # though no Pod of web gets ready
    assert kube.exists("deployment", "web")


def test_without_kranes_annotations_a_pod_holds_nothing_back(app, kube):
    app.using("--wait=false").apply(m.deployment("web"), task("smoke", "hold"))
    assert kube.exists("deployment", "web")


def test_timeout_override_ends_the_wait(app):
    web = m.annotated(m.deployment("web", "hold"), {KRANE + "timeout-override": "PT1S"})
    assert "not healthy within its timeout of 1s" in app.apply(web, code=1).output


def test_a_crd_in_the_cluster_gives_its_resources_conditions(app, kube):
    group = f"{kube.namespace}.test"
    crd = m.annotated(m.crd(group, status=True), {KRANE + "instance-rollout-conditions": "true"})
    kube.apply(crd)
    kube.wait_condition("crd", crd["metadata"]["name"], "Established", "True")
    apply = app.start(m.manifest(f"{group}/v1", "Widget", "w"), m.deployment("web"))
    wait_for(lambda: kube.get(f"widgets.{group}", "w"))
    failed = {"type": "Failed", "status": "True", "message": "no capacity"}
    status = {"observedGeneration": 1, "conditions": [failed]}
    kube.patch(f"widgets.{group}", "w", {"status": status}, "status")
    assert apply.wait() == 1
    assert "failed: no capacity" in apply.output
    assert not kube.exists("deployment", "web")
