"""Other tools' annotations are honoured or reported, and a slip in convoy's own is refused."""

import json
import re

import pytest

from lab.tools import ROOT
from lab.wait import wait_for
from support import manifests as m
from support.app import with_metadata, written

pytest_plugins = ["support.app", "support.deployer"]

OPTIONS = "argocd.argoproj.io/sync-options"
FLUX = "kustomize.toolkit.fluxcd.io/"
IF_NOT_PRESENT = {FLUX + "ssa": "IfNotPresent"}
HOTFIX = {FLUX + "reconcile": "disabled"}
NO_DRIFT = {"helm.toolkit.fluxcd.io/driftDetection": "disabled"}


def config(name, value="rendered", annotations=None):
    made = m.configmap(name) | {"data": {"v": value}}
    return m.annotated(made, annotations) if annotations else made


def values(kube):
    found = {item["metadata"]["name"]: item["data"].get("v") for item in kube.items("configmaps")}
    return {name: value for name, value in found.items() if value}


def edit(kube, name, annotations=None):
    change = {"data": {"v": "live"}, "metadata": {"annotations": annotations or {}}}
    kube.patch("configmap", name, change)


def test_what_is_kept_in_a_prune_and_in_a_deletion(deployer, kube):
    stays = [config("plain"), config("claim", annotations={OPTIONS: "Delete=false"})]
    deployer.deploy(
        *stays,
        config("dropped", annotations={OPTIONS: "Delete=confirm"}),
        config("argo", annotations={OPTIONS: "Prune=false"}),
        config("krane", annotations={"krane.shopify.io/deploy-method-override": "create"}),
        with_metadata(config("fleet"), labels={"objectset.rio.cattle.io/prune": "false"}),
    )
    deployer.wait_said("deploy-method-override: it does not work as in krane")
    deployer.deploy(*stays)
    assert set(values(kube)) == {"plain", "claim", "argo", "krane", "fleet"}
    deployer.remove()
    assert set(values(kube)) == {"claim", "argo", "krane", "fleet"}


def test_hands_off_markers_hold_in_updates_repairs_and_prunes(deployer, kube):
    def render(value):
        return [
            *(config(name, value, IF_NOT_PRESENT) for name in ("seed", "foreign")),
            *(config(name, value) for name in ("hotfix", "foreign-hotfix", "plain")),
            config("ignored", value, {FLUX + "ssa": "Ignore"}),
            config("drifts", "rendered", NO_DRIFT),
        ]

    kube.apply(config("foreign", "live"), config("foreign-hotfix", "live", HOTFIX))
    deployer.deploy(*render("first"), config("dropped-hotfix"))
    for name in ("hotfix", "dropped-hotfix"):
        edit(kube, name, HOTFIX)
    for name in ("seed", "drifts", "plain"):
        edit(kube, name)
    left = ("seed", "foreign", "hotfix", "foreign-hotfix", "dropped-hotfix", "drifts")
    deployer.look_again()
    wait_for(lambda: values(kube)["plain"] == "first")
    deployer.restart()
    deployer.deploy(*render("second"))
    assert values(kube) == dict.fromkeys(left, "live") | {"plain": "second"}
    deployer.wait_said("it is left as it is")

    kube.patch("configmap", "hotfix", {"metadata": {"annotations": dict.fromkeys(HOTFIX)}})
    kube.delete("configmap", "seed")
    deployer.look_again()
    wait_for(lambda: values(kube)["hotfix"] == values(kube)["seed"] == "second")
    deployer.remove()
    assert set(values(kube)) == {"foreign", "foreign-hotfix", "dropped-hotfix"}


def test_what_is_left_alone_is_no_change_and_costs_no_write(app, kube, audit):
    kube.apply(config("foreign", "live"), config("hotfix", "live", HOTFIX))
    render = [config(name, annotations=IF_NOT_PRESENT) for name in ("foreign", "seed")]
    render += [config("hotfix"), config("plain")]
    assert not re.search("foreign|hotfix", app.diff(*render, code=1).stdout)
    audit.mark()
    app.apply(*render)
    assert audit.requests(verb="get", resource="configmaps", name="plain") == []
    app.named("other").apply(render[1])
    edit(kube, "seed")
    audit.mark()
    app.diff(*render)
    app.apply(*render)
    assert audit.writes() == []
    assert not re.search("Drifted|Missing|Pending", app.status())


