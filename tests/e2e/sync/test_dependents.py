"""Nothing is deleted from under something that still needs it."""

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.app import with_metadata, written
from support.schedules import frozen

pytest_plugins = ["support.app", "support.deployer"]

RBAC = "rbac.authorization.k8s.io"
NEVER = {"convoy.kumodo.io/prune": "never"}
SLOW = ["example.com/slow"]
SUPPORT_KINDS = ("configmap", "secret", "serviceaccount", "role", "rolebinding")


def rights(name, account):
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}]
    return [
        m.manifest(f"{RBAC}/v1", "Role", name, rules=rules),
        m.manifest(
            f"{RBAC}/v1",
            "RoleBinding",
            name,
            roleRef={"apiGroup": RBAC, "kind": "Role", "name": name},
            subjects=[{"kind": "ServiceAccount", "name": account}],
        ),
    ]


def support(name):
    account = m.manifest("v1", "ServiceAccount", name)
    return [m.configmap(name), m.secret(name), account, *rights(name, name)]


def present(kube, name):
    return [kind for kind in SUPPORT_KINDS if kube.exists(kind, name)]


def mounts(name, **options):
    return [{"name": "config", "configMap": {"name": name} | options}]


def web(tag="1", **spec):
    return m.deployment("web", template=m.pod_template("web", tag, **spec))


def web_using(name, tag="1"):
    return web(
        tag, serviceAccountName=name, imagePullSecrets=[{"name": name}], volumes=mounts(name)
    )


def end_slowly(kube):
    """The one Pod outlasts its deletion, until the returned function is called."""
    (name,) = kube.names("pods")
    kube.patch("pod", name, {"metadata": {"finalizers": SLOW}})
    return name, lambda: kube.patch("pod", name, {"metadata": {"finalizers": None}})


def test_apply_prunes_what_old_pods_use_once_they_are_gone(app, kube, audit):
    app.apply(support("one"), web_using("one"))
    assert audit.requests(verb="list", resource="replicasets") == []
    hook = m.annotated(m.job("after"), {"helm.sh/hook": "post-upgrade"})
    stuck = [*support("two"), web_using("two", "2-hold"), hook]
    said = app.using("--wait=false").apply(stuck).output
    assert f"deleted once Pod {kube.namespace}/web-" in said
    assert present(kube, "one") == list(SUPPORT_KINDS)
    assert kube.exists("job", "after")

    audit.mark()
    app.using("--wait=false").apply(stuck)
    assert audit.writes() == []
    assert len([q for q in audit.requests(verb="list", resource="pods") if "phase" in q.uri]) == 1

    said = app.apply(support("three"), web_using("three", "3")).output
    assert present(kube, "one") == present(kube, "two") == []
    assert "later apply" not in said


def test_the_controller_prunes_what_old_pods_use_by_itself(controller, convoy, kube, git_repo):
    git_repo.commit({"app/all.yaml": [*support("one"), web_using("one")]})
    release = r.folder_release(kube, "app", automatic=False, **r.PRUNE)
    kube.apply(r.git_source(git_repo), release)
    convoy.run("release", "sync", "app", "--timeout=60s")
    git_repo.commit({"app/all.yaml": [*support("two"), web_using("two", "2-hold")]})
    convoy.run("release", "sync", "app", "--wait=false")
    wait_for(lambda: "is deleted once Pod" in r.condition(kube, "app", "Applied")["message"])
    assert r.condition(kube, "app", "Applied")["status"] == "True"
    assert present(kube, "one") == list(SUPPORT_KINDS)
    controller.stop()
    kube.set_outcome("lab/web", "ok")
    kube.patch("cluster", "local", {"spec": {"deploymentSchedule": frozen()}})
    wait_for(lambda: len(kube.names("pods")) == 1)
    controller.start()
    wait_for(lambda: "stocktaking" in r.condition(kube, "app", "Applied")["message"])
    assert present(kube, "one") == list(SUPPORT_KINDS)
    kube.patch("cluster", "local", {"spec": {"deploymentSchedule": None}})
    wait_for(lambda: present(kube, "one") == [])
    r.wait_ready(kube)


def test_rights_and_optional_config_are_taken_from_pods_that_stay(app, kube, audit):
    steady = web(volumes=mounts("extra", optional=True))
    app.apply(steady, m.configmap("extra"), rights("extra", "default"), m.service("web"))
    audit.mark()
    app.apply(steady, m.configmap("extra"), rights("extra", "default"))
    assert audit.requests(verb="list", resource="replicasets") == []
    app.apply(steady)
    assert present(kube, "extra") == []


