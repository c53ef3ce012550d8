"""What `convoy apply` does around a sync: hooks, history, rollbacks and the mass-prune limit."""

import json
import re
import signal

import pytest

from support import manifests as m


def hook(name, point, tag="1"):
    return m.annotated(m.job(name, tag), {"argocd.argoproj.io/hook": point})


def generated(target):
    metadata = dict(target["metadata"])
    metadata["generateName"] = metadata.pop("name") + "-"
    return target | {"metadata": metadata}


def version(number):
    return m.configmap("app", v=str(number))


def deployed(kube):
    return int(kube.get("configmap", "app")["data"]["v"])


@pytest.fixture
def run(convoy, manifest_file):
    def run(verb, objects, *flags, code=0):
        return convoy.run(verb, "app", "-f", manifest_file(*objects), *flags, code=code)

    return run


@pytest.fixture
def history(convoy):
    def history(*fields):
        entries = json.loads(convoy.run("release", "history", "app", "-o", "json").stdout)
        return [" ".join(str(entry.get(field, "-")) for field in fields) for entry in entries]

    return history


def test_health_is_recorded_and_an_unchanged_run_writes_nothing(run, history, audit):
    app = [m.deployment("web"), hook("migrate", "PreSync")]
    run("apply", app)
    assert history("outcome") == ["Healthy"]
    audit.mark()
    assert run("apply", app).stdout == "app applied: 1 unchanged; healthy\n"
    assert run("diff", app).stdout == "app: 1 unchanged\n"
    assert audit.writes() == []


def test_hooks_are_shown_and_counted_apart(run, convoy, namespace):
    hooks = [generated(hook("migrate", "PreSync")), hook("smoke", "PostSync")]
    plan = run("diff", [version(1), *hooks], code=1).stdout
    assert re.findall(r"^\S.*", plan, re.M) == [
        "preSync hooks",
        "wave 0",
        "postSync hooks",
        "app: 1 to create, 2 hooks to run",
    ]
    first = run("apply", [version(1), *hooks]).stdout
    assert f"ran Job {namespace}/smoke: the postSync hook succeeded" in first
    assert first.endswith("app applied: 1 created, 2 hooks ran; healthy\n")
    assert re.search(r"\npostSync +Job \S+/smoke +Succeeded", convoy.run("status", "app").stdout)

    plan = run("apply", [version(2), *hooks], "--dry-run").stdout
    assert plan.endswith("app: 1 to update, 2 hooks to run (dry run)\n")
    second = run("apply", [version(2), *hooks]).stdout
    assert "deleted Job" in second
    assert second.endswith("app applied: 1 updated, 2 hooks ran; healthy\n")
    assert convoy.run("delete", "app").stdout.endswith("app removed: 1 deleted\n")


def test_no_hooks_gets_past_those_that_fail(run, convoy, kube):
    app = [version(1), hook("migrate", "PreSync", "fail"), hook("backup", "PreDelete", "fail")]
    error = run("apply", app, code=1).stderr
    assert f"warning: Job {kube.namespace}/migrate: the preSync hook failed" in error
    assert "preSync" not in run("diff", app, "--no-hooks", code=1).stdout
    run("apply", app, "--no-hooks")
    assert "--no-hooks" in convoy.run("delete", "app", code=1).stderr
    assert deployed(kube) == 1
    convoy.run("delete", "app", "--no-hooks")
    assert not kube.exists("configmap", "app")


def test_a_mass_prune_has_to_be_allowed(run, kube):
    run("apply", [version(1), *(m.configmap(f"c{i}") for i in range(11))])
    for verb in ("diff", "apply"):
        assert "--allow-mass-prune" in run(verb, [version(1)], code=3).stderr
    assert "11 to delete" in run("diff", [version(1)], "--allow-mass-prune", code=1).stdout
    assert "11 deleted" in run("apply", [version(1)], "--allow-mass-prune").stdout