def test_a_protection_holds_though_it_never_reaches_the_object(app, kube):
    app.apply(config("seed", annotations=IF_NOT_PRESENT))
    app.apply(config("seed", annotations=IF_NOT_PRESENT | {FLUX + "prune": "disabled"}))
    app.delete()
    assert kube.exists("configmap", "seed")


def test_merge_keeps_what_kubectl_set_in_a_takeover(app, kube, manifest_file):
    old = [m.configmap(name) | {"data": {"v": "old", "extra": "x"}} for name in ("merged", "plain")]
    kube.kubectl("apply", "-f", manifest_file(*old))
    app.apply(config("merged", annotations={FLUX + "ssa": "Merge"}), config("plain"))
    assert kube.get("configmap", "merged")["data"] == {"v": "rendered", "extra": "x"}
    assert kube.get("configmap", "plain")["data"] == {"v": "rendered"}


def test_a_wave_and_a_hook_wait_for_kinds_that_an_operator_registers(app, kube, audit):
    group = f"{kube.namespace}.test"
    later = {OPTIONS: "SkipDryRunOnMissingResource=true"}
    hook = later | {"argocd.argoproj.io/hook": "PostSync"}
    render = [
        config("operator"),
        m.in_wave(m.annotated(m.manifest(f"{group}/v1", "Widget", "w"), later), 1),
        m.in_wave(m.annotated(m.manifest(f"{group}/v1", "Global", "g"), later), 1),
        m.annotated(m.manifest(f"{group}/v1", "Notice", "note"), hook),
    ]
    crds = {kind: m.crd(group, kind) for kind in ("Widget", "Global", "Notice")}
    for kind in ("Global", "Notice"):  # which convoy cannot know beforehand
        crds[kind]["spec"]["scope"] = "Cluster"
    app.diff(*render, code=1)
    apply = app.start(*render)
    apply.wait_output("waits for the cluster to serve Global")
    assert kube.exists("configmap", "operator")
    kube.apply(crds["Widget"], crds["Global"])
    apply.wait_output("waits for the cluster to serve Notice")
    kube.apply(crds["Notice"])
    assert apply.wait() == 0
    assert {"w", "g", "note"} <= set(written(audit))
    audit.mark()
    app.apply(*render)
    assert audit.writes() == []


def test_prune_last_waits_for_health(app, kube):
    app.apply(config("old", annotations={OPTIONS: "PruneLast=true"}))
    apply = app.start(m.deployment("web", "hold"))
    apply.wait_output("pruning with PruneLast=true waits")
    assert kube.exists("configmap", "old")
    kube.set_outcome("lab/web", "ok")
    assert apply.wait() == 0
    assert not kube.exists("configmap", "old")


def test_a_misspelt_key_of_convoys_is_refused_before_any_write(app, audit):
    slip = config("data", annotations={"convoy.kumodo.io/Prune": "never"})
    output = app.apply(config("other"), slip, code=2).output
    assert "did you mean convoy.kumodo.io/prune?" in output
    assert audit.writes() == []


@pytest.mark.parametrize(
    ("key", "code", "part"),
    [(OPTIONS, 0, "warnings"), ("convoy.kumodo.io/sync-options", 2, "findings")],
)
def test_check_names_the_key(offline_convoy, manifest_file, key, code, part):
    path = manifest_file(config("data", annotations={key: "Validate=false"}))
    assert key in offline_convoy.run("check", "-f", path, code=code).stdout
    report = json.loads(offline_convoy.run("check", "-f", path, "-o", "json", code=code).stdout)
    assert [found["field"] for found in report[part]] == [f"metadata.annotations[{key}]"]
    assert report["succeeded"] == (code == 0)


def test_every_key_that_convoy_writes_or_documents_is_in_the_table(offline_convoy):
    key = re.compile(
        r'(?:(?<![.\w])convoy\.kumodo\.io/|ANNOTATION_PREFIX ")([a-z-]*[a-z])\b(?!\.kumodo)'
    )
    files = [
        *ROOT.glob("src/**/*.[ch]"),
        *ROOT.glob("docs/**/*.md"),
        *ROOT.glob("deploy/**/*.yaml"),
    ]
    used = {name for path in files for name in key.findall(path.read_text())}
    listed = set(key.findall(offline_convoy.run("manual", "annotations").stdout))
    finalizers, secret_types, graph_keys = {"finalizer", "heal"}, {"part"}, {"automatic"}
    assert used - listed == finalizers | secret_types | graph_keys
