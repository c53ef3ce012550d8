"""What convoy refuses to delete, as a command and as a controller."""

import json

import pytest

from lab.files import write_files
from support import manifests as m
from support.app import with_metadata

pytest_plugins = ["support.app", "support.deployer"]

PREFIXES = ["convoy.kumodo.io", "krane.shopify.io", "kubernetes-deploy.shopify.io"]
BASE = m.configmap("base")
REPLACE = {"convoy.kumodo.io/replace": "true"}


def protected(target, prefix=PREFIXES[0]):
    return m.annotated(target, {f"{prefix}/prune": "never"})


def maps(count, name="c"):
    return [m.configmap(f"{name}{i}") for i in range(count)]


def writes(audit):
    """All but the controller's reports. The inventory counts."""
    reports = ("releases", "clusters", "gitrepositories", "events")
    return [write for write in audit.writes() if write.resource not in reports]


def with_new_selector(deployment):
    template = deployment["spec"]["template"] | {"metadata": {"labels": {"app": "other"}}}
    changed = {"selector": {"matchLabels": {"app": "other"}}, "template": template}
    return deployment | {"spec": deployment["spec"] | changed}


def test_dropping_or_renaming_what_is_protected_stops_before_any_write(deployer, kube, audit):
    names = ["web", "api", "db"]
    workloads = [protected(m.deployment(n), p) for n, p in zip(names, PREFIXES, strict=True)]
    deployer.deploy(BASE, workloads)
    uids = [kube.uid("deployment", name) for name in names]
    deployer.look_again()
    audit.mark()

    message = deployer.refused("PruneProtected", m.configmap("base", key="new"))
    for part in [*(f"Deployment {kube.namespace}/{n}" for n in names), "remove the annotation"]:
        assert part in message
    renamed = protected(m.deployment("web-2"))
    message = deployer.refused("PruneProtected", BASE, renamed, workloads[1:])
    assert f"never: Deployment {kube.namespace}/web." in message
    assert writes(audit) == []
    assert [kube.uid("deployment", name) for name in names] == uids

    deployer.deploy(BASE, m.deployment("web"), workloads[1:])
    deployer.deploy(BASE, workloads[1:])
    assert kube.names("deployments") == ["api", "db"]


def test_a_protected_deployment_outlives_its_namespace_and_its_release(deployer, kube):
    space = kube.within(f"{kube.namespace}-b")
    web = with_metadata(protected(m.deployment("web")), namespace=space.namespace)
    deployer.include_namespaces_and_crds()
    deployer.deploy(BASE, m.manifest("v1", "Namespace", space.namespace), web)
    uid = space.uid("deployment", "web")

    assert f"Deployment {space.namespace}/web" in deployer.refused("PruneProtected", BASE)
    deployer.deploy(BASE, web)
    deployer.wait_said(f"still holds Deployment {space.namespace}/web")
    deployer.remove()
    deployer.wait_said("annotated prune: never")
    assert not kube.exists("configmap", "base")
    assert not kube.is_going("namespace", space.namespace)
    assert space.uid("deployment", "web") == uid


def test_a_protected_deployment_survives_a_rollback(deployer, kube):
    deployer.deploy(BASE)
    deployer.deploy(m.configmap("base", key="new"), protected(m.deployment("web")))
    uid = kube.uid("deployment", "web")
    deployer.roll_back()
    assert kube.get("configmap", "base")["data"] == BASE["data"]
    assert kube.uid("deployment", "web") == uid


def test_a_crd_stays_while_it_holds_a_protected_object(deployer, kube):
    group, idle = f"{kube.namespace}.test", f"{kube.namespace}.idle.test"
    widget = protected(m.manifest(f"{group}/v1", "Widget", "precious"))
    deployer.include_namespaces_and_crds()
    deployer.deploy(BASE, m.crd(group), m.crd(idle), widget)
    deployer.deploy(BASE, widget)
    assert kube.is_going("crd", f"widgets.{idle}")
    deployer.remove()
    assert not kube.is_going("crd", f"widgets.{group}")
    assert kube.exists(f"widgets.{group}", "precious")


def test_the_keep_annotations_of_other_tools_hold_through_pruning_and_deletion(deployer, kube):
    marks = {
        "argo": {"argocd.argoproj.io/sync-options": "Prune=false"},
        "flux": {"kustomize.toolkit.fluxcd.io/prune": "disabled"},
        "helm": {"helm.sh/resource-policy": "keep"},
    }
    deployer.deploy(BASE, [m.annotated(m.configmap(name), mark) for name, mark in marks.items()])
    deployer.deploy(BASE)
    deployer.remove()
    assert kube.names("configmaps", "convoy.kumodo.io/owner") == list(marks)


