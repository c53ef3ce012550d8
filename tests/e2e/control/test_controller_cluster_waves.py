"""The order among the Releases of one Cluster."""

import time

import pytest

from support import manifests as m
from support import releases as r

pytestmark = pytest.mark.usefixtures("controller")


def in_wave(kube, name, wave, strategy="waitForHealthy", **rest):
    return r.folder_release(kube, name, waveStrategy={"wave": wave, "strategy": strategy} | rest)


def both(tag, value="1"):
    return {"db/db.yaml": m.deployment("db", tag), "app/app.yaml": m.configmap("app", v=value)}


def test_a_helm_release_waits_until_the_lower_wave_is_healthy(kube, helm_repo):
    releases = []
    for wave, name in enumerate(["db", "app"]):
        helm_repo.publish(m.chart(name, {"workload.yaml": m.deployment(name)}))
        policy = {"waveStrategy": {"wave": wave, "strategy": "waitForHealthy"}}
        releases.append(m.helm_release(name, kube.namespace, syncPolicy=policy))
    kube.set_outcome("lab/db", "hold")
    kube.apply(m.cluster(), m.helm_registry(helm_repo.url), releases)
    r.wait_held(kube, "WaitingForClusterWave", f"Release {kube.namespace}/db", "Deployment")
    assert kube.names("deployments") == ["db"]
    kube.set_outcome("lab/db", "ok")
    r.wait_ready(kube)
    assert kube.names("deployments") == ["app", "db"]
    kube.kubectl("delete", "releases", "--all", "--timeout=30s")
    assert kube.names("deployments") == []


def test_wait_for_applied_needs_the_lower_wave_applied_but_not_healthy(kube, git_repo):
    git_repo.commit(both("hold") | {"db/db.yaml": "a: [\n"})
    kube.apply(
        r.git_source(git_repo), in_wave(kube, "db", -1), in_wave(kube, "app", 0, "waitForApplied")
    )
    r.wait_held(kube, "WaitingForClusterWave", "to be applied", "db/db.yaml")
    assert not kube.exists("configmap", "app")
    git_repo.commit(both("hold"))
    r.wait_ready(kube)
    assert r.condition(kube, "db", "Healthy")["status"] != "True"


def test_a_cluster_wave_fails_at_its_limit_and_goes_on_late_health(kube, git_repo):
    git_repo.commit(both("hold"))
    limited = in_wave(kube, "app", 1, "waitForHealthyWithTimeout", timeout="500ms")
    kube.apply(r.git_source(git_repo), in_wave(kube, "db", 0), limited)
    r.wait_held(kube, "ClusterWaveFailed", "within 500ms", f"{kube.namespace}/db")
    assert not kube.exists("configmap", "app")
    kube.set_outcome("lab/db", "ok")
    r.wait_ready(kube)


def test_each_revision_gets_the_whole_limit_of_its_cluster_wave(kube, git_repo):
    git_repo.commit(both("1"))
    limited = in_wave(kube, "app", 1, "waitForHealthyWithTimeout", timeout="3s")
    kube.apply(r.git_source(git_repo), in_wave(kube, "db", 0), limited)
    r.wait_ready(kube)
    # This one has nothing to apply for app, which so never passes its gate.
    git_repo.commit({"db/db.yaml": m.deployment("db", "hold")})
    r.wait_ready(kube, commit=git_repo.commit())
    time.sleep(3)  # the limit itself
    r.wait_held(kube, "WaitingForClusterWave", commit=git_repo.commit(both("hold", "2")))


def test_equal_waves_and_other_clusters_do_not_wait(kube, git_repo):
    git_repo.commit(both("hold") | {"far/far.yaml": m.configmap("far")})
    far = in_wave(kube, "far", 2)
    far["spec"]["clusterRef"]["name"] = "other"
    kube.apply(r.git_source(git_repo), m.cluster("other"))
    kube.apply(in_wave(kube, "db", 1), in_wave(kube, "app", 1), far)
    r.wait_ready(kube, "app")
    r.wait_ready(kube, "far")


def test_a_predecessor_without_health_assessment_is_never_healthy(kube, git_repo):
    git_repo.commit(both("1"))
    db = in_wave(kube, "db", 0)
    del db["spec"]["healthAssessment"]
    kube.apply(r.git_source(git_repo), db, in_wave(kube, "app", 1))
    r.wait_ready(kube, "db")
    r.wait_held(kube, "WaitingForClusterWave", "no health assessment")
    assert not kube.exists("configmap", "app")


