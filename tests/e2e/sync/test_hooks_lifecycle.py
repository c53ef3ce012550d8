"""The hooks of a Release's lifecycle."""

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r

pytestmark = pytest.mark.usefixtures("controller")


def job_hook(name, tag="1", log="", **settings):
    spec = m.job(name, tag)["spec"]
    spec["template"]["metadata"]["annotations"] = {"convoy.lab/log": log}
    return {"name": name, "type": "Job", "jobTemplate": {"spec": spec}} | settings


def pod_hook(name, tag="1", **settings):
    return {"name": name, "type": "Pod", "podTemplate": m.pod_template(name, tag)} | settings


def commit(git_repo, value):
    return git_repo.commit({"app/base.yaml": m.configmap("base", key=value)})


def declare(kube, git_repo, **lifecycle):
    commit(git_repo, "1")
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app") | {"lifecycle": lifecycle})


def made(audit):
    return [write.name for write in r.deployed_writes(audit) if write.code == 201]


def test_hooks_run_at_their_points_by_weight_and_then_as_listed(kube, git_repo, audit):
    declare(
        kube,
        git_repo,
        preSync=[job_hook("z"), pod_hook("a"), job_hook("early", weight=-1)],
        postSync=[pod_hook("after")],
        syncFailed=[job_hook("alarm")],
        preDelete=[job_hook("drain")],
        postDelete=[pod_hook("farewell")],
    )
    r.wait_ready(kube)
    assert made(audit) == ["app-early", "app-z", "app-a", "base", "app-after"]
    assert [hook["state"] for hook in r.status(kube)["hooks"]] == ["Succeeded"] * 4
    audit.mark()
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    names = [write.name for write in r.deployed_writes(audit)]
    assert names == ["app-drain", "app-drain", "base", "app-farewell", "app-farewell"]


def test_a_condition_follows_the_cluster_and_the_release(kube, git_repo, audit):
    def when(name, condition):
        return pod_hook(name) | {"if": condition}

    hooks = {
        "preSync": [when("live", "cluster.tier == 'live'"), when("app", "release.name == 'app'")],
        "preDelete": [when("asked", "'backup' in release.labels"), when("never", "false")],
    }
    commit(git_repo, "1")
    release = m.git_release("app", kube.namespace, ("app",), clusterRef={"name": "here"})
    cluster = m.manifest(
        release["apiVersion"], "Cluster", "here", spec={"connectionMode": "inCluster"}
    )
    kube.apply(cluster, r.git_source(git_repo), release | {"lifecycle": hooks})
    r.wait_ready(kube)
    assert made(audit) == ["app-app", "base"]
    assert "hook live is skipped" in r.wait_event(kube, "Warning")["message"]
    audit.mark()
    kube.patch("cluster.core.convoy.kumodo.io", "here", {"spec": {"metadata": {"tier": "live"}}})
    wait_for(lambda: made(audit) == ["app-live", "app-app"])
    r.wait_ready(kube)
    kube.patch("release", "app", {"spec": {"syncPolicy": {"automatic": False}}})
    kube.patch("release", "app", {"metadata": {"labels": {"backup": "yes"}}})
    audit.mark()
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    assert made(audit) == ["app-asked"]


def test_cleanup_decides_what_stays_and_continue_goes_past_a_failure(kube, git_repo):
    hooks = [
        job_hook(f"{cleanup.lower()}-{tag}", tag, cleanup=cleanup, onFailure="Continue")
        for cleanup in ("OnSuccess", "OnCompletion", "Never")
        for tag in ("ok", "fail")
    ]
    declare(kube, git_repo, preSync=hooks)
    r.wait_ready(kube)
    assert kube.names("jobs") == ["app-never-fail", "app-never-ok", "app-onsuccess-fail"]