def test_an_empty_render_prunes_nothing(deployer, kube, audit):
    deployer.deploy(BASE)
    deployer.look_again()
    audit.mark()
    assert "to remove everything, delete" in deployer.refused("EmptyRender", "# nothing\n")
    assert writes(audit) == []
    assert kube.exists("configmap", "base")


@pytest.mark.parametrize(
    ("total", "pruned", "code"),
    [(11, 10, 0), (22, 11, 0), (21, 11, 3)],
    ids=["ten are never too many", "half is not over half", "eleven and over half"],
)
def test_the_mass_prune_limit_at_its_edges(app, kube, total, pruned, code):
    app.apply(maps(total))
    app.apply(maps(total - pruned), code=code)
    left = kube.names("configmaps", "convoy.kumodo.io/owner")
    assert len(left) == (total if code else total - pruned)


def test_a_mass_prune_is_allowed_for_that_revision_only(deployer, kube, audit):
    deployer.deploy(maps(12, "a"))
    deployer.look_again()
    audit.mark()
    message = deployer.refused("MassPrune", maps(12, "b"))
    assert "12 of 12" in message
    assert "--allow-mass-prune" in message
    assert writes(audit) == []
    deployer.allow_mass_prune()
    assert not kube.exists("configmap", "a0")
    deployer.refused("MassPrune", BASE)
    assert kube.exists("configmap", "b0")


def test_turning_pruning_on_later_meets_the_mass_prune_limit(deployer, kube, audit):
    deployer.set_pruning(False)
    deployer.deploy(BASE, maps(11))
    deployer.deploy(BASE)
    deployer.set_pruning(True)
    assert "11 of 12" in deployer.refused("MassPrune", BASE)
    assert audit.writes(verb="delete", resource="configmaps") == []
    deployer.allow_mass_prune()
    assert kube.names("configmaps", "convoy.kumodo.io/owner") == ["base"]


def test_diff_gives_the_verdict_of_each_guard(app, kube, audit):
    precious = protected(m.configmap("precious"))
    app.apply(precious, maps(11))
    audit.mark()
    as_json = app.using("-o", "json")
    for reason, content in (("MassPrune", precious), ("EmptyRender", "# nothing\n")):
        assert json.loads(as_json.diff(content, code=3).stdout)["reason"] == reason
    output = app.diff(maps(11), code=3).output
    assert f"keep ConfigMap {kube.namespace}/precious" in output
    assert "remove the annotation" in output
    app.using("--allow-mass-prune").diff(precious, code=1)
    assert audit.writes() == []


@pytest.mark.parametrize("case", ["protected", "protected by this render", "adopted"])
def test_a_replacement_keeps_what_is(case, app, kube):
    web = m.annotated(m.deployment("web"), REPLACE)
    if case == "adopted":
        kube.apply(web)
    app.apply(protected(web) if case == "protected" else web)
    uid = kube.uid("deployment", "web")
    changed = with_new_selector(protected(web) if case == "protected by this render" else web)
    why = "convoy did not create it" if case == "adopted" else "prune: never"
    assert why in app.diff(changed, code=2).output
    assert why in app.apply(changed, code=1).stderr
    assert kube.uid("deployment", "web") == uid


@pytest.mark.parametrize("sync", ["install", "upgrade"])
def test_what_is_protected_or_adopted_is_kept_after_a_failed(sync, app, kube):
    kube.apply(m.configmap("adopted"))
    if sync == "upgrade":
        app.apply(BASE)
    new = [m.configmap("adopted"), protected(m.configmap("precious")), m.configmap("plain")]
    app.using("--rollback=on-release-failure").apply(BASE, new, m.job("check", "fail"), code=1)
    assert kube.exists("configmap", "adopted")
    assert kube.exists("configmap", "precious")
    assert kube.exists("configmap", "plain") == (sync == "install")


def test_a_chart_that_gives_only_its_crds_is_an_empty_render(convoy, kube, tmp_path):
    group = f"{kube.namespace}.example.com"
    crds = {"crds/widgets.yaml": m.crd(group)}
    write_files(tmp_path / "full", m.chart("app", {"a.yaml": m.configmap("a")}) | crds)
    write_files(tmp_path / "bare", m.chart("app", {"a.yaml": "# switched off\n"}) | crds)
    convoy.run("apply", "app", "--chart", tmp_path / "full")
    assert "EmptyRender" in convoy.run("apply", "app", "--chart", tmp_path / "bare", code=3).stderr
    assert kube.exists("configmap", "a")
