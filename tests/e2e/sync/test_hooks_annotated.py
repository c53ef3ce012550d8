"""Hooks that Helm's and Argo CD's annotations declare."""

import pytest

from lab.wait import wait_for
from support import manifests as m

pytest_plugins = ["support.app", "support.deployer"]

BASE = m.configmap("base")
CHANGED = m.configmap("base", key="changed")


def helm(target, events, policy="", weight=""):
    values = {"hook": events, "hook-delete-policy": policy, "hook-weight": weight}
    return m.annotated(target, {f"helm.sh/{k}": v for k, v in values.items() if v})


def argo(target, events, policy="", wave=""):
    values = {"hook": events, "hook-delete-policy": policy, "sync-wave": wave}
    return m.annotated(target, {f"argocd.argoproj.io/{k}": v for k, v in values.items() if v})


def talking(job, log):
    job["spec"]["template"]["metadata"]["annotations"] = {"convoy.lab/log": log}
    return job


def story(audit):
    """What was made (+) and deleted (-), in order."""
    kinds = ("jobs", "pods", "configmaps", "serviceaccounts", "deployments")
    return [
        f"{'-' if write.verb == 'delete' else '+'}{write.name}"
        for write in audit.writes()
        if write.resource in kinds and (write.code == 201 or write.verb == "delete")
    ]


def test_helm_hooks_run_by_weight_and_their_account_outlives_them(deployer, audit):
    migrate = m.job("migrate")
    migrate["spec"]["template"]["spec"]["serviceAccountName"] = "runner"
    deployer.deploy(
        BASE,
        helm(m.manifest("v1", "ServiceAccount", "runner"), "pre-install", "hook-succeeded"),
        helm(migrate, "pre-install", "hook-succeeded"),
        helm(m.job("zero"), "pre-install", weight="-5"),
        helm(m.pod("announce", restartPolicy="Never"), "post-install"),
        helm(m.job("check"), "test"),
    )
    before = ["+zero", "+runner", "+migrate", "-migrate", "-runner"]
    assert story(audit) == [*before, "+base", "+announce"]


def test_an_install_only_hook_does_not_run_on_an_upgrade(deployer, audit):
    hooks = [helm(m.job("seed"), "pre-install"), helm(m.job("migrate"), "pre-upgrade")]
    deployer.deploy(BASE, hooks)
    deployer.deploy(CHANGED, hooks)
    deployer.deploy(BASE, hooks)
    assert story(audit) == ["+seed", "+base", "+migrate", "-migrate", "+migrate"]


def test_no_hook_runs_for_an_unchanged_render_or_for_drift(deployer, kube, audit):
    hooks = [argo(m.job("before"), "PreSync"), helm(m.job("after"), "post-upgrade")]
    deployer.deploy(BASE, hooks)
    audit.mark()
    deployer.restart()
    deployer.look_again()
    kube.delete("configmap", "base")
    deployer.look_again()
    wait_for(lambda: kube.exists("configmap", "base"))
    assert story(audit) == ["+base"]


def test_diff_lists_the_hooks_that_would_run(app, kube):
    hooks = [helm(m.job("seed"), "pre-install"), helm(m.job("migrate"), "pre-upgrade")]
    assert "/seed" in app.diff(BASE, hooks, code=1).stdout
    app.apply(BASE, hooks)
    upgrade = app.diff(CHANGED, hooks, code=1).stdout
    assert ("/seed" in upgrade, "/migrate" in upgrade) == (False, True)
    kube.delete("configmap", "base")
    assert "/migrate" not in app.diff(BASE, hooks, code=1).stdout


def test_sync_hooks_stand_between_waves_and_post_sync_waits_for_health(app, kube, audit):
    apply = app.start(
        argo(m.job("last"), "PostSync"),
        m.in_wave(m.deployment("web", "hold"), 2),
        m.in_wave(m.deployment("idle", paused=True), 2),
        argo(m.job("between"), "Sync", wave="1"),
        BASE,
        argo(m.job("first"), "PreSync"),
        argo(m.job("never"), "Skip"),
    )
    apply.wait_output("waits for health")
    assert sorted(story(audit)[3:]) == ["+idle", "+web"]
    kube.set_outcome("lab/web", "ok")
    assert apply.wait() == 0
    told = story(audit)
    assert told[:3] + told[5:] == ["+first", "+base", "+between", "+last"]


def test_a_post_sync_hook_does_not_wait_for_what_has_failed_for_good(app, kube):
    hooks = [argo(m.job("last"), "PostSync"), argo(m.job("alarm"), "SyncFail")]
    assert "/work" in app.apply(m.job("work", "fail"), hooks, code=1).stderr
    assert kube.names("jobs") == ["alarm", "work"]


