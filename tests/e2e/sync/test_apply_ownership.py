"""What is ours to change or delete: the inventory, the lock, drift, and the guards."""

import random
import string

import pytest

from lab.wait import wait_for
from support import manifests as m
from support.app import OWNER_LABEL, with_metadata, written

pytest_plugins = ["support.app"]

BASE = m.configmap("base")
NEVER = {"convoy.kumodo.io/prune": "never"}


def noise(seed, length):
    """Text that compresses badly."""
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def test_an_object_with_copied_labels_is_never_pruned(app, kube):
    app.apply(BASE, m.configmap("ours"))
    ours = kube.get("configmap", "ours")["metadata"]
    marks = {"labels": ours["labels"], "annotations": ours["annotations"]}
    kube.apply(with_metadata(m.configmap("copy"), **marks))
    app.apply(BASE)
    app.delete()
    assert kube.names("configmaps", OWNER_LABEL) == ["copy"]


def test_an_object_made_again_by_another_is_kept(app, kube):
    app.apply(BASE, m.configmap("a"))
    labels = kube.get("configmap", "a")["metadata"]["labels"]
    kube.delete("configmap", "a")
    kube.apply(with_metadata(m.configmap("a"), labels=labels))
    assert "made it again" in app.apply(BASE).output
    assert kube.exists("configmap", "a")


def test_an_object_stays_itself_across_api_versions(app, kube):
    group = f"{kube.namespace}.test"

    def serve(*versions):
        definition = m.crd(group, versions=("v1", "v2", "v3"))
        for version in definition["spec"]["versions"]:
            version["served"] = version["name"] in versions
        kube.apply(definition)

        def served():
            return {v["version"] for v in kube.lab.api.get(f"/apis/{group}")["versions"]}

        wait_for(lambda: served() == set(versions))

    def read(version):
        return kube.lab.api.get(f"/apis/{group}/{version}/namespaces/{kube.namespace}/widgets")

    def widget(version, **spec):
        return m.manifest(f"{group}/{version}", "Widget", "w", spec=spec)

    serve("v1")
    app.apply(widget("v1", size=1, colour="red"))
    [before] = read("v1")["items"]
    serve("v2")
    app.apply(widget("v2", size=2))
    [after] = read("v2")["items"]
    assert (after["metadata"]["uid"], after["spec"]) == (before["metadata"]["uid"], {"size": 2})
    serve("v3")
    app.delete()
    assert read("v3")["items"] == []


@pytest.mark.parametrize("way", ["--prune=false", "--take-ownership"])
def test_an_object_moves_between_names_with_its_uid(app, kube, way):
    moved, heir = m.configmap("moved"), app.named("heir")
    app.apply(BASE, moved)
    uid = kube.uid("configmap", "moved")
    if way == "--prune=false":
        app.using(way).apply(BASE)
        heir.apply(moved)
    else:
        heir.using(way).apply(moved)
    app.apply(BASE)
    app.delete()
    assert kube.uid("configmap", "moved") == uid
    heir.delete()
    assert not kube.exists("configmap", "moved")


def test_what_another_name_still_renders_is_refused(app, kube, audit):
    app.apply(BASE)
    audit.mark()
    result = app.named("rival").apply(m.configmap("first"), m.in_wave(BASE, 1), code=None)
    assert result.code != 0
    assert f"belongs to Release {kube.namespace}/app" in result.stderr
    assert audit.writes() == []


def test_what_a_killed_sync_created_is_pruned(app, kube, fault_proxy):
    held = fault_proxy.hold("PATCH .*/configmaps/slow")
    proxied = app.using("--kubeconfig", fault_proxy.kubeconfig)
    apply = proxied.start(m.configmap("made"), m.configmap("slow"))
    held.wait_hit()
    wait_for(lambda: kube.exists("configmap", "made"))
    apply.kill()
    # Someone else takes a name that was recorded but never written.
    kube.apply(m.configmap("slow"))
    assert "another sync" in app.apply(BASE).output
    assert not kube.exists("configmap", "made")
    assert kube.exists("configmap", "slow")
    app.delete()
    assert kube.names("secrets") == []


def test_a_second_apply_waits_while_the_first_writes(app, kube, audit, fault_proxy):
    held = fault_proxy.hold("PATCH .*/configmaps/one")
    first = app.using("--kubeconfig", fault_proxy.kubeconfig).start(m.configmap("one"))
    held.wait_hit()
    second = app.start(m.configmap("two"))
    second.wait_output("another sync")
    assert written(audit) == []
    held.release()
    assert second.wait() == 0
    assert first.wait() == 0 or "replaced this one" in first.output
    assert kube.names("configmaps", OWNER_LABEL) == ["two"]


def test_racing_applies_leave_one_whole_render(app, kube):
    renders = [[f"r{racer}-{i}" for i in range(5)] for racer in range(3)]
    racers = [app.start([m.configmap(name) for name in names]) for names in renders]
    for racer in racers:
        assert racer.wait() == 0 or "replaced this one" in racer.output
    assert kube.names("configmaps", OWNER_LABEL) in renders
    app.delete()
    assert kube.names("configmaps", OWNER_LABEL) + kube.names("secrets") == []