def test_deletion_waits_for_its_own_pods_and_leaves_what_others_use(app, kube):
    later = [m.in_wave(found, 1) for found in support("own")]
    app.apply(later, web_using("own"), m.configmap("shared"), m.configmap("spent"))
    pod, let_go = end_slowly(kube)
    kube.apply(
        m.pod("guest", volumes=mounts("shared")),
        m.pod("done", restartPolicy="Never", volumes=mounts("spent")),
    )
    wait_for(lambda: kube.get("pod", "done")["status"]["phase"] == "Succeeded")
    assert f"Pod {kube.namespace}/guest still needs it" in app.using("--dry-run").delete().output
    delete = app.start_delete()
    delete.wait_output(f"once Pod {kube.namespace}/{pod} is gone")
    wait_for(lambda: "deletionTimestamp" in kube.get("pod", pod)["metadata"])
    assert present(kube, "own") == list(SUPPORT_KINDS)
    let_go()
    assert delete.wait() == 0
    assert present(kube, "own") == present(kube, "spent") == []
    assert kube.exists("configmap", "shared")
    assert f"Pod {kube.namespace}/guest still needs it" in delete.output


def test_an_account_that_sees_no_pods_waits_for_its_rollouts(app, kube):
    kinds = ["configmaps", "secrets", "deployments"]
    rules = [{"apiGroups": ["", "apps"], "resources": kinds, "verbs": ["*"]}]
    app = app.using("--kubeconfig", kube.account_kubeconfig("ci", rules))
    app.apply(m.configmap("one"), web(volumes=mounts("one")))
    second = [m.configmap("two"), web("2-hold", volumes=mounts("two"))]
    app.using("--wait=false").apply(second)
    assert kube.exists("configmap", "one")
    kube.set_outcome("lab/web", "ok")
    app.apply(second)
    assert not kube.exists("configmap", "one")
    app.delete()
    assert not kube.exists("configmap", "two")


def claim_spec(kube, size="1Gi"):
    return {
        "storageClassName": kube.namespace,
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": size}},
    }


def volume(kube, number=0):
    spec = {
        "storageClassName": kube.namespace,
        "capacity": {"storage": "5Gi"},
        "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": "example.com", "volumeHandle": f"{kube.namespace}-{number}"},
    }
    return m.manifest("v1", "PersistentVolume", f"{kube.namespace}-{number}", spec=spec)


def offer_volume(kube):
    """A claim that comes before the volume is available can keep its Pod waiting for minutes."""
    made = volume(kube)
    kube.apply(made)
    wait_for(lambda: kube.get("pv", made["metadata"]["name"])["status"]["phase"] == "Available")


def database(kube, size="1Gi", label="db"):
    spec = {
        "replicas": 1,
        "serviceName": "db",
        "selector": {"matchLabels": {"app": label}},
        "template": m.pod_template(label, "1"),
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec(kube, size)}],
    }
    return replaceable(m.manifest("apps/v1", "StatefulSet", "db", spec=spec))


def replaceable(target):
    return m.annotated(target, {"convoy.kumodo.io/replace": "true"})


def wait_adopted(kube, kind, name):
    uid = kube.uid("statefulset", "db")
    wait_for(lambda: kube.get(kind, name)["metadata"]["ownerReferences"][0]["uid"] == uid)


def kill_within_replacement(app, kube, fault_proxy, successor):
    """Leaves no StatefulSet, and no lock."""
    deletion = fault_proxy.strand("DELETE .*/statefulsets/db", served=True)
    apply = app.using("--kubeconfig", fault_proxy.kubeconfig).start(successor)
    deletion.wait_hit()
    kube.wait_gone("statefulset", "db")
    apply.kill()
    unlocked = {"metadata": {"annotations": {"convoy.kumodo.io/locked-by": None}}}
    kube.patch("secret", "convoy.inventory.app", unlocked)