@pytest.mark.parametrize("db_source", ["repo", "twin"])
def test_one_commit_that_changes_both_keeps_the_order(db_source, kube, git_repo):
    git_repo.commit(both("1"))
    db = in_wave(kube, "db", 0)
    db["spec"]["source"]["gitRepository"]["name"] = db_source
    twin = m.git_repository(git_repo.url, "twin", interval="1h")
    kube.apply(r.git_source(git_repo), twin, db, in_wave(kube, "app", 1))
    r.wait_ready(kube)
    commit = git_repo.commit(both("2-hold", "2"))
    r.wait_held(kube, "WaitingForClusterWave", "Deployment", commit=commit)
    r.wait_data(kube, "app", v="1")
    kube.set_outcome("lab/db", "ok")
    r.wait_data(kube, "app", v="2")


@pytest.fixture
def operator(kube, git_repo):
    """Release db brings a CRD once its Deployment is ready, and Release app has its resource."""
    group = f"{kube.namespace}.example.com"
    crd = m.in_wave(m.crd(group), 1, "waitForHealthy")
    widget = m.manifest(f"{group}/v1", "Widget", "one", spec={"size": 1})
    git_repo.commit({"db/all.yaml": [m.deployment("db", "hold"), crd], "app/widget.yaml": widget})
    kube.apply(r.git_source(git_repo), in_wave(kube, "db", 0))
    yield f"widgets.{group}"
    kube.kubectl("delete", "crd", f"widgets.{group}", "--ignore-not-found", "--wait=false")


def test_a_kind_may_come_with_a_lower_wave(kube, operator):
    kube.apply(in_wave(kube, "app", 1, "waitForApplied"))
    r.wait_held(kube, "WaitingForClusterWave")
    kube.set_outcome("lab/db", "ok")
    r.wait_ready(kube)
    assert kube.names(operator) == ["one"]
    assert [event for event in r.events(kube) if event["type"] == "Warning"] == []


def test_a_restart_does_not_start_a_manual_release_that_nobody_asked_for(
    controller, convoy, kube, operator
):
    kube.apply(r.folder_release(kube, "app", automatic=False, waveStrategy={"wave": 1}))
    r.wait_held(kube, "WaitingForSync")
    controller.stop()
    controller.start()
    kube.set_outcome("lab/db", "ok")
    r.wait_ready(kube, "db")
    r.wait_held(kube, "WaitingForSync")
    assert kube.names(operator) == []
    convoy.run("release", "sync", "app", "--timeout", "30s")
    assert kube.names(operator) == ["one"]


def test_a_manual_sync_that_waits_for_its_turn_outlasts_a_restart(
    controller, convoy, kube, git_repo
):
    git_repo.commit(both("hold"))
    app = in_wave(kube, "app", 1)
    app["spec"]["syncPolicy"]["automatic"] = False
    kube.apply(r.git_source(git_repo), in_wave(kube, "db", 0), app)
    convoy.run("release", "sync", "app", "--wait=false")
    r.wait_held(kube, "WaitingForClusterWave")
    controller.kill()
    controller.start()
    kube.set_outcome("lab/db", "ok")
    r.wait_ready(kube)


def test_releases_that_are_deleted_together_go_in_reverse_order(kube, git_repo):
    git_repo.commit({"db/db.yaml": m.configmap("db"), "app/app.yaml": m.configmap("app")})
    kube.apply(r.git_source(git_repo), in_wave(kube, "db", 0), in_wave(kube, "app", 1))
    r.wait_ready(kube)
    kube.patch("configmap", "app", {"metadata": {"finalizers": ["example.com/hold"]}})
    # In the order of `kubectl delete -f` on the file that made them.
    kube.delete("release", "db")
    r.wait_held(kube, "Deleting", name="db")
    kube.delete("release", "app")
    r.wait_held(kube, "WaitingForClusterWave", f"{kube.namespace}/app", name="db")
    assert kube.exists("configmap", "db")
    kube.patch("configmap", "app", {"metadata": {"finalizers": None}})
    kube.wait_gone("release", "db")
    assert not kube.exists("configmap", "db")
