"""The controller follows the apps of another tool, whose CRDs the cluster does not have."""

import json
import re

import pytest

from lab.files import write_files
from lab.wait import wait_for
from support import flux
from support import manifests as m
from support import releases as r

SETTINGS = """
apiVersion: v1
kind: ConfigMap
metadata: {name: from-chart}
data: {size: {{ .Values.size | quote }}}
"""


def migrate(convoy, kube, git_repo, *flags):
    checkout = f"{git_repo.url}={git_repo.folder}"
    root = git_repo.folder / "root"
    result = convoy.run("import", "-f", root / "sync.yaml", "--checkout", checkout, *flags)
    kube.kubectl("apply", "-f", "-", stdin=result.stdout)


def root_files(here, git_repo, **spec):
    sync = [flux.git_repository(here, git_repo.url), flux.kustomization(here, "root", **spec)]
    return {"root/sync.yaml": sync}


def test_a_repository_runs_from_its_root(controller, convoy, kube, git_repo, helm_repo):
    here = kube.namespace
    helm_repo.publish(m.chart("web", {"settings.yaml": SETTINGS}))
    apps = [flux.kustomization(here, name) for name in ("web", "sources")]
    git_repo.commit(
        root_files(here, git_repo)
        | {
            "root/flux.yaml": flux.controller(),
            "root/apps.yaml": [*apps, flux.kustomization(here, "odd", novel="hunter2")],
            "sources/charts.yaml": flux.helm_repository(here, helm_repo.url),
            "web/app.yaml": flux.helm_release(here, "web", values={"size": 1}),
            "odd/settings.yaml": m.configmap("odd"),
        }
    )
    migrate(convoy, kube, git_repo)
    for name in ("root", "web", "web.helm"):
        kube.wait_condition("release", name, "Ready")
    assert kube.get("configmap", "from-chart")["data"] == {"size": "1"}
    assert kube.items("deployments") == []

    kube.wait_condition("release", "odd", "Ready", "False", "NotTranslated")
    for command in (("why", "odd"), ("status",)):
        said = convoy.run(*command, "-n", here, code=None).output
        assert re.search(rf"root/apps.yaml:\d+: Kustomization {here}/odd: spec.novel", said)
        assert "hunter2" not in said
    assert not kube.exists("configmap", "odd")

    # One app is mended, and one that ran becomes untranslatable.
    uid = kube.uid("configmap", "from-chart")
    git_repo.commit(
        {
            "root/apps.yaml": [*apps, flux.kustomization(here, "odd")],
            "web/app.yaml": flux.helm_release(here, "web", values={"size": 2}, novel=1),
        }
    )
    kube.wait_condition("release", "web.helm", "Ready", "False", "NotTranslated")
    wait_for(lambda: kube.exists("configmap", "odd"), "the mended app")
    assert kube.get("configmap", "from-chart")["data"] == {"size": "1"}
    assert kube.get("release", "web.helm")["spec"]["content"]["type"] == "helm"

    git_repo.commit({"web/app.yaml": flux.helm_release(here, "web", values={"size": 3})})
    wait_for(lambda: kube.get("configmap", "from-chart")["data"] == {"size": "3"})
    assert kube.uid("configmap", "from-chart") == uid

    kube.delete("release", "root")
    kube.wait_gone("release", "root")
    assert kube.names("releases") == []
    assert not kube.exists("configmap", "from-chart")


@pytest.mark.long
def test_a_root_hears_the_commit_that_mends_it(controller, convoy, kube, git_repo):
    here = kube.namespace
    git_repo.commit(root_files(here, git_repo) | {"root/a.yaml": m.configmap("a")})
    migrate(convoy, kube, git_repo)
    kube.wait_condition("release", "root", "Ready")
    odd = [
        flux.git_repository(here, git_repo.url, novel=1),
        flux.kustomization(here, "root", novel=1),
    ]
    git_repo.commit({"root/sync.yaml": odd})
    wait_for(lambda: len([n for n in kube.names("releases") if n.endswith(".held")]) == 2)
    git_repo.commit(
        root_files(here, git_repo, namePrefix="new-", path="./other")
        | {"other/b.yaml": m.configmap("b")}
    )
    wait_for(lambda: kube.exists("configmap", "new-b"), "the root to follow its own definition")
    wait_for(lambda: kube.names("releases") == ["root"], "the placeholders to go")


def test_a_source_that_was_never_translated_fails_its_apps(controller, convoy, kube, git_repo):
    here = kube.namespace
    source = flux.git_repository(here, "oci://127.0.0.1:1/app", "other")
    app = flux.kustomization(here, "app", sourceRef={"kind": "OCIRepository", "name": "other"})
    files = {"root/app.yaml": [source | {"kind": "OCIRepository"}, app]}
    git_repo.commit(root_files(here, git_repo) | files)
    migrate(convoy, kube, git_repo)
    cause = f"OCIRepository {here}/other: spec.ref"
    wait_for(lambda: cause in str(kube.get("release", "app")["status"]["conditions"]))


