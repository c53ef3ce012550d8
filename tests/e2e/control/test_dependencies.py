"""spec.dependsOn."""

import pytest

from support import manifests as m
from support import releases as r

pytestmark = pytest.mark.usefixtures("controller")


def depending(kube, name, *on):
    release = r.folder_release(kube, name)
    release["spec"]["dependsOn"] = [{"name": other} for other in on]
    return release


def both(tag, value):
    return {"db/db.yaml": m.deployment("db", tag), "app/app.yaml": m.configmap("app", v=value)}


def test_a_release_follows_its_dependency_from_creation_to_deletion(convoy, kube, git_repo, audit):
    git_repo.commit(both("1", "1"))
    kube.apply(r.git_source(git_repo), depending(kube, "app", "db"))
    r.wait_held(kube, "WaitingForDependency", f"{kube.namespace}/db, which does not exist")
    kube.apply(depending(kube, "db", "app"))
    path = " -> ".join(f"{kube.namespace}/{name}" for name in ("app", "db", "app"))
    r.wait_held(kube, "DependencyCycle", path)
    assert not kube.exists("configmap", "app")
    kube.patch("release", "db", {"spec": {"dependsOn": None}})
    r.wait_ready(kube)

    commit = git_repo.commit(both("hold", "2"))
    r.wait_held(kube, "WaitingForDependency", "Deployment", commit=commit)
    assert kube.get("configmap", "app")["data"] == {"v": "1"}
    why = convoy.run("why", "app", "-n", kube.namespace, "-o", "json", code=None).stdout
    assert '"name":"db"' in why.replace(" ", "")
    r.wait_ready(kube, commit=git_repo.commit(both("2", "2")))

    audit.mark()
    kube.kubectl("delete", "releases", "db", "app", "--timeout=30s")
    deleted = [w.resource for w in audit.writes(verb="delete") if w.resource != "secrets"]
    assert deleted == ["configmaps", "deployments"]


def test_a_release_may_use_a_kind_that_its_dependency_defines(kube, git_repo):
    group = f"{kube.namespace}.example.com"
    git_repo.commit(
        {
            "crds/crd.yaml": m.crd(group),
            "app/widget.yaml": m.manifest(f"{group}/v1", "Widget", "one"),
        }
    )
    kube.apply(r.git_source(git_repo), depending(kube, "app", "crds"))
    r.wait_held(kube, "WaitingForDependency")
    kube.apply(r.folder_release(kube, "crds", prune={"includeCRDs": True}))
    kube.wait_condition("release", "app", "Applied")
    assert kube.exists(f"widgets.{group}", "one")


@pytest.mark.parametrize("code", ["1", "2"])
def test_values_that_a_dependency_deploys_go_out_with_their_commit(kube, git_repo, audit, code):
    def files(tag, value, code):
        return {
            "db/db.yaml": m.deployment("db", tag),
            "cfg/a.yaml": m.configmap("cfg", V=value),
            "app/a.yaml": m.configmap("app", v=f"code{code}-${{V}}"),
            "post/a.yaml": m.configmap("post", v=value),
        }

    app = depending(kube, "app", "cfg")
    app["spec"]["content"]["postBuild"] = {"substituteFrom": [{"kind": "ConfigMap", "name": "cfg"}]}
    git_repo.commit(files("1", "old", "1"))
    others = depending(kube, "db"), depending(kube, "cfg", "db"), depending(kube, "post", "app")
    kube.apply(r.git_source(git_repo), app, *others)
    r.wait_ready(kube, "post")

    # The held database gives the app time to read the old value.
    audit.mark()
    commit = git_repo.commit(files("hold", "new", code))
    r.wait_held(kube, "WaitingForDependency", name="post", commit=commit)
    kube.set_outcome("lab/db:hold", "ok")
    r.wait_ready(kube, "post", commit=commit)
    assert kube.get("configmap", "app")["data"] == {"v": f"code{code}-new"}
    written = [write.name for write in audit.writes() if write.resource == "configmaps"]
    assert written == ["cfg", "app", "post"]