def test_a_replaced_stateful_set_keeps_its_pods_and_claims(app, kube, fault_proxy):
    offer_volume(kube)
    app.apply(database(kube))
    wait_adopted(kube, "pvc", "data-db-0")
    pod, claim = kube.uid("pod", "db-0"), kube.uid("pvc", "data-db-0")

    app.apply(database(kube, "2Gi"))
    wait_adopted(kube, "pvc", "data-db-0")
    assert (kube.uid("pod", "db-0"), kube.uid("pvc", "data-db-0")) == (pod, claim)

    kill_within_replacement(app, kube, fault_proxy, database(kube, "3Gi"))
    app.apply(database(kube, "3Gi"))
    wait_adopted(kube, "pod", "db-0")
    wait_adopted(kube, "pvc", "data-db-0")
    assert (kube.uid("pod", "db-0"), kube.uid("pvc", "data-db-0")) == (pod, claim)

    app.apply(database(kube, "3Gi", label="sql"))
    assert kube.names("pods", "app=sql") == kube.names("pods") == ["db-0"]
    assert kube.uid("pvc", "data-db-0") == claim

    kill_within_replacement(app, kube, fault_proxy, database(kube, "4Gi", label="sql"))
    app.delete()
    kube.wait_gone("pod", "db-0")
    assert kube.uid("pvc", "data-db-0") == claim


def test_a_bound_claim_is_not_replaced_and_keeps_its_storage(app, kube):
    storage = m.manifest("storage.k8s.io/v1", "StorageClass", kube.namespace, provisioner="x.io/y")
    claim = m.manifest("v1", "PersistentVolumeClaim", "data", spec=claim_spec(kube))
    app.apply(storage, volume(kube), claim)
    uid = kube.uid("pvc", "data")
    changed = claim | {"spec": claim["spec"] | {"accessModes": ["ReadWriteMany"]}}
    advice = app.apply(storage, volume(kube), changed, code=1).stderr
    assert "would lose what it holds" in advice
    assert "annotate" not in advice
    refusal = app.apply(storage, volume(kube), replaceable(changed), code=1).stderr
    assert "its data would be lost" in refusal
    assert kube.uid("pvc", "data") == uid

    kube.patch("pvc", "data", {"metadata": {"annotations": NEVER}})
    assert f"PersistentVolumeClaim {kube.namespace}/data still needs it" in app.delete().output
    assert kube.exists("storageclass", kube.namespace)
    assert "deletionTimestamp" not in kube.get("pv", f"{kube.namespace}-0")["metadata"]


def own(kube, kind, name, owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {
        key: owner["metadata"][key] for key in ("name", "uid")
    }
    kube.patch(kind, name, {"metadata": {"ownerReferences": [reference]}})


def test_the_garbage_collector_gets_nothing_that_is_protected(app, kube):
    group = f"{kube.namespace}.example.com"
    offer_volume(kube)
    kube.apply(m.annotated(m.secret("issued"), NEVER))
    app.apply(
        database(kube),
        m.crd(group),
        m.manifest(f"{group}/v1", "Widget", "issuer"),
        m.configmap("owner"),
        m.annotated(m.configmap("precious"), NEVER),
    )
    wait_adopted(kube, "pvc", "data-db-0")
    kube.patch("pvc", "data-db-0", {"metadata": {"annotations": NEVER}})
    own(kube, "configmap", "precious", kube.get("configmap", "owner"))
    own(kube, "secret", "issued", kube.get(f"widgets.{group}", "issuer"))
    assert f"it owns Secret {kube.namespace}/issued" in app.delete().output
    kube.wait_gone("pod", "db-0")
    assert not kube.exists("configmap", "owner")
    assert kube.exists(f"widgets.{group}", "issuer")
    for kind, name in [("pvc", "data-db-0"), ("configmap", "precious")]:
        assert not {"ownerReferences", "deletionTimestamp"} & set(kube.get(kind, name)["metadata"])


def test_finalizers_and_webhooks_go_before_what_serves_them(app, kube, audit):
    group = f"{kube.namespace}.example.com"
    widget = with_metadata(m.manifest(f"{group}/v1", "Widget", "slow"), finalizers=SLOW)
    hook = {
        "name": f"check.{group}",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": kube.namespace, "name": "operator"}},
    }
    webhook = m.manifest(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", group, webhooks=[hook]
    )
    operator = [m.in_wave(found, 1) for found in (m.deployment("operator"), m.service("operator"))]
    app.using("--wait=false").apply(m.crd(group), widget, webhook, operator)
    audit.mark()
    delete = app.start_delete()
    delete.wait_output(SLOW[0])
    assert sorted(written(audit, verb="delete")) == sorted([group, "slow"])
    kube.patch(f"widgets.{group}", "slow", {"metadata": {"finalizers": None}})
    assert delete.wait() == 0
    assert not kube.exists("deployment", "operator")