STUCK_WAVE = [m.deployment("bad", "hold"), m.in_wave(m.configmap("later"), 1, "waitForHealthy")]
FAILURES = {
    "HookFailed": ([hook("bad", "PostSync", "fail")], "20s", True),
    "SyncTimedOut": (STUCK_WAVE, "4s", True),
    "Unhealthy": ([m.job("bad", "fail")], "20s", False),
}


@pytest.mark.parametrize("reason", FAILURES)
def test_on_wave_failure_covers_all_but_bad_health(run, history, kube, reason):
    bad, timeout, goes_back = FAILURES[reason]
    run("apply", [version(1)])
    app = [version(2), *bad, hook("page", "SyncFail")]
    result = run("apply", app, "--rollback", "on-wave-failure", "--timeout", timeout, code=1)
    assert "/page: the syncFailed hook succeeded" in result.stdout
    assert f"Failed {reason}" in history("outcome", "reason")
    assert ("rolled back to revision" in result.stderr) == goes_back
    assert deployed(kube) == (1 if goes_back else 2)


def test_health_that_does_not_come_in_time_is_rolled_back(run, history, kube):
    good = json.loads(run("apply", [m.deployment("web")], "-o", "json").stdout)["revision"]
    flags = ["--rollback", "on-release-failure", "--timeout", "4s", "-o", "json"]
    result = json.loads(
        run("apply", [m.deployment("web", "hold"), version(2)], *flags, code=1).stdout
    )
    assert (result["succeeded"], result["rolledBackTo"]) == (False, good)
    assert re.match(
        f"timed out after 4s: Deployment .*\nrolled back to revision {good}", result["message"]
    )
    assert history("kind", "outcome")[:2] == ["Rollback Healthy", "Sync Failed"]
    assert not kube.exists("configmap", "app")


def test_a_first_install_has_nowhere_to_go_back_to(run, kube):
    app = [version(1), m.job("bad", "fail")]
    assert "not rolled back" in run("apply", app, "--rollback=on-release-failure", code=1).stderr
    assert deployed(kube) == 1


def test_a_run_that_changed_nothing_is_not_blamed_for_bad_health(run, history, kube, audit):
    run("apply", [version(1)])
    app = [version(2), m.pod("web")]
    run("apply", app)
    kube.set_outcome("lab/web", "fail")
    kube.wait_condition("pod", "web", "Ready", "False")
    audit.mark()
    run("apply", app, "--rollback", "on-release-failure", "--timeout", "2s", code=1)
    assert audit.writes() == []
    assert history("outcome") == ["Healthy", "Healthy"]


def test_an_interrupt_fails_nothing_and_rolls_nothing_back(
    run, history, convoy, kube, manifest_file
):
    run("apply", [version(1)])
    app = manifest_file(version(2), *STUCK_WAVE, hook("page", "SyncFail"))
    apply = convoy.start("apply", "app", "-f", app, "--rollback", "on-release-failure")
    apply.wait_output("waiting:")
    assert apply.stop() == 128 + signal.SIGTERM
    assert history("outcome") == ["InProgress", "Healthy"]
    assert (deployed(kube), kube.names("jobs")) == (2, [])


def test_what_apply_deployed_is_rolled_back_by_the_command(run, history, convoy, kube, audit):
    def rollback(*flags, code=0):
        return convoy.run("release", "rollback", "app", *flags, code=code)

    assert "nothing is deployed" in rollback(code=1).stderr
    for number in range(1, 5):
        run("apply", [version(number)], "--keep-history", "3")
    assert history("number") == ["4", "3", "2"]
    assert re.search(
        r"\n4 \* +\w{12} .* Healthy\n3 ", convoy.run("release", "history", "app").stdout
    )

    audit.mark()
    assert "1 to update (dry run)" in rollback("--dry-run").stdout
    assert "no stored render 1" in rollback("--to", "1", code=2).stderr
    assert audit.writes() == []
    assert rollback().stdout.endswith(": 1 updated; healthy\n")
    assert deployed(kube) == 3
    rollback("--to", "2", "--wait=false")
    assert deployed(kube) == 2
