"""Pruning, objects that change hands, and the deletion of a Release."""

import base64
import gzip
import json
import random

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r

pytestmark = pytest.mark.usefixtures("controller")

HOLD = {"metadata": {"finalizers": ["example.com/hold"]}}
LET_GO = {"metadata": {"finalizers": None}}
KEEP = {"spec": {"deletionPolicy": {"keepWorkloads": True}}}


def configmaps(*paths):
    return {f"{path}.yaml": m.configmap(path.partition("/")[2]) for path in paths}


def deploy(kube, git_repo, files):
    git_repo.commit(files)
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube)


def test_an_orphan_stays_until_pruning_is_turned_on(kube, git_repo):
    deploy(kube, git_repo, configmaps("app/one", "app/two", "app/three"))
    r.wait_ready(kube, commit=git_repo.commit({"app/two.yaml": None}))
    assert kube.exists("configmap", "two")
    kube.patch("release", "app", {"spec": {"syncPolicy": r.PRUNE}})
    kube.wait_gone("configmap", "two")
    assert "two" in r.wait_event(kube, "Deleted")["message"]
    r.wait_ready(kube, commit=git_repo.commit({"app/three.yaml": None}))
    assert not kube.exists("configmap", "three")
    assert kube.exists("configmap", "one")


@pytest.mark.parametrize("first", ["giver", "taker", "either"])
def test_a_moved_object_keeps_its_uid_whoever_syncs_first(first, convoy, kube, git_repo, audit):
    git_repo.commit(configmaps("giver/one", "giver/moved", "taker/two"))
    names = ["giver", "taker"]
    kube.apply(r.git_source(git_repo), [r.folder_release(kube, name, **r.PRUNE) for name in names])
    for name in names:
        r.wait_ready(kube, name)
    uid = kube.uid("configmap", "moved")
    late = [name for name in names if first not in (name, "either")]
    for name in late:
        kube.patch("release", name, {"spec": {"syncPolicy": {"automatic": False}}})
        r.wait_ready(kube, name)

    commit = git_repo.commit({"giver/moved.yaml": None} | configmaps("taker/moved"))
    for name in late:
        r.wait_ready(kube, first, commit)
        convoy.run("release", "sync", name, "--timeout", "30s")
    for name in names:
        r.wait_ready(kube, name, commit)
    assert [event for event in r.events(kube, "taker") if event["type"] == "Warning"] == []
    kube.delete("release", "giver")
    kube.wait_gone("release", "giver")
    assert kube.uid("configmap", "moved") == uid
    kube.delete("release", "taker")
    kube.wait_gone("configmap", "moved")


def test_nothing_is_pruned_by_a_commit_that_breaks_the_release_it_may_move_to(
    controller, kube, git_repo
):
    git_repo.commit(configmaps("app/one", "app/moved", "taker/two"))
    kube.apply(
        r.git_source(git_repo),
        r.folder_release(kube, "app", **r.PRUNE),
        r.folder_release(kube, "taker"),
    )
    r.wait_ready(kube)
    r.wait_ready(kube, "taker")
    uid = kube.uid("configmap", "moved")
    git_repo.commit({"app/moved.yaml": None, "taker/moved.yaml": "a: [\n"})
    r.wait_held(kube, "WaitingForReleases", "taker", "broke")
    controller.kill()
    controller.start()
    r.wait_fetches(git_repo, kube, 4)
    commit = git_repo.commit(configmaps("taker/moved"))
    r.wait_ready(kube, "app", commit)
    r.wait_ready(kube, "taker", commit)
    assert kube.uid("configmap", "moved") == uid


def test_an_object_that_another_release_renders_is_refused_naming_it(kube, git_repo, audit):
    deploy(kube, git_repo, configmaps("app/one", "app/shared", "rival/shared", "rival/two"))
    audit.mark()
    kube.apply(r.folder_release(kube, "rival"))
    r.wait_held(kube, "OwnedElsewhere", f"Release {kube.namespace}/app", "shared", name="rival")
    assert r.deployed_writes(audit) == []
    git_repo.commit({"app/shared.yaml": None})
    r.wait_ready(kube, "rival")


def test_moving_from_convoy_apply_to_a_release_and_back_writes_nothing(
    convoy, kube, git_repo, audit
):
    git_repo.commit({"app/all.yaml": [m.configmap("one"), m.service("web")]})
    apply = ("apply", "app", "-n", kube.namespace, "-f", git_repo.folder / "app")
    convoy.run(*apply)
    audit.mark()
    deploy(kube, git_repo, {})
    kube.patch("release", "app", KEEP)
    kube.kubectl("delete", "release", "app", "--timeout=30s")
    assert r.deployed_writes(audit) == []
    convoy.run(*apply)
    assert r.deployed_writes(audit) == []
    convoy.run("delete", "app", "-n", kube.namespace)
    assert not kube.exists("service", "web")


