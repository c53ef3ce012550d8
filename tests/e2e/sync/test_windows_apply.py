"""Windows and fleet.yaml for `convoy apply`, `diff` and `check`."""

import json
import time

import pytest

from lab.files import write_files
from lab.wait import wait_for
from support import manifests as m
from support import schedules as s

IGNORE = ["--ignore-window", "--reason", "checkout is down"]


@pytest.fixture
def content(tmp_path):
    """content(settings, objects...) rewrites a folder with a fleet.yaml, and gives its flags."""

    def write(settings, *objects):
        files = {"fleet.yaml": settings, "app.yaml": list(objects or [m.configmap("a")])}
        return ["-f", write_files(tmp_path / "app", files)]

    return write


def test_a_closed_window_stops_apply_before_any_write(convoy, audit, content):
    opening = s.soon(12 * s.HOUR)
    app = content({"schedule": s.daily(opening)})
    error = convoy.run("apply", "app", *app, code=4).stderr
    assert f"{s.stamp(opening)[:16].replace('T', ' ')} UTC" in error
    result = json.loads(convoy.run("apply", "app", *app, "-o", "json", code=4).stdout)
    assert result["reason"] == "WaitingForWindow"
    assert "could not start now" in convoy.run("apply", "app", *app, "--dry-run").stderr
    diff = json.loads(convoy.run("diff", "app", *app, "-o", "json", code=1).stdout)
    assert "the next window opens" in diff["windowClosed"]
    assert audit.writes() == []


def test_only_a_run_that_would_write_needs_a_window(convoy, kube, audit, content):
    closed = {"schedule": s.closed()}
    both = content(closed, m.configmap("a"), m.configmap("b"))
    convoy.run("apply", "app", *both, *s.flags(s.opened()))
    assert "2 unchanged" in convoy.run("apply", "app", *both).stdout
    assert convoy.run("diff", "app", *both).stderr == ""
    one = content(closed)
    convoy.run("apply", "app", *one, "--prune=false", *s.flags(s.opened()))
    audit.mark()
    convoy.run("apply", "app", *one, code=4)
    kube.delete("configmap", "a")
    convoy.run("apply", "app", *one, "--prune=false", code=4)
    convoy.run("release", "rollback", "app", code=4)
    assert audit.writes() == []
    convoy.run("release", "rollback", "app", *IGNORE)
    assert kube.exists("configmap", "a")


def test_only_a_timeout_that_is_given_has_to_fit(convoy, content):
    app = content({"schedule": s.closing(s.soon(240))})
    assert "room for the" in convoy.run("apply", "app", *app, "--timeout=5m", code=4).stderr
    error = convoy.run("apply", "app", *app, *s.flags(s.opened()), "--timeout=4h", code=4).stderr
    assert "WindowTooShort: the timeout of 4h fits in no window: the longest is 3h" in error
    convoy.run("apply", "app", *app)


def test_the_timeout_runs_from_the_opening(convoy, audit, content):
    opening = s.soon(7)
    app = content({"schedule": s.frozen(opening)}, m.deployment("web", "hold"))
    result = convoy.run("apply", "app", *app, "--wait-for-window", "--timeout=3s", code=1)
    assert time.time() >= opening + 3
    assert "timed out after 3s: Deployment" in result.stderr
    assert audit.writes()[0].received >= opening


def test_a_run_that_has_begun_rolls_back_after_the_close(convoy, kube, content):
    convoy.run("apply", "app", *content({}, m.configmap("a", v="1")))
    close = s.soon(7)
    later = m.in_wave(m.job("check", "fail"), 1, "waitForHealthy")
    app = content(
        {"schedule": s.closing(close)}, m.configmap("a", v="2"), m.pod("p", "hold"), later
    )
    apply = convoy.start("apply", "app", *app, "--rollback", "on-release-failure")
    apply.wait_output("wave 1 waits")
    wait_for(lambda: time.time() > close)
    kube.set_outcome("lab/p", "ok")
    assert apply.wait() == 1
    assert "created Job" in apply.output
    assert kube.get("configmap", "a")["data"] == {"v": "1"}


