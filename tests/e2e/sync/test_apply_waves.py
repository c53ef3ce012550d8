"""The order of writes and deletions, the gates between waves, and what a wait says."""

import pytest

from lab.wait import wait_for
from support import manifests as m
from support.app import object_writes, with_metadata, written
from support.late_refusal import MESSAGE, install_policy, refused

pytest_plugins = ["support.app"]

HEALTHY = "waitForHealthy"
LIMITED = "waitForHealthyWithTimeout"
RBAC = "rbac.authorization.k8s.io"


def step(name, wave, strategy="", timeout=""):
    return m.in_wave(m.configmap(name), wave, strategy, timeout)


def argo(target, wave):
    return m.annotated(target, {"argocd.argoproj.io/sync-wave": str(wave)})


def test_waves_go_by_number_with_negatives_and_gaps_and_are_deleted_backwards(app, audit):
    app.apply(step("d", 10), step("b", -2), m.configmap("z"), step("c", 9), step("e", -10))
    assert written(audit) == ["e", "b", "z", "c", "d"]
    audit.mark()
    app.delete()
    assert written(audit) == ["d", "c", "z", "b", "e"]


def test_wait_for_applied_does_not_look_at_health(app, kube):
    app.using("--wait=false").apply(m.deployment("db", "hold"), step("next", 1, "waitForApplied"))
    assert kube.exists("configmap", "next")


@pytest.mark.parametrize(
    "gated",
    [
        pytest.param([step("next", 1, HEALTHY)], id="waitForHealthy"),
        pytest.param([step("next", 1, LIMITED, "1h")], id="within its limit"),
        pytest.param([argo(m.configmap("next"), 1)], id="Argo CD's annotation"),
        pytest.param([step("a", 1), step("b", 1, HEALTHY), step("next", 1)], id="gate beats none"),
    ],
)
def test_a_gate_holds_until_the_wave_before_is_healthy(app, kube, audit, gated):
    apply = app.using("--wait=false").start(m.deployment("db", "hold"), gated)
    apply.wait_output(f"wave 1 waits for wave 0 to be healthy: Deployment {kube.namespace}/db")
    assert "WaitingForWaveHealth" in app.status()
    assert written(audit) == ["db"]
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0
    assert kube.exists("configmap", "next")


def test_our_annotation_beats_that_of_argo_cd(app, audit):
    both = argo(step("both", 2), -1)
    app.using("--wait=false").apply(m.deployment("db", "hold"), both)
    assert written(audit) == ["db", "both"]


def test_the_shortest_limit_of_a_wave_wins_and_fails_it(app, audit):
    gated = [step("a", 1, HEALTHY), step("b", 1, LIMITED, "1h"), step("c", 1, LIMITED, "300ms")]
    outcome = app.outcome(m.deployment("db", "hold"), gated, code=1)
    assert outcome["reason"] == "WaveFailed"
    assert "within 300ms: Deployment" in outcome["message"]
    assert written(audit) == ["db"]


def test_a_wave_that_timed_out_goes_on_the_next_apply(app, kube):
    content = [m.deployment("db", "hold"), step("next", 1, LIMITED, "300ms")]
    app.apply(content, code=1)
    kube.set_outcome("lab/db", "ok")
    kube.wait_condition("deployment", "db", "Available")
    app.apply(content)
    assert kube.exists("configmap", "next")


def test_only_the_wave_immediately_before_counts(app, audit):
    content = [m.deployment("db", "hold"), step("middle", 1), step("last", 2, HEALTHY)]
    app.using("--wait=false").apply(content)
    assert written(audit) == ["db", "middle", "last"]


def test_a_failed_job_fails_the_gate_at_once(app, audit):
    outcome = app.outcome(m.job("migrate", "fail"), step("next", 1, HEALTHY), code=1)
    assert outcome["reason"] == "WaveFailed"
    assert "exit code 1" in outcome["message"]
    assert written(audit) == ["migrate"]


def test_a_refused_write_stops_later_waves_and_pruning(app, kube, audit):
    install_policy(kube)
    app.apply(m.configmap("old"))
    audit.mark()
    result = app.apply(refused("web"), step("next", 1), code=1)
    assert MESSAGE in result.stderr
    assert written(audit) == ["web"]


def test_phases_within_a_wave(app, kube, audit):
    group, other = f"{kube.namespace}.test", f"{kube.namespace}-b"
    hooks = m.manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", other)
    role = {"apiGroup": RBAC, "kind": "Role", "name": "x"}
    phases = {
        "namespaces": (0, m.manifest("v1", "Namespace", other)),
        "customresourcedefinitions": (0, m.crd(group)),
        "configmaps": (1, m.configmap("x")),
        "services": (1, m.service("x")),
        "serviceaccounts": (1, m.manifest("v1", "ServiceAccount", "x")),
        "roles": (1, m.manifest(f"{RBAC}/v1", "Role", "x")),
        "rolebindings": (2, m.manifest(f"{RBAC}/v1", "RoleBinding", "x", roleRef=role)),
        "deployments": (3, m.deployment("x")),
        "widgets": (3, m.manifest(f"{group}/v1", "Widget", "x")),
        "validatingwebhookconfigurations": (4, hooks),
    }
    app.apply([content for _, content in reversed(phases.values())])
    writes = object_writes(audit)
    assert {write.resource for write in writes} == set(phases)
    order = [phases[write.resource][0] for write in writes]
    assert order == sorted(order)
    app.using("--include-crds").delete()


def test_pruning_follows_the_last_wave_in_reverse_order(app, kube, audit):
    app.apply(step("old-a", -1), step("old-c", 7), step("old-b", 3))
    audit.mark()
    apply = app.start(m.deployment("db", "hold"), step("next", 1, HEALTHY))
    apply.wait_output("wave 1 waits")
    assert written(audit) == ["db"]
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0
    assert written(audit) == ["db", "next", "old-c", "old-b", "old-a"]