def test_without_delete_before_creation_each_run_has_its_own_name(kube, git_repo):
    own = job_hook("own", cleanup="Never", deleteBeforeCreation=False)
    declare(kube, git_repo, postSync=[own, job_hook("same", cleanup="Never")])
    r.wait_ready(kube)
    uid = kube.uid("job", "app-same")
    r.wait_ready(kube, commit=commit(git_repo, "2"))
    assert [name[:8] for name in kube.names("jobs")] == ["app-own-", "app-own-", "app-same"]
    assert kube.uid("job", "app-same") != uid


def test_a_hook_past_its_timeout_fails_the_sync_and_is_ended(kube, git_repo, audit):
    slow = job_hook("slow", "hold", timeout="1s")
    declare(kube, git_repo, preSync=[slow], syncFailed=[job_hook("alarm")])
    r.wait_held(kube, "HookFailed", "app-slow", "did not finish within 1s")
    assert made(audit) == ["app-slow", "app-alarm"]
    assert not kube.exists("job", "app-slow")


def test_a_failed_hook_runs_again_only_when_asked(controller, convoy, kube, git_repo, audit):
    declare(kube, git_repo, preSync=[job_hook("migrate", "fail", "no such column")])
    r.wait_held(kube, "HookFailed", "no such column")
    controller.stop()
    controller.start()
    r.wait_fetches(git_repo, kube, 3)
    assert made(audit) == ["app-migrate"]
    kube.set_outcome("lab/migrate", "ok")
    convoy.run("release", "sync", "app", "--timeout=60s")
    assert made(audit) == ["app-migrate", "app-migrate", "base"]


def test_a_pin_does_not_pass_a_failed_hook(convoy, kube, git_repo, audit):
    declare(kube, git_repo, preSync=[job_hook("migrate", "fail")])
    r.wait_held(kube, "HookFailed")
    assert "failed: failed" not in r.condition(kube, "app", "Applied")["message"]
    convoy.run("release", "pin", "app")
    for _ in range(2):
        convoy.run("release", "sync", "app", "--timeout=60s", code=1)
    assert made(audit) == ["app-migrate"] * 3
    kube.set_outcome("lab/migrate", "ok")
    convoy.run("release", "sync", "app", "--timeout=60s")
    kube.wait_condition("release", "app", "Applied", "True", "Pinned")
    convoy.run("release", "sync", "app", "--timeout=60s")
    assert made(audit) == ["app-migrate"] * 4 + ["base"]


def test_a_render_that_was_rolled_back_never_passes_its_hook(convoy, kube, git_repo, audit):
    declare(kube, git_repo, preSync=[job_hook("migrate")])
    kube.patch("release", "app", {"spec": {"failurePolicy": {"rollback": "OnWaveFailure"}}})
    r.wait_ready(kube)
    kube.set_outcome("lab/migrate", "fail")
    commit(git_repo, "2")
    r.wait_held(kube, "RolledBack")
    audit.mark()
    refusal = convoy.run("release", "rollback", "app", "--to=2", code=2)
    assert "was never applied whole" in refusal.stderr
    convoy.run("release", "pin", "app", "--to=2")
    r.wait_held(kube, "HookFailed")
    convoy.run("release", "pin", "app", "--to=3")
    kube.wait_condition("release", "app", "Applied", "True", "Pinned")
    assert made(audit) == ["app-migrate"]
    assert not audit.writes(resource="configmaps")


@pytest.mark.parametrize("way_out", ["skipHooks", "mending the hook"])
def test_a_failing_delete_hook_blocks_the_deletion_until(way_out, kube, git_repo):
    declare(kube, git_repo, preDelete=[job_hook("drain", "fail", "queue not empty")])
    r.wait_ready(kube)
    kube.delete("release", "app")
    wait_for(lambda: "skipHooks" in r.condition(kube, "app", "Applied")["message"])
    assert "queue not empty" in r.condition(kube, "app", "Applied")["message"]
    assert kube.exists("configmap", "base")
    skip = {"spec": {"deletionPolicy": {"skipHooks": True}}}
    mend = {"lifecycle": {"preDelete": [job_hook("drain")]}}
    kube.patch("release", "app", skip if way_out == "skipHooks" else mend)
    kube.wait_gone("release", "app")
    assert not kube.exists("configmap", "base")
