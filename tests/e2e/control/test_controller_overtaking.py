"""What an older sync, or an earlier Release of the name, may do once something newer is known."""

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r

pytestmark = pytest.mark.usefixtures("controller")

PRUNE = {"orphaned": True}


def maps(count):
    return [m.configmap(f"c{i}") for i in range(count)]


def deploy(kube, git_repo, files, interval="1s", **policy):
    git_repo.commit(files)
    source = [m.cluster(), m.git_repository(git_repo.url, interval=interval)]
    kube.apply(source, r.folder_release(kube, "app", **policy))
    r.wait_ready(kube)


@pytest.mark.parametrize("fault", ["RenderFailed", "PruneProtected"])
def test_a_waiting_sync_does_not_prune_what_a_held_revision_restores(fault, kube, git_repo):
    kept, precious = m.configmap("kept"), m.configmap("precious")
    precious["metadata"]["annotations"] = {"convoy.kumodo.io/prune": "never"}
    deploy(kube, git_repo, {"app/kept.yaml": kept, "app/p.yaml": precious}, prune=PRUNE)
    uid = kube.uid("configmap", "kept")
    kube.set_outcome("lab/db", "hold")
    gated = [m.deployment("db"), m.in_wave(m.configmap("last"), 1, "waitForHealthy")]
    git_repo.commit({"app/kept.yaml": None, "app/gated.yaml": gated})
    r.wait_held(kube, "WaitingForWaveHealth")
    held = {"app/broken.yaml": "a: ["} if fault == "RenderFailed" else {"app/p.yaml": None}
    git_repo.commit({"app/kept.yaml": kept} | held)
    r.wait_held(kube, fault)

    kube.set_outcome("lab/db", "ok")
    wait_for(lambda: len(r.status(kube)["waves"]) == 2)
    r.wait_fetches(git_repo, kube, 2)
    assert kube.uid("configmap", "kept") == uid


def test_a_release_that_never_synced_leaves_what_was_let_go(kube, git_repo):
    deploy(kube, git_repo, {"app/a.yaml": m.configmap("a", v="1")})
    kube.patch("release", "app", {"spec": {"deletionPolicy": {"keepWorkloads": True}}})
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    kube.patch("configmap", "a", {"data": {"v": "by hand"}})

    kube.apply(m.git_release("app", kube.namespace, ("mistyped",)))
    r.wait_held(kube, "RenderFailed")
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    assert kube.get("configmap", "a")["data"] == {"v": "by hand"}


def test_a_mass_prune_is_not_allowed_for_a_revision_pushed_since(convoy, kube, git_repo):
    deploy(kube, git_repo, {"app/all.yaml": maps(20)}, interval="1h", prune=PRUNE)
    git_repo.commit({"app/all.yaml": maps(8)})
    assert "12 of 20" in convoy.run("release", "sync", "app", code=3).stderr
    git_repo.commit({"app/all.yaml": maps(1)})
    assert "19 of 20" in convoy.run("release", "sync", "app", "--allow-mass-prune", code=3).stderr
    assert kube.exists("configmap", "c19")


def test_a_pin_can_be_allowed_its_mass_prune(convoy, kube, git_repo):
    deploy(kube, git_repo, {"app/all.yaml": maps(1)}, prune=PRUNE)
    small = r.status(kube)["renderRef"]
    r.wait_ready(kube, commit=git_repo.commit({"app/all.yaml": maps(15)}))
    kube.patch("release", "app", {"pin": {"renderRef": small}})
    r.wait_held(kube, "MassPrune")
    convoy.run("release", "sync", "app", "--allow-mass-prune")
    assert kube.names("configmaps", "convoy.kumodo.io/owner") == ["c0"]


def test_a_refused_rollback_does_not_stay_armed(convoy, kube, git_repo):
    deploy(kube, git_repo, {"app/a.yaml": m.configmap("a", v="1"), "app/b.yaml": m.configmap("b")})
    moved = {"app/b.yaml": None, "heir/b.yaml": m.configmap("b")}
    r.wait_ready(kube, commit=git_repo.commit(moved))
    kube.apply(r.folder_release(kube, "heir"))
    r.wait_ready(kube, "heir")
    assert "OwnedElsewhere" in convoy.run("release", "rollback", "app", code=1).stderr
    r.wait_ready(kube)
    kube.patch("configmap", "a", {"data": {"v": "drifted"}})
    r.wait_data(kube, "a", v="1")