@pytest.mark.parametrize("command", ["prune", "delete"])
def test_a_finalizer_holds_the_deletion_of_earlier_waves(app, kube, command):
    app.apply(step("first", 0), with_metadata(step("last", 1), finalizers=["lab.test/hold"]))
    removal = app.start(m.configmap("new")) if command == "prune" else app.start_delete()
    removal.wait_output("lab.test/hold")
    assert kube.exists("configmap", "first")
    kube.patch("configmap", "last", {"metadata": {"finalizers": None}})
    assert removal.wait() == 0
    assert not kube.exists("configmap", "first")


@pytest.mark.parametrize("attempt", ["first", "repeated"])
def test_an_apply_replaces_a_deletion_that_waits(app, kube, attempt):
    def get_stuck():
        removal = app.start_delete()
        removal.wait_output("lab.test/hold")
        return removal

    app.apply(step("first", 0), with_metadata(step("last", 1), finalizers=["lab.test/hold"]))
    if attempt == "repeated":
        get_stuck().stop()
    stuck = get_stuck()
    app.apply(step("first", 0))
    kube.patch("configmap", "last", {"metadata": {"finalizers": None}})
    assert stuck.wait() == 1
    assert kube.exists("configmap", "first")


def test_an_object_that_is_being_deleted_is_made_again_when_gone(app, kube):
    app.apply(m.configmap("a"))
    old = kube.patch("configmap", "a", {"metadata": {"finalizers": ["lab.test/hold"]}})
    kube.delete("configmap", "a")
    apply = app.start(m.configmap("a"))
    apply.wait_output("is being deleted")
    kube.patch("configmap", "a", {"metadata": {"finalizers": None}})
    assert apply.wait() == 0
    assert kube.uid("configmap", "a") != old["metadata"]["uid"]


def crashing():
    workload = m.deployment("db", "crash")
    notes = {"convoy.lab/exit-code": "42", "convoy.lab/log": "starting\nno such table\n"}
    workload["spec"]["template"]["metadata"]["annotations"] = notes
    return workload


def unschedulable():
    return m.deployment("db", template=m.pod_template("db", "1", nodeSelector={"disk": "none"}))


@pytest.mark.parametrize(
    ("workload", "causes"),
    [
        pytest.param(m.deployment("db", "nopull"), ["cannot pull image lab/db:nopull"], id="pull"),
        pytest.param(crashing(), ["exit code 42", "starting | no such table"], id="crash loop"),
        pytest.param(unschedulable(), ["cannot be scheduled", "selector"], id="unschedulable"),
    ],
)
def test_a_wait_and_status_give_the_cause(app, workload, causes):
    apply = app.start(workload, step("next", 1, HEALTHY))
    for cause in causes:
        apply.wait_output(cause)
    assert causes[0] in app.status()


def test_a_wait_names_the_quota(app, kube):
    kube.apply(m.manifest("v1", "ResourceQuota", "tight", spec={"hard": {"pods": "0"}}))
    wait_for(lambda: kube.get("resourcequota", "tight")["status"]["used"])
    app.start(m.deployment("db"), step("next", 1, HEALTHY)).wait_output("exceeded quota: tight")


def test_health_from_before_the_apply_does_not_open_the_gate(app, kube, audit):
    app.apply(m.deployment("db"), step("next", 1, HEALTHY))
    audit.mark()
    changed = m.in_wave(m.configmap("next", key="new"), 1, HEALTHY)
    apply = app.start(m.deployment("db", "2-hold"), changed)
    apply.wait_output("running but not ready")
    assert written(audit) == ["db"]
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0


@pytest.mark.parametrize("attempt", ["first", "repeated"])
def test_a_fix_replaces_a_sync_that_waits(app, kube, attempt):
    def get_stuck():
        apply = app.start(m.deployment("db", "nopull"), step("stale", 1, HEALTHY))
        apply.wait_output("wave 1 waits")
        return apply

    if attempt == "repeated":
        get_stuck().stop()
    stuck = get_stuck()
    app.apply(m.deployment("db", "2"), step("next", 1, HEALTHY))
    stuck.wait_output("replaced this one")
    assert stuck.wait() == 1
    assert kube.exists("configmap", "next")
    assert not kube.exists("configmap", "stale")


def test_a_claim_that_waits_for_its_pod_does_not_hold_that_pod(app, kube):
    late = {"provisioner": "lab.test/none", "volumeBindingMode": "WaitForFirstConsumer"}
    storage = m.manifest("storage.k8s.io/v1", "StorageClass", kube.namespace, **late)
    spec = {
        "storageClassName": kube.namespace,
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    claim = m.manifest("v1", "PersistentVolumeClaim", "data", spec=spec)
    pod = m.pod("db", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    app.using("--wait=false").apply(storage, claim, m.in_wave(pod, 1, HEALTHY))
    assert kube.exists("pod", "db")


def test_a_job_that_finished_and_vanished_is_healthy_and_not_run_again(app, kube, audit):
    content = [m.job("migrate", ttlSecondsAfterFinished=0), step("next", 1, HEALTHY)]
    app.apply(content)
    kube.wait_gone("job", "migrate")
    audit.mark()
    assert "healthy" in app.apply(content).stdout
    app.diff(content)
    assert audit.writes() == []


def test_a_job_that_failed_and_vanished_is_not_healthy(app, kube):
    content = [m.job("migrate", "fail", ttlSecondsAfterFinished=0), step("next", 1, HEALTHY)]
    app.apply(content, code=1)
    kube.wait_gone("job", "migrate")
    app.apply(content, code=1)
    assert not kube.exists("configmap", "next")