def test_an_override_is_recorded_and_passes_no_freeze(convoy, content):
    frozen = content({"schedule": s.frozen()})
    assert "stocktaking" in convoy.run("apply", "app", *frozen, *IGNORE, code=4).stderr
    convoy.run("apply", "app", *frozen, *s.flags(s.opened()), code=4)
    result = convoy.run("apply", "app", *content({"schedule": s.closed()}), *IGNORE)
    assert "the window is ignored: checkout is down" in result.stderr
    assert "window ignored: checkout is down" in convoy.run("release", "history", "app").stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["apply", "a", "-f-", "--ignore-window"], "needs --reason"),
        (["apply", "a", "-f-", "--reason", "x"], "needs --ignore-window"),
        (["apply", "a", "-f-", "--cron", "0 25 * * *", "--duration", "1h"], "--cron: hour"),
        (["diff", "a", "-f-", "--time-zone", "UTC"], "--cron is missing"),
        (["release", "sync", "a", "--ignore-window", "--reason", " "], "needs --reason"),
        (["release", "rollback", "a", "--ignore-window"], "needs --reason"),
    ],
)
def test_bad_flags_are_named(offline_convoy, arguments, complaint):
    assert complaint in offline_convoy.run(*arguments, code=2).stderr


def test_fleet_yaml_chooses_the_namespace(convoy, kube, lab, content):
    other = kube.within(f"{kube.namespace}-other")
    lab.create_namespace(other.namespace)
    placed = m.configmap("b") | {"metadata": {"name": "b", "namespace": kube.namespace}}
    app = content({"defaultNamespace": other.namespace}, m.configmap("a"), placed)
    convoy.run("apply", "app", *app)
    assert (other.exists("configmap", "a"), kube.exists("configmap", "b")) == (True, True)
    convoy.run("apply", "app", *app, "-n", kube.namespace)
    assert (other.exists("configmap", "a"), kube.exists("configmap", "a")) == (False, True)
    forced = {"namespace": other.namespace}
    convoy.run("apply", "app", *content(forced, placed), "-n", kube.namespace)
    assert (other.exists("configmap", "b"), kube.exists("configmap", "b")) == (True, False)
    wide = content(forced, m.manifest("v1", "Namespace", "wide"))
    assert "cluster-scoped" in convoy.run("apply", "app", *wide, code=2).stderr


def test_settings_are_never_applied_but_a_manifest_of_that_name_is(convoy, kube, tmp_path):
    files = {"fleet.yaml": {"schedule": s.closed()}, "own/fleet.yaml": m.configmap("a")}
    folder = write_files(tmp_path / "app", files)
    named = [folder / name for name in files]
    convoy.run("apply", "app", "-f", *named, code=4)
    assert "1 created" in convoy.run("apply", "app", "-f", folder / "own").stdout
    assert "1 unchanged" in convoy.run("apply", "app", "-f", folder).stdout
    assert "1 unchanged" in convoy.run("apply", "app", "-f", *named).stdout


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({"fleet.yaml": {"schedule": {"cron": "0 25 * * *", "duration": "1h"}}}, "cron: hour"),
        (
            {"fleet.yaml": {"schedule": {"freezes": [{"from": "2027-12-20 00:00", "to": ""}]}}},
            'freezes[0].from: "2027-12-20 00:00" is not a time such as 2027-12-24T00:00:00+01:00\n',
        ),
        ({"fleet.yaml": {"schedules": {}}}, "did you mean schedule?"),
        ({"fleet.yaml": {"namespace": "Shop"}}, "namespace: not the name"),
        ({"fleet.yaml": {"namespace": "shop-"}}, "namespace: not the name"),
        ({"fleet.yaml": "schedule: [\n"}, "fleet.yaml:"),
        ({"deep/fleet.yaml": "kind: [\n"}, "deep/fleet.yaml:"),
        ({"fleet.yaml": {"namespace": "a"}, "fleet.yml": {"namespace": "b"}}, "it differs from"),
        (
            {"r.yaml": m.git_release("r", "n", schedule=s.closed() | {"timeZone": "Mars/Base"})},
            "spec.schedule.timeZone",
        ),
        (
            {"c.yaml": m.cluster(deploymentSchedule={"cron": "@daily", "duration": "1d"})},
            "spec.deploymentSchedule.duration",
        ),
    ],
)
def test_check_finds_it_once(offline_convoy, tmp_path, files, finding):
    folder = write_files(tmp_path / "app", {"a.yaml": m.configmap("a")} | files)
    output = offline_convoy.run("check", "-f", folder, code=2).output
    assert finding in output
    assert "1 finding\n" in output


def test_check_sees_fleet_yaml_move_a_protected_object(offline_convoy, tmp_path):
    kept = {"a.yaml": m.annotated(m.configmap("a"), {"convoy.kumodo.io/prune": "never"})}
    old, new = (
        write_files(tmp_path / name, kept | {"fleet.yaml": {"defaultNamespace": name}})
        for name in ("old", "new")
    )
    output = offline_convoy.run("check", "-f", new, "--against", old, code=3).output
    assert "PruneProtected: ConfigMap old/a" in output