def test_generate_name_gives_each_sync_its_own_job(app, audit):
    hook = argo(m.job("migrate"), "PreSync")
    hook["metadata"]["generateName"] = hook["metadata"].pop("name") + "-"
    app.apply(BASE, hook)
    app.apply(CHANGED, hook)
    first, _, second, pruned = story(audit)
    assert first.startswith("+migrate-")
    assert second.startswith("+migrate-")
    assert first != second
    assert pruned == first.replace("+", "-")


def test_a_hook_may_make_the_namespace_of_the_rest(app, kube):
    space = f"{kube.namespace}-b"
    inside = BASE | {"metadata": {"name": "base", "namespace": space}}
    app.apply(helm(m.manifest("v1", "Namespace", space), "pre-install"), inside)
    assert kube.within(space).exists("configmap", "base")


def test_a_failed_hook_stops_the_sync_and_shows_its_log(deployer, kube, audit):
    failing = talking(m.job("migrate", "fail"), "connecting\nno such column: price")
    hooks = [helm(failing, "pre-install", "hook-failed"), argo(m.job("alarm"), "SyncFail")]
    message = deployer.refused("HookFailed", BASE, hooks)
    assert f"preSync hook Job {kube.namespace}/migrate failed" in message
    assert "no such column: price" in message
    assert story(audit) == ["+migrate", "-migrate", "+alarm"]


def test_a_hook_that_fails_after_a_while_shows_its_log(app, kube, audit):
    apply = app.start(BASE, argo(talking(m.job("migrate", "hold"), "disk full"), "PreSync"))
    wait_for(lambda: audit.requests(verb="list", resource="pods"), "a look for a cause")
    kube.set_outcome("lab/migrate", "fail")
    assert apply.wait() == 1
    assert "disk full" in apply.output


@pytest.mark.parametrize(("old", "new", "code"), [("fail", "1", 0), ("1", "fail", 1)])
def test_an_old_job_of_the_same_name_does_not_decide(app, kube, old, new, code):
    kube.apply(m.job("migrate", old))
    kube.wait_condition("job", "migrate", "Failed" if old == "fail" else "Complete")
    app.apply(BASE, argo(m.job("migrate", new), "PreSync"), code=code)
    assert kube.exists("configmap", "base") == (code == 0)


def test_a_hook_does_not_delete_what_a_stranger_runs_under_its_name(app, kube):
    kube.apply(m.job("migrate", "hold"))
    uid = kube.uid("job", "migrate")
    result = app.apply(BASE, argo(m.job("migrate"), "PreSync"), code=1)
    assert "an object of that name exists" in result.stderr
    assert kube.uid("job", "migrate") == uid


@pytest.mark.parametrize(("outcome", "code"), [("ok", 0), ("fail", 1)])
def test_a_time_to_live_does_not_take_the_outcome_away(app, kube, audit, outcome, code):
    content = [BASE, argo(m.job("migrate", "hold", ttlSecondsAfterFinished=0), "PreSync")]
    apply = app.start(content)
    apply.wait_output("waits for the preSync hook")
    apply.stop()
    kube.set_outcome("lab/migrate", outcome)
    kube.wait_condition("job", "migrate", "Failed" if code else "Complete")
    app.apply(content, code=code)
    kube.wait_gone("job", "migrate")
    assert story(audit).count("+migrate") == 1


def test_delete_hooks_run_from_the_stored_render(deployer, kube, audit):
    deployer.deploy(
        BASE,
        helm(m.job("drain"), "pre-delete", "hook-succeeded"),
        argo(m.job("farewell"), "PostDelete"),
    )
    deployer.restart()
    deployer.remove()
    assert story(audit) == ["+base", "+drain", "-drain", "-base", "+farewell"]
    assert kube.names("secrets") == []


def test_a_failing_delete_hook_blocks_until_it_passes_or_is_skipped(app, kube, audit):
    app.apply(BASE, helm(talking(m.job("drain", "fail"), "queue not empty"), "pre-delete"))
    for _ in range(2):
        error = app.delete(code=1).stderr
        assert "queue not empty" in error
        assert "--no-hooks" in error
    assert story(audit) == ["+base", "+drain", "-drain", "+drain"]
    app.using("--no-hooks").delete()
    assert not kube.exists("configmap", "base")


def test_no_hooks_applies_the_rest(app, audit):
    app.using("--no-hooks").apply(BASE, argo(m.job("migrate", "fail"), "PreSync"))
    assert story(audit) == ["+base"]