def test_a_release_name_may_be_longer_than_a_label(kube, git_repo):
    name = "long-" * 48 + "name"
    git_repo.commit(configmaps("app/one", "app/two"))
    release = m.git_release(name, kube.namespace, ("app",), syncPolicy=r.PRUNE)
    kube.apply(r.git_source(git_repo), release)
    r.wait_event(kube, "Applied", name)
    git_repo.commit({"app/two.yaml": None})
    kube.wait_gone("configmap", "two")
    kube.delete("release", name)
    kube.wait_gone("release", name)
    assert not kube.exists("configmap", "one")


def test_keep_workloads_leaves_objects_for_another_release_to_adopt(kube, git_repo):
    deploy(kube, git_repo, configmaps("app/one"))
    uid = kube.uid("configmap", "one")
    kube.patch("release", "app", KEEP)
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    assert kube.exists("secret", "convoy.inventory.app")
    kube.apply(m.git_release("heir", kube.namespace, ("app",)))
    r.wait_ready(kube, "heir")
    assert kube.uid("configmap", "one") == uid


def test_deletion_needs_neither_the_source_nor_the_cluster(controller, kube, git_repo):
    deploy(kube, git_repo, configmaps("app/one"))
    kube.delete("gitrepository", "repo")
    r.wait_held(kube, "SourceFailed", "does not exist")
    controller.stop()
    kube.patch("cluster", "local", {"metadata": {"finalizers": None}})
    kube.delete("cluster", "local")
    controller.start()
    r.wait_held(kube, "WaitingForCluster")
    controller.stop()
    kube.delete("release", "app")
    controller.start()
    kube.wait_gone("release", "app")
    assert not kube.exists("configmap", "one")


@pytest.mark.parametrize("way_out", ["finalizer_ends", "keep_workloads"])
def test_a_finalizer_holds_deletion_and_earlier_waves_until(way_out, kube, git_repo):
    deploy(kube, git_repo, {"app/all.yaml": [m.configmap("one"), m.in_wave(m.configmap("two"), 1)]})
    kube.patch("configmap", "two", HOLD)
    kube.delete("release", "app")
    r.wait_held(kube, "WaitingForDeletion", f"ConfigMap {kube.namespace}/two", "example.com/hold")
    assert kube.exists("configmap", "one")
    if way_out == "keep_workloads":
        kube.patch("release", "app", KEEP)
        kube.wait_gone("release", "app")
    kube.patch("configmap", "two", LET_GO)
    kube.wait_gone("release", "app")
    assert kube.exists("configmap", "one") == (way_out == "keep_workloads")


def test_a_release_that_was_let_go_deletes_nothing(controller, kube, git_repo):
    deploy(kube, git_repo, configmaps("app/one", "other/two"))
    controller.stop()
    kube.patch("release", "app", HOLD)
    kube.delete("release", "app")
    kube.apply(r.folder_release(kube, "other"))
    controller.start()
    r.wait_ready(kube, "other")
    r.wait_fetches(git_repo, kube, 2)
    assert kube.exists("configmap", "one")


def outgrow_the_secret(controller, home, kube):
    """Pads the inventory to the size that about 10,000 objects give it."""
    name = "convoy.inventory.app"
    controller.stop()
    stored = gzip.decompress(base64.b64decode(home.get("secret", name)["data"]["inventory"]))
    head, objects = stored.split(b"\n", 1)
    record = json.loads(head)
    record["sync"]["override"] = random.Random(1).randbytes(600_000).hex()
    padded = gzip.compress(json.dumps(record).encode() + b"\n" + objects, 1)
    home.patch("secret", name, {"data": {"inventory": base64.b64encode(padded).decode()}})
    kube.delete("configmap", "one")
    controller.start()
    wait_for(lambda: kube.exists("configmap", "one"))
    wait_for(lambda: "inventory" not in home.get("secret", name).get("data", {}))


@pytest.mark.parametrize("size", ["small", pytest.param("large", marks=pytest.mark.long)])
def test_deleting_its_namespace_deletes_what_a_release_deployed_elsewhere(
    size, controller, lab, kube, git_repo
):
    home = kube.within(f"{kube.namespace}-home")
    lab.create_namespace(home.namespace)
    git_repo.commit(configmaps("app/one"))
    home.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(home)
    if size == "large":
        outgrow_the_secret(controller, home, kube)
    kube.delete("namespace", home.namespace)
    home.wait_gone("release", "app")
    assert not kube.exists("configmap", "one")


def test_deletion_does_not_depend_on_an_inventory_that_went_first(kube, git_repo):
    """A namespace that is being deleted loses its Secrets and its Releases in no set order."""
    deploy(kube, git_repo, configmaps("app/one"))
    for name in kube.names("secrets"):
        kube.delete("secret", name)
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    assert not kube.exists("configmap", "one")