@pytest.mark.long
def test_a_source_decides_the_revision_and_may_be_held(controller, convoy, kube, git_repo):
    here = kube.namespace
    git_repo.commit({"app/a.yaml": m.configmap("app", at="old")})
    git_repo.git("tag", "old")

    def sources(**spec):
        return {"root/other.yaml": flux.git_repository(here, git_repo.url, "other", **spec)}

    app = flux.kustomization(here, "app", sourceRef={"kind": "GitRepository", "name": "other"})
    files = {"root/app.yaml": app, "app/a.yaml": m.configmap("app", at="new")}
    git_repo.commit(root_files(here, git_repo) | files | sources(ref={"tag": "old"}))
    migrate(convoy, kube, git_repo)
    wait_for(lambda: kube.get("configmap", "app")["data"] == {"at": "old"})
    git_repo.commit(sources(novel=1))
    kube.wait_condition("release", "app", "Ready", "False", "SourceFailed")
    assert "spec.novel" in convoy.run("why", "app", "-n", here, code=None).output
    assert kube.get("configmap", "app")["data"] == {"at": "old"}
    git_repo.commit(sources())
    wait_for(lambda: kube.get("configmap", "app")["data"] == {"at": "new"})


@pytest.mark.long
def test_a_child_does_not_act_as_the_controller(controller, convoy, kube, git_repo):
    here = kube.namespace
    groups = ["core.convoy.kumodo.io", "source.convoy.kumodo.io"]
    kube.account_kubeconfig("team", [{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}])
    git_repo.commit(
        root_files(here, git_repo, serviceAccountName="team")
        | {"root/app.yaml": flux.kustomization(here, "app"), "app/a.yaml": m.configmap("app")}
    )
    migrate(convoy, kube, git_repo)
    wait_for(lambda: "forbidden" in str(kube.get("release", "app")["status"]["conditions"]))
    assert not kube.exists("configmap", "app")


@pytest.mark.long
def test_the_apps_in_a_stored_chart_are_translated_again(controller, kube, git_repo, helm_repo):
    here = kube.namespace
    git_repo.commit({"app/a.yaml": m.configmap("app")})
    random = m.configmap("random", a="a{{ randAlpha 20 }}")
    templates = {"app.yaml": flux.kustomization(here, "app"), "random.yaml": random}
    helm_repo.publish(m.chart("apps", templates))
    parent = m.helm_release("apps", here, nestedApps={"follow": True})
    kube.apply(m.cluster(), m.git_repository(git_repo.url), m.helm_registry(helm_repo.url), parent)
    wait_for(lambda: kube.exists("configmap", "app"))
    before = kube.get("configmap", "random")["data"]
    kube.patch("release", "apps", {"spec": {"nestedApps": {"correctDrift": True}}})
    wait_for(lambda: kube.get("release", "app")["spec"]["nestedApps"]["correctDrift"])
    assert kube.get("configmap", "random")["data"] == before


def test_an_import_leaves_its_children_to_the_root(offline_convoy, tmp_path):
    here, url = "flux-system", "https://git.example.com/fleet.git"
    patch = "[{op: add, path: /spec/suspend, value: true}]"
    root = flux.kustomization(here, "root", patches=[{"target": {"name": "web"}, "patch": patch}])
    team = flux.kustomization(here, "team", sourceRef={"kind": "GitRepository", "name": "team"})
    files = {
        "root/sync.yaml": [flux.git_repository(here, url), root],
        "root/apps.yaml": [flux.kustomization(here, "web"), team],
        "other.yaml": [flux.git_repository(here, url), team],
    }
    write_files(tmp_path, files)

    def imported(path):
        flags = "-f", tmp_path / path, "--checkout", f"{url}={tmp_path}", "-o", "json"
        objects = json.loads(offline_convoy.run("import", *flags).stdout)["objects"]
        return sorted(f"{each['kind']} {each['metadata']['name']}" for each in objects)

    assert imported("root") == ["Cluster local", "GitRepository repo", "Release root"]
    assert "GitRepository team" not in imported("other.yaml")


def test_no_removal_loses_what_is_to_stay(controller, convoy, kube, git_repo):
    here = kube.namespace
    names = "gone", "renamed", "split", "suspended", "held"
    apps = {name: flux.kustomization(here, name) for name in names}
    folders = {f"{name}/a.yaml": m.configmap(name) for name in names}
    folders["split/b.yaml"] = m.configmap("split-off")

    def commit(files=None):
        git_repo.commit({"root/apps.yaml": list(apps.values())} | (files or {}))

    commit(root_files(here, git_repo) | folders)
    migrate(convoy, kube, git_repo)
    kept = "renamed", "split-off", "suspended", "held"
    wait_for(lambda: kube.exists("configmap", "gone"))
    uids = wait_for(lambda: [kube.uid("configmap", name) for name in kept])

    del apps["gone"]
    commit({"gone/a.yaml": None})
    kube.wait_gone("release", "gone")
    assert not kube.exists("configmap", "gone")

    apps["suspended"]["spec"]["suspend"] = True
    apps["held"]["spec"] |= {"prune": False, "novel": 1}
    commit()
    kube.wait_condition("release", "held", "Ready", "False", "NotTranslated")
    wait_for(lambda: kube.get("release", "suspended")["spec"]["paused"])
    del apps["suspended"], apps["held"]
    commit()
    kube.wait_gone("release", "suspended")
    kube.wait_gone("release", "held")

    # The new home of two objects is held.
    del apps["renamed"]
    apps["new"] = flux.kustomization(here, "new", novel=1)
    moved = {"new/a.yaml": folders["renamed/a.yaml"], "new/b.yaml": folders["split/b.yaml"]}
    commit(moved | {"renamed/a.yaml": None, "split/b.yaml": None})
    for name in ("root", "split"):
        r.wait_held(kube, "WaitingForReleases", f"{here}/new", "broke its render", name=name)
    apps["new"] = flux.kustomization(here, "new")
    commit()
    kube.wait_gone("release", "renamed")
    for name in ("new", "split"):
        kube.wait_condition("release", name, "Ready")
    assert [kube.uid("configmap", name) for name in kept] == uids
