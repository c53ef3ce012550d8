"""Each commit that changes a Release is told how it fares."""

import time
from contextlib import closing, contextmanager

import pytest

from lab.wait import wait_for
from support import fleets as f
from support import forges
from support import manifests as m
from support import releases as r


@pytest.fixture(params=[forges.GitHub, forges.GitLab])
def forge(request):
    with closing(request.param()) as running:
        yield running


def report_to(kube, forge, token=forges.TOKEN):
    settings = {"provider": type(forge).__name__.lower(), "apiURL": forge.url}
    settings["tokenRef"] = {"name": "forge", "key": "token"}
    kube.apply(m.secret("forge", token=token))
    kube.patch("gitrepository", "repo", {"spec": {"commitStatus": settings}})


@contextmanager
def no_posts(kube, forge):
    """A status counts the Releases that have rendered so far, and is slow to be reworded."""
    report_to(kube, forge, "a-wrong-token")
    yield
    report_to(kube, forge)


def wait_status(forge, commit, context, state, *words):
    def reached():
        assert list(forge.latest(commit)) == [context]
        post = forge.latest(commit)[context]
        assert post["state"].startswith(state), post
        assert all(word in post["description"] for word in words), post
        return True

    wait_for(reached, f"{commit} to be {state} {words}")


def test_a_fleet_has_one_status_on_each_commit(convoy, controller, shops, kube, forge):
    shops.join("canary", "prod1", "prod2")
    before = shops.push("1")
    shops.open(f.template(), f.fleet(rollout=f.staged(f.stage("canary"))))
    shops.wait_fleet("RolledOut", healthy=3)
    report_to(kube, forge)
    wait_for(lambda: r.status(kube, "f-app-canary")["content"])
    context = f"convoy/fleet/{kube.namespace}/f"

    convoy.run("pause", "cluster/canary", "--reason", "party \N{PARTY POPPER} " + "long " * 40)
    with no_posts(kube, forge):
        replaced = shops.push("2")
        shops.wait_held("canary", "Paused", commit=replaced)
        for name in ("prod1", "prod2"):
            shops.wait_held(name, "WaitingForStage", commit=replaced)
    wait_status(forge, replaced, context, "pending", "0 of 3 deployed", "canary", "paused")
    wait_for(lambda: kube.get("gitrepository", "repo")["status"]["commitStatus"]["waiting"])
    controller.kill()
    good = shops.push("3")
    controller.start()
    shops.wait_held("canary", "Paused", commit=good)
    convoy.run("resume", "cluster/canary")
    wait_status(forge, good, context, "success", "3 Releases deployed")
    wait_status(forge, replaced, context, "success", "a later commit")

    readme = shops.repo.commit({"README.md": "words"})
    r.wait_ready(kube, "f-app-canary", readme)
    with no_posts(kube, forge):
        bad = shops.repo.commit({"web.yaml": "private-host: ["})
        for name in ("canary", "prod1", "prod2"):
            shops.wait_held(name, "RenderFailed")
    wait_status(forge, bad, context, "fail", "3 of 3 failed", "RenderFailed")
    assert not forge.latest(before) and not forge.latest(readme)
    assert "web.yaml" not in str(forge.posts)
    assert {post["project"] for post in forge.posts} == {
        shops.repo.url.split("/", 3)[3].removesuffix(".git")
    }


def test_errors_and_rate_limits_are_outlasted(controller, kube, git_repo, forge):
    git_repo.commit({f"{name}/a.yaml": m.configmap(name) for name in "ab"})
    kube.apply(*r.git_source(git_repo), *(r.folder_release(kube, name) for name in "ab"))
    r.wait_ready(kube, "a")
    r.wait_ready(kube, "b")
    report_to(kube, forge, "a-wrong-token")
    wait_for(lambda: r.status(kube, "a")["content"])
    commit = git_repo.commit({"a/a.yaml": m.configmap("a", v="2")})
    message = wait_for(
        lambda: kube.get("gitrepository", "repo")["status"]["commitStatus"]["message"]
    )
    assert "401" in message and "a-wrong-token" not in message + controller.output

    limited_until = time.time() + 7
    forge.faults += [forge.rate_limit(8)]
    tries = len(forge.times)
    report_to(kube, forge)
    wait_status(forge, commit, f"convoy/releases/{kube.namespace}/repo", "success", "1 Release")
    assert len(forge.times) - tries <= 3 and forge.times[-1] >= limited_until

    forge.faults += [(502, {}, {})]
    commit = git_repo.commit({"b/a.yaml": m.configmap("b", v="2")})
    wait_status(forge, commit, f"convoy/releases/{kube.namespace}/repo", "success")
    wait_for(lambda: "commitStatus" not in kube.get("gitrepository", "repo")["status"])