@pytest.mark.parametrize(
    "patch",
    [
        pytest.param({"data": {"key": "edited"}}, id="changed field"),
        pytest.param({"data": {"key": None}}, id="removed field"),
        pytest.param({"metadata": {"labels": {OWNER_LABEL: None}}}, id="removed label"),
    ],
)
def test_drift_is_corrected_and_the_fields_of_others_stay(app, kube, audit, patch):
    content = [BASE, m.configmap("a")]
    app.apply(content)
    kube.apply(m.configmap("a", theirs="1"), server_side=True)
    kube.patch("configmap", "a", patch)
    audit.mark()
    app.diff(content, code=1)
    app.apply(content)
    assert set(written(audit)) == {"a"}
    live = kube.get("configmap", "a")
    assert live["data"] == {"key": "value", "theirs": "1"}
    assert OWNER_LABEL in live["metadata"]["labels"]


def test_drift_by_scaling_and_in_a_secret_is_corrected(app, kube):
    content = [m.deployment("web", replicas=1), m.secret("login", password="a")]
    app.apply(content)
    data = kube.get("secret", "login")["data"]
    kube.kubectl("scale", "deployment/web", "--replicas=0")
    kube.patch("secret", "login", {"stringData": {"password": "b"}})
    app.apply(content)
    assert kube.get("deployment", "web")["spec"]["replicas"] == 1
    assert kube.get("secret", "login")["data"] == data


def test_a_deleted_object_is_made_again_and_is_ours(app, kube):
    app.apply(BASE)
    kube.delete("configmap", "base")
    assert "missing" in app.status().lower()
    app.apply(BASE)
    assert kube.exists("configmap", "base")
    app.delete()
    assert not kube.exists("configmap", "base")


def test_an_object_that_lost_our_label_is_still_pruned(app, kube):
    app.apply(BASE, m.configmap("a"))
    kube.patch("configmap", "a", {"metadata": {"labels": None}})
    app.apply(BASE)
    assert not kube.exists("configmap", "a")


def test_fields_that_the_render_does_not_set_are_no_drift(app, kube, audit):
    app.apply(m.deployment("web"))
    kube.kubectl("scale", "deployment/web", "--replicas=2")
    kube.patch("deployment", "web", {"metadata": {"labels": {"team": "a"}}})
    audit.mark()
    app.apply(m.deployment("web"))
    assert audit.writes() == []


def test_an_account_confined_to_its_namespace_is_enough(app, kube):
    verbs = ["get", "list", "watch", "create", "update", "patch", "delete"]
    kinds = ["secrets", "configmaps", "deployments"]
    rules = [{"apiGroups": ["", "apps"], "resources": kinds, "verbs": verbs}]
    confined = app.using("--kubeconfig", kube.account_kubeconfig("deployer", rules))
    content = [m.deployment("web"), m.in_wave(BASE, 1, "waitForHealthy")]
    confined.apply(content, m.configmap("old"))
    confined.diff(content, code=1)
    confined.apply(content)
    assert "Ready" in confined.status()
    assert "forbidden" in confined.apply(content, m.service("web"), code=1).stderr
    confined.delete()
    assert kube.names("configmaps", OWNER_LABEL) + kube.names("secrets") == []


@pytest.mark.long
def test_a_large_render_is_split_and_leaves_no_secret_behind(app, kube):
    def render(seed):
        return [m.configmap(f"big-{i}", key=noise(seed + i, 600_000)) for i in range(3)]

    app.apply(render(0))
    first = set(kube.names("secrets"))
    assert len(first) > 3
    # The last healthy render outlives the limit, so it takes two more to drop the first.
    app.using("--keep-history=1").apply(render(10))
    app.using("--keep-history=1").apply(render(20))
    assert first & set(kube.names("secrets")) == {"convoy.inventory.app"}
    app.delete()
    assert kube.names("secrets") == []


def test_a_large_inventory_is_split_and_leaves_no_secret_behind(app, kube):
    # A Role's name has no length limit, so few objects make a large inventory.
    roles = [m.manifest("rbac.authorization.k8s.io/v1", "Role", noise(i, 8000)) for i in range(110)]
    app.apply(roles)
    assert "data" not in kube.get("secret", "convoy.inventory.app")
    app.apply(roles[1:])
    assert len(kube.names("roles")) == len(roles) - 1
    app.delete()
    assert kube.names("roles") + kube.names("secrets") == []


def test_an_empty_render_is_refused(app, audit):
    app.apply(BASE)
    audit.mark()
    assert "no objects" in app.apply("# nothing\n", code=3).stderr
    assert audit.writes() == []


