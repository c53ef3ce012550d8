"""What a person does with the history: rollback, pin and unpin; and how much of it is kept."""

import json

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.history import bad_wave, deploy, revision, source_down, wait_rolled_back

pytestmark = pytest.mark.usefixtures("controller")

REQUEST = "convoy.kumodo.io/rollback-requested-at"


def advance(kube, git_repo, version, *more):
    commit = git_repo.commit(revision(version, *more))
    r.wait_ready(kube, commit=commit)
    return commit


def history(convoy):
    return json.loads(convoy.run("release", "history", "app", "-o", "json").stdout)


def request_rollback(kube, token):
    kube.patch("release", "app", {"metadata": {"annotations": {REQUEST: token}}})


def wait_handled(kube, token):
    wait_for(lambda: r.status(kube)["lastHandledRollbackAt"] == token)


def stored_renders(kube):
    keys = (key for secret in kube.items("secrets") for key in secret["data"])
    return [key for key in keys if key == "part" or key.startswith("render.")]


def test_rollbacks_in_a_row_go_further_back_and_hold_until_the_source_changes(
    convoy, kube, git_repo
):
    first = deploy(kube, git_repo)
    second = advance(kube, git_repo, "2")
    third = advance(kube, git_repo, "3", m.configmap("new"))
    with source_down(git_repo):
        convoy.run("release", "rollback", "app", "--timeout=30s")
        wait_rolled_back(kube, second, third)
        assert not kube.exists("configmap", "new")
        convoy.run("release", "rollback", "app", "--timeout=30s")
        wait_rolled_back(kube, first, third)
        assert "no earlier" in convoy.run("release", "rollback", "app", code=2).stderr
    r.wait_fetches(git_repo, kube, 2)
    r.wait_data(kube, "app", v="1")
    advance(kube, git_repo, "4")


def test_a_manual_release_rolls_back_and_waits_to_be_asked_again(convoy, kube, git_repo):
    first = deploy(kube, git_repo)
    second = advance(kube, git_repo, "2", m.configmap("new"))
    kube.patch("release", "app", {"spec": {"syncPolicy": {"automatic": False}}})
    convoy.run("release", "rollback", "app", "--timeout=30s")
    wait_rolled_back(kube, first, second)
    assert not kube.exists("configmap", "new")
    r.wait_held(kube, "WaitingForSync", commit=git_repo.commit(revision("3")))
    r.wait_data(kube, "app", v="1")
    convoy.run("release", "sync", "app", "--timeout=30s")
    r.wait_data(kube, "app", v="3")


def test_a_request_that_was_carried_out_but_not_answered_is_not_repeated(
    controller, kube, git_repo
):
    deploy(kube, git_repo)
    second = advance(kube, git_repo, "2")
    third = advance(kube, git_repo, "3")
    before = r.status(kube)
    request_rollback(kube, "once")
    wait_rolled_back(kube, second, third)
    controller.stop()
    unanswered = before | {"lastHandledRollbackAt": None}
    kube.patch("release", "app", {"status": unanswered}, "status")
    controller.start()
    wait_handled(kube, "once")
    wait_rolled_back(kube, second, third)
    r.wait_data(kube, "app", v="2")


def test_a_rollback_spares_what_an_earlier_sync_created_and_saw_through(kube, git_repo):
    good = deploy(kube, git_repo, "OnWaveFailure")
    unhealthy = [m.deployment("limping", "hold"), m.configmap("data")]
    applied = git_repo.commit(revision("2", *unhealthy))
    wait_for(lambda: applied[:7] in r.status(kube)["appliedRevision"])
    bad = git_repo.commit(revision("3", *unhealthy, *bad_wave()))
    wait_rolled_back(kube, good, bad)
    assert kube.exists("configmap", "data")
    assert not kube.exists("deployment", "slow")


def test_a_pin_holds_whatever_the_source_does(controller, convoy, kube, git_repo):
    first = deploy(kube, git_repo)
    advance(kube, git_repo, "2")
    with source_down(git_repo):
        convoy.run("release", "pin", "app", "--to=1", "--reason=incident")
        kube.wait_condition("release", "app", "Applied", "True", "Pinned")
        r.wait_data(kube, "app", v="1")
        controller.stop()
        kube.delete("configmap", "app")
        controller.start()
        r.wait_data(kube, "app", v="1")
    third = git_repo.commit(revision("3"))
    kube.wait_condition("gitrepository", "repo", "Ready")
    r.wait_fetches(git_repo, kube, 2)
    request_rollback(kube, "refused")
    assert "pinned" in r.wait_event(kube, "RollbackRefused")["message"]
    assert first[:7] in r.status(kube)["appliedRevision"]
    convoy.run("release", "unpin", "app")
    r.wait_ready(kube, commit=third)
    r.wait_data(kube, "app", v="3")


def test_unpinning_with_the_source_down_keeps_what_is_deployed(controller, kube, git_repo):
    deploy(kube, git_repo)
    pin = {"renderRef": r.status(kube)["renderRef"]}
    second = advance(kube, git_repo, "2")
    kube.patch("release", "app", {"pin": {"renderRef": "0123456789ab"}})
    r.wait_held(kube, "Invalid", "pin.renderRef", "no stored render")
    kube.patch("release", "app", {"pin": pin})
    kube.wait_condition("release", "app", "Applied", "True", "Pinned")
    controller.stop()
    with source_down(git_repo):
        controller.start()
        kube.patch("release", "app", {"pin": None})
        r.wait_held(kube, "SourceFailed")
        kube.delete("configmap", "app")
        r.wait_data(kube, "app", v="1")
    r.wait_ready(kube, commit=second)


def test_keep_history_bounds_the_stored_renders_and_none_outlives_the_release(
    convoy, kube, git_repo
):
    deploy(kube, git_repo, retentionPolicy={"keepHistory": 3})
    for version in "234":
        advance(kube, git_repo, version)
    assert [entry["number"] for entry in history(convoy)] == [4, 3, 2]
    assert len(stored_renders(kube)) == 3
    # This sync writes no object.
    kube.patch("release", "app", {"spec": {"retentionPolicy": {"keepHistory": 1}}})
    convoy.run("release", "sync", "app", "--timeout=30s")
    assert [entry["number"] for entry in history(convoy)] == [5, 4]
    assert len(stored_renders(kube)) == 1
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    assert kube.names("secrets") == []
