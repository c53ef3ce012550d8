"""A Release's namespace is deleted: what its deletion needs stays, and no longer than that."""

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.app import with_metadata
from support.controller import IN_USE, remove_convoy_objects

INVENTORY = "convoy.inventory.app"
RBAC = "rbac.authorization.k8s.io"


@pytest.fixture
def home(lab, kube):
    """Holds the Releases, which deploy to the test's own namespace."""
    name = f"{kube.namespace}-home"
    lab.create_namespace(name)
    yield kube.within(name)
    remove_convoy_objects(kube.within(name))


def delete_namespace(home):
    """Returns once all in it is gone that no finalizer holds."""
    home.delete("namespace", home.namespace)
    home.wait_condition("namespace", home.namespace, "NamespaceFinalizersRemaining")


def wait_emptied(home):
    wait_for(lambda: home.names("releases") + home.names("clusters") + home.names("secrets") == [])


def pre_delete(name, namespace):
    hook = m.annotated(m.job(name), {"helm.sh/hook": "pre-delete"})
    return with_metadata(hook, namespace=namespace)


def administer(kube, home):
    """Lets the account `default` of home do anything in kube's namespace."""
    kube.apply(
        m.manifest(
            f"{RBAC}/v1",
            "RoleBinding",
            "tenant",
            roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": "cluster-admin"},
            subjects=[{"kind": "ServiceAccount", "name": "default", "namespace": home.namespace}],
        )
    )


def test_releases_outlast_a_namespace_deleted_while_the_controller_is_down(
    controller, kube, home, git_repo, members, audit
):
    nearby = with_metadata(m.configmap("nearby"), namespace=home.namespace)
    left_by_a_hook = m.annotated(
        with_metadata(nearby, name="left"), {"helm.sh/hook": "pre-install"}
    )
    hooks = [pre_delete("drain", kube.namespace), pre_delete("at-home", home.namespace)]
    git_repo.commit(
        {
            "app/all.yaml": [m.configmap("app"), *hooks],
            "far/all.yaml": m.configmap("far"),
            "tenant/all.yaml": [m.configmap("tenant"), nearby, left_by_a_hook],
        }
    )
    administer(kube, home)
    administer(home, home)
    home.apply(
        r.git_source(git_repo),
        members[0].objects("east"),
        r.folder_release(kube, "app"),
        m.git_release("far", kube.namespace, ("far",), clusterRef={"name": "east"}),
        m.git_release("tenant", kube.namespace, ("tenant",), serviceAccountName="default"),
    )
    for name in ("app", "far", "tenant"):
        r.wait_ready(home, name)
    controller.stop()
    delete_namespace(home)
    audit.mark()
    controller.start()
    wait_emptied(home)
    assert not kube.exists("configmap", "app")
    assert not kube.exists("configmap", "tenant")
    assert not members[0].kube.exists("configmap", "far")
    assert [w for w in audit.writes(resource="jobs", name="drain") if w.code == 201]


def test_secrets_are_held_only_for_a_release_that_needs_them(
    controller, convoy, kube, home, git_repo, manifest_file
):
    names = ["app", "kept", "stripped", "taken", "lost"]
    git_repo.commit({f"{name}/all.yaml": m.configmap(name) for name in [*names, "nearby"]})
    releases = [r.folder_release(kube, name) for name in names]
    home.apply(r.git_source(git_repo), releases, r.folder_release(home, "nearby"))
    for name in [*names, "nearby"]:
        r.wait_ready(home, name)
    convoy.run(
        "apply", "command", "-n", home.namespace, "-f", manifest_file(m.crd(f"{home.namespace}.io"))
    )

    def held():
        return {name.removeprefix("convoy.inventory.") for name in home.names("secrets", IN_USE)}

    assert held() == set(names)
    home.patch("release", "kept", {"spec": {"deletionPolicy": {"keepWorkloads": True}}})
    home.delete("release", "kept")
    home.wait_gone("release", "kept")
    assert "kept" not in held()
    lost = home.uid("secret", "convoy.inventory.lost")
    home.delete("secret", "convoy.inventory.lost")
    wait_for(lambda: lost not in [secret["metadata"]["uid"] for secret in home.items("secrets")])

    controller.stop()
    for name in ("stripped", "taken"):
        home.patch("release", name, {"metadata": {"finalizers": None}})
        home.delete("release", name)
    convoy.run("apply", "taken", "-n", home.namespace, "-f", manifest_file(m.configmap("new")))
    assert "taken" not in held()
    # As an earlier version left it.
    home.patch("secret", INVENTORY, {"metadata": {"finalizers": None, "labels": {IN_USE: None}}})
    controller.start()
    wait_for(lambda: held() == {"app", "lost"})

    home.patch("release", "app", {"spec": {"paused": True}})
    delete_namespace(home)
    r.wait_held(home, "Paused")
    assert kube.exists("configmap", "app")
    home.patch("release", "app", {"spec": {"paused": False}})
    wait_emptied(home)
    assert not kube.exists("configmap", "app")
    assert kube.exists("configmap", "kept")