@pytest.mark.parametrize(
    "prefix", ["convoy.kumodo.io", "krane.shopify.io", "kubernetes-deploy.shopify.io"]
)
def test_prune_never_on_the_live_object_stops_the_sync_before_any_write(app, kube, audit, prefix):
    app.apply(m.configmap("precious"))
    kube.patch("configmap", "precious", {"metadata": {"annotations": {f"{prefix}/prune": "never"}}})
    audit.mark()
    outcome = app.outcome(BASE, code=3)
    assert outcome["reason"] == "PruneProtected"
    assert "precious" in outcome["message"]
    assert audit.writes() == []
    kube.patch("configmap", "precious", {"metadata": {"annotations": {f"{prefix}/prune": None}}})
    app.apply(BASE)
    assert not kube.exists("configmap", "precious")


def test_prune_never_stops_the_sync_though_our_label_is_gone(app, kube, audit):
    app.apply(m.annotated(m.configmap("precious"), NEVER))
    kube.patch("configmap", "precious", {"metadata": {"labels": None}})
    audit.mark()
    app.apply(BASE, code=3)
    assert audit.writes() == []


def test_delete_leaves_a_protected_object_and_says_so(app, kube):
    app.apply(BASE, m.annotated(m.configmap("precious"), NEVER))
    assert "prune: never" in app.delete().output
    assert kube.names("configmaps", OWNER_LABEL) + kube.names("secrets") == ["precious"]


def test_a_protection_added_just_before_the_deletion_counts(app, kube, fault_proxy):
    app.apply(BASE, m.configmap("precious"))
    held = fault_proxy.hold("DELETE .*/configmaps/precious")
    apply = app.using("--kubeconfig", fault_proxy.kubeconfig).start(BASE)
    held.wait_hit()
    kube.patch("configmap", "precious", {"metadata": {"annotations": NEVER}})
    held.release()
    apply.wait()
    assert "prune: never" in apply.output
    assert kube.exists("configmap", "precious")


def test_the_keep_annotations_of_other_tools_keep_without_failing(app, kube, audit):
    marks = {
        "argo": {"argocd.argoproj.io/sync-options": "Validate=false,Prune=false"},
        "flux": {"kustomize.toolkit.fluxcd.io/prune": "disabled"},
        "helm": {"helm.sh/resource-policy": "keep"},
    }
    app.apply(BASE, [m.annotated(m.configmap(name), mark) for name, mark in marks.items()])
    app.apply(BASE)
    audit.mark()
    app.apply(BASE)
    assert audit.writes() == []
    app.delete()
    assert kube.names("configmaps", OWNER_LABEL) == list(marks)


def test_namespaces_and_crds_are_pruned_only_with_their_flags(app, kube):
    space, crd = f"{kube.namespace}-b", m.crd(f"{kube.namespace}.test")

    def going():
        return kube.is_going("namespace", space), kube.is_going("crd", crd["metadata"]["name"])

    app.apply(BASE, m.manifest("v1", "Namespace", space), crd)
    app.apply(BASE)
    assert going() == (False, False)
    app.using("--include-crds").apply(BASE)
    assert going() == (False, True)
    app.using("--include-namespaces").apply(BASE)
    assert going() == (True, True)


def test_a_namespace_or_crd_that_others_use_outlives_a_deletion(app, kube):
    space, group = f"{kube.namespace}-b", f"{kube.namespace}.test"
    app.apply(m.manifest("v1", "Namespace", space), m.crd(group))
    kube.within(space).apply(m.configmap("theirs"))
    kube.apply(m.manifest(f"{group}/v1", "Widget", "theirs"))
    output = app.using("--include-namespaces", "--include-crds").delete().output
    assert f"still holds ConfigMap {space}/theirs" in output
    assert f"still holds Widget {kube.namespace}/theirs" in output
    assert not kube.is_going("namespace", space)
    assert not kube.is_going("crd", f"widgets.{group}")


def test_a_custom_kind_named_event_counts_as_contents(app, kube):
    space, group = f"{kube.namespace}-b", f"{kube.namespace}.test"
    app.apply(m.manifest("v1", "Namespace", space), m.crd(group, "Event"))
    kube.within(space).apply(m.manifest(f"{group}/v1", "Event", "theirs"))
    output = app.using("--include-namespaces", "--include-crds").delete().output
    assert output.count(f"still holds Event {space}/theirs") == 2
    kube.delete("crd", f"events.{group}")


def test_a_namespace_that_holds_a_protected_object_stays(app, kube):
    space = f"{kube.namespace}-b"
    precious = with_metadata(m.annotated(m.configmap("precious"), NEVER), namespace=space)
    app.apply(m.manifest("v1", "Namespace", space), precious)
    app.using("--include-namespaces").delete()
    assert not kube.is_going("namespace", space)


def test_a_namespace_that_holds_its_own_inventory_comes_and_goes(app, kube):
    space = f"{kube.namespace}-b"
    inside = app.using("-n", space)
    inside.apply(m.manifest("v1", "Namespace", space), m.deployment("web"), m.service("web"))
    inside.using("--include-namespaces").delete()
    assert kube.is_going("namespace", space)
